"""`shellcheck --format=json1`. ShellCheck never applies a fix itself, so none is called safe."""

from collections.abc import Iterator

from msgspec import Struct

from segue.checkers.readers import Diagnostic, Printed, Region, from_json


class _Range(Struct, rename="camel"):
    line: int
    column: int
    end_line: int
    end_column: int

    def region(self) -> Region:
        return Region(self.line, self.column, self.end_line, self.end_column)


class _Replacement(_Range):
    replacement: str


class _Fix(Struct):
    replacements: list[_Replacement]


class _Comment(_Range):
    file: str
    level: str
    code: int
    message: str
    fix: _Fix | None = None


class _Output(Struct):
    comments: list[_Comment]


def read(printed: Printed) -> Iterator[Diagnostic]:
    for found in from_json(printed.report, _Output, "JSON of ShellCheck's").comments:
        edits = found.fix.replacements if found.fix else []
        yield Diagnostic(
            [found.file],
            f"SC{found.code}",
            found.message,
            found.region(),
            found.level if found.level in ("error", "warning") else "note",
            [[(edit.region(), edit.replacement) for edit in edits]] if edits else [],
        )
