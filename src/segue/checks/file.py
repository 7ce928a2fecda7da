"""The file that a checker is given, and how to make findings in it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from itertools import accumulate
from pathlib import Path

from msgspec.structs import replace

from segue.checks.finding import KEEP, Candidate, Edit, Finding, Source, Verdict
from segue.checks.patch import hunks, preview

WRITTEN = "written", "The checker's command makes this edit itself."
"""The rule and reason of such a fix."""


def line_ends(text: str) -> list[int]:
    """The offset after each line break."""
    return [*accumulate(map(len, StringIO(f"{text} ", newline="")))][:-1]


class Lines:
    """Between offsets in a text and positions: from 1, in code points, a BOM not counted."""

    def __init__(self, text: str) -> None:
        self.whole = text
        self._starts = [int(text.startswith("\ufeff")), *line_ends(text)]

    def position(self, offset: int) -> tuple[int, int]:
        line = max(1, bisect_right(self._starts, offset))
        return line, max(1, offset - self._starts[line - 1] + 1)

    def offset(self, line: int, column: int) -> int:
        start = self._starts[line - 1] if line <= len(self._starts) else len(self.whole)
        return min(start + column - 1, len(self.whole))

    def text(self, line: int) -> str:
        return self.whole[self.offset(line, 1) : self.offset(line + 1, 1)].rstrip("\r\n")


@dataclass(frozen=True, eq=False, repr=False)
class File:
    """What a checker is to judge. `text` is exact."""

    text: str
    source: Source
    path: Path | None = None
    """Absolute. A text given directly has none."""
    still_open: frozenset[str] = frozenset()
    """The `kept.identity` of each entry that this checker left open last time."""
    review_all: bool = False

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    def finding(
        self, start: int, end: int, verdict: Verdict, rule: str, reason: str, *fixes: Sequence[Edit]
    ) -> Finding:
        """A finding on a span, with each of `fixes` as a candidate: `fix`, `fix2`, and `keep`."""
        p = float(verdict == "FIX")
        candidates = [
            Candidate(f"fix{n + 1 if n else ''}", p, tuple(edits), preview(self.text, edits))
            for n, edits in enumerate(fixes)
        ]
        line, column = self.lines.position(start)
        before = min(column - 1, _CONTEXT)
        last = min(start + 2 * _CONTEXT, self.lines.offset(line + 1, 1))
        context = self.text[max(start, self.lines.offset(1, 1)) - before : last].rstrip("\r\n")
        return Finding(
            *("", verdict, rule, reason, self.source.path, line, column),
            word=context[before : before + end - start],
            candidates=() if verdict == "SKIP" else (*candidates, Candidate(KEEP, 0.0, ())),
            context=context,
            offset=before,
            passage=line,
            start=column - 1,
            span=(start, end),
            end=self.lines.position(end),
            spelling=False,
        )

    def rewritten(self, text: str, verdict: Verdict, about: tuple[str, str]) -> Finding:
        """One finding, with a rule and a reason, whose fix makes `text` of the whole file."""
        changes = hunks(self.text, text)
        found = self.finding(changes[0].start, changes[0].start, verdict, *about, changes)
        return replace(found, whole=True)

    def unplaced(self, rule: str, reason: str, shown: str) -> Finding:
        """An entry that has no place in the text. It is known by `shown`, once it is kept."""
        entry = self.finding(0, 0, "REVIEW", rule, reason)
        return replace(entry, context=shown, span=None, end=None)


_CONTEXT = 200
"""Characters of a line that a finding keeps before its span; a minified file is one line."""
