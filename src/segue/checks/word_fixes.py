"""The fixes of a checker of words: made in all files at once, and with no need to judge again."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from segue.checks import edits
from segue.checks.finding import Finding, grouped
from segue.checks.kept import identity
from segue.checks.working_copy import WorkingCopy


def respell(
    copies: Sequence[WorkingCopy],
    checkers: Set[str],
    least: float | None,
    write: bool,
    may_run_again: bool,
) -> None:
    """Plan the fixes and the standing choice of `least` and, with `write`, make them."""
    plan, findings = edits.Plan(), list[Finding]()
    for copy in copies:
        for name in checkers & copy.now.results.keys():
            findings += (_planned(found, plan, least) for found in copy.now.results[name].findings)
    new: dict[str, str] = {}
    earlier = [fix for copy in copies for fix in copy.now.applied]
    if write and plan.edits:
        choices = [found.candidates[0].text if _is_due(found) else None for found in findings]
        choices += [None] * len(earlier)
        old = {copy.now.file.source.path: copy.now.file.text for copy in copies}
        new, moved = edits.apply_in_order(old, [*findings, *earlier], choices, plan)
        findings, earlier = moved[: len(findings)], moved[len(findings) :]
    own, applied = grouped(findings), grouped(earlier)
    for copy in copies:
        path = copy.now.file.source.path
        results = {
            name: result._replace(findings=[found for found in own[path] if found.checker == name])
            for name, result in copy.now.results.items()
            if name in checkers
        }
        if path in new:
            copy.push(new[path], plan, applied[path], results)
        else:
            copy.now.results.update(results)
        if may_run_again:
            copy.still_open |= {identity(finding) for finding in own[path] if finding.is_open}


def _planned(finding: Finding, plan: edits.Plan, least: float | None) -> Finding:
    """Put a FIX in the plan, or an entry that the standing choice covers."""
    best = finding.candidates[0] if finding.candidates else None
    if best and finding.is_pending and not plan.add(finding, best.text):
        reason = f"{finding.reason} Its fix overlaps another."
        return replace(finding, verdict="REVIEW", reason=reason, held=True)
    if not (best and finding.is_open and least is not None and best.p >= least):
        return finding
    if finding.is_held or finding.places or finding.always_asked:
        return finding
    if not plan.add(finding, best.text):
        return finding
    kept = best.text if best.text == finding.word else None
    return replace(finding, accepted_above=least, chosen=kept)


def _is_due(finding: Finding) -> bool:
    return finding.is_pending or (finding.is_open and finding.accepted_above is not None)
