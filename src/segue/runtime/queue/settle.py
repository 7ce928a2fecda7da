"""The three ways to settle a waiting item. They record a decision; a worker acts on it."""

import getpass
import time
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from segue.contract import Contract, SegueError
from segue.ledger.records import Call, Item, Turn
from segue.runtime import arguments, freshness
from segue.runtime.project import Project
from segue.runtime.queue import routing
from segue.runtime.turn import gate, scope
from segue.runtime.values import is_number, same
from segue.runtime.workspace import Overtaken, Workspace, timestamp

_RECENT_APPROVALS = 5
_LONGEST_EXPIRY = 100 * 365 * 86400


def bookkeeping(project: Project, name: str, args: dict[str, Any], run: str = "") -> Workspace:
    """The workspace for a turn of the runtime's own."""
    return Workspace(project, Call(name, args, project.stored(project.folder), run))


def approve(
    project: Project, id: str, by: str | None, expires_in: float | None, bounds: Mapping[str, float]
) -> Contract:
    ledger = project.ledger
    turn, item = _open_item(project, id, fresh=True)
    if item.decision == "review":
        if bounds or expires_in is not None:
            raise _wrong_kind(turn, "is a review of finished work, with nothing to bound or expire")
        return _accept(project, turn, item, by)
    if item.decision not in ("approval", "outcome"):
        raise _wrong_kind(turn, "does not wait for an approval")
    _check_terms(turn, expires_in, bounds)
    here = bookkeeping(project, "approve", {"turn": id}, turn.call.run)
    terms: dict[str, Any] = {
        "turn": id,
        "by": _who(by),
        "at": timestamp(),
        "expires": None if expires_in is None else timestamp(time.time() + expires_in),
        "max": dict(bounds),
    }
    key = gate.last_approved_key(turn.tool.name)
    here.remember(key, [here.id, *(ledger.note(key) or [])][:_RECENT_APPROVALS])
    limits = "".join(f", {name} at most {bound:g}" for name, bound in bounds.items())
    until = f", until {terms['expires']}" if terms["expires"] else ""
    fact = f"{terms['by']} approved one execution of {turn.tool.name}{limits}{until}"
    covers = gate.BOUNDED if bounds else gate.call_digest(turn.call.folder, turn.args)
    changes = {"state": "ready", "approval": here.id, "covers": covers, "reruns": 0}
    return _record(here, item, changes, fact, terms)


def _check_terms(turn: Turn, expires_in: float | None, bounds: Mapping[str, float]) -> None:
    if expires_in is not None and not 0 < expires_in <= _LONGEST_EXPIRY:
        raise SegueError("An expiry must lie in the future.", "Give one such as 30m, 2h or 7d.")
    for name, bound in bounds.items():
        asked = turn.args.get(name)
        if not is_number(asked):
            cause = f"{name!r} is not a numeric argument of turn {turn.id}"
        elif not is_number(bound) or not asked <= bound < float("inf"):
            cause = f"Turn {turn.id} asks for {name} = {asked}, which {bound} does not bound"
        else:
            continue
        raise SegueError(f"{cause}, so nothing was approved.", f"Run: segue show {turn.id}")


def _accept(project: Project, turn: Turn, item: Item, by: str | None) -> Contract:
    """Let the work go on from a result that asked for a review. Its scope still holds."""
    here = bookkeeping(project, "approve", {"turn": turn.id}, turn.call.run)
    changes = _go_on_from(here, turn)
    terms = {"turn": turn.id, "by": _who(by), "at": timestamp()}
    return _record(here, item, changes, f"{terms['by']} accepted turn {turn.id}", terms)


def _go_on_from(here: Workspace, turn: Turn) -> dict[str, Any] | None:
    """Let calls continue from `turn`, and make its item the next step of its flow, if any."""
    here.remember(scope.accepted_key(turn.id), here.id)
    following = routing.next_step(here.project, turn)
    return {"state": "ready", "decision": "", "call": following.call} if following else None


def deny(project: Project, id: str, by: str | None, why: str) -> Contract:
    """Close an item, revoking its approval if it has an unused one."""
    turn, item = _open_item(project, id, fresh=False)
    here = bookkeeping(project, "deny", {"turn": turn.id}, turn.call.run)
    terms = {"turn": turn.id, "by": _who(by), "at": timestamp(), "reason": why}
    verb = "revoked the approval of" if item.approval else "denied"
    fact = f"{terms['by']} {verb} turn {turn.id}" + (f" ({why})" if why else "")
    return _record(here, item, None, fact, terms)


def answer(project: Project, id: str, args: dict[str, Any]) -> Contract:
    turn, item = _open_item(project, id, fresh=True)
    if item.decision == "outcome":
        return _confirm(project, turn, item, args)
    if item.decision not in ("input", "review"):
        raise _wrong_kind(turn, "does not wait for an answer")
    if not args:
        raise _wrong_kind(turn, "got an empty answer")
    call = item.call
    # A program's own tool is not loaded here; its recorded schema still says what is secret.
    tool = project.toolbox.find(call.tool)
    if tool:
        arguments.check(tool, args)
    else:
        arguments.check_against(call.tool, turn.contract.data.get("schema", {}), args)
    if call.flow:
        answers = {**call.flow.answers, call.tool: call.flow.answers.get(call.tool, {}) | args}
        call = replace(call, flow=replace(call.flow, answers=answers))
    else:
        call = replace(call, args=call.args | args)
    here = bookkeeping(project, "answer", {"turn": id, "args": args}, call.run)
    fact = f"turn {id} was given: {', '.join(args)}"
    return _record(here, item, {"state": "ready", "call": call}, fact, {"turn": id})


def _confirm(project: Project, turn: Turn, item: Item, args: dict[str, Any]) -> Contract:
    """Take a person's word that an effect of unknown outcome did happen."""
    if not same(args, {"happened": True}):
        raise _wrong_kind(turn, 'takes only the answer {"happened": true}')
    here = bookkeeping(project, "answer", {"turn": turn.id, "args": args}, turn.call.run)
    changes = _go_on_from(here, turn)
    fact = f"{_who(None)} confirmed that the effect of {turn.tool.name} happened"
    return _record(here, item, changes, fact, {"turn": turn.id})


def _open_item(project: Project, id: str, fresh: bool) -> tuple[Turn, Item]:
    turn = project.ledger.turn(id)
    if turn.tool.name == "approve" and not fresh:
        turn = project.ledger.turn(turn.args["turn"])
    item = project.ledger.queue.get(turn.id)
    # What an effect did is a question about the past, whatever has changed since.
    about_past = item and item.decision == "outcome"
    if fresh and not about_past and (reasons := freshness.why_stale(project, turn)):
        remedy = "Nothing was recorded. To have it asked anew, run: segue work --drain"
        raise freshness.stale(turn, reasons, remedy)
    if item is None or item.state == "running":
        state = "is running now" if item else "does not wait: it never did, or it has been settled"
        waited = item or turn.contract.decision
        raise SegueError(
            f"Turn {turn.id} {state}.",
            "To see what waits, run: segue queue",
            result="blocked" if waited else "failed",
        )
    return turn, item


def _wrong_kind(turn: Turn, what: str) -> SegueError:
    return SegueError(f"Turn {turn.id} {what}.", turn.contract.instruction or "Run: segue queue")


def _record(
    here: Workspace, item: Item, changes: dict[str, Any] | None, fact: str, data: dict[str, Any]
) -> Contract:
    """Record a decision together with its change to the item; None closes the item."""
    queue = here.ledger.queue
    contract = Contract(
        result="success",
        next="continue",
        reason=f"Recorded: {fact}.",
        changed=[fact],
        instruction="To act on it, run: segue work --drain" if changes else "",
        data=data,
    )
    with here.ledger.transaction():
        if not (queue.change(item, **changes) if changes else queue.remove(item)):
            raise Overtaken
        return here.record(contract, f"settles:{item.id}").contract


def _who(by: str | None) -> str:
    try:
        return by or getpass.getuser()
    except (KeyError, OSError):
        raise SegueError("This user has no name on record.", "Give one with --by.") from None
