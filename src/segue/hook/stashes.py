"""A person's work that an agent puts into a stash or sets aside in another way, and brings back.

Git does not record that a stash was applied, so the lines in the files must show it.
"""

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from typing import NamedTuple

from segue.checks.repository import Repository
from segue.runtime.system.git import GitError

_MOST, MOST_FILES = 5, 100


class Stash(NamedTuple):
    """A tree that has the person's version of its files, their names, and the commit before."""

    tree: str
    names: set[str]
    base: str = ""


def recent(repository: Repository, known: Mapping[str, Stash], tree: str = "") -> dict[str, Stash]:
    """By their commits. Of a new one, the person's version is in `tree`, or else in itself."""
    commits = _commits(repository)[:_MOST]
    return {commit: known.get(commit) or _read(repository, commit, tree) for commit in commits}


def dropped(repository: Repository, known: Mapping[str, Stash]) -> list[Stash]:
    """Those that are in git's list no more, less the files that a new one has."""
    left = _commits(repository) if known else []
    gone = [stash for commit, stash in known.items() if commit not in left]
    again = in_new(repository, known) if gone else set()
    return [stash._replace(names=stash.names - again) for stash in gone]


def _commits(repository: Repository) -> list[str]:
    if not (repository.head and repository.has_stashes()):
        return []
    return repository.word("stash", "list", "--format=%H").split()


def _read(repository: Repository, commit: str, tree: str) -> Stash:
    untracked = repository.word("rev-parse", f"{commit}^@").split()[2:]
    whole = repository.patched(commit, repository.tree_of(""), *untracked) if untracked else commit
    return Stash(tree or whole, repository.differing(f"{commit}^", whole), f"{commit}^")


def only_staged(repository: Repository, now: str) -> Stash | None:
    """The files that are as at the commit in the tree `now`, but not in the index."""
    head, staged = repository.tree_of(repository.head), repository.staged()
    names = repository.differing(head, staged)
    names = names and names - repository.differing(head, now)
    return Stash(staged, names, head) if names else None


def unstaged(repository: Repository, work: Stash, known: Mapping[str, Stash]) -> Stash:
    """The part of that work that is in neither the index, the commit, the files nor a stash."""
    trees = repository.staged(), repository.tree_of(repository.head), repository.snapshot()
    new = (f"{commit}^2" for commit in recent(repository, known) if commit not in known)
    differing = (repository.differing(work.tree, tree) for tree in (*trees, *new))
    return work._replace(names=work.names.intersection(*differing))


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
    gone = {name for name in theirs if not Change(repository, head, found, name).share_now()}
    return repository.with_change(tree, found, head, gone)


def with_gone(repository: Repository, known: list[Stash], found: str, head: str) -> list[Stash]:
    """`known`, and work that was `found` uncommitted on `head` and is in the files no more."""
    theirs = repository.differing(head, found) if head else set()
    changed = theirs and theirs & repository.differing(found, repository.snapshot())
    names = sorted(changed)[:MOST_FILES]
    gone = {name for name in names if not Change(repository, head, found, name).share_now()}
    return [*known, Stash(found, gone, head)][-_MOST:] if gone else known


def with_applied(repository: Repository, tree: str, known: Iterable[Stash], only: Set[str]) -> str:
    """`tree`, with the person's work that has come back to these files."""
    for stash in known:
        names = stash.names & only
        with suppress(GitError):  # Git may have removed a dropped one.
            back = {
                name
                for name in names
                if Change(repository, stash.base, stash.tree, name).has_come(tree)
            }
            tree = repository.with_change(tree, stash.base, stash.tree, back) if back else tree
    return tree


class Change:
    """The lines that one file gained and lost between two trees."""

    def __init__(self, repository: Repository, old: str, new: str, name: str) -> None:
        self._repository, self._name = repository, name
        self.texts = self._text_in(old), self._text_in(new)
        self.before, after = map(lines_of, self.texts)
        self.gained, self.lost = after - self.before, self.before - after

    def _text_in(self, tree: str) -> bytes:
        return self._repository.content(tree, self._name) or b""

    def _share(self, lines: set[bytes]) -> float:
        if self.gained:
            return len(self.gained & lines) / len(self.gained)
        return len(self.lost - lines) / (len(self.lost) or 1)

    def share_now(self) -> float:
        """How much of it today's file has."""
        return self._share(lines_of(self.text_now()))

    def text_now(self) -> bytes:
        file = self._repository.top / self._name
        return file.read_bytes() if file.is_file() else b""

    def share_in(self, tree: str) -> float:
        return self._share(lines_of(self._text_in(tree)))

    def has_come(self, since: str, to: str = "") -> bool:
        """To a tree, or else to the file. Some of it may be edited, or be there by chance."""
        share = self.share_in(to) if to else self.share_now()
        return share >= 0.5 and share > self.share_in(since)


def lines_of(content: bytes) -> set[bytes]:
    return {line for line in content.splitlines() if line.strip()}
