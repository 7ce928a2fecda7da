"""Stored contents: each once, by hash, and compressed against the version before it.

Versions of one thing, such as a file, form a *series*. A row's `depth` is 0 if its bytes are plain,
1 if they are a Zstandard frame, and more if that frame has the content `base` as its prefix.
"""

import sys
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from segue.ledger.database import Altered, Database
from segue.ledger.records import digest

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_SMALLEST_PACKED = 1024
# Reading a content unpacks each base before it, so these bound the time of a read.
_DEEPEST = 16
_MOST_UNPACKED = 128 * 2**20
# How far back a match may lie, as a power of two. Packing holds that much in memory.
_WINDOW, _WINDOW_OVER_BASE = 23, 27


class Pieces(NamedTuple):
    """A content that is never whole in memory. `make` gives the same `size` bytes each time."""

    size: int
    make: Callable[[], Iterable[bytes]]


def _in_pieces(content: bytes | Pieces) -> Pieces:
    return content if isinstance(content, Pieces) else Pieces(len(content), lambda: [content])


def keep(
    database: Database,
    contents: Mapping[str, bytes | Pieces],
    series: Mapping[str, str],
    lease: str = "",
) -> None:
    """Store each content under its hash. Under a `lease`, it is needed only until that ends."""
    if not contents:
        return
    with database.transaction():
        # In order, so that two transactions with common contents cannot deadlock.
        for hash in sorted(contents):
            content = _in_pieces(contents[hash])
            is_small = content.size < _SMALLEST_PACKED
            # The insert comes before any packing: it tells whether the content is new, and on
            # PostgreSQL it keeps a `prune` from removing the base.
            is_new = database.execute(
                "INSERT INTO blobs (hash, content, lasting) VALUES (?, ?, ?)"
                " ON CONFLICT DO NOTHING RETURNING 1",
                *(hash, b"".join(content.make()) if is_small else b"", int(not lease)),
            )
            if is_new and not is_small:
                _pack(database, hash, content, series.get(hash))
            if lease:
                sql = "INSERT INTO leases VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
                database.execute(sql, lease, hash, time.time())
            elif not is_new:
                sql = "UPDATE blobs SET lasting = 1 WHERE hash = ? AND lasting = 0"
                database.execute(sql, hash)


def find(database: Database, hash: str) -> bytes | None:
    """None once it has been pruned."""
    # One statement, so that a `prune` cannot remove a base half-way through. The bound on its
    # steps is for a circle of bases, which only damage can make.
    frames = database.execute(
        "WITH RECURSIVE frames (content, depth, base, step) AS ("
        " SELECT content, depth, base, 1 FROM blobs WHERE hash = ? UNION ALL"
        " SELECT b.content, b.depth, b.base, step + 1 FROM blobs b, frames f"
        f" WHERE b.hash = f.base AND step < {2 * _DEEPEST}"
        ") SELECT content, depth FROM frames ORDER BY step DESC",
        hash,
    )
    content = None
    for stored, depth in frames:
        content = _unpacked(stored, content) if depth and isinstance(stored, bytes) else stored
        if not isinstance(content, bytes):
            break
    if frames and not (isinstance(content, bytes) and digest(content) == hash):
        raise Altered(f"The stored content {hash[:12]} was altered.")
    return content


def remove(database: Database, hashes: Collection[str]) -> None:
    """Delete contents. One that stays, and was packed against one of them, is packed anew."""
    for hash in hashes:
        for (dependent,) in database.execute("SELECT hash FROM blobs WHERE base = ?", hash):
            if dependent not in hashes and (content := _if_sound(database, dependent)):
                sql = "UPDATE blobs SET content = ?, depth = 1, base = NULL WHERE hash = ?"
                database.execute(sql, _packed(_in_pieces(content), None), dependent)
    for hash in hashes:
        database.execute("DELETE FROM blobs WHERE hash = ?", hash)


def _pack(database: Database, hash: str, content: Pieces, series: str | None) -> None:
    key = series and digest(series.encode(errors="surrogatepass"))[:16]
    base, depth, prefix = None, 0, None
    latest = "SELECT hash, depth FROM blobs WHERE series = ? ORDER BY added DESC LIMIT 1"
    for earlier, its_depth in database.execute(latest, key) if key else ():
        has_room = its_depth < _DEEPEST and its_depth * content.size < _MOST_UNPACKED
        if has_room and (prefix := _if_sound(database, earlier)):
            base, depth = earlier, its_depth
    database.execute(
        "UPDATE blobs SET content = ?, depth = ?, base = ?, series = ?, added = ? WHERE hash = ?",
        *(_packed(content, prefix), depth + 1, base, key, time.time(), hash),
    )


def _if_sound(database: Database, hash: str) -> bytes | None:
    """Damage to an old content is for `verify` to report, and must not stop new work."""
    try:
        return find(database, hash)
    except Altered:
        return None


def _packed(content: Pieces, prefix: bytes | None) -> bytes:
    reach = content.size + len(prefix or b"")
    widest = _WINDOW_OVER_BASE if prefix else _WINDOW
    options: dict[int, int] = {
        zstd.CompressionParameter.window_log: min(widest, max(10, reach.bit_length())),
        zstd.CompressionParameter.enable_long_distance_matching: reach > 2**17,
    }
    packer = zstd.ZstdCompressor(options=options, zstd_dict=_dictionary(prefix))
    packer.set_pledged_input_size(content.size)
    parts, left = [], content.size
    for piece in content.make():
        # A content that is whole and ends its frame at once is packed without being copied.
        left -= len(piece)
        parts.append(packer.compress(piece, packer.CONTINUE if left else packer.FLUSH_FRAME))
    return b"".join(parts)


def _unpacked(frame: bytes, prefix: bytes | None) -> bytes | None:
    try:
        return zstd.ZstdDecompressor(_dictionary(prefix)).decompress(frame)
    except (zstd.ZstdError, ValueError):
        return None


def _dictionary(prefix: bytes | None) -> tuple[zstd.ZstdDict, int] | None:
    return zstd.ZstdDict(prefix, is_raw=True).as_prefix if prefix else None
