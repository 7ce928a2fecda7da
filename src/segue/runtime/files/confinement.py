"""What a confined client, such as an MCP host, may reach. For any other, nothing here applies.

`Workspace.locate` refuses a path argument that leads outside the served folder. These are the
other ways out: a turn that someone else took, and the files that say what is gated.
"""

import os
from pathlib import Path

from segue.contract import SegueError
from segue.ledger.records import Turn
from segue.runtime.project import Project
from segue.runtime.system.paths import leads_into

_CONTROLLING = {".git", "segue.toml", "pyproject.toml"}


def reaches(project: Project, turn: Turn) -> bool:
    """Whether a turn's folder and files all lie in the served folder."""
    if not project.confined:
        return True
    own = (file.path for file in turn.own_inputs)
    files = [*map(project.located, {*turn.basis.files, *own})]
    paths = project.located(turn.call.folder), *files
    inside = all(leads_into(path, project.folder) for path in paths)
    return inside and all(map(project.in_roots, files))


def named_turn(project: Project, id: str) -> Turn:
    """The turn that a client names. The ledger is shared with clients that are not confined."""
    turn = project.ledger.turn(id)
    if not reaches(project, turn):
        raise SegueError(
            f"Turn {id} concerns files outside the served folder.",
            "Make the call anew, on files inside it.",
        )
    return turn


def check_editable(project: Project, path: Path) -> None:
    """Refuse to have a file edited, unapproved, by which a gate is lifted or code is run."""
    if not project.confined:
        return
    real = Path(os.path.realpath(path))
    own = project.settings_file, project.root / project.settings.agents, project.home
    names = {part.lower() for form in (path, real) for part in Path(project.shown(form)).parts}
    if names & _CONTROLLING or any(real.is_relative_to(place.resolve()) for place in own):
        raise SegueError(
            f"{project.shown(path)} is among the project's settings, agents and records, "
            "which no tool may edit here without an approval.",
            "Give another path, or ask a person to edit it.",
        )
