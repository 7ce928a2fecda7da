"""Judge documents: read each, weigh its ambiguous words, and give the verdicts."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from segue.accents.document import Sentences, read
from segue.accents.lexicon import table
from segue.accents.sentences import TOKEN
from segue.accents.verdicts import DocumentVerdicts
from segue.accents.vocabulary import Assessment, Judgement, Policy, Text
from segue.accents.words import Word, Words, words_for

if TYPE_CHECKING:
    from segue.accents.context import Odds

_DEFAULT = Policy()


def judge(texts: Sequence[Text], policy: Policy = _DEFAULT) -> list[Assessment]:
    """Assess each text, independently of the others.

    Raises `DictionaryError` when the policy names a dictionary that can't be read.
    """
    known = words_for(policy)
    return [_assess(text, policy, known) for text in texts]


def warm() -> None:
    """Load all data now, as a server does before its first request or a pool before it forks."""
    from segue.accents import context, network  # noqa: F401

    table("lexicon")
    table("usage")
    network.weights()
    network.feature_names("inputs")
    network.feature_names("candidates")


def _assess(text: Text, policy: Policy, known: Words) -> Assessment:
    known.trim()
    document = read(text, known)
    sentences = document.portuguese
    if not sentences:
        return Assessment([], document.words, 0, foreign=bool(document.foreign))

    listed: dict[int, dict[int, Odds]] = {}
    weighed = 0
    if any(any(map(Word.has_choice, sentence.words)) for sentence in sentences):
        from segue.accents.context import weigh  # Importing numpy takes longer than most audits.

        always_ask = frozenset(word.lower() for word in policy.always_ask)
        listed, weighed = weigh(sentences, always_ask, text.review_all)

    verdicts = DocumentVerdicts(text, sentences, known, policy)
    judgements = list(_foreign_passages(text, document))
    for number, sentence in enumerate(sentences):
        judgements.extend(verdicts.judgements(sentence, listed.get(number, {})))
    judgements.sort(key=lambda judgement: judgement[:2])
    settled = sum(j.verdict != "SKIP" and known[j.word].has_choice() for j in judgements)
    return Assessment(judgements, document.words, weighed - settled, foreign=False)


def _foreign_passages(text: Text, document: Sentences) -> Iterator[Judgement]:
    """Report each passage with a foreign sentence once, at that sentence's first word."""
    last = None
    for sentence in document.foreign:
        if sentence.passage != last:
            last, span = sentence.passage, (sentence.start, sentence.end)
            tokens = TOKEN.finditer(text.passages[last].text, *span)
            first = next(
                token for token, word in zip(tokens, sentence.words, strict=True) if word.entry
            )
            yield Judgement(last, first.start(), first[0], "SKIP", "foreign", (), span)
