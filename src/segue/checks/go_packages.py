"""Go's failed tests by their package, since several packages may have tests of one name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from segue.checks.run_output import steady, without_sections
from segue.ledger.records import digest

Test = tuple[str, str, str]
"""The hashes of its package, its heading and its whole report."""


def failed_tests(output: str) -> Iterator[tuple[Test, list[int]]]:
    """Each with the indexes of its lines."""
    short, reports = steady(output)[0], list[list[int]]()
    for n, line in enumerate(without_sections(output).splitlines()):
        if line.startswith("--- FAIL: "):
            reports.append([n])
        elif reports and reports[-1][-1] == n - 1 and line.startswith((" ", "\t")):
            reports[-1].append(n)
        elif package := re.match(r"FAIL\t(\S+)", line):
            for own in reports:
                whole = "\n".join(short[at] for at in own)
                yield (_hashed(package[1]), _hashed(short[own[0]]), _hashed(whole)), own
            reports = []


def corrected(lines: Sequence[int], output: str, old: Set[Test], moved: Set[int]) -> list[int]:
    """The new `lines`, with a test that fails in a further package, and not its old namesake."""
    tests, found = [*failed_tests(output)], set(lines)
    more = Counter(test[1] for test, _ in tests) - Counter(test[1] for test in old)
    failed = {test[:2] for test in old}
    for test, own in tests:
        if test in old and moved.isdisjoint(own):
            found.difference_update(own)
        elif test[1] in more and test[:2] not in failed:
            found.update(own)
    return sorted(found or lines)


def _hashed(text: str) -> str:
    return digest(text.encode(errors="replace"))[:16]
