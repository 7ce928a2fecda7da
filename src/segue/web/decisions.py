"""The forms of a turn's page. Each becomes one request to the runtime."""

from typing import Any

from starlette.responses import Response

from segue.checks.lineage import has_findings, output_of
from segue.contract import Contract, SegueError
from segue.runtime.requests import call_builtin
from segue.web import forms, parameters, turns, typed
from segue.web.evidence import numbers_in
from segue.web.recheck import check_again
from segue.web.standing import Standing
from segue.web.unwritten import KEEP
from segue.web.visit import Visit, see


def decide(visit: Visit) -> Response:
    standing, action = Standing(visit.project, visit.turn), visit.form.get("action", "")
    try:
        _check_as_shown(visit, standing, action)
        contract = _act(visit, action)
    except SegueError as error:
        return turns.show(visit, error.contract)
    # A tool's turn is a page of its own; a decision is shown on the turn that it settles.
    if (action == "audit" or "review" in contract.data) and visit.project.ledger.find(contract.id):
        return see(f"/turns/{contract.id}")
    if contract.result == "success":
        return see(f"/turns/{visit.turn.id}")
    return turns.show(visit, contract)


def _check_as_shown(visit: Visit, standing: Standing, action: str) -> None:
    """The runtime lets a later decision replace an unused one. An old page must not do that."""
    waits = standing.item and standing.item.state == "waiting"
    unseen = visit.form.get("shown", standing.mark) != standing.mark
    if unseen or (action in ("approve", "answer", "confirm") and not waits):
        cause = f"Turn {visit.turn.id} was decided or replaced after this page was shown."
        raise SegueError(cause, "Nothing was recorded.", result="blocked")


def _act(visit: Visit, action: str) -> Contract:
    runtime, id = visit.runtime, visit.turn.id
    match action:
        case "approve":
            return _approve(visit)
        case "deny":
            return runtime.deny(id, by=visit.by, reason=visit.form.get("reason", "").strip())
        case "answer":
            return runtime.answer(id, parameters.changes(visit, turns.fields_of(visit)))
        case "confirm":
            return runtime.answer(id, {"happened": True})
        case "choose":
            return _choose(visit)
        case "audit":
            return check_again(visit)
    raise SegueError("That is no decision that this page takes.", "Reload the page.")


def _number(visit: Visit, control: str) -> float | None:
    try:
        return typed.number(visit.form[control]) if visit.form.get(control, "").strip() else None
    except typed.Unfit as fault:
        raise forms.Faults({control: str(fault)}) from None


def _approve(visit: Visit) -> Contract:
    asks = visit.turn.contract.decision == "approval"
    corrected = parameters.changes(visit, turns.fields_of(visit)) if asks else {}
    numbers, bounds = dict(numbers_in(visit.turn.args | corrected)), {}
    for control in visit.form:
        if control.startswith("max.") and (bound := _number(visit, control)) is not None:
            name = control.removeprefix("max.")
            if bound < (asked := numbers.get(name, bound)):
                raise forms.Faults({control: f"Give {asked} or more: it asks for that much."})
            bounds[name] = bound
    terms: dict[str, Any] = {"expires": _number(visit, "expires"), "max": bounds}
    return visit.runtime.approve(visit.turn.id, by=visit.by, args=corrected or None, **terms)


def _choose(visit: Visit) -> Contract:
    """A text that is no candidate is a spelling of the person's own."""
    turn, least = visit.turn, _number(visit, "accept_above")
    chosen = {
        control.removeprefix("entry."): text
        for control, text in visit.form.items()
        if control.startswith("entry.")
    }
    if least is None and not chosen:
        raise SegueError("No word is chosen yet.", "Choose a form for at least one.")
    if not has_findings(turn):
        raise SegueError(f"Turn {turn.id} has no findings.", "Reload the page.")
    offered, grave = set(), set()
    for finding in output_of(visit.project.ledger, turn).findings:
        grave |= {finding.id, finding.group} if finding.needs_approval else set()
        for text in (finding.as_is, *(candidate.text for candidate in finding.candidates)):
            offered |= {(finding.id, text), (finding.group, text.lower())}
    if kept := {name: text for name, text in chosen.items() if name in grave and text == "keep"}:
        done = _keep_as_a_person(visit, kept)
        chosen = {name: text for name, text in chosen.items() if name not in kept}
        if "review" not in done.data or (least is None and not chosen):
            return done
    args: dict[str, Any] = {"turn": turn.id}
    for name, text in chosen.items():
        if name.startswith(KEEP):
            args.setdefault("keep", []).append(text)
        else:
            args.setdefault("choices" if (name, text) in offered else "spelt", {})[name] = text
    if least is not None:
        args["accept_above"] = least
    return call_builtin(visit.project, "decide", args, visit.runtime.caller)


def _keep_as_a_person(visit: Visit, choices: dict[str, str]) -> Contract:
    """Keeping these needs a person's approval, and the visitor's choice is that."""
    args = {"turn": visit.turn.id, "choices": choices}
    asked = call_builtin(visit.project, "decide", args, visit.runtime.caller)
    if asked.decision != "approval":
        return asked
    visit.runtime.approve(asked.id, by=visit.by)
    return call_builtin(visit.project, "decide", args, visit.runtime.caller)
