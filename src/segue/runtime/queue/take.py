"""One turn, from a call to its record.

`take` checks the turn before, fills and checks the arguments, records the files, passes the gate
and runs the tool. It then commits the record, and what it does to the queue, in one transaction.
"""

import time
from copy import copy
from typing import NamedTuple

from segue.contract import Contract, SegueError, ToRun, stamped
from segue.ledger.database import OUTAGE, Interrupted, LedgerError
from segue.ledger.records import Call, Item
from segue.runtime.files.workspace import as_current
from segue.runtime.flows import halts, joins, routing
from segue.runtime.flows.rewind import rewound
from segue.runtime.project import Project
from segue.runtime.queue import following, recovery, repeats
from segue.runtime.system import loops
from segue.runtime.tool import arguments
from segue.runtime.turn import connections, gate, precedents, request, states
from segue.runtime.turn.decisions import read_approval, read_denial
from segue.runtime.turn.execute import execute
from segue.runtime.turn.prepare import overridden, prepare
from segue.runtime.turn.record import OpenTurn

CORRECTED = " corrected it: "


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
        taken = _commit_patiently(turn, contract, go_on and not loops.is_cancelled())
        if turn.in_place:
            turn.in_place.close(is_recorded=True)
        return taken
    except BaseException as error:
        if turn and turn.in_place:
            turn.abandon_in_place()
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
    tool = turn.project.toolbox.get(turn.call.tool, turn.call.kind)
    widenings = prepare(turn, tool)
    grounds = tool.grounds(turn.args) if tool.grounds and turn.access.live else ""
    gated = tool.effect == "external" or bool(widenings or grounds)
    turn.connect(connections.of(turn.project, tool) if gated else None)
    # Read the secrets before using the approval, so that a missing one does not waste it. Asking
    # needs none: they may be set only on the worker.
    approved = turn.item and turn.item.approval
    secrets = arguments.secrets(tool, turn.args) if approved or not gated else None
    if gated and not gate.passes(turn):
        return request.for_approval(turn, tool, widenings, grounds)
    if not gated and tool.effect == "local" and not tool.reads_own_files and turn.access.live:
        turn.commit_intent(in_place=True)
    # Read first: the ledger may be out of reach by the time the tool ends.
    approval = read_approval(turn.ledger, turn.approval) if turn.approval else None
    contract = execute(turn, tool, secrets or arguments.secrets(tool, turn.args))
    if approval and approval.corrected:
        told = f"It ran as {approval.by}{CORRECTED}{'; '.join(approval.corrected)}."
        return stamped(contract, reason=f"{contract.reason} {told}")
    return contract


def _completed(turn: OpenTurn, contract: Contract) -> Contract:
    """The tool's contract, with what the flow and the ledger add to it."""
    contract = _unless_denied(turn, routing.complete(turn, contract))
    doubts = overridden(turn)
    return stamped(contract, unverified=contract.unverified + doubts) if doubts else contract


def _unless_denied(turn: OpenTurn, contract: Contract) -> Contract:
    """A question that a person has denied is not asked again, unless the call says `again`."""
    if contract.decision not in precedents.DENIABLE or turn.approval or not turn.access.live:
        return contract
    key = precedents.denied_key(turn.as_turn(contract))
    if (denial := turn.ledger.note(key)) is None:
        return contract
    if turn.call.again:
        turn.remember(key, None)
        return contract
    return precedents.refusal(read_denial(turn.ledger, denial), contract)


def _unrecorded(turn: OpenTurn, contract: Contract | None, error: BaseException) -> SegueError:
    """The failure of a turn whose approved effect has begun. It must not invite a retry."""
    name = turn.tool.name
    how = f"ran, with the result {contract.result}" if contract else "may have run"
    cause = error.contract.reason if isinstance(error, SegueError) else repr(error)
    return SegueError(
        f"{name} {how}, but its turn could not be recorded: {cause}",
        "Do not repeat the call. Put that right.",
        ToRun("A person then settles its outcome. To find it,", "queue"),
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
    """Record the turn and change the queue, in one transaction."""
    with turn.ledger.transaction():
        if turn.call.forks and turn.access.live:
            joins.lock(turn.ledger, turn.call)
            contract = halts.in_branch(turn.ledger, turn.call, contract)
        earlier = repeats.earlier_items(turn)
        if standing := repeats.same_request(turn, contract, earlier):
            if turn.item:
                states.FINISH.apply(turn.ledger, turn.item)
            return Taken(standing.contract)
        recorded = turn.record(contract)
        done = stamped(recorded.contract, output=contract.output)
        if not recovery.release(turn, contract):
            return Taken(done)
        repeats.replace_earlier(turn, earlier)
        if turn.is_suspended and turn.approval and turn.item:
            states.add(turn.ledger, states.after_suspension(turn.item))
        return Taken(done, following.add(turn, recorded, go_on))
