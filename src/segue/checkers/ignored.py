"""A program that obeys `.gitignore` would not fix a file that is listed there, so Segue asks."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from segue.checks.checker import Job, Result
from segue.checks.finding import Finding
from segue.contract import SegueError


def without_fixes(root: Path, job: Job, answers: Iterable[Result], walks: bool) -> list[Result]:
    """A hook gives its program the tracked ones, but one that `walks` leaves those too."""
    results = list(answers)
    fixed = {
        str(file.path): index
        for index, (file, result) in enumerate(zip(job.files, results, strict=False))
        if file.path and file.path.is_relative_to(root)
        if any(finding.is_pending for finding in result.findings)
    }
    for name in _ignored(root, fixed, walks) if fixed and job.mode != "earlier" else ():
        result = results[fixed[name]]
        results[fixed[name]] = result._replace(findings=[*map(_asked, result.findings)])
    return results


def _ignored(root: Path, names: Iterable[str], with_tracked: bool) -> list[str]:
    """None, unless the project is a repository: one around it may ignore it as a whole."""
    from segue.runtime.system.git import git

    if (root / ".git").exists():
        with suppress(SegueError):  # Its exit code says that there is none.
            listed = os.fsencode("\0".join(names))
            flags = ["--no-index"] if with_tracked else []
            printed = git(root, "check-ignore", *flags, "-z", "--stdin", input=listed)
            return os.fsdecode(printed).split("\0")[:-1]
    return []


def _asked(finding: Finding) -> Finding:
    reason = f"{finding.reason} Git ignores this file, so the project's command may leave it."
    return replace(finding, verdict="REVIEW", reason=reason) if finding.is_pending else finding
