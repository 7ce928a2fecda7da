"""The numbers that a command prints anew in each run, such as a seed."""

from collections import defaultdict
from collections.abc import Sequence, Set

from msgspec.structs import replace

from segue.checks.marks import Mark


def has_other_numbers(mark: Mark, old: Sequence[Mark]) -> bool:
    """Whether an old line has given way to one that differs only in its numbers."""
    return any(_only_in(run, mark).keys() & _only_in(mark, run).keys() for run in old)


def shapes_that_vary(first: Sequence[Mark], again: Sequence[Mark]) -> set[str]:
    """Of two runs on the same files."""
    repeated = {pair for run in again for pair in run.numbered}
    return {shape for run in first for shape, _ in run.numbered - repeated}


def with_numbers_of(mark: Mark, run: Mark, shapes: Set[str]) -> Mark:
    """An earlier `run`, as if it had drawn the numbers of `mark` in the lines of these shapes."""
    had, has = _only_in(run, mark), _only_in(mark, run)
    drawn = {was: now for shape in shapes for was, now in zip(had[shape], has[shape], strict=False)}
    return replace(run, output=frozenset(drawn.get(line, line) for line in run.output or ()))


def _only_in(mark: Mark, other: Mark) -> defaultdict[str, list[str]]:
    by_shape = defaultdict[str, list[str]](list)
    for shape, line in sorted(mark.numbered - other.numbered):
        by_shape[shape].append(line)
    return by_shape
