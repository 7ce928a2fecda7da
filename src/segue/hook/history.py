"""What git has brought into the files during an agent's turn, and whose work that is."""

import re
from collections.abc import Set
from typing import NamedTuple

from segue.checks.repository import Repository
from segue.hook.stashes import MOST_FILES, Change, Stash

_ONLY_MOVES = re.compile(r"checkout:|reset:|clone:|[^:]*(: Fast-forward|\((start|finish|abort)\))")
"""The entries of git's reflog that make no commit."""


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


def dated_since(repository: Repository, since: float, *others: str) -> set[str]:
    """The commits that came from no remote, and that none of `others` has."""
    if not repository.head:
        return set()
    age = f"--max-age={int(since)}"

    def commits(*tips: str) -> set[str]:
        return set(repository.word("rev-list", age, *tips, *others, "--").split())

    found = commits("HEAD", "--branches", "--not", "--remotes")
    if not (repository.stores[0].parent / "logs/refs/remotes").exists():
        return found
    log = "log", "-g", age, "--remotes", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"
    moves = re.findall(r"(?m)^(\w+) \S+/\S+@\{(\d+)\} (update by push)?", repository.word(*log))
    if pushed := {commit: int(at) for commit, at, is_push in moves if is_push}:
        last = max(pushed.values())
        fetched = (commit for commit, at, is_push in moves if not is_push and int(at) <= last)
        found |= commits(*pushed, "--not", *fetched)
    return found


def with_commits(
    repository: Repository, tree: str, head: str, own: Set[str], moves: list[Move]
) -> tuple[str, list[str]]:
    """`tree`, which went with the commit `head`, and what others' commits have changed since.

    If both had commits of their own, also the sides that were joined, ours first.
    """
    found = Stash(tree, set(), head)
    switches = [move.commit for move in moves if move.action.startswith("checkout:")]
    for commit in _behind(repository, switches[:1], own)[:1]:
        tree, head = repository.patched(tree, repository.tree_of(head), commit), commit
    ours, theirs = tree, _behind(repository, [*repository.merging(), repository.head], own)
    theirs = [commit for commit in theirs if head and not is_within(repository, commit, head)]
    for commit in theirs:
        tree = repository.merged(tree, head, commit)
    has_forked = theirs[1:] or not all(is_within(repository, head, commit) for commit in theirs)
    trees = [tree, ours, *theirs] if has_forked else [tree]
    tree, *sides = (_without_own(repository, each, found, own) for each in trees)
    return tree, sides


def _without_own(repository: Repository, tree: str, found: Stash, own: Set[str]) -> str:
    """`tree`, less what others' commits have brought of the `own` ones, as a pull request does."""
    if not (own and (brought := repository.differing(found.tree, tree))):
        return tree
    for tip in repository.word("merge-base", "--independent", *own).split():
        forks = _behind(repository, [tip], own)
        if len(forks) == 1:
            start = found.tree if forks == [found.base] else forks[0]
            names = sorted(brought & repository.differing(start, tip))[:MOST_FILES]
            changes = {name: Change(repository, start, tip, name) for name in names}
            back = {name for name in names if changes[name].has_come(found.tree, tree)}
            tree = repository.with_change(tree, tip, start, back)
    return tree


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
