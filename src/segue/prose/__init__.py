"""A file's text to passages of prose, and edits back. Start reading at `read`, then `builder`.

A pattern that a plain Markdown file does not need is kept as a string until it is used, since
compiling them all would delay every hook.
"""

from pathlib import Path

from segue.prose.builder import ProseBuilder, ProseError
from segue.prose.formats import FORMATS, fallback_encoding, format_named, format_of, reader_of
from segue.prose.languages import language_of
from segue.prose.parsed import ParsedFile
from segue.prose.passage import MASK, Kind, Link, Passage, Role, Unread

__all__ = [
    "FORMATS",
    "MASK",
    "Kind",
    "Link",
    "ParsedFile",
    "Passage",
    "ProseError",
    "Role",
    "Unread",
    "fallback_encoding",
    "format_named",
    "format_of",
    "language_of",
    "read",
]


def read(
    text: str, format: str, language: str | None = None, path: Path | None = None
) -> ParsedFile:
    """Find the prose in a file's exact text. `language` is the tag that its path declares.

    `path` is where the file lies: git is asked there how a commit message marks its comments.
    Raises ProseError if the file does not parse, or nests past the limit.
    """
    if format not in FORMATS:
        raise ValueError(f"unknown format {format!r}: choose one of {', '.join(FORMATS)}")
    builder = ProseBuilder(text, language, path)
    reader_of(format)(builder)
    return ParsedFile(builder)
