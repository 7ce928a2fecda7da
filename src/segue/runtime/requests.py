"""What a request from any front begins and ends with."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from segue.contract import Contract, SegueError
from segue.ledger import artifacts
from segue.ledger.store import fresh_id
from segue.runtime.project import Project
from segue.runtime.queue import dispatch, notices
from segue.runtime.queue.recovery import recover


def begin(project: Project, repair: bool = True) -> None:
    """Take in the present settings and agents and, with `repair`, settle what has crashed."""
    project.reopen_if_removed()
    project.refresh()
    if repair:
        recover(project)


def answered(
    project: Project, request: Callable[[], Contract], reads_only: bool = False, repair: bool = True
) -> Contract:
    """Make a request, and turn an error of Segue's or of the disk into its contract."""
    try:
        begin(project, repair)
        contract = request()
        if project.database_url and contract.id and contract.artifact:
            artifacts.fetch(project.ledger, contract.id)
    except SegueError as error:
        contract = error.contract
    except OSError as error:
        cause = f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
        contract = SegueError(cause, "Put that right, then run the command again.").contract
    if repair:
        notices.send(project, retry=not reads_only)
    return contract


def call_builtin(
    project: Project, name: str, args: Mapping[str, Any], caller: str | None = None
) -> Contract:
    """Call a built-in tool. Unlike `Runtime.call`, it loads no agent to look for the name."""

    def request() -> Contract:
        call = dispatch.new_call(project, name, args, kind="builtin")
        return dispatch.proceed(project, dispatch.made_by(call, caller, again=False))

    return identified(answered(project, request), name)


def remember(project: Project, notes: Mapping[str, Any]) -> None:
    """Keep a front's own notes, such as which run a framework's call became."""
    if any(project.ledger.note(key) != value for key, value in notes.items()):
        project.ledger.write_notes(notes)


def change_note(project: Project, key: str, change: Callable[[Any], Any]) -> None:
    """`remember`, for a note that other processes may be changing too."""
    with project.ledger.transaction():
        project.ledger.database.lock(key)
        remember(project, {key: change(project.ledger.note(key))})


def identified(contract: Contract, tool: str) -> Contract:
    """`contract` with an id and a tool's name, which one that was never recorded lacks."""
    return contract if contract.id else replace(contract, id=fresh_id(), tool=tool)
