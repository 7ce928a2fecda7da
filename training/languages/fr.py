"""French: Dicollecte's dictionary of all variants, which has both spellings, old and 1990."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from segue.accents import hunspell
from segue.accents.hunspell import Affix
from segue.accents.languages.fr import LANGUAGE
from training.corpus import Recipe
from training.expand import NAME, add, expand, suffixed

PARTS = {"nom": "n", "adj": "a", "adv": "d", "ppas": "p", "infi": "i", "ppre": "g"}

WEIGHTS = {
    "gsd": 3.0,
    "pud": 3.0,
    "wikinews": 2.5,
    "geneval": 2.0,
    "opensource-guide": 2.0,
    "tico19": 1.5,
    "kubernetes": 1.5,
    "debian-handbook": 1.2,
    "gnome-help": 1.2,
    "ui": 1.3,
    "python-docs": 0.7,
    "code-civil": 0.5,
    "tatoeba": 0.45,
    "commonvoice": 0.45,
    "php-docs": 0.45,
    "romans": 0.2,
}
"""A third of the words are from novels, and much of Common Voice is from old books too."""


def forms(dic: Path) -> dict[str, str]:
    dictionary = hunspell.read(dic)
    parts: dict[tuple[str, str], set[str]] = defaultdict(set)
    for line in dic.read_text("utf-8").splitlines():
        word, _, flags = line.partition(" ")[0].partition("/")
        parts[word, flags].update(re.findall(r"po:(\w+)", line))

    def inflected(
        word: str, flags: tuple[str, ...], suffixes: Callable[..., list[Affix]]
    ) -> Iterator[tuple[str, str]]:
        name, own = not word.islower(), _tags(parts[word, "".join(flags)]) or "x"
        if dictionary.needs_affix not in flags:
            yield word, NAME if name else own
        for rule in suffixes(word, flags):
            verb = {note[3:] for note in rule.notes if note.startswith("po:")}
            inflection = own.replace("n", "s") if "is:pl" in rule.notes else own
            yield (
                suffixed(word, rule),
                NAME if name else (_tags(verb) or "v") if verb else inflection,
            )

    tags = expand(dictionary, inflected)
    # A ligature is no accent: "écoeurant" needs its é, whichever way its "oe" is typed.
    for form in [form for form in tags if "œ" in form or "æ" in form]:
        add(tags, form.replace("œ", "oe").replace("æ", "ae"), tags[form])
    return tags


def _tags(parts: set[str]) -> str:
    return "".join(tag for part, tag in PARTS.items() if part in parts)


RECIPE = Recipe(LANGUAGE, "fr", forms, WEIGHTS)
