"""What every request begins and ends with."""

from collections.abc import Callable
from dataclasses import replace

from segue.contract import Contract, SegueError
from segue.ledger import artifacts
from segue.ledger.store import fresh_id
from segue.runtime.project import Project
from segue.runtime.queue.recovery import recover


def answered(
    project: Project, request: Callable[[], Contract], reads_only: bool = False, repair: bool = True
) -> Contract:
    """Start from the present settings, agents and queue; end in a contract, come what may."""
    try:
        project.reopen_if_removed()
        project.refresh()
        if repair:
            recover(project)
        contract = request()
        if project.database_url and contract.id and contract.artifact:
            artifacts.fetch(project.ledger, contract.id)
    except SegueError as error:
        contract = error.contract
    except OSError as error:
        cause = f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
        contract = SegueError(cause, "Put that right, then run the command again.").contract
    if repair:
        notify(project, retry=not reads_only)
    return contract


def notify(project: Project, retry: bool = True) -> None:
    if project.settings.notify.command or project.settings.notify.urls:
        from segue.runtime.queue import notices

        notices.send(project, retry)


def identified(contract: Contract, tool: str) -> Contract:
    """`contract` with an id and a tool's name, which one that was never recorded lacks."""
    return contract if contract.id else replace(contract, id=fresh_id(), tool=tool)
