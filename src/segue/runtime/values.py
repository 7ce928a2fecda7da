"""JSON values: comparing them, quoting them in a message, and times as they are stored."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeGuard

import msgspec

from segue.contract import SegueError


def same(one: Any, other: Any) -> bool:
    """Equality as JSON has it: 1 is 1.0, but it is not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def distinct(pairs: Iterable[tuple[str, Any]]) -> dict[str, list[Any]]:
    """The different values that each name has."""
    found: dict[str, list[Any]] = {}
    for name, value in pairs:
        if not any(same(value, known) for known in found.setdefault(name, [])):
            found[name].append(value)
    return found


def quoted(value: Any, limit: int | None = None) -> str:
    """A value as JSON, so that it reads as data."""
    text = msgspec.json.encode(value).decode()
    return f"{text[:limit]}… ({len(text):,} characters)" if limit and len(text) > limit else text


def is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def check_name(what: str, name: str) -> None:
    """A name is shown inside Segue's own sentences, so it must not be able to forge a line."""
    if not (name.strip() and name.isprintable() and len(name) <= 200):
        raise SegueError(
            f"{what} must be one line of printable text, of at most 200 characters.",
            "Give another, then run the command again.",
        )
