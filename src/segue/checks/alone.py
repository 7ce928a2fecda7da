"""What a change causes by itself, where a person's unfinished work keeps a checker from it."""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from segue.checks.base import Base
from segue.checks.checker import Checker, CheckerError, Judged, Overrun, Result
from segue.checks.checkout import Checkout
from segue.checks.comparison import WHOLE_FILE, Comparison
from segue.checks.earlier import judged_if_there
from segue.checks.file import File
from segue.checks.finding import UNFORMATTED
from segue.checks.marks import stops, subjects
from segue.checks.parts import WORD
from segue.checks.run_output import steady
from segue.checks.separation import Separation
from segue.checks.uncommitted import Uncommitted
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace

_MOST_ATTEMPTS = 4


def caused(
    turn: Workspace,
    base: Base,
    checker: Checker,
    paths: Sequence[Path],
    about: Set[str] | None = None,
    only_sure: bool = False,
) -> tuple[str, bool]:
    """What is new if that work is left out before the change and after it, `about` these subjects.

    And whether that shows that the change does not itself stop the checker.
    """
    with suppress(CheckerError, SegueError, OSError):
        if not (separation := Separation.of(base)):
            return "", False
        is_found = about is None and _get_through(turn, base, checker, paths, separation)
        if not (is_found or separation.leave_out_all()):
            return "", False
        before, after = separation.before(), separation.after()
        checkout = base.today(after)
        judged = [
            _real(checkout, *pair) for pair in judged_if_there(checkout, turn, checker, paths)
        ]
        change = Comparison(turn, base.between(before, after), {checker.name}, [])
        new = dict(_new(turn, change, checker, judged, about, only_sure))
        missing = separation.missing_names() if new else set()
        own = (
            said
            for said, stops_it in new.items()
            if not (stops_it and separation.may_keep_a_cause)
            and missing.isdisjoint(WORD.findall(" ".join(steady(said)[0])))
        )
        return "\n".join(own), not (separation.may_keep_a_cause or any(new.values()))
    return "", False


def passes(turn: Workspace, base: Base, checker: Checker, paths: Sequence[Path]) -> bool:
    """Whether no run fails on today's files, if that work is left out."""
    with suppress(CheckerError, SegueError, OSError):
        if (separation := Separation.of(base)) and separation.leave_out_all():
            after = separation.after()
            judged = judged_if_there(base.today(after), turn, checker, paths)
            return not any(result.failure or result.findings for _, result in judged)
    return False


def _get_through(
    turn: Workspace, base: Base, checker: Checker, paths: Sequence[Path], separation: Separation
) -> bool:
    """Leave out what stops the checker before the change. False if that was not found."""
    earlier = [*dict.fromkeys(map(base.earlier, paths))]
    for attempt in range(_MOST_ATTEMPTS):
        checkout = base.between(separation.before(), base.now).checkout
        try:
            errors = "\n".join(_errors(judged_if_there(checkout, turn, checker, earlier)))
        except Overrun:
            raise
        except CheckerError as crash:
            errors = str(crash)
        if not errors:
            return bool(attempt) or Uncommitted(base).has_focus
        if not separation.leave_out_causes(errors):
            return True
    return False


def _errors(judged: Judged) -> Iterator[str]:
    """The places, or else the output, of those that stop a checker."""
    for file, result in judged:
        if failure := result.failure:
            yield f"{file.source.path}:{failure.line or ''} {failure.cause}"
        for finding in result.findings:
            if stops(result, finding):
                yield f"{file.source.path}:{finding.line}" if finding.span else f" {result.output}"


def _new(
    turn: Workspace,
    comparison: Comparison,
    checker: Checker,
    judged: Judged,
    about: Set[str] | None,
    only_sure: bool,
) -> Iterator[tuple[str, bool]]:
    """Each with whether it stops the checker. It quotes its code, as the real line is elsewhere."""
    old = comparison.old_among(checker, judged)
    for number, n, _, may_be_old in comparison.new_lines:
        old[number] |= {n} if only_sure and may_be_old else set()
    news = {(number, n): lines for number, n, lines, _ in comparison.new_lines}
    for number, (file, result) in enumerate(judged):
        name = turn.shown(file.path or Path())
        if result.failure and WHOLE_FILE not in old[number]:
            yield f"{name}: {result.failure.cause}", True
        for n, finding in enumerate(result.findings):
            is_edited = file.path in comparison.base.changes
            is_layout = finding.whole or (finding.rule == UNFORMATTED and is_edited)
            if n in old[number] or finding.verdict == "SKIP" or is_layout:
                continue
            lines = news.get((number, n), ())
            if about is not None and about.isdisjoint(subjects(result, finding, lines)):
                continue
            if finding.span:
                code = (
                    ""
                    if result.secrets or not finding.context
                    else f" At: {finding.context.strip()}"
                )
                rule = "" if finding.rule == "finding" else f"{finding.rule} "
                said = f"{name}: {rule}{finding.reason}{code}"
            else:
                said = result.quoted(lines) or finding.context
            yield said, stops(result, finding)


def _real(checkout: Checkout, file: File, result: Result) -> tuple[File, Result]:
    text = checkout.with_real_paths
    findings = [
        replace(finding, reason=text(finding.reason), context=text(finding.context))
        for finding in result.findings
    ]
    real = File(file.text, file.source, file.path and checkout.real(file.path))
    return real, result._replace(findings=findings, output=text(result.output))
