"""The forms of a turn's page. Each becomes one request to the runtime."""

from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from segue.contract import Contract, SegueError
from segue.web import forms, turns, typed
from segue.web.pages import choices
from segue.web.pages.evidence import numbers_in
from segue.web.pages.standing import Standing, check_again, is_recorded, standing_of
from segue.web.visit import Visit, see


def decide(visit: Visit) -> Response:
    standing, action = standing_of(visit.runtime, visit.turn), visit.form.get("action", "")
    try:
        if action not in _ACTIONS:
            raise SegueError("That is no decision that this page takes.", "Reload the page.")
        _check_as_shown(visit, standing, action)
        contract = _ACTIONS[action](visit, standing)
    except SegueError as error:
        return turns.show(visit, error.contract)
    # A tool's turn is a page of its own; a decision is shown on the turn that it settles.
    if (action == "audit" or "review" in contract.data) and is_recorded(visit.runtime, contract.id):
        return see(f"/turns/{contract.id}")
    if contract.result == "success":
        return see(f"/turns/{visit.turn}")
    return turns.show(visit, contract)


def _check_as_shown(visit: Visit, standing: Standing, action: str) -> None:
    """The runtime lets a later decision replace an unused one. An old page must not do that."""
    waits = standing.item and standing.item.state == "waiting"
    unseen = visit.form.get("shown", standing.mark) != standing.mark
    if unseen or (action in ("approve", "answer", "confirm") and not waits):
        cause = f"Turn {visit.turn} was decided or replaced after this page was shown."
        raise SegueError(cause, "Nothing was recorded.", result="blocked")


def _number(visit: Visit, control: str) -> float | None:
    try:
        return typed.number(visit.form[control]) if visit.form.get(control, "").strip() else None
    except typed.Unfit as fault:
        raise forms.Faults({control: str(fault)}) from None


def _approve(visit: Visit, standing: Standing) -> Contract:
    asks = standing.turn.contract.decision == "approval"
    corrected = visit.changes(turns.fields_of(visit, standing)) if asks else {}
    numbers, bounds = dict(numbers_in(standing.turn.args | corrected)), {}
    for control in visit.form:
        if control.startswith("max.") and (bound := _number(visit, control)) is not None:
            name = control.removeprefix("max.")
            if bound < (asked := numbers.get(name, bound)):
                raise forms.Faults({control: f"Give {asked} or more: it asks for that much."})
            bounds[name] = bound
    terms: dict[str, Any] = {"expires": _number(visit, "expires"), "max": bounds}
    return visit.runtime.approve(visit.turn, by=visit.by, args=corrected or None, **terms)


def _deny(visit: Visit, standing: Standing) -> Contract:
    return visit.runtime.deny(visit.turn, by=visit.by, reason=visit.form.get("reason", "").strip())


def _answer(visit: Visit, standing: Standing) -> Contract:
    fields = turns.fields_of(visit, standing)
    return visit.runtime.answer(visit.turn, visit.changes(fields))


def _confirm(visit: Visit, standing: Standing) -> Contract:
    return visit.runtime.answer(visit.turn, {"happened": True})


def _choose(visit: Visit, standing: Standing) -> Contract:
    chosen = {
        name.removeprefix("entry."): text
        for name, text in visit.form.items()
        if name.startswith("entry.")
    }
    if (least := _number(visit, "accept_above")) is None and not chosen:
        raise SegueError("No word is chosen yet.", "Choose a form for at least one.")
    return choices.write(visit.runtime, visit.turn, chosen, least)


def _check_again(visit: Visit, standing: Standing) -> Contract:
    return check_again(visit.runtime, visit.turn, visit.form.get("renamed", "").strip())


_ACTIONS: dict[str, Callable[[Visit, Standing], Contract]] = {
    "approve": _approve,
    "deny": _deny,
    "answer": _answer,
    "confirm": _confirm,
    "choose": _choose,
    "audit": _check_again,
}
