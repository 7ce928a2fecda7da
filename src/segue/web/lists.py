"""The two long lists: what is in the queue, and what has happened."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from starlette.responses import Response

from segue.ledger.records import Item
from segue.runtime.project import Project
from segue.runtime.views import describe_item
from segue.web.paging import Pages
from segue.web.subjects import listed, subject
from segue.web.text import folded, worded
from segue.web.visit import Visit, see

PAGE = 50
_USUAL_KINDS = ("accents", "approval", "input", "review")
_SEARCHED_FILES = 200
"""The names of all of an item's files are searched, but the text of only so many."""


def queue(visit: Visit) -> Response:
    """The items in a state, oldest first; with `kind`, those that wait for such a decision."""
    project = visit.project
    state = asked if (asked := visit.query.get("state")) in ("ready", "running") else "waiting"
    kind = visit.query.get("kind") if state == "waiting" else None
    by_state, by_kind = _totals(project)
    if search := visit.search:
        every = project.ledger.queue.in_state(state, decision=kind)
        found = [item for item in every if any(search in text for text in _texts(project, item))]
        pages = Pages(visit.page_number, PAGE, len(found))
        items = pages.of(found)
    else:
        pages = Pages(visit.page_number, PAGE, by_kind.get(kind, 0) if kind else by_state[state])
        items = project.ledger.queue.in_state(state, PAGE, pages.start, kind)
    rows = [_row(project, item) for item in items]
    filters = {"state": state, "kind": kind, "by_state": by_state, "by_kind": by_kind}
    return visit.page("queue.html", None, rows=rows, pages=pages, **filters)


def _totals(project: Project) -> tuple[Counter[str], dict[str, int]]:
    """How many items are in each state, and how many wait for each kind of decision."""
    by_state, by_kind = Counter[str](), dict.fromkeys(_USUAL_KINDS, 0)
    for (state, decision), total in sorted(project.ledger.queue.totals().items()):
        by_state[state] += total
        if state == "waiting":
            by_kind[decision] = total
    return by_state, by_kind


def _texts(project: Project, item: Item) -> Iterator[str]:
    """All that an item can be found by, the cheapest first."""
    yield folded(f"{item.id} {item.call.tool} {worded(item.call.args)}")
    if turn := project.ledger.find(item.id):
        yield folded(f"{turn.contract.reason} {worded(turn.args)} {turn.contract.summary}")
        yield folded("\n".join(file.path for file in turn.own_inputs))
        for file in turn.own_inputs[:_SEARCHED_FILES]:
            content = project.ledger.find_content(file.left or "") or b""
            yield folded(content.decode(errors="replace"))


def _row(project: Project, item: Item) -> dict[str, Any]:
    turn, call = project.ledger.find(item.id), item.call
    if turn and (item.state == "waiting" or item.approval):
        about = subject(project, turn)
    else:
        about = listed(call.flow.args if call.flow else call.args)
    return describe_item(project, item) | {"subject": about, "recorded": bool(turn)}


def next_waiting(visit: Visit) -> Response:
    """Go to the oldest item that can be settled as it is."""
    for item in visit.project.ledger.queue.in_state("waiting", PAGE):
        if not describe_item(visit.project, item)["stale"]:
            return see(f"/turns/{item.id}")
    return see("/")


def history(visit: Visit) -> Response:
    ledger = visit.project.ledger
    pages = Pages(visit.page_number, PAGE, ledger.total())
    rows = [(turn, subject(visit.project, turn)) for turn in ledger.latest(PAGE, pages.start)]
    return visit.page("history.html", rows=rows, pages=pages)
