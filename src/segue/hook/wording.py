"""Findings for an agent to read, as short as their tools would print them."""

from collections.abc import Iterator, Sequence

from segue import render
from segue.checks import entries, report
from segue.checks.finding import WHOLE_RUN, Finding
from segue.checks.kept import identity

_MOST, _MOST_IN_DOUBT = 50, 20
_LONGEST, _LONGEST_REPEATED = 400, 150
"""Characters of one message."""


def one_line(text: str) -> str:
    """A file's name or a tool's message may hold anything, and must not begin a line of its own."""
    return render.as_safe(" ".join(text.split()))


def lines_for(findings: Sequence[Finding], turn: str = "") -> list[str]:
    """With `turn`, those that have a fix get their ids."""
    problems = [*_once([finding for finding in findings if not finding.spelling])]
    placed = [finding for finding in problems if not finding.is_unplaced]
    shown = [finding for finding in placed if not finding.may_be_old][:_MOST]
    shown += (finding for finding in problems if finding.is_unplaced)  # A run's output is long.
    shown += [finding for finding in placed if finding.may_be_old][:_MOST_IN_DOUBT]
    said = set[str]()
    lines = [line for finding in shown for line in _problem(finding, bool(turn), said)]
    if more := len(problems) - len(shown):
        lines.append(f"{more:,} more follow once these are settled.")
    if turn and any(finding.candidates[1:] for finding in shown):
        lines.append(f"To apply a tool's own fix: segue decide {turn} ID=fix")
    if words := [finding for finding in findings if finding.spelling]:
        lines += _quoted(entries.listed(words, report.ROOM // 2))
        lines.append(f"To choose their accents: segue decide {turn} ID=WORD ...")
    return lines


def _once(findings: list[Finding]) -> Iterator[Finding]:
    """Without what another checker, or another run of a command, has said."""
    first: dict[object, object] = {}
    for finding in findings:
        line, speaker = (finding.path, finding.line), finding.checker
        signs: list[object] = [(line, finding.reason[-40:])]
        if finding.span is None:
            signs, speaker = [identity(finding)], finding.id
        elif finding.needs_approval:  # It says that the code cannot run.
            signs.append((finding.path, finding.span[0]))
        elif finding.rule != "finding":
            signs.append((line, finding.rule))
        if {first.setdefault(sign, speaker) for sign in signs} == {speaker}:
            yield finding


def _problem(finding: Finding, with_id: bool, earlier: set[str]) -> list[str]:
    """It adds its message to the `earlier` ones."""
    rule = "" if finding.rule in ("finding", "failed") else f"{finding.rule} "
    said = one_line(f"{rule}{finding.reason}")[:_LONGEST]
    if finding.span is None:
        output = finding.new_output or finding.context
        is_repeated = output == f"{WHOLE_RUN}: {finding.reason}"
        return [f"{finding.checker}: {said}", *_quoted("" if is_repeated else output)]
    if rule and said in earlier and len(said) > _LONGEST_REPEATED:
        said = f"{one_line(rule)}, as above"
    earlier.add(said)
    id = f" [{finding.id}]" if with_id and finding.candidates[1:] else ""
    return [f"{one_line(finding.path)}:{finding.line}: {said}{id}"]


def _quoted(text: str) -> list[str]:
    return [f"> {render.as_safe(line)}" for line in text.splitlines() if line.strip()]
