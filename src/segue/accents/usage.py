"""How often each spelling is really written, in its language and in those near it."""

from functools import lru_cache
from typing import NamedTuple

from segue.accents.forms import Use
from segue.accents.language import Language
from segue.accents.lexicon import table
from segue.accents.spelling import key_of, with_marks

LANGUAGES = 8
"""How many languages a key has a frequency in: those of `Language.frequencies`."""
UNUSED = Use()


class Usage(NamedTuple):
    """The evidence for one key: its Zipf frequency in each language, and its spellings."""

    languages: tuple[float, ...]
    forms: dict[str, Use]


_LEAST_SHARE, _LEAST_USES = 0.02, 20
_UNKNOWN = Usage((0.0,) * LANGUAGES, {})
_ZIPFS = {chr(ord("!") + step): step / 10 for step in range(91)}
_COUNTS = {chr(ord("!") + step): round(2 ** (step / 3)) - 1 for step in range(91)}


def usage_of(language: Language, key: str) -> Usage:
    """Look a key up. `training/tables.py` writes the records."""
    records = table(language, "usage").get(key)
    if not records:
        return _UNKNOWN
    languages, *rows = records[0].decode().split("|")
    forms = {}
    for row in rows:
        marks, _, tag = row[3:].partition(":")
        forms[with_marks(key, marks)] = Use(_ZIPFS[row[0]], _COUNTS[row[1]], _COUNTS[row[2]], tag)
    return Usage(tuple(map(_ZIPFS.__getitem__, languages)), forms)


@lru_cache(maxsize=4096)  # A stripped text asks about the same few words thousands of times.
def varies(language: Language, word: str) -> bool:
    """Whether a word is commonly meant in more than one spelling: `esta` is, `pagina` is not."""
    forms = usage_of(language, key_of(word)).forms
    uses = sorted((use.lower for use in forms.values()), reverse=True)
    return len(uses) > 1 and uses[1] >= max(_LEAST_USES, _LEAST_SHARE * sum(uses))
