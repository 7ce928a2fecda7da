"""A file that has been read: its passages, and the place of each letter in the source."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from unicodedata import normalize

from segue.prose.passage import Link, Passage
from segue.prose.pieces import Hole, Piece, cut

BOM = "\ufeff"
MAX_DEPTH = 200
"""How deep data and markup may nest."""


class ProseError(ValueError):
    """A file that cannot be read as its format."""

    def __init__(self, line: int, cause: str, remedy: str) -> None:
        super().__init__(line, cause, remedy)
        self.line, self.cause, self.remedy = line, cause, remedy
        self.language: str | None = None
        """The tag that the file declares, where the fault matters only if it is to be edited."""

    def __str__(self) -> str:
        return "line {}: {}. {}.".format(*self.args)


class Escape(NamedTuple):
    """How a passage's syntax spells a non-ASCII letter, and whether new accents must use that."""

    spell: Callable[[str], str]
    always: bool


class Origin(NamedTuple):
    """Where a passage came from. The holes are cut only for passages that have findings."""

    pieces: list[Piece]
    holes: Sequence[Hole]
    escape: Escape | None


@dataclass
class ParsedFile:
    """The prose of one file."""

    _bom: str
    _source: str
    _origins: Sequence[Origin]
    passages: Sequence[Passage]
    links: Sequence[Link]
    """Every link that has a fragment."""
    masked: int
    """How many spans of code, URLs and markup were set aside."""
    language: str | None
    """The tag that the file declares, else the one that its path does."""
    _maps: dict[int, tuple[list[Piece], list[int]]] = field(default_factory=dict)

    def position(self, passage: int, offset: int) -> tuple[int, int]:
        """The line and column of a passage's character: from 1, in code points, without the BOM."""
        start, _ = self._span(passage, offset)
        line = bisect_right(self._line_starts, start)
        return line, start - self._line_starts[line - 1] + 1

    def rewrite(self, changes: Iterable[tuple[int, int, str]]) -> str:
        """The whole source, with each (passage, offset, word) respelt letter by letter.

        Raises ValueError for a change to anything but accents.
        """
        edits: dict[tuple[int, int], str] = {}
        for passage, offset, word in changes:
            new = normalize("NFC", word)
            old = self.passages[passage].text[offset : offset + len(new)]
            if [*map(_base, old)] != [*map(_base, new)]:
                raise ValueError(f"{new!r} differs from {old!r} in more than its accents")
            for index, letter in enumerate(new):
                if letter != old[index]:
                    start, end = self._span(passage, offset + index)
                    escape = self._origins[passage].escape
                    edits[start, end] = _spell(letter, self._source[start:end], escape)
        parts, done = [self._bom], 0
        for (start, end), text in sorted(edits.items()):
            parts += self._source[done:start], text
            done = end
        return "".join(parts) + self._source[done:]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self._source))]

    def _span(self, passage: int, offset: int) -> tuple[int, int]:
        if passage not in self._maps:
            origin = self._origins[passage]
            pieces = cut(origin.pieces, origin.holes)
            self._maps[passage] = pieces, [0, *accumulate(len(piece[0]) for piece in pieces[:-1])]
        pieces, offsets = self._maps[passage]
        index = bisect_right(offsets, offset) - 1
        text, start, end = pieces[index]
        if len(text) != end - start:
            return start, end
        start += offset - offsets[index]
        return start, start + 1


def _base(letter: str) -> str:
    return normalize("NFD", letter)[0]


def _spell(letter: str, replaced: str, escape: Escape | None) -> str:
    """Write a letter in the manner of the one it replaces, or of its file."""
    if letter.isascii():
        return letter
    if len(replaced) > 1 and not replaced.isascii():
        return normalize("NFD", letter)
    if escape and (escape.always or len(replaced) > 1):
        return escape.spell(letter)
    return letter
