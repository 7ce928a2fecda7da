"""A turn's artifact: stored in the ledger, and copied to a JSON file that anyone can open."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from segue.ledger.contents import Pieces
from segue.ledger.records import Turn
from segue.ledger.store import Ledger, fresh_id

_VERSION = 1
_MOST_ITEMS = 5000
_GAP = b"\0"
"""Holds the place of a long list. JSON has no such byte."""


def write(path: Path, turn: Turn, output: Any) -> tuple[str, Pieces]:
    """Write an artifact's file. Returns its hash, and its content for the ledger."""
    make, hash, size = _maker(turn, output), sha256(), 0
    with path.open("wb") as file:
        for piece in make():
            hash.update(piece)
            size += file.write(piece)
    return hash.hexdigest(), Pieces(size, make)


def _maker(turn: Turn, output: Any) -> Callable[[], Iterable[bytes]]:
    """A long list is encoded a part at a time: a large file's findings are ten times its size."""
    fields = msgspec.structs.asdict(output) if isinstance(output, msgspec.Struct) else {}
    for name, items in fields.items():
        if isinstance(items, list) and len(items) > _MOST_ITEMS:
            around = _render(turn, msgspec.structs.replace(output, **{name: msgspec.Raw(_GAP)}))
            return partial(_filled, around, tuple(items))
    whole = _render(turn, output)
    return lambda: [whole]


def _filled(around: bytes, items: tuple[Any, ...]) -> Iterator[bytes]:
    before, _, after = around.partition(_GAP)
    yield before
    for at in range(0, len(items), _MOST_ITEMS):
        yield (b"," if at else b"[") + msgspec.json.encode(items[at : at + _MOST_ITEMS])[1:-1]
    yield b"]" + after


def _render(turn: Turn, output: Any) -> bytes:
    return msgspec.json.encode(
        {
            "version": getattr(output, "artifact_version", _VERSION),
            "id": turn.id,
            "run": turn.call.run,
            "after": turn.call.after,
            "time": turn.time,
            "tool": turn.tool,
            "arguments": turn.args,
            "inputs": turn.inputs,
            "contract": turn.contract.to_dict(),
            "output": output,
        }
    )


def path_of(home: Path, id: str) -> Path:
    return home.joinpath("artifacts", f"{id}.json")


def time_of(path: Path) -> str | None:
    """When the turn of an artifact's file was recorded. That stands near the start."""
    with path.open("rb") as file:
        found = re.search(rb'"time":"([^"]+)"', file.read(500))
    return found[1].decode(errors="replace") if found else None


def restore(ledger: Ledger, turn: Turn) -> Path | None:
    """The artifact's file, written anew if this machine lacks it. None once it is pruned."""
    path = path_of(ledger.home, turn.id)
    if not path.exists():
        if not turn.artifact or (content := ledger.find_content(turn.artifact)) is None:
            return None
        # Renamed into place, because `verify` would report a half-written file as edited.
        staged = path.with_suffix(f".{fresh_id()}.tmp")
        try:
            staged.write_bytes(content)
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)
    return path


def fetch(ledger: Ledger, id: str) -> None:
    """`restore`, for a turn that another machine may have taken."""
    if not path_of(ledger.home, id).exists() and (turn := ledger.find(id)):
        restore(ledger, turn)
