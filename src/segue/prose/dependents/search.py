"""Joins the places of a word that must keep one spelling: a text, and all that matches it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from segue.prose.dependents.matching import Index, matches
from segue.prose.dependents.places import Place, place_at, wording
from segue.prose.dependents.scan import Scan
from segue.prose.dependents.uses import Use

_STEM = 5
"""A pattern may end within a word, as /obrigatori/ does, but must have this many letters."""

Position = tuple[str, int]


class Word(NamedTuple):
    """A word that may be respelt, at `start` in a file and at `offset` in its `passage`."""

    path: str
    start: int
    typed: str
    passage: str
    offset: int
    first_change: int
    """The index of the first letter that a candidate changes."""
    certain: bool
    """Whether it is a FIX if nothing matches it."""
    offered: bool
    """Whether the passage tells its reader what to answer."""


def find(
    words: Sequence[Word],
    texts: Mapping[str, str],
    files: Iterable[tuple[str, bytes]],
    counts: Callable[[str, bool], bool],
) -> Iterator[list[Place]]:
    """Each group of places that must change together, and that holds one of `words`.

    `texts` holds the words' own files, and `files` is all that is searched, by path from the root.
    `counts` says whether a file's places matter, given whether they only show their text.
    """
    by_spelling: dict[str, list[Word]] = defaultdict(list)
    for word in words:
        by_spelling[word.typed.lower()].append(word)
    stems = {
        spelling: spelling[: max(_STEM, 1 + min(word.first_change for word in alike))]
        for spelling, alike in by_spelling.items()
    }
    scan = Scan(stems, files, counts)
    for spelling, alike in by_spelling.items():
        own = {(word.path, word.start): _own_place(word, texts[word.path]) for word in alike}
        certain = {(word.path, word.start) for word in alike if word.certain}
        near = scan.places(spelling, own, [(word.passage, word.offset) for word in alike])
        if held := _held(own, [*own.values(), *near], certain):
            yield from _groups(held, Index([*own.values(), *scan.places(spelling, own, None)]))


def _own_place(word: Word, text: str) -> Place:
    """An audited word's place. Its wording comes from the passage, which is already decoded."""
    seen = place_at(word.path, text, word.start, len(word.typed))
    place = Place(word.path, word.start, word.typed, wording(word.passage, word.offset), Use.SHOWN)
    if seen and seen.quoted:
        place = place._replace(use=seen.use, any_case=seen.any_case)
    return place._replace(offered=word.offered)


def _held(
    own: Mapping[Position, Place], places: list[Place], certain: set[Position]
) -> list[Place]:
    """The audited places that match another place, or that another place matches."""
    if all(place.use == Use.SHOWN for place in places):  # Saves about 2% of a search.
        return []

    def depends(matcher: Place, other: Place) -> bool:
        # A stored text may never be compared. If both are fixed now, they agree either way.
        in_step = matcher.use == Use.STORED and {matcher.position, other.position} <= certain
        return not in_step and matches(matcher, other)

    everything, matchers = Index(places), Index(place for place in places if place.use > Use.SHOWN)
    held, verdicts = [], dict[tuple[Place, bool], bool]()
    for place in own.values():
        if (kind := (place.kind, place.position in certain)) not in verdicts:
            verdicts[kind] = any(
                other is not place and (depends(other, place) or depends(place, other))
                for other in (everything if place.use > Use.SHOWN else matchers).near(place)
            )
        if verdicts[kind]:
            held.append(place)
    return held


def _groups(held: list[Place], index: Index) -> Iterator[list[Place]]:
    """Each held place with all that match it, directly or through one another."""
    taken: set[Position] = set()
    for first in held:
        if first.position in taken:
            continue
        taken.add(first.position)
        group, expanded = [first], set()
        for place in group:
            if place.kind in expanded:
                continue
            expanded.add(place.kind)
            for other in index.near(place):
                if other.position not in taken and (matches(place, other) or matches(other, place)):
                    taken.add(other.position)
                    group.append(other)
        yield sorted(group)
