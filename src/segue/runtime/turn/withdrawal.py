"""Closes an item whose question no longer stands, and records why."""

import os

from segue.contract import succeeded
from segue.ledger.records import Item
from segue.runtime.files import freshness
from segue.runtime.project import Project
from segue.runtime.turn import precedents, states
from segue.runtime.turn.decisions import filing_key
from segue.runtime.turn.record import bookkeeping


def withdraw(
    project: Project,
    item: Item,
    why: str,
    successor: str | None = None,
    transition: states.Transition = states.WITHDRAW,
) -> bool:
    """False if another process changed the item first. `successor` is the turn in its place.

    An item that never asked for a decision goes without a record: nobody was told of it.
    """
    with project.ledger.transaction():
        if not transition.apply(project.ledger, item):
            return False
        if item.decision:
            turn = bookkeeping(project, "withdraw", {"turn": item.id}, item.call.run)
            if successor:
                turn.remember(precedents.replaced_key(item.id), successor)
            fact = f"{item.id} no longer waits, as {why}"
            turn.record(succeeded(f"Turn {fact}.", changed=[f"turn {fact}"]), filing_key(item.id))
    return True


def if_stale(project: Project, item: Item) -> bool:
    """Withdraw an item whose turn no longer holds. Returns whether it has left the queue."""
    if not item.can_lapse:
        return False
    reasons = freshness.why_stale(project, project.ledger.turn(item.id))
    return bool(reasons) and withdraw(project, item, f"it is stale: {'; '.join(reasons[:5])}")


def if_files_are_gone(project: Project, item: Item) -> bool:
    """Withdraw an item whose files were all deleted.

    A flow's item stays, as the flow may make them again. So does a replay's, which has copies.
    """
    if not item.can_lapse or item.call.flow or item.call.replay:
        return False
    own = [file.path for file in project.ledger.turn(item.id).own_inputs if file.left]
    if not own or any(os.path.lexists(project.located(path)) for path in own):
        return False
    return withdraw(project, item, "its files are gone")


def clear_page(project: Project, size: int, start: int) -> None:
    """Rid one page of waiting items of those whose files are gone, however long the queue is."""
    more = True
    while more:
        page = project.ledger.queue.in_state("waiting", size, start)
        more = sum(if_files_are_gone(project, item) for item in page) > 0
