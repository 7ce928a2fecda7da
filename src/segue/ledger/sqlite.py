"""The embedded store: one SQLite file, in WAL mode, synced at every commit."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from segue.ledger.database import LedgerError, newer_ledger
from segue.ledger.glance import FILE

BUSY_TIMEOUT = 60.0
_OLDEST_LIBRARY = 3, 35
_MOVED = "it was moved to PostgreSQL"

MIGRATIONS: dict[int, tuple[str, ...]] = {
    1: (
        """CREATE TABLE records (
            seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, id TEXT NOT NULL, run TEXT NOT NULL,
            ref TEXT, body TEXT NOT NULL, hash TEXT NOT NULL)""",
        "CREATE UNIQUE INDEX records_id ON records (id, kind)",
        "CREATE INDEX records_run ON records (run, seq)",
        "CREATE INDEX records_ref ON records (ref, seq) WHERE ref IS NOT NULL",
        "CREATE UNIQUE INDEX approvals_used_once ON records (ref) WHERE kind = 'intent'",
        "CREATE TABLE chains (chain INTEGER PRIMARY KEY, length INTEGER NOT NULL, hash TEXT)",
        "INSERT INTO chains VALUES (0, 0, '')",
        "CREATE TABLE blobs (hash TEXT PRIMARY KEY, content BLOB NOT NULL)",
        "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
        """CREATE TABLE items (
            id TEXT PRIMARY KEY, state TEXT NOT NULL, decision TEXT NOT NULL, tool TEXT NOT NULL,
            origin TEXT NOT NULL, covers TEXT NOT NULL, due REAL NOT NULL,
            revision INTEGER NOT NULL, body TEXT NOT NULL)""",
        "CREATE INDEX items_due ON items (state, due, id)",
        "CREATE INDEX items_origin ON items (origin)",
        "CREATE INDEX items_covers ON items (tool, covers)",
        # Totals for `queue`, which must not slow down as the queue grows.
        """CREATE TABLE tallies (
            state TEXT, decision TEXT, total INTEGER NOT NULL, PRIMARY KEY (state, decision)
        ) WITHOUT ROWID""",
        """CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
            INSERT INTO tallies VALUES (new.state, new.decision, 1)
            ON CONFLICT DO UPDATE SET total = total + 1; END""",
        """CREATE TRIGGER item_removed AFTER DELETE ON items BEGIN
            UPDATE tallies SET total = total - 1
            WHERE state = old.state AND decision = old.decision; END""",
        """CREATE TRIGGER item_changed AFTER UPDATE ON items BEGIN
            UPDATE tallies SET total = total - 1
            WHERE state = old.state AND decision = old.decision;
            INSERT INTO tallies VALUES (new.state, new.decision, 1)
            ON CONFLICT DO UPDATE SET total = total + 1; END""",
    ),
    2: (
        "ALTER TABLE blobs ADD depth INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE blobs ADD base TEXT",
        "ALTER TABLE blobs ADD series TEXT",
        "ALTER TABLE blobs ADD added REAL",
        "ALTER TABLE blobs ADD lasting INTEGER NOT NULL DEFAULT 1",
        "CREATE INDEX blobs_base ON blobs (base) WHERE base IS NOT NULL",
        "CREATE INDEX blobs_series ON blobs (series, added) WHERE series IS NOT NULL",
        """CREATE TABLE leases (
            run TEXT, hash TEXT, since REAL NOT NULL, PRIMARY KEY (run, hash)) WITHOUT ROWID""",
        "CREATE INDEX leases_hash ON leases (hash)",
        "CREATE INDEX leases_since ON leases (since)",
        """INSERT INTO notes SELECT 'created', strftime('"%Y-%m-%dT%H:%M:%fZ"', 'now')
            WHERE NOT EXISTS (SELECT 1 FROM records)""",
    ),
}


class Sqlite:
    """A `Database` in `home`. One that has been `seal`ed opens only with `sealed_too`."""

    embedded = True

    def __init__(self, home: Path, sealed_too: bool = False) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_LIBRARY:
            raise LedgerError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Segue needs 3.35 or later.",
                "Use a Python with a newer one, such as conda's, or set SEGUE_DATABASE_URL.",
            )
        self._path = home / FILE
        self._owners = home / "owners"
        self._mutex = threading.RLock()
        self._in_transaction: int | None = None
        """The thread that has a transaction open."""
        self._owner: tuple[str, Any] | None = None
        try:
            self._connection = _connect(self._path, BUSY_TIMEOUT)
        except sqlite3.Error as error:
            raise self._explain(error) from error
        weakref.finalize(self, self._connection.close)
        self.execute("PRAGMA synchronous = FULL")
        # On macOS a plain fsync leaves the data in the drive's cache. Elsewhere this does nothing.
        self.execute("PRAGMA fullfsync = ON")
        # Otherwise the log stays as large as the largest transaction, while any process is open.
        self.execute(f"PRAGMA journal_size_limit = {8 * 2**20}")
        self._migrate()
        if not sealed_too and self.execute("SELECT 1 FROM sqlite_master WHERE name = 'sealed_0'"):
            raise self._explain(sqlite3.DatabaseError(_MOVED))

    def execute(self, sql: str, *values: object) -> Sequence[tuple[Any, ...]]:
        with self._mutex:
            try:
                return self._connection.execute(sql, values).fetchall()
            except sqlite3.Error as error:
                raise self._explain(error) from error

    def transaction(self) -> AbstractContextManager[None]:
        # `_begin` would join the open one too. Not entering it saves 2% of a turn.
        is_nested = self._in_transaction == threading.get_ident()
        return nullcontext() if is_nested else self._begin("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[None]:
        return self._begin("BEGIN")

    def lock(self, key: str) -> None:
        """A write transaction already has the whole file to itself."""

    def lock_contents(self) -> None:
        """A write transaction already keeps every other writer out."""

    def free_chain(self) -> tuple[int, int, str]:
        for chain, length, last in self.execute("SELECT * FROM chains WHERE chain = 0"):
            return chain, length, last
        raise self._explain(sqlite3.DatabaseError("the head of its chain is gone"))

    def owner(self) -> str:
        # The system frees a file lock when its process dies, however it dies, and SQLite takes
        # one in the same way on every platform.
        with self._mutex:
            if self._owner is None:
                token = os.urandom(8).hex()
                self._owners.mkdir(exist_ok=True)
                try:
                    held = _connect(self._owners / token, 0)
                    held.execute("PRAGMA journal_mode = OFF")
                    held.execute("BEGIN EXCLUSIVE")
                except sqlite3.Error as error:
                    raise self._explain(error) from error
                self._owner = token, weakref.finalize(self, _release, held, self._owners / token)
            return self._owner[0]

    def is_alive(self, owner: str) -> bool:
        path = self._owners / owner
        if not path.is_file():
            return False
        try:
            with closing(_connect(path, 0)) as probe:
                probe.execute("PRAGMA schema_version")
        except sqlite3.OperationalError:
            return True
        with suppress(OSError):  # Windows refuses while another process looks at it too.
            path.unlink()
        return False

    def resign(self) -> None:
        with self._mutex:
            if self._owner:
                self._owner[1]()
            self._owner = None

    def compact(self) -> None:
        self.execute("VACUUM")
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def seal(self) -> None:
        """Refuse all further work, also to processes that have the file open.

        Otherwise an approval could be used once here, and once more in the copy.
        """
        for number, event in enumerate(("INSERT ON records", "UPDATE ON items")):
            self.execute(
                f"CREATE TRIGGER IF NOT EXISTS sealed_{number} BEFORE {event}"
                f" BEGIN SELECT RAISE(ABORT, '{_MOVED}'); END"
            )

    def close(self) -> None:
        self.resign()
        self._connection.close()

    @contextmanager
    def _begin(self, statement: str) -> Iterator[None]:
        with self._mutex:
            if self._connection.in_transaction:
                yield
                return
            self.execute(statement)
            self._in_transaction = threading.get_ident()
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._in_transaction = None
                self._connection.rollback()

    def _version(self) -> int:
        found: int = self.execute("PRAGMA user_version")[0][0]
        if found > max(MIGRATIONS):
            raise newer_ledger(found, max(MIGRATIONS))
        return found

    def _migrate(self) -> None:
        if self._version() == max(MIGRATIONS):
            return
        # Changing the journal mode does not wait for a busy file, as other statements do.
        deadline = time.monotonic() + BUSY_TIMEOUT
        while time.monotonic() < deadline:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.Error as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise self._explain(error) from error
                time.sleep(0.01)
        with self.transaction():
            for number in range(self._version() + 1, max(MIGRATIONS) + 1):
                for statement in MIGRATIONS[number]:
                    self.execute(statement)
                self.execute(f"PRAGMA user_version = {number}")

    def _explain(self, error: sqlite3.Error) -> LedgerError:
        name = getattr(error, "sqlite_errorname", "")
        if str(error) == _MOVED:
            remedy = "Set SEGUE_DATABASE_URL. If `segue move` was interrupted, run it again."
        elif name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            remedy = "Free some disk space, then run the command again."
        elif name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
            remedy = "Make its folder writable, or set SEGUE_HOME to one that is."
        elif name.startswith("SQLITE_BUSY"):
            remedy = "Another process is holding it; run the command again when that one ends."
        else:
            remedy = (
                "It is damaged: restore it from a backup, or move its folder aside to start anew."
            )
        return LedgerError(f"The ledger {self._path} cannot be used: {error}.", remedy)


def _connect(path: Path, timeout: float) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)


def _release(held: sqlite3.Connection, path: Path) -> None:
    held.close()
    with suppress(OSError):
        path.unlink()
