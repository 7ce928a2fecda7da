"""How the output of a failed run differs from that of the earlier ones."""

import re
from collections import Counter
from collections.abc import Callable, Sequence, Set
from itertools import pairwise
from pathlib import Path, PurePath

from segue.checks.marks import Mark, hashed, shape_of, shortfall
from segue.checks.run_output import (
    AFTER_REPORTS,
    HEADING,
    HOLDS_BACK_LOGS,
    OWN_SIGN_OF_FAILURE,
    SHORTFALL,
    SIGN_OF_FAILURE,
    case_in,
    fact,
    fails_only_by_tests,
    places_in,
    steady,
    without_sections,
)

_COVERAGE_SLACK = 0.1
"""Percentage points, which deleting a few tested lines may cost."""
_INDENTS_ITS_REPORT = r" *--- FAIL: (?!Example)"
"""A test of Go's. Any other line after it is a later test's."""
_HELPER = r"(?m)^[ \t]*+(.+)\n\s*+(?:\w+\.Helper\(\)|__tracebackhide__\b)"
"""The first line of a function that Go or pytest leaves out of a failure's place."""
_PART_OF_A_TITLE = r"  \d+\) "
"""Mocha's, on a line of its own."""
_MOCHA_S_CALL = r" {6}at "
"""The last ends its report. What tests have written to standard error follows the last report."""
_CUT_PATH = r"/[^\s/]{0,99}(\.\.\.|…)|(\.\.\.|…)[^\s/]{0,99}/"


def without_old_shortfalls(output: str, old: Sequence[Mark]) -> str:
    """Coverage that was too low before is new only if it has fallen."""

    def if_new(line: re.Match[str]) -> str:
        about, share = shortfall(line)
        before = (was for mark in old for other, was in mark.coverage if other == about)
        return "" if any(share > was - _COVERAGE_SLACK for was in before) else line[0]

    return re.sub(SHORTFALL, if_new, output)


def may_repeat(mark: Mark, failed: Sequence[Sequence[Mark]]) -> bool:
    """Whether a run can be compared with one of these earlier failures."""
    return any(mark.is_empty or not run.is_empty for runs in failed for run in runs)


def ends_sooner(mark: Mark, failed: Sequence[Sequence[Mark]]) -> bool:
    """Whether its tests came to their end before, and now do not, though it may not say why."""
    return not mark.has_totals and all(run.has_totals for runs in failed for run in runs)


def is_known_output(mark: Mark, old: Sequence[Mark]) -> bool:
    """Whether a run that failed before said all that this one says."""
    return any(
        other.said == mark.said and (mark.output or set()) <= (other.output or set())
        for other in old
    )


def are_no_worse(runs: Sequence[Mark], old: Sequence[Mark]) -> bool:
    """Of the same code: whether the same tests fail, by their totals and their places."""
    return 0 < len(runs) == len(old) and all(
        run.failures
        and (run.failures, run.is_cut_short) == (other.failures, other.is_cut_short)
        and run.passes >= other.passes
        and run.places <= other.places
        and len(run.coverage) <= len(other.coverage)
        for run, other in zip(runs, old, strict=True)
    )


def new_places(
    output: str, old: Sequence[Mark], texts_of: Callable[[PurePath], tuple[str, str] | None]
) -> set[int]:
    """The indexes of the lines which say that a test now fails elsewhere in a file.

    `texts_of` has a file's earlier and today's text, if it has changed. There a place is known by
    its code, and one whose code is gone may have become any other.
    """
    found, places = set[int](), [*places_in(output)]
    paths = {path for _, path, _ in places}
    for name in {path.name for path in paths}:
        texts, *others = {texts_of(path) for path in paths if path.name == name}
        if others or not texts or _has_other_helpers(*texts):
            continue
        key, (had, has) = hashed(name), map(_code_by_line, texts)
        before = {had.get(at, at) for mark in old for own, at in mark.places if own == key}
        now = {n: has.get(at, at) for n, own, at in places if own.name == name}
        gone = before.intersection(Counter(had.values()) - Counter(has.values()))
        new = {*now.values()} - before
        if before - gone - {*now.values()} and len(new) > len(gone):
            found.update(n for n, place in now.items() if place in new)
    return found


def _has_other_helpers(had: str, has: str) -> bool:
    """Whether a function's failures are now told at its caller, or no longer."""
    before, now = ({*re.findall(_HELPER, text)} for text in (had, has))
    return any(head in had and head in has for head in before ^ now)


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
    # With fewer tests that pass, or none that it reports, it has ended sooner.
    has_begun = mark.has_tests or mark.passes
    reached = (run for run in old if run.passes <= mark.passes and (has_begun or not run.has_tests))
    mended = (run for run in reached if not _facts_of([run]) <= said)
    return not mark.is_cut_short and (
        any(run.is_cut_short for run in old)
        or any(run.ends_early or (mark.has_tests and not run.has_tests) for run in mended)
    )


def may_be_better(mark: Mark, output: str, old: Sequence[Mark]) -> bool:
    """Whether old lines have given way to new ones, which are about no other test.

    A test may now reach its next fault, and a size may be too large by less. One of pytest's ends
    at its first fault, so more lines about it may only quote more.
    """
    known, is_of_pytest = _facts_of(old), re.search(r"(?m)^E   ", output)
    if mark.is_cut_short or (known <= (mark.output or set()) and not is_of_pytest):
        return False
    if (is_by_numbers := differs_in_numbers(mark, old)) and not mark.has_tests:
        return True
    is_in_test, new = False, 0
    for line, whole in zip(steady(output)[0], without_sections(output).splitlines(), strict=True):
        is_heading = bool(re.match(HEADING, whole))
        is_in_test = is_heading or (is_in_test and not re.match(AFTER_REPORTS, whole))
        if line and hashed(fact(line, 0)) not in known:
            if is_heading or not (is_in_test or is_by_numbers):
                return False
            new += 1
    return bool(new) and max(run.failures for run in old) >= mark.failures


def has_only_new_remarks(mark: Mark, output: str, old: Sequence[Mark], reason: str) -> bool:
    """Whether a runner has only added lines outside its reports, which tell of no failure."""
    alike = [run for run in old if run.has_tests and run.said == mark.said]
    if not (alike and _facts_of(alike) <= (mark.output or set())):
        return False
    if mark.failures > max(run.failures for run in alike) or not fails_only_by_tests(
        reason, output
    ):
        return False
    has_logs = not (mark.is_cut_short or re.match(HOLDS_BACK_LOGS, reason))
    sign, lines = OWN_SIGN_OF_FAILURE if has_logs else SIGN_OF_FAILURE, output.splitlines()
    new = (lines[n] for n in new_lines(output, old, set()))
    return not any(re.match(HEADING, line) or re.search(sign, line) for line in new)


def differs_by_chance(mark: Mark, old: Sequence[Mark], again: Sequence[Mark]) -> bool:
    """Whether its places or its words differ from the earlier ones, as they do if run `again`."""
    if differs_in_numbers(mark, old):
        return {run.places for run in old} != {run.places for run in again}
    if len(mark.places) > max(len(run.places) for run in (*old, *again)):
        return False
    # Numbers that vary do not account for other words.
    views = (_facts_of, _shapes_of) if again else ()
    lost = [(view(old) - view([mark]), view(old) - view(again)) for view in views]
    return bool(lost) and all(gone and gone <= varying for gone, varying in lost)


def differs_in_numbers(mark: Mark, old: Sequence[Mark]) -> bool:
    """Whether a run that failed before said all that this one says, but for its numbers."""
    return any(other.said == mark.said and mark.shapes <= other.shapes for other in old)


def differs_at_paths(output: str, old: Sequence[Mark], top: Path) -> bool:
    """Whether each line that no earlier run printed has a path of the project, or a cut one."""
    known, lines = _facts_of(old), zip(steady(output)[0], output.splitlines(), strict=True)
    new = [whole for line, whole in lines if line and hashed(fact(line, 0)) not in known]
    return bool(new) and all(str(top) in line or re.search(_CUT_PATH, line) for line in new)


def has_no_new_line(output: str, old: Sequence[Mark]) -> bool:
    """Whether a run printed something, and one of the earlier runs each line, however often."""
    facts = {hashed(fact(line, 0)) for line in steady(output)[0] if line}
    return bool(facts) and facts <= _facts_of(old)


def _facts_of(runs: Sequence[Mark]) -> frozenset[str]:
    return frozenset[str]().union(*(mark.output or () for mark in runs))


def _shapes_of(runs: Sequence[Mark]) -> frozenset[str]:
    return frozenset[str]().union(*(mark.shapes for mark in runs))


def new_lines(
    output: str, old: Sequence[Mark], also: Set[int], has_same_ids: bool = False
) -> list[int]:
    """The indexes of the lines that no earlier run printed, and of what follows up to an old one.

    If none is new, those that it prints more often. Each comes with the heading of its test, and
    a new heading with its whole report. If it `has_same_ids`, a case that failed before is known.
    """
    known = _facts_of(old)
    cases = {case for run in old for case in run.cases} if has_same_ids else set()
    lines, _ = steady(output)
    counts = Counter(filter(None, lines))
    more = {line for line, times in counts.items() if hashed(fact(line, times - 1)) not in known}
    starts = {line for line in more if hashed(fact(line, 0)) not in known} or more
    wholes = without_sections(output).splitlines()
    headings = {line for line, whole in zip(lines, wholes, strict=True) if re.match(HEADING, whole)}
    if starts & headings and not also:  # At the same place, numbers may differ by chance.
        shapes = _shapes_of(old)
        starts = {line for line in starts if line in headings or shape_of(line) not in shapes}
    elif not starts & headings:  # Another package's test may have the name of an old one.
        starts |= more & headings
    found, heading, is_new, is_new_test = list[int](), list[int](), False, False
    is_indented = is_in_title = False
    for n, (line, whole) in enumerate(zip(lines, wholes, strict=True)):
        goes_on = line in more if line else not re.match(HEADING, whole)
        if re.match(_PART_OF_A_TITLE, whole):  # An old test's suite may be that of a new one.
            goes_on = goes_on and is_in_title
        case = case_in(whole) if cases and line in more else ""
        is_first = hashed(case) not in cases if case else line in starts
        is_new = is_first or (is_new and goes_on and not case)
        if re.match(HEADING, whole) and not re.match(AFTER_REPORTS, whole):
            suites = heading if is_in_title else []
            found += suites * is_new
            heading, is_new_test = [] if is_new else [*suites, n], is_first
            is_indented = bool(re.match(_INDENTS_ITS_REPORT, whole))
        elif re.match(AFTER_REPORTS, whole):
            heading, is_new_test = [], False
        elif (is_indented and whole[:1].strip()) or (
            not whole and re.match(_MOCHA_S_CALL, wholes[n - 1])
        ):
            heading = []
        if (is_new or n in also or (is_new_test and line)) and whole.strip():
            found += *heading, n
            heading = []
        is_in_title = bool(re.match(_PART_OF_A_TITLE, whole))
    return found
