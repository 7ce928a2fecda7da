"""How often each spelling is really written, in its language and in those near it."""

from typing import NamedTuple

from segue.accents.forms import Use
from segue.accents.language import Language
from segue.accents.lexicon import table
from segue.accents.spelling import with_marks

LANGUAGES = 8
"""How many languages a key has a frequency in: those of `Language.frequencies`."""


UNUSED = Use()


class Usage(NamedTuple):
    """The evidence for one key: its Zipf frequency in each language, and its spellings."""

    languages: tuple[float, ...]
    forms: dict[str, Use]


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
