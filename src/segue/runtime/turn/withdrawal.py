"""Closes waiting items that nobody could settle any more."""

import os

from segue.contract import Contract
from segue.ledger.records import Item
from segue.runtime.files import freshness
from segue.runtime.project import Project
from segue.runtime.turn import states
from segue.runtime.turn.record import bookkeeping


def if_stale(project: Project, item: Item) -> bool:
    """Withdraw an item whose turn no longer holds. Returns whether it has left the queue."""
    if item.state != "waiting" or item.decision == "outcome":
        return False
    reasons = freshness.why_stale(project, project.ledger.turn(item.id))
    return bool(reasons) and _withdraw(project, item, f"it is stale: {'; '.join(reasons[:5])}")


def if_files_are_gone(project: Project, item: Item) -> bool:
    """Likewise, but a flow may make its files again, and a replay has them on record."""
    call = item.call
    if item.state != "waiting" or item.decision == "outcome" or call.flow or call.replay:
        return False
    inputs = project.ledger.turn(item.id).inputs
    own = [each.path for each in inputs if each.left and not each.consulted]
    if not own or any(os.path.lexists(project.located(path)) for path in own):
        return False
    return _withdraw(project, item, "its files are gone")


def clear_page(project: Project, size: int, start: int) -> None:
    """Rid one page of waiting items of those whose files are gone, however long the queue is."""
    more = True
    while more:
        page = project.ledger.queue.in_state("waiting", size, start)
        more = sum(if_files_are_gone(project, item) for item in page) > 0


def _withdraw(project: Project, item: Item, cause: str) -> bool:
    turn = bookkeeping(project, "withdraw", {"turn": item.id}, item.call.run)
    reason = f"Turn {item.id} no longer waits, as {cause}."
    with project.ledger.transaction():
        if closed := states.WITHDRAW.apply(project.ledger, item):
            turn.record(Contract(result="success", next="stop", reason=reason))
    return bool(closed)
