"""`cargo --message-format=json`. A lint's suggestion is safe if rustc calls it applicable."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from msgspec import Struct

from segue.checkers.readers import Diagnostic, Printed, Region, from_json


class _Expansion(Struct):
    span: "_Span"


class _Span(Struct):
    file_name: str
    byte_start: int
    byte_end: int
    is_primary: bool = False
    label: str | None = None
    suggested_replacement: str | None = None
    suggestion_applicability: str | None = None
    expansion: _Expansion | None = None

    def region(self) -> Region:
        return Region(None, self.byte_start, None, self.byte_end, "bytes")


class _Code(Struct):
    code: str


class _Message(Struct):
    message: str
    level: str
    code: _Code | None = None
    spans: list[_Span] = []
    children: list["_Message"] = []


class _Line(Struct):
    message: _Message | None = None


_TOTALS = re.compile(r"aborting due to|\d+ warnings? emitted")


def read(printed: Printed) -> Iterator[Diagnostic]:
    for line in printed.report.split("\n"):
        found = from_json(line, _Line, "JSON of Cargo's").message if line[:1] == "{" else None
        if found and found.level != "failure-note" and not _TOTALS.match(found.message):
            yield _diagnostic(found)


def _diagnostic(found: _Message) -> Diagnostic:
    rule = found.code.code if found.code else "compile"
    # A warning without a code is no lint, so no flag can make it fail.
    severity = "error" if found.level.startswith("error") else "warning" if found.code else "note"
    if (span := next((span for span in found.spans if span.is_primary), None)) is None:
        return Diagnostic([], rule, found.message, severity=severity)
    message = f"{found.message}: {span.label}" if span.label else found.message
    while span.expansion and PurePath(span.file_name).is_absolute():  # In a library's macro.
        span = span.expansion.span
    offers = [
        parts
        for child in found.children
        if (parts := [part for part in child.spans if part.suggested_replacement is not None])
        and all(part.file_name == span.file_name for part in parts)
        and all(part.suggestion_applicability != "HasPlaceholders" for part in parts)
    ]
    fixes = [
        [(part.region(), part.suggested_replacement or "") for part in parts] for parts in offers
    ]
    applicability = {part.suggestion_applicability for parts in offers for part in parts}
    # `cargo clippy --fix` leaves code that does not compile.
    is_lint = found.code is not None and not re.fullmatch(r"E\d+", rule)
    is_safe = is_lint and applicability == {"MachineApplicable"}
    return Diagnostic([span.file_name], rule, message, span.region(), severity, fixes, is_safe)
