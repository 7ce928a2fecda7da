"""What a failed run says, apart from all that may change while it fails in the same way."""

import re
from collections import Counter

from segue.checks.kept import VARYING

PLACE = re.compile(r"(?<=line )\d+|(?<=\w:)\d+(:\d+)?|(?<=\w\()\d+,\d+(?=\))|(?<=' )\(\d+\)")
NAMES_FAILURE = r"(?<!result: )FAIL(?!\t|$)|error\[|^\s*(not ok|●|✖) "

_NO_FACT = re.compile(
    r"(?m)^\s*(ok|\?|PASS|--- PASS:|=== RUN|# Subtest:|[✓✔√▶])\s.*|.* (\.\.\. ok|PASSED\b.*)$"
    r"|^\s*>?\s*\d* ?\|.*|(?i:duration)\w*\W+[\d.]+|^[\Wℹ]*(tests|suites|pass|skipped) \d+$"
    r"|^\s*(Compiling|Finished|Running|Checking) .*|^⎯.*"
    r"|^\s*1\.\.\d+$|(?<=not ok) \d+"
    r"|(, )?\b\d+ (x?passed|passing|skipped|xfailed|deselected|total|warnings?|items?|tests?)\b"
    r"|^(test result: |running \d|all doctests |error: \d+ targets? failed:).*"
    r"|(?<=to rerun pass) .*|^ +(Doc-tests .*|`(-p \S+ )?--(lib|doc|(test|bin|example) \S+)`)$"
    r"|\[ *\d+%\]|(?<=[a-z_])\d+(?=(-[^\s\]]*)?\])"
    r"|.*[ (]node:[\w/]+[:\d]*\)?( \{)?$|^ +\d+: \w+::\S+$|^ +\.\.\.$"
    r"|^(\S+\.py )?[.FEsxX]+(?= |$)|^[-=_ ]+|[-=_ ]+$"
)
"""What passed, progress, times, quoted code, targets, case numbers, call chains, and dashes."""
_OUTSIDE = re.compile(r"(?<![^\s\"'(])(?:[^\s\"'(]*/(?=site-packages/|node_modules/)|(?:\.\./)+|/)")
"""The start of a path that leads out of the project: a checkout reaches it by another way."""
_TOTAL = re.compile(
    r"(?:, )?\b(\d{1,4}) (?:fail\w+|(?:unhandled )?errors?|problems?)\b"
    r"|\b(?:failures=|errors=|fail )(\d{1,4})\b"
)
_PYTEST_ASIDE = re.compile(
    r"(?m)^=+ warnings summary =+\n(?:(?!=+ ).*\n)*|^\S+\.py:\d+: in \S+$|(?<=/)pytest-\d+/\w+"
)
"""Its warnings, the calls on the way to a failure, and the folders that it names after tests."""


def facts_in(output: str, ignored: str = "(?!)") -> list[str]:
    """One for each time that a line stands there, and for each failure that a total counts."""
    output = _PYTEST_ASIDE.sub("", output)
    # pytest's summary repeats each message, cut at the width of the screen.
    output = re.sub(r"(?m)^((?:FAILED|ERROR) \S+::.*?) - .*", r"\1", without_code(output))
    output = re.sub(r"\{[^{}\n]*\}", lambda members: _sorted(members[0]), output)
    steady = _NO_FACT.sub("", PLACE.sub("", _OUTSIDE.sub("", re.sub(VARYING, "", output))))
    steady = re.sub(
        r"(?m)(?<=failed)[ |]+\(\d+\)$", "", steady
    )  # The count of all tests, after the others.
    rest = re.sub(ignored, "", _TOTAL.sub("", steady)).splitlines()
    lines = Counter(filter(None, (" ".join(line.split()) for line in rest)))
    lines["failed"] = sum(int(total[1] or total[2]) for total in _TOTAL.finditer(steady))
    return [f"{n} {line}" for line, times in lines.items() for n in range(times)]


def without_code(output: str) -> str:
    """pytest quotes whole functions, with their comments. Their lines are left empty."""
    return re.sub(r"(?m)^[ >]   .*", "", output) if re.search(r"(?m)^E   ", output) else output


def _sorted(members: str) -> str:
    """A set is printed in another order each time."""
    return "{" + ", ".join(sorted(members[1:-1].split(", "))) + "}"
