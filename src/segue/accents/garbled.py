"""Find words whose accented letters an encoding has spoilt, and the words that they were.

Mojibake (`nÃ£o`) is undone by ftfy. A letter replaced by U+FFFD or `?` is sought in the lexicon.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import NamedTuple

from segue.accents.entries import entry_for
from segue.accents.forms import Form
from segue.accents.language import Language
from segue.accents.spelling import key_of, unaccent
from segue.prose.passage import Passage

_TRAIL = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
"""A continuation byte of UTF-8, read as Latin-1 or Windows-1252."""
_PAIR = f"[ÃÅ][{_TRAIL}](?:(?<=[ƒ\x83])Â[{_TRAIL}])?"
_SUSPECT = rf"[ÃÅ][{_TRAIL}]|\ufffd|\?(?<=[^\W\d]\?)\?*[^\W\d]"
_MOJIBAKE = rf"(?<![a-zA-Z])[a-zA-Z]{{0,30}}+(?:(?:{_PAIR}|Ã(?= ))[a-zA-Z]{{0,30}}+){{1,6}}"
_MISREAD_SIGN = rf"â[€\x80][{_TRAIL}]|(?<![ƒ\x83])Â[\xa1-\xbf]"
_HOLED = r"(?<![\w?\ufffd])(?=[^\W\d_]{0,30}[?\ufffd])(?:[^\W\d_]|[?\ufffd]){1,32}+(?!\w)"
_HOLES = "?\ufffd"
_MOST_HOLES, _MOST_WORDS = 3, 20_000


class Garbled(NamedTuple):
    """A spoilt word in a passage, and what it may have been, with a weight for each."""

    passage: int
    start: int
    word: str
    rule: str
    mended: dict[str, float]


def find(passages: Sequence[Passage], languages: Sequence[Language]) -> list[Garbled]:
    """Return a document's spoilt words, in reading order."""
    # Few passages have any of these characters, and `in` is far quicker than the patterns.
    texts = {
        number: text
        for number, text in enumerate(passage.text for passage in passages)
        if "?" in text or "Ã" in text or "Å" in text or "\ufffd" in text
    }
    if not any(re.search(_SUSPECT, text) for text in texts.values()):
        return []
    guesses: dict[str, dict[str, float]] = {}
    sure: list[Garbled] = []
    unsure: list[Garbled] = []
    for number, text in texts.items():
        for found in re.finditer(_MOJIBAKE, text):
            if mended := _decoded(found[0], languages):
                sure.append(Garbled(number, found.start(), found[0], "mojibake", {mended: 1.0}))
        for found in re.finditer(_HOLED, text):
            for word in dict.fromkeys((found[0], found[0].removesuffix("?"))):
                if word not in guesses and len(guesses) < _MOST_WORDS:
                    guesses[word] = _filled(word, languages)
                guess = guesses.get(word, {})
                if guess or ("\ufffd" in word and word[-1] != "?" and word.strip(_HOLES)):
                    inner = "?" in word.strip("?") and len(word) > 2
                    group = sure if inner or ("\ufffd" in word and len(word) > 1) else unsure
                    group.append(Garbled(number, found.start(), word, "lost-letter", guess))
                    break
    # A hole at a word's edge is usually punctuation, unless other words have the same kind of hole.
    holes = {hole for spoilt in sure if spoilt.mended for hole in _HOLES if hole in spoilt.word}
    harmed = {spoilt.passage for spoilt in sure}
    for spoilt in unsure:
        text, is_harmed = passages[spoilt.passage].text, spoilt.passage in harmed
        if holes & set(spoilt.word) and _is_letter(spoilt, text, languages, is_harmed):
            sure.append(spoilt)
    if any(spoilt.rule == "mojibake" for spoilt in sure):
        sure += _signs(passages)
    return sorted(sure, key=lambda spoilt: (spoilt.passage, spoilt.start))


def mended(passages: Sequence[Passage], found: Sequence[Garbled]) -> list[Passage]:
    """Return the passages with each spoilt word mended, and padded so that no offset moves."""
    result = list(passages)
    for number, group in groupby(found, lambda spoilt: spoilt.passage):
        letters = list(passages[number].text)
        for spoilt in group:
            best = max(spoilt.mended, key=spoilt.mended.__getitem__, default="_")
            letters[spoilt.start : spoilt.start + len(spoilt.word)] = best.ljust(len(spoilt.word))
        result[number] = passages[number]._replace(text="".join(letters))
    return result


def _forms(key: str, languages: Sequence[Language]) -> Iterator[Form]:
    """Yield the accented spellings of a key that are listed or in use."""
    for language in languages:
        marked = entry_for(language, key).forms[1:]
        yield from (form for form in marked if form.standing != "regular")


def _reread(text: str) -> str:
    """Undo as many misreadings as there were. The caller judges the result, by the lexicon."""
    from ftfy.fixes import fix_c1_controls  # It takes 70 ms to import, and is seldom needed.

    try:
        # Importing ftfy registers this codec, which keeps the five bytes that Windows leaves out.
        once = fix_c1_controls(text).encode("sloppy-windows-1252").decode()
    except UnicodeError:
        return text
    return text if once == text else _reread(once)


def _decoded(word: str, languages: Sequence[Language]) -> str | None:
    # The second byte of à is a no-break space, which often ends up as a plain one.
    spaced = word.endswith("Ã")
    if spaced and not (word == "Ã" or word[-2].islower()):
        return None
    misread = f"{word}\xa0" if spaced else word
    new = _reread(misread)
    if len(new) >= len(misread) or not new.isalpha():
        return None
    # In capitals, the end of a word may look like mojibake: “AMANHÃ”.
    known = any(form.text == new.lower() for form in _forms(key_of(new), languages))
    return new if known or any(map(str.islower, unaccent(new))) else None


def _signs(passages: Sequence[Passage]) -> Iterator[Garbled]:
    """Yield the quotation marks, dashes and the like that were misread along with the letters."""
    for number, passage in enumerate(passages):
        for found in re.finditer(_MISREAD_SIGN, passage.text):
            if len(new := _reread(found[0])) == 1:
                yield Garbled(number, found.start(), found[0], "mojibake", {new: 1.0})


def _filled(word: str, languages: Sequence[Language]) -> dict[str, float]:
    """Weigh each word that has an accented letter for every hole, or for every two holes."""
    letters = "".join(language.letters for language in languages)
    vowels = {bare for bare in unaccent(letters) if bare.isascii()}
    upper = sum(map(str.isupper, word)) > 1 and word.isupper()
    weights = {}
    for pattern in dict.fromkeys((word, re.sub(r"([?\ufffd])\1", r"\1", word))):
        holes = sum(letter in _HOLES for letter in pattern)
        if not 0 < holes <= _MOST_HOLES or (holes == len(pattern) > 1):
            continue
        choices = [sorted(vowels) if letter in _HOLES else key_of(letter) for letter in pattern]
        for key in map("".join, product(*choices)):
            for form in _forms(key, languages) if len(key) == len(pattern) else ():
                pairs = list(zip(pattern, form.text.upper() if upper else form.text, strict=True))
                if all(
                    not new.isascii() if old in _HOLES else old.lower() == new.lower()
                    for old, new in pairs
                ):
                    text = "".join(new if old in _HOLES else old for old, new in pairs)
                    weights[text] = 10**form.use.zipf
    return weights


def _is_letter(spoilt: Garbled, text: str, languages: Sequence[Language], harmed: bool) -> bool:
    """Whether a hole at the edge of a word, or by itself, stands for a letter."""
    end = spoilt.start + len(spoilt.word)
    follows = text[end : end + 2]
    carries_on = bool(re.match(r"[,.;:!]| [a-zà-ÿ?\ufffd]", follows))
    if not (stem := spoilt.word.strip(_HOLES)):
        spaced = text[spoilt.start - 1 : spoilt.start] in ("", " ") and follows[:1] == " "
        return spaced and (spoilt.word[0] != "?" or (harmed and carries_on))
    bare_forms = (entry_for(language, key_of(stem)).forms[0] for language in languages)
    is_word = any(form.standing == "word" for form in bare_forms)
    return spoilt.word[0] == "?" or carries_on or not is_word
