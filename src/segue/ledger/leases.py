"""Which contents the hook's runs need, so that one can be pruned without reading the whole ledger.

A content that only such runs have stored is not `lasting`, and goes with the last lease on it.
"""

import time

from segue.ledger.database import Database

_CONTENTS_OF_A_RUN = 8
"""About the most that a hook's turn stores."""


def older_than(database: Database, seconds: float, most: int) -> list[str]:
    """The runs whose leases began that long ago, oldest first."""
    sql = "SELECT run FROM leases WHERE since < ? ORDER BY since LIMIT ?"
    rows = database.execute(sql, max(0.0, time.time() - seconds), most * _CONTENTS_OF_A_RUN)
    return list(dict.fromkeys(run for (run,) in rows))[:most]


def renew(database: Database, run: str) -> None:
    database.execute("UPDATE leases SET since = ? WHERE run = ?", time.time(), run)


def end(database: Database, run: str) -> set[str]:
    """End a run's leases, and return the contents that nothing needs any more."""
    released = database.execute("DELETE FROM leases WHERE run = ? RETURNING hash", run)
    unneeded = (
        "SELECT 1 FROM blobs WHERE hash = ? AND lasting = 0"
        " AND NOT EXISTS (SELECT 1 FROM leases WHERE leases.hash = blobs.hash)"
    )
    return {hash for (hash,) in released if database.execute(unneeded, hash)}
