"""The literal around a word in any file of code or data: its wording, and how it is used."""

import re
from typing import Literal, NamedTuple
from unicodedata import normalize

from segue.prose.dependents import surroundings
from segue.prose.dependents.uses import Use

GAP = "\ufffc"
"""Stands where any text may be: a placeholder, a wildcard, markup."""

_REACH = 300
"""Characters of a literal that are compared, on each side of a word."""

_LONGEST_LINE = 2000
_CODE_BEFORE = 160
_TOKEN = re.compile(
    r"""(?P<comment>(?:^|(?<=[\s;]))(?://|/\*|\#\s|--\s|<!--)|^\s*\*\s)
      | (?P<prefix>(?<!\w)[bBrRfFuU]{1,2}|[@$]{1,2}|(?<![^\W\d]))
        (?P<quote>"{3}|'{3}|["'`])(?P<text>(?:\\.|(?!(?P=quote)).)*+)(?P=quote)?
      | (?P<lead>(?:^|[(,=:\[!&|~]|return)\s*+)
        /(?P<pattern>(?![*/>\s])(?:\\.|\[[^\]]*+\]|[^/\\])++)/(?P<flags>[a-z]*+)""",
    re.VERBOSE,
)
_GAPS = r"""[$\#]?\{[^{}]*\}+|[{}"'`“”|]|%(?:\(\w+\)|\d\$)?[\d.]*[a-z]?|\$\w+|<[^<>]*>|&\#?\w+;
    |\\(?:u\w{4}|x\w\w|[dDwWS][*+?]?)|\btext=|\.[*+]\??|\*"""
_GAP = re.compile(_GAPS, re.VERBOSE)
_GAP_IN_PATTERN = re.compile(rf"{_GAPS}|\[[^\]]*\][*+?]?|.?\?:?|(?<!\\)[().+]", re.VERBOSE)
_PATTERN_SIGN = re.compile(r"[|^\[]|\\[bdsw.()]|\.[*+]|[^\s\w]\?")
_SPACE = re.compile(r"(?:\s|\\[snrt][*+]?)+")
_UNPRINTED = re.compile(r"\\b|\\(?=\W)|\^|\$$")
_EDGE = re.compile(r"[<>{}|]|(?<=\w): |=|^\s*- ")
_QUERY = re.compile(r"\s*(?:select|insert|update|delete|create|alter|drop)\s", re.IGNORECASE)
_TAG_ENDS = re.compile(r"""[\w"'/}\s]>\s*(?:\{[^{}]*\}+[^<>{};=]*)*$""")
_TAG_BEGINS = re.compile(r"\s*(?:</\w|<\w+[\s/>]|\{)")
_CODE_PUNCTUATION = re.compile(r"[;=\[\]]|\w[(.]\w|\($")


class Wording(NamedTuple):
    """The text around a word, in lower case and without accents, as far as the nearest gaps.

    `head` runs backwards from the word, and `tail` forwards from its first letter. Each ends in
    `GAP` if it was cut there.
    """

    head: str
    tail: str
    whole: str
    """All the literal's text within reach, with its gaps."""


class Place(NamedTuple):
    """A word, or the start of one, at `start` in a file's text."""

    path: str
    start: int
    typed: str
    wording: Wording
    use: Use
    any_case: bool = False
    quoted: bool = True
    """Whether it is within quotation marks or tags. If not, it could be code."""
    escape: Literal["", "bytes", "unicode"] = ""
    """How an accented letter must be written there."""
    offered: bool = False
    """Whether its text tells a person or a model what to answer."""

    @property
    def position(self) -> tuple[str, int]:
        return self.path, self.start

    @property
    def kind(self) -> "Place":
        """The place without its offset. Places of one kind match alike, so only one is tried."""
        return self._replace(start=0)


def wording(text: str, at: int, is_pattern: bool = False) -> Wording:
    """The wording around the word at `at` in a literal's content."""
    gap = _GAP_IN_PATTERN if is_pattern else _GAP
    before = GAP + text[at - _REACH : at] if at > _REACH else text[:at]
    after = text[at : at + _REACH] + GAP if len(text) > at + _REACH else text[at:]
    before, after = _plain(gap.sub(GAP, before)), _plain(gap.sub(GAP, after))
    _, cut, head = before.rpartition(GAP)
    tail, end, _ = after.partition(GAP)
    return Wording(head.lstrip()[::-1] + cut, tail.rstrip() + end, before + after)


def _plain(text: str) -> str:
    text = _UNPRINTED.sub("", _SPACE.sub(" ", text)).lower()
    if text.isascii():
        return text
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", text))


def place_at(path: str, source: str, start: int, size: int) -> Place | None:
    """The place of the word at `start`, of at most `size` letters. None in a comment or in code."""
    first = max(source.rfind("\n", 0, start) + 1, start - _LONGEST_LINE)
    last = source.find("\n", start, start + _LONGEST_LINE)
    line = source[first : last if last >= 0 else start + _LONGEST_LINE].rstrip("\r")
    at = start - first
    letters = re.match(r".(?:-?[^\W\d_])*", source[start : start + size], re.DOTALL)
    typed = letters[0] if letters else ""
    for token in _TOKEN.finditer(line):
        if token.start() > at:
            break
        if token["comment"]:
            return None
        if token.end() > at:
            return _in_literal(path, source, first, token, at, typed)
    return _unquoted(path, source, line, at, start, typed)


def is_test_data(path: str, source: str, start: int) -> bool:
    """Whether a word is in a test's input or expectation, and not in its title or a comment."""
    return surroundings.is_test(path) and place_at(path, source, start, 1) is not None


def _in_literal(
    path: str, source: str, first: int, token: re.Match[str], at: int, typed: str
) -> Place | None:
    is_pattern = token["pattern"] is not None
    part = "pattern" if is_pattern else "text"
    text, inner = token[part], at - token.start(part)
    opens, closes = first + token.start(), first + token.end()
    before, after = source[max(0, opens - _CODE_BEFORE) : opens], source[closes : closes + 40]
    if not 0 <= inner < len(text) or surroundings.is_title(before) or _is_interpolated(text, inner):
        return None
    use = Use.SOUGHT if is_pattern else surroundings.use_of(before, text, after, source)
    outer, quote, _ = text[:inner].rpartition("'")
    if _QUERY.match(text) and not text.count("'", 0, inner) % 2:
        return None
    if quote and use < Use.EQUALLED:  # A literal within a query or a selector.
        use = max(use, surroundings.use_of(outer, text, "", ""))
    if surroundings.is_test(path):
        use = max(use, Use.SOUGHT if " " in text else Use.EQUALLED)
    may_be_pattern = use == Use.SOUGHT and bool(_PATTERN_SIGN.search(text))
    if typed[0] == "]":  # In `[Nn]ao`, the class is the word's first letter.
        text, inner = GAP + text[inner - 1] + text[inner + 1 :], 1
    said = wording(text, inner, is_pattern or may_be_pattern)
    code = before[-80:] + text + after
    any_case = use > Use.SHOWN and (
        "i" in (token["flags"] or "") or surroundings.ignores_case(code)
    )
    escape: Literal["", "bytes"] = "bytes" if "b" in (token["prefix"] or "").lower() else ""
    return Place(path, first + at, typed, said, use, any_case, escape=escape)


def _is_interpolated(text: str, at: int) -> bool:
    """Whether the word is a variable's name, or a part of a path or an identifier."""
    glued = re.search(r"(?:[$#]?\{[\w.]*|\$|%\(|\w[_/.])$", text[max(0, at - 40) : at])
    return bool(glued or re.match(r"\w*?(?:_|[/.][a-z]\w)", text[at : at + 40]))


def _unquoted(path: str, source: str, line: str, at: int, start: int, typed: str) -> Place | None:
    """The place of a word outside quotes: in markup, a snapshot, a bare value or a long string."""
    edges = [edge.span() for edge in _EDGE.finditer(line)]
    first = max((end for _, end in edges if end <= at), default=0)
    last = min((begin for begin, _ in edges if begin > at), default=len(line))
    text, opens, closes = line[first:last], start - at + first, start - at + last
    if _CODE_PUNCTUATION.search(text) or _is_interpolated(line, at):
        return None
    tagged = bool(
        _TAG_ENDS.search(source[max(0, opens - _CODE_BEFORE) : opens])
        and _TAG_BEGINS.match(source, closes)
    )
    if not tagged and " " not in text.strip():
        return None
    said = wording(text, at - first)
    escape: Literal["", "unicode"] = "unicode" if path.lower().endswith(".properties") else ""
    use = Use.SOUGHT if surroundings.is_test(path) else Use.SHOWN
    return Place(path, start, typed, said, use, quoted=tagged, escape=escape)
