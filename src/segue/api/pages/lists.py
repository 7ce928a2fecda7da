"""The two long lists: what is in the queue, and what has happened."""

from collections import Counter
from typing import Any

from segue.api import Runtime, project_of
from segue.api.pages import Pages, review
from segue.contract import count
from segue.ledger.records import Item, Turn
from segue.runtime.project import Project
from segue.runtime.values import quoted
from segue.runtime.views import describe_item

PAGE = 50


def totals(runtime: Runtime) -> tuple[Counter[str], Counter[str]]:
    """How many items are in each state, and how many wait for each kind of decision."""
    by_state, by_kind = Counter[str](), Counter[str]()
    for (state, decision), total in sorted(project_of(runtime).ledger.queue.totals().items()):
        by_state[state] += total
        if state == "waiting":
            by_kind[decision] = total
    return by_state, by_kind


def queue(
    runtime: Runtime, state: str, kind: str | None, page: int
) -> tuple[list[dict[str, Any]], Pages]:
    """The items in a state, oldest first; with `kind`, those that wait for such a decision."""
    project, (by_state, by_kind) = project_of(runtime), totals(runtime)
    pages = Pages(page, PAGE, by_kind[kind] if kind else by_state[state])
    items = project.ledger.queue.in_state(state, PAGE, pages.start, kind)
    return [_row(project, item) for item in items], pages


def _row(project: Project, item: Item) -> dict[str, Any]:
    turn, call = project.ledger.find(item.id), item.call
    if turn and (item.state == "waiting" or item.approval):
        about = subject(project, turn)
    else:
        about = _listed(call.flow.args if call.flow else call.args)
    return describe_item(project, item) | {"subject": about, "recorded": bool(turn)}


def subject(project: Project, turn: Turn) -> str:
    """What tells this turn from others of the same tool, in a line."""
    if not review.has_findings(turn):
        return "" if turn.tool.kind == "runtime" else _listed(turn.args)
    paths = [each.path for each in turn.inputs if not each.consulted]
    if len(paths) == 1:
        return project.shown(project.located(paths[0]))
    return count(len(paths), "file") if paths else "a text"


def _listed(args: dict[str, Any]) -> str:
    line = ", ".join(f"{name}: {quoted(value)[:200]}" for name, value in args.items())
    return line if len(line) <= 160 else f"{line[:159]}…"


def next_waiting(runtime: Runtime) -> str | None:
    """The oldest item that can be settled as it is."""
    project = project_of(runtime)
    oldest = project.ledger.queue.in_state("waiting", PAGE)
    return next((each.id for each in oldest if not describe_item(project, each)["stale"]), None)


def history(runtime: Runtime, page: int) -> tuple[list[tuple[Turn, str]], Pages]:
    """Turns with their subjects, newest first."""
    project = project_of(runtime)
    pages = Pages(page, PAGE, project.ledger.total())
    turns = project.ledger.latest(PAGE, pages.start)
    return [(turn, subject(project, turn)) for turn in turns], pages
