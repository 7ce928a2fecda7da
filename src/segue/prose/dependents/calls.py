"""The functions that search for their argument or compare it, in any programming language."""

import re
from functools import lru_cache

from segue.prose.dependents.uses import Use
from segue.prose.words import words

# The sets hold whole names, in lower case and without underscores. The patterns match the end of
# the dotted path that a function is called by.
_SEARCHING = words(
    """count endwith? find hasprefix hassuffix include? includes index indexof ismatch lastindex
    lastindexof locator partition regex regexp removeprefix removesuffix rfind search split
    startwith?"""
)
_SEARCHING_PATH = re.compile(
    r"""(?:^|\.)(?: (?i: (?:str_?)?(?:contains|(?:starts|ends)_?with$) | (?:full_?)?match | preg_
                       | (?:mb_)?str[ri]*(?:pos|str)$ | \w*compile$
                       | \w*by_?(?:\w*text|role|label|title|placeholder)$ )
                  | to(?:Throw|Contain|Match|HaveText) | \w*(?:[wW]ith|has)Text | \w*sWith$
                  | \w*Contains | assert\w*(?:See|Regex|Raises) | (?:has|expect\w*)Message
                  | raises | find\.(?:text|widgetWith) )[^.]*$""",
    re.VERBOSE,
)
_COMPARING = words("arraykeyexists arraysearch eq in inarray isin localecompare shouldbe")
_COMPARING_PATH = re.compile(r"(?i)(?:equal|(?:^|\.)compare)\w*$|str\w*cmp$")

# These often take something else, such as an element's id, a column's name or a failure's message.
_MAY_SEARCH = words("pregmatch pregmatchall pregreplace replace replaceall strreplace sub test")
_MAY_SEARCH_PATH = re.compile(r"By[A-Z]\w*$")
_MAY_COMPARE = words("be exclude groupby has is literal sortvalues valueof")
_MAY_COMPARE_PATH = re.compile(
    r"""(?:^|\.)(?: (?:\w*Assert|assert|require)\w*\.\w | [aA]ssert | expect | to[A-Z](?!tring)
                  | filter | find | (?:or|and)?[wW]here | get_(?:or|object|list)_ | objects\.a?get$
                )[^.]*$""",
    re.VERBOSE,
)
_NAME = re.compile(r"[\w?]*")


@lru_cache(maxsize=4096)  # Saves over 1% of a search.
def certain_use(path: str, first_argument: bool = False) -> Use | None:
    """SOUGHT or EQUALLED if the function evidently matches its argument against other text."""
    name = plain_name(path)
    replaces = name in ("sub", "gsub") or "replace" in name
    if name in _SEARCHING or _SEARCHING_PATH.search(path) or (replaces and first_argument):
        return Use.SOUGHT
    return Use.EQUALLED if name in _COMPARING or _COMPARING_PATH.search(path) else None


def possible_use(path: str) -> Use | None:
    """As `certain_use`, with the functions that only may. Enough to leave a string unchanged."""
    name = plain_name(path)
    if name in _MAY_SEARCH or _MAY_SEARCH_PATH.search(path):
        return Use.SOUGHT
    # These mostly take a selector or a key. As a search, `find("a")` would hold back every "a".
    if name in ("containskey", "containsvalue", "count", "find"):
        return Use.EQUALLED
    may_compare = name in _MAY_COMPARE or _MAY_COMPARE_PATH.search(path)
    # The plain name is tried too, for `__contains__` and the like.
    return certain_use(path) or certain_use(name) or (Use.EQUALLED if may_compare else None)


def callee(before: str) -> str:
    """The name in front of the innermost bracket that is still open; empty if there is none."""
    at, depth = len(before), 0
    while (at := max(before.rfind("(", 0, at), before.rfind(")", 0, at))) >= 0:
        if (depth := depth + (1 if before[at] == ")" else -1)) < 0:
            backwards = _NAME.match(before[:at].rstrip()[::-1])
            return backwards[0][::-1] if backwards else ""
    return ""


def plain_name(path: str) -> str:
    """The last name of a dotted path, in lower case and without underscores."""
    return path.rpartition(".")[2].lower().replace("_", "")
