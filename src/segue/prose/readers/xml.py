"""XML as a tree with offsets, for the formats that are built on it. Expat judges if it is valid."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from segue.prose.builder import ProseBuilder
from segue.prose.folding import HOLE, NO_BREAK
from segue.prose.pieces import Escape, Piece
from segue.prose.readers import markup

_TOKEN = re.compile(
    r"""<!--.*?--> | <\?.*?\?> | <!\[CDATA\[(?P<cdata>.*?)\]\]>
    | <!(?:[^"'<>]++|"[^"]*+"|'[^']*+')*+>? | (?P<end></[^>]*+>) | (?P<text>[^<]++)
    | <(?P<name>[^\s/>]++)(?P<attributes>(?:[^"'>]++|"[^"]*+"|'[^']*+')*+)>""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=]++)\s*+=\s*+(["'])(.*?)\2""", re.DOTALL)
_LEGACY = re.compile(r"""(?i)<\?xml[^<>]*?encoding\s*+=\s*+["'](?!utf)""")
_LETTER = re.compile(r"&#(?:19[2-9]|2\d\d|[xX]0*+[c-fC-F]\w);")


class Text(NamedTuple):
    """A range of character data."""

    start: int
    end: int
    cdata: bool

    def pieces(self, builder: ProseBuilder) -> list[Piece]:
        """Its text, with references decoded."""
        if self.cdata:
            return [builder.piece(self.start, self.end)]
        return markup.decode(builder, self.start, self.end)


class Element(NamedTuple):
    """An element. Its name and attributes are folded."""

    name: str
    start: int
    attributes: dict[str, str]
    content: list["Element | Text"]

    def children(self, *names: str) -> Iterator["Element"]:
        """The elements directly within it that have one of these names."""
        return (node for node in self.content if isinstance(node, Element) and node.name in names)


def parse(builder: ProseBuilder) -> Element:
    """An element with no name, which holds the root."""
    if builder.folded.strip():
        _check(builder)
    builder.ascii_only = bool(_LEGACY.match(builder.folded)) and builder.source.isascii()
    stack = [Element("", 0, {}, [])]
    for token in _TOKEN.finditer(builder.folded):
        if token["end"]:
            stack.pop()
        elif token["name"]:
            attributes = {name: text for name, _, text in _ATTRIBUTE.findall(token["attributes"])}
            element = Element(token["name"], token.start(), attributes, [])
            stack[-1].content.append(element)
            if not token["attributes"].endswith("/"):
                stack.append(element)
                builder.limit_depth(len(stack) - 1, token.start())
        elif token.lastgroup:
            stack[-1].content.append(Text(*token.span(token.lastgroup), token.lastgroup == "cdata"))
    return stack[0]


def escape(builder: ProseBuilder) -> Escape:
    """An ASCII file stays so if it spells accents as references, or declares a legacy encoding."""
    uses_references = builder.source.isascii() and bool(_LETTER.search(builder.folded))
    return Escape(lambda letter: f"&#{ord(letter)};", builder.ascii_only or uses_references)


def _check(builder: ProseBuilder) -> None:
    parser = expat.ParserCreate("utf-8")
    parser.DefaultHandler = lambda _text: None  # With this set, entities are not expanded.
    plain = builder.folded.translate({0x7F: "x", ord(HOLE): "x", ord(NO_BREAK): "x"})
    try:
        parser.Parse(plain.encode(), True)
    except expat.ExpatError as error:
        at = min(parser.ErrorByteIndex, len(plain.rstrip()))
        raise builder.error(at, f"not valid XML: {expat.ErrorString(error.code)}") from None
