"""The names under a folder, as git sees them: tracked, or else not ignored."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from segue.checks import patterns
from segue.checks.patterns import Pattern
from segue.contract import SegueError
from segue.runtime.project import find_root
from segue.runtime.system.paths import relative


def names_under(folder: Path, root: Path, enters: Callable[[str], bool], only: str) -> list[str]:
    """Paths from `folder`; with `only`, just that one. A folder among them was not entered.

    Outside a repository, `.gitignore` files count from `root` down, and `enters` saves reading a
    folder that would be skipped. A folder that is itself ignored was named on purpose: it is read.
    """
    top = find_root(folder, [".git"])
    if (top / ".git").exists():
        with suppress(SegueError):  # Git is missing, or refuses this repository.
            names = _git(folder, "ls-files", "-z", "-co", "--exclude-standard", "--", only or ".")
            if names or top == folder or not _is_ignored(folder):
                return [*dict.fromkeys(os.fsdecode(names).replace("/\0", "\0").split("\0")[:-1])]
            top = folder
    else:
        top = root if folder.is_relative_to(root) else folder
    base = "" if top == folder else f"{relative(folder, top)}/"
    above = ["", *(base[: at + 1] for at, letter in enumerate(base) if letter == "/")][:-1]
    inherited = [pattern for name in above for pattern in _ignore_file(top / name, name)]
    if base and patterns.covers(inherited, base[:-1], True):
        inherited = []
    return list(_scan(folder, "", base, inherited, enters, only))


def _git(folder: Path, *args: str, input: bytes = b"") -> bytes:
    from segue.runtime.system.git import git  # It takes 4 ms, and only a repository needs it.

    # A file monitor is a command that the repository names, and the hook must run none.
    literal = {"GIT_LITERAL_PATHSPECS": "1" if args[0] == "ls-files" else "0"}
    return git(folder, "-c", "core.fsmonitor=false", *args, env=literal, input=input)


def _is_ignored(folder: Path) -> bool:
    with suppress(SegueError):  # Its exit code is the answer.
        return bool(_git(folder.parent, "check-ignore", "--no-index", "--", f"./{folder.name}"))
    return False


def ignored_among(root: Path, names: Iterable[str], with_tracked: bool) -> list[str]:
    """None, unless the project is a repository: one around it may ignore it as a whole."""
    if (root / ".git").exists():
        with suppress(SegueError):  # Its exit code says that there is none.
            listed = os.fsencode("\0".join(names))
            flags = ["--no-index"] if with_tracked else []
            printed = _git(root, "check-ignore", *flags, "-z", "--stdin", input=listed)
            return os.fsdecode(printed).split("\0")[:-1]
    return []


def lines_of(file: Path) -> list[str]:
    """Those of a `.gitignore` or the like. Git follows no link there."""
    if not file.is_file() or file.is_symlink():
        return []
    return file.read_text("utf-8-sig", "surrogateescape").splitlines()


def _ignore_file(folder: Path, base: str) -> list[Pattern]:
    return patterns.parse(lines_of(folder / ".gitignore"), base)


def _scan(
    folder: Path,
    prefix: str,
    base: str,
    inherited: list[Pattern],
    enters: Callable[[str], bool],
    only: str,
) -> Iterator[str]:
    try:
        ignored = inherited + _ignore_file(folder / prefix, base + prefix)
        entries = list(os.scandir(folder / prefix))
    except PermissionError:
        yield prefix[:-1]
        return
    for entry in entries:
        name, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
        if only and not f"{only}/".startswith(f"{name}/"):
            continue
        if ignored and patterns.ignores(ignored, base + name, is_folder):
            continue
        if is_folder and enters(name):
            yield from _scan(folder, f"{name}/", base, ignored, enters, only)
        else:
            yield name
