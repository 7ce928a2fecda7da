"""Ties a request for a server's tool to the connection whose state it was asked in.

A browser's open page or a shop's cart lives in one connection of one process. On any other, the
same call would do something else.
"""

from segue.ledger.records import Call, Connected, Item
from segue.runtime.project import Project
from segue.runtime.tool.definition import Tool


def of(project: Project, tool: Tool) -> Connected | None:
    """None for a connection's first call, unless a client will look for its result there."""
    if not (tool.source and tool.connection):
        return None
    is_new = tool.connection not in tool.source.used_connections()
    if is_new and not project.toolbox.client:
        return None
    return Connected(tool.connection, project.ledger.database.owner(), is_new)


def is_lost(then: Call, now: Call) -> bool:
    """Whether `now` would meet another state than `then` was asked in."""
    asked, present = then.connection, now.connection
    if asked is None or (present and present.id == asked.id):
        return False
    return not (asked.is_new and (present is None or present.is_new))


def is_elsewhere(project: Project, call: Call) -> bool:
    """Whether another process, which still runs, holds the connection that the call needs."""
    database, needed = project.ledger.database, call.connection
    return bool(needed and needed.owner != database.owner() and database.is_alive(needed.owner))


def begun_here(project: Project, origin: str) -> list[Item]:
    """The open items of a command. The same command on another connection is no repeat."""
    begun = project.ledger.queue.begun_by(origin)
    return [item for item in begun if not is_elsewhere(project, item.call)]
