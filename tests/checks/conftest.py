"""A second checker, which nothing in Segue knows of."""

import re

import pytest

from segue.checkers import loading
from segue.checks.checker import Checker, CheckerError, Result
from segue.checks.finding import Edit


def findings_in(file):
    for found in re.finditer(r"(?m)( +)(?=\r?$)|^(echo debug.*\n)|(TODO)|(`(.+?)`)", file.text):
        start, end = found.span()
        if found[1]:
            yield file.finding(
                start, end, "FIX", "space", "Trailing space.", [Edit(start, end, "")]
            )
        elif found[2]:
            yield file.finding(start, end, "REVIEW", "debug", "Left over.", [Edit(start, end, "")])
        elif found[3]:
            yield file.finding(start, end, "REVIEW", "todo", "Unfinished work.")
        else:
            edits = [Edit(start, start + 1, "$("), Edit(end - 1, end, ")")]
            yield file.finding(start, end, "REVIEW", "backticks", "Use $(...).", edits)


def check(job):
    files = job.files
    if any("crash" in file.text for file in files):
        raise CheckerError("it crashed")
    return [Result(list(findings_in(file))) for file in files]


SHELL = Checker("shell", "1", lambda source: source.path.endswith(".sh"), check)


@pytest.fixture
def shell(monkeypatch):
    monkeypatch.setattr(loading, "BUILT_IN", [*loading.BUILT_IN, lambda project, options: SHELL])
