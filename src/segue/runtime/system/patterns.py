"""The files that a pattern such as `src/**/*.py` stands for, in a tool's `reads`.

A turn records a pattern as it does a folder: its content is the list of names, so that a new or
deleted file is a change.
"""

import errno
import os
from itertools import takewhile
from pathlib import Path

from segue.runtime.system import disk

_GENERATED = {".git", ".segue", "__pycache__", "node_modules"}
_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")
"""Files by which a virtual environment and a cache, such as pytest's, say what they are."""


def is_pattern(path: Path) -> bool:
    """Wildcards in the name of a folder that exists are only its name."""
    return _has_wildcard(str(path)) and _has_wildcard(str(path.relative_to(base_of(path))))


def base_of(pattern: Path) -> Path:
    """The folder above its first wildcard, to which the names of its listing are relative."""
    downwards = [*reversed(pattern.parents), pattern]
    *_, base = takewhile(lambda path: not _has_wildcard(path.name) or path.is_dir(), downwards)
    return base


def listing(path: Path) -> bytes | None:
    """`disk.listing`, for a folder or a pattern. None if a pattern matches nothing."""
    if not is_pattern(path):
        return disk.listing(path)
    base = base_of(path)
    names: set[str] = set()
    _match(base, "", path.relative_to(base).parts, names)
    return disk.as_listing(names) if names else None


def _match(folder: Path, prefix: str, parts: tuple[str, ...], names: set[str]) -> None:
    part, rest = parts[0], parts[1:]
    if part == "**":
        _match(folder, prefix, rest or ("*",), names)
    try:
        entries = _matching(part, list(os.scandir(folder)))
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if part != "**" and not rest:
            if entry.is_file():
                names.add(prefix + entry.name)
        elif entry.is_dir(follow_symlinks=part != "**") and (entry.name == part or _is_own(entry)):
            _match(Path(entry), f"{prefix}{entry.name}/", parts if part == "**" else rest, names)
    if len(names) > disk.FOLDER_LIMIT:
        raise OSError(errno.EFBIG, "it matches over 10,000 files")


def _matching(part: str, entries: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    """The entries whose names fit one part of a pattern. Only `*` and `?` are special in it."""
    if part in ("*", "**"):
        return entries
    if not _has_wildcard(part):
        return [entry for entry in entries if entry.name == part]
    # The import takes 10 ms, and a pattern such as `src/**` does without it.
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    glob = part.replace("\\", "\\\\").replace("[", "\\[")
    # Between slashes, a leading `#` or `!` and a final space are ordinary characters.
    pattern = GitIgnoreSpecPattern(f"/{glob}/")
    return [entry for entry in entries if pattern.match_file(f"{entry.name}/")]


def _is_own(folder: os.DirEntry[str]) -> bool:
    """Whether a wildcard enters a folder. It leaves out those that running a tool may change."""
    marked = any(Path(folder, marker).exists() for marker in _MARKERS)
    return folder.name not in _GENERATED and not marked


def _has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text
