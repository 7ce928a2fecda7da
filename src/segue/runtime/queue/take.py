"""One turn, from a call to its record.

`take` checks the turn before, fills and checks the arguments, records the files, passes the gate
and runs the tool. It then commits the record, and what it does to the queue, in one transaction.
"""

import time
from copy import copy
from typing import NamedTuple

from msgspec.structs import replace

from segue.contract import Contract, SegueError, stamped
from segue.ledger import LedgerError
from segue.ledger.database import OUTAGE, Interrupted
from segue.ledger.records import Call, Item, Turn
from segue.runtime.files import freshness
from segue.runtime.files.workspace import as_current
from segue.runtime.flows import bound, halts, joins, routing
from segue.runtime.flows.rewind import rewound
from segue.runtime.project import Project
from segue.runtime.queue.recovery import reclaim
from segue.runtime.system import loops
from segue.runtime.tool import arguments
from segue.runtime.turn import gate, precedents, request, scope, states
from segue.runtime.turn.execute import execute
from segue.runtime.turn.prepare import overridden, prepare
from segue.runtime.turn.record import OpenTurn


class Taken(NamedTuple):
    """`held` is a next step that was claimed for this process, which must take it."""

    contract: Contract
    held: Item | None = None


def take(project: Project, call: Call, item: Item | None = None, go_on: bool = False) -> Taken:
    """Take a turn. `item` is the queue's row for it, which this process must have claimed."""
    turn, contract = None, None
    try:
        turn = OpenTurn(project, call, item)
        turn = rewound(turn)
        try:
            with as_current(turn):
                contract = _attempt(turn)
        except LedgerError:
            raise
        except SegueError as refusal:
            contract = refusal.contract
        contract = turn.without_secrets(contract)
        return _commit_patiently(turn, contract, go_on and not loops.is_cancelled())
    except BaseException as error:
        if turn.item if turn else item:
            # Release this worker's lock, so that recovery treats the turn as crashed.
            project.ledger.database.resign()
        if turn and turn.approval:
            failure = _unrecorded(turn, contract, error)
            if isinstance(error, SegueError):
                error.contract = failure.contract
            elif isinstance(error, Exception):
                raise failure from error
            else:
                raise error from failure  # Ctrl-C still ends the program, and a front can say this.
        elif contract and isinstance(error, SegueError):
            # The tool has run though its turn cannot be recorded, and `changed` must say so.
            error.contract = stamped(error.contract, changed=contract.changed)
        raise


def _attempt(turn: OpenTurn) -> Contract:
    tool = turn.project.toolbox.get(turn.call.tool)
    widenings = prepare(turn, tool)
    gated = tool.effect == "external" or bool(widenings)
    # Before an approval is used up, but not before it is asked for: only a worker may have them.
    approved = turn.item and turn.item.approval
    secrets = arguments.secrets(tool, turn.args) if approved or not gated else None
    if gated and not gate.passes(turn):
        return request.for_approval(turn, tool, widenings)
    if not gated and tool.effect == "local" and not tool.reads_own_files and turn.access.live:
        turn.commit_intent(in_place=True)
    # Read first: the ledger may be out of reach by the time the tool ends.
    terms = turn.ledger.turn(turn.approval).contract.data if turn.approval else {}
    contract = execute(turn, tool, secrets or arguments.secrets(tool, turn.args))
    if "corrected" in terms:
        told = f"It ran as {terms['by']} corrected it: {'; '.join(terms['corrected'])}."
        return stamped(contract, reason=f"{contract.reason} {told}")
    return contract


def _completed(turn: OpenTurn, contract: Contract) -> Contract:
    """The tool's contract, with what the flow and the ledger add to it."""
    contract = _unless_denied(turn, routing.complete(turn, contract))
    doubts = overridden(turn)
    return stamped(contract, unverified=contract.unverified + doubts) if doubts else contract


def _unless_denied(turn: OpenTurn, contract: Contract) -> Contract:
    """A question that a person has denied is not asked again, unless the caller insists."""
    if contract.decision not in precedents.DENIABLE or turn.approval or not turn.access.live:
        return contract
    key = precedents.denied_key(turn.as_turn(contract))
    if (denial := turn.ledger.note(key)) is None:
        return contract
    if turn.call.again:
        turn.remember(key, None)
        return contract
    return precedents.refusal(turn.ledger.turn(denial), contract)


def _unrecorded(turn: OpenTurn, contract: Contract | None, error: BaseException) -> SegueError:
    """The failure of a turn whose approved effect has begun. It must not invite a retry."""
    name = turn.tool.name
    how = f"ran, with the result {contract.result}" if contract else "may have run"
    cause = error.contract.reason if isinstance(error, SegueError) else repr(error)
    return SegueError(
        f"{name} {how}, but its turn could not be recorded: {cause}",
        "Do not repeat the call. Put that right. A person then settles its outcome: segue queue",
        changed=contract.changed if contract else [],
        unverified=[f"whether the effect of {name} happened"],
    )


def _commit_patiently(turn: OpenTurn, contract: Contract, go_on: bool) -> Taken:
    """Keep trying while a server restarts: only this process knows how the tool ended."""
    deadline = None
    while True:
        try:
            if deadline and (recorded := turn.ledger.find(turn.id)):
                # Only the commit's answer was lost. Recovery queues a next step that it claimed.
                return Taken(stamped(recorded.contract, output=contract.output))
            completed = _completed(turn, contract)
            return _commit(copy(turn), completed, go_on)  # Recording empties it of its contents.
        except Interrupted:
            deadline = deadline or time.monotonic() + OUTAGE
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _commit(turn: OpenTurn, contract: Contract, go_on: bool) -> Taken:
    project, ledger, call = turn.project, turn.ledger, turn.call
    with ledger.transaction():
        if call.forks and turn.access.live:
            joins.lock(ledger, call)
            contract = halts.in_branch(ledger, call, contract)
        repeats = []
        if call.origin and turn.is_direct:
            ledger.database.lock(call.origin)
            repeats = ledger.queue.begun_by(call.origin)
        if standing := _same_request(turn, contract, repeats):
            if turn.item:
                states.FINISH.apply(ledger, turn.item)
            return Taken(standing.contract)
        recorded = turn.record(contract)
        done = stamped(recorded.contract, output=contract.output)
        claim = turn.item
        if claim and not (states.FINISH.apply(ledger, claim) or reclaim(turn, claim, contract)):
            return Taken(done)  # It was given up for dead, and the queue has moved on.
        replaced = [call.replaces, claim and claim.decision and not turn.approval and claim.id]
        for repeat in repeats:
            if repeat.state == "waiting" and repeat.decision != "outcome":
                replaced.append(states.WITHDRAW.apply(ledger, repeat) and repeat.id)
        if notes := {precedents.replaced_key(id): turn.id for id in replaced if id}:
            ledger.write_notes(notes)
        if call.replay and contract.decision not in ("approval", "outcome"):
            return Taken(done)  # A replay is routed when it is picked.
        if turn.unqueued and not call.flow and contract.next == "review":
            return Taken(done)
        items = _settle_earlier(turn, recorded, routing.ROUTES[contract.next](project, recorded))
        own = None
        if items and contract.next == "continue":
            # No worker would take a step that names no tool, so it is taken here, and fails.
            named = (item for item in items if item.call.flow and item.call.flow.named)
            unknown = next(
                (each for each in named if not project.toolbox.find(each.call.tool)), None
            )
            own = unknown or (items[0] if go_on and call.flow else None)
        for item in items:
            if item is not own:
                states.add(ledger, item)
        return Taken(done, own and states.add(ledger, own, claimed=True))


def _same_request(turn: OpenTurn, contract: Contract, items: list[Item]) -> Turn | None:
    """The turn that already waits for the very approval or input that `contract` asks for."""
    if contract.decision not in ("approval", "input") or turn.approval or contract.changed:
        return None
    for item in items:
        if item.state == "waiting" and item.decision == contract.decision:
            asked = turn.ledger.turn(item.id)
            differs = gate.differences(turn.project, asked, turn.as_turn(contract), {})
            if contract.decision == "input":
                differs += [] if asked.contract.reason == contract.reason else ["the question"]
            elif contract.data["already_ran"] != asked.contract.data.get("already_ran"):
                differs.append("it has run meanwhile")
            if not differs and not freshness.why_stale(turn.project, asked):
                return asked
    return None


def _settle_earlier(turn: OpenTurn, recorded: Turn, following: list[Item]) -> list[Item]:
    """Close the questions of earlier turns that this one has answered or taken over."""
    ledger, contract = turn.ledger, recorded.contract
    if contract.result in ("blocked", "failed") or turn.call.flow:
        return following
    scopes = {each.id: each.contract.scope for each in turn.parents}
    answered = {id for id in scopes if scope.pinned(scopes[id], turn.tool.name, {}) is not None}
    for id in sorted(turn.outdates | answered):
        item = ledger.queue.get(id)
        if not item or item.state != "waiting" or item.decision in ("approval", "outcome", "input"):
            continue
        if id not in scopes and not _covers(recorded, ledger.turn(id)):
            continue
        if item.call.flow is None:
            states.WITHDRAW.apply(ledger, item)
        elif item.decision in ("review", bound.DECISION):
            continue
        elif contract.next == "continue":
            # The step is taken again, because only the tool that asked can say that all is well.
            states.RETAKE.apply(ledger, item)
        elif following and id in scopes and states.WITHDRAW.apply(ledger, item):
            following = [replace(following[0], call=item.call, origin=item.origin)]
    return following


def _covers(turn: Turn, earlier: Turn) -> bool:
    """Whether `turn` read every file that `earlier` did."""
    return {each.path for each in earlier.inputs if not each.consulted} <= turn.basis.files.keys()
