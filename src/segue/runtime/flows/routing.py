"""What a contract's `next` does to the queue: a fixed table."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from segue.contract import WORK, Contract, Next, ToRun, advice_of, advised, count, stamped
from segue.ledger.records import Call, Code, FlowPosition, Item, Turn, digest
from segue.ledger.store import fresh_id
from segue.runtime.flows import bound, halts, joins, positions
from segue.runtime.project import Project
from segue.runtime.tool.definition import ATTEMPTS, BACKOFF
from segue.runtime.turn import states
from segue.runtime.turn.record import OpenTurn
from segue.runtime.turn.request import ask_a_person

LONGEST_BACKOFF = 300.0


def complete(turn: OpenTurn, contract: Contract) -> Contract:
    """Bound a retry or a loop, and say what the work needs in order to go on."""
    attempt, id = turn.call.attempt, turn.id
    if contract.next == "retry" and attempt >= _retries(turn.project, turn.tool)[0]:
        reason = f"Gave up after {count(attempt, 'attempt')}: {contract.reason}"
        return stamped(contract, next="stop", reason=reason, instruction="")
    if contract.then and contract.next == "continue" and turn.access.live:
        if turn.call.flow:
            contract = bound.held_at_bound(turn, contract)
        elif turn.is_direct and not turn.call.rests_on:
            queued = ToRun("The steps in `then` are queued. To have them taken,", WORK)
            contract = advised(contract, *advice_of(contract), queued)
    resumes = turn.call.flow and (turn.call.after or turn.call.flow.forks) and turn.access.live
    if resumes and (contract.result, contract.next) == ("failed", "stop"):
        give_up = ToRun("To begin anew instead, have a person", f"deny {id}")
        contract = advised(
            contract, *advice_of(contract), "A repeat of the run resumes at this step.", give_up
        )
    return _with_decision(contract, id)


def _with_decision(contract: Contract, id: str) -> Contract:
    """Name the decision that the contract waits for and, unless its tool has, how to give it."""
    decision, advice = None, None
    if contract.next == "retry":
        advice = ToRun("It is queued for another attempt. To have that taken,", WORK)
    elif contract.next == "ask":
        decision = "input"
        advice = ToRun("To supply what is missing,", f"answer {id} --args '{{...}}'")
    elif contract.next == "review":
        decision, advice = contract.decision or "review", ask_a_person(id)
    if advice and not contract.instruction:
        contract = advised(contract, advice)
    return stamped(contract, decision=decision)


def goes_on(turn: Turn) -> bool:
    """Whether anything follows a turn that says `continue`, be it only its branch's join."""
    flow = _position(turn)
    return bool(flow and (flow.forks or positions.next_stage(flow)[0]))


def _position(turn: Turn) -> FlowPosition | None:
    call = turn.call
    if call.flow:
        return positions.after(call.flow, turn)
    # In a conversation, the model reads the steps that a result names, and calls them itself.
    if turn.contract.then and not call.rests_on:
        return positions.after(FlowPosition(call.tool, [call.tool], call.args, kinds={}), turn)
    return None


def next_steps(project: Project, turn: Turn) -> list[Item]:
    """The items that follow a turn from which the work may continue."""
    call, flow, last = turn.call, _position(turn), [turn.id]
    if flow is None or joins.is_abandoned(project.ledger, call):
        return []
    if turn.contract.then:
        named = (step.tool for stage in flow.pending for step in stage)
        flow = replace(flow, kinds=project.toolbox.kinds(named) | flow.step_kinds())
    while flow.forks and not flow.pending:
        if (joined := joins.arrive(project.ledger, flow, last)) is None:
            return []
        flow, last = joined
    if not call.flow:  # A repeat of the call is a new job, and does not resume these steps.
        call = replace(call, origin=digest(turn.id.encode()))
    if turn.contract.decision:
        call = replace(call, replaces=None)
    return stage_after(flow, call, turn.id, last)


def stage_after(flow: FlowPosition, call: Call, opener: str, last: list[str]) -> list[Item]:
    """An item for each step of the next stage, resting on the turns `last`."""
    stage, flow = positions.next_stage(flow)
    call = replace(
        call,
        after=next(iter(last), None),
        also_after=last[1:],
        replay=None,
        attempt=1,
        interrupted={},
        connection=None,
    )
    if len(stage) == 1:
        ids, places = [opener], [flow]
    else:
        ids = [f"{opener}.{number + 1}" for number in range(len(stage))]
        places = positions.branches(flow, fresh_id(), len(stage))
    items = []
    for id, step, position in zip(ids, stage, places, strict=True):
        kind = flow.step_kinds().get(step.tool, "")
        own = replace(call, tool=step.tool, args=step.args, flow=position, kind=kind)
        items.append(states.ready(id, own))
    return items


def _retries(project: Project, code: Code) -> tuple[int, float]:
    """A tool's attempts and back-off. Its file may have gone while it ran."""
    tool = project.toolbox.find(code.name, code.kind)
    return (tool.attempts, tool.backoff) if tool else (ATTEMPTS, BACKOFF)


def _again_later(project: Project, turn: Turn) -> list[Item]:
    attempt = turn.call.attempt
    delay = _retries(project, turn.tool)[1] * 2 ** min(attempt - 1, 30)
    due = time.time() + min(delay, LONGEST_BACKOFF)
    return [states.ready(turn.id, replace(turn.call, attempt=attempt + 1), due)]


def _wait(project: Project, turn: Turn) -> list[Item]:
    call = replace(turn.call, again=False, replaces=None)
    if call.flow:
        call = replace(call, flow=replace(call.flow, restarts=0))
    return [states.waiting(turn.id, call, turn.contract.decision or "")]


def _stop(project: Project, turn: Turn) -> list[Item]:
    failed = turn.contract.result == "failed" or turn.call.attempt > 1
    denied = turn.contract.result == "blocked" and "denied" in turn.contract.data
    halts.halt(project, turn.call, turn.id, failed or (denied and has_had_effects(turn)))
    return []


def has_had_effects(asked: Turn) -> bool:
    """Whether beginning its run anew could do something twice. Reading again does no harm."""
    earlier = (code for name, code in asked.basis.tools.items() if name != asked.tool.name)
    return bool(asked.call.forks) or any(code.effect != "none" for code in earlier)


ROUTES: dict[Next, Callable[[Project, Turn], list[Item]]] = {
    "continue": next_steps,
    "retry": _again_later,
    "ask": _wait,
    "review": _wait,
    "stop": _stop,
}
"""Each runs in the transaction that records the turn, and gives the items to add."""


def reroute(project: Project, picked: Turn, stale: list[str], go_on: bool) -> bool:
    """For a pick: close what rests on `stale` turns, and `go_on` from the picked one instead."""
    ledger, call, gone = project.ledger, picked.call, set(stale)
    joins.lock(ledger, call)
    for item in ledger.queue.everything():
        rests = gone & {item.opener, *item.call.parents}
        if rests and item.state != "running" and item.decision != "outcome":
            states.WITHDRAW.apply(ledger, item)
    if not go_on:
        return False
    items = []
    if (halt := halts.halt_of(ledger, call)) and halt.by in gone:
        halts.lift(ledger, call)
        set_aside = [step for step in halt.calls[1:] if gone.isdisjoint(step.parents)]
        items = halts.retaken(halt.by, set_aside)
    joins.reopen(ledger, call)
    items += ROUTES[picked.contract.next](project, picked)
    for item in items:
        states.add(ledger, item)
    return bool(items)
