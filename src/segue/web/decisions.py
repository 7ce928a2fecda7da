"""The forms of a turn's page. Each becomes one request to the runtime."""

from collections.abc import Callable

from starlette.responses import Response

from segue.api.pages import review
from segue.api.pages.standing import Standing, check_still_waits, is_recorded, standing_of
from segue.contract import Contract, SegueError
from segue.web import forms, turns, typed
from segue.web.visit import Visit, see


def decide(visit: Visit) -> Response:
    standing, action = standing_of(visit.runtime, visit.turn), visit.form.get("action", "")
    try:
        if action not in _ACTIONS:
            raise SegueError("That is no decision that this page takes.", "Reload the page.")
        contract = _ACTIONS[action](visit, standing)
    except SegueError as error:
        return turns.show(visit, error.contract)
    # A tool's turn is a page of its own; a decision is shown on the turn that it settles.
    if (action == "audit" or "review" in contract.data) and is_recorded(visit.runtime, contract.id):
        return see(f"/turns/{contract.id}")
    if contract.result == "success":
        return see(f"/turns/{visit.turn}")
    return turns.show(visit, contract)


def _number(visit: Visit, control: str) -> float | None:
    try:
        return typed.number(visit.form[control]) if visit.form.get(control, "").strip() else None
    except typed.Unfit as fault:
        raise forms.Faults({control: str(fault)}) from None


def _approve(visit: Visit, standing: Standing) -> Contract:
    check_still_waits(visit.runtime, visit.turn)
    bounds = {}
    for name, asked in standing.turn.args.items():
        if (bound := _number(visit, f"max.{name}")) is not None:
            if isinstance(asked, int | float) and bound < asked:
                raise forms.Faults({f"max.{name}": f"Give {asked} or more: it asks for that much."})
            bounds[name] = bound
    expires = _number(visit, "expires")
    return visit.runtime.approve(visit.turn, by=visit.by, expires=expires, max=bounds)


def _deny(visit: Visit, standing: Standing) -> Contract:
    return visit.runtime.deny(visit.turn, by=visit.by, reason=visit.form.get("reason", "").strip())


def _answer(visit: Visit, standing: Standing) -> Contract:
    check_still_waits(visit.runtime, visit.turn)
    fields = turns.answer_fields(visit, standing)
    return visit.runtime.answer(visit.turn, visit.changes(fields))


def _confirm(visit: Visit, standing: Standing) -> Contract:
    check_still_waits(visit.runtime, visit.turn)
    return visit.runtime.answer(visit.turn, {"happened": True})


def _choose(visit: Visit, standing: Standing) -> Contract:
    choices = {
        name.removeprefix("entry."): word
        for name, word in visit.form.items()
        if name.startswith("entry.")
    }
    args = {"turn": visit.turn, "choices": choices}
    if (least := _number(visit, "accept_above")) is not None:
        return visit.runtime.call("decide", args | {"accept_above": least})
    if not choices:
        raise SegueError("No word is chosen yet.", "Choose a form for at least one.")
    return visit.runtime.call("decide", args)


_ACTIONS: dict[str, Callable[[Visit, Standing], Contract]] = {
    "approve": _approve,
    "deny": _deny,
    "answer": _answer,
    "confirm": _confirm,
    "choose": _choose,
    "audit": lambda visit, _: review.check_again(visit.runtime, visit.turn),
}
