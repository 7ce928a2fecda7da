"""`oxlint --format=json`, which has no fixes."""

from collections.abc import Iterator

from msgspec import Struct

from segue.checkers.readers import Diagnostic, Printed, Region, from_json


class _Span(Struct):
    offset: int
    length: int


class _Label(Struct):
    span: _Span


class _Found(Struct):
    message: str
    severity: str
    filename: str = ""
    code: str = ""
    labels: list[_Label] = []

    @property
    def rule(self) -> str:
        """`import(named)` is `import/named` in a configuration."""
        if self.code:
            return self.code.replace("(", "/").removesuffix(")").removeprefix("eslint/")
        if self.message.startswith("Unused "):
            return "unused-directive"
        return "syntax" if self.labels and self.severity == "error" else "finding"


class _Output(Struct):
    diagnostics: list[_Found]


def read(printed: Printed) -> Iterator[Diagnostic]:
    for found in from_json(printed.report, _Output, "JSON of oxlint's").diagnostics:
        spans = (label.span for label in found.labels)
        regions = (Region(None, at.offset, None, at.offset + at.length, "bytes") for at in spans)
        yield Diagnostic(
            [found.filename] if found.filename else [],
            found.rule,
            found.message,
            next(regions, Region(1)),
            found.severity if found.severity in ("error", "warning") else "note",
        )
