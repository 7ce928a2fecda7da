"""A check's findings and failures, as both formats for CI services show them."""

from pathlib import Path
from typing import Literal, NamedTuple

from segue.checks.finding import Failure, Finding, Output
from segue.contract import Contract
from segue.runtime.project import find_root
from segue.runtime.system.paths import relative

Level = Literal["error", "warning", "note"]

_LEVELS: dict[str, Level] = {"error": "error", "note": "note"}

FAILURE = "failure"
"""The rule of a problem that is no finding: something could not be checked."""


class Problem(NamedTuple):
    """`path` is from the root of the git repository, which is how a CI service finds a file.

    `reason` describes the rule. `end` is the line and column past the last character.
    """

    level: Level
    rule: str
    message: str
    path: str | None = None
    line: int | None = None
    column: int | None = None
    end: tuple[int, int] | None = None
    reason: str = ""


def problems_of(contract: Contract) -> list[Problem]:
    """Failures first, then what was not read, then each FIX and open REVIEW in reading order."""
    output = contract.output
    if not isinstance(output, Output):
        return [Problem("error", FAILURE, f"{contract.reason} {contract.instruction}".strip())]
    folder = Path.cwd().resolve()
    root = find_root(folder, [".git"])
    found = [_failure(failure, folder / failure.path, root) for failure in output.failures]
    for unread in output.unread:
        level: Level = "error" if "strict" in output.options else "warning"
        place = relative(folder / unread.path, root), unread.line or 1
        found.append(Problem(level, "not-read", unread.cause, *place, reason="It was not checked."))
    for finding in output.findings:
        was_changed = finding.chosen not in (None, finding.as_is)
        if finding.verdict == "FIX" or finding.is_open or was_changed or finding.advisory:
            found.append(_problem(finding, relative(folder / finding.path, root)))
    return found


def _failure(failure: Failure, path: Path, root: Path) -> Problem:
    place = (relative(path, root), failure.line) if path.is_file() else (None, None)
    return Problem("error", FAILURE, str(failure), *place)


def _problem(finding: Finding, path: str) -> Problem:
    word, best = finding.word, finding.candidates[0].text if finding.candidates else ""
    level: Level
    if finding.is_open:
        forms = " or ".join(f'"{form.text}" ({int(form.p * 100)}%)' for form in finding.candidates)
        level, message = "warning", f'Decide on "{word}": {forms}. {finding.reason}'
    elif finding.is_pending:
        level, message = "error", f'"{word}" should be "{best}".'
    else:
        level, message = "note", f'"{word}" was changed to "{best}".'
    if not finding.spelling:
        message = finding.reason if level != "note" else f"Fixed: {finding.reason}"
    if finding.advisory or (finding.is_open and finding.severity):
        level, message = _LEVELS.get(finding.severity, "warning"), finding.reason
    end = finding.end or (finding.line, finding.column + len(word))
    place = path, finding.line, finding.column, end
    return Problem(level, finding.rule, message, *place, finding.reason)
