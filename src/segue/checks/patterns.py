"""gitignore's patterns, for `exclude`, `.gitattributes` and folders that git does not manage.

pathspec translates each pattern, but for its brackets, which it reads otherwise than git. Its
`GitIgnoreSpec` is not used, because that lets `!` bring back a file whose folder is ignored, which
git does not. The tests compare this module with git.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from unicodedata import normalize

_ESCAPE_OR_BRACKET = re.compile(r"\\.|\[([!^]?+)(\]?+(?:\\.|[^\]\\])*+)\]", re.DOTALL)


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
    if plain := re.fullmatch(r"(\*?)([\w.-]+)", glob):  # Most are, and the import takes 10 ms.
        stem = "[^/]*" if plain[1] else ""
        return re.compile(rf"\./{re.escape(base)}(?:.+/)?{stem}{re.escape(plain[2])}/", re.DOTALL)
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    brackets = []

    def set_aside(found: re.Match[str]) -> str:
        if found[2] is None:
            return "/" if found[0] == "\\/" else found[0]
        brackets.append(_bracket(found[2], negated=bool(found[1])))
        return "\0"

    glob = _ESCAPE_OR_BRACKET.sub(set_aside, glob if "/" in glob else f"**/{glob}")
    glob = re.sub(r"\*{3,}", "**", glob)
    whole = f"./{GitIgnoreSpecPattern.escape(base)}{glob.removeprefix('/')}/"
    if whole.endswith("/**/"):
        whole += "*/"  # `docs/**` matches what is in the folder, but not the folder.
    source, _ = GitIgnoreSpecPattern.pattern_to_regex(whole)
    if source is None:
        raise ValueError("a bracket is not closed")
    return re.compile(re.sub("\0", lambda _: brackets.pop(0), source), re.DOTALL)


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
