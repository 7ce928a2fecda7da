"""gitignore's patterns, for `exclude`, `.gitattributes` and folders that git does not manage.

pathspec is not used: it reads brackets otherwise than git, lets `!` bring back a file whose folder
is ignored, and takes 10 ms to import. The tests compare this module with git.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from unicodedata import normalize

_TOKEN = re.compile(r"\\(.)|\[([!^]?+)(\]?+(?:\\.|[^\]\\])*+)\]|\*+|.", re.DOTALL)
_ANY_FOLDERS = "(?:[^/]+/)*"


class Pattern(NamedTuple):
    regex: re.Pattern[str]
    negated: bool
    only_folders: bool


def parse(lines: Iterable[str], base: str = "") -> list[Pattern]:
    """`base` is the folder that the patterns start from, with a final slash."""
    patterns = []
    for line in lines:
        line = re.sub(r"(?<!\\) +$", "", normalize("NFC", line))
        glob = line.removeprefix("!").removesuffix("/")
        if glob and not line.startswith("#") and "\0" not in glob:
            with suppress(ValueError):  # A malformed pattern matches nothing, as in git.
                regex = _regex(glob, normalize("NFC", base))
                patterns.append(Pattern(regex, line.startswith("!"), line.endswith("/")))
    return patterns


def _regex(glob: str, base: str) -> re.Pattern[str]:
    """Return an expression for the whole of `./PATH/`, so that it matches nothing below PATH."""
    names: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(glob.removeprefix("/") if "/" in glob else f"**/{glob}"):
        if token[0] in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(token)
    parts = [re.escape(f"./{base}")]
    for tokens in names:
        if len(tokens) != 1 or not tokens[0][0].startswith("**"):
            parts.append(f"(?=[^/]){''.join(map(_translated, tokens))}/")
        elif parts[-1] != _ANY_FOLDERS:
            parts.append(_ANY_FOLDERS)
    if parts[-1] == _ANY_FOLDERS:
        parts.append("[^/]+/")  # `docs/**` matches what is in the folder, but not the folder.
    return re.compile("".join(parts))


def _translated(token: re.Match[str]) -> str:
    whole, escaped, negation, members = token.group(0, 1, 2, 3)
    if whole in ("[", "\\"):
        raise ValueError("a bracket or an escape is not finished")
    if members is not None:
        return _bracket(members, negated=bool(negation))
    return {"*": "[^/]*", "?": "[^/]"}.get(whole[0]) or re.escape(escaped or whole)


def _bracket(members: str, negated: bool) -> str:
    """As in git, it never matches a slash, and a range that runs backwards is its first letter."""
    parts = []
    for low, high in re.findall(r"\\?(.)(?:-\\?(.))?", members, re.DOTALL):
        parts.append(f"{re.escape(low)}-{re.escape(max(low, high))}")
    return f"(?!/)[{'^' if negated else ''}{''.join(parts)}]"


def ignores(patterns: list[Pattern], path: str, is_folder: bool) -> bool:
    """Whether the last pattern that matches this very path is not a negated one."""
    whole = f"./{normalize('NFC', path)}/"
    for pattern in reversed(patterns):
        if (is_folder or not pattern.only_folders) and pattern.regex.fullmatch(whole):
            return not pattern.negated
    return False


def covers(patterns: list[Pattern], path: str, is_folder: bool = False) -> bool:
    """Whether the patterns ignore a path, or a folder above it."""
    folders = (path[: slash.start()] for slash in re.finditer("/", path))
    in_ignored_folder = any(ignores(patterns, folder, True) for folder in folders)
    return in_ignored_folder or ignores(patterns, path, is_folder)
