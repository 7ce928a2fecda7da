"""What the ledger needs of a store. The SQL above it is common to SQLite and PostgreSQL."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from segue.contract import SegueError, ToRun

OUTAGE = 60.0
"""Seconds for which a finished turn, or a drain, waits for a store that has gone away."""


class LedgerError(SegueError):
    """The store cannot be reached, read or written."""


class Interrupted(LedgerError):
    """The store went away, or gave up a transaction. Trying again may well succeed."""


class Database(Protocol):
    """One connection, safe to share between threads. Its methods raise only `LedgerError`."""

    embedded: bool
    """Whether every artifact's file is expected on this machine."""

    def execute(self, sql: str, *values: object) -> Sequence[tuple[Any, ...]]:
        """Run one statement with `?` placeholders, and return its rows."""

    def transaction(self) -> AbstractContextManager[None]:
        """Commit durably on exit. A nested one joins the outer one."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Read one consistent state, without holding up writers."""

    def lock(self, key: str) -> None:
        """Keep others who lock `key` out until this transaction ends."""

    def lock_contents(self) -> None:
        """Wait for the transactions that have stored contents, and let no other do so meanwhile."""

    def free_chain(self) -> tuple[int, int, str]:
        """A chain that is this transaction's to extend: its number, length and last hash."""

    def owner(self) -> str:
        """A token for which `is_alive` holds until this process ends or calls `resign`."""

    def is_alive(self, owner: str) -> bool: ...

    def resign(self) -> None: ...

    def compact(self) -> None:
        """Give back the space of deleted rows."""

    def close(self) -> None: ...


class Altered(LedgerError):
    """A record or a content is not what was stored."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, ToRun("To see all the damage,", "verify"))


def newer_ledger(found: int, known: int) -> LedgerError:
    return LedgerError(
        f"This ledger has schema version {found}, newer than this Segue knows ({known}).",
        "Upgrade Segue. The ledger was not touched.",
    )
