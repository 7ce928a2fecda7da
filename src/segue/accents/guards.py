"""Reasons not to fix a word that has only one spelling, found in its surroundings.

Every guard reads bare letters and letter case only, so a second audit fixes nothing more.
"""

import re

from segue.accents import language
from segue.accents.document import Sentence, quotations
from segue.accents.entries import Form
from segue.accents.lexicon import spellings
from segue.accents.spelling import key_of
from segue.accents.words import Word, Words
from segue.prose.passage import MASK

_GLUED_BEFORE = re.compile(
    rf"(?:[-/\\@#$%&=+~^<{{{MASK}]|\w[.:*|,;]|(?<!\bd)(?<=\w)['’]|(?<!\.)\.)\Z"
)
_GLUED_AFTER = re.compile(rf"[-/\\@=+>}}\[{MASK}]|[.:*|,;'’]\w|\((?![aeos]{{1,3}}\))| ?:?=")
_COMPOUND_BEFORE, _COMPOUND_AFTER = re.compile(r"(?:\w+-)*\Z"), re.compile(r"(?:-\w+)*")
_QUOTES = {"''", '""', "“”", "‘’", "«»", "``", "[]"}
_BREAKS = frozenset('"“”«»()[]:;—–|')
_REACH = 3


def phrase_margin(words: list[Word], position: int) -> float:
    """Return the log odds that a word's neighbours, and any quotation around it, are Portuguese."""
    near = [words[position]]
    for side in (words[max(0, position - _REACH) : position][::-1], words[position + 1 :][:_REACH]):
        for word in side:
            if word.text in _BREAKS:
                break
            near.append(word)
    quoted = [words[span.start : span.stop] for span in quotations(words) if position in span]
    return min(language.margin(language.total(w.scores for w in run)) for run in (near, *quoted))


def may_be_borrowed(words: list[Word], position: int) -> bool:
    """Whether a word and a foreign neighbour belong to one other language: `sotto voce`."""
    own = words[position].entry
    for neighbour in words[max(0, position - 1) : position + 2]:
        entry = neighbour.entry
        if own and entry and entry is not own:
            portuguese, *others = entry.languages
            # Two capitals in a row need less: they may well be one name, as `Agua Caliente` is.
            lead = 1 if neighbour.shape == words[position].shape == "title" else 2
            for theirs, ours in zip(others, own.languages[1:], strict=True):
                if ours >= 4 and theirs >= portuguese + lead:
                    return True
    return False


def opens_sentence(sentence: Sentence, position: int) -> bool:
    """Whether only punctuation, symbols and numbering come before a word."""
    before = sentence.words[:position]
    return sentence.opens and not any(w.text == MASK or w.text[0].isalpha() for w in before)


def may_be_name(sentence: Sentence, position: int, form: Form, names: set[str]) -> bool:
    """Whether a capitalised word may be something other than the common word `form`."""
    word = sentence.words[position]
    if word.shape != "title" or not word.entry or not opens_sentence(sentence, position):
        return True
    bare = word.entry.forms[0]
    if form.use.zipf >= 5.8:
        return False
    return (
        bare.standing == "name"
        or word.entry.key in names
        or bare.use.capital > 1 + form.use.lower / 100
        or form.use.capital > form.use.lower + 1
        or (form.use.lower < 3 and (bare.use.zipf > 0 or len(form.text) < 9))
    )


def names_in(sentences: list[Sentence]) -> set[str]:
    """Return the keys that a document capitalises in mid-sentence and never has in lower case."""
    later = {word for sentence in sentences for word in sentence.words[1:] if word.entry}
    keys = {
        shape: {w.entry.key for w in later if w.entry and w.shape == shape}
        for shape in ("title", "lower")
    }
    return keys["title"] - keys["lower"]


def may_be_identifier(text: str, start: int, end: int, form: str, known: Words) -> bool:
    """Whether a word touches code-like punctuation, or stands alone between quotation marks."""
    if text[start - 1 : start] + text[end : end + 1] in _QUOTES:
        return True
    before = _COMPOUND_BEFORE.search(text, max(0, start - 40), start)
    after = _COMPOUND_AFTER.match(text, end, end + 40)
    if before and after and (before[0] or after[0]):
        # Hyphens also make slugs, so a compound must be in the dictionary as a whole.
        whole = spellings(key_of(text[before.start() : after.end()]), known.dictionary)
        if {spelling[len(before[0]) :][: len(form)] for spelling in whole} != {form}:
            return True
        start, end = before.start(), after.end()
    return bool(
        _GLUED_BEFORE.search(text, max(0, start - 3), start) or _GLUED_AFTER.match(text, end)
    )
