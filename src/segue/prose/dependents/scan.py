"""One pass over a project's bytes for any number of words, cheap enough to run after each edit."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import cache, cached_property
from string import ascii_letters, digits

from ahocorasick_rs import BytesAhoCorasick

from segue.prose.dependents.places import Place, place_at
from segue.prose.dependents.uses import Use

_LETTERS = (ascii_letters + digits + "_").encode() + bytes(range(128, 256))
_FOLDED = bytes(bytes([byte]).lower()[0] if byte in _LETTERS else 32 for byte in range(256))
_ESCAPES = (rb"\b", rb"\n", rb"\s", rb"\t")
_OPENERS = frozenset(b"\"'`/>}|(^%*=\\]")


class _File:
    def __init__(self, path: str, content: bytes, folded: bytes) -> None:
        self.path, self.content, self.folded = path, content, folded
        self._counted = 0, 0
        self._places: dict[tuple[int, int], Place | None] = {}

    def place(self, start: int, size: int) -> Place | None:
        """The place at an offset in the text. Remembering it saves about 20% of a search."""
        if (start, size) not in self._places:
            self._places[start, size] = place_at(self.path, self.text, start, size)
        return self._places[start, size]

    @cached_property
    def text(self) -> str:
        return self.content.decode(errors="surrogateescape")

    def offset(self, byte: int) -> int:
        """A byte's offset in code points. Asked in rising order, it reads the file once."""
        if len(self.text) == len(self.content):
            return byte
        done, count = self._counted if self._counted[0] <= byte else (0, 0)
        count += len(self.content[done:byte].decode(errors="surrogateescape"))
        self._counted = byte, count
        return count


class Scan:
    """The places of each word. `stems` maps a word to the prefix of it that any match must hold."""

    def __init__(
        self,
        stems: Mapping[str, str],
        files: Iterable[tuple[str, bytes]],
        counts: Callable[[str, bool], bool],
    ) -> None:
        self._counts = cache(counts)
        patterns = [
            (word, pattern, shift)
            for word, stem in stems.items()
            for pattern, shift in _patterns(word, stem)
        ]
        automaton = BytesAhoCorasick([pattern for _, pattern, _ in patterns])
        self._hits: dict[str, list[tuple[_File, int]]] = defaultdict(list)
        for path, content in files:
            folded = _folded(content)
            if not (found := automaton.find_matches_as_indexes(folded, overlapping=True)):
                continue
            file = _File(path, content, folded)
            for index, start, _ in found:
                word, _, shift = patterns[index]
                if not shift or content[start - 1 : start] == b"]":
                    self._hits[word].append((file, start - shift))

    def places(
        self, word: str, known: Container[tuple[str, int]], around: Iterable[tuple[str, int]] | None
    ) -> Iterator[Place]:
        """The places of a word but the `known` ones; or only those that could match `around`.

        `around` holds texts, each with the word's offset in it. Passing over the places whose
        neighbouring letters differ from theirs saves about 40% of a search.
        """
        size = len(word.encode())
        sides = set()
        for text, at in around or ():
            near = text[max(0, at - 12) : at].encode(errors="replace")
            folded = _folded(near + text[at : at + len(word) + 12].encode(errors="replace"))
            sides |= _neighbours(folded, len(near), size)
        for file, start in self._hits[word]:
            may_match = (
                around is None
                or not sides.isdisjoint(_neighbours(file.folded, start, size))
                or (size > 2 and _may_open_a_literal(file.content, start))
            )
            if may_match and (file.path, at := file.offset(start)) not in known:
                place = file.place(at, len(word))
                if place and self._counts(file.path, place.use == Use.SHOWN):
                    yield place


def _folded(content: bytes) -> bytes:
    """Lower-case letters, and spaces for all else, with one more space at each end."""
    if b"\\" in content:
        for escape in _ESCAPES:
            content = content.replace(escape, b"  ")
    return b" %b " % content.translate(_FOLDED)


def _patterns(word: str, stem: str) -> set[tuple[bytes, int]]:
    """The bytes to look for, each with how many letters it skips: "ao" skips one in `[Nn]ao`."""
    end = b" " if stem == word else b""
    stem = stem.replace("-", " ")
    found = {(b" " + form.encode().lower() + end, 0) for form in (stem, stem.upper())}
    if len(stem) > 2 and stem.isascii():
        found.add((b" " + stem[1:].encode() + end, 1))
    return found


def _neighbours(folded: bytes, start: int, size: int) -> set[bytes]:
    """The nearest letters on each side of a word."""
    before = folded[max(0, start - 12) : start + 1].split()[-1:]
    after = folded[start + size + 1 : start + size + 13].split()[:1]
    return {b"<" + word[-2:] for word in before} | {b">" + word[:2] for word in after}


def _may_open_a_literal(content: bytes, start: int) -> bool:
    before = content[max(0, start - 3) : start + 1]
    return not _OPENERS.isdisjoint(before) or before[:-1].isspace() or not start
