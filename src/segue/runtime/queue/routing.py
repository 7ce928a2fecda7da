"""What a contract's `next` does to the queue: a fixed table."""

import time
from collections.abc import Callable
from dataclasses import replace as with_fields

from msgspec.structs import replace

from segue.contract import Contract, Next, count
from segue.ledger.records import Call, Item, Turn
from segue.runtime import states
from segue.runtime.project import Project
from segue.runtime.tool import ATTEMPTS, BACKOFF
from segue.runtime.turn.record import OpenTurn

LONGEST_BACKOFF = 300.0


def complete(turn: OpenTurn, contract: Contract) -> Contract:
    """Bound a retry, and say which decision is missing and how to give it."""
    attempt, id = turn.call.attempt, turn.id
    if contract.next == "retry" and attempt >= _retries(turn.project, turn.tool.name)[0]:
        reason = f"Gave up after {count(attempt, 'attempt')}: {contract.reason}"
        return with_fields(contract, next="stop", reason=reason, instruction="")
    decision, instruction = {
        "retry": (None, "It is queued for another attempt. Run: segue work --drain"),
        "ask": ("input", f"Supply what is missing: segue answer {id} --args '{{...}}'"),
        "review": (
            contract.decision or "review",
            f"Ask a person to check this and run: segue approve {id} (or: segue deny {id})",
        ),
    }.get(contract.next, (None, ""))
    if (decision, instruction) == (contract.decision, ""):
        return contract
    return with_fields(contract, decision=decision, instruction=contract.instruction or instruction)


def next_step(project: Project, turn: Turn) -> Item | None:
    """The item for the step of the flow that follows `turn`, if there is one."""
    call, flow = turn.call, turn.call.flow
    if flow is None or flow.step + 1 == len(flow.steps):
        return None
    following = Call(
        tool=flow.steps[flow.step + 1],
        args={},
        folder=call.folder,
        run=call.run,
        origin=call.origin,
        after=turn.id,
        flow=replace(flow, step=flow.step + 1, data=flow.data | turn.contract.data),
        last_approved=call.last_approved,
        caller=call.caller,
        again=call.again,
        replaces=None if turn.contract.decision else call.replaces,
    )
    return states.ready(turn.id, following)


def _retries(project: Project, name: str) -> tuple[int, float]:
    """A tool's attempts and back-off. Its file may have gone while it ran."""
    tool = project.toolbox.find(name)
    return (tool.attempts, tool.backoff) if tool else (ATTEMPTS, BACKOFF)


def _again_later(project: Project, turn: Turn) -> Item:
    attempt = turn.call.attempt
    delay = _retries(project, turn.tool.name)[1] * 2 ** min(attempt - 1, 30)
    due = time.time() + min(delay, LONGEST_BACKOFF)
    return states.ready(turn.id, replace(turn.call, attempt=attempt + 1), due)


def _wait(project: Project, turn: Turn) -> Item:
    call = replace(turn.call, again=False, replaces=None)
    if call.flow:
        call = replace(call, flow=replace(call.flow, restarts=0))
    return states.waiting(turn.id, call, turn.contract.decision or "")


ROUTES: dict[Next, Callable[[Project, Turn], Item | None]] = {
    "continue": next_step,
    "retry": _again_later,
    "ask": _wait,
    "review": _wait,
    "stop": lambda project, turn: None,
}
