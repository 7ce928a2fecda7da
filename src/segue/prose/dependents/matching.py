"""Whether one literal could match another at a word that both hold."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

from segue.prose.dependents.places import GAP, Place, Wording
from segue.prose.dependents.surroundings import is_test
from segue.prose.dependents.uses import Use

_WORD = re.compile(r"[^\W\d_]+")
_SHORTEST_ALONE = 3
"""A literal with fewer letters, such as "e", is a flag or a variable more often than a word."""


def matches(matcher: Place, other: Place) -> bool:
    """Whether respelling the word in only one of the two could change what a program does."""
    ours, theirs = matcher.wording, other.wording
    if matcher.use == Use.SHOWN:
        return False
    inside = _lies_in(ours, theirs)
    around = _lies_in(theirs, ours) and (_fills(theirs, ours) or _fills(ours, theirs))
    if not (inside or around):
        return False
    if _word(ours) != _word(theirs):
        # A pattern may end within the word, as /obrigatori/ does. Outside tests, a pattern of one
        # word does not count: "invalid" is more likely English than the start of "invalido".
        ends_there = matcher.use == Use.SOUGHT and ours.tail.removesuffix(GAP) == _word(ours)
        if not (ends_there and inside and (is_test(matcher.path) or not _is_one_word(ours))):
            return False
    if _is_one_word(ours) or _is_one_word(theirs):
        return _matches_by_one_word(matcher, other)
    if not _share_a_phrase(ours, theirs):
        return False
    return around if matcher.use == Use.EQUALLED else inside or matcher.use == Use.SOUGHT


def _matches_by_one_word(matcher: Place, other: Place) -> bool:
    """One shared word is weak evidence, so both must be quoted and have the same letter case."""
    pairs = zip(matcher.typed, other.typed, strict=False)
    same_case = all(ours in (theirs, "]") for ours, theirs in pairs)  # "]" ends a class: `[Nn]ao`.
    alike = same_case or matcher.any_case or other.offered
    if len(matcher.typed) < _SHORTEST_ALONE or not (alike and matcher.quoted and other.quoted):
        return False
    if _is_one_word(matcher.wording) and _is_one_word(other.wording):
        return True
    # A search for one word matches only shown or stored text. Two matchers, such as two strings of
    # a test, are in one group only if both match a third text.
    searches = matcher.use == Use.SOUGHT and other.use <= Use.STORED
    if _is_one_word(matcher.wording):
        return searches or other.offered
    return searches and not other.typed.islower()  # A label that becomes part of a message.


def _word(wording: Wording) -> str:
    return found[0] if (found := _WORD.match(wording.tail)) else ""


def _is_one_word(wording: Wording) -> bool:
    return len(_WORD.findall(wording.whole)) < 2


def _share_a_phrase(one: Wording, other: Wording) -> bool:
    """Whether they have more in common than the word: its neighbour, or the text past a gap."""
    head, tail = (
        min(ours.removesuffix(GAP), theirs.removesuffix(GAP), key=len)
        for ours, theirs in zip(one[:2], other[:2], strict=True)
    )
    if len(_WORD.findall(head[::-1] + tail)) > 1:
        return True
    return len(_word(one)) >= _SHORTEST_ALONE and (_fills(one, other) or _fills(other, one))


def _fills(template: Wording, text: Wording) -> bool:
    """Whether `text` holds every part of `template` that lies between its gaps."""
    return all(part.strip(" .!?:") in text.whole for part in template.whole.split(GAP))


def _lies_in(part: Wording, whole: Wording) -> bool:
    """Whether all of `part` could be found in `whole`, whose gaps may hold anything."""
    return all(
        long.startswith(short.removesuffix(GAP))
        or (long.endswith(GAP) and short.startswith(long[:-1]))
        for short, long in zip(part[:2], whole[:2], strict=True)
    )


class Index:
    """Places by the text that follows their word, so that each is tried against few others."""

    def __init__(self, places: Iterable[Place]) -> None:
        self._by_tail: dict[str, list[Place]] = defaultdict(list)
        for place in places:
            self._by_tail[place.wording.tail.removesuffix(GAP)].append(place)
        self._tails = sorted(self._by_tail)

    def near(self, place: Place) -> Iterator[Place]:
        """The places whose tail is a prefix of this one's, or has this one's as a prefix."""
        tail = place.wording.tail.removesuffix(GAP)
        first, last = bisect_left(self._tails, tail), bisect_left(self._tails, tail + "\U0010ffff")
        prefixes = [tail[:size] for size in range(len(tail))]
        for other_tail in prefixes + self._tails[first:last]:
            yield from self._by_tail.get(other_tail, ())
