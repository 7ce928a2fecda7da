"""Reasons not to fix a word that has only one spelling, found in its surroundings.

Every guard reads bare letters and letter case only, so a second audit fixes nothing more.
"""

import re

from segue.accents import identify
from segue.accents.document import Sentence, quotations
from segue.accents.forms import Form, Word
from segue.accents.lexicon import spellings
from segue.accents.spelling import key_of
from segue.accents.words import Words
from segue.prose.passage import MASK

_GLUED_BEFORE = re.compile(rf"(?:[-/\\@#$%&=+~^<{{{MASK}]|\w[.:*|,;?]|(?<!\.)\.)\Z")
_ELIDED = re.compile(r"(\w+)['’]\Z")
_CODE_BEFORE = re.compile(r"(?:[@#$]|\w\.|(?<![\w-])--?)\Z")
_CODE_AFTER = re.compile(r"\.[a-z]|\(\)|=")
_GLUED_AFTER = re.compile(
    rf"[-/\\@=+>}}\[{MASK}]|[.:*|,;?'’]\w|:\*(?!\*)|\((?![aeos]{{1,3}}\))| ?:?="
)
_COMPOUND_BEFORE, _COMPOUND_AFTER = re.compile(r"(?:\w+-)*\Z"), re.compile(r"(?:-\w+)*")
_QUOTES = {"''", '""', "“”", "‘’", "«»", "``", "[]"}
_BREAKS = frozenset('"“”«»()[]:;—–|')
_THIN = " \u00a0\u202f"
_REACH = 3
_FAMILIAR = 4.5


def phrase_margin(words: list[Word], position: int) -> float:
    """Return the language's margin in a word's neighbours, and in any quotation around it."""
    near = [words[position]]
    for side in (words[max(0, position - _REACH) : position][::-1], words[position + 1 :][:_REACH]):
        for word in side:
            if word.text in _BREAKS:
                break
            near.append(word)
    quoted = [words[span.start : span.stop] for span in quotations(words) if position in span]
    runs = near, *quoted
    return min(identify.margin(identify.total(word.scores for word in run)) for run in runs)


def may_be_borrowed(words: list[Word], position: int) -> bool:
    """Whether a word and a foreign neighbour belong to one other language: `sotto voce`."""
    own = words[position].entry
    for neighbour in words[max(0, position - 1) : position + 2]:
        entry = neighbour.entry
        if own and entry and entry is not own:
            native, *others = entry.languages
            # Two capitalised words need less evidence: they may be one name, like `Agua Caliente`.
            lead = 1 if neighbour.shape == words[position].shape == "title" else 2
            for theirs, ours in zip(others, own.languages[1:], strict=True):
                if ours >= 4 and theirs >= native + lead:
                    return True
    return False


def is_among_english(words: list[Word], position: int) -> bool:
    """Whether a sentence's other words, of which one is in lower case, are all plainly English."""
    others = [word for at, word in enumerate(words) if word.entry and at != position]
    return any(word.shape == "lower" for word in others) and all(
        word.skip == "loanword" and identify.margin(identify.total([word.scores])) < -0.5
        for word in others
    )


def opens_sentence(sentence: Sentence, position: int) -> bool:
    """Whether only punctuation, symbols and numbering come before a word."""
    before = sentence.words[:position]
    return sentence.opens and not any(
        word.text == MASK or word.text[0].isalpha() for word in before
    )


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


def is_spelt_both_ways(word: Word, form: str) -> bool:
    """Whether `form` is a name that some of its owners write bare, as the word is typed."""
    uses = {other.text: other.use for other in word.entry.forms} if word.entry else {}
    typed, marked = uses.get(word.text.lower()), uses.get(form)
    if word.shape == "lower" or not typed or not marked:
        return False
    return marked.capital > marked.lower and (typed.capital > 0 or typed.zipf > marked.zipf - 0.8)


def names_in(sentences: list[Sentence]) -> set[str]:
    """Return the keys that a document capitalises in mid-sentence and never has in lower case."""
    later = {word for sentence in sentences for word in sentence.words[1:]}
    titles = {word.entry.key for word in later if word.entry and word.shape == "title"}
    lower = {word.entry.key for word in later if word.entry and word.shape == "lower"}
    return titles - lower


def may_be_identifier(text: str, start: int, form: str, known: Words) -> bool:
    """Whether a word touches code-like punctuation, or stands alone between quotation marks."""
    end = start + len(form)
    around = (
        text[max(0, start - 2) : start].rstrip(_THIN)[-1:] + text[end : end + 2].lstrip(_THIN)[:1]
    )
    if text[start - 1 : start] + text[end : end + 1] in _QUOTES or around == "«»":
        return True
    before, after = _compound(text, start, end)
    if before or after:
        # Hyphens also make slugs, so a compound must be in the dictionary as a whole.
        key = key_of(before + text[start:end] + after)
        whole = spellings(known.language, key, known.dictionary)
        listed = {spelling[len(before) :][: len(form)] for spelling in whole} == {form}
        particles = f"(?:-(?:{known.language.particles}))+"
        if not listed and (before or not re.fullmatch(particles, after)):
            return True
        start, end = start - len(before), end + len(after)
    elided = _ELIDED.search(text, max(0, start - 12), start)
    if elided and not re.fullmatch(known.language.elisions, elided[1].lower()):
        return True
    glued_before = _GLUED_BEFORE.search(text, max(0, start - 3), start)
    return bool(glued_before or _GLUED_AFTER.match(text, end))


def is_code(text: str, start: int, end: int, known: Words) -> bool:
    """Whether a word is evidently part of a name in code: `pedido.descricao`, `aria-label`."""
    if not text[start].islower():
        return False
    if _CODE_BEFORE.search(text, max(0, start - 3), start) or _CODE_AFTER.match(text, end):
        return True
    before, after = _compound(text, start, end)
    parts = [known[part] for part in (before + after).split("-") if part]
    listed = parts and spellings(known.language, key_of(before + text[start:end] + after))
    own = known[text[start:end]].entry
    english = bool(own and own.languages[1] >= 3)
    return english and not listed and any(part.skip == "loanword" for part in parts)


def is_acronym(words: list[Word], position: int, form: Form) -> bool:
    """Whether a few letters with capitals are likelier a name of their own than the word `form`."""
    word = words[position]
    size = len(word.text)
    if word.shape == "title":
        joined = position + 1 < len(words) and words[position + 1].text == "-"
        return size == 3 and not joined and form.use.zipf < _FAMILIAR and form.use.lower < 50
    if word.shape != "upper" or size > 4 or (size > 2 and form.use.zipf >= _FAMILIAR + 1):
        return False
    # Beside another word in capitals, as in a heading, capitals do not suggest an acronym.
    return not any(
        other is not word and other.shape == "upper" and other.entry and other.entry.is_word()
        for other in words[max(0, position - 2) : position + 3]
    )


def _compound(text: str, start: int, end: int) -> tuple[str, str]:
    """Return what hyphens join to a word on either side."""
    joined = text[start - 1 : start] == "-"
    before = _COMPOUND_BEFORE.search(text, max(0, start - 40), start) if joined else None
    after = _COMPOUND_AFTER.match(text, end, end + 40)
    return before[0] if before else "", after[0] if after else ""
