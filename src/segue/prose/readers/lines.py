"""Turns lines with no grammar of their own (plain text, comments, docstrings) into paragraphs.

Such text quotes code without saying so. A line that looks like code, a command or a directive is
set aside, and so is what is fenced, follows a doctest prompt, or is indented under `::`.
"""

import re
from collections.abc import Iterable, Iterator

from segue.prose.builder import ProseBuilder
from segue.prose.folding import fold
from segue.prose.masks import ICU, brace_balance
from segue.prose.passage import Kind
from segue.prose.pieces import Escape, Piece, text_of

# Compiled on first use, since that takes 1.5 ms and plain Markdown does not need it.
_CODE = r"""(?x)[$%]\ [a-z./] | \#! | \.\.\ [\w_|\[]
    | (?:(?:const|let|var|export|local|set)\ )?[\w.$\[\]"'-]++(?::\ ?[\w\[\]|.]++)?\ *[-+*/|:]?=
    | (?:await\ |new\ |return\ )?[\w.$]++\((?![a-z]{1,3}\)\ )
    | (?:if|elif|while|switch|catch|return|raise|throw|assert|yield|await|def|class|function|async
        |import|export|const|let|var|del|print|lambda|with|except|SELECT|INSERT|UPDATE|DELETE
        |CREATE|FROM|WHERE|AND|VALUES|(?:ORDER|GROUP)\ BY|(?:[A-Z]++\ )?JOIN)\b(?:[ (]|:?$)
    | @[A-Z][\w\\]*+\( | \$\w++(?:->|\[|\ ?\.=) | \w++::\$?\w | (?:\w++,\ )++\w++\ :?=\ \S
    | (?:public|private|protected|internal|static|override|foreach|func|fun|val|void)\ .*[(=;:]
    | (?:(?:final|late|using|use|package|namespace|new|else|echo)\ )?[\w.\\]++
        (?:<.{1,80}>)?(?:\[\])?\??(?:\ \w++\ =\ |(?:\ [a-z_]\w*+)?;$)
    | from\ \S+\ import\b | for\ ?(?:\(|[\w,\ ]{1,80}\ in\ )
    | (?:sudo|cd|ls|cat|echo|mkdir|rm|cp|mv|git|npm|npx|pip|pnpm|yarn|docker|kubectl|curl|make
        |python3?|node|chmod|grep|touch)\ (?:[^\s,]++\ ?){1,12}(?<![.:])$
    | \w++\ [A-Z][A-Z\d(),\ ]{0,60}\ (?:NULL|KEY)\b | \w++\?:\ \w
    | [})\]][\s,;)}\]]*+$ | [a-z_]\w*+:\ ?(?:[^\s,]++,|["'\[{].*)$
    """
_BULLET = re.compile(r"(?:[-*+>\x7f]|\#{1,6}|\d{1,3}[.)])[ \t]+")
_SHORT_LINE = 50

Line = list[Piece]


def split(builder: ProseBuilder, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The ranges of the lines within a range, without their line ends."""
    for line in builder.folded[start:end].split("\n"):
        yield start, start + len(line.removesuffix("\r"))
        start += len(line) + 1


def alone(folded: str, start: int, end: int) -> bool:
    """Whether a range has its lines to itself."""
    before = folded[max(start - 80, 0) : start].rstrip(" \t")
    return before[-1:] in ("", "\n") and folded[end : end + 80].lstrip(" \t\r")[:1] in ("", "\n")


def bracket_balance(text: str) -> int:
    """How many more brackets a text opens than it closes."""
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def broken(pieces: list[Piece]) -> Iterator[Line]:
    """The lines of a string's content."""
    line: Line = []
    for text, start, end in pieces:
        *ended, rest = re.split(r"(\r\n?|\n)", text)
        for part, newline in zip(ended[::2], ended[1::2], strict=True):
            yield [*line, (part, start, start + len(part))]
            line, start = [], start + len(part) + len(newline)
        line.append((rest, start, end))
    yield line


def is_code(line: str) -> bool:
    """Whether a stripped, folded line looks like a statement or a command."""
    return bool(
        re.match(_CODE, line)
        or line.endswith(("{", "=>", "\\"))
        or (line.endswith(");") and re.search(r"\w\((?!s\))", line))
        or any(sign in line for sign in (" === ", " !== ", " == ", " != ", " && ", " || "))
    )


def add_paragraphs(
    builder: ProseBuilder,
    lines: Iterable[Line],
    kind: Kind = "text",
    language: str | None = None,
    escape: Escape | None = None,
) -> None:
    """Add the prose among `lines`. A blank line, a bullet or code ends a paragraph."""
    paragraph: list[Piece] = []
    block, short, choice = _Block(), False, 0
    for line in lines:
        line, content = text_of(line)
        folded = fold(content)
        text = folded.strip()
        indent = len(folded) - len(folded.lstrip())
        bullet = _BULLET.match(text)
        skip = bullet.end() if bullet else 0
        quoted = not choice and block.holds(text, indent)
        # An ICU message stays in one paragraph. If split, its selectors would read as prose.
        within = choice > 0
        message = within or (not quoted and ICU.search(text))
        choice = max(choice + brace_balance(text), 0) if message else 0
        code = quoted or (not (within or choice) and block.continues(text[skip:]))
        # A line that stops short of the margin was not wrapped, so a capital starts a new sentence.
        afresh = short and text[:1].isupper()
        short = len(folded) < _SHORT_LINE and text[-4:].isalpha()
        if not within and (code or bullet or afresh or not text):
            builder.add(paragraph, kind, language, escape)
            paragraph = []
        if code:
            builder.masked += 1
        elif text:
            if paragraph:
                paragraph.append(("\n", paragraph[-1][2], paragraph[-1][2]))
            paragraph += drop(line, indent + skip)
    builder.add(paragraph, kind, language, escape)


def drop(line: Line, count: int) -> Line:
    """A line without its first `count` characters."""
    for index, (text, start, end) in enumerate(line):
        if count < len(text):
            return [(text[count:], start + count, end), *line[index + 1 :]]
        count -= len(text)
    return []


class _Block:
    """Tracks the blocks of code that span lines."""

    def __init__(self) -> None:
        self._fence = ""
        self._doctest = False
        self._brackets = 0
        self._margin: int | None = None

    def continues(self, text: str) -> bool:
        """Whether a line is code, or lies within the brackets that a line of code left open."""
        if not text or not (self._brackets > 0 or is_code(text)):
            self._brackets = 0
            return False
        self._brackets = max(self._brackets + bracket_balance(text), 0)
        return True

    def holds(self, text: str, indent: int) -> bool:
        """Whether a line is fenced, indented under `::`, or part of a doctest."""
        if self._fence:
            if text.startswith(self._fence):
                self._fence = ""
            return True
        if self._margin is not None and (not text or indent > self._margin):
            return bool(text)
        self._margin = None
        self._doctest = bool(text) and (self._doctest or text.startswith(">>>"))
        # A row of tildes is more often a title's underline than a fence.
        if (text.startswith("```") and "`" not in text.lstrip("`")) or (
            text.startswith("~~~") and text[3:4] != "~"
        ):
            self._fence = text[:3]
            return True
        if text.startswith((".. code", ".. sourcecode", ".. math", ".. raw")) or (
            text.endswith("::") and not text.startswith(".. ")
        ):
            self._margin = indent
        return self._doctest
