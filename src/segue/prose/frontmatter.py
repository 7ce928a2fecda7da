"""Front matter in YAML, TOML or JSON. Only the values of a few keys that readers see are prose.

It is read line by line, because a YAML parser would cost more to import than the rest of a
Markdown audit.
"""

import re
from collections.abc import Iterator

from segue.prose import escapes, lines
from segue.prose.draft import Draft
from segue.prose.pieces import Piece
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


def read(draft: Draft) -> int:
    """Add the front matter's prose, and return the offset at which the body starts."""
    opener = _BLOCK.match(draft.folded)
    if not opener:
        return 0
    syntax = opener[0].strip()[0]
    closer = re.compile(_CLOSERS[syntax], re.MULTILINE).search(draft.folded, opener.end())
    if not closer:
        return 0
    draft.masked += 1
    escape = escapes.style(draft)._replace(always=False)
    value: list[tuple[int, int]] = []
    margin: int | None = None  # In YAML, the lines indented past this continue a value.
    done = 0
    for start, end in lines.split(draft, opener.end(), closer.end()):
        if start < done:
            continue
        first = end - len(draft.folded[start:end].lstrip())
        if margin is not None and (first == end or first - start > margin):
            if value:
                value.append((first, end))
            continue
        draft.add(_pieces(draft, value), "label", escape=escape)
        value, margin = [], None
        if field := re.compile(_FIELD).match(draft.folded, start, end):
            key = field[2].lower()
            if syntax == "-" and (key in _SHOWN or field.end() < end):
                margin = len(field[1])
            rest = draft.folded, field.end(), closer.start()
            if syntax == "+" and (long := re.compile(_LONG).match(*rest)):
                done = long.end()
                if key in _SHOWN:
                    lines.add_paragraphs(draft, _long_lines(draft, long), "label", escape=escape)
            elif key in _SHOWN:
                value = [(field.end(), end)]
            elif key in ("lang", "language", "locale") and (syntax == "{" or not field[1]):
                draft.declare(draft.folded[field.end() : end].strip("\"', "))
    return min(closer.end() + 1, len(draft.folded))


def _long_lines(draft: Draft, long: re.Match[str]) -> Iterator[lines.Line]:
    """The lines of a multi-line TOML string."""
    if long[1] is None:
        return lines.broken([draft.piece(*long.span(2))])
    return lines.broken(escapes.decode(draft, *long.span(1), "toml"))


def _pieces(draft: Draft, value: list[tuple[int, int]]) -> list[Piece]:
    """The text of a plain, quoted or block scalar, given its lines."""
    value = [span for span in value if span[0] < span[1]]
    if not value:
        return []
    start, end = value[0]
    first = draft.folded[start]
    if first in "[{&*!#" or draft.folded.startswith("- ", start):
        return []
    text = _SCALARS.get(first, _PLAIN)
    if first in "|>":
        value = value[1:]
    elif first in "\"'":
        value[0] = start + 1, end
    pieces: list[Piece] = []
    for start, end in value:
        found = re.compile(text).match(draft.folded, start, end)
        stop = found.end() if found else start
        if pieces:
            pieces.append((" ", start, start))
        pieces += escapes.decode(draft, start, stop) if first == '"' else [draft.piece(start, stop)]
        if stop < end:
            break
    return pieces
