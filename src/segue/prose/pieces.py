"""The map from what a reader sees back to the source: a passage is a list of pieces."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple
from unicodedata import combining, is_normalized, normalize

from segue.prose.passage import MASK

Piece = tuple[str, int, int]
"""Text, and the source range it stands for.

Where the lengths agree they map one to one. Otherwise the piece is one unit: an entity, an escape,
a letter with its combining marks, or a mask.
"""

Hole = tuple[int, int, str]
"""A range of a passage's text, and what stands there instead."""

# Unicode's stream-safe limit. Normalising a longer run of marks takes quadratic time.
_MOST_MARKS = 30


class Escape(NamedTuple):
    """How a passage's syntax spells a non-ASCII letter, and whether new accents must use that."""

    spell: Callable[[str], str]
    always: bool


class Joined:
    """The text of some pieces as one string, whose offsets can be mapped back to the source."""

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = [piece for piece in pieces if piece[0]] or pieces[:1]
        self._offsets = [0, *accumulate(len(piece[0]) for piece in self._pieces[:-1])]
        self.text = join(self._pieces)

    def start_of(self, offset: int) -> int:
        """Where a character of the text starts in the source."""
        return self.span(offset, 0)[0]

    def outer(self, piece: Piece) -> Iterator[Piece]:
        """A piece of the text, as pieces of the source."""
        text, start, end = piece
        if len(text) != end - start or not text:
            first = self.start_of(start)
            yield text, first, self.span(end - 1, 1)[1] if end > start else first
            return
        index = bisect_right(self._offsets, start) - 1
        while index < len(self._pieces) and (base := self._offsets[index]) < end:
            first, last = max(start, base), min(end, base + len(self._pieces[index][0]))
            yield text[first - start : last - start], *self.span(first, last - first)
            index += 1

    def span(self, offset: int, length: int) -> tuple[int, int]:
        """The source range of a part of the text that lies within one piece."""
        index = bisect_right(self._offsets, offset) - 1
        offset -= self._offsets[index]
        return _slice(self._pieces[index], offset, offset + length)[1:]


def join(pieces: list[Piece]) -> str:
    return "".join([text for text, _, _ in pieces])


def fill(text: str, holes: Iterable[Hole]) -> str:
    """Replace ordered, disjoint ranges of a text."""
    parts: list[str] = []
    done = 0
    for start, end, filler in holes:
        parts += text[done:start], filler
        done = end
    return "".join(parts) + text[done:]


def cut(pieces: list[Piece], holes: Iterable[Hole]) -> list[Piece]:
    """Replace ordered, disjoint ranges of the pieces' text."""
    result: list[Piece] = []
    upcoming = iter(holes)
    hole = next(upcoming, None)
    base = 0
    for piece in pieces:
        done, size = 0, len(piece[0])
        while hole and hole[0] < base + size:
            if hole[0] >= base:
                result.append(_slice(piece, done, hole[0] - base))
                place = _slice(piece, hole[0] - base, hole[0] - base)[1]
                result.append((hole[2], place, place))
            done = min(hole[1] - base, size)
            if hole[1] > base + size:
                break
            hole = next(upcoming, None)
        result.append(_slice(piece, done, size))
        base += size
    return [piece for piece in result if piece[0]]


def _slice(piece: Piece, first: int, last: int) -> Piece:
    text, start, end = piece
    if len(text) == end - start:
        return text[first:last], start + first, start + last
    return text[first:last], start, end


def text_of(pieces: list[Piece]) -> tuple[list[Piece], str]:
    """The pieces in NFC, and their text."""
    text = join(pieces)
    if is_normalized("NFC", text):
        return pieces, text
    pieces = _compose(pieces)
    return pieces, join(pieces)


def _compose(pieces: list[Piece]) -> list[Piece]:
    """The same pieces in NFC, each letter and its marks being one unit."""
    result: list[Piece] = []
    run: list[str] = []
    run_start = run_end = 0
    for text, start, end in _clusters(pieces):
        composed = MASK if len(text) > _MOST_MARKS else normalize("NFC", text)
        plain = composed == text and len(text) == end - start
        if run and not (plain and start == run_end):
            result.append(("".join(run), run_start, run_end))
            run = []
        if plain:
            run_start, run_end = run_start if run else start, end
            run.append(text)
        else:
            # A letter and marks that do not compose into one character are masked.
            result.append((composed if len(composed) == 1 else MASK, start, end))
    return [*result, ("".join(run), run_start, run_end)] if run else result


def _clusters(pieces: list[Piece]) -> Iterator[Piece]:
    held, first, last = "", 0, 0
    for piece in pieces:
        for index in range(len(piece[0])):
            char, start, end = _slice(piece, index, index + 1)
            if held and not char.isascii() and _joins(held, char):
                if start == last:
                    held, last = held[:_MOST_MARKS] + char, end
                    continue
                char = MASK  # Markup stands between this mark and its letter.
            if held:
                yield held, first, last
            held, first, last = char, start, end
    if held:
        yield held, first, last


def _joins(held: str, char: str) -> bool:
    return bool(combining(char)) or (
        normalize("NFC", held + char) != normalize("NFC", held) + normalize("NFC", char)
    )
