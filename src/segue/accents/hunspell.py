"""Read a Hunspell dictionary, and find its words by their unaccented letters.

`read` parses the two files; `Dictionary.spellings` strips affixes on demand, so that a user's
dictionary needs no compiling. Prefixes, suffixes and two-level suffixes are understood.
Compounding directives are not: Romance dictionaries list their compounds.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from segue.accents.spelling import key_of
from segue.accents.vocabulary import DictionaryError

_NOTES = re.compile(r"\t| \w\w:")


class Affix(NamedTuple):
    """One `PFX` or `SFX` rule."""

    flag: str
    strip: str
    add: str
    condition: str
    combines: bool
    passes_on: tuple[str, ...]
    notes: tuple[str, ...]
    """Its morphological fields, such as `po:infi`."""

    def after(self, stem: str) -> str | None:
        """Return `stem` with this suffix, if the rule applies to it."""
        if stem.endswith(self.strip) and re.search(f"{self.condition}$", stem):
            return stem[: len(stem) - len(self.strip)] + self.add
        return None

    def before(self, stem: str) -> str | None:
        """Return `stem` with this prefix, if the rule applies to it."""
        if stem.startswith(self.strip) and re.match(self.condition, stem):
            return self.add + stem[len(self.strip) :]
        return None


Stem = tuple[str, tuple[str, ...]]
"""A word and the flags of the affixes that it takes."""

_Affixes = dict[str, dict[str, list[Affix]]]
"""Rules by the key of what they add, then by the key of what they strip."""


@dataclass(frozen=True, eq=False)
class Dictionary:
    """A parsed dictionary. `stems` is indexed by key."""

    stems: dict[str, list[Stem]]
    prefixes: _Affixes
    suffixes: _Affixes
    forbidden: str | None
    needs_affix: str | None

    def spellings(self, key: str) -> set[str]:
        """Return every word of the dictionary that has this key, in its own letter case."""
        found = {word for word, _ in self._suffixed(key)}
        for size in range(1, len(key)):
            for strip, rules in self.prefixes.get(key[:size], {}).items():
                for word, flags in self._suffixed(strip + key[size:]):
                    found.update(
                        form for rule in rules if rule.flag in flags and (form := rule.before(word))
                    )
        return found - {word for word, flags in self.stems.get(key, ()) if self.forbidden in flags}

    def _suffixed(self, key: str) -> Iterator[Stem]:
        """Yield the words with this key, each with the flags of the prefixes that it may take."""
        yield from (stem for stem in self.stems.get(key, ()) if self.needs_affix not in stem[1])
        for base, rules in self._undo_suffix(key):
            for word, flags in (*self.stems.get(base, ()), *self._passing_on(base)):
                for rule in rules:
                    allowed = rule.flag in flags and self.forbidden not in flags
                    if allowed and (form := rule.after(word)):
                        yield form, flags + rule.passes_on if rule.combines else ()

    def _passing_on(self, key: str) -> Iterator[Stem]:
        """Yield the suffixed words with this key that take a second suffix."""
        for base, rules in self._undo_suffix(key):
            for word, flags in self.stems.get(base, ()):
                for rule in rules:
                    if rule.passes_on and rule.flag in flags and (form := rule.after(word)):
                        yield form, rule.passes_on

    def _undo_suffix(self, key: str) -> Iterator[tuple[str, list[Affix]]]:
        for at in range(1, len(key) + 1):
            for strip, rules in self.suffixes.get(key[at:], {}).items():
                yield key[:at] + strip, rules


def read(dic: Path) -> Dictionary:
    """Parse a `.dic` file and the `.aff` file beside it."""
    aff = dic.with_suffix(".aff")
    try:
        declared = re.search(rb"^\W*SET\s+(\S+)", aff.read_bytes(), re.MULTILINE)
        encoding = declared[1].decode() if declared else "ISO8859-1"
        return _parse(_lines(aff, encoding), _lines(dic, encoding))
    except OSError as error:
        raise DictionaryError(
            f"Can't read {error.filename}: {error.strerror}. "
            "A dictionary is a Hunspell .dic file with its .aff file beside it."
        ) from None
    except (ValueError, LookupError, re.error) as error:
        raise DictionaryError(
            f"{dic} and {aff.name} are not a Hunspell dictionary: {error}. "
            "Correct them, or drop the setting to use the built-in dictionary."
        ) from None


def _lines(path: Path, encoding: str) -> list[str]:
    text = path.read_text(encoding).removeprefix("\ufeff")
    return unicodedata.normalize("NFC", text).splitlines()


def _parse(aff: list[str], dic: list[str]) -> Dictionary:
    rows = [row for row in map(str.split, aff) if len(row) > 1]
    settings = {row[0]: row[1] for row in rows}
    flag = re.compile({"long": "..", "num": r"\d+"}.get(settings.get("FLAG", ""), "."))
    aliases = [row[1] for row in rows if row[0] == "AF"]

    def flags_in(text: str) -> tuple[str, ...]:
        return tuple(flag.findall(aliases[int(text)] if aliases and text else text))

    if not (dic and dic[0].strip().isdigit()):
        raise ValueError("the .dic file must start with its number of words")
    stems = defaultdict(list)
    for line in dic[1:]:
        if line and not line[0].isspace():
            word, _, flags = _NOTES.split(line)[0].partition("/")
            stems[key_of(word.strip())].append((word.strip(), flags_in(flags.partition(" ")[0])))

    affixes: dict[str, _Affixes] = {"PFX": {}, "SFX": {}}
    combines: dict[tuple[str, str], bool] = {}
    for row in (row for row in rows if row[0] in affixes):
        if len(row) < 4:
            raise ValueError(f"the rule {' '.join(row)!r} is incomplete")
        if (row[0], row[1]) not in combines:
            combines[row[0], row[1]] = row[2] == "Y"
            continue
        add, _, passes_on = row[3].partition("/")
        strip, add = ("" if text == "0" else text for text in (row[2], add))
        condition = _pattern(row[4]) if len(row) > 4 else "."
        rule = Affix(
            row[1],
            strip,
            add,
            condition,
            combines[row[0], row[1]],
            flags_in(passes_on),
            tuple(row[5:]),
        )
        affixes[row[0]].setdefault(key_of(add), {}).setdefault(key_of(strip), []).append(rule)
    forbidden, needs_affix = settings.get("FORBIDDENWORD"), settings.get("NEEDAFFIX")
    return Dictionary(dict(stems), affixes["PFX"], affixes["SFX"], forbidden, needs_affix)


def _pattern(condition: str) -> str:
    """Turn a condition into a regular expression; only `.`, `[...]` and `[^...]` are special."""
    if not re.fullmatch(r"(?:\[\^?[^\[\]^]+\]|[^\[\]^])+", condition):
        raise ValueError(f"the condition {condition!r} is malformed")
    return re.sub(r"[^\w.\[\]^]", lambda special: re.escape(special[0]), condition)
