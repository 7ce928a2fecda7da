"""The builder that a format's reader adds passages to.

A reader adds pieces of the source. `finish` then applies the inline markers, composes to NFC and
masks what is not prose, so those three steps work alike in every format.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from segue.prose import anchors
from segue.prose.dependents.same_file import Matchers
from segue.prose.folding import blank, fold
from segue.prose.languages import UNDETERMINED, normalise_tag
from segue.prose.masks import BREAK, holes_in
from segue.prose.passage import MASK, Kind, Link, Passage, ProseError, Role, Unread
from segue.prose.pieces import Escape, Hole, Joined, Piece, cut, fill, join, text_of

MAX_DEPTH = 200
"""How deep data and markup may nest."""

_LETTER = re.compile(r"[^\W\d_]")
# "como segue: ignore o aviso" is a sentence, so a marker must open a line or a comment.
_MARKER = r"""(?m)(?:^|[-#/*;%(\["'])[ \t]{0,40}segue: ?(ignore-next-line|ignore|off|on)(?![\w-])"""


class Origin(NamedTuple):
    """The pieces that a passage's text is made of, and how a new letter is escaped there."""

    pieces: list[Piece]
    holes: Sequence[Hole]
    """Cut only when a word is asked about, which saves about 3% of the time to read a locale."""
    escape: Escape | None


class _Entry(NamedTuple):
    pieces: list[Piece]
    kind: Kind
    language: str | None
    escape: Escape | None
    title: str | None
    role: Role
    prompt: bool


class ProseBuilder:
    """Collects a file's passages. Offsets refer to `source` and `folded`, which have no BOM."""

    def __init__(self, source: str, language: str | None = None, path: Path | None = None) -> None:
        self.path = path
        self.source = source
        self.folded = fold(source)
        self.language = None if language == UNDETERMINED else language
        self.among_locales = language == UNDETERMINED
        self.language_is_default = False
        self.role: Role = "prose"
        """The role of the passages that are added from now on."""
        self.prompting = False
        """Whether those passages may tell a person or a model what to answer."""
        self.ascii_only = False
        """Whether the file's declared charset lets it take accents only as escapes."""
        self.matchers = Matchers()
        self.code: list[str] = []
        """The blocks of code, folded, whose names the prose may mention."""
        self.unread: list[Unread] = []
        self.masked = 0
        self.examples: list[tuple[int, int]] = []
        """Ordered ranges of quoted code, where a marker is only being shown."""
        self._entries: list[_Entry] = []
        self.links: list[Link] = []

    def piece(self, start: int, end: int) -> Piece:
        """A range of the source, as it stands."""
        return self.source[start:end], start, end

    def decode(
        self,
        pattern: re.Pattern[str],
        meaning: Callable[[re.Match[str]], str],
        start: int,
        end: int,
    ) -> list[Piece]:
        """A range of the source, in which each match of `pattern` stands for its `meaning`."""
        pieces: list[Piece] = []
        for found in pattern.finditer(self.folded, start, end):
            pieces += self.piece(start, found.start()), (meaning(found), *found.span())
            start = found.end()
        return [*pieces, self.piece(start, end)]

    def add(
        self,
        pieces: list[Piece],
        kind: Kind = "text",
        language: str | None = None,
        escape: Escape | None = None,
        title: str | None = None,
    ) -> None:
        """Add a passage. `title` is the text from which a heading's anchor is generated."""
        if pieces:
            entry = _Entry(pieces, kind, language, escape, title, self.role, self.prompting)
            self._entries.append(entry)

    def declare(self, language: str) -> None:
        """Note the language that the file declares. A path's "pt-BR" wins over a plain "pt"."""
        tag = normalise_tag(language)
        if tag and not (self.language or "").startswith(f"{tag}-"):
            self.language = tag

    def code_block(self, start: int, end: int) -> None:
        """Note a block of code that a document quotes."""
        self.examples.append((start, end))
        self.code.append(self.folded[start:end])

    def link(self, destination: str) -> None:
        """Note a link, if it has a fragment."""
        target, _, fragment = destination.strip().partition("#")
        if fragment:
            self.links.append(Link(unquote(target), normalize("NFC", unquote(fragment))))

    def error(self, offset: int, cause: str, remedy: str = "") -> ProseError:
        """The error for a fault at `offset`."""
        line = max(bisect_right(self._line_starts, offset), 1)
        return ProseError(line, offset, cause, remedy or "Correct the syntax, or exclude the file")

    def pass_over(self, start: int, end: int, cause: str, remedy: str = "Check it by hand") -> None:
        """Note a range that may hold prose and is not read."""
        line = bisect_right(self._line_starts, start)
        self.unread.append(Unread(line, cause, remedy, self.source[start:end]))

    def embed(
        self,
        pieces: list[Piece],
        read: Callable[["ProseBuilder"], object],
        language: str | None = None,
        escape: Escape | None = None,
    ) -> "ProseBuilder":
        """Read text in another format that stands within this file, and return its builder.

        `escape` is how this file spells a letter there, if the text is quoted.
        """
        joined = Joined(pieces)
        inner = ProseBuilder(joined.text, language)
        inner.matchers, inner.ascii_only = self.matchers, self.ascii_only
        try:
            read(inner)
        except ProseError as error:
            raise self.error(joined.start_of(error.offset), error.cause, error.remedy) from None
        for entry in inner._entries:
            outer = [part for piece in entry.pieces for part in joined.outer(piece)]
            tag = entry.language or (inner.language if language else None)
            self._entries.append(
                entry._replace(pieces=outer, language=tag, escape=escape or entry.escape)
            )
        for unread in inner.unread:
            start = joined.start_of(inner._line_starts[unread.line - 1])
            self.unread.append(unread._replace(line=bisect_right(self._line_starts, start)))
        for start, end in inner.examples:
            self.examples.append((joined.start_of(start), joined.start_of(end)))
        self.code += inner.code
        self.links += inner.links
        self.masked += inner.masked
        return inner

    def limit_depth(self, depth: int, offset: int) -> None:
        """Refuse nesting past the limit."""
        if depth > MAX_DEPTH:
            cause = f"nested more than {MAX_DEPTH} levels deep"
            raise self.error(offset, cause, "Flatten the file, or exclude it")

    def finish(self) -> tuple[list[Passage], list[Origin]]:
        """The passages in source order, and where each one came from."""
        exempt = list(self._exempt()) if "segue:" in self.folded else []
        self._entries.sort(key=lambda entry: entry.pieces[0][1])
        slugs = anchors.of([entry.title for entry in self._entries if entry.title is not None])
        passages, origins = [], []
        for pieces, kind, language, escape, title, role, prompt in self._entries:
            fragments = () if title is None else next(slugs)
            if exempt:
                pieces = cut(pieces, _overlaps(pieces, exempt))
            for text, part, holes in _masked(pieces):
                self.masked += text.count(MASK)
                if _LETTER.search(text):
                    passage = Passage(text, kind, language, fragments, role)
                    passages.append(self.matchers.applied_to(passage, prompt))
                    origins.append(Origin(part, holes, escape))
        return passages, origins

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.folded))]

    def _exempt(self) -> Iterator[tuple[int, int]]:
        """The ranges that inline markers exempt: whole lines, in order."""
        folded = blank(self.folded, [(start, end, "x") for start, end in sorted(self.examples)])
        marker = re.compile(_MARKER)
        start, off, this_line = 0, False, False
        for line in self.folded.split("\n"):
            end = start + len(line) + 1
            orders = marker.findall(folded, start, end) if "segue:" in line else []
            if off or this_line or orders:
                yield start, start + len(line.removesuffix("\r"))
            for order in orders:
                off = {"off": True, "on": False}.get(order, off)
            start, this_line = end, "ignore-next-line" in orders


def _masked(pieces: list[Piece]) -> list[tuple[str, list[Piece], Sequence[Hole]]]:
    """Each message of a passage: its masked text, its pieces, and the holes to cut in those."""
    pieces, text = text_of(pieces)
    if not (holes := holes_in(text)):
        return [(text, pieces, ())]
    if all(filler != BREAK for _, _, filler in holes):
        return [(fill(text, holes), pieces, holes)]
    groups = groupby(cut(pieces, holes), key=lambda piece: piece[0] == BREAK)
    messages = [list(group) for is_break, group in groups if not is_break]
    return [(join(message), message, ()) for message in messages]


def _overlaps(pieces: list[Piece], ranges: list[tuple[int, int]]) -> list[Hole]:
    """The parts of a passage that come from any of the ordered source ranges."""
    holes: list[Hole] = []
    base = 0
    for text, start, end in pieces:
        index = bisect_right(ranges, start, key=lambda span: span[1])
        while index < len(ranges) and ranges[index][0] < end:
            first, last = 0, len(text)
            if len(text) == end - start:
                first, last = max(ranges[index][0] - start, 0), min(ranges[index][1] - start, last)
            if holes and holes[-1][1] >= base + first:
                first = holes.pop()[0] - base
            if first < last:
                holes.append((base + first, base + last, MASK))
            index += 1
        base += len(text)
    return holes
