"""Tell Portuguese from other languages, by the bare letters of words and never by their accents.

Each word has `Scores`: for every rival language, how many powers of ten likelier the word is
there than in Portuguese. Summed over a sentence, and weighed against what the rest of the
document is written in, these give a margin: the odds, in powers of ten, of Portuguese.
"""

import math
import re
from collections.abc import Iterable
from operator import sub

from segue.accents.entries import Entry
from segue.accents.usage import LANGUAGES

Scores = tuple[float, ...]
"""A score for each rival in `LANGUAGES`, then for Galician, then for any other language."""

NEUTRAL: Scores = (0.0,) * (len(LANGUAGES) + 1)
OTHER: Scores = (*NEUTRAL[1:], 1.0)
"""The scores of a word with letters that Portuguese doesn't use."""

SURE = 1.5
"""The margin from which words may be fixed."""
FOREIGN = 0.0
"""The margin under which a sentence is left alone."""

_UNSEEN = 1.8
_MOST = 2.0
_DECLARED = 300
"""Words of Portuguese that a declared language is worth."""
# No frequency list covers Galician, which shares most of its words with Portuguese. It shows
# in a few words and endings of its own, and in never using these Portuguese letter groups.
_GALICIAN = re.compile(
    r"unhas?|[dnc]unhas?|[dnc]un|non|xa|coas?|pol[oa]s?|tamen|cando|moi|moit[oa]s?|mais|ben|sen"
    r"|contrasinal|cartafol|benvid[oa]s?|vostede|mensaxes?|paxinas?|imaxes?|hoxe|.+cions?|.+bel"
)
_NOT_GALICIAN = re.compile(r"m$|[aã]os?$|oes$|ss|lh|nh|j|ve(l|is)$|^(umas?|voces?)$")
# Galician is rarely met, so it needs evidence of its own where a tie would count against others.
_DEFAULT_PRIOR = (*NEUTRAL[2:], 2.0, 0.0)


def scores_of(entry: Entry, *, capitalised: bool) -> Scores:
    """Score a word. One that may be a name counts for less: names belong to every language."""
    portuguese, english, spanish, *_ = entry.languages
    if any(form.standing == "word" for form in entry.forms) or "-" in entry.key:
        portuguese = max(portuguese, 3.0)
    if _GALICIAN.fullmatch(entry.key):
        galician = max(portuguese, 6.0)
    elif _NOT_GALICIAN.search(entry.key):
        galician = 0.0
    else:
        galician = max(portuguese, spanish - 0.5) - 0.1
    # Any language has most short strings as words, and few of the long ones.
    unknown = max(7.4 - 1.05 * len(entry.key), 2.4)
    portuguese = max(portuguese, english - 1.2, _UNSEEN)
    common = entry.certain and entry.certain.use.lower > 3 * entry.certain.use.capital
    weight = 0.6 if capitalised and not common else 1.0
    least, most = max(_UNSEEN, portuguese - _MOST), portuguese + _MOST
    return tuple(
        weight * ((least if zipf < least else most if zipf > most else zipf) - portuguese)
        for zipf in (*entry.languages[1:], galician, unknown)
    )


def total(words: Iterable[Scores]) -> Scores:
    """Add up the scores of a run of words."""
    return tuple(map(sum, zip(NEUTRAL, *words, strict=True)))


def margin(scores: Scores, prior: Scores = _DEFAULT_PRIOR) -> float:
    """Return the log odds of Portuguese against its closest rival."""
    least: float = min(map(sub, prior, scores))
    return least


def priors_of(sentences: Iterable[tuple[Scores, int]]) -> tuple[Scores, Scores]:
    """Return a document's log odds of Portuguese against each rival, from its sentences and their
    sizes: for passages that declare no language, and for those that declare Portuguese."""
    portuguese, rivals = 0.0, list(NEUTRAL)
    for scores, size in sentences:
        odds = list(map(sub, _DEFAULT_PRIOR, scores))
        if (least := min(odds)) >= SURE:
            portuguese += size
        elif least <= -0.5:
            rivals[odds.index(least)] += size
    return _prior(portuguese, rivals), _prior(portuguese + _DECLARED, rivals)


def _prior(portuguese: float, rivals: list[float]) -> Scores:
    overall = math.log10((portuguese + 1) / (sum(rivals) + 1))
    return tuple(
        min(1.8 * math.log10((portuguese + 1) / (size + 1)), 2 * overall + 2, 3.0) + default
        for size, default in zip(rivals, _DEFAULT_PRIOR, strict=True)
    )


def is_portuguese(tag: str) -> bool:
    """Whether a BCP 47 tag, or a locale name such as `pt_BR`, names Portuguese."""
    return re.split("[-_.@]", tag.lower())[0] in ("pt", "por")


def is_european(tag: str | None, default: bool) -> bool:
    """Whether a Portuguese tag asks for Portugal's spelling, which Africa and Asia follow."""
    region = re.search(r"[-_]([a-z]{2})(?![a-z])", (tag or "").lower())
    return region[1] != "br" if region else default
