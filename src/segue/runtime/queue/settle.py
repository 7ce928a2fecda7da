"""The three ways to settle a waiting item. They record a decision; a worker acts on it."""

import getpass
import time
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from segue.contract import Contract, SegueError
from segue.ledger.records import Item, Turn
from segue.runtime import arguments, freshness, states
from segue.runtime.project import Project
from segue.runtime.queue import routing
from segue.runtime.turn import gate, scope
from segue.runtime.turn.record import OpenTurn, bookkeeping
from segue.runtime.values import is_number, same, timestamp
from segue.runtime.workspace import Overtaken

_RECENT_APPROVALS = 5
_LONGEST_EXPIRY = 100 * 365 * 86400


def approve(
    project: Project, id: str, by: str | None, expires_in: float | None, bounds: Mapping[str, float]
) -> Contract:
    ledger = project.ledger
    asked, item = _open_item(project, id, fresh=True)
    if item.decision == "review":
        if bounds or expires_in is not None:
            raise _wrong_kind(
                asked, "is a review of finished work, with nothing to bound or expire"
            )
        return _accept(project, asked, item, by)
    if item.decision not in ("approval", "outcome"):
        raise _wrong_kind(asked, "does not wait for an approval")
    _check_terms(asked, expires_in, bounds)
    turn = bookkeeping(project, "approve", {"turn": id}, asked.call.run)
    terms: dict[str, Any] = {
        "turn": id,
        "by": _who(by),
        "at": timestamp(),
        "expires": None if expires_in is None else timestamp(time.time() + expires_in),
        "max": dict(bounds),
    }
    key = gate.last_approved_key(asked.tool.name)
    turn.remember(key, [turn.id, *(ledger.note(key) or [])][:_RECENT_APPROVALS])
    limits = "".join(f", {name} at most {bound:g}" for name, bound in bounds.items())
    until = f", until {terms['expires']}" if terms["expires"] else ""
    fact = f"{terms['by']} approved one execution of {asked.tool.name}{limits}{until}"
    covers = gate.BOUNDED if bounds else gate.call_digest(asked.call.folder, asked.args)
    return _record(turn, item, fact, terms, states.APPROVE, approval=turn.id, covers=covers)


def _check_terms(asked: Turn, expires_in: float | None, bounds: Mapping[str, float]) -> None:
    if expires_in is not None and not 0 < expires_in <= _LONGEST_EXPIRY:
        raise SegueError("An expiry must lie in the future.", "Give one such as 30m, 2h or 7d.")
    for name, bound in bounds.items():
        value = asked.args.get(name)
        if not is_number(value):
            cause = f"{name!r} is not a numeric argument of turn {asked.id}"
        elif not is_number(bound) or not value <= bound < float("inf"):
            cause = f"Turn {asked.id} asks for {name} = {value}, which {bound} does not bound"
        else:
            continue
        raise SegueError(f"{cause}, so nothing was approved.", f"Run: segue show {asked.id}")


def _accept(project: Project, asked: Turn, item: Item, by: str | None) -> Contract:
    """Let the work go on from a result that asked for a review. Its scope still holds."""
    turn = bookkeeping(project, "approve", {"turn": asked.id}, asked.call.run)
    terms = {"turn": asked.id, "by": _who(by), "at": timestamp()}
    return _go_on_from(turn, asked, item, f"{terms['by']} accepted turn {asked.id}", terms)


def _go_on_from(
    turn: OpenTurn, asked: Turn, item: Item, fact: str, data: dict[str, Any]
) -> Contract:
    """Let calls continue from `asked`, and make its item the next step of its flow, if any."""
    turn.remember(scope.accepted_key(asked.id), turn.id)
    if following := routing.next_step(turn.project, asked):
        return _record(turn, item, fact, data, states.GO_ON, call=following.call)
    return _record(turn, item, fact, data, states.SETTLE)


def deny(project: Project, id: str, by: str | None, why: str) -> Contract:
    """Close an item, revoking its approval if it has an unused one."""
    asked, item = _open_item(project, id, fresh=False)
    turn = bookkeeping(project, "deny", {"turn": asked.id}, asked.call.run)
    terms = {"turn": asked.id, "by": _who(by), "at": timestamp(), "reason": why}
    verb = "revoked the approval of" if item.approval else "denied"
    fact = f"{terms['by']} {verb} turn {asked.id}" + (f" ({why})" if why else "")
    return _record(turn, item, fact, terms, states.SETTLE)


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
    tool = project.toolbox.find(call.tool)
    if tool:
        arguments.check(tool, args)
    else:
        arguments.check_against(call.tool, asked.contract.data.get("schema", {}), args)
    if call.flow:
        answers = {**call.flow.answers, call.tool: call.flow.answers.get(call.tool, {}) | args}
        call = replace(call, flow=replace(call.flow, answers=answers))
    else:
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
    asked = project.ledger.turn(id)
    if asked.tool.name == "approve" and not fresh:
        asked = project.ledger.turn(asked.args["turn"])
    item = project.ledger.queue.get(asked.id)
    # What an effect did is a question about the past, whatever has changed since.
    about_past = item and item.decision == "outcome"
    if fresh and not about_past and (reasons := freshness.why_stale(project, asked)):
        remedy = "Nothing was recorded. To have it asked anew, run: segue work --drain"
        raise freshness.stale(asked, reasons, remedy)
    if item is None or item.state == "running":
        state = "is running now" if item else "does not wait: it never did, or it has been settled"
        waited = item or asked.contract.decision
        raise SegueError(
            f"Turn {asked.id} {state}.",
            "To see what waits, run: segue queue",
            result="blocked" if waited else "failed",
        )
    return asked, item


def _wrong_kind(asked: Turn, what: str) -> SegueError:
    return SegueError(f"Turn {asked.id} {what}.", asked.contract.instruction or "Run: segue queue")


def _record(
    turn: OpenTurn,
    item: Item,
    fact: str,
    data: dict[str, Any],
    change: states.Transition,
    **fields: Any,
) -> Contract:
    """Record a decision together with its change to the item."""
    contract = Contract(
        result="success",
        next="continue",
        reason=f"Recorded: {fact}.",
        changed=[fact],
        instruction="To act on it, run: segue work --drain" if change.after == "ready" else "",
        data=data,
    )
    with turn.ledger.transaction():
        if not change.apply(turn.ledger, item, **fields):
            raise Overtaken
        return turn.record(contract, f"settles:{item.id}").contract


def _who(by: str | None) -> str:
    try:
        return by or getpass.getuser()
    except (KeyError, OSError):
        raise SegueError("This user has no name on record.", "Give one with --by.") from None
