"""Backslash escapes, which JSON, YAML, gettext, JavaScript and Python spell nearly alike."""

import re

from segue.prose.draft import Draft
from segue.prose.parsed import Escape
from segue.prose.passage import MASK
from segue.prose.pieces import Piece

_ESCAPE = r"""\\(?:
      u(?P<high>[dD][89abAB]\w\w)\\u(?P<low>[dD][c-fC-F]\w\w)
    | (?P<hex>u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]{1,6}\}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2})
    | (?P<joint>\r?\n) | N\{[^{}]*+\} | [0-7]{1,3} | . )"""
_FOLD = r"|(?<![ \t])[ \t]*+\r?\n\s*+"
_PATTERNS = {"code": _ESCAPE, "yaml": _ESCAPE.replace(r"\r?\n)", r"\r?\n[ \t]*+)") + _FOLD}
_SIMPLE = {"n": "\n", "r": "\n", "t": "\t", **{char: char for char in "\\\"'`/$ "}}
_NON_ASCII = r"(?<!\\)(?:\\\\)*+\\(?:u(?!00[0-7])([0-9a-fA-F]{4})|x([c-fC-F][0-9a-fA-F]))"


def decode(draft: Draft, start: int, end: int, syntax: str = "code") -> list[Piece]:
    """The pieces of a string's content. An escape that stands for no text becomes a mask."""
    pieces: list[Piece] = []
    for found in re.compile(_PATTERNS[syntax], re.VERBOSE).finditer(draft.folded, start, end):
        pieces += draft.piece(start, found.start()), (_meaning(found), *found.span())
        start = found.end()
    return [*pieces, draft.piece(start, end)]


def _meaning(found: re.Match[str]) -> str:
    if found[0][0] != "\\":
        return " "
    if found["joint"]:
        return ""
    if found["high"]:
        return "\N{REPLACEMENT CHARACTER}"  # An emoji, most likely, and never a letter to respell.
    if found["hex"]:
        code = int(found["hex"].strip("uUx{}"), 16)
        return MASK if 0xD800 <= code < 0xE000 or code > 0x10FFFF else chr(code)
    return _SIMPLE.get(found[0][1:], MASK)


def style(draft: Draft, required: bool = False) -> Escape:
    """New accents are escapes only in a file that has such escapes and no literal non-ASCII."""
    codes = "".join(map("".join, re.findall(_NON_ASCII, draft.folded)))
    template = "\\u{:04X}" if codes.isupper() else "\\u{:04x}"
    always = required or (bool(codes) and draft.source.isascii())
    return Escape(lambda letter: template.format(ord(letter)), always)
