"""The folded copy of a text: in ASCII, with the same offsets. All syntax is recognised on it.

Parsers count bytes, and a folded text has one per code point. It has no accents either, so what a
parser or a mask makes of it cannot change when accents do.
"""

import re
from unicodedata import normalize

from segue.prose.passage import MASK

OTHER = "\x7f"
"""What a character with no ASCII base folds to, such as a dash, an emoji or an ideograph."""
HOLE = "\x01"
"""What a mask folds to."""
NO_BREAK = "\x1f"
"""What a no-break space folds to. Python counts it as white space, but the parsers do not."""

_QUESTION = "\x02"
_LONE_CR = re.compile(r"\r(?!\n)")


def _table() -> bytes:
    bases = (normalize("NFD", chr(code))[0] for code in range(256))
    table = bytearray(ord(base if base.isascii() else OTHER) for base in bases)
    # The codec writes "?" for what it cannot encode, so a real "?" is swapped out meanwhile.
    table[ord("?")], table[ord(_QUESTION)] = ord(OTHER), ord("?")
    table[0], table[0xA0] = ord(OTHER), ord(NO_BREAK)
    return bytes(table)


_TABLE = _table()


def fold(text: str) -> str:
    """The folded copy of `text`. A lone carriage return becomes a line feed."""
    if "\r" in text:
        text = _LONE_CR.sub("\n", text)
    text = text.replace("?", _QUESTION).replace(MASK, HOLE)
    return text.encode("latin-1", "replace").translate(_TABLE).decode("ascii")


def blank(folded: str, spans: list[tuple[int, int, str]]) -> str:
    """Overwrite each of the ordered spans with its filler character."""
    parts: list[str] = []
    done = 0
    for start, end, filler in spans:
        if end > done:
            parts += folded[done:start], filler * (end - max(start, done))
            done = end
    return "".join(parts) + folded[done:]
