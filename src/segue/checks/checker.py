"""What a checker is: it gets files, and returns findings. Read `Checker`, at the end, first."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from msgspec.structs import replace

from segue.checks.finding import KEEP, Candidate, Edit, Failure, Finding, Source, Unread, Verdict
from segue.checks.patch import hunks, preview
from segue.runtime.files.workspace import Workspace

if TYPE_CHECKING:
    from segue.checks.checkout import Checkout

WRITTEN = "written", "The checker's command makes this edit itself."
"""The rule and reason of such a fix."""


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
    output: str = ""
    """All that a failed run printed, of which its entry has the end. It is never recorded."""
    path: Path | None = None
    """Set only in a result for a file that the checker was not given."""


class Skip(NamedTuple):
    """Why a checker leaves a file unread. With `clean`, the file counts as checked."""

    rule: str
    reason: str
    clean: bool = False
    doubt: Callable[[str], str | None] | None = None
    """Given the file's raw text: a sentence, if it seems to need the checker after all."""


class CheckerError(Exception):
    """A checker could not run. It fails alone: the results of the others stand."""


class Job(NamedTuple):
    """One run of a checker."""

    files: Sequence[File]
    turn: Workspace
    mode: Literal["fix", "report", "preview", "earlier"] = "report"
    """Only `fix` may leave a file changed. A `preview` follows a `report`, for its diff.

    `earlier` judges the files as they were before a change.
    """
    off_disk: Set[Path] = frozenset()
    """The files whose text is not the disk's, as in a preview or a replay."""
    file_at: Callable[[Path], File | None] = lambda path: None
    """Any other file of the project, to place a finding in. None if it is no text."""
    committed: Callable[[Path], bytes | None] | None = None
    """A file's bytes before the change, if those are not the last commit's."""
    checkout: "Checkout | None" = None
    """Where the files lie, if they are earlier ones."""


Guard = Callable[[Workspace, Sequence[tuple[File, Result]]], Iterable[Result]]


@dataclass(frozen=True, eq=False, repr=False)
class Checker:
    name: str
    code: str
    """A hash of all that its findings rest on besides the file: code, version, configuration."""
    takes: Callable[[Source], bool | Skip]
    check: Callable[[Job], Iterable[Result]]
    """Yields a result for each file, in order, and then those for any other files."""
    reads: Literal["text", "disk", "project", "words"] = "text"
    """What it judges, and so when it runs.

    `text`: the text that it is given. `disk`: the file, so each pass of fixes is written first.
    `project`: other files too, so it runs last, and again after a fix to any file. `words`: the
    text as prose; its fixes are made at once, and a choice shifts its verdicts on other words.
    """
    config: Callable[[Path], Sequence[Path]] = lambda path: ()
    """More files that its verdict on this one rests on, besides those in `code`."""
    affected: Callable[[Sequence[Path]], Iterable[Path]] = lambda changed: ()
    """More files to judge if these have changed, as when one is its configuration."""
    needs_checkout: bool = False
    """Whether it can judge an earlier version only on a disk."""
    only_reads: bool = False
    """Whether it is a program that writes nothing, and so may run beside others."""
    guard: Guard | None = None
    """Revises its results, once it is known which findings were kept."""
    iterative: bool = False
    """Whether a fix of its own that overlaps another may wait to be found anew in the next pass."""
