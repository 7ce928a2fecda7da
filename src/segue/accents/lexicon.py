"""Which spellings a dictionary has for a word's bare letters: the built-in one, or a user's."""

from functools import cache, lru_cache
from pathlib import Path
from typing import cast

from marisa_trie import BytesTrie

from segue.accents.forms import Dictionary, Listing
from segue.accents.language import Language
from segue.accents.spelling import with_marks


@cache
def table(language: Language, name: str) -> BytesTrie:
    """Map one of a language's tables into memory."""
    return BytesTrie().mmap(str(language.folder / f"{name}.marisa"))


@lru_cache(maxsize=2)
def _parsed(path: Path, *_modified: int) -> Dictionary:
    from segue.accents import hunspell  # Imported here, which saves the hook 0.5 ms.

    return hunspell.read(path)


def open_dictionary(dic: str) -> Dictionary:
    """Return a user's dictionary, parsed again only when its files have changed."""
    path = Path(dic)
    files = (path, path.with_suffix(".aff")) if path.name else ()
    return _parsed(path, *(file.stat().st_mtime_ns for file in files if file.exists()))


def spellings(
    language: Language, key: str, dictionary: Dictionary | None = None
) -> dict[str, Listing]:
    """Return the lower-case forms that have this key."""
    if dictionary:
        words = sorted(dictionary.spellings(key))
        return {word.lower(): "n" if word[0].isupper() else "w" for word in words}
    forms = language.verb_spellings(key) if "-" in key else None
    return indexed(language, key) if forms is None else forms


def indexed(language: Language, key: str) -> dict[str, Listing]:
    """Return the forms that the lexicon stores under this very key."""
    records = sorted(map(bytes.decode, table(language, "lexicon").get(key, ())))
    return {with_marks(key, record[1:]): cast(Listing, record[0]) for record in records}
