"""Compares today's findings with those of one earlier state of the project."""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from segue.checks import matching, moves, repeats
from segue.checks.base import Base
from segue.checks.checker import Checker, CheckerError, Judged, Result
from segue.checks.earlier import Earlier, is_compared, judged_if_there
from segue.checks.failed_runs import FailedRuns
from segue.checks.file import File
from segue.checks.finding import UNFORMATTED, Finding, Source
from segue.checks.marks import FAILURE, Mark, line_counts, mark_of, subjects
from segue.checks.old_names import OldNames
from segue.checks.run_output import steady
from segue.checks.uncommitted import Uncommitted
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace

WHOLE_FILE = -1
"""In place of a finding's index, for a file's failure."""

FAILED_BEFORE = "how much of the failure of {} is new: it failed before too"
_MOST_SOURCES = 20
"""Files that are searched for the finding of a moved line."""


class Comparison:
    """`reconfigured` and `doubts` are those of `old.Old`."""

    def __init__(
        self, turn: Workspace, base: Base, reconfigured: Set[str], doubts: list[str]
    ) -> None:
        self._turn, self.base = turn, base
        self.reconfigured, self.doubts = reconfigured, doubts
        self._failed: set[str] = set()
        self._in_doubt: set[str] = set()
        self._uncommitted = Uncommitted(base)
        self._earlier = Earlier(turn, base, reconfigured, doubts)
        self._names = OldNames(base, turn.project.root)
        self._runs = FailedRuns(base, self._earlier, self._names)
        self.sides: Sequence[Comparison] = [self]
        """Of a merge: a run may have the failures of each."""
        self.new_lines: list[tuple[int, int, list[int], bool]] = []
        """For each run that failed before too: its result, its finding there, the new lines, and
        whether they may be older than the change."""

    @cached_property
    def _committed(self) -> "Comparison | None":
        """What a person's unfinished work kept a checker from seeing, their last commit shows."""
        base = self.base.at_its_commit
        return Comparison(self._turn, base, self.reconfigured, []) if base else None

    def old_among(self, checker: Checker, judged: Judged) -> list[set[int]]:
        """For each file, the indexes of its old findings."""
        known, self.new_lines = len(self.doubts), []
        found = self._among(checker, judged)
        if self.doubts[known:]:
            self._in_doubt.add(checker.name)
        if checker.name in self._in_doubt and (committed := self._committed):
            older = committed._among(checker, judged)
            for own, more, pair in zip(found, older, judged, strict=True):
                own.update(more, self._in_unfinished_work(checker, *pair))
        return found

    def was_stopped(self, checker: Checker) -> bool:
        """Whether an error kept it from judging all, or from running all its tests."""
        is_cut_short = any(mark.is_cut_short for mark in self._marks_of(checker))
        return checker.name in self._earlier.stopped or is_cut_short

    def ended_early(self, checker: Checker) -> bool:
        return any(mark.ends_early for mark in self._marks_of(checker))

    def _marks_of(self, checker: Checker) -> Iterator[Mark]:
        return chain(
            *(own for (name, _), own in self._earlier.marks.items() if name == checker.name)
        )

    def has_failed_with(self, checker: Checker, paths: list[Path], cause: str) -> bool:
        """Before the change, and at the commit: a person's crash may hide one of the change's."""
        if self._committed and not self._committed.has_failed_with(checker, paths, cause):
            return False
        if not (error := self.earlier_failure(checker, paths)):
            return False
        return steady(self.base.checkout.with_real_paths(str(error))) == steady(cause)

    def earlier_failure(self, checker: Checker, paths: list[Path]) -> CheckerError | None:
        with suppress(SegueError, OSError):
            earlier = [*map(self.base.earlier, paths)]
            try:
                judged_if_there(self.base.checkout, self._turn, checker, earlier)
            except CheckerError as error:
                return error
        return None

    def covering(
        self, checker: Checker, judged: Judged, old: list[set[int]]
    ) -> dict[int, set[str]]:
        """For each result, the subjects of old findings that a person's uncommitted work causes,
        and that would stay the same with a further fault: a failed test, or a block of lines.
        """
        wide = [
            {n for n in own - {WHOLE_FILE} if self._is_wide(file, result.findings[n])}
            for (file, result), own in zip(judged, old, strict=True)
        ]
        if not (any(wide) and (committed := self._committed)):
            return {}
        older = committed._among(checker, judged)
        return {
            number: {subject for n in theirs for subject in subjects(result, result.findings[n])}
            for number, (_, result) in enumerate(judged)
            if (theirs := wide[number] - older[number])
        }

    def _is_wide(self, file: File, finding: Finding) -> bool:
        if not finding.span:
            return True
        is_block = "\n" in file.text[slice(*finding.span)].strip()
        return is_block and file.path in self.base.changes

    def may_be_old(self, checker: Checker, file: File, finding: Finding) -> bool:
        """Whether it is on an unchanged line, and the checker has failed on the earlier files."""
        if checker.name not in self._failed or not finding.span or finding.whole:
            return False
        before = self.base.text(self.base.earlier(file.path or Path()))
        return file.lines.text(finding.line) in before.splitlines()

    def maybe_hidden(self, checker: Checker, judged: Judged) -> Iterator[tuple[int, int]]:
        """The findings on unchanged lines, if the change has mended what stopped their checker."""
        every = (finding for _, result in judged for finding in result.findings)
        if checker.name not in self._earlier.stopped or any(one.stops_its_tool for one in every):
            return
        for number, (file, result) in enumerate(judged):
            path = self.base.earlier(file.path or Path())
            lines = set(self.base.text(path).splitlines()) if result.findings else set()
            for n, finding in enumerate(result.findings):
                if finding.span and is_compared(finding) and file.lines.text(finding.line) in lines:
                    yield number, n

    def _in_unfinished_work(self, checker: Checker, file: File, result: Result) -> Iterator[int]:
        """The findings on a person's uncommitted lines, where the checker could not see those."""
        path = self.base.earlier(file.path or Path())
        marks = self._earlier.marks.get((checker.name, path), [FAILURE])
        if result.findings and (checker.reads == "project" or FAILURE in marks):
            theirs = self._uncommitted.lines(file)
            for n, finding in enumerate(result.findings):
                is_placed = finding.span and is_compared(finding)
                if is_placed and file.lines.text(finding.line) in theirs:
                    yield n

    def _among(self, checker: Checker, judged: Judged) -> list[set[int]]:
        found, new = [set[int]() for _ in judged], []
        for (file, result), old in zip(judged, found, strict=True):
            listed = {
                n: finding for n, finding in enumerate(result.findings) if is_compared(finding)
            }
            path = file.path or Path()
            is_as_before = self._as_judged(checker, path) == self.base.earlier(path)
            # A formatter of the whole project may not have reached the file before.
            if (
                is_as_before
                and checker.reads != "project"
                and checker.name not in self.reconfigured
            ):
                old |= {n for n, finding in listed.items() if finding.rule == UNFORMATTED}
            if listed and any(map(path.is_relative_to, self.base.repository.inner_worktrees)):
                old |= {n for n, finding in listed.items() if finding.span}
            marks = {
                n: mark_of(file, result, listed[n], self._names.with_old_paths)
                for n in listed.keys() - old
            }
            new.append(marks | {WHOLE_FILE: FAILURE} if result.failure else marks)
        if checker.name not in self._failed:
            try:
                self._compare(checker, judged, new, found)
            except (CheckerError, SegueError, OSError) as error:
                self._failed.add(checker.name)
                self.doubts.append(
                    f"which findings of {checker.name} are old, so all count as new: "
                    f"on the earlier files, {str(error).rstrip('.')}"
                )
        return found

    def _compare(
        self,
        checker: Checker,
        judged: Judged,
        new: list[dict[int, Mark]],
        old: list[set[int]],
    ) -> None:
        paths = [self._as_judged(checker, file.path or Path()) for file, _ in judged]
        is_of_run = any(mark.output is not None for marks in new for mark in marks.values())
        wanted = [path for path, marks in zip(paths, new, strict=True) if marks or is_of_run]
        self._earlier.load(checker, wanted, is_of_run)
        failed = [side._failed_runs(checker, judged) for side in self.sides if is_of_run]
        lost: dict[Path, moves.Lost] = {}
        is_reworded = checker.name in self.reconfigured and self.base.copies.has_replaced
        for number, ((file, result), path) in enumerate(zip(judged, paths, strict=True)):
            marks, own = new[number], old[number]
            if not marks:
                continue
            before = self._earlier.marks[checker.name, path]
            placed = {n: mark for n, mark in marks.items() if mark.line}
            if placed and before:
                known = self._under_old_names(file, result, placed, before)
                text = self.base.text(path)
                same, left = matching.matched(known, before, text, file.text, is_reworded)
                lost[path] = moves.Lost(text, left)
                own |= same | lost[path].take(file.lines, _without(known, same))
            for n in (n for n, mark in marks.items() if mark.output is not None):
                if not repeats.may_repeat(marks[n], failed):
                    own |= {n} if self._runs.fails_by_its_folder(checker, file) else set()
                elif news := self._runs.news(checker, wanted, file, result, n, failed):
                    self.new_lines.append((number, n, *news))
                    self.doubts.append(FAILED_BEFORE.format(checker.name))
                elif not repeats.ends_sooner(marks[n], failed):
                    own.add(n)
            if WHOLE_FILE in marks and (FAILURE in before or self._has_broken_work(checker, file)):
                own.add(WHOLE_FILE)
            elif FAILURE in before:
                name = file.source.path
                self.doubts.append(f"which findings in {name} are old: it did not parse before")
        for (file, _), path, marks, own in zip(judged, paths, new, old, strict=True):
            rest = {n: mark for n, mark in marks.items() if mark.line and n not in own}
            lines = {file.lines.text(mark.line).strip()[:200] for mark in rest.values()} - {""}
            sources = self._sources(checker, path, lines) if lines else []
            self._earlier.load(checker, sources)
            for source in sources:
                lost[source] = lost.get(source) or self._lost_by(checker, source)
                own |= lost[source].take(file.lines, _without(rest, own))

    def _has_broken_work(self, checker: Checker, file: File) -> bool:
        """Whether it has been given a person's lines, with which another file did not parse."""
        sources = [path for path in self._uncommitted.copied_to(file) if self._takes(checker, path)]
        self._earlier.load(checker, sources)
        return any(FAILURE in self._earlier.marks[checker.name, path] for path in sources)

    def _failed_runs(self, checker: Checker, judged: Judged) -> list[Mark]:
        paths = [self._as_judged(checker, file.path or Path()) for file, _ in judged]
        self._earlier.load(checker, paths, is_of_run=True)
        return self._earlier.failed_runs(checker, paths)

    def _as_judged(self, checker: Checker, path: Path) -> Path:
        """A file that has moved in from where the checker left it is a new one to the checker."""
        earlier = self.base.earlier(path)
        is_known = earlier == path or checker.reads == "project" or self._takes(checker, earlier)
        return earlier if is_known else path

    def _takes(self, checker: Checker, path: Path) -> bool:
        return checker.takes(Source("", "", self._turn.project.stored(path))) is True

    def _under_old_names(
        self, file: File, result: Result, marks: dict[int, Mark], before: list[Mark]
    ) -> dict[int, Mark]:
        """With each that is an old one, but for a name that the change gave anew, as it was."""
        gists = {mark.gist for mark in before}
        unknown = [n for n, mark in marks.items() if mark.gist not in gists]
        if not unknown or gists <= {mark.gist for mark in marks.values()}:
            return marks
        for renamed in self._names.renamers(file):
            again = {n: mark_of(file, result, result.findings[n], renamed) for n in unknown}
            marks = marks | {n: mark for n, mark in again.items() if mark.gist in gists}
        return marks

    def _lost_by(self, checker: Checker, path: Path) -> moves.Lost:
        """By its lines. After an edit all count, since the next edit may take any away."""
        base, text = self.base, self.base.text(path)
        had, has = map(line_counts, (text, "" if base.is_quick else base.text_now(path)))
        old = self._earlier.marks[checker.name, path]
        return moves.Lost(text, (mark for mark in old if had[mark.text] > has[mark.text]))

    def _sources(self, checker: Checker, path: Path, lines: set[str]) -> list[Path]:
        """The other files of its kind from which one of these lines may have come."""
        base = self.base
        if base.is_quick:
            found = base.holding(lines, path)
        else:
            alike = (old for old in sorted({*base.changes.values()}) if old.suffix == path.suffix)
            found = [old for old in alike if moves.may_hold(self.base.text(old), lines)]
        taken = [source for source in found if source != path and self._takes(checker, source)]
        return taken[:_MOST_SOURCES]


def _without(marks: dict[int, Mark], keys: set[int]) -> dict[int, Mark]:
    return {key: mark for key, mark in marks.items() if key not in keys}
