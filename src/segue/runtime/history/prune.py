"""Removes the artifacts and file contents of old, closed runs."""

import time

from segue.contract import Contract, count
from segue.ledger import artifacts, upkeep
from segue.runtime.project import Project
from segue.runtime.turn.record import bookkeeping
from segue.runtime.values import timestamp


def prune(project: Project, older_than: float) -> Contract:
    ledger = project.ledger
    turn = bookkeeping(project, "prune", {"older_than": older_than})
    with ledger.transaction():
        old, unneeded = upkeep.expired(ledger, timestamp(max(0, time.time() - older_than)))
        turn.mark(old)
        for hash in sorted(unneeded):
            ledger.database.execute("DELETE FROM blobs WHERE hash = ?", hash)
        fact = f"the artifacts and file contents of {count(len(old), 'turn')}"
        contract = Contract(
            result="success",
            next="continue",
            reason=f"Removed {fact}. Their records stay, and so does all that open work needs.",
            changed=[f"removed {fact}"] if old else [],
            data={"turns": len(old), "contents": len(unneeded)},
        )
        contract = turn.finish(contract)
    for id in old:
        artifacts.path_of(ledger.home, id).unlink(missing_ok=True)
    ledger.database.compact()
    return contract
