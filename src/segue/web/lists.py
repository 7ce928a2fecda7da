"""The pages that list: the queue, the history, and a run's timeline."""

from starlette.responses import Response

from segue.web.pages import lists
from segue.web.pages.timeline import timeline_of
from segue.web.visit import Visit, see

_USUAL_KINDS = ("accents", "approval", "input", "review")


def queue(visit: Visit) -> Response:
    state = asked if (asked := visit.query.get("state")) in ("ready", "running") else "waiting"
    kind = visit.query.get("kind") if state == "waiting" else None
    rows, pages = lists.queue(visit.runtime, state, kind, visit.search, visit.page_number)
    by_state, by_kind = lists.totals(visit.runtime)
    totals = {"by_state": by_state, "by_kind": dict.fromkeys(_USUAL_KINDS, 0) | by_kind}
    return visit.page("queue.html", None, rows=rows, state=state, kind=kind, pages=pages, **totals)


def next_waiting(visit: Visit) -> Response:
    id = lists.next_waiting(visit.runtime)
    return see(f"/turns/{id}" if id else "/")


def history(visit: Visit) -> Response:
    rows, pages = lists.history(visit.runtime, visit.page_number)
    return visit.page("history.html", rows=rows, pages=pages)


def timeline(visit: Visit) -> Response:
    run = timeline_of(visit.runtime, visit.turn, visit.page_number)
    return visit.page("timeline.html", **run._asdict())
