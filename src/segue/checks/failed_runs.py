"""Decides what is new in a run that failed before too, with a further run where that is unsure."""

import re
from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path, PurePath

from segue.checks import go_order, go_packages, listed_files, renames, repeats, varying
from segue.checks.base import Base, text_on_disk
from segue.checks.checker import Checker, Result
from segue.checks.earlier import Earlier
from segue.checks.environments import in_main_checkout
from segue.checks.file import File
from segue.checks.marks import Mark, mark_of, without_rows
from segue.checks.old_names import OldNames
from segue.checks.run_output import GO_ROW, SHORTFALL, coverage_rows


class FailedRuns:
    def __init__(self, base: Base, earlier: Earlier, names: OldNames) -> None:
        self._base, self._earlier, self._names = base, earlier, names

    def news(
        self,
        checker: Checker,
        paths: list[Path],
        file: File,
        result: Result,
        n: int,
        failed: list[list[Mark]],
    ) -> tuple[list[int], bool] | None:
        """The new lines of finding `n`, and whether they may be older than the change.

        None if it fails only as it has `failed` before, on each side of a merge.
        """
        old = [mark for marks in failed for mark in marks]
        if any(name in self._edited for _, name in re.findall(GO_ROW, result.output)):
            old, result = [mark.unnumbered or mark for mark in old], without_rows(result)
        output = repeats.without_old_shortfalls(result.output, old)
        result = result._replace(output=listed_files.without_added(output, self._base))
        ways, failure = self._names.renamers(file), result.findings[n]
        runs = [mark_of(file, result, failure, renamed) for renamed in ways]
        shown = ways[0](result.output)
        others = (
            self._names.before_splits(shown),
            renames.without_cases(shown, self._texts_of_edited),
        )
        runs += (
            mark_of(file, result._replace(output=output), failure, str)
            for output in others
            if output != shown
        )
        first = self._earlier.failed_runs(checker, paths)
        again = cache(partial(self._earlier.again, checker, paths))
        has_less_coverage = re.search(SHORTFALL, shown)
        if not has_less_coverage and all(varying.has_other_numbers(run, old) for run in runs):
            shapes = varying.shapes_that_vary(first, again())
            old = [varying.with_numbers_of(runs[0], run, shapes) for run in old]
        is_of_both = sum(map(bool, failed)) > 1 and repeats.has_no_new_line(shown, old)
        moved = repeats.new_places(result.output, old, partial(self._texts_of, len(failed) > 1))
        if is_of_both or (not moved and any(repeats.is_known_output(run, old) for run in runs)):
            return None
        if not moved and repeats.has_only_new_remarks(runs[0], shown, old, failure.reason):
            return None
        may_be_better = repeats.may_be_better(runs[0], shown, old)
        may_vary = repeats.differs_in_numbers(runs[0], old) or (may_be_better and not moved)
        if (
            may_vary
            and not has_less_coverage
            and repeats.differs_by_chance(runs[0], first, again())
        ):
            return None
        # A runner wraps or cuts a line by the length of a path, and a checkout's is longer.
        is_by_place = repeats.differs_at_paths(shown, old, self._base.repository.top)
        if (
            not moved
            and (is_by_place or self._is_inner)
            and self._fails_only_here(checker, file, old)
        ):
            return None
        has_same_ids = not any("test" in name for name in self._edited)
        lines = repeats.new_lines(shown, old, moved, has_same_ids)
        if tests := {test for run in old for test in run.by_package}:
            lines = go_packages.corrected(lines, shown, tests, moved)
        if has_less_coverage:
            lines = sorted({*lines, *coverage_rows(result.output, self._edited)})
        goes_further = repeats.goes_further(runs[0], old)
        is_hidden = goes_further and not go_order.passed_before(runs[0], old, self._base)
        return lines, may_be_better or is_hidden

    def fails_by_its_folder(self, checker: Checker, file: File) -> bool:
        """Of one that passed before: whether it fails only for being inside the main checkout."""
        return self._is_inner and self._fails_only_here(checker, file, ())

    @cached_property
    def _is_inner(self) -> bool:
        """Whether it is a worktree inside the main checkout, whose files its tests may find."""
        top = self._base.repository.top
        return not self._base.is_quick and in_main_checkout(top) in top.parents

    def _fails_only_here(self, checker: Checker, file: File, old: Sequence[Mark]) -> bool:
        """Whether today's files do as the earlier ones did, if they are in a checkout too."""
        there = self._earlier.today(checker, [file.path or Path()], self._names.renamers(file)[0])
        return bool(there) == bool(old) and all(repeats.is_known_output(run, old) for run in there)

    @cached_property
    def _edited(self) -> set[str]:
        changes = {} if self._base.is_quick else self._base.changes
        return {path.name for path in chain(*changes.items())}

    def _texts_of_edited(self, suffix: str) -> list[tuple[str, str]]:
        changes = {} if self._base.is_quick else self._base.changes
        own = (pair for pair in changes.items() if pair[0].suffix == suffix)
        return [(self._base.text(old), text_on_disk(new)) for new, old in own]

    def _texts_of(self, is_merge: bool, printed: PurePath) -> tuple[str, str] | None:
        """Before and now; empty, if it is unedited. None if its path does not tell them."""
        if (name := printed.name) not in self._edited:
            return "", ""
        own = [pair for pair in self._base.changes.items() if name in (pair[0].name, pair[1].name)]
        if printed.parent.name and (path := self._base.repository.top / printed).is_file():
            own = [pair for pair in own if path.resolve() in pair or pair[0].match(str(printed))]
        if not own:
            return "", ""
        (new, old), *others = own
        if is_merge or others or new.name != old.name:
            return None
        return self._base.text(old), text_on_disk(new)
