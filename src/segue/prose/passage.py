"""What every format yields: runs of prose as a reader sees them, and links to headings."""

from typing import Literal, NamedTuple

MASK = "\ufffc"
"""Stands in a passage where code, a URL, a placeholder or the like was."""

Kind = Literal["text", "heading", "label", "literal", "key", "data"]
Role = Literal["prose", "string", "display"]


class Passage(NamedTuple):
    """A paragraph, heading, table cell, comment or string value.

    `text` is NFC, with escapes decoded and inline markup removed, so a change of accents moves
    neither a passage's index nor an offset within it.

    A `label` stands alone and may be a single word: a locale value, an `alt` attribute. A
    `literal` is a string that a program may compare, so nothing in it is certain enough to fix. A
    `key` is one that a program evidently does use (a class name, a list of fields, the source text
    of a translation), so it is best left as typed. `data` is a cell in a table of records.
    """

    text: str
    kind: Kind = "text"
    language: str | None = None
    """The BCP 47 tag that the markup declares for this passage."""
    anchors: tuple[str, ...] = ()
    """Link fragments generated from this heading's words, which an edit to them would break."""
    role: Role = "prose"
    """A document's text or a comment; a string in source code; or other text that a program shows,
    such as that of JSX or a template, an attribute, or a value in a locale or data file."""
    keys: frozenset[str] = frozenset()
    """The words that the file's own code matches, in lower case and without accents. Each is to
    be treated as if the passage were a `key`."""


class Unread(NamedTuple):
    """A part of a file, or all of it, that may hold prose and could not be read."""

    line: int
    cause: str
    remedy: str
    text: str | None = None
    """The part's source, if it is worth reporting only when that seems to need the checker."""


class Link(NamedTuple):
    """A link with a fragment, percent-decoded. `target` is empty within one file."""

    target: str
    fragment: str


class ProseError(ValueError):
    """A file that cannot be read as its format."""

    def __init__(self, line: int, offset: int, cause: str, remedy: str) -> None:
        super().__init__(f"line {line}: {cause}. {remedy}.")
        self.line, self.offset, self.cause, self.remedy = line, offset, cause, remedy
        self.language: str | None = None
        """The file's declared language, if the fault matters only when that language is audited."""
