"""Spanish: LibreOffice's dictionary, with commands for vos and tú added."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from segue.accents import hunspell
from segue.accents.hunspell import Affix
from segue.accents.languages.es import LANGUAGE
from training.corpus import Recipe
from training.expand import NAME, expand, suffixed

CONJUGATIONS = frozenset("REIX")
PRONOUNS = ("me", "te", "nos", "lo", "la", "le", "los", "las", "les")
_STRESSED = re.compile(r"(?:[aeo](?=[iu]?[^aeiou]*[iu]?$)|[iu](?=[^aeiou]+[iu]?$))")
"""The vowel of a verb's stem that is stressed in the present tense."""

WEIGHTS = {
    "gsd": 3.0,
    "pud": 3.0,
    "xquad": 2.5,
    "geneval": 2.5,
    "opensource-guide": 2.0,
    "tico19": 1.5,
    "kubernetes": 1.5,
    "commonvoice": 1.2,
    "debian-handbook": 1.2,
    "gnome-help": 1.2,
    "ui": 1.0,
    "tatoeba": 0.7,
    "python-docs": 0.45,
    "novelas-es": 0.4,
    "openstax": 0.4,
    "leyes": 0.35,
    "php-docs": 0.35,
    "novelas-am": 0.3,
}
"""There is little news, and a third of the words are from novels."""


def _inflected(
    word: str, flags: tuple[str, ...], suffixes: Callable[..., list[Affix]]
) -> Iterator[tuple[str, str]]:
    name, verb = not word.islower(), bool(CONJUGATIONS.intersection(flags))
    yield word, NAME if name else "i" if verb else "a" if "G" in flags else "n" if flags else "x"
    finite = set()
    for rule in suffixes(word, flags):
        form = suffixed(word, rule)
        if rule.flag in CONJUGATIONS:
            finite.add(form)
        yield form, NAME if name else _tag(rule)
        yield from ((suffixed(form, more), "s") for more in suffixes(form, rule.passes_on))
    if verb and not name and re.search("[aei]r$", word):
        # With vos the stress is on the ending, so "fijate" is as right as "fíjate".
        commands = [word[:-1]]
        # The dictionary has few of the commands for tú, which would then pass for misspelt.
        if word[:-1] in finite and (stressed := _STRESSED.search(word[:-2])):
            at = stressed.start()
            commands.append(word[:at] + "áéíóú"["aeiou".index(word[at])] + word[at + 1 : -1])
        yield from ((command + pronoun, "e") for command in commands for pronoun in PRONOUNS)


def _tag(rule: Affix) -> str:
    if rule.flag in CONJUGATIONS:
        return "g" if rule.add.endswith("ndo") else "v"
    return {"D": "p", "G": "f", "S": "s"}.get(rule.flag, "n" if rule.flag.isascii() else "e")


def forms(dic: Path) -> dict[str, str]:
    return expand(hunspell.read(dic), _inflected)


RECIPE = Recipe(LANGUAGE, "es_ES", forms, WEIGHTS)
