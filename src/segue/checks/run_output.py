"""What a failed run says, apart from all that may change while the same tests fail."""

import re
from collections import Counter
from collections.abc import Iterator

from segue.checks.kept import VARYING

PLACE = re.compile(r"(?<=line )\d+|(?<=\w:)\d+(:\d+)?|(?<=\w\()\d+,\d+(?=\))|(?<=' )\(\d+\)")
NAMES_FAILURE = r"(?<!result: )FAIL(?!\t|$)|error\[|^\s*(not ok|●|✖) "

_PYTEST_END = r"=+ .* =+$|\d+ (failed|errors?|passed)\b.* in |FAIL Required"
_FAILED = [
    (r"_+ (?!coverage: ).*[^_ ] _+$", _PYTEST_END),
    (r"(FAIL|ERROR): \w+ \(", r"Ran \d+ test"),  # unittest
    (r"\s*--- FAIL: ", r"\S"),  # Go
    (r"---- .* stdout ----$", r"failures:"),  # Cargo
    (r" FAIL  \S.* > ", r"⎯| *Test Files"),  # Vitest
    (r"\s+× ", r"(?!\s+→)"),
    (r"  ● (?!Console)", r"\S| (PASS|FAIL) "),  # Jest
    (r"\s*not ok\b", r"\s*(#|\d+\.\.)|\S"),  # TAP
    (r"\s*✖ .*ms\)$", r"\S|\s*[✔▶]"),  # Node
]
"""The line that names a failed test, and the first line past its details."""
_ASIDES = [
    (r"=+ (warnings summary|slowest .*|PASSES|tests coverage) =+$|[-_]+ coverage: ", _PYTEST_END),
    (r"=== (RUN|CONT|NAME) ", r"\S"),
    (r"goroutine \d+ \[", r"FAIL|exit status"),
    (r"  (● Console|console\.\w+)$", r"\S| (PASS|FAIL) "),
    (r" {5,6}\w*Error( \[\w+\])?: ", r"  \d+\) |[^\s+{}\[\]-]"),  # Mocha, below the test's name.
    (r"std(out|err) \| ", r"$"),
    (r"\s*ok \d", r"\s*(#|\d+\.\.)|\S"),
]
"""The same, for parts that tell of no failure."""
_BLOCKS = [(re.compile(a), re.compile(b), (a, b) in _FAILED) for a, b in (*_FAILED, *_ASIDES)]

_NO_FACT = re.compile(
    r"(?m)^\s*(ok|\?|PASS|--- PASS:|# Subtest:|[✓✔√▶])\s.*|.* (\.\.\. ok|PASSED\b.*)$"
    r"|^\s*>?\s*\d* ?\|.*|(?i:duration)\w*\W+[\d.]+|^[\Wℹ]*(tests|suites|pass|skipped) \d+$"
    r"|^\s*(Compiling|Finished|Running|Checking|Time:) .*|^⎯.*"
    r"|^ +\d+\) |^\s*1\.\.\d+$|(?<=not ok) \d+"
    r"|(, )?\b\d+ (x?passed|passing|skipped|xfailed|deselected|total|warnings?|items?|tests?)\b"
    r"|^(test result: |running \d|all doctests |error: \d+ targets? failed:).*"
    r"|(?<=to rerun pass) .*|^ +(Doc-tests .*|`(-p \S+ )?--(lib|doc|(test|bin|example) \S+)`)$"
    r"|\[ *\d+%\]|(?<=coverage: )[\d.]+%|(?<=[a-z_])\d+(?=(-[^\s\]]*)?\])"
    r"|(?<=^FAIL\t)\S+(?=\t)|(?<=/)#\d\d\b|(?<=\w)#\d\d\b|\S+\.py::"
    r"|^(\S+\.py )?[.FEsxX]+(?= |$)|^[-=_ ]+|[-=_ ]+$"
)
"""What passed, progress, times, quoted code, a test's file and its case's number, and dashes."""
_OUTSIDE = re.compile(r"(?<![^\s\"'(])(?:[^\s\"'(]*/(?=site-packages/|node_modules/)|(?:\.\./)+|/)")
"""The start of a path that leads out of the project: a checkout reaches it by another way."""
_TOTAL = re.compile(
    r"(?:, )?\b(\d{1,4}) (?:fail\w+|(?:unhandled )?errors?|problems?)\b"
    r"|\b(?:failures=|errors=|fail )(\d{1,4})\b"
)


def without_details(output: str) -> Iterator[str]:
    """Its lines, with an empty one for each that only says more of a failed test."""
    end = None
    for line in output.splitlines():
        if block := next((block for block in _BLOCKS if block[0].match(line)), None):
            _, end, is_name = block
            yield line if is_name else ""
        else:
            end = None if end is None or end.match(line) else end
            yield "" if end else line


def facts_in(output: str, ignored: str = "(?!)", with_details: bool = False) -> list[str]:
    """One for each time that a line stands there, and for each failure that a total counts."""
    output = output if with_details else "\n".join(without_details(output))
    # pytest's summary repeats each message, cut at the width of the screen.
    output = re.sub(r"(?m)^((?:FAILED|ERROR) \S+(?:::.*?)?) - .*", r"\1", output)
    steady = _NO_FACT.sub("", PLACE.sub("", _OUTSIDE.sub("", re.sub(VARYING, "", output))))
    steady = re.sub(r"(?m)(?<=failed)[ |]+\(\d+\)$", "", steady)  # The count of all tests.
    rest = re.sub(ignored, "", _TOTAL.sub("", steady)).splitlines()
    lines = Counter(filter(None, (" ".join(line.split()) for line in rest)))
    lines["failed"] = sum(int(total[1] or total[2]) for total in _TOTAL.finditer(steady))
    return [f"{n} {line}" for line, times in lines.items() for n in range(times)]
