"""Settles the items that a dead process left claimed, and lets one that was not dead finish."""

from contextlib import suppress
from itertools import filterfalse

from msgspec.structs import replace

from segue.contract import Contract, ToRun, advice_of, advised, stamped
from segue.ledger.records import Call, Item, Turn, digest
from segue.runtime.files import freshness, in_place, linesets, snapshot
from segue.runtime.flows import halts, joins
from segue.runtime.project import Project
from segue.runtime.system import disk
from segue.runtime.turn import states
from segue.runtime.turn.execute import unknown_outcome
from segue.runtime.turn.record import OpenTurn
from segue.runtime.turn.withdrawal import withdraw

CRASHES = 20
"""A call that has brought down this many workers is not handed to another."""


def recover(project: Project) -> None:
    ledger = project.ledger
    running = ledger.queue.in_state("running")
    dead = set(filterfalse(ledger.database.is_alive, {item.owner for item in running}))
    for item in running:
        if item.owner in dead:
            with ledger.transaction():
                joins.lock(ledger, item.call)
                if states.GIVE_UP.apply(ledger, item):
                    _settle(project, item)
            if item.intent:
                in_place.discard(project, in_place.ORIGINALS, item.intent)


def _settle(project: Project, item: Item) -> None:
    ledger = project.ledger
    intent = ledger.find(item.intent, "intent") if item.intent else None
    again = states.after_crash(item)
    if intent:
        _remove_staged_files(project, intent)
    if intent and (intent.approval or intent.contract.decision == "outcome"):
        tool = project.toolbox.find(intent.tool.name, intent.tool.kind)
        if not (tool and tool.idempotent and tool.code == intent.tool and again.crashes < CRASHES):
            turn = OpenTurn.resumed(project, intent)
            turn.record(_unknown_outcome(turn))
            states.add(ledger, states.waiting(turn.id, _once_more(turn, intent.call), "outcome"))
            ledger.write_notes({_question_key(intent.id): turn.id})
            return
        again = replace(again, reruns=item.reruns + 1)
    if intent and not intent.approval:
        _record_partial_writes(turn := OpenTurn.resumed(project, intent), intent)
        again = replace(again, call=_once_more(turn, intent.call))
        if item.id == intent.id:
            return  # A direct call: its process is gone, and nothing was queued.
    if again.crashes < CRASHES:
        states.add(ledger, again)
    else:
        reason = f"Gave up: {CRASHES} processes died while they ran {item.call.tool}."
        turn = OpenTurn(project, item.call)
        turn.record(Contract(result="failed", next="stop", reason=reason))
        halts.halt(project, turn.call, turn.id, resumable=True)


def release(turn: OpenTurn, contract: Contract) -> bool:
    """Close the item that a recorded turn had claimed. Returns whether its run goes on from it."""
    claim = turn.item
    return (
        not claim
        or bool(states.FINISH.apply(turn.ledger, claim))
        or _reclaim(turn, claim, contract)
    )


def _reclaim(turn: OpenTurn, claim: Item, contract: Contract) -> bool:
    """For a turn that finished after its `claim` was given up for dead: undo what recovery queued.

    That happens when a process loses its connection, and lives. Returns False if others have
    already taken the run further.
    """
    ledger = turn.ledger
    if asked := ledger.note(_question_key(turn.id)):
        item = ledger.queue.get(asked)
        # Also after an approval to try again, for as long as that has not been used.
        if not (item and item.decision == "outcome" and not item.intent):
            return False
        why = f"turn {turn.id} recorded the outcome after all"
        closed = withdraw(turn.project, item, why, transition=states.OUTCOME_FOUND)
        return closed or _reclaim(turn, claim, contract)  # The item has just changed: look again.
    if claim.id == turn.id and not turn.approval:
        return True  # A direct call, for which recovery queues nothing.
    if not turn.approval and contract.result in ("blocked", "failed"):
        return False  # The loss of its claim may be the very cause, so the rerun stands.
    item = ledger.queue.get(claim.id)
    waits = item and item.state == "ready" and item.revision == claim.revision + 1
    return bool(item and waits and states.WITHDRAW.apply(ledger, item))


def _once_more(turn: OpenTurn, call: Call) -> Call:
    """The call for another attempt, which its own edits must not send back to earlier steps."""
    left = {file.path: file.left for file in turn.inputs.values() if file.is_edited}
    return replace(call, interrupted=call.interrupted | left)


def _question_key(intent: str) -> str:
    return f"unknown:{intent}"


def _unknown_outcome(turn: OpenTurn) -> Contract:
    name = turn.tool.name
    cause = f"The process that ran {name} died before it recorded a result."
    contract = unknown_outcome(turn.id, name, cause)
    if turn.approval:
        return contract
    problems = snapshot.observe(turn)
    changed = snapshot.change_facts(turn)
    undo = ToRun("To put its files back as they were,", f"undo {turn.id}") if changed else ""
    contract = stamped(contract, changed=changed, unverified=contract.unverified + problems)
    return advised(contract, undo, *advice_of(contract))


def _remove_staged_files(project: Project, intent: Turn) -> None:
    with_lines = intent.noted.get(linesets.note_key(intent.id)) or ()
    for stored in (*(file.path for file in intent.inputs), *with_lines):
        with suppress(OSError):
            disk.temporary(project.located(stored), intent.id).unlink()


def _record_partial_writes(turn: OpenTurn, intent: Turn) -> None:
    if intent.contract.decision == "outcome":
        state, problems = "It may have left a file half written.", snapshot.observe(turn)
    elif not intent.inputs and _take_in_originals(turn, intent):
        state, problems = "Its fixes, or those of a checker, may be half made.", []
    else:
        state, problems = "Each file is wholly old or wholly new.", []
    for file in intent.inputs:
        if file.is_edited and freshness.present_hash(turn.project, file.path) == file.sha256:
            turn.inputs[file.path] = replace(file, left=file.sha256)
    reason, changed = f"{intent.tool.name} was interrupted. {state}", snapshot.change_facts(turn)
    contract = Contract(
        result="partial", next="stop", reason=reason, changed=changed, unverified=problems
    )
    go_back = ToRun("To go back,", f"undo {turn.id}")
    turn.record(advised(contract, "Run the command again to finish.", go_back))


def _take_in_originals(turn: OpenTurn, intent: Turn) -> bool:
    """Record each file that differs from what the intent's turn saved. False if none does."""
    project, differing = turn.project, dict[str, bytes]()
    for stored, content in in_place.saved_originals(project, intent.id):
        differing.pop(stored, None)
        if freshness.present_hash(project, stored) != digest(content):
            differing[stored] = content
        with suppress(OSError):
            disk.temporary(project.located(stored), intent.id).unlink()
    for stored, content in differing.items():
        turn.take_in(stored, content)
        with suppress(OSError):
            turn.leave(stored, disk.read(project.located(stored)))
    return bool(differing)
