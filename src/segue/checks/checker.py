"""What a checker is: it gets files, and returns findings. docs/architecture.md has an example."""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from segue.checks.finding import KEEP, Candidate, Edit, Failure, Finding, Source, Unread, Verdict
from segue.checks.patch import preview
from segue.runtime.files.workspace import Workspace


class Lines:
    """Between offsets in a text and positions: from 1, in code points, a BOM not counted."""

    def __init__(self, text: str) -> None:
        self._text = text
        ends = (found.end() for found in re.finditer(r"\r\n?|\n", text))
        self._starts = [int(text.startswith("\ufeff")), *ends]

    def position(self, offset: int) -> tuple[int, int]:
        line = max(1, bisect_right(self._starts, offset))
        return line, max(1, offset - self._starts[line - 1] + 1)

    def offset(self, line: int, column: int) -> int:
        start = self._starts[line - 1] if line <= len(self._starts) else len(self._text)
        return min(start + column - 1, len(self._text))

    def text(self, line: int) -> str:
        return self._text[self.offset(line, 1) : self.offset(line + 1, 1)].rstrip("\r\n")


@dataclass(frozen=True, eq=False, repr=False)
class File:
    """What a checker is to judge. `text` is exact; in a replay, it may differ from the disk's."""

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
        context = self.lines.text(line)
        before = min(column - 1, _CONTEXT)
        context = context[column - 1 - before : column - 1 + 2 * _CONTEXT]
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


_CONTEXT = 200
"""Characters of a line that a finding keeps before its span; a minified file is one line."""


class Result(NamedTuple):
    """A checker's answer for one file. Findings come in reading order, with empty ids."""

    findings: Sequence[Finding] = ()
    failure: Failure | None = None
    counts: Mapping[str, int] = {}
    """Added up over the files, for the contract's `data`."""
    complete: bool = True
    """False if having no findings would not show that the file is clean."""
    notes: Any = None
    """For the checker's own guards."""
    unread: Sequence[Unread] = ()
    secrets: frozenset[str] = frozenset()
    """Parts of the text that no finding, diff or record may hold."""


class Skip(NamedTuple):
    """Why a checker leaves a file unread. With `clean`, the file counts as checked."""

    rule: str
    reason: str
    clean: bool = False
    suspect: bool = False
    """Whether to ask `Checker.suspects` if the user should hear of this file."""


class CheckerError(Exception):
    """A checker could not run. It fails alone: the results of the others stand."""


Guard = Callable[[Workspace, Sequence[tuple[File, Result]]], Iterable[Result]]
"""A step after all files are judged and before any is written. It returns each file's result."""


@dataclass(frozen=True, eq=False, repr=False)
class Checker:
    """`check` gets all its files at once, and yields a result for each, in order."""

    name: str
    code: str
    """A hash of all that its findings rest on besides the file: code, version, configuration."""
    takes: Callable[[Source], bool | Skip]
    check: Callable[[Sequence[File]], Iterable[Result]]
    guards: Sequence[Guard] = ()
    suspects: Callable[[Source, str], str | None] | None = None
    """Given the text of a file that no checker takes: a sentence, if it seems to need this one."""
    context_of: Callable[[Finding], Hashable] = lambda finding: None
    """What entries must share, besides their word or rule and first candidate, to be a group."""
    always_asks: frozenset[str] = frozenset()
    """The rules whose entries no standing choice may settle."""
    speller: Callable[[File], Callable[[Finding, str], Finding]] | None = None
    """Gives a word of a file one more candidate, with its edits. It may raise ValueError."""
    contextual: bool = False
    """Whether a choice shifts its verdicts on other words, so that `decide` must check again."""
    iterative: bool = False
    """Whether a fix of its own that overlaps another may wait to be found anew in the next pass."""
    scans: bool = False
    """Whether it looks for secrets, so that a file that it fails on may hold one."""
    config: Callable[[Path], Sequence[Path]] = lambda path: ()
    """More files that its verdict on this one rests on, besides those in `code`."""
    fixed: tuple[str, str] = ("fix applied", "fixes applied")
    """How `changed` counts one of its fixes, and several."""
