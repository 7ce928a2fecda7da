"""A `[checks.NAME]` table, and what it does to the verdicts of a checker."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from segue.checks.finding import KEEP, Finding

TIMEOUT = 120.0


class CheckSettings(Struct, frozen=True, forbid_unknown_fields=True):
    command: Annotated[list[str], Meta(min_length=1)] | None = None
    output: Literal["sarif", "rewrite"] | None = None
    files: list[str] | None = None
    fix: list[str] = []
    review: list[str] = []
    skip: list[str] = []
    config: list[str] = []
    secrets: bool = False
    exit_codes: tuple[int, ...] = (0,)
    timeout: Annotated[float, Meta(gt=0, le=10**6)] = TIMEOUT

    def applied(self, finding: Finding) -> Finding:
        """The finding, with the verdict that these settings give its rule."""
        if finding.verdict == "SKIP":
            return finding
        if _lists(self.skip, finding.rule):
            reason = f"The settings skip this rule: {finding.reason}"
            return replace(finding, verdict="SKIP", reason=reason, candidates=())
        if _lists(self.review, finding.rule):
            first, *others = finding.candidates
            return replace(finding, verdict="REVIEW", candidates=(replace(first, p=0.0), *others))
        # Of several fixes, nothing says which one is meant.
        fixes = [each for each in finding.candidates if each.text != KEEP]
        if _lists(self.fix, finding.rule) and len(fixes) == 1 and not finding.held:
            first, *others = finding.candidates
            return replace(finding, verdict="FIX", candidates=(replace(first, p=1.0), *others))
        return finding


def _lists(patterns: list[str], rule: str) -> bool:
    return any(fnmatchcase(rule, pattern) for pattern in patterns)
