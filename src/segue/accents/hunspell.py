"""Read a Hunspell dictionary, and find its words by their unaccented letters.

`read` parses the two files; `Dictionary.spellings` strips affixes on demand, so that a user's
dictionary needs no compiling. Prefixes, suffixes and two-level suffixes are understood.
Compounding directives are not: Romance dictionaries list their compounds.
"""

import re
import unicodedata
from collections.abc import Iterator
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


class Dictionary:
    """A dictionary, parsed from the lines of its two files. `stems` is indexed by key."""

    def __init__(self, aff: list[str], dic: list[str]) -> None:
        rows = [row for row in map(str.split, aff) if len(row) > 1]
        settings = {row[0]: row[1] for row in rows}
        self.forbidden = settings.get("FORBIDDENWORD")
        self.needs_affix = settings.get("NEEDAFFIX")
        self._flag = re.compile({"long": "..", "num": r"\d+"}.get(settings.get("FLAG", ""), "."))
        self._aliases = [row[1] for row in rows if row[0] == "AF"]
        self.stems = self._read_stems(dic)
        self.prefixes = self._read_affixes([row for row in rows if row[0] == "PFX"])
        self.suffixes = self._read_affixes([row for row in rows if row[0] == "SFX"])

    def _read_stems(self, dic: list[str]) -> dict[str, list[Stem]]:
        if not (dic and dic[0].strip().isdigit()):
            raise ValueError("the .dic file must start with its number of words")
        stems: dict[str, list[Stem]] = {}
        for line in dic[1:]:
            if line and not line[0].isspace():
                word, _, flags = _NOTES.split(line)[0].partition("/")
                stem = word.strip(), self._flags_in(flags.partition(" ")[0])
                stems.setdefault(key_of(word.strip()), []).append(stem)
        return stems

    def _read_affixes(self, rows: list[list[str]]) -> _Affixes:
        affixes: _Affixes = {}
        combines: dict[str, bool] = {}
        for row in rows:
            if len(row) < 4:
                raise ValueError(f"the rule {' '.join(row)!r} is incomplete")
            if (flag := row[1]) not in combines:  # A flag's first row is the header of its rules.
                combines[flag] = row[2] == "Y"
                continue
            add, _, flags = row[3].partition("/")
            strip, add = ("" if text == "0" else text for text in (row[2], add))
            condition = _pattern(row[4]) if len(row) > 4 else "."
            passes_on = self._flags_in(flags)
            rule = Affix(flag, strip, add, condition, combines[flag], passes_on, tuple(row[5:]))
            affixes.setdefault(key_of(add), {}).setdefault(key_of(strip), []).append(rule)
        return affixes

    def _flags_in(self, text: str) -> tuple[str, ...]:
        if self._aliases and text:
            text = self._aliases[int(text)]
        return tuple(self._flag.findall(text))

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
        return Dictionary(_lines(aff, encoding), _lines(dic, encoding))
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


def _pattern(condition: str) -> str:
    """Turn a condition into a regular expression; only `.`, `[...]` and `[^...]` are special."""
    if not re.fullmatch(r"(?:\[\^?[^\[\]^]+\]|[^\[\]^])+", condition):
        raise ValueError(f"the condition {condition!r} is malformed")
    return re.sub(r"[^\w.\[\]^]", lambda special: re.escape(special[0]), condition)
