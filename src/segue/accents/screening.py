"""Say whether raw text, of any format, seems to have lost its accents. The model is not loaded."""

import re
from collections.abc import Iterable
from itertools import islice

from segue.accents import identify
from segue.accents.document import Sentence, read
from segue.accents.language import Language, codes, load
from segue.accents.vocabulary import Policy, Text
from segue.accents.words import words_for
from segue.prose.passage import Passage

_MOST_CHARACTERS, _MOST_SIGNS, _REACH = 500_000, 60, 160
_SYNTAX = re.compile(r"""[\n\r\t<>"`{}\[\]=|;]|\\[nrt]|(?<!\w)'|'(?!\w)""")
_FEWEST_WORDS = 3


def lacking_accents(text: str, languages: Iterable[str] | None = None) -> str | None:
    """Return the tag of the language, of those given or of all, that `text` has without accents.

    Only the phrases around a few telling words are read, in the first 500,000 characters.
    """
    text = text[:_MOST_CHARACTERS]
    counts = {
        language.tag: _dropped(text, language)
        for language in map(load, codes() if languages is None else languages)
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _dropped(text: str, language: Language) -> int:
    """Count the words that have lost an accent, in phrases that are surely in the language."""
    signs = re.finditer(rf"\b(?:{language.signs})\b", text, re.IGNORECASE)
    phrases = {
        _SYNTAX.split(text[max(0, sign.start() - _REACH) : sign.start()])[-1]
        + _SYNTAX.split(text[sign.start() : sign.end() + _REACH])[0]
        for sign in islice(signs, _MOST_SIGNS)
    }
    if not phrases:
        return 0
    known = words_for(Policy(), language)
    states = [
        (word.state, sentence.size)
        for sentence in read(Text([Passage(phrase) for phrase in sorted(phrases)]), known)
        if identify.margin(sentence.scores) >= identify.SURE and _is_prose(sentence, language)
        for position, word in enumerate(sentence.words)
        if word.shape == "lower" or not position
    ]
    dropped = [size for state, size in states if state == "dropped"]
    kept = sum(state == "kept" for state, _ in states)
    return len(dropped) if sum(dropped) >= _FEWEST_WORDS and len(dropped) > kept else 0


def _is_prose(sentence: Sentence, language: Language) -> bool:
    """Whether a phrase reads as a sentence or a label, and not as code with names in it."""
    words = sentence.words
    if all(word.shape == "title" for word in words):  # A name, such as that of a font.
        return False
    if sentence.size == len(words) > 1 and words[0].shape == "title":
        return True
    return sentence.size > 2 and any(word.text in language.cues.grammar for word in words)
