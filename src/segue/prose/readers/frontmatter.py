"""Front matter in YAML, TOML or JSON. Only the values of a few keys that readers see are prose.

It is read line by line, because a YAML parser would cost more to import than the rest of a
Markdown audit.
"""

import re

from segue.prose.builder import ProseBuilder
from segue.prose.pieces import Piece
from segue.prose.readers import escapes, lines
from segue.prose.words import words

_BLOCK = re.compile(
    r"\s*+(?:---[ \t\r]*+(?=\n\s*+(?:\#|[\w\"'-][^\n:]*+:))"
    r"|\+\+\+[ \t\r]*+(?=\n)|\{(?=\r?\n\s*+\"))"
)
_CLOSERS = {"-": r"\n(?:---|\.\.\.)[ \t\r]*+$", "+": r"\n\+\+\+[ \t\r]*+$", "{": r"\n\}[ \t\r]*+$"}
_FIELD = r"""( *+(?:- ++)?)"?([\w-]++)"?[ \t]*+[:=][ \t]*+"""
_SCALARS = {'"': r'(?:[^"\\]|\\.)*+', "'": r"(?:[^']|'')*+", "|": ".*", ">": ".*"}
_PLAIN = r"(?:[\w-]++(?!:(?: |$))|(?! #)[^\w-])*+"
_LONG = r'''(?s)"""((?:\\.|[^\\])*?)"""|\'\'\'(.*?)\'\'\''''
_SHOWN = words(
    """abstract alt caption description excerpt headline lead linktitle sidebar_label sidebartitle
    subtitle summary tagline title""",
    "front-matter",
)


def read(builder: ProseBuilder) -> int:
    """Add the front matter's prose, and return the offset at which the body starts."""
    opener = _BLOCK.match(builder.folded)
    if not opener:
        return 0
    syntax = opener[0].strip()[0]
    closer = re.compile(_CLOSERS[syntax], re.MULTILINE).search(builder.folded, opener.end())
    if not closer:
        return 0
    builder.masked += 1
    escape = escapes.style(builder)._replace(always=False)
    value: list[tuple[int, int]] = []
    margin: int | None = None  # In YAML, the lines indented past this continue a value.
    done = 0
    for start, end in lines.split(builder, opener.end(), closer.end()):
        if start < done:
            continue
        first = end - len(builder.folded[start:end].lstrip())
        if margin is not None and (first == end or first - start > margin):
            if value:
                value.append((first, end))
            continue
        builder.add(_pieces(builder, value), "label", escape=escape)
        value, margin = [], None
        if field := re.compile(_FIELD).match(builder.folded, start, end):
            key = field[2].lower()
            if syntax == "-" and (key in _SHOWN or field.end() < end):
                margin = len(field[1])
            rest = builder.folded, field.end(), closer.start()
            if syntax == "+" and (long := re.compile(_LONG).match(*rest)):
                done = long.end()
                if key in _SHOWN:
                    content = lines.broken(_long_string(builder, long))
                    lines.add_paragraphs(builder, content, "label", escape=escape)
            elif key in _SHOWN:
                value = [(field.end(), end)]
            elif key in ("lang", "language", "locale") and (syntax == "{" or not field[1]):
                builder.declare(builder.folded[field.end() : end].strip("\"', "))
    return min(closer.end() + 1, len(builder.folded))


def _long_string(builder: ProseBuilder, long: re.Match[str]) -> list[Piece]:
    """The text of a multi-line TOML string."""
    if long[1] is None:
        return [builder.piece(*long.span(2))]
    return escapes.decode(builder, *long.span(1), "toml")


def _pieces(builder: ProseBuilder, value: list[tuple[int, int]]) -> list[Piece]:
    """The text of a plain, quoted or block scalar, given its lines."""
    value = [span for span in value if span[0] < span[1]]
    if not value:
        return []
    start, end = value[0]
    first = builder.folded[start]
    if first in "[{&*!#" or builder.folded.startswith("- ", start):
        return []
    text = _SCALARS.get(first, _PLAIN)
    if first in "|>":
        value = value[1:]
    elif first in "\"'":
        value[0] = start + 1, end
    pieces: list[Piece] = []
    for start, end in value:
        found = re.compile(text).match(builder.folded, start, end)
        stop = found.end() if found else start
        if pieces:
            pieces.append((" ", start, start))
        if first == '"':
            pieces += escapes.decode(builder, start, stop)
        else:
            pieces.append(builder.piece(start, stop))
        if stop < end:
            break
    return pieces
