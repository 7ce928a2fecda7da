"""Decides whether a person's uncommitted work hides from a checker what the change causes."""

import re
from typing import NamedTuple

from segue.checks import renames
from segue.checks.base import Base, text_on_disk
from segue.checks.checker import Checker, Judged, Result
from segue.checks.comparison import WHOLE_FILE, Comparison
from segue.checks.decoding import is_binary
from segue.checks.file import File
from segue.checks.finding import UNFORMATTED
from segue.checks.marks import stops, subjects
from segue.checks.uncommitted import Uncommitted
from segue.runtime.files.workspace import Workspace

_LEFT_OUT = "the tests that an uncommitted `.only` leaves out"


class Hidden(NamedTuple):
    number: int
    """Of the result that it goes with."""
    said: str
    is_certain: bool
    """Whether the real run has something new too."""


class Obstacles:
    """`ours` has compared the findings with the `base`, or with our side of its merge."""

    def __init__(
        self, turn: Workspace, base: Base, ours: Comparison, uncommitted: Uncommitted
    ) -> None:
        self._turn, self._base, self._ours, self._uncommitted = turn, base, ours, uncommitted

    def behind(self, checker: Checker, judged: Judged, old: list[set[int]]) -> Hidden | None:
        """What the change causes behind a person's error, which stops the checker or covers others.

        One that stops it may take other words beside the change, as an open bracket does. If the
        change alone causes no such error, it is added to the `old`.
        """
        stopped, new = set[int](), list[tuple[int, int]]()
        for number, (file, result) in enumerate(judged):
            if (
                WHOLE_FILE in old[number]
                or any(stops(result, one) for one in result.findings)
                or (
                    checker.name in self._ours.reconfigured
                    and self._is_left_unformatted(file, result)
                )
            ):
                stopped.add(number)
            for n, finding in enumerate(result.findings):
                if finding.is_open and n not in old[number]:
                    if not (stops(result, finding) and self._ours.was_stopped(checker)):
                        return None  # It sends the agent back anyway.
                    new.append((number, n))
        if self._base.is_quick or not self._base.at_its_commit:
            return None
        if any(self._misses_a_name(judged[number][1], number, n) for number, n in new):
            return None
        about, has_focus = None, checker.reads == "project" and self._uncommitted.has_focus
        if not (stopped or has_focus):
            if not (covering := self._ours.covering(checker, judged, old)):
                return None
            stopped, about = {*covering}, set[str]().union(*covering.values())
        from segue.checks.alone import caused

        due = range(len(judged)) if checker.reads == "project" else sorted(stopped)
        paths = [path for number in due if (path := judged[number][0].path)]
        said, gets_through = caused(self._turn, self._base, checker, paths, about)
        if has_focus and not (said or gets_through):
            self._ours.doubts.append(_LEFT_OUT)
        if new and not gets_through:
            return None
        for number, n in new:
            old[number].add(n)
        return Hidden(due[0], said, bool(new)) if said else None

    def once_mended(self, checker: Checker, judged: Judged, old: list[set[int]]) -> Hidden | None:
        """The change has mended a person's error, so the tests that now run may have failed before.

        Not those that it fails without their work. Then the run is added to the `old`.
        """
        ours, base = self._ours, self._base
        runs = [(number, n, lines) for number, n, lines, unsure in ours.new_lines if unsure]
        was_stopped = ours.was_stopped(checker) or ours.ended_early(checker)
        if base.is_quick or not (runs and was_stopped and base.at_its_commit):
            return None
        from segue.checks.alone import caused

        (number, n, lines), *_ = runs
        about = subjects(result := judged[number][1], result.findings[n], lines)
        paths = [path for file, _ in judged if (path := file.path)]
        if not (said := caused(self._turn, base, checker, paths, about, only_sure=True)[0]):
            return None
        old[number].add(n)
        return Hidden(number, said, True)

    def _is_left_unformatted(self, file: File, result: Result) -> bool:
        """Whether a person's lines may hide that new settings want another layout of the file."""
        is_asked = any(finding.rule == UNFORMATTED for finding in result.findings)
        return is_asked and bool(self._uncommitted.lines(file))

    def _misses_a_name(self, result: Result, number: int, n: int) -> bool:
        """Whether what is new in a finding holds a name that the change has taken away."""
        news = (lines for *at, lines, _ in self._ours.new_lines if at == [number, n])
        said = f"{result.findings[n].reason} {result.quoted(next(news, ()))}"
        edited = (
            pair
            for pair in self._base.changes.items()
            if not (pair[0].is_file() and is_binary(pair[0]))
        )
        texts = [(self._base.text(old), text_on_disk(new)) for new, old in edited]
        before, now = ("\n".join(pair[side] for pair in texts) for side in (0, 1))
        return not renames.removed(before, now).isdisjoint(re.findall(r"\w+", said))
