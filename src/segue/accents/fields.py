"""Tell when the words beside a word show it to be an identifier: in a list of fields, or renamed.

Like the guards, this reads bare letters and letter case only.
"""

import re
from collections.abc import Sequence

from segue.accents.forms import Word
from segue.accents.language import Cues
from segue.accents.spelling import unaccent
from segue.prose.passage import MASK, Passage

_IDENTIFIER = re.compile(r"id|[a-z]\w*_\w+|[a-z]{2,}[A-Z][a-z]\w*")
_HEAD = re.compile(r"(\w+)(?:\Z|:| \(| [-–—=] )")
"""A word that fills a list item or a table cell, or opens one as in `nome: a description`."""
_SEPARATORS = frozenset(",;|+")
_ARROWS = ("->", "=>", "→")
_ITEMS, _PASSAGES, _RENAMED = 12, 12, 8
"""How far to look: along a sentence's list, among passages, and back for a verb."""


def is_in_list(cues: Cues, words: list[Word], position: int, is_noun: bool) -> bool:
    """Whether a word is an item in a list of single words, of which another is an identifier."""

    def joins(at: int) -> bool:
        return words[at].text in _SEPARATORS or unaccent(words[at].text) in cues.conjunctions

    items, joiners, alone = [], [], True
    for step in (-1, 1):
        at = position + step
        alone &= not 0 <= at < len(words) or joins(at) or not words[at].entry
        for _ in range(_ITEMS):
            if not (0 <= at + step < len(words) and joins(at)):
                break
            items.append(words[at + step].text)
            joiners.append(words[at].text)
            at += 2 * step
    # At either end of a list, a word may just as well carry on the sentence.
    if not (alone or (is_noun and len(items) > 1)):
        return False
    bars, commas = joiners.count("|"), "," in joiners
    # Bars separate the values that a field may take: `admin | usuario | visitante`.
    return (
        bars > 1
        or any(map(_IDENTIFIER.fullmatch, items))
        or (alone and is_noun and MASK in items and commas)
    )


def is_in_column(passages: Sequence[Passage], number: int, start: int) -> bool:
    """Whether a word heads an item or a cell, and an identifier heads another close by."""
    if start or passages[number].role != "prose" or not _HEAD.match(passages[number].text):
        return False
    near = passages[max(0, number - _PASSAGES) : number + _PASSAGES + 1]
    heads = (_HEAD.match(passage.text) for passage in near)
    return any(head and _IDENTIFIER.fullmatch(head[1]) for head in heads)


def is_renamed(cues: Cues, words: list[Word], position: int) -> bool:
    """Whether a word is the old or the new name in "rename X to Y", or in "X -> Y"."""
    before = [unaccent(word.text).lower() for word in words[max(0, position - _RENAMED) : position]]
    after = "".join(word.text for word in words[position + 1 : position + 3])
    if "".join(before[-2:]).endswith(_ARROWS) or after.startswith(_ARROWS):
        return len(words) < 2 * _RENAMED and sum(word.text in "→>" for word in words) == 1
    verbs = [at for at, word in enumerate(before) if word.startswith(cues.renaming)]
    return bool(verbs) and (
        verbs[-1] == len(before) - 1 or before[-1] in cues.renamed_to | cues.naming
    )
