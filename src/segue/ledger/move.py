"""Moves an embedded ledger into PostgreSQL: records, contents, notes and queue, all or nothing."""

from contextlib import closing

from segue.contract import ToRun
from segue.ledger import sqlite, upkeep
from segue.ledger.database import LedgerError
from segue.ledger.glance import FILE
from segue.ledger.store import Ledger


def move(target: Ledger) -> dict[str, int] | None:
    """Copy the ledger in `target.home`, and seal it. Turns that `target` has already stay.

    Returns how many things of each kind were copied, or None if that was done before.
    """
    if target.database.embedded:
        raise LedgerError(
            "There is nowhere to move the ledger to.",
            ToRun("Set SEGUE_DATABASE_URL to a PostgreSQL database, then", "move"),
        )
    if not (target.home / FILE).is_file():
        raise LedgerError(
            f"There is no embedded ledger in {target.home}.",
            "Run this in the project whose ledger it is, or set SEGUE_HOME.",
        )
    with (
        closing(sqlite.Sqlite(target.home, sealed_too=True)) as embedded,
        target.transaction(),
        # The inner commit comes first, so that at no moment can both ledgers be worked on.
        embedded.transaction(),
    ):
        source = Ledger(embedded, target.home)
        target.database.lock_contents()
        head = "SELECT length, hash FROM chains WHERE chain = 0 AND length > 0"
        ours, theirs = embedded.execute(head), target.database.execute(head)
        if ours and theirs and ours != theirs:
            raise LedgerError(
                "Another embedded ledger has been moved into this database.",
                ToRun("Set SEGUE_DATABASE_URL to a new database, then", "move"),
            )
        moved = None
        if not theirs:
            _check(source)
            moved = _copy(source, target)
        embedded.seal()
    return moved


def _check(source: Ledger) -> None:
    if any(source.database.is_alive(item.owner) for item in source.queue.in_state("running")):
        raise LedgerError(
            "A turn is running on the embedded ledger, so nothing was moved.",
            ToRun("Stop its workers, then", "move"),
        )
    if problems := upkeep.verify(source).problems:
        raise LedgerError(
            f"The embedded ledger is damaged, so nothing was moved. {problems[0]}",
            ToRun("To see all the damage, unset SEGUE_DATABASE_URL and", "verify"),
        )


def _copy(source: Ledger, target: Ledger) -> dict[str, int]:
    read, write = source.database.execute, target.database.execute
    # The copies are numbered up to zero, so that they sort before the target's own records.
    records, last = read("SELECT count(*), max(seq) FROM records")[0]
    for seq, *columns in source.rows():
        write("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", seq - last, *columns)
    for chain in read("SELECT chain, length, hash FROM chains WHERE length > 0"):
        write("INSERT INTO chains VALUES (?, ?, ?)", *chain)
    hashes = read("SELECT hash FROM blobs")
    for (hash,) in hashes:
        (row,) = read("SELECT * FROM blobs WHERE hash = ?", hash)
        write(
            "INSERT INTO blobs VALUES (?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (hash) DO UPDATE SET lasting = 1",
            *row,
        )
    for lease in read("SELECT * FROM leases"):
        write("INSERT INTO leases VALUES (?, ?, ?)", *lease)
    for note in read("SELECT key, value FROM notes WHERE key <> 'created'"):
        write("INSERT INTO notes VALUES (?, ?) ON CONFLICT DO NOTHING", *note)
    items = [target.queue.add_item(item) for item in source.queue.everything()]
    return {"records": records, "contents": len(hashes), "items": len(items)}
