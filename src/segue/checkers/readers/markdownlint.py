"""`markdownlint --json`. Its fixes are those of `--fix`."""

from collections.abc import Iterator

from msgspec import Struct

from segue.checkers.readers import LINE_BREAK, Diagnostic, Printed, Region, from_json


class _Fix(Struct, rename="camel"):
    line_number: int | None = None
    edit_column: int = 1
    delete_count: int = 0
    insert_text: str = ""

    def replacement(self, line: int) -> tuple[Region, str]:
        line, start = self.line_number or line, self.edit_column
        if self.delete_count < 0:
            return Region(line, 1, line + 1, 1), ""
        text = self.insert_text.replace("\n", LINE_BREAK)
        return Region(line, start, line, start + self.delete_count, "utf16"), text


class _Error(Struct, rename="camel"):
    file_name: str
    line_number: int
    rule_names: list[str]
    rule_description: str
    error_detail: str | None = None
    error_range: tuple[int, int] | None = None
    fix_info: _Fix | None = None
    severity: str = "error"


def read(printed: Printed) -> Iterator[Diagnostic]:
    for found in from_json(printed.report or "[]", list[_Error], "JSON of markdownlint's"):
        line, (column, length) = found.line_number, found.error_range or (1, 0)
        detail = f": {found.error_detail}" if found.error_detail else ""
        yield Diagnostic(
            [found.file_name],
            found.rule_names[0],
            found.rule_description + detail,
            Region(line, column, line, column + length, "utf16"),
            found.severity,
            [[found.fix_info.replacement(line)]] if found.fix_info else [],
            is_safe=True,
        )
