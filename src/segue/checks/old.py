"""Tells the findings that were there before a change from those that it caused."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import starmap
from pathlib import Path

from msgspec.structs import replace

from segue.checks.base import Base
from segue.checks.checker import Checker, Judged, Result, TimedOut
from segue.checks.comparison import FAILED_BEFORE, WHOLE_FILE, Comparison
from segue.checks.earlier import STOPPED
from segue.checks.file import File
from segue.checks.finding import FAILED_SO_BEFORE, OLD_FAILURES, Finding
from segue.checks.obstacles import Obstacles
from segue.checks.repository import SNAPSHOT
from segue.checks.run_output import NOT_RUN
from segue.checks.uncommitted import Uncommitted
from segue.runtime.files.workspace import Workspace

_FAILED_BEFORE = "It failed before too: leave the old failures."
_MAY_BE_OLD = (
    "It may be older than the change. If so, and it is not your task, leave it and say so."
)
_ALONE = (
    "Earlier, unfinished work is in its way: leave that. In a copy without it, your change "
    "causes this. If it needs that work, say so."
)
_NOT_RUN = "the tests that `{}` does not run: they do not build or load, as before"
_SKIPS = "the code that {} skips because of an old error"
_MISSING = (
    r"(?:Cannot find (?:module|package)|No module named|cannot import name '\w+' from"
    r"|AttributeError: module|The requested module) '([^'\n]+)'"
    r"|require\(\) of ES Module \S*/node_modules/((?:@[^/]+/)?[^/]+)"
)
"""Says that a package does not load, or lacks a name."""
_CONFLICT = r"(?m)^<{7} .*\n(?:(?!<{7} ).*\n)*?={7}\r?$"
_UPGRADED = "which findings of {} are old: the change has replaced {}"
_MOST_NAMED = 5


class Old:
    """`reconfigured` names the checkers whose settings may differ in the `base`."""

    def __init__(self, turn: Workspace, base: Base) -> None:
        self._turn, self.base = turn, base
        self.uncommitted = Uncommitted(base)
        self.reconfigured: set[str] = set()
        self.doubts: list[str] = []

    @cached_property
    def _sides(self) -> list[Comparison]:
        sides = [
            Comparison(self._turn, side, self.reconfigured, self.doubts) for side in self.base.sides
        ]
        for side in sides:
            side.sides = sides
        return sides

    @cached_property
    def _replaced(self) -> dict[str, set[str]]:
        from segue.checks.dependencies import replaced

        return replaced(self.base)

    def is_upgraded(self, checker: Checker) -> bool:
        """Whether the change has replaced a package on which its findings rest."""
        return not self.base.is_quick and any(starmap(checker.outside.uses, self._replaced.items()))

    def _upgraded_for(self, checker: Checker) -> list[str]:
        """If its findings rest on a replaced package of which there is no copy: all of those."""
        if not self.is_upgraded(checker):
            return []
        from segue.checks.dependencies import beyond_comparing

        names = beyond_comparing(self.base, self._replaced)
        is_used = any(starmap(checker.outside.uses, names.items()))
        return sorted(set[str]().union(*names.values())) if is_used else []

    def _misses_a_package(self, result: Result) -> bool:
        """Whether a run fails for want of one that the change has replaced, or of a part of it."""
        missed = {"".join(name).lower() for name in re.findall(_MISSING, result.output)}
        missed |= {name.partition(".")[0].replace("_", "-") for name in missed}
        return any(missed & names for names in self._replaced.values())

    def _is_a_person_s(self, file: File, finding: Finding) -> bool:
        return bool(finding.span) and file.lines.text(finding.line) in self.uncommitted.lines(file)

    def may_stay(self, checker: Checker, path: Path, old: bytes | None, new: bytes | None) -> bool:
        """Whether a command's write is to a new or changed file, and over no person's line."""
        is_untouched = old is not None and self.committed(path) == old
        if is_untouched or self.uncommitted.is_edited_between(path, old or b"", new or b""):
            self.doubts.append(f"what {checker.name} wrote over earlier work: that was put back")
            return False
        return True

    def has_new_conflict(self, path: Path, text: str) -> bool:
        """A formatter may take git's markers for text, and rewrite them."""

        def look() -> bool:
            ours = self.base.sides[0]
            had = ours.text(ours.earlier(path))
            return not re.search(_CONFLICT, had) and bool(had or self.base.repository.merging())

        key = f"conflict:{self._turn.project.stored(path)}"
        return bool(re.search(_CONFLICT, text) and self._turn.observe(key, look))

    def failure_of(self, checker: Checker, paths: list[Path], cause: str) -> str:
        """Why a checker failed. Empty if only a person's unfinished work makes it fail."""

        def look() -> tuple[str, bool]:
            from segue.checks.alone import caused

            return caused(self._turn, self.base, checker, paths)

        if self.base.is_quick or not self.base.revision.startswith(SNAPSHOT):
            return cause
        said, gets_through = self._turn.observe(f"alone:{checker.name}", look)
        if gets_through:
            self.doubts.append(f"what {checker.name} would say: earlier, unfinished work stops it")
        if said or gets_through:
            return said and f"{_ALONE} {said}"
        is_old = self._turn.observe(
            f"failed:{checker.name}", partial(self._failed_so, checker, paths, cause)
        )
        return f"{FAILED_SO_BEFORE}{cause}" if is_old else cause

    def timeout_of(self, checker: Checker, paths: list[Path], cause: str) -> str:
        """A person's unfinished work may keep a test from ending."""

        def look() -> bool:
            if not (checker.reads in ("disk", "project") and self.base.at_its_commit):
                return False
            return isinstance(self._sides[0].earlier_failure(checker, paths), TimedOut)

        is_at_stop = not self.base.is_quick and self.base.revision.startswith(SNAPSHOT)
        is_old = is_at_stop and self._turn.observe(f"timeout:{checker.name}", look)
        return f"{FAILED_SO_BEFORE}{cause}" if is_old else cause

    def _failed_so(self, checker: Checker, paths: list[Path], cause: str) -> bool:
        """On the earlier files, which are judged with today's settings and packages."""
        from segue.checks import installed

        if checker.reads not in ("disk", "project"):  # It is no program, and has only today's code.
            return False
        settings = self._turn.project.settings_file.resolve()
        if settings in self.base.changes or not installed.saved(self.base.repository).is_as_today():
            return False
        return self._sides[0].has_failed_with(checker, paths, cause)

    def committed(self, path: Path) -> bytes | None:
        return self.base.content(self.base.earlier(path))

    def at_commit(self, path: Path) -> bytes | None:
        """For a snapshot: a file's bytes before a person's uncommitted work."""
        return (self.base.at_its_commit or self.base).content(self.base.earlier(path))

    def without(
        self, run: str, checker: Checker, judged: Judged, results: list[Result]
    ) -> list[Result]:
        """`results` with the old findings only counted. `judged` has them as the checker gave them.

        Only which ones those were is recorded, for a replay.
        """
        look = partial(self._compared, checker, judged)
        indexes, doubts, new_lines, held, alone, *hidden = self._turn.observe(f"old:{run}", look)
        self.doubts += doubts
        changed = [[*result.findings] for result in results]
        for number, n, *news in new_lines:
            changed[number][n] = _with_new_output(changed[number][n], results[number], *news)
        for number, n in held:
            changed[number][n] = _asked(changed[number][n])
        for (file, _), findings in zip(judged, changed, strict=True):
            if findings and file.path and self.has_new_conflict(file.path, file.text):
                findings[:] = map(_behind_a_conflict, findings)
        for number, n in hidden:
            changed[number][n] = _perhaps_old(changed[number][n])
        rest = [
            self._counted(checker, result._replace(findings=findings), set(old))
            for result, findings, old in zip(results, changed, indexes, strict=True)
        ]
        if _SKIPS.format(checker.name) in self.doubts and not any(own.findings for own in rest):
            self.doubts[:] = [one for one in self.doubts if one != STOPPED.format(checker.name)]
        if alone:
            number, said, is_certain = alone
            entry = judged[number][0].unplaced("failed", _ALONE, said)
            entry = replace(entry, may_be_old=not is_certain, needs_approval=True)
            rest[number] = rest[number]._replace(findings=[entry, *rest[number].findings])
        return rest

    def _compared(self, checker: Checker, judged: Judged) -> list[object]:
        """What `without` records. A finding is given by its result's index and its own."""
        known = len(self.doubts)
        by_side = [side.old_among(checker, judged) for side in self._sides]
        found = [set[int]().union(*old) for old in zip(*by_side, strict=True)]
        ours = self._sides[0]
        hidden, new_lines = [*ours.maybe_hidden(checker, judged)], ours.new_lines
        obstacles = Obstacles(self._turn, self.base, ours, self.uncommitted)
        alone = obstacles.behind(checker, judged, found)
        if (any(found) or new_lines) and (names := self._upgraded_for(checker)):
            undated = self._taken_from(found, checker, judged)
            undated += [(number, n) for number, n, _, was_hidden in new_lines if was_hidden]
            doubtful = (at for at in undated if not self._misses_a_package(judged[at[0]][1]))
            hidden, new_lines = sorted({*hidden, *doubtful}), []
            shown = ", ".join(names[:_MOST_NAMED]) + (" and more" if names[_MOST_NAMED:] else "")
            # The earlier files have failed with today's packages, which says nothing of before.
            untrue = FAILED_BEFORE.format(checker.name)
            self.doubts[known:] = [doubt for doubt in self.doubts[known:] if doubt != untrue]
            self.doubts.append(_UPGRADED.format(checker.name, shown))
        else:
            alone = alone or obstacles.once_mended(checker, judged, found)
        held = [
            (number, n)
            for number, (file, result) in enumerate(judged)
            for n, fix in enumerate(result.findings)
            if fix.is_pending and n not in found[number]
            if self.uncommitted.is_edited_by(file, fix) or ours.may_be_old(checker, file, fix)
        ]
        runs = (result.output for (_, result), old in zip(judged, found, strict=True) if old)
        if any(re.search(NOT_RUN, output) for output in runs):
            self.doubts.append(_NOT_RUN.format(checker.name))
        return [[*map(sorted, found)], self.doubts[known:], new_lines, held, alone, *hidden]

    def _taken_from(
        self, old: list[set[int]], checker: Checker, judged: Judged
    ) -> list[tuple[int, int]]:
        """Take from `old` all that is on no person's line, unless only their work fails a run."""
        from segue.checks import alone

        taken = [
            (number, n)
            for number, (file, result) in enumerate(judged)
            for n in sorted(old[number] - {WHOLE_FILE})
            if not self._is_a_person_s(file, result.findings[n])
        ]
        paths = [path for file, _ in judged if (path := file.path)]
        is_of_run = any(not judged[number][1].findings[n].span for number, n in taken)
        if is_of_run and alone.passes(self._turn, self.base, checker, paths):
            return []
        for number, n in taken:
            old[number].remove(n)
        return taken

    def _counted(self, checker: Checker, result: Result, old: set[int]) -> Result:
        """With a count in place of the `old`, and a doubt about what those may hide."""
        gone = [finding for n, finding in enumerate(result.findings) if n in old]
        if any(finding.stops_its_tool for finding in gone):
            self.doubts.append(_SKIPS.format(checker.name))
        elif _NOT_RUN.format(checker.name) not in self.doubts and not all(one.span for one in gone):
            self.doubts.append(f"`{checker.name}` {OLD_FAILURES}")
        if failure := WHOLE_FILE in old and result.failure:
            self.doubts.append(f"{failure.path}: {checker.name} cannot judge it, as before")
            result = result._replace(failure=None, complete=False)
        if number := sum(finding.verdict != "SKIP" for finding in gone):
            result = result._replace(counts={**result.counts, "old": number}, complete=False)
        new = [finding for n, finding in enumerate(result.findings) if n not in old]
        return result._replace(findings=new)


@contextmanager
def for_options(turn: Workspace, options: Mapping[str, str]) -> Iterator[Old]:
    """For those of a `check` with `--changed`."""
    with Base(turn.project, options["changed"], "quick" in options) as base:
        yield Old(turn, base)


def _asked(fix: Finding) -> Finding:
    """With no fix to choose, since an agent may `decide` unasked."""
    reason = (
        f"{fix.reason.removesuffix('.')}. Its fix would edit earlier, perhaps uncommitted work."
    )
    asked = replace(fix, verdict="REVIEW", reason=reason, candidates=fix.candidates[-1:])
    return asked if fix.is_pending else fix


def _behind_a_conflict(finding: Finding) -> Finding:
    reason = f"{finding.reason.removesuffix('.')}. Resolve the file's merge conflict first."
    has_fix = finding.is_open and finding.candidates[1:]
    return (
        replace(finding, reason=reason, candidates=finding.candidates[-1:]) if has_fix else finding
    )


def _perhaps_old(finding: Finding) -> Finding:
    if finding.verdict == "SKIP":
        return finding
    reason = f"{finding.reason.removesuffix('.')}. {_MAY_BE_OLD}"
    return replace(finding, verdict="REVIEW", reason=reason, may_be_old=True)


def _with_new_output(
    failure: Finding, result: Result, numbers: list[int], was_hidden: bool = False
) -> Finding:
    new = result.quoted(numbers)
    said = f"{failure.reason} {_MAY_BE_OLD if was_hidden else _FAILED_BEFORE}"
    reason = f"{said} New in its output:" if new else said
    return replace(failure, reason=reason, new_output=new, may_be_old=was_hidden)
