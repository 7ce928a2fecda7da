"""Notes to a person on the parts of an agent's turn that no checker has judged."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from segue.checkers import loading
from segue.checks.base import Base
from segue.checks.choose import Chooser
from segue.hook import wording
from segue.hook.session import Session
from segue.init.checkers import new_commands
from segue.runtime.project import Project
from segue.runtime.system.paths import relative

_MOST_NAMED = 10


def unseen(project: Project, session: Session) -> list[str]:
    """Notes on what may be the agent's work, and is of a kind that a checker is for."""

    def checked(files: list[Path]) -> list[str]:
        checkers, chooser = loading.every(project, {}) if files else [], Chooser(project)
        sources = [chooser.source(file, relative(file, project.folder)) for file in files]
        return [own.path for own in sources if any(one.takes(own) is True for one in checkers)]

    causes = {
        "git ignores what the agent wrote there": checked(session.unseen()),
        "they changed in an interrupted turn, and may be yours": checked(session.in_doubt()),
        "the agent's edit tools wrote nothing in this new worktree": session.unvisited(),
        "the agent left its commits on another branch": session.left_behind(),
    }
    return _not_verified(causes)


def untabled(project: Project, base: Base) -> list[str]:
    """Notes on the commands and modules of a change for which the settings have no table."""
    root, chooser = project.root, Chooser(project)
    changed = {relative(path, root): path for path in base.changes if path.is_relative_to(root)}
    new = new_commands(project, [*changed], lambda name: base.text(base.earlier(root / name)))
    leaving = [(one, one.outside.stays_out) for one in loading.every(project, {})]
    left = [
        name
        for name, path in changed.items()
        if any(stays_out and stays_out(path) for _, stays_out in leaving) and path.is_file()
        if not any(own and one.takes(chooser.source(path, name)) is True for one, own in leaving)
    ]
    lacks = f"no table in {project.settings_file.name} has"
    return _not_verified({f"{lacks} it": sorted({*new}), f"{lacks} their module": left})


def _not_verified(causes: Mapping[str, Sequence[str]]) -> list[str]:
    return [
        wording.one_line(f"Not verified, as {cause}: {', '.join(names[:_MOST_NAMED])}")
        + (", and more" if names[_MOST_NAMED:] else "")
        for cause, names in causes.items()
        if names
    ]
