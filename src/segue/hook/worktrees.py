"""An agent's work in other checkouts of its project's repository."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

from segue import render
from segue.hook.loop import has_checkers
from segue.hook.session import Session
from segue.runtime.project import Project, find_root
from segue.runtime.system.git import ask
from segue.tools import open_project


def root_of(home: Path, file: Path) -> Path | None:
    """The project of a file, if that is in another checkout of the repository around `home`."""
    ours, its = (find_root(folder, [".git"]) for folder in (home, file.parent))
    if ours == its:
        return None
    question = "rev-parse", "--path-format=absolute", "--git-common-dir"
    is_same = (common := ask(ours, *question)) and common == ask(its, *question)
    return open_project(file.parent).root if is_same else None


def note(project: Project, id: str, files: Mapping[Path, list[Path]]) -> None:
    """Have the prompts and stops of this project reach those in which these files lie."""
    session = Session(project, id)
    for root, own in files.items():
        session.state.elsewhere.setdefault(str(root), set()).update(map(str, own))
    session.state.began = session.state.began or time.time()
    session.save()


def projects(project: Project, id: str, at_stop: bool) -> Iterator[Project]:
    """This one, and those where the agent has written; at the stop, only in this turn.

    A person may be at work in any other.
    """
    yield project
    home = Session(project, id)
    for root in sorted(home.elsewhere()):
        files = home.state.elsewhere.get(root, set())
        with closing(open_project(Path(root))) as other:
            if other.root == Path(root) and other.settings_file.exists() and has_checkers(other):
                session = Session(other, id)
                if files and not session.state.unsettled:  # No hook ran there.
                    session.note_writes(map(Path, files))
                    session.save()
                if session.state.unsettled or not at_stop:
                    yield other
        if files:
            files.clear()
            home.save()


def joined(project: Project, by_root: Mapping[Path, str]) -> str:
    """What is said of another project begins with its folder."""
    return "\n\n".join(
        text if root == project.root else f"In {render.as_json(str(root))}:\n{text}"
        for root, text in by_root.items()
        if text
    )
