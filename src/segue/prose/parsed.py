"""A file that has been read: its passages, and the place of each letter in the source."""

import re
from bisect import bisect_right
from collections.abc import Container, Sequence
from functools import cached_property
from itertools import pairwise
from os.path import commonprefix
from unicodedata import normalize

from segue.prose.builder import ProseBuilder
from segue.prose.identifiers import Names
from segue.prose.passage import Link, Passage, Unread
from segue.prose.pieces import Escape, Joined, cut

Edit = tuple[int, int, str]


class ParsedFile:
    """The prose of one file."""

    def __init__(self, builder: ProseBuilder, bom: int) -> None:
        """`bom` is the length of the byte order mark that comes before the builder's source."""
        passages, self._origins = builder.finish()
        self._bom, self._source = bom, builder.source
        self._joined: dict[int, Joined] = {}
        """Holds only the last passage asked about, since all its words are asked about together."""
        self.passages: Sequence[Passage] = passages
        self.links: Sequence[Link] = builder.links
        """Every link that has a fragment."""
        self.masked = builder.masked
        """How many spans of code, URLs and markup were set aside."""
        self.language = builder.language
        """The tag that the file declares, else the one that its path does."""
        self.language_is_default = builder.language_is_default
        """Whether that tag comes only from `<html lang>`, which is often a template's default."""
        self.identifiers: Container[str] = Names(builder.code)
        """The names, folded and in lower case, that a document's own code blocks define or use."""
        self.unread: Sequence[Unread] = list(dict.fromkeys(builder.unread))

    def position(self, passage: int, offset: int) -> tuple[int, int]:
        """The line and column of a passage's character: from 1, in code points, without the BOM."""
        start, _ = self._span(passage, offset)
        line = bisect_right(self._line_starts, start)
        return line, start - self._line_starts[line - 1] + 1

    def span(self, passage: int, offset: int, length: int) -> tuple[int, int]:
        """The range of the file's exact text, BOM included, that spells part of a passage."""
        first, last = self._span(passage, offset), self._span(passage, offset + length - 1)
        return first[0] + self._bom, last[1] + self._bom

    def escapes(self, passage: int) -> bool:
        """Whether a new non-ASCII letter in this passage is written as an escape."""
        escape = self._origins[passage].escape
        return bool(escape and escape.always)

    def edits(self, passage: int, offset: int, length: int, new: str) -> list[Edit]:
        """The edits to the file's exact text, BOM included, that respell part of a passage.

        Only what differs is replaced. Raises ValueError if that would cut markup, or add some.
        """
        new, old = normalize("NFC", new), self.passages[passage].text[offset : offset + length]
        if len(old) == len(new):
            changes = [(at, at + 1, new[at]) for at in range(length) if old[at] != new[at]]
        else:
            # At least one character is replaced, so that an insertion has a place in the source.
            head = min(_shared(old, new), length - 1)
            tail = _shared(old[head + 1 :][::-1], new[head:][::-1])
            changes = [(head, length - tail, new[head : len(new) - tail])]
        found = []
        for first, last, text in changes:
            spans = [self._span(passage, offset + at) for at in range(first, last)]
            parted = any(left[1] != right[0] for left, right in pairwise(spans))
            if parted or any(start == end for start, end in spans) or not _is_text(text):
                raise ValueError(f"{old!r} cannot become {new!r} without a change to the markup")
            start, end = spans[0][0], spans[-1][1]
            replaced, escape = self._source[slice(*spans[0])], self._origins[passage].escape
            spelt = "".join(_spell(letter, replaced, escape) for letter in text)
            found.append((start + self._bom, end + self._bom, spelt))
        return found

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self._source))]

    def _span(self, passage: int, offset: int) -> tuple[int, int]:
        if passage not in self._joined:
            pieces, holes, _ = self._origins[passage]
            self._joined = {passage: Joined(cut(pieces, holes))}
        return self._joined[passage].span(offset, 1)


def _is_text(text: str) -> bool:
    """Whether it is safe in any format: it has no ASCII punctuation, and no symbol past U+FFFF."""
    return all(char.isalnum() or char in " -" or "\x7f" < char <= "\uffff" for char in text)


def _shared(one: str, other: str) -> int:
    """The length of the prefix that two texts have in common."""
    return len(commonprefix([one, other]))  # noqa: RUF071


def _spell(letter: str, replaced: str, escape: Escape | None) -> str:
    """Write a letter plainly, decomposed or escaped, as the one it replaces or its file does."""
    if letter.isascii():
        return letter
    if len(replaced) > 1 and not replaced.isascii():
        return normalize("NFD", letter)
    if escape and (escape.always or len(replaced) > 1):
        return escape.spell(letter)
    return letter
