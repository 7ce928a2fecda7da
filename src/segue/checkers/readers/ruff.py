"""`ruff check --output-format=json`."""

from collections.abc import Iterator

from msgspec import Struct

from segue.checkers.readers import Diagnostic, Printed, Region, from_json


class _Position(Struct):
    row: int = 1
    column: int = 1


class _Range(Struct, kw_only=True):
    location: _Position | None = None
    end_location: _Position | None = None

    def region(self) -> Region:
        start, end = self.location or _Position(), self.end_location or _Position()
        return Region(start.row, start.column, end.row, end.column)


class _Edit(_Range):
    content: str


class _Fix(Struct):
    applicability: str
    edits: list[_Edit]


class _Found(_Range):
    filename: str | None
    message: str
    code: str | None = None
    name: str | None = None
    severity: str = "error"
    fix: _Fix | None = None
    cell: int | None = None


def read(printed: Printed) -> Iterator[Diagnostic]:
    for found in from_json(printed.report, list[_Found], "JSON of Ruff's"):
        # A preview rule may have only a name. In older versions, a syntax error has neither.
        rule, fix = found.code or found.name or "invalid-syntax", found.fix
        # A fix that is only for display may not even parse.
        edits = fix.edits if fix and fix.applicability in ("safe", "unsafe") else []
        yield Diagnostic(
            [found.filename] if found.filename else [],
            rule,
            found.message,
            found.region(),
            found.severity if found.severity in ("error", "warning") else "note",
            [[(edit.region(), edit.content) for edit in edits]] if edits else [],
            is_safe=bool(fix and fix.applicability == "safe"),
            cell=found.cell,
        )
