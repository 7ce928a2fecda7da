"""Which of Go's tests a run has reached. It counts none that pass, but takes them in order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from segue.checks.base import Base
from segue.checks.marks import Mark, hashed
from segue.runtime.system.git import GitError

_GREP = "--no-literal-pathspecs", "grep", "-zE", "--no-color", "--no-line-number", "--no-column"
_OF_NOTE = r"^package |^func Test|\.Parallel\(\)"


def passed_before(run: Mark, old: Sequence[Mark], base: Base) -> bool:
    """Whether a test fails that, in its package, came before one which failed earlier."""
    failed = {test for mark in old for test in mark.go_tests}
    if not (failed and run.go_tests - failed):
        return False
    reached, later = set[str](), set[str]()
    for tests in _by_package(base):
        last = max((n for n, test in enumerate(tests) if test in failed), default=0)
        reached.update(tests[:last])
        later.update(tests[last:])
    return bool(run.go_tests & reached - later - failed)


def _by_package(base: Base) -> Iterable[list[str]]:
    """The hashes of their names before the change, but for those that run in parallel."""
    found = b""
    with suppress(GitError):  # It may find none.
        found = base.repository.git(*_GREP, _OF_NOTE, base.tree, "--", "*_test.go")
    packages, is_external = defaultdict[str, list[tuple[bool, str]]](list), False
    for path, line in re.findall(r"(.*)\0(.*)", found.decode(errors="replace")):
        tests = packages[path.rpartition("/")[0]]
        if line.startswith("package "):
            is_external = bool(re.match(r"package \w+_test\b", line))
        elif name := re.match(r"func (Test\w*)", line):
            tests.append((is_external, hashed(name[1])))
        if ".Parallel()" in line and tests:
            tests[-1] = False, ""
    in_order = (sorted(tests, key=lambda test: test[0]) for tests in packages.values())
    return ([name for _, name in tests] for tests in in_order)
