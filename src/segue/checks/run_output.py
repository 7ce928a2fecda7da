"""What a failed run says, apart from all that may change while it fails in the same way.

Only what is known to tell of no failure is left aside, so an unknown line always counts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from pathlib import PurePath

from segue.checks.kept import VARYING

_REMEMBERED = 4
"""Outputs. Each is asked about many times, and a megabyte takes about a second."""

PLACE = r"(?<=line )\d+|(?<=\w:)\d+(:\d+)?|(?<=\w\()\d+,\d+(?=\))|(?<=' )\(\d+\)"

HEADING = r" *(FAIL:? |ERROR: |--- FAIL|not ok |● |✖ |\d+\) |_+ [^\s_]|---- |=== [A-Z]+ )"
"""Begins the report of one failed test."""
SHORTFALL = (
    r"(?m)^(.{0,200}(?:threshold .{0,200}not met: |: Coverage for \w+ \(|not reached\. "
    r"Total coverage: |Coverage failure: total of ))(\d{1,3}(?:\.\d+)?)(.*)"
)
"""Too little coverage, with the figure in the second group: Jest, Istanbul and coverage.py."""
GO_S_EARLY_END = "error: the process exited before all tests of this package had run"
AFTER_REPORTS = (
    r"=+ ([a-z\d]|FAILURES)|FAIL\t|failures:$|test result: | *Tests:? |Ran \d|Jest: "
    f"|ERROR: Coverage|⎯+ Unhandled Errors|{GO_S_EARLY_END}"
)

COVERAGE = (
    r"^[=_-]+ (tests coverage|coverage: platform).*"
    r"|^Name +Stmts +Miss.*\n(-+\n|(?!FAIL ).*\d%.*\n)*"
    r"|^(-+\|){5}-+\n(.*\|.*\n)*"
)
"""The tables of pytest-cov and of Istanbul."""
MOCHA_LIST = r"(\A\n\n?|\n\n\n)[^>\n]((?!\n\n\n)[\s\S])*?\n+(?=  \d+ passing)"
"""Its suites and tests, with their logs, before it reports those that failed."""
ANNOTATED_TEST = r"^::error file=[^\n:]*,title=[^\n:]* > .*"
"""In GitHub Actions, Vitest repeats each failure so."""
MOCHA_TITLE = r"(?m)^(  \d+\) .*\n)((?: {7}.*\n){0,20}? {7}.*:\n)"
"""A failed test's first suite; then any others and its own title, each on a line."""
WARNINGS_AND_TIMES = r"^=+ (warnings summary|slowest.* durations) =+\n((?!=+ |-+ coverage: ).*\n)*"
"""pytest's."""
_SECTIONS = (
    WARNINGS_AND_TIMES,
    COVERAGE,
    # What tests logged: Vitest, Jest, and Mocha before its report
    r"^std(out|err) \| .*\n(.+\n)*",
    r"^( +)console\.\w+\n(\n*\1  .*\n)*|^ +● Console$",
    MOCHA_LIST,
    ANNOTATED_TEST,
    # What npm, pnpm and Yarn say of the script that they run
    r"(?<!.\n)^> \S+( \S+){0,2}\n> .*\n$|^yarn run v.*\n\$ .*",
    r"^npm warn .*|^npm (error|ERR!) (workspace|command sh) .*",
)
_PYTEST_SUMMARY = (
    r"(?m)^((?:FAILED|ERROR) \S+::.*?) - .*"
    r"(\n(?!(FAILED|ERROR|SKIPPED|XFAIL|XPASS|PASSED|[=!]{5,}) |\d+ (failed|passed|error)).*)*"
    r"(?=\n.)"
)
"""It repeats each message after the test's name: cut to the screen or, in CI, whole."""
_AFTER_GO_S_FAILURES = (
    r"(?m)^(--- FAIL: (?!Example).*\n(?:[ \t].*\n)*+)((?![ \t]|--- |FAIL|panic).*\n)++(?=FAIL\n)"
)
"""A package's last failure, and what the tests that passed after it have printed."""
RUST_WARNING = r"^warning\b.*\n( .*\n|\d+ +[|+~-].*\n|(help|note): .*\n|\.\.\..*\n)*"
_CALLS = (
    r"^\S+\.py:\d+: in \S+$|(?<=\n\n)(\w+ = .*\n)+(?=\n[ >]   )",
    r"^(\d{3,}( .*)?\n){1,30}(?=Expected|UNEXPECTED|Differences)",  # A doctest, as pytest quotes it
    r'^ *File ".*", line \d+, in .*\n(    .*\n)*',
    r"^ +at .*(:\d+:\d+|<anonymous>)\)?( \{)?$|^ *❯ .*:\d+:\d+$",
    r"^ +\S+ \(\S+:\d+:\d+\)$|^.*[ (]node:[\w/]+[:\d]*\)?( \{)?$",
    r"^ +\d+: \w+::\S+$|^ +\.\.\.$",
    r"(?<=,)(line|col|column|endLine|endColumn)=\d+(?=,|::)",  # An annotation for GitHub
    r"^ +([^\w\s] +)?\d+:\d+(?=  )|^ *>? *\d+ │.*",  # A linter's row, and the code that it quotes
    r"^goroutine \d+ \[.*\n(.+\n\t.+\n)*",
)
_PLACES_OF_TESTS = (
    r"((?<=^FAILED )|(?<=^ERROR ))\S+\.py(?=::)|^\S+\.py:\d+:(?= \w*$)",  # pytest
    r"(?<=\w \()[\w.]+\.(?=\w+\.test\w*\))",  # unittest
    r"(?<=FAIL)( +\|[^|\n]*\|)? +\S+(?= > )",  # Vitest
    r"^ ?FAIL +\S+\.[cm]?[jt]sx?\b( \(.*\))?$",  # Jest
    r"^test at \S+:\d+:\d+$|^ +location: '.*'$",  # Node
    r"^# \[?[\w./-]+\]?( \[.*\])?(?=\n(# \[.*\n)?\S+\.go:\d)",  # Go
    r"(?<=^FAIL\t)\S+|^ +\w+\.go:\d+:",
    r"(?<=panicked at )\S+\.rs:\d+:\d+|((?<=^test )|(?<=^---- )|(?<=^thread '))(\w+::)+",  # Cargo
    r"^    (\w+::)+(?=\w+$)",
)
"""A failure is known by its test's name and its words, so that the test may move."""
_MARKS = ".FEsxX"
_PROGRESS = (
    r"^ *+(ok|\?|PASS|--- (PASS|SKIP):|=== (RUN|CONT|NAME|PAUSE)|# Subtest:|[✓✔√▶↓○])[ \t].*",
    r"^Benchmark\S* *\t *\d+\t.*",
    r"^(Success: no issues found|All checks passed|All matched files use|\d+ files? already for).*",
    r"( in \d+ files?)? \(checked \d+ source files?\)$",
    r"^PASS$|^.* (\.\.\. ok|PASSED\b.*)$",
    r"^ *+>? *+\d* ?\|.*|(?i:duration)\w*\W+[\d.]+|^[ #ℹ]*+(tests|suites|pass|skipped) \d+$",
    r"^ *+(Compiling|Finished|Running|Checking) .*|^⎯.*",
    r"^ *+1\.\.\d+$|(?<=not ok) \d+|^ +\d+\)(?= )",
    r"^ *(Time:|Test Suites:|Test Files|Snapshots:|❯ \S+ \(\d+ tests?) .*",
    r"^(SKIPPED|XFAIL|XPASS) .*|^(Using --randomly-seed=|\d+ workers \[|(\t\S+\t+)?coverage: \d).*",
    r"^\[\] .*|^\S+\.py::\S+ *$",  # pytest-xdist's
    r"(, )?\b\d+ (x?passed|passing|pending|skipped|xfailed|deselected|total|warnings?)\b",
    r"(, )?\b\d+ (todo|expected fail)\b",
    r"(, )?\b\d+ (items?|tests?)\b",
    r"(?<=…\()\d+|\d+(?= matching propert)|(?<=Omitting )\d+(?= identical)",  # What is equal
    r"^failures:$|^(test result: |running \d|all doctests |error: \d+ targets? failed:).*",
    r"(?<=to rerun pass) .*|^ +(Doc-tests .*|`(-p \S+ )?--(lib|doc|(test|bin|example) \S+)`)$",
    r"\[ *\d+%\]|(?<=[a-z_])\d+(?=(-[^\n\]]{0,200})?\])|(?<=[\w/])#\d\d\b",
    rf"^(\S+\.py )?[{_MARKS}]+(?= |$)|^[-=_ ]+|(?<![-=_ ])[-=_ ]++$",
)
"""What passed, times, quoted code, targets, the numbers of cases, and dashes."""
_NAMES_A_CASE = r"(?m)^(FAILED|ERROR|_+) .*\[.*"
_NUMBER_OF_A_CASE = r"(?<=[\[-])\d+(?=-.{0,200}([A-Za-z] [A-Za-z]|[A-Za-z_]{7}\b).{0,200}\])"
"""In pytest's id of a case that has a title too: often its line in a file of cases."""
GO_ROW = (
    r"(?m)^( +(\w+_test\.go):\d+: (?i:(?:(?:test ?)?case|test)(?: #?|s?\[)|#))\d{1,5}(?=[]:.,) ])"
)
"""How a Go test numbers the row of its table. The groups are all before that, and the file."""
_DOCTEST = r"(?<!\S)(\S+\.rs - (?:\S+ )?)\(line (\d{1,9})\)"
NOT_RUN = (
    r"\[(build|setup) failed\]|error: could not compile|ERROR collecting|Failed Suites"
    r"|Test suite failed to run|Failed to import test module|(?m:^ *SyntaxError\b)"
)
"""Says that an error kept some tests from running."""
NO_TESTS = r"(?m)^(=+ )?no tests ran in |^No test(s| files) found|^Error: No test files found"
"""pytest, Jest, Vitest and Mocha fail for this, and no failure can hide behind it."""
TOTALS = (
    r"(?m)\b\d+ (passed|passing|failing)\b|\b\d+ failed.{0,200} in \d|^Ran \d+ test|^[#ℹ] pass \d"
    r"|^(ok  |FAIL)\t"
)
"""What a test runner says once it has come to its end."""
ENDS_EARLY = (
    r"(?m)^panic: |stopping after \d+ fail|^error: test failed.*\s*\Z| --?(bail|fail-?fast)\b"
    f"|^{GO_S_EARLY_END}"
)
"""Go at a panic, pytest with `-x`, Cargo without `--no-fail-fast`, and a command that asks to."""
SCRIPT = r"`(npm|pnpm|yarn|bun|make|just|sh|bash|tox) "
"""Begins the reason of a failed command that may have several steps."""
_RUNNER = (
    rf"(?!{SCRIPT})`(\S+ +){{0,3}}(\S*/)?"
    r"(pytest|unittest|vitest|jest|mocha|(go|cargo) test|node --test)[ `]"
)
"""Begins that of one which only runs tests, and reports each failure under a `HEADING`."""
_SCRIPT_OF_NODE_S = r"(?m)^(?:> \S+(?: \S+){0,2}\n> |\$ )(.*)"
"""As npm, pnpm and Yarn print it before they run it."""
_STEP_OF_TESTS = (
    r"(^|&& )((c8|nyc|cross-env|npx|pnpm|\w+=\S+|-\S+) )*(vitest|jest|_?mocha|node --test)( |$)"
)
SIGN_OF_FAILURE = (
    r"(?i)err|fail|fatal|panic|except|abort|crash|fault|kill|exit|time.?out|timed|leak|race"
    r"|threshold|obsolete|\bnot\b|\w\.\w+:\d|[×✕✘✖✗]"
)
HOLDS_BACK_LOGS = r"`(?!.* (-[qvx]*s|--(no-?)?capture))(\S+ +){0,3}(\S*/)?(pytest|cargo test)[ `]"
"""A runner that shows nothing of a test that passes. With any other, that may log an error."""
OWN_SIGN_OF_FAILURE = (
    rf"^({AFTER_REPORTS}|(panic|fatal error|error): |INTERNALERROR|Fatal Python|FATAL ERROR)"
    r"|\bobsolete\b|^npm (error|ERR!)|ELIFECYCLE"
)
"""What a runner itself says of a failure that is no test's."""
_IN_A_TEST = (
    r"(?m)(?:^(?=\S+ (?:in \S+|\w*)$)|^ +(?=\w+\.go:)|^ +(?:at|❯) (?:\S+ ){0,3}\(?|^ *File \")"
    r"(?![^\s:]*(?:site-packages|node_modules))"
    r"((?:file:)?(?:[^\s:\"]*/)?(?:tests?/[^\s:\"/]+|[^\s:\"/]*(?:test|spec)[^\s:\"/]*))"
    r"(?::|\", line )(\d{1,9})"
)
"""The file and line at which a test failed: pytest, Go, Node's runners and unittest."""
_OF_A_PANIC = (
    r"(?:thread (?!'main').* panicked at |\t)(?!\S*/(?:pkg/mod|\.cargo)/)"
    r"(\S+\.(?:rs|go)):(\d{1,9})"
)
"""Its words may be the same at any place, so each of the project's files counts. A doctest of
Rust's runs as `main`, and names a line that is not its own."""
_IDLE_GOROUTINE = r"^goroutine \d+ (?!.*\[running).*\n(.+\n\t.+\n)*"
_OUTSIDE = r"(?<![^\s\"'(])(?:[^\s\"'(]*/(?=site-packages/|node_modules/)|(?:\.\./)+|/)"
"""The start of a path that leads out of the project: a checkout reaches it by another way."""
_TOTAL = (
    r"(?:, )?(?!(?:(?<=[a-z] )|(?<=#))\d+ fail)"  # "Case 2 failed" is no total.
    r"\b(\d{1,4}) (?:fail\w+|(?:unhandled )?errors?|problems?)\b"
    r"|\b(?:failures=|errors=|fail )(\d{1,4})\b"
)


def has_tests(output: str) -> bool:
    return bool(re.search(f"(?m)^({HEADING}|{AFTER_REPORTS})", output))


def fails_only_by_tests(reason: str, output: str) -> bool:
    """Of a run that reports failed tests: whether no other step of it can have failed too."""
    is_of_node = re.match(r"`(npm|pnpm|yarn) ", reason)
    if not (scripts := re.findall(_SCRIPT_OF_NODE_S, output) if is_of_node else []):
        return bool(re.match(_RUNNER, reason))
    goes_on = re.search(r"[;|&]", " ".join(scripts).replace("&&", ""))
    return not goes_on and any(re.search(_STEP_OF_TESTS, script) for script in scripts)


def may_have_ended_early(output: str) -> bool:
    """One that reports no test may be of a script's first step."""
    return not has_tests(output) or any(re.search(sign, output) for sign in (NOT_RUN, ENDS_EARLY))


def places_in(output: str) -> Iterator[tuple[int, PurePath, int]]:
    """Where tests failed: the index of each line that tells, the file as printed, and its line."""
    for n, line in enumerate(_without(_IDLE_GOROUTINE, without_sections(output)).splitlines()):
        if place := re.match(_OF_A_PANIC, line[:500]) or re.match(_IN_A_TEST, line[:500]):
            yield n, PurePath(place[1].removeprefix("file:")), int(place[2])


def case_in(line: str) -> str:
    """The id of pytest's case that a line names, if any. `steady` leaves its numbers aside."""
    found = re.match(r"(?:(?:FAILED|ERROR) \S+::|_+ (?:\w+\.)*)(\w+\[.*?\])(?= [-_]|$)", line)
    return found[1] if found else ""


def coverage_rows(output: str, names: Set[str]) -> Iterator[int]:
    """The indexes of the lines of a coverage table that are about these files."""
    lines = output.splitlines()
    rest = _without(COVERAGE, "".join(f"{line}\n" for line in lines)).splitlines()
    for n, (line, left) in enumerate(zip(lines, rest, strict=True)):
        if line.strip() and not left and line.split()[0].rpartition("/")[2] in names:
            yield n


def facts_in(lines: Sequence[str], failures: int, ignored: str = "(?!)") -> list[str]:
    """One for each time that a `steady` line stands there, and for each failure."""
    counts = Counter(filter(None, (" ".join(re.sub(ignored, "", line).split()) for line in lines)))
    counts["failed"] = failures
    return [fact(line, n) for line, times in counts.items() for n in range(times)]


def fact(line: str, times_before: int) -> str:
    return f"{times_before} {line}"


@lru_cache(_REMEMBERED)
def steady(output: str) -> tuple[Sequence[str], int]:
    """What is left of each line, and the failures that the totals count."""
    output = _with_ranked_doctests(without_sections(output))
    for aside in (*_CALLS, r"(?<=/)(pytest-\d+/(popen-gw\d+/)?\w+|segue-\w{1,8})"):
        output = _without(aside, output)
    if re.search(r"(?m)^E   ", output):  # pytest quotes whole functions, with their comments.
        output = _without(r"^[ >]   .*", output)
    if "✘ [fail]" in output:  # AVA quotes lines with their numbers.
        output = _without(r"^ +\d+:( .*)?$", output)
    # Cargo says this of each target. It tells something only of one that ended with no result.
    output = output.replace("error: test failed, to rerun pass", "", output.count("result: FAILED"))
    # Where pytest cuts a message depends on the test's path and name.
    output = re.sub(r"(?m)^((?:FAILED|ERROR) \S+::.*?) - .*\.\.\.$", r"\1", output)
    output = re.sub(_NAMES_A_CASE, lambda line: _without(_NUMBER_OF_A_CASE, line[0]), output)
    output = re.sub(r"\{[^{}\n]*\}", lambda members: _sorted(members[0]), output)
    for aside in (*_PLACES_OF_TESTS, VARYING, _OUTSIDE, PLACE, "|".join(_PROGRESS)):
        output = _without(aside, output)
    output = _without(r"(?<=failed)[ |]+\(\d+\)$", output)  # The count of all tests.
    failures = sum(int(total[1] or total[2]) for total in re.finditer(_TOTAL, output))
    output = with_plain_exit(_without(_TOTAL, output), failures)
    # The marks of the tests so far have no line break before what a test or a crash prints.
    return [" ".join(line.lstrip(_MARKS).split()) for line in output.splitlines()], failures


def _with_ranked_doctests(output: str) -> str:
    """Only its line tells one of Rust's from another of the same item, and that line may move."""
    lines = defaultdict(set)
    for item, line in re.findall(_DOCTEST, output):
        lines[item].add(int(line))
    ranks = {(item, at): n for item in lines for n, at in enumerate(sorted(lines[item]))}
    return re.sub(_DOCTEST, lambda test: f"{test[1]}(nth{ranks[test[1], int(test[2])]})", output)


def with_plain_exit(text: str, failures: int) -> str:
    """Mocha exits with the number of its failures, make with 2, and what ran them repeats it."""
    code = rf"(\] Error|error code|exit code|Exit status|exited with) (?:{failures}|2)\b"
    return re.sub(code, r"\1 1", text) if failures else text


@lru_cache(_REMEMBERED)
def without_sections(output: str) -> str:
    """With empty lines in place of the parts that are about no failure."""
    output = without_passed("".join(f"{line}\n" for line in output.splitlines()))
    if "\ntest result: " in output:  # Cargo has run the tests, so its warnings have let it pass.
        output = _without(RUST_WARNING, output)
    if re.search(r"(?m)^=+ (FAILURES|ERRORS) =+$", output):
        output = re.sub(_PYTEST_SUMMARY, lambda said: said[1] + _blank(said), output)
    output = re.sub(
        _AFTER_GO_S_FAILURES, lambda at: at[1] + _blank(at)[at[1].count("\n") :], output
    )
    for section in _SECTIONS:
        output = _without(section, output)
    # Each part of a title in Mocha's report becomes a heading.
    return re.sub(MOCHA_TITLE, lambda at: at[1] + re.sub(r"(?m)^ +", "  1) ", at[2]), output)


def without_passed(output: str) -> str:
    """`go test -v` prints a test's log under its name, and only later whether it passed."""
    passed, failed = (
        set(re.findall(rf"(?m)^ *--- (?:{result}): (\S+)", output))
        for result in ("PASS|SKIP", "FAIL")
    )
    return re.sub(
        r"(?m)^=== \w+ +(\S+)\n((?!=== | *--- |FAIL|PASS|panic).*\n)*",
        lambda log: _blank(log) if log[1] in passed and log[1] not in failed else log[0],
        output,
    )


def _blank(found: re.Match[str]) -> str:
    """Each line keeps its number."""
    return "\n" * found[0].count("\n")


def _without(pattern: str, output: str) -> str:
    return re.sub(pattern, _blank, output, flags=re.MULTILINE)


def _sorted(members: str) -> str:
    """A set is printed in another order each time."""
    return "{" + ", ".join(sorted(members[1:-1].split(", "))) + "}"
