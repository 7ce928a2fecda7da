"""The queue's rows. Unlike records they change, each time by compare-and-swap on a revision."""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec.structs import replace

from segue.ledger.database import Database, LedgerError
from segue.ledger.records import Item

_COLUMNS = "state, decision, tool, origin, covers, due, revision, body"


def _values(item: Item) -> tuple[object, ...]:
    return (
        *(item.state, item.decision, item.call.queue_name, item.origin, item.covers),
        *(item.due or item.since, item.revision, msgspec.json.encode(item).decode()),
    )


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_item(self, item: Item) -> Item:
        sql = f"INSERT INTO items (id, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.execute(sql, item.id, *_values(item))
        return item

    def remove_item(self, item: Item) -> bool:
        """False if somebody else changed the item since it was read."""
        sql = "DELETE FROM items WHERE id = ? AND revision = ? RETURNING id"
        return bool(self._database.execute(sql, item.id, item.revision))

    def change_item(self, item: Item, **fields: Any) -> Item | None:
        """None if somebody else changed the item since it was read."""
        changed = replace(item, revision=item.revision + 1, **fields)
        sql = (
            f"UPDATE items SET ({_COLUMNS}) = (?, ?, ?, ?, ?, ?, ?, ?)"
            " WHERE id = ? AND revision = ? RETURNING id"
        )
        swapped = self._database.execute(sql, *_values(changed), item.id, item.revision)
        return changed if swapped else None

    def nudge(self, item: Item) -> None:
        """Change nothing; but on PostgreSQL, a ready item gets another job."""
        self._database.execute("UPDATE items SET due = due WHERE id = ?", item.id)

    def get(self, id: str) -> Item | None:
        return next(iter(self._select("id = ?", id)), None)

    def begun_by(self, origin: str) -> list[Item]:
        return self._select("origin = ? ORDER BY due", origin)

    def approved(self, tool: str, covers: str) -> list[Item]:
        return self._select("tool = ? AND covers = ? ORDER BY due", tool, covers)

    def in_state(
        self, state: str, limit: int = 2**62, offset: int = 0, decision: str | None = None
    ) -> list[Item]:
        """Oldest first."""
        where, values = "state = ?", [state]
        if decision:
            where, values = "state = ? AND decision = ?", [state, decision]
        return self._select(f"{where} ORDER BY due, id LIMIT ? OFFSET ?", *values, limit, offset)

    def everything(self) -> list[Item]:
        """In one read, so that an item that is changing state is not missed."""
        return self._select("true ORDER BY due, id")

    def first_ready(self, tools: Collection[str]) -> Item | None:
        """The item for one of `tools` that is due soonest."""
        where = f"state = 'ready' AND tool IN ({', '.join('?' * len(tools))})"
        return next(iter(self._select(f"{where} ORDER BY due, id LIMIT 1", *tools)), None)

    def ready_tools(self) -> list[str]:
        rows = self._database.execute("SELECT DISTINCT tool FROM items WHERE state = 'ready'")
        return [tool for (tool,) in rows]

    def totals(self) -> dict[tuple[str, str], int]:
        """How many items there are, by state and decision."""
        rows = self._database.execute("SELECT state, decision, total FROM tallies")
        return {(state, decision): total for state, decision, total in rows if total}

    def _select(self, where: str, *values: object) -> list[Item]:
        rows = self._database.execute(f"SELECT body FROM items WHERE {where}", *values)
        try:
            return [msgspec.json.decode(body, type=Item) for (body,) in rows]
        except msgspec.DecodeError as error:
            raise LedgerError(
                f"An item of the queue is damaged: {error}.", "Restore the ledger from a backup."
            ) from error
