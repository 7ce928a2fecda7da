"""What the review page reads: more of the ledger than a contract holds, as frozen values.

Each function takes a `Runtime` and a turn's id, and is called inside `reading`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from segue.api import Runtime, project_of
from segue.contract import SegueError
from segue.ledger import LedgerError
from segue.runtime.queue.recovery import recover

T = TypeVar("T")


class Unavailable(SegueError):
    """The ledger or a file cannot be read now. What was asked for may well exist."""


@contextmanager
def reading(runtime: Runtime) -> Iterator[None]:
    """Start from the present settings, agents and queue, as each command does."""
    project = project_of(runtime)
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
    return project_of(runtime).root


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
