"""The ledger: hash-chained records, with contents, notes and the queue kept beside the chain."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from segue.contract import SegueError, ToRun
from segue.ledger import contents
from segue.ledger.database import Altered, Database
from segue.ledger.queue import Queue
from segue.ledger.records import VERSION, Turn, digest

Kind = Literal["turn", "intent"]

_LONGEST_BODY = 1900
"""A longer record is stored among the contents, compressed, and its row's `body` is empty.

SQLite would give a row of over half its page of 4 kB a whole page.
"""

_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_SYMBOLS = _LETTERS + "23456789"


class Record(msgspec.Struct, frozen=True):
    """A link of a chain. `ref` files it under a relation, such as `after:ID` or `replay:ID`."""

    version: int
    chain: int
    position: int
    previous: str
    kind: Kind
    ref: str | None
    turn: Turn


def fresh_id() -> str:
    """Eight symbols that are easy to read out, and never look like a number."""
    first, *rest = os.urandom(8)
    return _LETTERS[first % len(_LETTERS)] + "".join(_SYMBOLS[n % len(_SYMBOLS)] for n in rest)


WITHHELD = "withheld"
"""The note that lists the environment variables whose values were found in files."""


def withheld_key(hash: str) -> str:
    """The note that says that a content holds a secret, and so is never stored."""
    return f"{WITHHELD}:{hash}"


def subject(turn: Turn) -> str:
    """What a turn is about. Turns with one subject repeat much of each other."""
    return next((file.path for file in turn.own_inputs), turn.call.run)


class Ledger:
    def __init__(self, database: Database, home: Path) -> None:
        self.database = database
        self.home = home
        self.queue = Queue(database)
        self.transaction = database.transaction
        self.snapshot = database.snapshot
        self._unused: set[str] = set()

    def new_id(self) -> str:
        """One that no record has. They are checked a few at a time, to save queries."""
        while True:
            with suppress(KeyError):
                return self._unused.pop()
            ids = {fresh_id() for _ in range(8)}
            sql = f"SELECT id FROM records WHERE id IN ({', '.join('?' * len(ids))})"
            self._unused = ids - {id for (id,) in self.database.execute(sql, *ids)}

    def append_record(self, turn: Turn, kind: Kind = "turn", ref: str | None = None) -> None:
        with self.transaction():
            chain, length, previous = self.database.free_chain()
            record = Record(VERSION, chain, length + 1, previous, kind, ref, turn)
            body = msgspec.json.encode(record)
            hash = digest(body)
            if len(body) > _LONGEST_BODY:
                self.keep_contents({hash: body}, {hash: f"record:{subject(turn)}"})
                body = b""
            self.database.execute(
                "INSERT INTO records (kind, id, run, ref, body, hash) VALUES (?, ?, ?, ?, ?, ?)",
                *(kind, turn.id, turn.call.run, ref, body.decode(), hash),
            )
            self.database.execute(
                "UPDATE chains SET length = ?, hash = ? WHERE chain = ?", length + 1, hash, chain
            )

    def find(self, id: str, kind: Kind = "turn") -> Turn | None:
        return next(iter(self._turns("id = ? AND kind = ?", id, kind)), None)

    def turn(self, id: str) -> Turn:
        if turn := self.find(id):
            return turn
        raise SegueError(f"There is no turn {id!r}.", ToRun("To list the turns,", "log"))

    def filed_under(self, ref: str) -> list[Turn]:
        """Oldest first."""
        return self._turns("ref = ? ORDER BY seq", ref)

    def latest(self, limit: int, offset: int = 0, run: str | None = None) -> list[Turn]:
        """Newest first."""
        where, values = ("AND run = ?", [run]) if run else ("", [])
        order = "ORDER BY seq DESC LIMIT ? OFFSET ?"
        return self._turns(f"kind = 'turn' {where} {order}", *values, limit, offset)

    def in_run(self, run: str) -> list[Turn]:
        """Turns and intents, oldest first."""
        return self._turns("run = ? ORDER BY seq", run)

    def total(self, run: str | None = None) -> int:
        where, values = ("AND run = ?", [run]) if run else ("", [])
        sql = f"SELECT count(*) FROM records WHERE kind = 'turn' {where}"
        return int(self.database.execute(sql, *values)[0][0])

    def rows(self) -> Iterator[tuple[int, str, str, str, str | None, str, str]]:
        """Every row of `records`, in order, a batch in memory at a time."""
        sql = "SELECT seq, kind, id, run, ref, body, hash FROM records WHERE seq > ?"
        last = -(2**62)
        while batch := self.database.execute(f"{sql} ORDER BY seq LIMIT 200", last):
            yield from batch
            last = batch[-1][0]

    def keep_contents(
        self,
        by_hash: Mapping[str, bytes | contents.Pieces],
        series: Mapping[str, str] = {},
        lease: str = "",
    ) -> None:
        """Store contents. `series` names, by hash, the thing of which each is a version."""
        contents.keep(self.database, by_hash, series, lease)

    def find_content(self, hash: str) -> bytes | None:
        """None once it has been pruned."""
        return contents.find(self.database, hash)

    def content(self, hash: str) -> bytes:
        if (content := self.find_content(hash)) is None:
            raise SegueError(
                f"The recorded content {hash[:12]} was {self.why_absent(hash)}.",
                "Make the call anew, on the files as they are now.",
            )
        return content

    def output_of(self, turn: Turn) -> Any:
        """A turn's full output. Its artifact's file is not used, because anyone can edit that."""
        return msgspec.json.decode(self.content(turn.artifact or ""))["output"]

    def why_absent(self, hash: str) -> str:
        withheld = self.note(withheld_key(hash))
        return "never stored, as it holds a secret" if withheld else "pruned from the ledger"

    def note(self, key: str) -> Any:
        rows = self.database.execute("SELECT value FROM notes WHERE key = ?", _short(key))
        return msgspec.json.decode(rows[0][0]) if rows else None

    def write_notes(self, notes: Mapping[str, Any]) -> None:
        """Set each note; None removes it."""
        with self.transaction():
            for key in sorted(notes):
                if notes[key] is None:
                    self.database.execute("DELETE FROM notes WHERE key = ?", _short(key))
                    continue
                self.database.execute(
                    "INSERT INTO notes VALUES (?, ?)"
                    " ON CONFLICT (key) DO UPDATE SET value = excluded.value",
                    *(_short(key), msgspec.json.encode(notes[key]).decode()),
                )

    def parse(self, id: str, body: str, hash: str) -> Record:
        """A row's record, provided that it is the one that was written."""
        encoded = self.find_content(hash) if body == "" else str(body).encode()
        if encoded is None or digest(encoded) != hash:
            raise Altered(f"The record of turn {id} was altered.")
        try:
            return msgspec.json.decode(encoded, type=Record)
        except msgspec.DecodeError as error:
            raise Altered(f"The record of turn {id} is unreadable: {error}.") from error

    def _turns(self, where: str, *values: object) -> list[Turn]:
        rows = self.database.execute(f"SELECT id, body, hash FROM records WHERE {where}", *values)
        return [self.parse(*row).turn for row in rows]


def _short(key: str) -> str:
    """A key may hold a path of any length, and an entry of PostgreSQL's indexes may not."""
    return key if len(key) <= 500 else digest(key.encode())
