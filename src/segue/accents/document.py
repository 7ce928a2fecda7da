"""Read a text into sentences of classified words, and set aside those in other languages."""

import math
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from segue.accents import language
from segue.accents.sentences import TOKEN, sentences
from segue.accents.vocabulary import Text
from segue.accents.words import Word, Words

_SCORES, _ENTRY = attrgetter("scores"), attrgetter("entry")
_CLOSERS = {'"': '"', "“": "”", "«": "»"}


class Sentence(NamedTuple):
    """A range of a passage. `margin` is the log odds that it is Portuguese."""

    passage: int
    start: int
    end: int
    opens: bool
    words: list[Word]
    margin: float


class Sentences(NamedTuple):
    """A text's sentences, in reading order within each list, and its number of words."""

    portuguese: list[Sentence]
    foreign: list[Sentence]
    words: int


def read(text: Text, known: Words) -> Sentences:
    """Tokenise `text` and weigh each sentence's language."""
    found: list[tuple[int, int, int, bool, list[Word]]] = []
    evidence: list[tuple[language.Scores, int]] = []
    for number, passage in enumerate(text.passages):
        for start, end, opens in sentences(passage.text):
            words = list(map(known.__getitem__, TOKEN.findall(passage.text, start, end)))
            if size := len(words) - list(map(_ENTRY, words)).count(None):
                found.append((number, start, end, opens, words))
                evidence.append((language.total(map(_SCORES, words)), size))

    undeclared, declared = language.priors_of(evidence)
    document = Sentences([], [], sum(size for _, size in evidence))
    for number, group in groupby(range(len(found)), lambda at: found[at][0]):
        members = list(group)
        tag = text.passages[number].language or text.language
        prior = declared if tag else undeclared
        # A short sentence in a foreign paragraph gets no benefit from the document's language.
        if members[1:] and language.margin(language.total(evidence[at][0] for at in members)) < -4:
            prior = tuple(min(odds, 0.0) for odds in prior)
        for at in members:
            margin = language.margin(evidence[at][0], prior)
            if margin < language.SURE:
                margin = max(margin, _frame_margin(found[at][4], prior))
            ours = margin >= language.FOREIGN and (not tag or language.is_portuguese(tag))
            (document.portuguese if ours else document.foreign).append(Sentence(*found[at], margin))
    return document


def quotations(words: list[Word]) -> list[range]:
    """Return the positions between each pair of quotation marks."""
    found, closer, start = [], None, 0
    for position, word in enumerate(words):
        if word.text == closer:
            found.append(range(start, position))
            closer = None
        elif not closer and word.text in _CLOSERS:
            closer, start = _CLOSERS[word.text], position + 1
    return found


def _frame_margin(words: list[Word], prior: language.Scores) -> float:
    """Weigh the words around a sentence's quotations, which may be in any language."""
    quoted = {position for quotation in quotations(words) for position in quotation}
    frame = [word.scores for at, word in enumerate(words) if quoted and at not in quoted]
    scores = language.total(frame)
    # The frame must be Portuguese on its own evidence, and not just because the document is.
    return language.margin(scores, prior) if language.margin(scores) >= language.SURE else -math.inf
