"""gitignore's patterns, for `exclude`, `.gitattributes` and folders that git does not manage.

Importing pathspec would add a quarter to the hook's time. The tests compare this with git.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

_TOKEN = re.compile(
    r"(?P<folders>(?<![^/])\*\*+/)|(?P<rest>(?<=/)\*\*+$)|(?P<run>\*+)|(?P<one>\?)"
    r"|\[(?P<negated>[!^])?+(?P<members>\]?+(?:\\.|[^\]\\])*)\]|\\?(?P<letter>.)",
    re.DOTALL,
)
_WILDCARDS = {"folders": "(?:[^/]+/)*", "rest": ".+", "run": "[^/]*", "one": "[^/]"}


class Pattern(NamedTuple):
    regex: re.Pattern[str]
    negated: bool
    only_folders: bool

    def matches(self, path: str, is_folder: bool) -> bool:
        return (is_folder or not self.only_folders) and bool(self.regex.fullmatch(path))


def parse(lines: Iterable[str], base: str = "") -> list[Pattern]:
    """`base` is the folder that the patterns start from, with a final slash."""
    patterns = []
    for line in lines:
        line = re.sub(r"(?<!\\) +$", "", normalize("NFC", line))
        glob = line.removeprefix("!").removesuffix("/")
        if glob and not line.startswith("#"):
            start = re.escape(normalize("NFC", base)) + _WILDCARDS["folders"] * ("/" not in glob)
            regex = re.compile(start + _TOKEN.sub(_translated, glob.removeprefix("/")), re.DOTALL)
            patterns.append(Pattern(regex, line.startswith("!"), line.endswith("/")))
    return patterns


def _translated(token: re.Match[str]) -> str:
    if token["members"] is None:
        return _WILDCARDS.get(token.lastgroup or "") or re.escape(token["letter"])
    members = "".join(
        re.escape(first) + (f"-{re.escape(last)}" if last > first else "")
        for first, last in re.findall(r"\\?(.)(?:-\\?(.))?", token["members"], re.DOTALL)
    )
    return f"(?!/)[{'^' * bool(token['negated'])}{members}]"


def ignores(patterns: list[Pattern], path: str, is_folder: bool) -> bool:
    """Whether the last pattern that matches this very path is not a negated one."""
    path = normalize("NFC", path)
    last = next((each for each in reversed(patterns) if each.matches(path, is_folder)), None)
    return last is not None and not last.negated


def covers(patterns: list[Pattern], path: str, is_folder: bool = False) -> bool:
    """Whether the patterns ignore a path, or a folder above it."""
    folders = (path[: slash.start()] for slash in re.finditer("/", path))
    return any(ignores(patterns, each, True) for each in folders) or ignores(
        patterns, path, is_folder
    )
