"""A person's work that an agent puts into a stash or sets aside in another way, and brings back.

Git does not record that a stash was applied, so the lines in the files must show it.
"""

import re
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from typing import NamedTuple

from segue.checks.repository import Repository
from segue.runtime.system.git import GitError

_MOST, _MOST_FILES, _MOST_LINES = 5, 100, 300
_IN_ANY_FILE = rb"\W*$|package \w+\s*$|[<|>]{7} "
"""Lines that are nobody's work, such as a bracket or the marker of a conflict."""


class Stash(NamedTuple):
    """A tree that has the person's version of its files, their names, and the commit before."""

    tree: str
    names: set[str]
    base: str = ""


def recent(repository: Repository, known: Mapping[str, Stash], tree: str = "") -> dict[str, Stash]:
    """By their commits. Of a new one, the person's version is in `tree`, or else in itself."""
    if not (repository.head and repository.has_stashes()):
        return {}
    commits = repository.word("stash", "list", "--format=%H").split()[:_MOST]
    return {commit: known.get(commit) or _read(repository, commit, tree) for commit in commits}


def _read(repository: Repository, commit: str, tree: str) -> Stash:
    untracked = repository.word("rev-parse", f"{commit}^@").split()[2:]
    whole = repository.patched(commit, repository.tree_of(""), *untracked) if untracked else commit
    return Stash(tree or whole, repository.differing(f"{commit}^", whole), f"{commit}^")


def in_new(repository: Repository, known: Mapping[str, Stash]) -> set[str]:
    """The files of the stashes that are not `known`."""
    new = (stash for commit, stash in recent(repository, known).items() if commit not in known)
    return {name for stash in new for name in stash.names}


def without_new(
    repository: Repository, tree: str, known: Mapping[str, Stash], found: str, head: str
) -> str:
    """`tree`, less the work that was `found` uncommitted on `head`, and is now only in a stash."""
    if not (head and (stashed := in_new(repository, known))):
        return tree
    theirs = repository.differing(head, found) & stashed
    gone = {name for name in theirs if not _Change(repository, head, found, name).share_now()}
    return repository.with_change(tree, found, head, gone)


def with_gone(repository: Repository, known: list[Stash], found: str, head: str) -> list[Stash]:
    """`known`, and work that was `found` uncommitted on `head` and is in the files no more."""
    theirs = repository.differing(head, found) if head else set()
    changed = theirs and theirs & repository.differing(found, repository.snapshot())
    names = sorted(changed)[:_MOST_FILES]
    gone = {name for name in names if not _Change(repository, head, found, name).share_now()}
    return [*known, Stash(found, gone, head)][-_MOST:] if gone else known


def taken_back(repository: Repository, found: str, head: str) -> list[str]:
    """The files that were `found` with uncommitted work, which is now in no file."""
    if not (theirs := head and repository.differing(head, found)):
        return []
    changed = repository.differing(found, now := repository.snapshot())
    if not (names := sorted(theirs & changed)[:_MOST_FILES]):
        return []
    diff = repository.git("diff-tree", "-p", "-U0", found, now).splitlines()
    added = {_bare(line[1:]) for line in diff if line.startswith(b"+")}
    return [name for name in names if _Change(repository, head, found, name).is_lost(added)]


def with_applied(repository: Repository, tree: str, known: Iterable[Stash], only: Set[str]) -> str:
    """`tree`, with the person's work that has come back to these files."""
    for stash in known:
        names = stash.names & only
        with suppress(GitError):  # Git may have removed a dropped one.
            back = {
                name
                for name in names
                if _Change(repository, stash.base, stash.tree, name).has_come_since(tree)
            }
            tree = repository.with_change(tree, stash.base, stash.tree, back) if back else tree
    return tree


class _Change:
    """The lines that one file gained and lost between two trees."""

    def __init__(self, repository: Repository, old: str, new: str, name: str) -> None:
        self._repository, self._name = repository, name
        before, after = self._lines_in(old), self._lines_in(new)
        self._before = before
        self._gained, self._lost = after - before, before - after

    def _lines_in(self, tree: str) -> set[bytes]:
        return _lines(self._repository.content(tree, self._name) or b"")

    def _share(self, lines: set[bytes]) -> float:
        if self._gained:
            return len(self._gained & lines) / len(self._gained)
        return len(self._lost - lines) / (len(self._lost) or 1)

    def share_now(self) -> float:
        """How much of it today's file has."""
        return self._share(_lines(self._now()))

    def _now(self) -> bytes:
        file = self._repository.top / self._name
        return file.read_bytes() if file.is_file() else b""

    def is_lost(self, added: Set[bytes]) -> bool:
        """By the length of its lines. The agent may have edited some, or `added` them elsewhere."""
        if any(b"\0" in line for line in self._gained):  # A program may write to a database.
            return _lines(self._now()) <= self._before
        own = sorted({_bare(line) for line in self._gained if not re.match(_IN_ANY_FILE, line)})
        if not own:
            return self.share_now() < 0.5
        now = _lines(self._now())
        kept, edits = (
            added | {*map(_bare, now)},
            sorted(map(_bare, now - self._before))[:_MOST_LINES],
        )
        likeness, own = 0.8 if own[1:] else 0.6, own[:_MOST_LINES]
        same = [line for line in own if line in kept]
        # An edit that is more like a line which the person replaced was made to the committed text.
        sources = own + sorted(map(_bare, self._lost))[:_MOST_LINES]
        edited = _edited_to(edits, sources, likeness)
        alike = [line for line in own if line in kept or line in edited]
        # One may be alike by chance. So may all, as two tests are, but then many words differ.
        theirs = (line for line in self._gained if _bare(line) not in kept)
        replaced = _names_in(theirs) - _names_in(now - self._before)
        is_edited = 2 * len(alike) >= len(own) and len(replaced) <= 1 + len(same)
        left = alike if is_edited else same
        return 2 * sum(map(len, left)) < sum(map(len, own))

    def has_come_since(self, tree: str) -> bool:
        """The agent may have edited some of it, or have written a few of its lines by chance."""
        share = self.share_now()
        return share >= 0.5 and share > self._share(self._lines_in(tree))


def _edited_to(edits: list[bytes], lines: list[bytes], likeness: float) -> set[bytes]:
    """The line that is most like each edit: by characters, or else by words, as after a rename."""
    from difflib import get_close_matches

    in_words, found = [*map(_words, lines)], set[bytes]()
    for edit in edits:
        found.update(
            get_close_matches(edit, lines, 1, likeness)
            or map(b"".join, get_close_matches(_words(edit), in_words, 1, likeness))
        )
    return found


def _words(line: bytes) -> list[bytes]:
    return re.findall(rb"\w+|\W", line)


def _names_in(lines: Iterable[bytes]) -> set[bytes]:
    return {name for line in lines for name in re.findall(rb"\w+", line)}


def _lines(content: bytes) -> set[bytes]:
    return {line for line in content.splitlines() if line.strip()}


def _bare(line: bytes) -> bytes:
    """With a space only between two words."""
    return re.sub(rb"(?<!\w) | (?!\w)", b"", b" ".join(line.split()))[:200]
