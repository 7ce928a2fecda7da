"""Read a text into sentences of classified words, and give each sentence to its language."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from segue.accents import identify
from segue.accents.forms import Word
from segue.accents.language import Language, code_of
from segue.accents.sentences import sentences
from segue.accents.vocabulary import Policy, Text
from segue.accents.words import Words, words_for

_CLOSERS = {'"': '"', "“": "”", "«": "»"}


class Sentence(NamedTuple):
    """A range of a passage, as read in one language."""

    passage: int
    start: int
    end: int
    opens: bool
    words: list[Word]
    size: int
    """How many of its tokens are words."""
    margin: float
    """The log odds that it is in that language, given the rest of the document."""

    @property
    def scores(self) -> identify.Scores:
        return identify.total([word.scores for word in self.words])


class Sentences(NamedTuple):
    """A text's sentences, in reading order within each list."""

    by_language: dict[Language, list[Sentence]]
    foreign: list[tuple[Language, Sentence]]
    """Those in no language that is on, each with the language that it was read in."""


def sort(text: Text, languages: Sequence[Language], policy: Policy) -> Sentences:
    """Read `text` in each language that it may be in, and keep each sentence's best reading."""
    tags = {passage.language or text.language for passage in text.passages}
    declared = {code_of(tag) for tag in tags if tag}
    first, *others = sorted(languages, key=lambda language: language.code not in declared)
    readings = {first: read(text, words_for(policy, first))}
    for other in others:
        if other.code in declared or any(
            sentence.margin < identify.SURE
            and (text.language_is_default or not text.tag_of(sentence.passage))
            and identify.may_be(first, other, sentence.scores)
            for sentence in readings[first]
        ):
            readings[other] = read(text, words_for(policy, other))
    # Each sentence goes to the first language that gives it its highest margin.
    best: dict[tuple[int, int], tuple[Language, Sentence]] = {}
    for language, reading in readings.items():
        for sentence in reading:
            place = sentence.passage, sentence.start
            if place not in best or sentence.margin > best[place][1].margin:
                best[place] = language, sentence
    found = Sentences({}, [])
    for place in sorted(best):
        language, sentence = best[place]
        if sentence.margin >= identify.FOREIGN:
            found.by_language.setdefault(language, []).append(sentence)
        else:
            found.foreign.append((language, sentence))
    return found


def read(text: Text, known: Words) -> list[Sentence]:
    """Tokenise `text` and weigh how likely each sentence is to be in the language of `known`."""
    tokens_in = known.language.token.findall
    spans, weighed = [], []
    for number, passage in enumerate(text.passages):
        for start, end, opens in sentences(passage.text):
            words = [known[token] for token in tokens_in(passage.text, start, end)]
            if size := len([word for word in words if word.entry]):
                spans.append((number, start, end, opens, words))
                weighed.append((size, identify.total([word.scores for word in words])))
    if text.language_is_default and code_of(text.language or "") == "en":
        # Many templates set lang="en", so ignore it on a page that is mostly in this language.
        ours = sum(size for size, scores in weighed if identify.margin(scores) >= identify.SURE)
        if 2 * ours > sum(size for size, _ in weighed):
            text = text._replace(language=None)

    undeclared, declared = identify.priors_of(weighed)
    found = []
    for number, group in groupby(zip(spans, weighed, strict=True), lambda pair: pair[0][0]):
        members = list(group)
        tag = text.tag_of(number)
        prior = declared if tag else undeclared
        # A short sentence in a foreign paragraph gets no benefit from the document's language.
        if members[1:] and identify.margin(identify.joined(own for _, (_, own) in members)) < -4:
            prior = tuple(min(odds, 0.0) for odds in prior)
        for span, (size, scores) in members:
            margin = identify.margin(scores, prior)
            if tag and code_of(tag) != known.language.code:
                margin = -math.inf
            elif margin < identify.SURE:
                margin = max(margin, _frame_margin(span[-1], prior))
            found.append(Sentence(*span, size, margin))
    return found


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


def _frame_margin(words: list[Word], prior: identify.Scores) -> float:
    """Weigh the words around a sentence's quotations, which may be in any language."""
    quoted = {position for quotation in quotations(words) for position in quotation}
    if not quoted:
        return -math.inf
    frame = [word.scores for at, word in enumerate(words) if at not in quoted]
    scores = identify.total(frame)
    # These words must show the language by themselves, without the help of the document's prior.
    return identify.margin(scores, prior) if identify.margin(scores) >= identify.SURE else -math.inf
