"""The two long lists: what is in the queue, and what has happened."""

from typing import Any

from starlette.responses import Response

from segue.ledger.records import Item, Turn
from segue.runtime.project import Project
from segue.runtime.values import quoted
from segue.runtime.views import describe_item
from segue.web import accents, text
from segue.web.visit import Visit, see

PAGE = 50
_STATES = ("waiting", "ready", "running")
_USUAL_KINDS = ("accents", "approval", "input", "review")


def queue(visit: Visit) -> Response:
    project = visit.project
    by_state, by_kind = dict.fromkeys(_STATES, 0), dict.fromkeys(_USUAL_KINDS, 0)
    for (state, decision), total in sorted(project.ledger.queue.totals().items()):
        by_state[state] += total
        if state == "waiting":
            by_kind[decision] = total
    state = next((each for each in _STATES if each == visit.query.get("state")), "waiting")
    kind = visit.query.get("kind") if state == "waiting" else None
    pages = visit.pages(by_kind.get(kind, 0) if kind else by_state[state], PAGE)
    items = project.ledger.queue.in_state(state, PAGE, pages.start, kind)
    return visit.page(
        "queue.html",
        rows=[_row(project, item) for item in items],
        by_state=by_state,
        by_kind=by_kind,
        state=state,
        kind=kind,
        pages=pages,
    )


def _row(project: Project, item: Item) -> dict[str, Any]:
    turn, call = project.ledger.find(item.id), item.call
    if turn and (item.state == "waiting" or item.approval):
        about = subject(project, turn)
    else:
        about = _listed(call.flow.args if call.flow else call.args)
    flow = call.flow and call.flow.name
    return describe_item(project, item) | {"subject": about, "flow": flow, "recorded": bool(turn)}


def subject(project: Project, turn: Turn) -> str:
    """What tells this turn from others of the same tool, in a line."""
    if accents.is_audit(turn):
        return accents.subject(project, turn)
    return "" if turn.tool.kind == "runtime" else _listed(turn.args)


def _listed(args: dict[str, Any]) -> str:
    return text.brief(", ".join(f"{name}: {quoted(value)[:200]}" for name, value in args.items()))


def next_waiting(visit: Visit) -> Response:
    """The oldest item that can be settled as it is; failing that, the queue."""
    project = visit.project
    oldest = project.ledger.queue.in_state("waiting", PAGE)
    fresh = (f"/turns/{each.id}" for each in oldest if not describe_item(project, each)["stale"])
    return see(next(fresh, "/"))


def history(visit: Visit) -> Response:
    project = visit.project
    pages = visit.pages(project.ledger.total(), PAGE)
    turns = project.ledger.latest(PAGE, pages.start)
    rows = [(turn, subject(project, turn)) for turn in turns]
    return visit.page("history.html", rows=rows, pages=pages)
