"""A person's work in the worktrees that a stop does not check, which an agent may still destroy."""

from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

from segue import render
from segue.checks.repository import Repository
from segue.hook import restoring, stashes
from segue.hook.session import Session
from segue.hook.state import State, save_in, state_in
from segue.runtime.system.git import GitError

_MOST_BRANCHES = 10


def save(session: Session) -> None:
    """At a prompt. A worktree's own state is removed with it."""
    repository = session.repository
    if session.state.worktrees:
        every = (state for state in session.in_all_worktrees() if state.top and state.head)
        work = {
            state.top: stashes.Stash(state.tree, names, state.head)
            for state in every
            if (names := repository.differing(state.head, state.tree))
        }
        save_in(session.shared_file, State(began=session.state.began, in_worktrees=work))


def notes(session: Session, checked: Set[Path]) -> Iterator[str]:
    """On what has left those that hold no `checked` project. It is told once."""
    home, saved = session.repository, state_in(session.shared_file).in_worktrees
    session.shared_file.unlink(missing_ok=True)
    there = {str(home.top), *home.worktrees()} if saved else set()
    tops = {str(Repository(root).top) for root in checked} if saved else set()
    for top in sorted(saved.keys() - tops):
        with suppress(GitError):
            is_there = top in there and Path(top).is_dir()
            repository, work = Repository(Path(top)) if is_there else home, saved[top]
            if lost := _lost(repository, work, home):
                place = f"In {top}:" if is_there else f"The worktree {top} is gone."
                said = restoring.note(repository, work._replace(names=lost))
                yield f"{render.as_safe(place)} {said}"


def _lost(repository: Repository, work: stashes.Stash, home: Repository) -> set[str]:
    """The files of which most is in neither's files, nor in a recent branch or stash."""
    names = sorted(work.names)[: stashes.MOST_FILES]
    changes = {name: stashes.Change(repository, work.base, work.tree, name) for name in names}
    gone = {name: change for name, change in changes.items() if change.share_now() < 0.5}
    if not gone:
        return set()
    flags = f"--count={_MOST_BRANCHES}", "--sort=-committerdate", "--format=%(objectname)"
    trees = [home.snapshot(), *home.word("for-each-ref", *flags, "refs/heads").split()]
    trees += (stash.tree for stash in stashes.recent(home, {}).values())
    return {name for name in gone if all(gone[name].share_in(tree) < 0.5 for tree in trees)}
