"""reStructuredText, with Sphinx's directives. Like Markdown, it has no syntax errors.

It is read line by line, since docutils keeps no offsets.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from segue.prose.builder import ProseBuilder
from segue.prose.folding import fold
from segue.prose.passage import MASK, Kind
from segue.prose.pieces import Hole, Piece, cut, text_of
from segue.prose.readers import lines
from segue.prose.words import words

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1++$")
_MARKERS = re.compile(
    r"""(?: (?:[-*+|\x7f] | \(?(?:\d++|\#|[a-zA-Z]|[ivx]++)[.)] | \.\.\ \[[^\]\s]++\]
              | :[^:`\s][^:`]*+: )(?:\ ++|$)
          | --?\w\S*+(?:,?\ \S++)*+\ {2,}+ )*+""",
    re.VERBOSE,
)
_EXPLICIT = re.compile(r"(?:\.\.|__)(?: ++|$)(?:(?:\|[^|]++\| ++)?([\w:.+-]+?) ?::(?: ++|$))?")
_OPTION = re.compile(r":([\w-]++):(?: ++|$)")
_GRID, _SIMPLE = re.compile(r"\+-[-+]*+$"), re.compile(r"=++(?: ++=++)++$")
_CELL = re.compile(r"[^\s|](?:[^\s|]| (?![ |]))*+")
_INLINE = re.compile(
    r"""``.+?`` | (?<![\w`])(?P<role>:[\w:.+-]+:)?(?P<target>_)?`(?P<text>[^`]++)`
                  (?P<suffix>__?|:[\w:.+-]+:)?
    | \|\S[^|]*+\|_{0,2} | \[[^][\s]++\]_
    | (?P<stars>(?<![\w*\\])\*\*?(?=\w)|(?<=[\w.!?:])\*\*?(?![\w*]))""",
    re.VERBOSE | re.DOTALL,
)
_REFERENCE = re.compile(
    r"`([^`<]++)`_(?!_)|<([^<>`]+)_>`|(?<![\w.-])([\w.-]+)_(?!\w)|:(?:ref|term):`([^`]++)`"
)
# Directives whose argument and body are prose, those whose body is, and those that hold none.
_TITLED = words(
    """admonition attention caution centered contents danger dropdown error hint important
    list-table note replace rubric seealso sidebar tab table tip todo topic warning"""
)
_WITH_BODY = words(
    """attribute class compound container data deprecated describe envvar epigraph exception figure
    function glossary highlights hlist image method only option pull-quote tabs versionadded
    versionchanged"""
)
_CODE = words(
    """code code-block doctest graphviz highlight include index ipython literalinclude
    math mermaid parsed-literal raw sourcecode testcode testoutput testsetup toctree"""
)
_SHOWN_OPTIONS = ("alt", "caption")
_SHOWN_ROLES = (":emphasis:", ":strong:", ":dfn:")


class _Line(NamedTuple):
    indent: int
    text: str
    """Folded and stripped."""
    start: int


def read(builder: ProseBuilder) -> None:
    """Add titles, paragraphs, tables and the directives that hold prose."""
    _Reader(builder).run()


class _Reader:
    def __init__(self, builder: ProseBuilder) -> None:
        self._builder = builder
        self._lines: list[_Line] = []
        for start, end in lines.split(builder, 0, len(builder.folded)):
            line = builder.folded[start:end]
            margin = line[: len(line) - len(line.lstrip())]
            self._lines.append(_Line(len(margin.expandtabs()), line.strip(), start + len(margin)))
        self._lines.append(_Line(0, "", len(builder.folded)))
        found = _REFERENCE.findall(builder.folded)
        self._referred = {_name("".join(groups).rpartition(":")[2]) for groups in found}
        """The titles, terms and link texts that the file refers to by name."""

    def run(self) -> None:
        at = 0
        while at < len(self._lines) - 1:
            at = self._block(at) if self._lines[at].text else at + 1

    def _block(self, at: int) -> int:
        """Read the block that starts at a line, and return the line after it."""
        indent, text, start = self._lines[at]
        if _GRID.match(text) or _SIMPLE.match(text):
            return self._table(at)
        if _ADORNMENT.match(text) and text not in ("::", ".."):
            return at + 1
        skip = _MARKERS.match(text).end()  # type: ignore[union-attr]
        if explicit := _EXPLICIT.match(text, skip):
            return self._explicit(at, indent + skip, explicit)
        if text.startswith(">>>", skip):
            return self._code(at, self._until_blank(at))
        below = self._lines[at + 1].text
        if _ADORNMENT.match(below) and len(below) >= min(len(text), 4):
            self._add([(start, start + len(text))], "heading")
            return at + 2
        return self._paragraph(at, skip)

    def _paragraph(self, at: int, skip: int) -> int:
        indent, text, start = self._lines[at]
        spans, at = [(start + skip, start + len(text))], at + 1
        below = self._lines[at].indent
        margin = below if skip and below > indent else indent + skip
        while self._lines[at].text and self._lines[at].indent == margin:
            _, text, start = self._lines[at]
            if skip and re.match(r"[-*+] |\.\. ", text):
                break
            spans.append((start, start + len(text)))
            at += 1
        # The term of a definition is often the name of a field or an option.
        term = self._lines[at].text and self._lines[at].indent > margin and len(spans) == 1
        is_name = term and re.fullmatch(r"[a-z]\w*+(?: : .*)?", text)
        self._add(spans, "literal" if is_name else "text")
        if not text.endswith("::"):
            return at
        end = self._past_indented(at, margin)
        if end < len(self._lines) - 1 and not any(line.text for line in self._lines[at:end]):
            quoted = self._lines[end].indent == margin and not self._lines[end].text[0].isalnum()
            end = self._until_blank(end) if quoted else end
        return self._code(at, end)

    def _explicit(self, at: int, indent: int, found: re.Match[str]) -> int:
        """A directive, or else a comment or a target."""
        _, text, start = self._lines[at]
        name = (found[1] or "").lower().rpartition(":")[2]
        body = at + 1
        if name in _TITLED:
            titled = name in ("admonition", "topic", "sidebar", "rubric", "contents", "table")
            self._add([(start + found.end(), start + len(text))], "label" if titled else "text")
        options = name not in _TITLED  # What follows an option, or an argument, continues it.
        while name and self._lines[body].text and self._lines[body].indent > indent:
            _, line, first = self._lines[body]
            if option := _OPTION.match(line):
                options = True
                if option[1] in _SHOWN_OPTIONS:
                    self._add([(first + option.end(), first + len(line))], "label")
            elif not options:
                break
            body += 1
        if name in _TITLED or name in _WITH_BODY:
            return body
        end = self._past_indented(body, indent)
        if name in _CODE:
            return self._code(body, end)
        if name and not name.startswith("auto"):
            cause = f"the directive {name} is not known to hold prose"
            self._builder.pass_over(start, self._lines[end].start, cause)
        self._builder.masked += 1
        return end

    def _table(self, at: int) -> int:
        """Each line of each cell is a passage. A composed accent keeps the columns' width."""
        end = self._until_blank(at)
        rows = self._lines[at:end]
        if any("::" in text or ">>>" in text for _, text, _ in rows):
            cause = "a table that holds code is not read"
            self._builder.pass_over(rows[0].start, self._lines[end].start, cause)
            return end
        for row, (_, text, start) in enumerate(rows):
            for column, cell in enumerate(_CELL.finditer(text) if row else ()):
                if not cell[0].count("`") % 2:
                    name = column == 0 and cell[0].isalpha() and cell[0].islower()
                    span = start + cell.start(), start + cell.end()
                    self._add([span], "literal" if name else "label")
        return end

    def _until_blank(self, at: int) -> int:
        while self._lines[at].text:
            at += 1
        return at

    def _past_indented(self, at: int, margin: int) -> int:
        last = len(self._lines) - 1
        while at < last and (not self._lines[at].text or self._lines[at].indent > margin):
            at += 1
        return at

    def _code(self, at: int, end: int) -> int:
        self._builder.masked += 1
        first, following = self._lines[at], self._lines[end]
        self._builder.code_block(first.start, following.start - following.indent)
        return end

    def _add(self, spans: list[tuple[int, int]], kind: Kind) -> None:
        pieces: list[Piece] = []
        for start, end in spans:
            if pieces:
                pieces.append((" ", start, start))
            pieces.append(self._builder.piece(start, end))
        pieces, text = text_of(pieces)
        folded = fold(text)
        kind = "key" if _name(folded) in self._referred else kind
        self._builder.add(cut(pieces, self._inline(folded)), kind)

    def _inline(self, folded: str) -> Iterator[Hole]:
        for found in _INLINE.finditer(folded):
            label, bracket, _ = (found["text"] or "").rpartition(" <")
            linked = bracket and (found["role"] or found["suffix"]) and found["text"].endswith(">")
            if found["role"] in _SHOWN_ROLES:
                label = found["text"]
            elif not linked or _name(label) in self._referred:
                label = ""
            if label:
                yield found.start(), found.start("text"), ""
                yield found.start("text") + len(label), found.end(), ""
            else:
                yield *found.span(), "" if found["stars"] else MASK


def _name(folded: str) -> str:
    return " ".join(folded.lower().replace("\x7f", "").split())
