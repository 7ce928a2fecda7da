"""Whether a word is commonly meant in more than one of its spellings."""

from functools import lru_cache

from segue.accents.language import load
from segue.accents.spelling import unaccent
from segue.accents.usage import usage_of

_LEAST_SHARE, _LEAST_USES = 0.02, 20


@lru_cache(maxsize=4096)
def varies(word: str, language: str) -> bool:
    """True for `e` and `esta`. False for `pagina`, whose verb is hardly ever met."""
    forms = usage_of(load(language), unaccent(word).lower()).forms.values()
    _, second, *_ = uses = [*sorted((each.lower for each in forms), reverse=True), 0, 0]
    return second >= max(_LEAST_USES, _LEAST_SHARE * sum(uses))
