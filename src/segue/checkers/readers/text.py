"""Findings in lines of text.

A pattern names its groups `path`, `line`, `column`, `end_line`, `end_column`, `severity`, `rule`
and `message`; and, for a word to replace, `word`, `fixes`, and `safe` if the program would.
"""

import re
from collections.abc import Iterator

from segue.checkers.readers import Diagnostic, Printed, Region

_PATH = r"(?P<path>(?:[A-Za-z]:)?[^\s:(][^:\n]{0,500}?)"
_PLACE = r":(?P<line>\d+)(?::(?P<column>\d+))?"
USUAL = [
    # The `unix` format of ESLint and oxlint.
    rf"^{_PATH}{_PLACE}: (?P<message>.+) \[(?P<severity>Error|Warning)/(?P<rule>\S+)\]$",
    # A heading, and the place on the next line, as rustc prints it.
    rf"^(?P<message>\S.*)\n +--> {_PATH}{_PLACE}$",
    rf"^ *{_PATH}\((?P<line>\d+)(?:,(?P<column>\d+))?\): *(?P<message>.+)",
    rf"^ *(?:\w+: )?{_PATH}{_PLACE}(?:[-:]\d+){{0,2}}(?::| -)? +(?P<message>\S.*)",
]
_SEVERITY = re.compile(r"(?i)(?:fatal )?(error|warning|warn|note|notice|info|information|hint)\b")
_LEVELS = {"error": "error", "warning": "warning", "warn": "warning"}
_RULE = re.compile(r"^\[?([A-Z]+\d+[\w/-]*)\]?:? +|  ?[\[(]([@\w/.-]+)[\])]$")


def read(printed: Printed) -> Iterator[Diagnostic]:
    text, seen = f"{printed.report}\n{printed.errors}".replace("\r\n", "\n"), set()
    for pattern in printed.patterns or USUAL:
        for found in re.finditer(pattern, text, re.MULTILINE):
            if found.end() not in seen:  # An earlier pattern has read this line.
                seen.add(found.end())
                yield _diagnostic(found.groupdict(""), found[0], printed)


def _diagnostic(parts: dict[str, str], whole: str, printed: Printed) -> Diagnostic:
    message = (parts.get("message") or whole).strip()
    rule, severity = parts.get("rule"), parts.get("severity")
    if severity is None and (lead := _SEVERITY.match(message)):
        severity, message = lead[1], message[lead.end() :].lstrip(": ")
    if rule is None and (named := _RULE.search(message)):
        rule, message = named[1] or named[2], message.replace(named[0], "")
    line, column, end_line, end_column = (
        int(parts[name]) if parts.get(name, "").isdecimal() else None
        for name in ("line", "column", "end_line", "end_column")
    )
    region = Region(line or 1, column, end_line, end_column, printed.columns, parts.get("word", ""))
    fixes = [[(region, word)] for word in parts.get("fixes", "").split(", ") if word]
    level = _LEVELS.get((severity or "error").lower(), "note")
    paths = [parts["path"]] if parts.get("path") else []
    return Diagnostic(
        paths, rule or "finding", message, region, level, fixes, bool(parts.get("safe"))
    )
