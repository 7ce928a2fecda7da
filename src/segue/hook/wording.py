"""Findings for an agent to read, as short as their tools would print them."""

from collections.abc import Sequence

from segue import render
from segue.checks import entries, report
from segue.checks.finding import Finding

_MOST = 50
_LONGEST = 400
"""Characters of one message."""


def one_line(text: str) -> str:
    """A file's name or a tool's message may hold anything, and must not begin a line of its own."""
    return render.as_safe(" ".join(text.split()))


def lines_for(findings: Sequence[Finding], turn: str = "") -> list[str]:
    """With `turn`, those that have a fix get their ids."""
    problems = _once([finding for finding in findings if not finding.spelling])
    lines = [line for finding in problems[:_MOST] for line in _problem(finding, bool(turn))]
    if problems[_MOST:]:
        lines.append(f"{len(problems) - _MOST:,} more follow once these are settled.")
    if turn and any(finding.candidates[1:] for finding in problems[:_MOST]):
        lines.append(f"To apply a tool's own fix: segue decide {turn} ID=fix")
    if words := [finding for finding in findings if finding.spelling]:
        lines += _quoted(entries.listed(words, report.ROOM // 2))
        lines.append(f"To choose their accents: segue decide {turn} ID=WORD ...")
    return lines


def _once(findings: list[Finding]) -> list[Finding]:
    """Where several checkers name one rule, or say that the code cannot run, one is enough."""
    first: dict[object, str] = {}

    def is_first(finding: Finding) -> bool:
        if finding.span is None or (finding.rule == "finding" and not finding.needs_approval):
            return True
        said = finding.span[0] if finding.needs_approval else (finding.line, finding.rule)
        return first.setdefault((finding.path, said), finding.checker) == finding.checker

    return [*filter(is_first, findings)]


def _problem(finding: Finding, with_id: bool) -> list[str]:
    rule = "" if finding.rule in ("finding", "failed") else f"{finding.rule} "
    said = one_line(f"{rule}{finding.reason}")[:_LONGEST]
    if finding.span is None:
        return [f"{finding.checker}: {said}", *_quoted(finding.context)]
    id = f" [{finding.id}]" if with_id and finding.candidates[1:] else ""
    return [f"{one_line(finding.path)}:{finding.line}: {said}{id}"]


def _quoted(text: str) -> list[str]:
    return [f"> {render.as_safe(line)}" for line in text.splitlines() if line.strip()]
