"""Tell how likely a text is to follow its language's second standard, such as Portugal's."""

from collections import Counter
from collections.abc import Sequence

from segue.accents.document import Sentence, quotations
from segue.accents.forms import Word
from segue.accents.language import Variant

LIKELY, POSSIBLE = 0.9, 0.2
_LONG = 120
"""In this many words, text of the lexicon's own standard nearly always shows that it is."""


def by_words(variant: Variant, sentences: Sequence[Sentence]) -> float:
    """Estimate that chance from the words. Unless it is 0, a word that differs is not fixed."""
    own: set[Word] = set()
    for sentence in sentences:
        # Leave out quotations, whose authors may follow the other standard.
        start = 0
        for span in quotations(sentence.words):
            own.update(sentence.words[start : span.start])
            start = span.stop
        own.update(sentence.words[start:])
    signs = Counter(map(variant.evidence, own))
    if signs[1] > signs[-1]:
        return LIKELY
    if signs[1]:
        return POSSIBLE if 4 * signs[1] >= signs[-1] else 0.0
    is_long = sum(sentence.size for sentence in sentences) > _LONG
    return POSSIBLE if is_long and not signs[-1] else 0.0


def shared(variant: Variant, chances: dict[str, float], share: float) -> dict[str, float]:
    """Give a share of each form's chance to the variant's spelling of it, where that differs."""
    result = dict(chances)
    for form, p in chances.items():
        if (other := variant.respell(form)) != form:
            result[form] -= share * p
            result[other] = result.get(other, 0.0) + share * p
    return result
