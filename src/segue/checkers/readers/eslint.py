"""`eslint --format json`. A fix is safe, and a suggestion is not."""

import re
from collections.abc import Iterator

from msgspec import Struct

from segue.checkers.readers import Diagnostic, Printed, Region, from_json

_PARSED_WHOLE = re.compile(r"(?i)\.([cm]?[jt]sx?|vue|svelte|astro|jsonc?|css)$")
"""In other files, such as Markdown, a plugin may count a suggestion's place from its code block."""
_SCRIPT = re.compile(r"(?i)\.[cm]?[jt]sx?$")


class _Fix(Struct):
    range: tuple[int, int]
    text: str


class _Suggestion(Struct):
    fix: _Fix


class _Message(Struct, rename="camel"):
    message: str
    severity: int = 2
    rule_id: str | None = None
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    fatal: bool = False
    fix: _Fix | None = None
    suggestions: list[_Suggestion] = []


class _Linted(Struct, rename="camel"):
    file_path: str
    messages: list[_Message]
    suppressed_messages: list[_Message] = []
    used_deprecated_rules: list[object] | None = None
    """Since version 7. An older one may list a fix that it would not apply, of a code block."""


def read(printed: Printed) -> Iterator[Diagnostic]:
    yield Diagnostic([], "", "", state="clean")  # It lists each file that it has read.
    for linted in from_json(printed.report, list[_Linted], "JSON of ESLint's"):
        path = linted.file_path
        if any(
            not message.rule_id and message.message.startswith("File ignored")
            for message in linted.messages
        ):
            yield Diagnostic([path], "", "", state="ignored")
            continue
        yield Diagnostic([path], "", "", state="clean")
        can_fix = linted.used_deprecated_rules is not None or _SCRIPT.search(path)
        for message in linted.messages:
            found = _diagnostic(path, message)
            yield found if can_fix else found._replace(fixes=[], is_safe=False)
        for message in linted.suppressed_messages:
            yield _diagnostic(path, message)._replace(state="suppressed")


def _diagnostic(path: str, found: _Message) -> Diagnostic:
    suggestions = found.suggestions if _PARSED_WHOLE.search(path) else []
    fixes = [found.fix] if found.fix else [suggestion.fix for suggestion in suggestions]
    return Diagnostic(
        [path],
        "syntax" if found.fatal else found.rule_id or "directive",
        found.message,
        Region(found.line or 1, found.column, found.end_line, found.end_column, "javascript"),
        "error" if found.severity == 2 else "warning",
        [[(Region(None, fix.range[0], None, fix.range[1], "utf16"), fix.text)] for fix in fixes],
        is_safe=found.fix is not None,
    )
