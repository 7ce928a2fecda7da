"""Ruff, with the project's own configuration. A fix that it calls safe is a FIX."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from segue.checkers import scratch, secrets
from segue.checkers.program import Program, batches
from segue.checks.checker import File, Result
from segue.checks.finding import Edit, Failure, Finding, skipped_file

FILES = ["*.py", "*.pyi"]

_REMOVES_UNUSED = {"F401", "F811", "F841", "RUF059"}
"""An agent often writes an import or a variable one edit before the code that uses it."""
_NOT_A_RULE = (None, "invalid-syntax", "E902")


class _Position(Struct):
    row: int
    column: int


class _Range(Struct, kw_only=True):
    location: _Position
    end_location: _Position

    def span(self, file: File) -> tuple[int, int]:
        start, end = self.location, self.end_location
        return file.lines.offset(start.row, start.column), file.lines.offset(end.row, end.column)


class _Edit(_Range):
    content: str


class _Fix(Struct):
    applicability: str
    edits: list[_Edit]


class _Diagnostic(_Range):
    filename: str
    code: str | None
    message: str
    fix: _Fix | None


def check(program: Program, files: Sequence[File]) -> Iterator[Result]:
    with scratch.laid_out(program, files, writes=False) as copy:
        names = list(copy.files)
        found = _diagnostics(program, copy, names)
        # Ruff is silent about what it was told to leave, so it is asked again.
        with_comments = [name for name, file in copy.files.items() if _may_suppress(file.text)]
        unsuppressed = _diagnostics(program, copy, with_comments, "--ignore-noqa")
        silent = [name for name in names if not found[name]]
        listed = b"".join(_ruff(program, copy, silent, "--show-files")).decode(errors="replace")
        covered = {*found.keys() - silent, *map(copy.name_of, listed.splitlines())}
    for name, file in copy.files.items():
        if name not in covered:
            reason = "Ruff's configuration excludes this file."
            yield Result([skipped_file(file.source.path, "excluded", reason)])
        else:
            yield _result(file, found[name], unsuppressed[name])


def _may_suppress(text: str) -> bool:
    return "noqa" in text.lower() or "ruff:" in text


def _ruff(
    program: Program, copy: scratch.Scratch, names: list[str], *flags: str
) -> Iterator[bytes]:
    always = ["--no-fix", "--no-fix-only", "--no-cache", "--force-exclude", "--exit-zero"]
    own = [word for word in program.command[1:] if word != "{files}"]
    for batch in batches(names):
        arguments = [*own, *["check"] * ("check" not in own), *always, *flags, *batch]
        if (done := program.run(arguments, copy.folder)).returncode:
            raise program.failed(done)
        yield done.stdout


def _diagnostics(
    program: Program, copy: scratch.Scratch, names: list[str], *flags: str
) -> dict[str | None, list[_Diagnostic]]:
    found = defaultdict(list)
    for printed in _ruff(program, copy, names, "--output-format=json", *flags):
        for each in program.decoded(printed, list[_Diagnostic], "JSON of Ruff's"):
            found[each.filename].append(each)
    return defaultdict(list, {copy.name_of(path): each for path, each in found.items()})


def _result(file: File, found: list[_Diagnostic], unsuppressed: list[_Diagnostic]) -> Result:
    for each in found:
        if each.code in _NOT_A_RULE:
            cause = f"ruff cannot parse it: {each.message}"
            return Result(failure=Failure(cause, file.source.path, each.location.row))
    reported = {(each.code, each.span(file)) for each in found}
    findings = [_finding(file, each) for each in found] + [
        file.finding(*each.span(file), "SKIP", each.code or "", f"Suppressed: {each.message}")
        for each in unsuppressed
        if (each.code, each.span(file)) not in reported
    ]
    return secrets.result(file, ((each, secrets.is_about_secrets(each.rule)) for each in findings))


def _finding(file: File, diagnostic: _Diagnostic) -> Finding:
    rule, fix = diagnostic.code or "", diagnostic.fix
    # A fix that is only for display may not even parse.
    if fix is None or fix.applicability not in ("safe", "unsafe"):
        return file.finding(*diagnostic.span(file), "REVIEW", rule, diagnostic.message)
    edits = [Edit(*each.span(file), each.content) for each in fix.edits]
    certain = fix.applicability == "safe" and rule not in _REMOVES_UNUSED
    return file.finding(
        *diagnostic.span(file), "FIX" if certain else "REVIEW", rule, diagnostic.message, edits
    )
