"""Tell one language from its rivals, by the bare letters of words and never by their accents.

Each word has `Scores`: for every rival language, how many powers of ten likelier the word is
there than in this one. Summed over a sentence, and weighed against what the rest of the
document is written in, these give a margin: the odds, in powers of ten, of this language.
"""

import math
import struct
from collections.abc import Iterable
from operator import sub

from segue.accents.forms import Entry
from segue.accents.language import Language
from segue.accents.usage import LANGUAGES

Scores = tuple[float, ...]
"""A score for each rival in `Language.frequencies`, its unlisted neighbour, and any other."""

NEUTRAL: Scores = (0.0,) * (LANGUAGES + 1)

Packed = int
"""Scores in thousandths, 64 bits each, so that adding two numbers adds all of their scores.
That is twice as fast as adding tuples."""
_FIELDS = struct.Struct(f"<{len(NEUTRAL)}q")
_SIGNS = int.from_bytes(_FIELDS.pack(*[-(2**63)] * len(NEUTRAL)), "little")
OTHER: Packed = 1000 << 64 * LANGUAGES
"""The scores of a word with letters that the language doesn't use."""

SURE = 1.5
"""The margin from which words may be fixed."""
FOREIGN = 0.0
"""The margin under which a sentence is left alone."""

_UNSEEN = 1.8
_MOST = 2.0
_DECLARED = 300
"""How many words of evidence a declared language is worth."""
# The unlisted neighbour is rarely met, so a tie with it does not count against the language.
_DEFAULT_PRIOR = (*NEUTRAL[2:], 2.0, 0.0)


def scores_of(language: Language, entry: Entry, *, capitalised: bool) -> Packed:
    """Score a word. One that may be a name counts for less, since any language may use it."""
    own, english, *_ = entry.languages
    if own < 3.0 and (entry.is_word() or "-" in entry.key):
        own = 3.0
    neighbour = language.unlisted_neighbour(entry, own)
    # Any language has most short strings as words, and few of the long ones.
    unknown = max(7.4 - 1.05 * len(entry.key), 2.4)
    own = max(own, english - 1.2, _UNSEEN)
    common = entry.certain and entry.certain.use.lower > 3 * entry.certain.use.capital
    weight = 600 if capitalised and not common else 1000
    least, most = max(_UNSEEN, own - _MOST), own + _MOST
    scores = [
        round(weight * ((least if zipf < least else most if zipf > most else zipf) - own))
        for zipf in (*entry.languages[1:], neighbour, unknown)
    ]
    return (int.from_bytes(_FIELDS.pack(*scores), "little") ^ _SIGNS) - _SIGNS


def total(words: Iterable[Packed]) -> Scores:
    """Add up the scores of a run of words."""
    fields = (sum(words, _SIGNS) ^ _SIGNS).to_bytes(_FIELDS.size, "little")
    return tuple([score / 1000 for score in _FIELDS.unpack(fields)])


def joined(sentences: Iterable[Scores]) -> Scores:
    return tuple(map(sum, zip(*sentences, strict=True)))


def margin(scores: Scores, prior: Scores = _DEFAULT_PRIOR) -> float:
    """Return the log odds of the language against its closest rival."""
    least: float = min(map(sub, prior, scores))
    return least


def may_be(language: Language, rival: Language, scores: Scores) -> bool:
    """Whether words scored for `language` leave room for doubt that they are in `rival`."""
    rivals = language.frequencies[1:]
    return rival.code not in rivals or -scores[rivals.index(rival.code)] < SURE


def beats_english(language: Language, codes: Iterable[str], scores: Scores) -> bool:
    """Whether words scored for `language` are likelier in one of `codes` than in English."""
    rivals = language.frequencies[1:]
    return any(code not in rivals or scores[rivals.index(code)] > scores[0] + 0.5 for code in codes)


def priors_of(sentences: Iterable[tuple[int, Scores]]) -> tuple[Scores, Scores]:
    """Return a document's log odds of the language against each rival, from each sentence's size
    and scores: for passages that declare no language, and for those that declare this one."""
    own, rivals = 0.0, list(NEUTRAL)
    for size, scores in sentences:
        odds = list(map(sub, _DEFAULT_PRIOR, scores))
        if (least := min(odds)) >= SURE:
            own += size
        elif least <= -0.5:
            rivals[odds.index(least)] += size
    return _prior(own, rivals), _prior(own + _DECLARED, rivals)


def _prior(own: float, rivals: list[float]) -> Scores:
    overall = math.log10((own + 1) / (sum(rivals) + 1))
    return tuple(
        min(1.8 * math.log10((own + 1) / (size + 1)), 2 * overall + 2, 3.0) + default
        for size, default in zip(rivals, _DEFAULT_PRIOR, strict=True)
    )
