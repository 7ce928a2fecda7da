"""A run in order of time. Each replay starts a line of its own under its first version."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from starlette.responses import Response

from segue.ledger.records import Turn
from segue.runtime.files import freshness
from segue.runtime.flows.positions import outline
from segue.runtime.history.pick import last_picked
from segue.runtime.project import Project
from segue.web.paging import Pages
from segue.web.subjects import subject
from segue.web.visit import Visit

PAGE = 100


class Step(NamedTuple):
    """`version` counts from 1 among a turn and its replays; it is 0 where there is no other.

    `rails` says of each line that leads here, outermost first, whether it goes on below.
    """

    turn: Turn
    rails: tuple[bool, ...]
    version: int


def show(visit: Visit) -> Response:
    """Unless another page is asked for, the one that holds the turn in the address."""
    project, turn = visit.project, visit.turn
    steps = list(_steps(project.ledger.latest(2**62, run=turn.call.run)[::-1]))
    place = [step.turn.id for step in steps].index(turn.id)
    pages = Pages(visit.page_number or place // PAGE + 1, PAGE, len(steps))
    flows = filter(None, (step.turn.call.flow for step in steps))
    flow = next((f"{flow.name}: {outline(flow.steps)}" for flow in flows if flow.steps), "")
    rows = [_row(project, step) for step in pages.of(steps)]
    return visit.page("timeline.html", turn=turn, flow=flow, rows=rows, pages=pages)


def _steps(turns: list[Turn]) -> Iterator[Step]:
    """`turns`, which come oldest first, with each replay's line moved up to its first version."""
    main: list[Turn] = []
    line_of: dict[str | None, list[Turn]] = {}
    replays_of: dict[str, list[list[Turn]]] = defaultdict(list)
    for turn in turns:
        line = line_of.get(_follows(turn), main)
        if turn.call.replay and turn.call.replay.of in line_of:
            replays_of[turn.call.replay.of].append(line := [])
        line.append(turn)
        line_of[turn.id] = line

    def walk(line: list[Turn], outer: tuple[bool, ...], version: int) -> Iterator[Step]:
        for turn in line:
            replays, goes_on = replays_of.get(turn.id, []), turn is not line[-1]
            own = version if version and turn is line[0] else int(bool(replays))
            yield Step(turn, (*outer, goes_on or bool(replays)), own)
            for number, replay in enumerate(replays, 2):
                yield from walk(replay, (*outer, goes_on or replay is not replays[-1]), number)

    return walk(main, (), 0)


def _follows(turn: Turn) -> str | None:
    """The turn that this one settles, continues from, or answers in a conversation."""
    if turn.tool.kind == "runtime":
        return turn.args.get("turn")
    return turn.call.after or next(iter(turn.call.rests_on), None)


def _row(project: Project, step: Step) -> dict[str, Any]:
    turn = step.turn
    return step._asdict() | {
        "subject": subject(project, turn),
        "item": project.ledger.queue.get(turn.id),
        "picked": step.version and last_picked(project, turn.first_version) == turn.id,
        "set_aside": project.ledger.note(freshness.superseded_key(turn.id)),
    }
