"""A long list, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Pages:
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
