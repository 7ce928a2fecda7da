"""The part of a failed command's output that is shown."""

import re
from itertools import accumulate

from segue.checkers import secrets
from segue.checks.run_output import (
    ANNOTATED_TEST,
    COVERAGE,
    MOCHA_LIST,
    MOCHA_TITLE,
    RUST_WARNING,
    WARNINGS_AND_TIMES,
    without_passed,
)

_LONGEST_END = 40, 3000
"""The lines and characters that are shown of a failed command's output."""
_MOST_NAMED = 10
_NAMES_FAILURE = (
    r"(?<!result: )FAIL(?!\t|$| +\S+$)|error\[|^\s*(not ok|●(?! Console)|✖|\d+\)) "
    r"|^Error( \[\w+\])?: "
)
_A_TEST_FAILED = r"\b[1-9]\d* (failed|failing|errors?)\b"
_OF_NO_HELP = (
    r"\s*([✓✔√]|--- (PASS|SKIP):|↓) |ok +\t|\? +\t"
    r"| +(Compiling|Finished|Running|Doc-tests) "
    r"| *ok \d+ |(\S+\.py )?[.FEsxX]* *\[ *\d+%\]$"
    r"|test .* \.\.\. ok$|test result: ok|running \d+ tests?$"
    r"| +\d+: <?(std|core|__rustc)::| +at /rustc/| +(at|❯) .*([ (]node:|node_modules/)"
)
"""What passed, progress, and the calls within Rust's and Node's libraries."""
_LISTED = r"(?:(?:FAILED|ERROR) \S+\.py\b.*|    [\w:]+)\n"
_LONG_LIST = rf"(?m)^((?:{_LISTED}){{{_MOST_NAMED}}})(?:{_LISTED})+"
"""pytest and Cargo end with the names of all failed tests, which leave no room for a cause."""
_CODE_AROUND = {
    # pytest
    r"^E   ": r"^(    .*\n|\n){1,300}(?=>   )|^(_ )+_? *\n|^ +\^+\n|^\w+ = <.* at 0x\w+>\n"
    r"|^E +\+ {3,}(where|and) .{100,}\n",
    r"^error: could not compile": RUST_WARNING,
    r"^goroutine \d+ ": r"^(created by )?(testing\.|runtime[./]|panic\().*\n\t.*\n",  # Go
    r"^ *[❯●] ": r"^ +\d+ ?\|.*\n(?! +\| +\^)|^ +\| +\^\n|^⎯+\[\d+/\d+\]⎯$",  # Vitest and Jest
}
"""By the sign of a test runner: what it shows besides the project's line that failed."""


def end_of(*streams: str) -> str:
    """The last lines of each stream, cut between words, after those that name other failures."""
    most, room = (limit // (sum(map(bool, streams)) or 1) for limit in _LONGEST_END)
    # Too little coverage may be the whole failure, and then its table is what helps.
    has_failed_test = re.search(_A_TEST_FAILED, "\n".join(streams))
    aside = f"{COVERAGE}|{MOCHA_LIST}|{WARNINGS_AND_TIMES}" if has_failed_test else "(?!)"
    ends = []
    for stream in streams:
        code = (own for sign, own in _CODE_AROUND.items() if re.search(f"(?m){sign}", stream))
        text = re.sub(
            "(?m)" + "|".join([aside, ANNOTATED_TEST, *code]), "", without_passed(f"{stream}\n")
        )
        text = re.sub(_LONG_LIST, r"\1…\n", text)
        text = re.sub(MOCHA_TITLE, lambda title: f"  {' '.join(title[0].split())}\n", text)
        lines = [
            line for line in text.splitlines() if line.strip() and not re.match(_OF_NO_HELP, line)
        ]
        sizes = accumulate(len(line) + 1 for line in reversed(lines[-most:]))
        shown = sum(size <= room for size in sizes)
        # A long line is cut, where the lines after it would leave most of the room unused.
        shown += sum(map(len, lines[len(lines) - shown :])) < room / 2 and shown < most
        left, own = lines[:-shown], lines[-shown:]
        naming = (_start_of(line) for line in left if re.search(_NAMES_FAILURE, line[:200]))
        named = [line for line in dict.fromkeys(naming) if line not in own]
        start, end = (
            secrets.scrubbed("\n".join(part), only_assigned=True)
            for part in (named[:_MOST_NAMED], own)
        )
        cut = "…\n" if left else ""
        ends += [start, cut + end if len(end) <= room else re.sub(r"^\S*", "…", end[-room:])]
    return "\n".join(filter(None, ends))


def _start_of(line: str) -> str:
    """It is cut between words, so that no part of a secret is left."""
    return re.sub(r"\S*$", "…", line[:200], count=1) if line[200:] else line
