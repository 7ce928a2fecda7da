"""Letters and their marks: taking accents off, and comparing spellings that differ in them."""

import unicodedata

_BARE = {
    code: parts[0]
    for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
    if (parts := unicodedata.normalize("NFD", chr(code)))[0].isascii()
}


def unaccent(text: str) -> str:
    """Return NFC `text` without accents or cedillas. Every character keeps its offset."""
    return text if text.isascii() else text.translate(_BARE)


def key_of(word: str) -> str:
    """Return what every spelling of `word` has in common: its bare, lower-case letters."""
    return unaccent(word).lower()


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def adds_marks(typed: str, form: str) -> bool:
    """Whether `form` is `typed` with more marks, and none changed or taken away."""
    return typed != form and all(
        old == new or old.isascii() for old, new in zip(typed, form, strict=True)
    )


def in_case_of(word: str, form: str) -> str:
    """Return the lower-case `form` with the capitals of `word`."""
    if word.islower():
        return form
    return "".join(
        new.upper() if old.isupper() else new for old, new in zip(word, form, strict=True)
    )


def marks_of(form: str) -> str:
    """Describe a form's marks by their distance from its end: `ação` gives `3ç2ã`.

    Millions of forms share a few hundred descriptions, which keeps the data files small.
    """
    return "".join(
        f"{len(form) - at}{letter}" for at, letter in enumerate(form) if not letter.isascii()
    )


def with_marks(key: str, marks: str) -> str:
    """Undo `marks_of`."""
    distance = 0
    for symbol in marks:
        if symbol.isascii():
            distance = distance * 10 + int(symbol)
        else:
            at, distance = len(key) - distance, 0
            key = key[:at] + symbol + key[at + 1 :]
    return key
