"""Portuguese: the VERO dictionary, and text respelt as Brazil writes today."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from segue.accents import hunspell
from segue.accents.hunspell import Affix
from segue.accents.languages.pt import LANGUAGE, split_verb
from segue.accents.lexicon import spellings
from segue.accents.spelling import in_case_of, key_of
from training.corpus import Recipe
from training.expand import NAME, STEM, expand

CONJUGATIONS = frozenset("acdefghituw")
PLACE_PAIRS = frozenset("589")
"""Flags that join two places (`Brasil-Albânia`), each of which is listed by itself too."""
OUTDATED = "~"
"""The flag of spellings that VERO accepts with a warning, such as `pára`."""

WEIGHTS = {
    "bosque-br": 2.5,
    "porsimples": 2.5,
    "pud": 2.5,
    "geneval": 2.0,
    "curso-flp0478": 2.0,
    "petrogold": 1.5,
    "pira": 1.5,
    "tico19": 1.5,
    "commonvoice": 1.5,
    "rust-book": 1.5,
    "debian-handbook": 1.2,
    "gnome-help": 1.2,
    "ui": 1.3,
    "tatoeba": 1.0,
    "wikipedia": 0.9,
    "python-docs": 0.6,
    "leis": 0.5,
    "php-docs": 0.45,
    "ms-architecture": 0.45,
    "biblia-livre": 0.35,
    "ms-dotnet": 0.22,
    "ms-windowsserver": 0.2,
}
"""Most of the text is technical, and much is repetitive."""

_RESPELLINGS = (
    (r"ü", "u"),
    (r"é(?=i)", "e"),
    (r"ó(?=i)|ô(?=o)", "o"),
    (r"ê(?=em)", "e"),
    (r"^pá(?=ra$)", "pa"),
    (r"^p[êé](?=l[oa]s?$|ra$)", "pe"),
    (r"^pó(?=los?$)", "po"),
    (r"é(?=[mn][aeiou])", "ê"),
    (r"ó(?=[mn][aeiou])", "ô"),
    (r"á(?=mos$)", "a"),
)


@cache
def modern(word: str) -> str:
    """Return a pre-2009 or European spelling as Brazil writes it today."""
    lower = word.lower()
    listed = spellings(LANGUAGE, key_of(word))
    if lower not in listed:
        for old, new in _RESPELLINGS:
            if (form := re.sub(old, new, lower)) in listed:
                return in_case_of(word, form)
    return word


def forms(dic: Path) -> dict[str, str]:
    return expand(hunspell.read(dic), _inflected, PLACE_PAIRS)


def _inflected(
    word: str, flags: tuple[str, ...], suffixes: Callable[..., list[Affix]]
) -> Iterator[tuple[str, str]]:
    if OUTDATED in flags:
        return
    name = not word.islower()
    if name:
        yield word, NAME
    elif CONJUGATIONS.intersection(flags):
        yield word, "i"
    else:
        yield _indexed(word), "a" if {"D", "F"}.intersection(flags) else "n" if flags else "x"
    for rule in suffixes(word, flags):
        ending = _indexed_ending(rule.add)
        form = word[: len(word) - len(rule.strip)] + ending
        yield form, NAME if name else _tag(rule)


def _indexed(word: str) -> str:
    verb = split_verb(word)
    return "".join(verb) if verb else word


@cache
def _indexed_ending(ending: str) -> str:
    return _indexed("x" + ending)[1:]


def _tag(rule: Affix) -> str:
    if rule.flag in CONJUGATIONS:
        # VERO lists "fazê" so that a checker which splits at hyphens accepts "fazê-lo".
        if (rule.strip, rule.add) in (("ar", "á"), ("er", "ê"), ("or", "ô")):
            return STEM
        return "p" if re.search("d[oa]s?$", rule.add) and "nd" not in rule.add else "v"
    if "-" in rule.add:
        return "v"
    return "s" if rule.flag in "ABC" else "f" if rule.flag in "DF" else "d"


RECIPE = Recipe(LANGUAGE, "pt_BR", forms, WEIGHTS, modern, width=96)
