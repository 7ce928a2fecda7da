"""A run that has stopped before its end: by which turn, and with which calls it could go on.

A stop in one branch halts the whole run, since every join around it now waits in vain. Other
branches still run to their ends, but ask nobody anything.
"""

import msgspec
from msgspec.structs import replace

from segue.contract import Contract, stamped
from segue.ledger.records import Call, Item
from segue.ledger.store import Ledger
from segue.runtime.flows import joins
from segue.runtime.project import Project
from segue.runtime.turn import states


class Halt(msgspec.Struct, frozen=True):
    """`calls` are the step that stopped, and then those that were set aside because of it."""

    by: str
    calls: list[Call]


def _key(call: Call) -> str:
    return f"halted:{call.run}:{call.origin}"


def _resumable_key(call: Call) -> str:
    return f"resumable:{call.origin}"


def halt_of(ledger: Ledger, call: Call) -> Halt | None:
    note = ledger.note(_key(call))
    return msgspec.convert(note, Halt) if note else None


def halt(project: Project, call: Call, by: str, resumable: bool) -> None:
    """Note that the turn `by` stopped a step. A repeat of a `resumable` run takes it again."""
    ledger, in_branch = project.ledger, bool(call.forks)
    if not call.flow or not (in_branch or (resumable and call.after)):
        return
    if joins.is_abandoned(ledger, call):
        return
    if in_branch and (earlier := halt_of(ledger, call)):
        ledger.write_notes({_key(call): Halt(earlier.by, [*earlier.calls, call])})
        return
    waiting = (item for item in joins.items_of(ledger, call) if item.state == "waiting")
    closed = joins.set_aside(project, waiting, f"{call.tool} stopped beside it, in turn {by}")
    ledger.write_notes({_key(call): Halt(by, [call, *(item.call for item in closed)])})
    if resumable:
        ledger.write_notes({_resumable_key(call): call.run})


def in_branch(ledger: Ledger, call: Call, contract: Contract) -> Contract:
    """A branch's result, with what it means for the join. It asks nothing once that is closed."""
    if contract.next == "continue" or contract.decision == "outcome":
        return contract
    if joins.is_abandoned(ledger, call):
        why = "Its run has gone back to an earlier step"
    elif earlier := halt_of(ledger, call):
        why = f"{earlier.calls[0].tool} has closed the join, in turn {earlier.by}"
    elif contract.next == "stop":
        return stamped(contract, reason=f"{contract.reason} So {call.tool} closes the join.")
    else:
        return contract
    reason = f"{why}, so this goes no further: {contract.reason}"
    return stamped(contract, next="stop", decision=None, reason=reason, instruction="")


def resume(ledger: Ledger, repeat: Call) -> list[Item]:
    """Queue the steps at which the same command's run failed, if it did and the flow is as then."""
    if not (repeat.flow and ledger.note(_resumable_key(repeat))):
        return []
    with ledger.transaction():
        ledger.database.lock(repeat.origin)
        halted = replace(repeat, run=ledger.note(_resumable_key(repeat)) or "")
        ledger.database.lock(f"run:{halted.run}")
        found = lift(ledger, halted)
        if not (found and (flow := found.calls[0].flow) and flow.steps == repeat.flow.steps):
            return []
        calls = [replace(call, again=repeat.again) for call in found.calls]
        return [states.add(ledger, item) for item in retaken(found.by, calls)]


def lift(ledger: Ledger, call: Call) -> Halt | None:
    """Forget that the run of `call` has halted, and return how it had."""
    found = halt_of(ledger, call)
    ledger.write_notes({_key(call): None})
    if ledger.note(_resumable_key(call)) == call.run:
        ledger.write_notes({_resumable_key(call): None})
    return found


def give_up(ledger: Ledger, call: Call) -> None:
    """Have a repeat of the command begin a new run."""
    ledger.write_notes({_resumable_key(call): None})


def is_resumable(ledger: Ledger, call: Call) -> bool:
    return bool(call.flow) and ledger.note(_resumable_key(call)) == call.run


def retaken(opener: str, calls: list[Call]) -> list[Item]:
    return [
        states.ready(
            f"{opener}.{number}",
            replace(call, attempt=1, flow=call.flow and replace(call.flow, restarts=0)),
        )
        for number, call in enumerate(calls, 1)
    ]
