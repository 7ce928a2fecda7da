"""`go vet -json`: its analysers' findings are JSON, and what kept it from vetting is text."""

import re
from collections.abc import Iterator

from msgspec import Struct

from segue.checkers.readers import Diagnostic, Printed, Region, Unreadable, from_json, text

_PACKAGE = re.compile(r"(?ms)^\{$.*?^\}$")
_PLACE = re.compile(r"^(.*?)(?::(\d+))?(?::(\d+))?$")


class _Found(Struct, frozen=True):
    posn: str
    message: str


def read(printed: Printed) -> Iterator[Diagnostic]:
    said = f"{printed.report}\n{printed.errors}".replace("\r\n", "\n")
    for block in _PACKAGE.findall(said):
        packages = from_json(block, dict[str, dict[str, list[_Found] | dict[str, str]]], "JSON")
        for analyser, found in (pair for own in packages.values() for pair in own.items()):
            if isinstance(found, dict):
                raise Unreadable(f"reported an error in {analyser} ({found.get('error')})")
            yield from (_diagnostic(analyser, finding) for finding in found)
    for error in text.read(printed._replace(report=_PACKAGE.sub("", said), errors="")):
        yield error._replace(stops=True)


def _diagnostic(analyser: str, found: _Found) -> Diagnostic:
    path, line, column = _PLACE.findall(found.posn)[0]
    region = Region(int(line or 1), int(column) if column else None, unit="bytes")
    return Diagnostic([path], analyser, found.message, region)
