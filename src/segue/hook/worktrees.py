"""An agent's work in other checkouts of its project's repository."""

from collections.abc import Iterator, Mapping, Set
from contextlib import closing, suppress
from pathlib import Path

from segue import render
from segue.checks.environments import in_main_checkout
from segue.contract import SegueError
from segue.hook.loop import has_checkers, noting
from segue.hook.session import Session, note_visit
from segue.hook.wording import one_line
from segue.runtime.project import Project, find_root
from segue.runtime.requests import begin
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


def note(root: Path, id: str, file: Path) -> None:
    """Have the stop reach a project in which no checker runs after the edit."""
    with closing(open_project(root)) as project:
        if project.settings_file.exists():
            noting(project, id, [file])


def note_if_not_set_up(id: str, file: Path) -> None:
    """A worktree may be of a branch from before the settings."""
    top = find_root(file.parent, [".git"])
    if in_main_checkout(top):
        settings = open_project(file.parent).settings_file
        if not (settings.is_relative_to(top) and settings.exists()):
            note_visit(top, id)


def unchecked(project: Project, id: str) -> str:
    """A note on where the agent has worked with no checkers, after a prompt that had some."""
    if not (find_root(project.root, [".git"]) / ".git").exists():
        return ""
    roots = {*map(Path, Session(project, id, watches=True).in_this_turn())}
    lacking = [root for root in sorted(roots and {*roots, project.root}) if not _is_set_up(root)]
    said = f"Not verified, as no segue.toml names a checker there: {', '.join(map(str, lacking))}"
    return one_line(said) if lacking else ""


def lost_work(project: Project, id: str, checked: Set[Path]) -> list[str]:
    from segue.hook import other_work  # The hook after an edit has no need of it.

    return [*other_work.notes(Session(project, id, watches=True), checked)]


def _is_set_up(root: Path) -> bool:
    with closing(open_project(root)) as project:
        return project.root == root and project.settings_file.exists() and has_checkers(project)


def projects(project: Project, id: str, at_stop: bool) -> Iterator[Project]:
    """This one, and those where the agent has written; at the stop, only in this turn.

    A person may be at work in any other.
    """
    yield project
    home = Session(project, id)
    if not at_stop:
        _save_the_rest(project, id, home)
    for root in filter(_is_set_up, map(Path, sorted(home.elsewhere()))):
        with closing(open_project(root)) as other:
            begin(other, repair=False)
            if not at_stop or (session := Session(other, id)).state.unsettled:
                yield other
            else:
                session.note_commits()
                session.save()
    if not at_stop:
        from segue.hook import other_work

        other_work.save(home)


def _save_the_rest(project: Project, id: str, home: Session) -> None:
    """The agent may yet go to a worktree that holds a person's work."""
    inside, known = project.root.relative_to(home.repository.top), home.elsewhere()
    for root in (Path(top, inside) for top in home.state.worktrees):
        if str(root) not in known and (root / project.settings_file.name).exists():
            # What is wrong there must not hold up the work here.
            with suppress(SegueError, OSError), closing(open_project(root)) as other:
                session = Session(other, id, watches=True)
                session.begin()
                session.save()


def joined(project: Project, by_root: Mapping[Path, str]) -> str:
    """What is said of another project begins with its folder."""
    return "\n\n".join(
        text if root == project.root else f"In {render.as_json(str(root))}:\n{text}"
        for root, text in by_root.items()
        if text
    )
