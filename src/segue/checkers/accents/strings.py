"""The `strings` setting: what becomes of the words in a program's string literals."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from segue.checkers.accents.examine import RULES, asked
from segue.checks.checker import Result
from segue.checks.file import File
from segue.checks.finding import Finding
from segue.runtime.files.workspace import Workspace


def guard(setting: str, turn: Workspace, judged: Sequence[tuple[File, Result]]) -> Iterator[Result]:
    def as_set(finding: Finding, result: Result) -> Finding:
        if finding.verdict == "SKIP" or result.notes.passages[finding.passage].role != "string":
            return finding
        if setting == "review":
            return asked(finding, "string")
        return replace(
            finding, verdict="SKIP", rule="string", reason=RULES["string"], candidates=()
        )

    for _, result in judged:
        if setting == "fix":
            yield result
        else:
            yield result._replace(findings=[as_set(finding, result) for finding in result.findings])
