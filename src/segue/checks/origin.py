"""Files that are not written by hand here, by the conventions that say so."""

import re
from pathlib import Path
from typing import cast

from segue.checks import patterns
from segue.checks.finding import Origin
from segue.checks.listing import lines_of
from segue.checks.patterns import Pattern
from segue.runtime.system.paths import relative

_BY_PATH = re.compile(
    r"""(?P<vendored>(?:^|/)(?:_?vendor|vendors|vendored|(?:third|3rd)[-_]?party|bower_components
        |jspm_packages|(?-i:Pods|Carthage)|wwwroot/lib|\.yarn)/)
    | (?P<generated>(?:^|/)(?:__generated__|_?generated)/
        |\.(?:generated|gen|g|freezed|designer|pb)\.\w+$)
    | (?P<migration>(?:^|/)(?:migrations|db/migrat(?:e|ion)|db/changelog|alembic/versions)/
        (?!.*\.(?:mdx?|markdown|rst|txt|html?|vue|svelte|[jt]sx)$))""",
    re.VERBOSE | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"([-!]?)linguist-(generated|vendored)(=false|=\S*)?")


class Origins:
    """What their paths say of the files under `root`. `.gitattributes` has the last word."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._marks: dict[str, list[tuple[list[Pattern], str, bool | None]]] = {}

    def of(self, path: Path) -> Origin:
        name = relative(path, self._root)
        if name == path.as_posix():  # It lies outside.
            return ""
        said = {
            kind: value
            for pattern, kind, value in self._marks_in(name[: name.rfind("/") + 1])
            if patterns.covers(pattern, name)
        }
        if said.get("generated") or said.get("vendored"):
            return "generated" if said.get("generated") else "vendored"
        if False in said.values():
            return "own"
        return cast(Origin, found.lastgroup) if (found := _BY_PATH.search(name)) else ""

    def _marks_in(self, folder: str) -> list[tuple[list[Pattern], str, bool | None]]:
        if folder not in self._marks:
            marks = [*self._marks_in(folder[: folder.rfind("/", 0, -1) + 1])] if folder else []
            for line in lines_of(self._root / folder / ".gitattributes"):
                glob, *attributes = re.findall(r'"[^"]*"|\S+', line) or [""]
                for found in filter(None, map(_ATTRIBUTE.fullmatch, attributes)):
                    value = None if found[1] == "!" else not found[1] and found[3] != "=false"
                    marks.append((patterns.parse([glob.strip('"')], folder), found[2], value))
            self._marks[folder] = marks
        return self._marks[folder]
