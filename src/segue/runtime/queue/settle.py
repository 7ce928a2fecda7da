"""The three ways to settle a waiting item. They record a decision; a worker acts on it."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from segue.contract import WORK, Advice, Contract, SegueError, ToRun, advice_of, advised, succeeded
from segue.ledger.records import Item, Turn
from segue.runtime.files import freshness
from segue.runtime.files.workspace import Overtaken
from segue.runtime.flows import bound, halts, joins, routing
from segue.runtime.project import Project
from segue.runtime.queue import approval
from segue.runtime.tool import arguments
from segue.runtime.turn import gate, precedents, scope, states
from segue.runtime.turn.decisions import Approval, decision_in, filing_key
from segue.runtime.turn.record import OpenTurn, bookkeeping
from segue.runtime.values import check_name, same, timestamp

_ACT_ON_IT = ToRun("To act on it,", WORK)


def approve(
    project: Project,
    id: str,
    by: str | None,
    expires_in: float | None,
    limits: Mapping[str, float],
    changes: dict[str, Any],
) -> Contract:
    asked, item = _open_item(project, id, fresh=True)
    if item.decision in ("review", bound.DECISION):
        if limits or changes or expires_in is not None:
            raise _wrong_kind(asked, "is a review of finished work, which takes no terms")
        turn, terms = _decision("approve", project, asked, by)
        return _go_on_from(turn, asked, item, f"{terms['by']} accepted turn {asked.id}", terms)
    if item.decision not in ("approval", "outcome"):
        raise _wrong_kind(asked, "does not wait for an approval")
    turn, terms = _decision("approve", project, asked, by)
    terms |= approval.terms(turn, asked, expires_in, limits, changes)
    _add_recent(turn, "approved", asked)
    turn.remember(precedents.denied_key(asked), None)
    if overruled := item.decision == "approval" and asked.contract.data.get("denied"):
        key = precedents.recent_key("denied", asked)
        turn.remember(key, [kept for kept in project.ledger.note(key) or [] if kept != overruled])
    fact = f"{terms['by']} approved one execution of {asked.tool.name}{approval.describe(terms)}"
    call = approval.corrected_call(asked, item.call, changes)
    exact = gate.call_digest(call.folder, terms.get("args", asked.args))
    covers = gate.BOUNDED if limits else exact
    return _record(
        turn, item, fact, terms, states.APPROVE, approval=turn.id, covers=covers, call=call
    )


def _add_recent(turn: OpenTurn, decided: str, asked: Turn) -> None:
    key = precedents.recent_key(decided, asked)
    turn.remember(key, [turn.id, *(turn.ledger.note(key) or [])][: precedents.RECENT])


def _decision(
    name: str, project: Project, asked: Turn, by: str | None, **more: str
) -> tuple[OpenTurn, dict[str, Any]]:
    """The turn that will record a person's decision on `asked`, and its `data`."""
    turn = bookkeeping(project, name, {"turn": asked.id}, asked.call.run)
    return turn, {"turn": asked.id, "by": _who(by), "at": timestamp(), **more}


def _go_on_from(
    turn: OpenTurn, asked: Turn, item: Item, fact: str, data: dict[str, Any]
) -> Contract:
    """Let calls continue from `asked`, and queue the steps that follow it. Its scope holds."""
    project, ledger = turn.project, turn.ledger
    turn.remember(scope.accepted_key(asked.id), turn.id)
    with ledger.transaction():
        joins.lock(ledger, asked.call)
        if not states.SETTLE.apply(ledger, item):
            raise Overtaken
        if item.decision == bound.DECISION:
            bound.renew(ledger, asked.call.run)
        following = routing.next_steps(project, asked)
        for step in following:
            # It may have the closed item's id, which another decision must not take for that one.
            states.add(ledger, replace(step, revision=item.revision + 1))
        contract = _recorded(fact, data, _ACT_ON_IT if following else "")
        return turn.record(contract, filing_key(item.id)).contract


def pass_bound(project: Project, item: Item) -> None:
    """A repeat of the command continues a run that stopped at its bound."""
    turn = bookkeeping(project, "answer", {"turn": item.id}, item.call.run)
    fact = f"the command was repeated, so the run goes on from turn {item.id}"
    _go_on_from(turn, project.ledger.turn(item.id), item, fact, {"turn": item.id})


def deny(project: Project, id: str, by: str | None, why: str) -> Contract:
    """Close an item, revoking its approval if it has an unused one. Or give up a halted run."""
    if given_up := _give_up(project, id, by, why):
        return given_up
    asked, item = _open_item(project, id, fresh=False)
    turn, terms = _decision("deny", project, asked, by, reason=why)
    verb = "revoked the approval of" if item.approval else "denied"
    fact = f"{terms['by']} {verb} turn {asked.id}" + (f" ({why})" if why else "")
    if item.decision == "outcome" and item.approval:
        fact += ", whose outcome is unknown again"
        return _record(turn, item, fact, terms, states.REOPEN)
    turn.remember(scope.accepted_key(asked.id), None)
    if asked.contract.decision in precedents.DENIABLE:
        turn.remember(precedents.denied_key(asked), turn.id)
    if asked.contract.decision == "approval":
        _add_recent(turn, "denied", asked)
    resumable = item.decision == "approval" and routing.has_had_effects(asked)
    with project.ledger.transaction():
        joins.lock(project.ledger, item.call)
        contract = _record(turn, item, fact, terms, states.SETTLE)
        halts.halt(project, item.call, turn.id, resumable)
    return contract


def _give_up(project: Project, id: str, by: str | None, why: str) -> Contract | None:
    """If the turn `id` stopped a run that a repeat would resume, have a repeat begin anew."""
    ledger, stopped = project.ledger, project.ledger.find(id)
    if not stopped or stopped.contract.next != "stop":
        return None
    if not halts.is_resumable(ledger, stopped.call):
        return None
    turn, terms = _decision("deny", project, stopped, by, reason=why)
    fact = f"{terms['by']} gave up run {stopped.call.run}, so a repeat begins anew"
    with ledger.transaction():
        halts.give_up(ledger, stopped.call)
        return turn.finish(_recorded(fact, terms), filing_key(id))


def answer(project: Project, id: str, args: dict[str, Any]) -> Contract:
    asked, item = _open_item(project, id, fresh=True)
    if item.decision == "outcome":
        return _confirm(project, asked, item, args)
    if item.decision not in ("input", "review"):
        raise _wrong_kind(asked, "does not wait for an answer")
    if not args:
        raise _wrong_kind(asked, "got an empty answer")
    call = item.call
    # A program's own tool is not loaded here; its recorded schema still says what is secret.
    tool = project.toolbox.find(call.tool, call.kind)
    if tool:
        arguments.check(tool, args)
    else:
        arguments.check_against(call.tool, asked.contract.data.get("schema", {}), args)
    if call.flow:
        answers = {**call.flow.answers, call.tool: call.flow.answers.get(call.tool, {}) | args}
        call = replace(call, flow=replace(call.flow, answers=answers))
    call = replace(call, args=call.args | args)
    turn = bookkeeping(project, "answer", {"turn": id, "args": args}, call.run)
    fact = f"turn {id} was given: {', '.join(args)}"
    return _record(turn, item, fact, {"turn": id}, states.ANSWER, call=call)


def _confirm(project: Project, asked: Turn, item: Item, args: dict[str, Any]) -> Contract:
    """Take a person's word that an effect of unknown outcome did happen."""
    if not same(args, {"happened": True}):
        raise _wrong_kind(asked, 'takes only the answer {"happened": true}')
    turn = bookkeeping(project, "answer", {"turn": asked.id, "args": args}, asked.call.run)
    fact = f"{_who(None)} confirmed that the effect of {asked.tool.name} happened"
    return _go_on_from(turn, asked, item, fact, {"turn": asked.id})


def _open_item(project: Project, id: str, fresh: bool) -> tuple[Turn, Item]:
    item = project.ledger.queue.get(id)
    asked = project.ledger.turn(item.opener if item else id)
    if not fresh and isinstance(named := decision_in(asked), Approval):
        asked = project.ledger.turn(named.about)
        item = project.ledger.queue.get(asked.id)
    # What an effect did is a question about the past, whatever has changed since.
    about_past = item and item.decision == "outcome"
    if fresh and not about_past and (reasons := freshness.why_stale(project, asked)):
        remedy = ToRun("Nothing was recorded. To have it asked anew,", WORK)
        raise freshness.stale(asked, reasons, remedy)
    if item is None or item.state == "running":
        state = "is running now" if item else "does not wait: it never did, or it has been settled"
        if not item and (successor := project.ledger.note(precedents.replaced_key(asked.id))):
            state = f"no longer waits, so nothing was recorded: turn {successor} took its place"
        waited = item or asked.contract.decision
        raise SegueError(
            f"Turn {asked.id} {state}.",
            ToRun("To see what waits,", "queue"),
            result="blocked" if waited else "failed",
        )
    return asked, item


def _wrong_kind(asked: Turn, what: str) -> SegueError:
    remedy = advice_of(asked.contract) or [ToRun("", "queue")]
    return SegueError(f"Turn {asked.id} {what}.", *remedy)


def _record(
    turn: OpenTurn,
    item: Item,
    fact: str,
    data: dict[str, Any],
    change: states.Transition,
    **fields: Any,
) -> Contract:
    """Record a decision together with its change to the item."""
    advice: Advice = ""
    if change is states.APPROVE and turn.ledger.turn(item.id).tool.kind == "program":
        advice = "Only the program that asked has the tool. Have it go on, or call again."
    elif change is states.APPROVE and item.call.connection:
        advice = "It waits for the connection that it was asked on. Have that client call again."
    elif change.after == "ready":
        advice = _ACT_ON_IT
    elif change.after == "waiting":
        advice = ToRun("To see how to settle it,", f"show {item.id}")
    contract = _recorded(fact, data, advice)
    with turn.ledger.transaction():
        if not change.apply(turn.ledger, item, **fields):
            raise Overtaken
        return turn.record(contract, filing_key(item.id)).contract


def _recorded(fact: str, data: dict[str, Any], advice: Advice = "") -> Contract:
    return advised(succeeded(f"Recorded: {fact}.", changed=[fact], data=data), advice)


def _who(by: str | None) -> str:
    import getpass  # Imported here, which saves an audit 0.6 ms.

    if by:
        check_name("An approver's name", by)
    try:
        return by or getpass.getuser()
    except (KeyError, OSError):
        raise SegueError("This user has no name on record.", "Give one with --by.") from None
