"""Backslash escapes, which most formats spell nearly alike."""

import re
from functools import cache
from typing import Literal

from segue.prose.builder import ProseBuilder
from segue.prose.passage import MASK
from segue.prose.pieces import Escape, Piece

Dialect = Literal["code", "yaml", "unicode", "toml", "php", "properties", "apple"]
"""In "unicode", `\\x` does not spell a letter: it is a byte, or has no fixed length."""

_HEX = "[0-9a-fA-F]{2}"
_FOUR, _BRACED = "u[0-9a-fA-F]{4}", r"u\{[0-9a-fA-F]{1,6}\}"
_WIDE = _FOUR + "|U[0-9a-fA-F]{8}"
_LETTERS = {
    "code": f"{_WIDE}|{_BRACED}|x[0-9a-fA-F]{{2}}",
    "yaml": f"{_WIDE}|x[0-9a-fA-F]{{2}}",
    "unicode": _WIDE,
    "toml": _WIDE,
    "php": _BRACED,
    "properties": _FOUR,
    "apple": "[uU][0-9a-fA-F]{4}",
}
_SIMPLE = {"n": "\n", "r": "\n", "t": "\t", **{char: char for char in "\\\"'`/$ :=!#?@"}}
_NON_ASCII = r"\\(?<!\\\\)(?:\\\\)*+(?:[uU](?!00[0-7])([0-9a-fA-F]{4})|x([c-fC-F][0-9a-fA-F]))"


@cache  # Saves about 3% of the time to read a JSON file.
def _pattern(dialect: Dialect) -> re.Pattern[str]:
    indent = {"yaml": r"[ \t]*+", "properties": r"[ \t]*+", "toml": r"\s*+"}.get(dialect, "")
    fold = r"|(?<![ \t])[ \t]*+\r?\n\s*+" if dialect == "yaml" else ""
    return re.compile(
        rf"""\\(?: [uU](?P<high>[dD][89abAB]{_HEX})\\[uU](?P<low>[dD][c-fC-F]{_HEX})
                 | (?P<hex>{_LETTERS[dialect]}) | (?P<joint>\r?\n{indent})
                 | N\{{[^{{}}]*+\}} | [0-7]{{1,3}} | . ){fold}""",
        re.VERBOSE,
    )


def decode(builder: ProseBuilder, start: int, end: int, dialect: Dialect = "code") -> list[Piece]:
    """The pieces of a string's content. An escape that stands for no text becomes a mask."""
    return builder.decode(_pattern(dialect), _meaning, start, end)


def _meaning(found: re.Match[str]) -> str:
    if found[0][0] != "\\":
        return " "
    if found["joint"]:
        return ""
    if found["high"]:
        return bytes.fromhex(found["high"] + found["low"]).decode("utf-16-be")
    if found["hex"]:
        code = int(found["hex"].strip("uUx{}"), 16)
        return MASK if 0xD800 <= code < 0xE000 or code > 0x10FFFF else chr(code)
    return _SIMPLE.get(found[0][1:], MASK)


def style(builder: ProseBuilder, dialect: Dialect = "code") -> Escape:
    """New accents are escaped if the file is ASCII and has such escapes."""
    codes = "".join(map("".join, re.findall(_NON_ASCII, builder.folded)))
    number = "{:04X}" if codes.isupper() else "{:04x}"
    template = {"php": "\\u{{%s}}", "apple": "\\U%s"}.get(dialect, "\\u%s") % number
    always = builder.ascii_only or (bool(codes) and dialect != "php" and builder.source.isascii())
    return Escape(lambda letter: template.format(ord(letter)), always)
