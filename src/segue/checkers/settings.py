"""A `[checks.NAME]` table, and what it does to the verdicts of a checker."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from segue.checks.finding import KEEP, Finding

TIMEOUT = 120.0


class CheckSettings(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    preset: str | None = None
    command: Annotated[list[str], Meta(min_length=1)] | None = None
    env: dict[str, str] = {}
    output: Literal["text", "exit", "sarif", "rewrite"] | None = None
    pattern: str | None = None
    scope: Literal["files", "project"] | None = None
    when: Literal["edit", "stop"] | None = None
    folder: str | None = None
    files: list[str] | None = None
    files_regex: str = ""
    exclude_regex: str = ""
    fix: list[str] = []
    review: list[str] = []
    skip: list[str] = []
    config: list[str] = []
    secrets: bool = False
    exit_codes: tuple[int, ...] = (0,)
    timeout: Annotated[float, Meta(gt=0, le=10**6)] | None = None

    def applied(self, finding: Finding) -> Finding:
        """The finding, with the verdict that these settings give its rule."""
        if finding.verdict == "SKIP":
            return finding
        if lists(self.skip, finding.rule):
            reason = f"The settings skip this rule: {finding.reason}"
            return replace(finding, verdict="SKIP", reason=reason, candidates=(), advisory=False)
        first, *others = finding.candidates
        if lists(self.review, finding.rule):
            candidates = replace(first, p=0.0), *others
            return replace(finding, verdict="REVIEW", candidates=candidates, advisory=False)
        # Of several fixes, nothing says which one is meant.
        fixes = [candidate for candidate in finding.candidates if candidate.text != KEEP]
        if lists(self.fix, finding.rule) and len(fixes) == 1 and not finding.held:
            candidates = replace(first, p=1.0), *others
            return replace(finding, verdict="FIX", candidates=candidates, advisory=False)
        return replace(finding, verdict="SKIP", candidates=()) if finding.advisory else finding


def lists(patterns: list[str], rule: str) -> bool:
    return any(fnmatchcase(rule, pattern) for pattern in patterns)
