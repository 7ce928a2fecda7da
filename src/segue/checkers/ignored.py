"""A program that obeys `.gitignore` would not fix a file that is listed there, so Segue asks."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from segue.checks.checker import Job, Result
from segue.checks.finding import Finding
from segue.checks.listing import ignored_among


def without_fixes(root: Path, job: Job, answers: Iterable[Result], walks: bool) -> list[Result]:
    """A hook gives its program the tracked ones, but one that `walks` leaves those too."""
    results = list(answers)
    fixed = {
        str(file.path): index
        for index, (file, result) in enumerate(zip(job.files, results, strict=False))
        if file.path and file.path.is_relative_to(root)
        if any(finding.is_pending for finding in result.findings)
    }
    for name in ignored_among(root, fixed, walks) if fixed and job.mode != "earlier" else ():
        result = results[fixed[name]]
        results[fixed[name]] = result._replace(findings=[*map(_asked, result.findings)])
    return results


def _asked(finding: Finding) -> Finding:
    reason = f"{finding.reason} Git ignores this file, so the project's command may leave it."
    return replace(finding, verdict="REVIEW", reason=reason) if finding.is_pending else finding
