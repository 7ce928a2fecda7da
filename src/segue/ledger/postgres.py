"""The shared store: PostgreSQL, over one connection that is made anew when it is lost.

Transactions are READ COMMITTED. What they must agree on is guarded by a compare-and-swap, a unique
index or `lock`, so that unrelated ones never wait for each other.
"""

import os
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.pq import TransactionStatus

from segue.contract import Advice, ToRun
from segue.ledger import postgres_schema, postgres_url
from segue.ledger.database import Interrupted, LedgerError
from segue.ledger.records import digest

# The keepalives let the server notice, within a minute, a machine that has lost power. Each query
# has an index, and a plan that was cached while its table was empty must use it too.
SESSION = """
    SET search_path = segue; SET enable_seqscan = off; SET jit = off;
    SET default_transaction_isolation = 'read committed'; SET idle_session_timeout = 0;
    SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
"""
_DURABLE = """
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
_OLDEST_SERVER = 14

PING = 1.0
GRACE = 10.0
"""Seconds after a server's start in which an owner from before it may still come back."""

Rows = Sequence[tuple[Any, ...]]

_CONNECTIONS: "weakref.WeakSet[psycopg.Connection[Any]]" = weakref.WeakSet()


def _drop_inherited() -> None:
    """A forked child that kept the socket would keep its killed parent's session and lock alive."""
    for connection in _CONNECTIONS:
        # Closing the connection itself would tell the server to end the parent's session.
        with suppress(psycopg.Error), open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), connection.fileno())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_inherited)


class Postgres:
    """A `Database` in the schema `segue` of the database at `url`."""

    embedded = False

    def __init__(self, url: str) -> None:
        self._conninfo = postgres_url.parse(url)
        self._mutex = threading.RLock()
        self._in_transaction = False
        self._owner: str | None = None
        self._backend: tuple[Any, ...] | None = None
        self._epoch = ""
        try:
            self._connect()
            postgres_schema.migrate(self._connection)
        except psycopg.Error as error:
            raise explain(error) from error

    def execute(self, sql: str, *values: object) -> Rows:
        with self._mutex:
            try:
                try:
                    return self._send(sql, values)
                except psycopg.Error:
                    if not self._connection.broken or (self._in_transaction and sql != "COMMIT"):
                        raise
                    if not sql.startswith(("SELECT", "BEGIN")):
                        # It may have been committed. If it was a claim, recovery must find it.
                        self._owner = None
                        raise
                self._connect()
                return self._send(sql, values)
            except psycopg.Error as error:
                raise explain(error) from error

    def transaction(self) -> AbstractContextManager[None]:
        return self._begin("BEGIN")

    def snapshot(self) -> AbstractContextManager[None]:
        return self._begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def lock(self, key: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(?)", _number(key))

    def lock_contents(self) -> None:
        self.execute("LOCK TABLE blobs IN EXCLUSIVE MODE")

    def free_chain(self) -> tuple[int, int, str]:
        # A writer takes a chain that nobody has locked, or else starts one. Chain 0 is
        # left for an embedded ledger that is moved here.
        chain, length, last = (
            self.execute(
                "SELECT chain, length, hash FROM chains WHERE chain > 0"
                " ORDER BY chain LIMIT 1 FOR UPDATE SKIP LOCKED"
            )
            or self.execute("INSERT INTO chains DEFAULT VALUES RETURNING chain, length, hash")
        )[0]
        return chain, length, last

    def owner(self) -> str:
        # The server frees a session's lock when the session ends, however it ends.
        with self._mutex:
            if self._owner is None:
                token = f"{os.urandom(8).hex()}@{self._epoch}"
                self.execute("SELECT pg_advisory_lock(?)", _number(token))
                self._owner = token
                arguments = weakref.ref(self), token
                threading.Thread(target=_stay_connected, args=arguments, daemon=True).start()
            return self._owner

    def is_alive(self, owner: str) -> bool:
        while True:
            free, uptime = self.execute(
                "SELECT pg_try_advisory_xact_lock_shared(?),"
                " extract(epoch FROM clock_timestamp() - pg_postmaster_start_time())",
                _number(owner),
            )[0]
            if owner == self._owner or not free:
                return True
            if owner.partition("@")[2] in ("", self._epoch) or uptime > GRACE:
                return False
            time.sleep(0.1)

    def resign(self) -> None:
        with self._mutex, suppress(psycopg.Error):
            owner, self._owner = self._owner, None
            if owner:
                self._send("SELECT pg_advisory_unlock(?)", [_number(owner)])

    def compact(self) -> None:
        self.execute("VACUUM blobs")

    def close(self) -> None:
        # The session ends only some time after its socket does.
        with self._mutex:
            self.resign()
            self._connection.close()

    def _connect(self) -> None:
        connection = psycopg.connect(self._conninfo, autocommit=True, prepare_threshold=2)
        try:
            if (version := connection.info.server_version // 10000) < _OLDEST_SERVER:
                raise LedgerError(
                    f"SEGUE_DATABASE_URL names a server of PostgreSQL {version}.",
                    f"Use version {_OLDEST_SERVER} or later.",
                )
            connection.execute(SESSION + _DURABLE)
            if self._backend:
                # The server may not know yet that our last session is over. Once that has ended,
                # its locks are free, and its last commit has either happened or never will.
                connection.execute(
                    "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
                    " WHERE pid = %s AND backend_start = %s",
                    self._backend,
                )
            if self._owner:
                connection.execute("SELECT pg_advisory_lock(%s)", [_number(self._owner)])
            pid, since, self._epoch = connection.execute(
                "SELECT pid, backend_start, extract(epoch FROM pg_postmaster_start_time())::text"
                " FROM pg_stat_get_activity(pg_backend_pid())"
            ).fetchall()[0]
        except BaseException:
            connection.close()
            raise
        weakref.finalize(self, connection.close)
        _CONNECTIONS.add(connection)
        self._connection, self._cursor = connection, connection.cursor(binary=True)
        self._backend = pid, since

    def _send(self, sql: str, values: Sequence[object]) -> Rows:
        # PostgreSQL's text cannot hold NUL. Bodies are JSON, which escapes it, so only a key or a
        # label can have one.
        plain = [value.replace("\0", "␀") if isinstance(value, str) else value for value in values]
        cursor = self._cursor.execute(sql.replace("?", "%s").encode(), plain)
        return [] if cursor.rownumber is None else cursor.fetchall()

    @contextmanager
    def _begin(self, statement: str) -> Iterator[None]:
        with self._mutex:
            if self._in_transaction:
                yield
                return
            self.execute(statement)
            self._in_transaction = True
            try:
                yield
                if self._connection.pgconn.transaction_status == TransactionStatus.INERROR:
                    # COMMIT would roll back, and call that success.
                    raise explain(errors.TransactionRollback("one of its statements failed"))
                self.execute("COMMIT")
            except BaseException:
                with suppress(psycopg.Error):
                    self._connection.rollback()
                raise
            finally:
                self._in_transaction = False


def _stay_connected(reference: "weakref.ref[Postgres]", token: str) -> None:
    """While a long tool runs, nothing else would notice a restart and take the lock anew."""
    while True:
        time.sleep(PING)
        database = reference()
        if database is None or database._owner != token:
            return
        with suppress(LedgerError):
            database.execute("SELECT 1")
        del database


def explain(error: psycopg.Error) -> LedgerError:
    said = error.diag.message_primary or str(error).strip().partition("\n")[0]
    cause = f"The PostgreSQL ledger cannot be used: {' '.join(said.split()).rstrip('.')}."
    state = error.sqlstate or ""
    remedy: Advice
    if state.startswith("40"):
        return Interrupted(cause, "Run the command again.")
    if isinstance(error, errors.DiskFull):
        remedy = "Free some disk space on the server, then run the command again."
    elif isinstance(error, errors.InsufficientPrivilege | errors.ReadOnlySqlTransaction):
        remedy = "Set SEGUE_DATABASE_URL to the primary server, and a role that owns the database."
    elif isinstance(error, errors.UniqueViolation):
        remedy = ToRun("Another process got there first. To see where things stand,", "queue")
    elif isinstance(error, psycopg.OperationalError):
        remedy = "Check SEGUE_DATABASE_URL, that the server is up, and that the database exists."
        return Interrupted(cause, remedy)
    else:
        remedy = "Its tables are damaged: restore the database from a backup."
    return LedgerError(cause, remedy)


def _number(key: str) -> int:
    """The advisory lock that stands for `key`."""
    return int(digest(key.encode())[:15], 16)
