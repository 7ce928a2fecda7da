"""One conversation with an agent: the project as the agent found it, and what it was told.

This is kept in Segue's folder of the repository, and not in the ledger, as it holds a person's
uncommitted files. It is of no use after a few days, and is then removed.
"""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from segue.checks.repository import SNAPSHOT, Repository
from segue.ledger.records import digest
from segue.runtime.project import Project
from segue.runtime.system.git import GitError

_KEPT_FOR = 7 * 86400
_ONLY_MOVES = re.compile(r"checkout:|reset:|clone:|[^:]*(: Fast-forward|\((start|finish|abort)\))")
"""The entries of git's reflog that make no commit."""


class State(msgspec.Struct):
    """Files are named from the top of the repository."""

    tree: str = ""
    head: str = ""
    """The commit that `tree` goes with."""
    moves: int = 0
    """The length of git's reflog at that time."""
    began: float = 0
    written: dict[str, float] = {}
    """When the agent's tools last wrote each file."""
    unsettled: set[str] = set()
    """The files that it has changed since it was last let go."""
    told: dict[str, list[str]] = {}
    refusals: int = 0
    news: str = ""
    """What it has still to be told."""


class Session:
    def __init__(self, project: Project, id: str) -> None:
        project.ledger  # noqa: B018  It makes the state folder, which a project outside git needs.
        self.repository = Repository(project.root, project.home)
        self._file = self.repository.own / "sessions" / digest(id.encode(errors="replace"))[:32]
        self.state = _state_in(self._file)

    def reload(self) -> None:
        self.state = _state_in(self._file)

    def save(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        draft = self._file.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_bytes(msgspec.json.encode(self.state))
        draft.replace(self._file)

    def names(self, paths: Iterable[Path]) -> set[str]:
        top, real = self.repository.top, (Path(os.path.realpath(path)) for path in paths)
        return {path.relative_to(top).as_posix() for path in real if path.is_relative_to(top)}

    def begin(self) -> None:
        """Take the files as they are for the person's, but for the agent's that are unsettled."""
        repository, state = self.repository, self.state
        self._remove_old()
        now = tree = repository.snapshot()
        if state.unsettled:
            with suppress(GitError):  # Its earlier tree may have been removed.
                earlier = self._followed() if state.tree else repository.tree_of(repository.head)
                tree = repository.patched(now, now, earlier, state.unsettled)
        state.tree, state.head, state.began = tree, repository.head, time.time()
        state.moves = len(self._reflog())

    def note_writes(self, files: Iterable[Path]) -> None:
        names = self.names(files)
        self.state.written |= dict.fromkeys(names, time.time())
        self.state.unsettled |= names
        if not self.state.tree:  # The host has no hook for a prompt.
            self.begin()

    def let_go(self) -> None:
        self.state.unsettled, self.state.told, self.state.refusals = set(), {}, 0
        self.begin()

    def revision(self, without_others: bool = False) -> str:
        """What to compare with. `without_others` leaves another agent the files that it wrote."""
        tree, state = self._followed(), self.state
        others = (_state_in(file) for file in self._file.parent.glob("*") if without_others)
        theirs = {
            name for other in others for name, at in other.written.items() if at > state.began
        }
        if theirs := theirs - state.unsettled:
            tree = self.repository.patched(tree, tree, self.repository.snapshot(), theirs)
        return SNAPSHOT + tree

    def _followed(self) -> str:
        """The tree, with what a switch, a pull or a merge has brought of others' commits."""
        repository, state = self.repository, self.state
        if repository.head in (state.head, ""):
            return state.tree
        log = self._reflog()
        if not (moves := log[: len(log) - state.moves]):
            return state.tree
        own = {commit for commit, action in moves if not _ONLY_MOVES.match(action)}
        own -= {commit for commit, _ in log[len(moves) :]}
        tree, first = state.tree, ""
        for commit in self._others_commits(own):
            since = repository.tree_of(state.head)
            if first:
                since = repository.word("merge-base", first, commit)
            # An amended or undone commit leaves its work in the files, and that is still old.
            elif state.head and self._is_rewritten(commit, moves):
                first = state.head
                continue
            tree, first = repository.patched(tree, since, commit), first or commit
        return tree

    def _is_rewritten(self, commit: str, moves: list[tuple[str, str]]) -> bool:
        if any(action.startswith("checkout:") for _, action in moves):
            return False
        return self.repository.word("rev-list", "--count", commit, f"^{self.state.head}") == "0"

    def _others_commits(self, own: set[str]) -> list[str]:
        """The newest commits behind HEAD that the agent did not make; its first parents' first."""
        found, pending, seen = [], [self.repository.head], set()
        while pending:
            if (commit := pending.pop()) in seen:
                continue
            seen.add(commit)
            if commit in own:
                pending += reversed(self.repository.word("rev-parse", f"{commit}^@").split())
            else:
                found.append(commit)
        return found

    def _reflog(self) -> list[tuple[str, str]]:
        """Each commit that HEAD has been at, and what took it there; the newest first."""
        if not self.repository.head:
            return []
        rows = self.repository.names(
            "log", "-g", "-z", "--no-show-signature", "--format=%H %gs", "HEAD", "--"
        )
        return [row.partition(" ")[::2] for row in rows]

    def _remove_old(self) -> None:
        limit = time.time() - _KEPT_FOR
        for path in self.repository.own.rglob("*"):
            with suppress(OSError):
                if path.is_file() and path.stat().st_mtime < limit:
                    path.unlink()


def _state_in(file: Path) -> State:
    try:
        state = msgspec.json.decode(file.read_bytes(), type=State)
    except (OSError, msgspec.DecodeError):
        return State()
    return state if state.began > time.time() - _KEPT_FOR else State()
