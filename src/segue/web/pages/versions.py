"""A turn and its replays: what a new one can start from, and how two of them differ."""

from typing import NamedTuple

from segue.api import Runtime
from segue.contract import SegueError
from segue.ledger.records import Turn
from segue.runtime.history.pick import is_unfinished, versions
from segue.runtime.project import Project

_LISTED_FILES = 50
"""Any other is named in the field for added files."""


class Side(NamedTuple):
    """`version` is None unless the two sides are versions of one turn.

    `picking` says whether a pick would create, modify or delete each file.
    """

    turn: Turn
    version: int | None
    picked: bool
    unfinished: bool
    picking: dict[str, str]


def replay_options(runtime: Runtime, id: str) -> tuple[list[str], list[str]]:
    """The files that a turn recorded, and the tools that could run in its place."""
    project = runtime.project
    turn = project.ledger.turn(id)
    paths = [each.path for each in turn.inputs if not (each.consulted or each.path.endswith("/"))]
    files = [project.shown(project.located(path)) for path in paths[:_LISTED_FILES]]
    return files, [name for name in project.toolbox.names() if name != turn.tool.name]


def comparison(runtime: Runtime, a: str, b: str) -> tuple[list[Side], dict[str, str]]:
    """Two turns, and a unified diff of each part in which they differ."""
    project = runtime.project
    pair = project.ledger.turn(a), project.ledger.turn(b)
    if (compared := runtime.compare(a, b)).result != "success":
        raise SegueError(compared.reason, compared.instruction)
    numbers = {each.id: n for n, each in enumerate(versions(project, pair[0]), 1)}
    rivals = a != b and b in numbers
    sides = [
        Side(
            turn,
            numbers[turn.id] if rivals else None,
            rivals and is_picked(project, turn),
            is_unfinished(turn),
            compared.data["picking"].get(turn.id, {}),
        )
        for turn in pair
    ]
    # What a person wrote or will read comes before the records of it.
    diffs = sorted(compared.data["diffs"].items(), key=lambda it: it[0] in ("contract", "output"))
    return sides, dict(diffs)


def is_picked(project: Project, turn: Turn) -> bool:
    first = turn.call.replay.of if turn.call.replay else turn.id
    picks = project.ledger.filed_under(f"pick:{first}")
    return bool(picks) and picks[-1].args["turn"] == turn.id
