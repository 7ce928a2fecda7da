"""What the review page reads: more of the ledger than a contract holds, as frozen values.

Each function takes a `Runtime` and a turn's id, and is called inside `reading`.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import normalize

from segue.api import Runtime
from segue.contract import SegueError
from segue.ledger.database import LedgerError
from segue.runtime.queue.recovery import recover

T = TypeVar("T")


class Unavailable(SegueError):
    """The ledger or a file cannot be read now. What was asked for may well exist."""


@contextmanager
def reading(runtime: Runtime) -> Iterator[None]:
    """Start from the present settings, agents and queue, as each command does."""
    project = runtime.project
    try:
        project.reopen_if_removed()
        project.refresh()
        recover(project)
        yield
    except LedgerError as error:
        raise Unavailable(error.contract.reason, error.contract.instruction) from error
    except OSError as error:
        cause = f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
        raise Unavailable(cause, "Put that right, then reload this page.") from error


def root(runtime: Runtime) -> Path:
    return runtime.project.root


def worded(value: Any) -> str:
    """A JSON value as a person would say it. Text keeps its quotes, so that "12" is not 12."""
    if isinstance(value, dict):
        parts = (f"{name}: {_inner(each)}" for name, each in value.items())
        return ", ".join(parts) or "nothing"
    if isinstance(value, list):
        return ", ".join(map(_inner, value)) or "an empty list"
    line = json.dumps(value, ensure_ascii=False)
    return {"true": "yes", "false": "no", "null": "none"}.get(line, line)


def _inner(value: Any) -> str:
    return f"({worded(value)})" if value and isinstance(value, dict | list) else worded(value)


def folded(text: str) -> str:
    """Without letter case or accents."""
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", text.casefold()))


def searcher(search: str) -> Callable[[str], bool]:
    """Tells whether a text holds what was searched for, whatever its case and accents."""
    wanted = folded(search.strip())
    return lambda text: not wanted or wanted in folded(text)


@dataclass(frozen=True)
class Pages:
    """Which part of a long list is shown."""

    asked: int
    size: int
    total: int

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def number(self) -> int:
        """A list shrinks as it is settled, so a page past its end is its last page."""
        return max(1, min(self.asked, self.last))

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.start + self.size, self.total)

    def of(self, whole: Sequence[T]) -> Sequence[T]:
        return whole[self.start : self.end]
