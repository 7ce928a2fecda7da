"""Compares today's findings with those of one earlier state of the project."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from segue.checks import matching, moves, renames
from segue.checks.base import Base, text_on_disk
from segue.checks.checker import Checker, CheckerError, Result
from segue.checks.decoding import is_binary
from segue.checks.earlier import Earlier, is_compared
from segue.checks.environments import in_main_checkout
from segue.checks.file import File
from segue.checks.finding import UNFORMATTED, Source
from segue.checks.matching import FAILURE, Mark
from segue.checks.run_output import SHORTFALL, coverage_rows
from segue.checks.uncommitted import Uncommitted
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace
from segue.runtime.system.paths import relative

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

    def old_among(self, checker: Checker, judged: Sequence[tuple[File, Result]]) -> list[set[int]]:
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
        earlier = self._earlier
        own = (marks for (name, _), marks in earlier.marks.items() if name == checker.name)
        return checker.name in earlier.stopped or any(mark.is_cut_short for mark in chain(*own))

    def maybe_hidden(
        self, checker: Checker, judged: Sequence[tuple[File, Result]]
    ) -> Iterator[tuple[int, int]]:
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

    def _among(self, checker: Checker, judged: Sequence[tuple[File, Result]]) -> list[set[int]]:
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
                n: matching.mark_of(file, result, listed[n], self._with_old_names)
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

    @cached_property
    def _edited(self) -> set[str]:
        return {
            path.name for path in chain(*({} if self.base.is_quick else self.base.changes).items())
        }

    def _texts_of(self, name: str) -> tuple[str, str] | None:
        """Before and now; empty, if it is unedited. None if the name does not tell them."""
        if name not in self._edited:
            return "", ""
        own = [pair for pair in self.base.changes.items() if name in (pair[0].name, pair[1].name)]
        (new, old), *others = own
        if others or new.name != old.name or self.sides[1:]:
            return None
        return self.base.text(old), text_on_disk(new)

    @cached_property
    def _renames(self) -> list[tuple[str, str]]:
        return [] if self.base.is_quick else self._named(self.base.changes)

    @cached_property
    def _splits(self) -> list[tuple[str, str]]:
        return [] if self.base.is_quick else self._named(moves.splits(self.base))

    def _named(self, earlier: Mapping[Path, Path]) -> list[tuple[str, str]]:
        """Some programs name a file without its folder, and Python names it as a module."""
        root = self._turn.project.root
        moved = [(new, old) for new, old in earlier.items() if new != old]
        whole = [(relative(new, root), relative(old, root)) for new, old in moved]
        whole += (renames.modules(new, old) for new, old in moved if new.suffix == ".py")
        return whole + [(new.name, old.name) for new, old in moved if new.name != old.name]

    def _with_old_names(self, text: str) -> str:
        return _with_names(self._renames, text)

    def _compare(
        self,
        checker: Checker,
        judged: Sequence[tuple[File, Result]],
        new: list[dict[int, Mark]],
        old: list[set[int]],
    ) -> None:
        paths = [self._as_judged(checker, file.path or Path()) for file, _ in judged]
        is_of_run = any(mark.output is not None for marks in new for mark in marks.values())
        wanted = [path for path, marks in zip(paths, new, strict=True) if marks or is_of_run]
        self._earlier.load(checker, wanted, is_of_run)
        failed = [side._failed_runs(checker, judged) for side in self.sides if is_of_run]
        lost: dict[Path, moves.Lost] = {}
        for number, ((file, result), path) in enumerate(zip(judged, paths, strict=True)):
            marks, own = new[number], old[number]
            if not marks:
                continue
            before = self._earlier.marks[checker.name, path]
            placed = {n: mark for n, mark in marks.items() if mark.line}
            if placed and before:
                known = self._under_old_names(file, result, placed, before)
                text = self.base.text(path)
                same, left = matching.matched(known, before, text, file.text)
                lost[path] = moves.Lost(text, left)
                own |= same | lost[path].take(file.lines, _without(known, same))
            for n in (n for n, mark in marks.items() if mark.output is not None):
                if not matching.may_repeat(marks[n], failed):
                    own |= {n} if self._is_inner and self._fails_only_here(checker, file) else set()
                elif news := self._news(checker, wanted, file, result, n, failed):
                    self.new_lines.append((number, n, *news))
                else:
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

    def _news(
        self,
        checker: Checker,
        paths: list[Path],
        file: File,
        result: Result,
        n: int,
        failed: list[list[Mark]],
    ) -> tuple[list[int], bool] | None:
        """What `new_lines` has of a run. None if it fails only as the sides have `failed`."""
        old = [mark for marks in failed for mark in marks]
        result = result._replace(output=matching.without_old_shortfalls(result.output, old))
        ways, failure = self._renamers(file), result.findings[n]
        runs = [matching.mark_of(file, result, failure, renamed) for renamed in ways]
        shown = ways[0](result.output)
        others = [*renames.renumbered(shown, self._edited), _with_names(self._splits, shown)]
        runs += (
            matching.mark_of(file, result._replace(output=output), failure, str)
            for output in others
            if output != shown
        )
        is_of_both = sum(map(bool, failed)) > 1 and matching.has_no_new_line(shown, old)
        moved = matching.new_places(result.output, old, self._texts_of)
        if is_of_both or (not moved and any(matching.is_known_output(run, old) for run in runs)):
            return None
        may_be_better = matching.may_be_better(runs[0], shown, old)
        may_vary = matching.differs_in_numbers(runs[0], old) or (may_be_better and not moved)
        has_less_coverage = re.search(SHORTFALL, shown)
        if may_vary and not has_less_coverage:
            again = self._earlier.again(checker, paths)
            if matching.differs_by_chance(runs[0], self._failed_on(checker, paths), again):
                return None
        # A runner wraps or cuts a line by the length of a path, and a checkout's is longer.
        is_by_place = matching.differs_at_paths(shown, old, self.base.repository.top)
        if (
            not moved
            and (is_by_place or self._is_inner)
            and self._fails_only_here(checker, file, old)
        ):
            return None
        self.doubts.append(FAILED_BEFORE.format(checker.name))
        lines = matching.new_lines(shown, old, moved)
        if has_less_coverage:
            lines = sorted({*lines, *coverage_rows(result.output, self._edited)})
        return lines, may_be_better or matching.goes_further(runs[0], old)

    @cached_property
    def _is_inner(self) -> bool:
        """Whether it is a worktree inside the main checkout, whose files its tests may find."""
        top = self.base.repository.top
        return not self.base.is_quick and in_main_checkout(top) in top.parents

    def _fails_only_here(self, checker: Checker, file: File, old: Sequence[Mark] = ()) -> bool:
        """Whether today's files do as the earlier ones did, if they are in a checkout too."""
        there = self._earlier.today(checker, [file.path or Path()], self._renamers(file)[0])
        return bool(there) == bool(old) and all(matching.is_known_output(run, old) for run in there)

    def _failed_runs(self, checker: Checker, judged: Sequence[tuple[File, Result]]) -> list[Mark]:
        paths = [self._as_judged(checker, file.path or Path()) for file, _ in judged]
        self._earlier.load(checker, paths, is_of_run=True)
        return self._failed_on(checker, paths)

    def _failed_on(self, checker: Checker, paths: list[Path]) -> list[Mark]:
        marks = (mark for path in paths for mark in self._earlier.marks[checker.name, path])
        return [mark for mark in marks if mark.output is not None]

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
        for renamed in self._renamers(file):
            again = {
                n: matching.mark_of(file, result, result.findings[n], renamed) for n in unknown
            }
            marks = marks | {n: mark for n, mark in again.items() if mark.gist in gists}
        return marks

    def _renamers(self, file: File) -> list[Callable[[str], str]]:
        """The ways to give a text's paths and declared names as they were before the change."""
        is_quick = self.base.is_quick
        names = self._names_in(file.path or Path(), file.text) if is_quick else self._names

        def renamed(own: Mapping[str, str], in_prose: bool, text: str) -> str:
            return renames.undone(own, in_prose, self._with_old_names(text))

        # A name that was in use before may also stand for what it did then.
        fresh = {new: old.name for new, old in names.items() if not old.was_taken}
        every = {new: old.name for new, old in names.items()}
        ways = [fresh] if fresh == every else [fresh, every]
        return [partial(renamed, own, in_prose) for own in ways for in_prose in (False, True)]

    @cached_property
    def _names(self) -> dict[str, renames.Renamed]:
        texts = (path for path in self.base.changes if path.is_file() and not is_binary(path))
        return dict(ChainMap(*(self._names_in(path, text_on_disk(path)) for path in texts)))

    def _names_in(self, path: Path, text: str) -> dict[str, renames.Renamed]:
        return renames.between(self.base.text(self.base.earlier(path)), text)

    def _lost_by(self, checker: Checker, path: Path) -> moves.Lost:
        """By its lines. After an edit all count, since the next edit may take any away."""
        base, text = self.base, self.base.text(path)
        had, has = map(matching.line_counts, (text, "" if base.is_quick else base.text_now(path)))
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


def _with_names(names: list[tuple[str, str]], text: str) -> str:
    for new, old in names if "." in text else ():
        if new in text:
            text = re.sub(rf"(?<![\w-]){re.escape(new)}", old.replace("\\", r"\\"), text)
    return text
