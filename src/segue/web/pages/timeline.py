"""A run in order of time. A replay opens a branch under its first version, for all that follows."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from segue.api import Runtime
from segue.ledger.records import Turn
from segue.runtime.files import freshness
from segue.runtime.flows.positions import outline
from segue.runtime.project import Project
from segue.web.pages import Pages
from segue.web.pages.lists import subject
from segue.web.pages.versions import is_picked

PAGE = 100


class Step(NamedTuple):
    """`version` counts from 1 among a turn and its replays; it is 0 where there is no other.

    `rails` says of each line that leads here, from the trunk to its own, whether it goes on below.
    """

    turn: Turn
    rails: tuple[bool, ...]
    version: int


class Timeline(NamedTuple):
    turn: Turn
    flow: str
    rows: list[dict[str, Any]]
    pages: Pages


def _follows(turn: Turn) -> str | None:
    """The turn that this one settles, continues from, or answers in a conversation."""
    if turn.tool.kind == "runtime":
        return turn.args.get("turn")
    return turn.call.after or next(iter(turn.call.rests_on), None)


def steps(turns: list[Turn]) -> Iterator[Step]:
    """`turns`, which come oldest first, with each branch moved up to where it forks."""
    trunk: list[Turn] = []
    line_of: dict[str | None, list[Turn]] = {}
    branches: dict[str, list[list[Turn]]] = defaultdict(list)
    for turn in turns:
        line = line_of.get(_follows(turn), trunk)
        if turn.call.replay and turn.call.replay.of in line_of:
            branches[turn.call.replay.of].append(line := [])
        line.append(turn)
        line_of[turn.id] = line

    def walk(line: list[Turn], outer: tuple[bool, ...], version: int) -> Iterator[Step]:
        for turn in line:
            forks, goes_on = branches.get(turn.id, []), turn is not line[-1]
            own = version if version and turn is line[0] else int(bool(forks))
            yield Step(turn, (*outer, goes_on or bool(forks)), own)
            for number, branch in enumerate(forks, 2):
                yield from walk(branch, (*outer, goes_on or branch is not forks[-1]), number)

    return walk(trunk, (), 0)


def timeline_of(runtime: Runtime, id: str, page: int) -> Timeline:
    """The run of a turn. Page 0 is the one that holds that turn."""
    project = runtime.project
    turn = project.ledger.turn(id)
    ordered = list(steps(project.ledger.latest(2**62, run=turn.call.run)[::-1]))
    place = next(number for number, step in enumerate(ordered) if step.turn.id == turn.id)
    pages = Pages(page or place // PAGE + 1, PAGE, len(ordered))
    flows = (step.turn.call.flow for step in ordered)
    flow = next(
        (f"{each.name}: {outline(each.steps)}" for each in flows if each and each.steps), ""
    )
    return Timeline(turn, flow, [_row(project, step) for step in pages.of(ordered)], pages)


def _row(project: Project, step: Step) -> dict[str, Any]:
    turn = step.turn
    return step._asdict() | {
        "subject": subject(project, turn),
        "item": project.ledger.queue.get(turn.id),
        "picked": step.version and is_picked(project, turn),
        "set_aside": project.ledger.note(freshness.superseded_key(turn.id)),
    }
