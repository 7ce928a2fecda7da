"""Tell how likely a text is to follow its language's second standard, such as Portugal's."""

import re
from collections import Counter
from collections.abc import Sequence

from segue.accents.document import Sentence, quotations
from segue.accents.forms import Word
from segue.accents.language import Variant

LIKELY, POSSIBLE = 0.9, 0.2
_LONG = 120
"""In this many words, text of the lexicon's own standard nearly always shows that it is."""


def by_tags(variant: Variant, declared: str | None, settings: Sequence[str]) -> float | None:
    """Return the chance that the tags give, or None if the words must tell.

    A tag for the lexicon's own standard settles nothing: it is the default of many templates.
    """
    has_region = declared and re.search("[-_]", declared)
    tags = [declared] if declared and has_region else settings
    return LIKELY if any(map(variant.is_declared, tags)) else None


def by_words(variant: Variant, sentences: Sequence[Sentence]) -> float:
    """Return the chance that the words give. Only at 0 may a word that differs be fixed."""
    own: set[Word] = set()
    for each in sentences:
        # A quotation is spelt as its own author spells.
        start = 0
        for span in quotations(each.words):
            own.update(each.words[start : span.start])
            start = span.stop
        own.update(each.words[start:])
    signs = Counter(map(variant.evidence, own))
    if signs[1] > signs[-1]:
        return LIKELY
    if signs[1]:
        return POSSIBLE if 4 * signs[1] >= signs[-1] else 0.0
    return POSSIBLE if not signs[-1] and sum(each.size for each in sentences) > _LONG else 0.0


def shared(variant: Variant, chances: dict[str, float], share: float) -> dict[str, float]:
    """Give a share of each form's chance to the variant's spelling of it, where that differs."""
    result = dict(chances)
    for form, p in chances.items():
        if (other := variant.respell(form)) != form:
            result[form] -= share * p
            result[other] = result.get(other, 0.0) + share * p
    return result
