"""Removes the artifacts and file contents of old, closed runs, and of the hook's old turns."""

import time
from collections.abc import Collection

from segue.contract import Contract, count, succeeded
from segue.ledger import artifacts, contents, leases, upkeep
from segue.runtime.files import in_place
from segue.runtime.project import Project
from segue.runtime.system.cache import Cache
from segue.runtime.turn import withdrawal
from segue.runtime.turn.record import OpenTurn, bookkeeping
from segue.runtime.values import timestamp

_BATCH = 20
"""The most runs that one hook deals with, so that it never pauses for long."""
_UNFINISHED = "pruning"


def prune(project: Project, older_than: float) -> Contract:
    ledger = project.ledger
    turn = bookkeeping(project, "prune", {"older_than": older_than})
    with ledger.transaction():
        before = timestamp(max(0, time.time() - older_than))
        contract = _remove(turn, *upkeep.expired(ledger, before))
    _remove_files(project)
    Cache(project.home).clear()
    ledger.database.compact()
    return contract


def prune_hook_turns(project: Project) -> None:
    """Prune some of the hook's turns that are older than the settings allow."""
    ledger, age = project.ledger, project.settings.retention.hook_days * 86400
    # Waiting a tenth longer lets turns gather, so that one `prune` record covers many.
    if not leases.older_than(ledger.database, 1.1 * age, 1):
        return
    turn = bookkeeping(project, "prune", {"older_than": age, "only": "hook"})
    with ledger.transaction():
        ledger.database.lock_contents()
        old, unneeded = dict[str, None](), set[str]()
        for run in leases.older_than(ledger.database, age, _BATCH):
            turns = ledger.in_run(run)
            items = filter(None, map(ledger.queue.get, {past.id for past in turns}))
            if [item for item in items if not withdrawal.if_stale(project, item)]:
                leases.renew(ledger.database, run)
            else:
                old |= {past.id: None for past in turns if past.call.by_hook}
                unneeded |= leases.end(ledger.database, run)
        if old or unneeded:
            _remove(turn, list(old), unneeded)
    _remove_files(project)


def _remove(turn: OpenTurn, old: list[str], unneeded: Collection[str]) -> Contract:
    turn.mark(old)
    contents.remove(turn.ledger.database, unneeded)
    # Files go only after the commit. If this process dies first, the next prune finds them here.
    turn.ledger.write_notes({_UNFINISHED: [*(turn.ledger.note(_UNFINISHED) or []), *old]})
    fact = f"the artifacts and file contents of {count(len(old), 'turn')}"
    contract = succeeded(
        f"Removed {fact}. Their records stay, and so does all that open work needs.",
        changed=[f"removed {fact}"] if old else [],
        data={"turns": len(old), "contents": len(unneeded)},
    )
    return turn.finish(contract)


def _remove_files(project: Project) -> None:
    ledger = project.ledger
    with ledger.transaction():
        for id in ledger.note(_UNFINISHED) or []:
            artifacts.path_of(ledger.home, id).unlink(missing_ok=True)
            in_place.discard(project, in_place.DISPLACED, id)
        ledger.write_notes({_UNFINISHED: None})
