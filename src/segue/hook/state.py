"""What is kept of a conversation with an agent, from one hook to the next.

It is in Segue's folder of the repository, and not in the ledger, as it names a person's uncommitted
files. It is of no use after a few days, and is then removed.
"""

import os
import time
from pathlib import Path

import msgspec

from segue.checks.repository import KEPT_FOR
from segue.hook import stashes


class State(msgspec.Struct):
    """Files are named from the top of the repository."""

    root: str = ""
    """Empty in a worktree that was only saved, in case the agent goes there."""
    top: str = ""
    tree: str = ""
    head: str = ""
    """The commit that `tree` goes with."""
    merging: list[str] = []
    moves: int = 0
    """The length of git's reflog at that time."""
    began: float = 0
    latest: set[str] = set()
    """The commits that were there at that time, though their dates do not show it."""
    worktrees: list[str] = []
    """The other checkouts at that time."""
    ignored: list[str] = []
    """What git ignored at that time, and so is missing from `tree`."""
    commits: dict[str, tuple[str, set[str]]] = {}
    """Those of the agent's that no stop has checked, each with the person's files that it took in:
    a tree that has them, and their names."""
    stashed: dict[str, stashes.Stash] = {}
    staged: stashes.Stash | None = None
    """The person's work that was in git's index alone."""
    aside: list[stashes.Stash] = []
    """The person's work that is in no file here, but may come, as by a patch or a cherry-pick."""
    in_worktrees: dict[str, stashes.Stash] = {}
    """The person's work, by each worktree's top. Only the state that they share has it."""
    turns: list[tuple[str, str]] = []
    """The trees before and after each of the agent's last turns."""
    written: dict[str, float] = {}
    """When the agent's tools last wrote each file."""
    unsettled: dict[str, str] = {}
    """The files that it has changed since it was last let go, each with the hash that it left."""
    is_in_turn: bool = False
    """Whether a prompt has come since it was last let go."""
    in_doubt: set[str] = set()
    """The files that a shell command or the person has changed in a turn that had no stop."""
    lost: list[stashes.Stash] = []
    """The person's work that has left the files in such a turn."""
    told: dict[str, list[str]] = {}
    refusals: int = 0
    heard: set[str] = set()
    """What a refusal has told of, and may not be the agent's to put right: mostly checkers."""
    news: str = ""
    """What it has still to be told."""


def state_in(file: Path) -> State:
    try:
        state = msgspec.json.decode(file.read_bytes(), type=State)
    except (OSError, msgspec.DecodeError):
        return State()
    return state if state.began > time.time() - KEPT_FOR else State()


def save_in(file: Path, state: State) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(f".{os.urandom(4).hex()}")
    draft.write_bytes(msgspec.json.encode(state))
    draft.replace(file)
