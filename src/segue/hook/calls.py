"""The turns that the hook takes, and which of an agent's files they are about."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from segue.checks import unread
from segue.checks.checker import Checker
from segue.checks.choose import Chooser
from segue.contract import Contract
from segue.runtime.history.prune import prune_hook_turns
from segue.runtime.project import Project
from segue.runtime.queue import dispatch
from segue.runtime.system.paths import leads_into, relative


def checked_of(
    project: Project,
    files: Sequence[Path],
    checkers: Sequence[Checker],
    chooser: Chooser | None = None,
) -> list[str]:
    """Those of `files` that a check of the whole project would read."""
    folder, chooser = project.folder, chooser or Chooser(project)

    def is_wanted(file: Path) -> bool:
        if project.confined and not (leads_into(file, folder) and project.in_roots(file)):
            return False
        source = chooser.source(file, file.name)
        is_taken = any(checker.takes(source) is True for checker in checkers)
        if not is_taken and (source.format or not unread.suspicion(file, source, checkers)):
            return False
        # An agent that works inside a nested checkout has that one for its project.
        ways = (above for above in (folder, *folder.parents) if file.is_relative_to(above))
        tops = (top for top in ways if top == project.root or (top / ".git").exists())
        return chooser.reaches(file, next(tops, file.parent))

    return [relative(file, folder) for file in files if is_wanted(file)]


def call(project: Project, tool: str, args: Mapping[str, Any]) -> Contract:
    prune_hook_turns(project)
    new = dispatch.new_call(project, tool, args, kind="builtin")
    return dispatch.proceed(project, structs.replace(new, by_hook=True))
