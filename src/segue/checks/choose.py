"""Which files a check covers. The hook asks here too, so that it touches no other file."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from segue import prose
from segue.checks.finding import Source
from segue.checks.kept import FOLDER
from segue.contract import SegueError
from segue.runtime.paths import leads_into, relative
from segue.runtime.project import STATE, Project
from segue.runtime.workspace import Workspace

_NOT_CONTENT = (".git", ".hg", ".svn", STATE, FOLDER)
_PACKAGES = ("node_modules", "site-packages")


def format_named(name: str) -> str:
    if format := prose.format_named(name):
        return format
    raise SegueError(f"There is no format {name!r}.", f"Use one of: {', '.join(prose.FORMATS)}.")


class Chooser(NamedTuple):
    """`exclude` has the settings' patterns, and `format` is the one that `--as` names."""

    project: Project
    exclude: Sequence[str] = ()
    format: str | None = None

    def choose(self, turn: Workspace, paths: Sequence[Path]) -> Iterator[tuple[Path, Source, str]]:
        """Each file under these absolute paths, once, with the rule that skips it if one does."""
        seen = set()
        for named in paths:
            key = f"walk:{self.project.stored(named)}"
            walked = turn.observe(key, lambda: self._walk(named))  # noqa: B023
            for name, rule in [("", "")] if walked is None else walked:
                path = named / name
                if (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    rule = rule or "excluded" * self.excludes(path)
                    yield path, self.source(path, turn.shown(path), by_name=not name), rule

    def reaches(self, file: Path, folder: Path) -> bool:
        """Whether a check of `folder` would come to `file`, and not skip it."""
        found = self._walk(folder, only=file) or []
        return (relative(file, folder), "") in found and not self.excludes(file)

    def source(self, path: Path, shown: str, by_name: bool = False) -> Source:
        """What a file's path says about it."""
        format = prose.format_of(path)
        if by_name:
            format = self.format or format
        elif not path.name.startswith("."):
            format = format or self.format
        # Outside the project, folders far above the file say nothing about its language.
        inside = relative(path, self.project.root)
        language = prose.language_of(Path(*path.parts[-4:]) if inside[0] == "/" else Path(inside))
        return Source(shown, format or "", self.project.stored(path), language=language)

    def excludes(self, path: Path) -> bool:
        """Whether a path, or a folder above it, matches a pattern."""
        if not self.exclude:
            return False
        parts = normalize("NFC", relative(path, self.project.root)).split("/")
        for pattern in self.exclude:
            glob = normalize("NFC", pattern).removeprefix("./").strip("/")
            anywhere = "/" not in pattern.rstrip("/")
            for depth, name in enumerate(parts, 1):
                tried = name if anywhere else "/".join(parts[:depth])
                if fnmatchcase(tried, glob) or fnmatchcase(tried, glob.replace("**/", "")):
                    return True
        return False

    def _walk(self, folder: Path, only: Path | None = None) -> list[tuple[str, str]] | None:
        """The files under a folder, each with a rule if it is skipped. None if it is no folder."""
        if not folder.is_dir():
            return None
        import rignore

        found = []
        way = only and {only, *only.parents}

        def passes_over(path: Path) -> bool:
            if (way and path not in way) or path.name in _NOT_CONTENT or path == self.project.home:
                return True
            if path == folder or not path.is_dir() or path.is_symlink():
                return False
            installed = path.name in _PACKAGES and path.name not in folder.parts
            if installed or (path / "pyvenv.cfg").exists():
                found.append((relative(path, folder), "dependency"))
            elif self.excludes(path):
                found.append((relative(path, folder), "excluded"))
            else:
                return False
            return True

        inside = folder.resolve()
        for path in rignore.walk(
            folder, ignore_hidden=False, require_git=False, should_exclude_entry=passes_over
        ):
            if path.is_symlink():
                if not leads_into(path, inside):
                    found.append((relative(path, folder), "symlink"))
            elif path.is_file():
                found.append((relative(path, folder), ""))
        for name, _ in found:
            if name != (printable := name.encode(errors="replace").decode()):
                raise SegueError(
                    f"The name of {printable} is not UTF-8.", "Rename it, or ignore it."
                )
        return sorted(found)
