"""Turns a file's text into passages of prose, and a respelt word back into edits.

Start at `read`, then `builder`. `formats/` has a reader for each format, built from `readers/` and,
for programming languages, `code/`. `dependents/` finds the code that matches a text.

A pattern that plain Markdown does not need is kept as a string, and compiled on first use. Together
they would add about 5 ms to every hook.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from segue.prose.formats import FORMATS, fallback_encoding, format_named, format_of, reader_of
from segue.prose.languages import language_of
from segue.prose.passage import MASK, Link, Passage, ProseError

if TYPE_CHECKING:
    from segue.prose.parsed import ParsedFile

__all__ = [
    "FORMATS",
    "MASK",
    "Link",
    "Passage",
    "ProseError",
    "fallback_encoding",
    "format_named",
    "format_of",
    "language_of",
    "read",
]


def read(
    text: str, format: str, language: str | None = None, path: Path | None = None
) -> "ParsedFile":
    """Find the prose in a file's exact text. `language` is the tag that its path declares.

    `path` is the file's location, where git is asked how a commit message marks its comments.
    Raises ProseError if the file does not parse, or nests past the limit.
    """
    # Only now: a check without the audit asks this package for no more than a file's format.
    from segue.prose.builder import ProseBuilder
    from segue.prose.parsed import ParsedFile

    if format not in FORMATS:
        raise ValueError(f"unknown format {format!r}: choose one of {', '.join(FORMATS)}")
    builder = ProseBuilder(text.removeprefix("\ufeff"), language, path)
    reader_of(format)(builder)
    return ParsedFile(builder, bom=len(text) - len(builder.source))
