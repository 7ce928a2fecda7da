"""`@checker`: a checker written in Python, in a file of `agents/`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, overload

from segue.checkers import secrets
from segue.checkers.program import overran
from segue.checks.checker import Job, Result
from segue.checks.file import File
from segue.checks.finding import Edit, Failure, Finding
from segue.runtime.system.timeouts import TimedOut, within
from segue.runtime.tool.definition import mark


@dataclass(frozen=True)
class Problem:
    """What a checker found in `text[start:end]`. `fix` is the text to put there, if it knows one.

    A FIX is applied unasked, so it needs a `fix`. With `secret`, the line's values are never shown
    or recorded.
    """

    start: int
    end: int
    rule: str
    reason: str
    fix: str | None = None
    verdict: Literal["FIX", "REVIEW", "SKIP"] = "REVIEW"
    secret: bool = False


Function = Callable[[Path, str], Iterable[Problem] | None]
F = TypeVar("F", bound=Function)


class Declared(NamedTuple):
    name: str
    function: Function
    files: list[str]


@overload
def checker(function: F, /) -> F: ...
@overload
def checker(*, files: Sequence[str] = ..., name: str | None = ...) -> Callable[[F], F]: ...
def checker(
    function: Function | None = None, /, *, files: Sequence[str] = ("*",), name: str | None = None
) -> Any:
    """Make a checker of a function that takes a file's path and text, and yields `Problem`s.

    `files` are patterns, as in a `.gitignore`. The function must judge the text that it is given,
    which after a pass of fixes is not the one on disk.
    """
    if function is None:
        return partial(checker, files=files, name=name)
    patterns = [files] if isinstance(files, str) else list(files)
    return mark(function, Declared(name or function.__name__, function, patterns))


def check(declared: Declared, timeout: float, job: Job) -> list[Result]:
    try:
        return within(timeout, lambda: [_result(declared, file) for file in job.files])
    except TimedOut:
        raise overran(declared.name, timeout) from None


def _result(declared: Declared, file: File) -> Result:
    scans = secrets.names_secrets(declared.name)
    try:
        problems = list(declared.function(file.path or Path(file.source.path), file.text) or ())
        found = [(_finding(file, problem), scans or problem.secret) for problem in problems]
    except (Exception, SystemExit) as error:
        cause = secrets.scrubbed(f"{declared.name} raised {type(error).__name__}: {error}"[:500])
        return Result(failure=Failure(cause, file.source.path))
    return secrets.result(file, found)


def _finding(file: File, problem: Problem) -> Finding:
    if not isinstance(problem, Problem):
        raise TypeError(f"a checker yields Problem, not {type(problem).__name__}")
    start, end, fix = problem.start, problem.end, problem.fix
    if not 0 <= start <= end <= len(file.text):
        raise ValueError(f"the span {start}:{end} is not in the text")
    if problem.verdict not in ("REVIEW", "SKIP") and (problem.verdict != "FIX" or fix is None):
        raise ValueError("a verdict is REVIEW, SKIP, or FIX with a `fix`")
    fixes = [] if fix is None else [[Edit(start, end, str(fix))]]
    return file.finding(start, end, problem.verdict, str(problem.rule), str(problem.reason), *fixes)
