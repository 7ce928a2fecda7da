"""Judge documents: read each, weigh its ambiguous words, and give the verdicts."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import repeat
from operator import attrgetter

from segue.accents import garbled, identify
from segue.accents.document import Sentence, Sentences, sort
from segue.accents.forms import Odds
from segue.accents.language import Language, code_of, codes
from segue.accents.lexicon import table
from segue.accents.rules import AS_TYPED
from segue.accents.screening import lacking_accents
from segue.accents.vocabulary import Assessment, Judgement, Policy, RankedSpelling, Text
from segue.accents.words import Words, languages_of, words_for

_DEFAULT = Policy()
_MOST_WEIGHED, _NEAR = 300, 10
"""How many spoilt words get a run of the model each, and how many tokens it reads on each side."""
_LEFT_SPOILT = {"mojibake": 0.005, "lost-letter": 0.02}
"""The chance that a spoilt word is meant as it stands, as in a page about encodings."""


def judge(text: Text, policy: Policy) -> Assessment:
    """Give the verdicts on one document.

    Raises `DictionaryError` when the policy names a dictionary that can't be read, and
    `ValueError` when it names a language that is not installed.
    """
    languages = languages_of(policy)
    assessment = _assess(text, policy, languages)
    for language in languages:
        words_for(policy, language).trim(assessment.words)
    return assessment


def is_foreign(text: Text, policy: Policy) -> bool:
    """Whether a text is in no language that is on, so that `judge` could only skip its words.

    A label such as "OK" may be in any language, and counts as foreign if it needs no accents.
    """
    languages = languages_of(policy)
    if garbled.find(text.passages, languages):
        return False
    found = sort(text, languages, policy)
    return not _unaudited(text, found, languages) and all(
        identify.margin(sentence.scores) < identify.SURE
        and all(word.state in ("right", "skipped") for word in sentence.words)
        for sentences in found.by_language.values()
        for sentence in sentences
    )


def warm(policy: Policy = _DEFAULT) -> None:
    """Load all data now, as a server does before its first request or a pool before it forks."""
    from segue.accents import context, network, verdicts  # noqa: F401

    for language in languages_of(policy):
        table(language, "lexicon")
        table(language, "usage")
        network.weights(language)
        network.numbering(language, "inputs")
        network.numbering(language, "candidates")


def _assess(text: Text, policy: Policy, languages: list[Language]) -> Assessment:
    off = _others(languages)
    tags = {passage.language or text.language for passage in text.passages}
    if not text.language_is_default and tags and all(tag and code_of(tag) in off for tag in tags):
        prose = "\n".join(passage.text for passage in text.passages)
        declared = {code_of(tag) for tag in tags if tag}
        return Assessment([], 0, 0, True, lacking_accents(prose, declared))

    if spoilt := garbled.find(text.passages, languages):
        text = text._replace(passages=garbled.mended(text.passages, spoilt))
    found = sort(text, languages, policy)
    words = sum(sentence.size for _, sentence in found.foreign)
    unaudited = _unaudited(text, found, languages)
    if not found.by_language:
        return Assessment([], words, 0, bool(found.foreign), unaudited)

    judgements, passed = list(_foreign_passages(text, found)), 0
    for language, sentences in found.by_language.items():
        known = words_for(policy, language)
        own, weighed = _judge_sentences(text, sentences, known, policy)
        listed = (judgement.word for judgement in own if judgement.verdict != "SKIP")
        judgements += own
        words += sum(sentence.size for sentence in sentences)
        passed += weighed - sum(known[word].has_choice() for word in listed)
    if spoilt:
        covered = {
            (span.passage, span.start + at) for span in spoilt for at in range(len(span.word))
        }
        judgements = [judgement for judgement in judgements if judgement[:2] not in covered]
        for language, sentences in found.by_language.items():
            judgements += _spoilt_words(text, spoilt, sentences, words_for(policy, language))
    for field in ("start", "passage"):  # Keys of both fields would take 13 MB in a 7.8 MB file.
        judgements.sort(key=attrgetter(field))
    return Assessment(judgements, words, passed, False, unaudited)


def _others(languages: list[Language]) -> list[str]:
    return [code for code in codes() if all(code != language.code for language in languages)]


def _unaudited(text: Text, found: Sentences, languages: list[Language]) -> str | None:
    """Return a language that is off, if the foreign sentences are in it and lack its accents."""
    others = _others(languages)
    foreign = [
        text.passages[sentence.passage].text[sentence.start : sentence.end]
        for language, sentence in found.foreign
        if identify.beats_english(language, others, sentence.scores)
    ]
    return lacking_accents("\n".join(foreign), others) if foreign else None


def _judge_sentences(
    text: Text, sentences: list[Sentence], known: Words, policy: Policy
) -> tuple[list[Judgement], int]:
    """Return the judgements on one language's sentences, and how many words had a choice."""
    # Importing it takes 20 ms, which the hook saves on a foreign text.
    from segue.accents.verdicts import DocumentVerdicts

    always_ask = frozenset(word.lower() for word in policy.always_ask)
    listed: Iterator[dict[int, Odds]] = repeat({}, len(sentences))
    if _needs_model(sentences, always_ask, text.review_all):
        from segue.accents.context import weigh  # With numpy, it takes 160 ms to import.

        listed, weighed = weigh(known.language, sentences, always_ask, text.review_all)
    else:
        weighed = sum(word.has_choice() for sentence in sentences for word in sentence.words)
    verdicts = DocumentVerdicts(text, sentences, known, policy)
    return [
        judgement
        for sentence, odds in zip(sentences, listed, strict=True)
        for judgement in verdicts.judgements(sentence, odds)
    ], weighed


def _needs_model(sentences: list[Sentence], always_ask: frozenset[str], everything: bool) -> bool:
    """Whether the model could list any word. It never lists a usual form in accented text."""
    words = {word for sentence in sentences for word in sentence.words}
    if not (choices := [word for word in words if word.has_choice()]):
        return False
    if everything or not all(word.is_usual() for word in choices):
        return True
    states = {word.state for word in words}
    asked = any(word.text.lower() in always_ask for word in words)
    return asked or "dropped" in states or "kept" not in states


def _spoilt_words(
    text: Text, found: list[garbled.Garbled], sentences: list[Sentence], known: Words
) -> Iterator[Judgement]:
    """Ask about each spoilt word that lies in `sentences`. In `text` they are already mended."""
    places = [(sentence.passage, sentence.start) for sentence in sentences]
    weighed = 0
    for number, start, word, rule, weights in found:
        sentence = sentences[max(0, bisect_right(places, (number, start)) - 1)]
        if sentence.passage != number or not sentence.start <= start < sentence.end:
            continue
        passage = text.passages[number]
        if len(weights) > 1 and weighed < _MOST_WEIGHED:
            from segue.accents.context import in_context  # See `_judge_sentences`.

            weighed += 1
            tokens = known.language.token.finditer(passage.text, sentence.start, sentence.end)
            position = sum(token.start() < start for token in tokens)
            first = max(0, position - _NEAR)
            near = sentence.words[first : position + _NEAR + 1]
            weights = in_context(known, near, position - first, weights)
        opens = start == sentence.start and sentence.opens and passage.role != "string"
        if opens and rule == "lost-letter" and word[0] in "?\ufffd":
            weights = {form[0].upper() + form[1:]: p for form, p in weights.items()}
        left = AS_TYPED if passage.kind in ("key", "literal", "data") else _LEFT_SPOILT[rule]
        chances = {form: (1 - left) * p / sum(weights.values()) for form, p in weights.items()}
        chances[word] = left if weights else 1.0
        ranked = sorted(chances.items(), key=lambda chance: -chance[1])
        candidates = tuple(
            RankedSpelling(form, round(p, 4)) for form, p in ranked if p >= 0.001 or form == word
        )
        span = sentence.start, max(sentence.end, start + len(word))
        yield Judgement(number, start, word, "REVIEW", rule, candidates, span)


def _foreign_passages(text: Text, found: Sentences) -> Iterator[Judgement]:
    """Report each passage with a foreign sentence once, at that sentence's first word."""
    last = None
    for language, sentence in found.foreign:
        if sentence.passage != last:
            last, span = sentence.passage, (sentence.start, sentence.end)
            tokens = language.token.finditer(text.passages[last].text, *span)
            first = next(
                token for token, word in zip(tokens, sentence.words, strict=True) if word.entry
            )
            yield Judgement(last, first.start(), first[0], "SKIP", "foreign", (), span)
