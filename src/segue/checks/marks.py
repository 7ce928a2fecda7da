"""What is kept of a finding, so that it can be known again after a change."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from segue.checks.checker import Result
from segue.checks.file import File
from segue.checks.finding import LAYOUT, REWRITE, UNFORMATTED, Finding
from segue.checks.go_packages import Test, failed_tests
from segue.checks.kept import place_of
from segue.checks.run_output import (
    ENDS_EARLY,
    GO_ROW,
    HEADING,
    NO_TESTS,
    NOT_RUN,
    PLACE,
    SCRIPT,
    SHORTFALL,
    TOTALS,
    case_in,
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

_QUOTED = r"(?<!\w)(['\"`])(.{1,2000}?)\1(?!\w)|\{.{0,2000}\}|(?: contains \S+\.\w+)+"
"""`go vet` names types without quotes."""
_NUMBERED = r"\{.{0,2000}\}|\b(?=[\w+-]{0,99}\d)[\w+-]{24}[\w+/=|-]*|\b[^\W\d]*+\d\w*(?:[.,]\d\w*)*"
_LONGEST_BLOCK = 5000
"""Characters."""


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
    cases: frozenset[str] = frozenset()
    """Of a run: the cases of pytest's that failed."""
    passes: int = 0
    """Of a run: as its totals count them."""
    unnumbered: "Mark | None" = None
    """Of a run: the same `without_rows`, if it numbers any."""
    severity: str = ""
    go_tests: frozenset[str] = frozenset()
    """Of a run that has Go's tests in their order: those that failed."""
    numbered: frozenset[tuple[str, str]] = frozenset()
    """Of a run: each of its `output` that has numbers, after its `shape_of`."""
    block: frozenset[str] = frozenset()
    """Of one about several lines, such as unsorted imports: those that have words."""
    has_totals: bool = False
    """Of a run: whether a test runner has come to its end."""
    by_package: frozenset[Test] = frozenset()
    """Of a run: Go's failed tests."""


FAILURE = Mark("failure")
"""Stands for a file that its checker could not judge."""


def hashed(text: str) -> str:
    return digest(" ".join(text.split()).encode(errors="replace"))[:16]


def mark_of(file: File, result: Result, finding: Finding, renamed: Callable[[str], str]) -> Mark:
    """`renamed` gives the paths and names in a text as they were before the change."""
    said = f"{finding.severity} {finding.rule} {re.sub(PLACE, '', renamed(finding.reason))}"
    if finding.span is None:
        lines, failures = steady(renamed(result.output or finding.context))
        plain = without_rows(result)
        in_order = "" if "-test.shuffle" in result.output else renamed(result.output)
        return Mark(
            hashed(with_plain_exit(said, failures)),
            output=frozenset(map(hashed, facts_in(lines, failures))),
            shapes=frozenset(map(hashed, facts_in(lines, failures, _NUMBERED))),
            numbered=frozenset(
                (shape_of(line), hashed(fact(line, n)))
                for line, times in Counter(lines).items()
                if re.search(_NUMBERED, line)
                for n in range(times)
            ),
            is_cut_short=bool(re.search(NOT_RUN, result.output)),
            has_tests=has_tests(result.output),
            by_package=frozenset(test for test, _ in failed_tests(renamed(result.output))),
            has_totals=bool(re.search(TOTALS, result.output)),
            ends_early=bool(re.search(ENDS_EARLY, f"{finding.reason}\n{result.output}"))
            or bool(re.match(SCRIPT, finding.reason) and not has_tests(result.output)),
            failures=failures,
            passes=sum(map(int, re.findall(r"\b(\d{1,9}) pass(?:ed|ing)\b", result.output))),
            is_empty=not failures and bool(re.search(NO_TESTS, result.output)),
            places=frozenset((hashed(path.name), at) for _, path, at in places_in(result.output)),
            cases=frozenset(map(hashed, filter(None, map(case_in, result.output.splitlines())))),
            unnumbered=None if plain is result else mark_of(file, plain, finding, renamed),
            go_tests=frozenset(map(hashed, re.findall(r"(?m)^--- FAIL: (Test\w*)", in_order))),
            coverage=tuple(map(shortfall, re.finditer(SHORTFALL, result.output))),
        )
    text = "" if finding.rule == UNFORMATTED else renamed(file.lines.text(finding.line))
    if result.secrets and finding.needs_approval:  # Another secret is new, however alike its line.
        values = result.secrets.intersection(TOKEN.findall(file.lines.text(finding.line)))
        said += f" of_{hashed(' '.join(sorted(values)))}"
    gist = re.sub(r"\b\d+\b", "", said) + f" in {renamed(place_of(file, finding).within)}"
    start, end = finding.span
    own = re.findall(r"\w+|[^\s'\"]", file.text[start : end if end > start else start + 20][:200])
    lead = re.findall(r"\w+", file.lines.text(finding.line)[: finding.column - 1][-40:])[-1:]
    code = hashed(" ".join(lead + own)), hashed(" ".join(own))
    size = file.text.count("\n", start, end) if finding.rule in (LAYOUT, REWRITE) else 0
    outline = re.sub(_QUOTED, lambda part: part[0] if (part[2] or part[0]) in text else "", gist)
    rows = renamed(file.text[start:end][:_LONGEST_BLOCK]).strip().splitlines()
    block = frozenset(hashed(row) for row in rows if rows[1:] and re.search(r"\w", row))
    hashes = hashed(said), hashed(gist), hashed(text)
    return Mark(
        *hashes,
        finding.line,
        code=code,
        size=size,
        outline=hashed(outline),
        block=block,
        severity=finding.severity or "",
    )


def shape_of(line: str) -> str:
    """A `steady` line as `Mark.shapes` has it."""
    return hashed(fact(re.sub(_NUMBERED, "", line), 0))


def without_rows(result: Result) -> Result:
    """Itself, unless Go's tests have numbered rows of their tables."""
    output, rows = re.subn(GO_ROW, r"\1", result.output)
    return result._replace(output=output) if rows else result


def stops(result: Result, finding: Finding) -> bool:
    """Whether it may have kept its checker from judging the rest."""
    if finding.span or finding.stops_its_tool:
        return finding.stops_its_tool
    return may_have_ended_early(f"{finding.reason}\n{result.output}")


def subjects(result: Result, finding: Finding, lines: Sequence[int] = ()) -> set[str]:
    """Its rule; or the tests that failed in a run, by these `lines` of its output or by all."""
    if finding.span:
        return {finding.rule}
    wholes, short = without_sections(result.output).splitlines(), steady(result.output)[0]
    return {short[n] for n in lines or range(len(short)) if re.match(HEADING, wholes[n])} - {""}


def shortfall(line: re.Match[str]) -> tuple[str, float]:
    return hashed(line[1] + line[3]), float(line[2])


def line_counts(text: str) -> Counter[str]:
    """By the hash that a mark has as its `text`."""
    return Counter(map(hashed, text.splitlines()))
