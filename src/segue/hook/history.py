"""What git has brought into the files during an agent's turn, and whose work that is."""

import re
from collections.abc import Mapping, Set
from contextlib import suppress
from typing import NamedTuple

from segue.checks.repository import Repository
from segue.runtime.system.git import GitError

_ONLY_MOVES = re.compile(r"checkout:|reset:|clone:|[^:]*(: Fast-forward|\((start|finish|abort)\))")
"""The entries of git's reflog that make no commit."""
_MOST_STASHES = 5


class Move(NamedTuple):
    """A commit that HEAD has been at, and what took it there."""

    commit: str
    action: str


def reflog(repository: Repository) -> list[Move]:
    """The newest first."""
    words = "log", "-g", "-z", "--no-show-signature", "--format=%H %gs", "HEAD", "--"
    rows = repository.names(*words) if repository.head else []
    return [Move(*row.partition(" ")[::2]) for row in rows]


def made(log: list[Move], known: int) -> set[str]:
    """The commits that were made since the log had `known` entries."""
    new = max(0, len(log) - known)
    commits = {move.commit for move in log[:new] if not _ONLY_MOVES.match(move.action)}
    return commits - {move.commit for move in log[new:]}


def with_commits(
    repository: Repository, tree: str, head: str, own: Set[str], moves: list[Move]
) -> tuple[str, list[str]]:
    """`tree`, which went with the commit `head`, and what others' commits have changed since.

    If both had commits of their own, also the sides that were joined, ours first.
    """
    switches = [move.commit for move in moves if move.action.startswith("checkout:")]
    for commit in _behind(repository, switches[:1], own)[:1]:
        tree, head = repository.patched(tree, repository.tree_of(head), commit), commit
    ours, theirs = tree, _behind(repository, [*repository.merging(), repository.head], own)
    theirs = [commit for commit in theirs if head and not is_within(repository, commit, head)]
    for commit in theirs:
        tree = repository.merged(tree, head, commit)
    has_forked = theirs[1:] or not all(is_within(repository, head, commit) for commit in theirs)
    return tree, [ours, *theirs] if has_forked else []


def files_of(repository: Repository, commit: str) -> set[str]:
    flags = "-r", "-z", "--root", "--name-only", "--no-commit-id"
    return set(repository.names("diff-tree", *flags, commit))


def is_within(repository: Repository, commit: str, head: str) -> bool:
    return repository.word("rev-list", "--count", commit, f"^{head}") == "0"


def _behind(repository: Repository, tips: list[str], own: Set[str]) -> list[str]:
    """The newest commits behind these that are not `own`; first parents first."""
    found, pending, seen = [], [*tips], set()
    while pending:
        if (commit := pending.pop()) in seen:
            continue
        seen.add(commit)
        if commit in own:
            pending += reversed(repository.word("rev-parse", f"{commit}^@").split())
        else:
            found.append(commit)
    return found


def stashes(repository: Repository) -> list[str]:
    return repository.word("stash", "list", "--format=%H").split() if repository.head else []


def stashed(repository: Repository, stash: str) -> str:
    """The tree of a stash, with its untracked files."""
    untracked = repository.word("rev-parse", f"{stash}^@").split()[2:]
    return repository.patched(stash, repository.tree_of(""), *untracked) if untracked else stash


def owners(repository: Repository, known: Mapping[str, str], tree: str | None) -> dict[str, str]:
    """For each recent stash, the person's version of its files. A new one has `tree`, or itself."""
    return {
        stash: known.get(stash) or tree or stashed(repository, stash)
        for stash in stashes(repository)[:_MOST_STASHES]
    }


def with_stashes(
    repository: Repository, tree: str, known: Mapping[str, str], is_thorough: bool
) -> str:
    """`tree`, with the person's work that has left a `known` stash, less what has entered one.

    Only a thorough look finds a stash that was applied and not dropped.
    """
    present = stashes(repository)
    for stash in (stash for stash in present[:_MOST_STASHES] if stash not in known):
        tree = repository.patched(tree, stash, f"{stash}^")
    used = [stash for stash in known if is_thorough or stash not in present]
    now = repository.snapshot() if used else ""
    for stash in used:
        with suppress(GitError):  # Git may have removed a dropped one.
            whole = stashed(repository, stash)
            names = repository.differing(f"{stash}^", whole) & repository.differing(tree, now)
            if stash in present:
                names -= repository.differing(whole, now)
            tree = repository.patched(tree, tree, known[stash], names)
    return tree
