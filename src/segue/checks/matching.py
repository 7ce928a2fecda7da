"""Which of today's findings are those of an earlier text, though their lines have moved."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from functools import cache
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from segue.checks.checker import Result
from segue.checks.file import File, Lines
from segue.checks.finding import LAYOUT, REWRITE, UNFORMATTED, Finding
from segue.checks.kept import place_of
from segue.checks.patch import hunks
from segue.checks.run_output import (
    AFTER_REPORTS,
    ENDS_EARLY,
    HEADING,
    NO_TESTS,
    NOT_RUN,
    PLACE,
    SCRIPT,
    SHORTFALL,
    fact,
    facts_in,
    has_tests,
    may_have_ended_early,
    places_in,
    steady,
    with_plain_exit,
    without_sections,
)
from segue.ledger.records import digest
from segue.runtime.files.scanned import TOKEN

_LONGEST_HUNK = 500
_COVERAGE_SLACK = 0.1
"""Percentage points, which deleting a few tested lines may cost."""
_CUT_PATH = r"/[^\s/]{0,99}(\.\.\.|…)|(\.\.\.|…)[^\s/]{0,99}/"
_QUOTED = r"(?<!\w)(['\"`])(.{1,2000}?)\1(?!\w)|\{.{0,2000}\}"
_NUMBERED = r"\{.{0,2000}\}|\b(?=[\w+-]{0,99}\d)[\w+-]{24}[\w+/=|-]*|\b[^\W\d]*+\d\w*(?:[.,]\d\w*)*"


class Mark(Struct, frozen=True, array_like=True):
    """A finding, by hashes alone, since these are kept on disk and it may be about a secret.

    `said` is its severity, rule and message, and `text` is its line's. `gist` is `said` without
    numbers, and with the name of the function around it.
    """

    said: str
    gist: str = ""
    text: str = ""
    line: int = 0
    output: frozenset[str] | None = None
    """The lines of one that has no place, such as a failed run of tests."""
    shapes: frozenset[str] = frozenset()
    """The same, without the words and tokens that hold a digit, and what stands in braces."""
    code: tuple[str, ...] = ()
    """Tells apart those of one line: its own text with the word before it, and without."""
    size: int = 0
    """Of a block that a program would rewrite: its lines. One that has grown is new."""
    is_cut_short: bool = False
    """Of a run: whether an error kept some of its tests from running."""
    outline: str = ""
    """`gist` without what it quotes from elsewhere than its line, such as a type."""
    coverage: tuple[tuple[str, float], ...] = ()
    """Of a run: each percentage that was too low, by the rest of its line."""
    has_tests: bool = False
    """Of a run: whether a test runner has reported."""
    ends_early: bool = False
    """Of a run: whether it ran no test, or no step, after one that failed."""
    failures: int = 0
    """Of a run: as its totals count them."""
    places: frozenset[tuple[str, int]] = frozenset()
    """Of a run: the files and lines at which tests failed."""
    is_empty: bool = False
    """Of a run: whether it failed for finding no test."""


_Sign = Callable[[Mark], Hashable]

FAILURE = Mark("failure")
"""Stands for a file that its checker could not judge."""


def _hash(text: str) -> str:
    return digest(" ".join(text.split()).encode(errors="replace"))[:16]


def mark_of(file: File, result: Result, finding: Finding, renamed: Callable[[str], str]) -> Mark:
    """`renamed` gives the paths and names in a text as they were before the change."""
    said = f"{finding.severity} {finding.rule} {re.sub(PLACE, '', renamed(finding.reason))}"
    if finding.span is None:
        lines, failures = steady(renamed(result.output or finding.context))
        return Mark(
            _hash(with_plain_exit(said, failures)),
            output=frozenset(map(_hash, facts_in(lines, failures))),
            shapes=frozenset(map(_hash, facts_in(lines, failures, _NUMBERED))),
            is_cut_short=bool(re.search(NOT_RUN, result.output)),
            has_tests=has_tests(result.output),
            ends_early=bool(re.search(ENDS_EARLY, f"{finding.reason}\n{result.output}"))
            or bool(re.match(SCRIPT, finding.reason) and not has_tests(result.output)),
            failures=failures,
            is_empty=not failures and bool(re.search(NO_TESTS, result.output)),
            places=frozenset((_hash(name), at) for _, name, at in places_in(result.output)),
            coverage=tuple(map(_shortfall, re.finditer(SHORTFALL, result.output))),
        )
    text = "" if finding.rule == UNFORMATTED else renamed(file.lines.text(finding.line))
    if result.secrets and finding.needs_approval:  # Another secret is new, however alike its line.
        values = result.secrets.intersection(TOKEN.findall(file.lines.text(finding.line)))
        said += f" of_{_hash(' '.join(sorted(values)))}"
    gist = re.sub(r"\b\d+\b", "", said) + f" in {renamed(place_of(file, finding).within)}"
    start, end = finding.span
    own = re.findall(r"\w+|[^\s'\"]", file.text[start : end if end > start else start + 20][:200])
    lead = re.findall(r"\w+", file.lines.text(finding.line)[: finding.column - 1][-40:])[-1:]
    code = _hash(" ".join(lead + own)), _hash(" ".join(own))
    size = file.text.count("\n", start, end) if finding.rule in (LAYOUT, REWRITE) else 0
    outline = re.sub(_QUOTED, lambda part: part[0] if (part[2] or part[0]) in text else "", gist)
    hashes = _hash(said), _hash(gist), _hash(text)
    return Mark(*hashes, finding.line, code=code, size=size, outline=_hash(outline))


def stops(result: Result, finding: Finding) -> bool:
    """Whether it may have kept its checker from judging the rest."""
    if finding.span or finding.stops_its_tool:
        return finding.stops_its_tool
    return may_have_ended_early(f"{finding.reason}\n{result.output}")


def _shortfall(line: re.Match[str]) -> tuple[str, float]:
    return _hash(line[1] + line[3]), float(line[2])


def without_old_shortfalls(output: str, old: Sequence[Mark]) -> str:
    """Coverage that was too low before is new only if it has fallen."""

    def if_new(line: re.Match[str]) -> str:
        about, share = _shortfall(line)
        before = (was for mark in old for other, was in mark.coverage if other == about)
        return "" if any(share > was - _COVERAGE_SLACK for was in before) else line[0]

    return re.sub(SHORTFALL, if_new, output)


def line_counts(text: str) -> Counter[str]:
    """By the hash that a mark has as its `text`."""
    return Counter(map(_hash, text.splitlines()))


def may_repeat(mark: Mark, failed: Sequence[Sequence[Mark]]) -> bool:
    """Whether it is of a run, and can be compared with one of these earlier failures."""
    return mark.output is not None and any(
        mark.is_empty or not run.is_empty for runs in failed for run in runs
    )


def is_known_output(mark: Mark, old: Sequence[Mark]) -> bool:
    """Whether a run that failed before said all that this one says."""
    return any(
        other.said == mark.said and (mark.output or set()) <= (other.output or set())
        for other in old
    )


def new_places(
    output: str, old: Sequence[Mark], texts_of: Callable[[str], tuple[str, str] | None]
) -> set[int]:
    """The indexes of the lines which say that a test now fails elsewhere in its file.

    `texts_of` has a file's earlier and today's text, if it has changed. There a place is known by
    its code, and one whose code is gone may have become any other.
    """
    found, places = set[int](), [*places_in(output)]
    for name in {name for _, name, _ in places}:
        if not (texts := texts_of(name)):
            continue
        key, (had, has) = _hash(name), map(_code_by_line, texts)
        before = {had.get(at, at) for mark in old for own, at in mark.places if own == key}
        now = {n: has.get(at, at) for n, own, at in places if own == name}
        gone = before.intersection(Counter(had.values()) - Counter(has.values()))
        new = {*now.values()} - before
        if before - gone - {*now.values()} and len(new) > len(gone):
            found.update(n for n, place in now.items() if place in new)
    return found


def _code_by_line(text: str) -> dict[int, str]:
    """With the line above, if that opens its block: many may be `t.Fatal("wrong")`."""
    lines = ["", *(line.strip() for line in text.splitlines())]
    return {
        n: (above if above.endswith("{") else "") + line
        for n, (above, line) in enumerate(pairwise(lines), 1)
    }


def goes_further(mark: Mark, old: Sequence[Mark]) -> bool:
    """Whether a run reaches tests that an error, a failure or a script's step had kept back."""
    said = mark.output or frozenset()
    mended = (run for run in old if not _facts_of([run]) <= said)
    return not mark.is_cut_short and (
        any(run.is_cut_short for run in old)
        or any(run.ends_early or (mark.has_tests and not run.has_tests) for run in mended)
    )


def may_be_better(mark: Mark, output: str, old: Sequence[Mark]) -> bool:
    """Whether old lines have given way to new ones, which are about no other test.

    A test may now reach its next fault, and a size may be too large by less.
    """
    known = _facts_of(old)
    if mark.is_cut_short or known <= (mark.output or set()):
        return False
    if (is_by_numbers := differs_in_numbers(mark, old)) and not mark.has_tests:
        return True
    is_in_test, new = False, 0
    for line, whole in zip(steady(output)[0], without_sections(output).splitlines(), strict=True):
        is_heading = bool(re.match(HEADING, whole))
        is_in_test = is_heading or (is_in_test and not re.match(AFTER_REPORTS, whole))
        if line and _hash(fact(line, 0)) not in known:
            if is_heading or not (is_in_test or is_by_numbers):
                return False
            new += 1
    return bool(new) and max(run.failures for run in old) >= mark.failures


def differs_by_chance(mark: Mark, old: Sequence[Mark], again: Sequence[Mark]) -> bool:
    """Whether it differs from the earlier runs as these do when they run `again`."""
    if differs_in_numbers(mark, old):
        first, second = ({(run.output, run.places) for run in runs} for runs in (old, again))
        return first != second
    known = _facts_of(old)
    return bool(again) and known - (mark.output or set()) <= known - _facts_of(again)


def differs_in_numbers(mark: Mark, old: Sequence[Mark]) -> bool:
    """Whether a run that failed before said all that this one says, but for its numbers."""
    return any(other.said == mark.said and mark.shapes <= other.shapes for other in old)


def differs_at_paths(output: str, old: Sequence[Mark], top: Path) -> bool:
    """Whether each line that no earlier run printed has a path of the project, or a cut one."""
    known, lines = _facts_of(old), zip(steady(output)[0], output.splitlines(), strict=True)
    new = [whole for line, whole in lines if line and _hash(fact(line, 0)) not in known]
    return bool(new) and all(str(top) in line or re.search(_CUT_PATH, line) for line in new)


def has_no_new_line(output: str, old: Sequence[Mark]) -> bool:
    """Whether a run printed something, and one of the earlier runs each line, however often."""
    facts = {_hash(fact(line, 0)) for line in steady(output)[0] if line}
    return bool(facts) and facts <= _facts_of(old)


def _facts_of(runs: Sequence[Mark]) -> frozenset[str]:
    return frozenset[str]().union(*(mark.output or () for mark in runs))


def new_lines(output: str, old: Sequence[Mark], also: Set[int]) -> list[int]:
    """The indexes of the lines that no earlier run printed, and of what follows up to an old one.

    If none is new, those that it prints more often. Each comes with the heading of its test, and
    a new heading with its whole report.
    """
    known = _facts_of(old)
    lines, _ = steady(output)
    counts = Counter(filter(None, lines))
    more = {line for line, times in counts.items() if _hash(fact(line, times - 1)) not in known}
    starts = {line for line in more if _hash(fact(line, 0)) not in known} or more
    found, heading, is_new, is_new_test = list[int](), list[int](), False, False
    wholes = without_sections(output).splitlines()
    for n, (line, whole) in enumerate(zip(lines, wholes, strict=True)):
        goes_on = line in more if line else not re.match(HEADING, whole)
        is_new = line in starts or (is_new and goes_on)
        if re.match(AFTER_REPORTS, whole):
            heading, is_new_test = [], False
        elif re.match(HEADING, whole):
            heading, is_new_test = [] if is_new else [n], line in starts
        if (is_new or n in also or (is_new_test and line)) and whole.strip():
            found += *heading, n
            heading = []
    return found


def matched(
    new: Mapping[int, Mark], old: Sequence[Mark], before: str, now: str
) -> tuple[set[int], Sequence[Mark]]:
    """The keys of those that are old, by the surest sign first; and the old ones left over."""
    place = _Places(before, now)
    edited_to = cache(place.edited_to)

    def in_function(mark: Mark) -> Hashable:
        return mark.said, mark.gist, mark.text

    def on_edited_line(n: int) -> tuple[_Sign, _Sign]:
        return (
            lambda mark: (mark.gist, mark.code[n:], edited_to(mark.line)),
            lambda mark: (mark.gist, mark.code[n:], mark.line),
        )

    signs: list[tuple[_Sign, _Sign]] = [
        (
            lambda mark: (in_function(mark), place.of_old(mark.line)),
            lambda mark: (in_function(mark), place.of_new(mark.line)),
        ),
        (in_function, in_function),
        *map(on_edited_line, range(3)),
        (
            lambda mark: (mark.outline, mark.text, mark.code, place.of_old(mark.line)),
            lambda mark: (mark.outline, mark.text, mark.code, place.of_new(mark.line)),
        ),
    ]
    found = set[int]()
    for of_old, of_new in signs:
        waiting, rest = defaultdict(list), [new[key] for key in new.keys() - found]
        sought = {mark.gist for mark in rest} | {mark.text for mark in rest}
        for mark in old:
            waiting[of_old(mark) if {mark.gist, mark.text} & sought else None].append(mark)
        for key, mark in new.items():
            like = None if key in found else waiting.get(of_new(mark))
            if like and mark.size <= like[-1].size:
                like.pop()
                found.add(key)
        old = [mark for like in waiting.values() for mark in like]
    return found, old


class _Places:
    """Gives an old line and a new one the same place if they are one, or in one hunk."""

    def __init__(self, before: str, now: str) -> None:
        lines, growth = Lines(before), 0
        self._before, self._now = lines, Lines(now)
        self._old: list[int] = []
        self._new: list[int] = []
        for hunk in hunks(before, now):
            first = lines.position(hunk.start)[0]
            taken, given = (
                len(before[hunk.start : hunk.end].splitlines()),
                len(hunk.text.splitlines()),
            )
            self._old += first, first + taken
            self._new += first + growth, first + growth + given
            growth += given - taken

    def edited_to(self, line: int) -> int | None:
        """The line of its hunk that is most like an old one, if any is like it."""
        from difflib import get_close_matches

        part, _ = self.of_old(line)
        hunk = range(*self._new[part - 1 : part + 1]) if part % 2 else range(0)
        numbers = {self._now.text(n).strip()[:200]: n for n in reversed(hunk[:_LONGEST_HUNK])}
        like = get_close_matches(self._before.text(line).strip()[:200], numbers, 1, 0.5)
        return numbers[like[0]] if like else None

    def of_old(self, line: int) -> tuple[int, int]:
        return _place(self._old, line)

    def of_new(self, line: int) -> tuple[int, int]:
        return _place(self._new, line)


def _place(bounds: list[int], line: int) -> tuple[int, int]:
    """The part of the text that holds it, of which the odd ones are hunks; and its line there."""
    part = bisect_right(bounds, line)
    return part, 0 if part % 2 else line - (bounds[part - 1] if part else 0)
