"""Gettext catalogues. Only `msgstr` is prose: a `msgid` is the key by which code finds it."""

import re
from collections.abc import Iterator

from segue.prose.builder import ProseBuilder
from segue.prose.passage import MASK
from segue.prose.pieces import Piece, join
from segue.prose.readers import escapes

_TOKEN = re.compile(
    r"""\#[^\n]*+ | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr|domain)(?:\s*+\[\d++\])?
    | "(?P<string>(?:[^"\\\n]++|\\.)*+)" | (?P<other>\S)""",
    re.VERBOSE,
)
_ADDRESS = re.compile(r"\b(?:url|slug|route|permalink)s?\b", re.IGNORECASE)
_MAY_FOLLOW = {
    "": ("msgctxt", "msgid", "domain", ""),
    "domain": ("msgctxt", "msgid", "domain", ""),
    "msgctxt": ("msgid",),
    "msgid": ("msgid_plural", "msgstr"),
    "msgid_plural": ("msgstr",),
    "msgstr": ("msgctxt", "msgid", "msgstr", "domain", ""),
}


def read(builder: ProseBuilder) -> None:
    """Add the translations."""
    builder.role = "display"
    previous, header, address, last = "", False, False, 0
    for keyword, start, pieces in _fields(builder):
        if keyword not in _MAY_FOLLOW[previous]:
            cause = f"not a valid PO file: expected {_MAY_FOLLOW[previous][-1] or 'msgid'}"
            raise builder.error(start if keyword else last, cause)
        if keyword == "msgctxt":
            address = bool(_ADDRESS.search(join(pieces)))
        elif keyword == "msgid":
            address &= previous == "msgctxt"
            header = previous != "msgctxt" and not join(pieces)
        elif keyword == "msgstr" and header:
            _header(builder, join(pieces), start)
        elif keyword == "msgstr":
            builder.add(pieces, "key" if address else "label")
        previous, last = keyword, start


def _fields(builder: ProseBuilder) -> Iterator[tuple[str, int, list[Piece]]]:
    """Each keyword with its offset and its joined strings, then "" for the end of the file."""
    field: tuple[str, int, list[Piece]] | None = None
    for token in _TOKEN.finditer(builder.folded):
        if token["keyword"]:
            if field:
                yield field
            field = token["keyword"], token.start(), []
        elif field and token["string"] is not None:
            # A numeric escape is a byte in the file's charset, not a character.
            field[2].extend(
                (MASK if last - first > len(text) + 1 else text, first, last)
                for text, first, last in escapes.decode(builder, *token.span("string"))
            )
        elif token.lastgroup:
            cause = "not a valid PO file: expected a keyword or a quoted string"
            raise builder.error(token.start(), cause)
    if field:
        yield field
    yield "", len(builder.folded), []


def _header(builder: ProseBuilder, header: str, start: int) -> None:
    if language := re.search(r"(?m)^Language:(.*)", header):
        builder.declare(language[1])
    charset = re.search(r"charset=(?!(?i:utf-?8|charset)\b)([\w-]+)", header)
    # With non-ASCII text in it, the file was decoded in its charset and will be written in it.
    if charset and builder.source.isascii():
        cause = f"the catalogue declares the charset {charset[1]}, so UTF-8 accents would break it"
        error = builder.error(start, cause, "Convert it with msgconv --to-code=UTF-8")
        error.language = builder.language
        raise error
