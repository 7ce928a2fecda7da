"""Judge plain paragraphs, and write the verdicts back into them."""

from pathlib import Path

from segue.accents import Policy, Text, judge
from segue.prose.passage import Passage

ARTICLE = Path(__file__).with_name("article.txt").read_text("utf-8")
"""About a thousand words of correct Portuguese, written for these tests."""


def assess(text, *, kind="text", language=None, review_all=False, names=(), **policy):
    passages = [Passage(paragraph, kind) for paragraph in text.split("\n\n")]
    return judge(Text(passages, language, review_all, frozenset(names)), Policy(**policy))


def found(text, verdict, **options):
    return [
        judgement
        for judgement in assess(text, **options).judgements
        if judgement.verdict == verdict
    ]


def ruling(text, word, **options):
    """The verdict and rule of a word's first finding, if it has one."""
    judgements = assess(text, **options).judgements
    return next(
        ((judgement.verdict, judgement.rule) for judgement in judgements if judgement.word == word),
        None,
    )


def forms(text, word, **options):
    first = next(
        judgement for judgement in assess(text, **options).judgements if judgement.word == word
    )
    return [candidate.text for candidate in first.candidates]


def written(text, judgements):
    """`text` with the first candidate of each judgement."""
    paragraphs = text.split("\n\n")
    for judgement in judgements:
        old, end = paragraphs[judgement.passage], judgement.start + len(judgement.word)
        assert old[judgement.start : end] == judgement.word
        paragraphs[judgement.passage] = (
            old[: judgement.start] + judgement.candidates[0].text + old[end:]
        )
    return "\n\n".join(paragraphs)


def fixed(text, **options):
    return written(text, found(text, "FIX", **options))


def meant(gold, judgement):
    """What the correct text has in a judgement's place."""
    return gold.split("\n\n")[judgement.passage][judgement.start :][: len(judgement.word)]
