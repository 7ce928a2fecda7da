"""`--format sarif`: a SARIF 2.1.0 log, as code scanning services and editors read it."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from segue.cli.problems import FAILURE, Problem

LIMIT = 25_000
"""Results in a run. GitHub refuses a log with more."""

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# In a SARIF message, braces mark a placeholder and square brackets a link.
_IN_MESSAGE = str.maketrans({"{": "{{", "}": "}}", "[": r"\[", "]": r"\]"})


def left_out(problems: list[Problem]) -> str:
    """What does not fit in the log, if anything."""
    if (total := sum(problem.rule != FAILURE for problem in problems)) <= LIMIT:
        return ""
    return (
        f"The SARIF log leaves out the {total - LIMIT:,} least severe of {total:,} results, as "
        f"GitHub takes at most {LIMIT:,}. The artifact has them all."
    )


def render(problems: list[Problem]) -> str:
    failures = [problem for problem in problems if problem.rule == FAILURE]
    findings = [problem for problem in problems if problem.rule != FAILURE]
    notifications = [*map(_entry, failures)]
    if said := left_out(problems):
        notifications.append(_entry(Problem("warning", FAILURE, said)))
        findings.sort(key=lambda finding: ("error", "warning", "note").index(finding.level))
        del findings[LIMIT:]
    reasons = {finding.rule: finding.reason for finding in reversed(findings)}
    rules = {name: index for index, name in enumerate(sorted(reasons))}
    described = [_rule(name, reasons[name]) for name in rules]
    driver = {"name": "Segue", "version": version("segue"), "rules": described}
    invocation = {
        "executionSuccessful": not failures,
        "toolExecutionNotifications": notifications,
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [
            {"ruleId": finding.rule, "ruleIndex": rules[finding.rule], **_entry(finding)}
            for finding in findings
        ],
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, ensure_ascii=False) + "\n"


def _rule(name: str, reason: str) -> dict[str, Any]:
    remedy = "Run segue audit on the file, and settle what it lists with segue decide."
    return {
        "id": name,
        "shortDescription": {"text": reason},
        "fullDescription": {"text": reason},
        "help": {"text": f"{reason} {remedy}"},
    }


def _entry(problem: Problem) -> dict[str, Any]:
    """What a result and a notification have in common."""
    entry = {"level": problem.level, "message": {"text": problem.message.translate(_IN_MESSAGE)}}
    if problem.path is None:
        return entry
    path = Path(problem.path)
    uri = path.as_uri() if path.is_absolute() else quote(problem.path)
    location: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if problem.line:
        location["region"] = {"startLine": problem.line}
    if end := problem.end:
        location["region"] |= {"startColumn": problem.column, "endColumn": end[1]}
        if end[0] != problem.line:
            location["region"]["endLine"] = end[0]
    return entry | {"locations": [{"physicalLocation": location}]}
