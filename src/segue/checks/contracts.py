"""The contract of a check, and that of a `decide`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from segue.checks import kinds, report, unread
from segue.checks.checker import Checker
from segue.checks.entries import listed
from segue.checks.finding import Finding, Output, grouped
from segue.checks.questions import questions
from segue.contract import Advice, Allow, Contract, Scope, ToRun, advised, count
from segue.runtime.files.workspace import Workspace

if TYPE_CHECKING:  # An audit has no need to import deciding.
    from segue.checks.decisions import Settled


def of_check(
    turn: Workspace, output: Output, checkers: Sequence[Checker], counts: Mapping[str, int]
) -> Contract:
    findings, errors = output.findings, output.errors
    fixed = [finding for finding in findings if finding.verdict == "FIX" and finding.chosen]
    open = [finding for finding in findings if finding.is_open]
    pending = [finding for finding in findings if finding.is_pending]
    accepted = report.accepted(findings)
    standing = f"accepted under the standing choice of {accepted and accepted[0].accepted_above}"
    facts = [
        fixed and f"{report.counted(fixed)} fixed",
        accepted and f"{report.counted(accepted)} {standing}",
        pending and f"{report.counted(pending)} to fix",
        open and f"{report.counted(open, 'need')} a decision{_in_questions(open)}",
    ]
    reason = "; ".join(fact for fact in facts if isinstance(fact, str))
    left = {(finding.path, finding.checker) for finding in findings if finding.rule == "excluded"}
    read = sum(
        not source.checkers or any((source.path, name) not in left for name in source.checkers)
        for source in output.sources
    )
    clean = f"Nothing to fix or decide in {count(read, 'file')}"
    reason = reason or (clean if read else "No file was checked")
    if output.empty and not output.sources and not errors:
        names = ("this folder" if name == "." else name for name in output.empty)
        reason = f"Nothing to read in {', '.join(names)}"
    if warnings := sum(finding.advisory for finding in findings):
        reason += f"; {count(warnings, 'warning')}"
    if kept := sum(finding.rule == "kept" and not finding.spelling for finding in findings):
        reason += f"; {count(kept, 'finding')} kept"
    if old := counts.get("old"):
        reason += f"; {count(old, 'older finding')} left"
    if gaps := len({gap.path for gap in output.unread}):
        reason += f"; {count(gaps, 'file')} not read"
    steps = report.decide_instruction(turn.id, open) if open else []
    if errors:
        more = f" (and {count(len(errors) - 1, 'more failure')})" if errors[1:] else ""
        reason = errors[0].rstrip(".") + more + (f". Elsewhere: {reason}" if any(facts) else "")
        steps.append(ToRun("Put right what failed, then", report.again(output)))
    elif pending:
        steps.append(ToRun("To apply the fixes,", report.again(output)))
    elif _strict(output) and not open:
        steps.append(_strict(output))
    tally = Counter((fix.path, kinds.of(fix).fixed) for fix in fixed)
    changed = [f"{path}: {count(n, *noun)}" for (path, noun), n in tally.items()]
    respelt = grouped(finding for finding in accepted if finding.chosen != finding.word)
    changed += [f"{path}: {report.counted(own)} {standing}" for path, own in respelt.items()]
    unverified = [*errors, *_gaps(output), *report.awaiting(findings)]
    room, several = _room(changed, unverified), len(checkers) > 1
    summary = report.summary(findings, counts.get("judged_right", 0), room, several)
    waits, stops = bool(open or pending), errors or _strict(output)
    data = {
        "fixed": len(fixed),
        "review": len(open),
        "questions": len(questions(open)),
        "accepted": len(accepted),
        "skipped": sum(finding.verdict == "SKIP" for finding in findings),
        "pending": len(pending),
        "failed": len(errors),
        "unread": gaps,
        "files": len(output.sources),
        **dict.fromkeys(("words", "judged_right", "masked"), 0),
        **counts,
    }
    contract = Contract(
        result="failed" if errors else "partial" if waits or _gaps(output) else "success",
        next="review" if open or (pending and not errors) else "stop" if stops else "continue",
        decision=kinds.of_all(open or pending).decision,
        reason=f"{reason}.",
        changed=changed if output.text is None else [],
        unverified=unverified,
        scope=_only_decide(turn) if waits else Scope(),
        summary=f"{output.diff}\n{summary}" if output.diff else summary,
        data=data if output.text is None else {**data, "text": output.text},
        output=output,
    )
    return advised(contract, *steps)


def of_decide(turn: Workspace, settled: "Settled") -> Contract:
    output, decided, accepted, changed = settled
    open = [finding for finding in output.findings if finding.is_open]
    pending = sum(finding.is_pending for finding in output.findings)
    respelt = [finding for finding in decided if finding.chosen != finding.as_is]
    reason = f"Decided {report.counted(decided)}"
    reason += f" ({accepted} by taking the first candidate)" if accepted else ""
    reason += f"; {len(open):,} still open{_in_questions(open)}." if open else "; none is open."
    unverified = output.errors + _gaps(output) + report.awaiting(output.findings)
    unverified += [
        f"{finding.path}: links to the heading on line {finding.line} need its new anchor"
        for finding in respelt
        if finding.breaks_link
    ]
    steps = [_strict(output)]
    if open:
        steps = report.decide_instruction(turn.id, open)
    elif pending:
        steps = [ToRun("To apply the certain fixes too,", report.again(output))]
    data = {"decided": len(decided), "respelt": len(respelt), "review": len(open)}
    data["questions"] = len(questions(open))
    contract = Contract(
        result="partial" if open or pending or output.errors or _gaps(output) else "success",
        next="review" if open else "stop" if pending or _strict(output) else "continue",
        decision=kinds.of_all(open).decision if open else None,
        reason=reason,
        changed=changed,
        unverified=unverified,
        scope=_only_decide(turn) if open else Scope(),
        summary=listed(open, _room(changed, unverified)),
        data=data if output.text is None else {**data, "text": output.text},
        output=output,
    )
    return advised(contract, *steps)


def _room(changed: list[str], unverified: list[str]) -> int:
    return report.ROOM - min(2000, sum(len(fact) + 3 for fact in changed + unverified))


def _in_questions(open: list[Finding]) -> str:
    number = len(questions(open))
    return f", in {count(number, 'question')}" if number < len(open) else ""


def _gaps(output: Output) -> list[str]:
    empty = [f"{name}: the folder holds no file that can be checked" for name in output.empty]
    return [*unread.facts(output.unread), *empty, *output.doubts]


def _strict(output: Output) -> Advice:
    """What to do, if `--strict` stops the work."""
    if output.unread and "strict" in output.options:
        return ToRun("Put right what was not read, or exclude it. Then", report.again(output))
    return ""


def _only_decide(turn: Workspace) -> Scope:
    decide = turn.project.toolbox.builtin_name("decide")
    return Scope([Allow(decide, {"turn": turn.id})], ["effect:external"])
