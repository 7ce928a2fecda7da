"""Ties a request for a server's tool to the connection whose state it was asked in.

A browser's open page or a shop's cart lives in one connection of one process. On any other, the
same call would do something else.
"""

from segue.ledger.records import Call, Connected, Item
from segue.runtime.project import Project
from segue.runtime.tool.definition import Tool


def of(project: Project, tool: Tool) -> Connected | None:
    """None if the call would be its connection's first, so that a new one would do as well."""
    if tool.source and tool.connection in tool.source.used_connections():
        return Connected(tool.connection, project.ledger.database.owner())
    return None


def is_lost(then: Call, now: Call) -> bool:
    asked, present = then.connection, now.connection
    return asked is not None and (present is None or present.id != asked.id)


def is_elsewhere(project: Project, call: Call) -> bool:
    """Whether another process, which still runs, holds the connection that the call needs."""
    database, needed = project.ledger.database, call.connection
    return bool(needed and needed.owner != database.owner() and database.is_alive(needed.owner))


def begun_here(project: Project, origin: str) -> list[Item]:
    """The open items of a command. The same command on another connection is no repeat."""
    begun = project.ledger.queue.begun_by(origin)
    return [item for item in begun if not is_elsewhere(project, item.call)]
