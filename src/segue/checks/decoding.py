"""A file's bytes to its exact text."""

import codecs
import re
from pathlib import Path

from segue import prose
from segue.contract import SegueError

_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_ANY_ENCODING = (
    "",
    "text",
    "markdown",
    "commit",
    "html",
    "properties",
    "rst",
    "php",
    "java",
    "csharp",
)
"""The formats that are not UTF-8 unless they declare otherwise."""
_DECLARED = re.compile(rb"(?i)(?:coding|charset)\s*[:=]\s*[\"']?([\w-]+)")


class DecodingError(ValueError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)
        self.cause, self.line = cause, line


def check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise SegueError(
            f"There is no encoding {name!r}.", "Give --encoding a name such as cp1252."
        ) from None


def _encoding_of(content: bytes, named: str | None, format: str) -> str:
    if marked := _UTF_16.get(content[:2]):
        return marked
    if not named:
        fallback = prose.fallback_encoding(format)
        return fallback if fallback and not _is_utf_8(content) else "utf-8"
    if not content.isascii() or b"\0" in content:
        return named
    # ASCII fits any encoding, but only one makes a valid file of the letters that are to come.
    if format not in ("json", "jsonc", "yaml") and (declared := _DECLARED.search(content[:1024])):
        return "utf-8" if declared[1].lower() in (b"utf-8", b"utf8") else named
    return named if format in _ANY_ENCODING else "utf-8"


def decode(content: bytes, encoding: str | None, format: str = "") -> tuple[str, str]:
    """The text, with its BOM, and the encoding that gives the very same bytes back."""
    encoding = _encoding_of(content, encoding, format)
    remedy = "audit it on its own, and name its encoding, as in --encoding"
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        example = "utf-16-le" if b"\0" in content else "cp1252"
        raise DecodingError(f"it is not {encoding}; {remedy} {example}", line) from None
    if "\0" in text:
        raise DecodingError(
            f"it holds NUL bytes, so it is binary or not {encoding}; {remedy} utf-16-le"
        )
    if encoding != "utf-8" and text.encode(encoding) != content:
        raise DecodingError(f"it would not keep its bytes as {encoding}; {remedy} utf-8")
    if not encoding.lower().startswith("utf") and not content.isascii() and _is_utf_8(content):
        raise DecodingError(
            f"it is UTF-8, which {encoding} would garble; audit it on its own, without --encoding"
        )
    return text, encoding


def decode_any(content: bytes) -> tuple[str, str]:
    """`decode`, for a file that only other programs judge. Latin-1 keeps whatever bytes it has."""
    encoding = _UTF_16.get(content[:2], "utf-8")
    if content.decode(encoding, "replace").encode(encoding) != content:
        encoding = "latin-1"
    return content.decode(encoding), encoding


def is_binary(path: Path) -> bool:
    """By git's rule, a NUL in the first 8,000 bytes, unless it is marked as UTF-16."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(8000)
    return b"\0" in start and start[:2] not in _UTF_16


def _is_utf_8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content
