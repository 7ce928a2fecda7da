"""The two long lists: what is in the queue, and what has happened."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from segue.api import Runtime
from segue.checks.lineage import has_findings
from segue.contract import count
from segue.ledger.records import Item, Turn
from segue.runtime.project import Project
from segue.runtime.views import describe_item
from segue.web.pages import Pages, searcher, worded

PAGE = 50
_SEARCHED_FILES = 200
"""Of each item. The names of all its files are searched, and the text of so many."""


def totals(runtime: Runtime) -> tuple[Counter[str], Counter[str]]:
    """How many items are in each state, and how many wait for each kind of decision."""
    by_state, by_kind = Counter[str](), Counter[str]()
    for (state, decision), total in sorted(runtime.project.ledger.queue.totals().items()):
        by_state[state] += total
        if state == "waiting":
            by_kind[decision] = total
    return by_state, by_kind


def queue(
    runtime: Runtime, state: str, kind: str | None, search: str, page: int
) -> tuple[list[dict[str, Any]], Pages]:
    """The items in a state, oldest first; with `kind`, those that wait for such a decision."""
    project, (by_state, by_kind) = runtime.project, totals(runtime)
    if search.strip():
        finds, every = searcher(search), project.ledger.queue.in_state(state, decision=kind)
        found = [each for each in every if any(map(finds, _texts(project, each)))]
        pages = Pages(page, PAGE, len(found))
        return [_row(project, item) for item in pages.of(found)], pages
    pages = Pages(page, PAGE, by_kind[kind] if kind else by_state[state])
    items = project.ledger.queue.in_state(state, PAGE, pages.start, kind)
    return [_row(project, item) for item in items], pages


def _texts(project: Project, item: Item) -> Iterator[str]:
    """All that an item can be found by, the cheapest first."""
    yield f"{item.id} {item.call.tool} {worded(item.call.args)}"
    if turn := project.ledger.find(item.id):
        inputs = [each for each in turn.inputs if not each.consulted]
        yield f"{turn.contract.reason} {worded(turn.args)} {turn.contract.summary}"
        yield "\n".join(each.path for each in inputs)
        for each in inputs[:_SEARCHED_FILES]:
            yield (project.ledger.find_content(each.left or "") or b"").decode(errors="replace")


def _row(project: Project, item: Item) -> dict[str, Any]:
    turn, call = project.ledger.find(item.id), item.call
    if turn and (item.state == "waiting" or item.approval):
        about = subject(project, turn)
    else:
        about = _listed(call.flow.args if call.flow else call.args)
    return describe_item(project, item) | {"subject": about, "recorded": bool(turn)}


def subject(project: Project, turn: Turn) -> str:
    """What tells this turn from others of the same tool, in a line."""
    if not has_findings(turn):
        return "" if turn.tool.kind == "runtime" else _listed(turn.args)
    paths = [each.path for each in turn.inputs if not (each.consulted or each.path.endswith("/"))]
    if len(paths) == 1:
        return project.shown(project.located(paths[0]))
    if not paths:
        return "a text"
    first = project.shown(project.located(paths[0]))
    return f"{first} and {count(len(paths) - 1, 'more file')}"


def _listed(args: dict[str, Any]) -> str:
    """A long value loses its middle, since a path is told by its end."""
    values = {name: worded(value) for name, value in args.items()}
    line = ", ".join(
        f"{name}: {text if len(text) <= 160 else f'{text[:50]}…{text[-100:]}'}"
        for name, text in values.items()
    )
    return line if len(line) <= 300 else f"{line[:299]}…"


def next_waiting(runtime: Runtime) -> str | None:
    """The oldest item that can be settled as it is."""
    project = runtime.project
    oldest = project.ledger.queue.in_state("waiting", PAGE)
    return next((each.id for each in oldest if not describe_item(project, each)["stale"]), None)


def history(runtime: Runtime, page: int) -> tuple[list[tuple[Turn, str]], Pages]:
    """Turns with their subjects, newest first."""
    project = runtime.project
    pages = Pages(page, PAGE, project.ledger.total())
    turns = project.ledger.latest(PAGE, pages.start)
    return [(turn, subject(project, turn)) for turn in turns], pages
