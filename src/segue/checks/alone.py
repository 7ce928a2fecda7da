"""What a change causes by itself, where a person's unfinished work keeps a checker from it."""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from segue.checks.base import Base
from segue.checks.checker import Checker, CheckerError, Result
from segue.checks.checkout import Checkout
from segue.checks.comparison import WHOLE_FILE, Comparison
from segue.checks.earlier import judged_in
from segue.checks.file import File
from segue.checks.finding import UNFORMATTED
from segue.checks.marks import stops, subjects
from segue.checks.separation import separated
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace


def caused(
    turn: Workspace,
    base: Base,
    checker: Checker,
    paths: Sequence[Path],
    about: Set[str] | None = None,
) -> tuple[str, bool]:
    """What is new if that work is left out before the change and after it, `about` these subjects.

    And whether that shows that the change does not itself stop the checker.
    """
    with suppress(CheckerError, SegueError, OSError):
        if trees := separated(base):
            checkout = base.between(trees.after, trees.after).checkout
            if checker.reads != "project":
                paths = [path for path in paths if checkout.of(path).exists()]
            found = judged_in(checkout, turn, checker, paths) if paths else []
            judged = [_real(checkout, *pair) for pair in found]
            change = Comparison(turn, base.between(trees.before, trees.after), {checker.name}, [])
            new = dict(_new(turn, change, checker, judged, about))
            return "\n".join(new), trees.is_complete and not any(new.values())
    return "", False


def _new(
    turn: Workspace,
    comparison: Comparison,
    checker: Checker,
    judged: Sequence[tuple[File, Result]],
    about: Set[str] | None,
) -> Iterator[tuple[str, bool]]:
    """Each with whether it stops the checker. It quotes its code, as the real line is elsewhere."""
    old = comparison.old_among(checker, judged)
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
