"""ESLint, with the project's own configuration. Its fixes are FIX, and its suggestions REVIEW."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from segue.checkers import secrets
from segue.checkers.program import Program
from segue.checkers.units import Utf16
from segue.checks.checker import CheckerError, File, Result
from segue.checks.finding import Edit, Failure, Finding, Verdict, skipped_file

FILES = ["*.[jt]s", "*.[jt]sx", "*.[cm][jt]s", "*.vue", "*.svelte", "*.astro"]

_REMOVES_UNUSED = re.compile(r"unused-(?:imports|vars)")


class _Fix(Struct):
    range: tuple[int, int]
    text: str


class _Suggestion(Struct):
    fix: _Fix


class _Message(Struct, rename="camel"):
    message: str
    rule_id: str | None = None
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    fatal: bool = False
    fix: _Fix | None = None
    suggestions: list[_Suggestion] = []


class _Linted(Struct):
    messages: list[_Message]
    suppressed: list[_Message] = []


def check(program: Program, files: Sequence[File]) -> Iterator[Result]:
    node, installed = program.locate("node"), _installed(program)
    if node is None or installed is None:
        missing = "eslint" if node else "node"
        raise CheckerError(f"{missing} is not installed. Install it, or take [checks.eslint] out")
    texts = [{"path": str(file.path), "text": file.text} for file in files]
    with tempfile.TemporaryDirectory(prefix="segue-") as folder:
        answer = Path(folder, "answer.json")
        request = {"installed": str(installed), "files": texts, "answer": str(answer)}
        command = [str(node), str(Path(__file__).with_suffix(".cjs"))]
        done = program.start(command, program.root, msgspec.json.encode(request))
        if done.returncode or not answer.exists():
            raise program.failed(done)
        results = program.decoded(answer.read_bytes(), list[_Linted | None], "JSON of ESLint's")
    return map(_result, files, results)


def _installed(program: Program) -> Path | None:
    """A file from which Node finds the package."""
    own = (it / "node_modules/eslint/package.json" for it in program.folders_above(program.root))
    found = next(filter(Path.is_file, own), None) or program.locate(program.command[0])
    return found and found.resolve()


def _result(file: File, linted: _Linted | None) -> Result:
    if linted is None:
        reason = "ESLint's configuration ignores this file, or has nothing for it."
        return Result([skipped_file(file.source.path, "excluded", reason)])
    for each in linted.messages:
        if each.fatal:
            cause = f"eslint cannot parse it: {each.message}"
            return Result(failure=Failure(cause, file.source.path, each.line))
    text = _Text(file.text)
    findings = [_finding(file, text, each) for each in linted.messages] + [
        file.finding(*text.span(each), "SKIP", each.rule_id or "", f"Suppressed: {each.message}")
        for each in linted.suppressed
    ]
    return secrets.result(file, ((each, secrets.is_about_secrets(each.rule)) for each in findings))


class _Text:
    """ESLint counts in UTF-16 units from after the BOM, and has two more line breaks than we do."""

    def __init__(self, text: str) -> None:
        self._units = Utf16(text)
        self._bom = int(text.startswith("\ufeff"))
        breaks = re.finditer(r"\r\n|[\r\n\u2028\u2029]", text)
        self._starts = [self._bom, *(each.end() for each in breaks)]

    def span(self, message: _Message) -> tuple[int, int]:
        start = self._at(message.line or 1, message.column or 1)
        end = self._at(message.end_line, message.end_column or 1) if message.end_line else start
        return start, max(start, end)

    def _at(self, line: int, column: int) -> int:
        return self._units.after(self._starts[min(line, len(self._starts)) - 1], column - 1)

    def edit(self, fix: _Fix) -> Edit:
        start, end = (self._units.after(0, each + self._bom) for each in fix.range)
        return Edit(start, end, fix.text)


def _finding(file: File, text: _Text, message: _Message) -> Finding:
    rule = message.rule_id or "directive"
    fixes = [message.fix] if message.fix else [each.fix for each in message.suggestions]
    verdict: Verdict = "FIX" if message.fix and not _REMOVES_UNUSED.search(rule) else "REVIEW"
    edits = ([text.edit(each)] for each in fixes)
    return file.finding(*text.span(message), verdict, rule, message.message, *edits)
