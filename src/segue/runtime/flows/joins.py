"""A join's state: which branches have ended, and whether it was given up.

It is in notes, which change under the run's lock, in the transaction that records a turn. So
exactly one branch finds that it is the last, whichever workers take them, and whenever they die.
"""

from collections.abc import Iterable

import msgspec

from segue.ledger.records import Call, FlowPosition, Fork, Item
from segue.ledger.store import Ledger
from segue.runtime.flows import positions
from segue.runtime.project import Project
from segue.runtime.turn.withdrawal import withdraw


def lock(ledger: Ledger, call: Call) -> None:
    """A transaction in a branch begins with this, so that two of them cannot deadlock."""
    if call.forks:
        ledger.database.lock(f"run:{call.run}")


def items_of(ledger: Ledger, call: Call) -> list[Item]:
    """The open items of the run that `call` is a step of."""
    return [item for item in ledger.queue.begun_by(call.origin) if item.call.run == call.run]


def arrive(
    ledger: Ledger, flow: FlowPosition, last: list[str]
) -> tuple[FlowPosition, list[str]] | None:
    """End a branch at the turns `last`. The last branch gets the joined position and all turns."""
    fork = flow.forks[-1]
    ended = sorted({*(ledger.note(_key(fork)) or []), fork.branch})
    ledger.write_notes({_key(fork): ended, f"{_key(fork)}:{fork.branch}": [flow, last]})
    if len(ended) < fork.width:
        return None
    notes = [ledger.note(f"{_key(fork)}:{branch}") for branch in ended]
    ends = msgspec.convert(notes, list[tuple[FlowPosition, list[str]]])
    return positions.joined([end for end, _ in ends]), [id for _, ids in ends for id in ids]


def reopen(ledger: Ledger, call: Call) -> None:
    """Have the joins around `call` wait for its branch once more."""
    for fork in call.forks:
        ended = [branch for branch in ledger.note(_key(fork)) or [] if branch != fork.branch]
        ledger.write_notes({_key(fork): ended})


def is_unfinished(ledger: Ledger, call: Call) -> bool:
    """Whether a join around `call` still lacks a branch."""
    return any(len(ledger.note(_key(fork)) or ()) < fork.width for fork in call.forks)


def is_abandoned(ledger: Ledger, call: Call) -> bool:
    return any(ledger.note(f"{_key(fork)}:abandoned") for fork in call.forks)


def abandon(project: Project, call: Call, forks: list[Fork]) -> None:
    """Give up forks around `call`, with their other branches: the run goes back to before them."""
    ledger = project.ledger
    ledger.write_notes({f"{_key(fork)}:abandoned": True for fork in forks})
    left = (item for item in items_of(ledger, call) if is_abandoned(ledger, item.call))
    set_aside(project, left, "its run went back to an earlier step")


def set_aside(project: Project, items: Iterable[Item], why: str) -> list[Item]:
    """Withdraw those of `items` that are not running, and return them.

    Whether an effect happened must still be settled, so an item that asks that stays.
    """
    idle = (item for item in items if item.state != "running" and item.decision != "outcome")
    return [item for item in idle if withdraw(project, item, why)]


def _key(fork: Fork) -> str:
    return f"join:{fork.id}"
