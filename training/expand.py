"""Expand a Hunspell dictionary into every form that it accepts, with a rough part of speech.

A form's tags have a letter for each way in which it arises: `n` noun, `s` plural, `a` adjective,
`f` its inflection, `i` infinitive, `v` finite verb, `p` participle, `g` gerund, `e` verb with
pronouns, `d` adverb or derived word, `x` anything else, and `NAME` or `STEM`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from segue.accents.hunspell import Affix, Dictionary

NAME, STEM = "N", "S"
_WORD = re.compile(r"[^\W\d_]+(-[^\W\d_]+)*")

Inflect = Callable[[str, tuple[str, ...], Callable[..., list[Affix]]], Iterable[tuple[str, str]]]
"""Given a stem, its flags and `suffixes(word, flags)`, yield each form with a tag."""


def expand(
    dictionary: Dictionary, inflect: Inflect, unwanted: Iterable[str] = ()
) -> dict[str, str]:
    """Map each lower-case form to its tags. Affixes with an `unwanted` flag are left out."""
    prefixes, suffixes = (
        _by_flag(affixes, set(unwanted)) for affixes in (dictionary.prefixes, dictionary.suffixes)
    )
    stems = [stem for group in dictionary.stems.values() for stem in group]
    forbidden = {word for word, flags in stems if dictionary.forbidden in flags}

    @cache
    def rules_for(flag: str, ending: str) -> list[Affix]:
        return [rule for rule in suffixes[flag] if rule.after(ending) is not None]

    def suffixes_of(word: str, flags: tuple[str, ...]) -> list[Affix]:
        return [rule for flag in flags for rule in rules_for(flag, word[-8:])]

    tags: dict[str, str] = {}
    for word, flags in stems:
        if dictionary.forbidden in flags or not _WORD.fullmatch(word):
            continue
        before = [rule for flag in flags for rule in prefixes[flag]]
        for form, tag in set(inflect(word, flags, suffixes_of)):
            for whole in (form, *(rule.before(form) for rule in before)):
                if whole and whole not in forbidden:
                    add(tags, whole.lower(), tag)
    return tags


def add(tags: dict[str, str], form: str, more: str) -> None:
    tags[form] = "".join(sorted({*tags.get(form, ""), *more}))


def suffixed(word: str, rule: Affix) -> str:
    return word[: len(word) - len(rule.strip)] + rule.add


def _by_flag(
    affixes: dict[str, dict[str, list[Affix]]], unwanted: set[str]
) -> dict[str, list[Affix]]:
    rules = defaultdict(list)
    for by_strip in affixes.values():
        for group in by_strip.values():
            for rule in group:
                # An elided word, the l' of l'été, is a token of its own.
                if rule.flag not in unwanted and "'" not in rule.add:
                    rules[rule.flag].append(rule)
    return rules
