"""golangci-lint's JSON. Its fixes come with no word on their safety, so none is called safe."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from msgspec import Struct

from segue.checkers.readers import Diagnostic, Printed, Region, Unreadable, from_json

_COMPILER = re.compile(r"(?m)^(\S.*?\.go):(\d+):(\d+): (.*(?:\n\t.*)*)")


class _Part(Struct, frozen=True, rename="pascal"):
    pass


class _Position(_Part, frozen=True):
    filename: str
    line: int
    column: int


class _Edit(_Part, frozen=True):
    pos: int
    end: int
    new_text: bytes | None = None

    def replacement(self) -> tuple[Region, str]:
        text = (self.new_text or b"").decode(errors="replace")
        return Region(None, self.pos, None, self.end, "bytes"), text


class _Fix(_Part, frozen=True):
    text_edits: list[_Edit] | None = None


class _Issue(_Part, frozen=True):
    from_linter: str
    text: str
    pos: _Position
    severity: str = ""
    suggested_fixes: list[_Fix] | None = None


class _Report(_Part, frozen=True):
    error: str = ""


class _Output(_Part, frozen=True):
    issues: list[_Issue] | None
    report: _Report = _Report()


def _endings(name: str) -> list[str]:
    """The longest first. Its cache may give the file's path in another copy of the project."""
    parts = PurePath(name).parts[PurePath(name).is_absolute() :]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def read(printed: Printed) -> Iterator[Diagnostic]:
    # Version 1 prints its totals after the JSON.
    output = from_json(printed.report.partition("\n")[0], _Output, "JSON of golangci-lint's")
    if output.report.error and not output.issues:
        raise Unreadable(f"reported an error ({output.report.error})")
    for issue in output.issues or ():
        # It puts all that the compiler says of a package at the top of the package's first file.
        is_bundle = issue.from_linter == "typecheck" and issue.text.startswith(": # ")
        if is_bundle and (errors := _COMPILER.findall(issue.text)):
            for name, line, column, message in errors:
                region = Region(int(line), int(column), unit="bytes")
                yield Diagnostic([name], issue.from_linter, message, region)
            continue
        place, offers = issue.pos, issue.suggested_fixes or ()
        yield Diagnostic(
            _endings(place.filename),
            issue.from_linter,
            issue.text.lstrip(": "),
            Region(place.line or 1, place.column or None, unit="bytes"),
            "warning" if issue.severity == "warning" else "error",
            [[edit.replacement() for edit in fix.text_edits] for fix in offers if fix.text_edits],
        )
