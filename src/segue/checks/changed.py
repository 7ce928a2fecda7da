"""The lines that differ from a git revision, for `--changed`."""

import codecs
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, compress
from pathlib import Path

from segue.checks.repository import Repository
from segue.contract import SegueError
from segue.runtime.system import disk
from segue.runtime.system.git import GitError, git

Ranges = list[tuple[int, int]]
"""The first line of each range, and the one past its last."""

_LONE_CR = re.compile(rb"\r(?!\n)")
_HEADER = re.compile(
    rb'^(?:\+\+\+ ("?)b/(.*?)\1\t?|@@ -\S+ \+(\d+)(?:,(\d+))? @@.*)$', re.MULTILINE
)
_FILE = re.compile(rb"^diff --git .*$", re.MULTILINE)


def changed_lines(folder: Path, revision: str) -> dict[str, Ranges | None]:
    """The changed files by real path. One that is changed throughout has None for its lines."""
    try:
        top = Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))
    except GitError:
        raise SegueError(
            "--changed needs a git repository, and this folder is in none.",
            "Run it inside one, or leave --changed out.",
        ) from None
    new = git(top, "ls-files", "--others", "--exclude-standard", "-z").split(b"\0")
    diff = partial(git, top, "diff", env={"GIT_DIFF_OPTS": ""})
    return _lines(top, partial(diff, base_commit(top, revision)), new)


def lines_between(repository: Repository, old: str, new: str) -> dict[str, Ranges | None]:
    """`changed_lines`, for two trees."""
    return _lines(repository.top, partial(repository.git, "diff", old, new), [])


def _lines(top: Path, diff: Callable[..., bytes], new: list[bytes]) -> dict[str, Ranges | None]:
    # Git gives no lines for what it takes for binary, which includes UTF-16.
    counts = diff("--numstat", "--no-renames", "-z", "--").split(b"\0")
    whole = new + [row.removeprefix(b"-\t-\t") for row in counts if row.startswith(b"-\t")]
    found: dict[str, Ranges | None] = {}
    for name, ranges in [*_hunks(diff), *((name, None) for name in whole if name)]:
        with suppress(UnicodeError):  # An audit refuses such a name, if it comes to it.
            path = top / name.decode()
            found[str(path)] = ranges and _renumbered(path, ranges)
    return found


def deleted(folder: Path) -> list[str]:
    """The files of the last commit that are gone, from `folder`."""
    flags = "--name-only", "--relative", "--no-renames", "--diff-filter=D", "-z"
    with suppress(SegueError):  # There is no git, no repository or no commit.
        return os.fsdecode(git(folder, "diff", *flags, "HEAD", "--")).split("\0")[:-1]
    return []


def added(ask: Callable[..., bytes], tree: str, top: Path, paths: Sequence[Path]) -> list[Path]:
    """The outermost of these files and their folders that `tree` lacks. `ask` is git in `top`."""
    folders = {path.parent for path in paths}
    every = {*paths, *folders, *(above for folder in folders for above in folder.parents)} - {top}
    sought = [path for path in every if path.is_relative_to(top) and "\n" not in str(path)]
    names = [f"{tree}:./", *(f"{tree}:./{path.relative_to(top).as_posix()}" for path in sought)]
    with suppress(SegueError):  # There is no git, or no repository.
        rows = ask("cat-file", "--batch-check", input=os.fsencode("\n".join([*names, ""])))
        lacks_all, *lacks = (row.endswith(b" missing") for row in rows.split(b"\n"))
        new = set() if lacks_all else set(compress(sought, lacks))
        return sorted(path for path in new if path.parent not in new)
    return []


def _hunks(diff: Callable[..., bytes]) -> Iterator[tuple[bytes, Ranges]]:
    """Each edited file's name and lines. The options override whatever the user has set."""
    options = ["--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--unified=0"]
    options += ["--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/"]
    for section in _FILE.split(diff(*options, "--")):
        # Only the first `+++` is a header: a later one is an added line that starts with `++`.
        headers = list(_HEADER.finditer(section))
        if headers and headers[0][2]:
            name = codecs.escape_decode(headers[0][2])[0] if headers[0][1] else headers[0][2]
            hunks = [(int(header[3]), int(header[4] or 1)) for header in headers[1:] if header[3]]
            yield name, [(first, first + size) for first, size in hunks]


def _renumbered(path: Path, ranges: Ranges) -> Ranges:
    """Git's lines as findings number them, for which a lone carriage return ends one too."""
    try:
        content = disk.read(path) or b""
    except OSError:
        return ranges  # The audit reports that, if the file is one of its own.
    if not _LONE_CR.search(content):
        return ranges
    lines = content.replace(b"\r\n", b"\n").split(b"\n")
    starts = [0, *accumulate((1 + line.count(b"\r") for line in lines), initial=1)]
    last = len(starts) - 1
    return [(starts[min(first, last)], starts[min(end, last)]) for first, end in ranges]


def base_commit(top: Path, revision: str) -> str:
    """Where this branch left `revision`, so that others' later changes are not taken for ours."""
    if revision == "HEAD":  # For a push or a range of commits, pre-commit says where they begin.
        revision = os.environ.get("PRE_COMMIT_FROM_REF") or revision
    try:
        commit = git(top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        if revision == "HEAD":  # No commit yet.
            return git(top, "hash-object", "-t", "tree", "--stdin").decode().strip()
        raise SegueError(
            f"git knows no revision {revision!r}.",
            "Fetch it, or name another. Paths go before --changed.",
        ) from None
    try:
        return git(top, "merge-base", commit.decode().strip(), "HEAD").decode().strip()
    except GitError:  # A shallow clone may lack the common ancestor.
        return commit.decode().strip()
