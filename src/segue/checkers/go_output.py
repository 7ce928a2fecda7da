"""The output of `go test`, with a line of its own for each thing that has failed."""

import re

from segue.checks.run_output import GO_S_EARLY_END

_AFTER_A_PRINT = (
    r"(?m)(?<=\S)[ \t]*+(?=--- (FAIL|PASS|SKIP): \S+ \(\d+\.\d+s\)$"
    r"|FAIL\n((exit status|coverage:) .*\n)*FAIL\t)"
)
"""Go adds no line break to what a test has printed."""
_AFTER_A_PACKAGE = r"(?m)^((?:ok  |\?   |FAIL)\t.*\n)"
_HAS_AN_END = r"(?m)^(FAIL|PASS)$|panic: |^(fatal error|signal): |^\*\*\* Test killed"


def plain(output: str) -> str:
    """Go says nothing of a call of `os.Exit`, after which it runs no other test of the package."""
    parts = re.split(_AFTER_A_PACKAGE, re.sub(_AFTER_A_PRINT, "\n", output))
    for n in range(1, len(parts), 2):
        if re.match(r"FAIL\t\S+\t\d", parts[n]) and not re.search(_HAS_AN_END, parts[n - 1]):
            parts[n - 1] += f"{GO_S_EARLY_END}\n"
    return "".join(parts)
