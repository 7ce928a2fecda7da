"""Decides which strings of a data or locale file are prose.

In a locale file nearly all are. Elsewhere a value must read as a sentence or stand under a key such
as `title`; other phrases may be enumerations, so they are literals, and single words are dropped.
A file may look like a locale and name no language. Its values are then labels if its path is that
of a locale, and literals if not.
"""

import re
from collections import Counter
from typing import NamedTuple

from segue.prose.builder import ProseBuilder
from segue.prose.passage import Kind
from segue.prose.pieces import Escape, Piece
from segue.prose.readers import display, lines
from segue.prose.words import words

_CODE_KEYS = words(
    """args argv bash builder cmd cmds code command commands condition const cron entry
    entrypoint enum env environment eval exec expr expression filter glob if install match
    pattern patterns powershell pwsh query regex regexp run runcmd script scripts selector sh
    shell sql test when""",
    "commands",
)
_DESCRIBING = ("description", "summary", "title")
_ADDRESSES = words("paths pathnames routes slugs urls", "addresses")
_RECORDS = 100
"""A list in which this many strings stand under one key is a table of data."""
_QUOTED = re.compile(r"""(["'])([^"']{1,200}+)\1""")


class Place(NamedTuple):
    """Where in the data a value stands. The items of a list stand where the list does."""

    key: str = ""
    parent: str = ""
    code: bool = False
    language: str | None = None
    listed: bool = False


class _Value(NamedTuple):
    place: Place
    lines: list[list[Piece]]
    escape: Escape | None
    wording: str


class Values:
    """Collects a file's strings, to judge them once the whole file is known."""

    def __init__(self, builder: ProseBuilder, catalogue: bool = False) -> None:
        """A `catalogue` is a locale file by its very format, whether or not it names a language."""
        self._builder, self._catalogue = builder, catalogue
        self._values: list[_Value] = []
        self._keys: set[str] = set()
        """Strings by which something is found: keys, and those that code in the file quotes."""
        self._roots: set[str] = set()
        self._has_lists = False

    def under(self, outer: Place, key: str, depth: int) -> Place:
        """The place of the value of `key`, in a mapping at `outer` that is `depth` levels deep."""
        self._keys.add(key)
        if depth == 1:
            self._roots.add(key)
        # In a locale file, {"es": "Espanhol"} names a language and is not written in it.
        declared = None if outer.language or self._builder.language else display.key_language(key)
        code = outer.code or display.last_word(key) in _CODE_KEYS
        return Place(key, outer.key, code, outer.language or declared, outer.listed)

    def within_list(self, outer: Place) -> Place:
        """The place of the items of a list at `outer`."""
        self._has_lists = True
        return outer._replace(listed=True)

    def add(self, place: Place, content: list[list[Piece]], escape: Escape | None) -> None:
        """Note a string, given as the lines of a block or as one line."""
        text = "\n".join(map(display.wording, content)).strip()
        if place.key == "@@locale":
            self._builder.declare(text)
        elif text and not place.parent.startswith("@"):
            self._values.append(_Value(place, content, escape, text))
            if place.code:
                self._keys.update(quoted for _, quoted in _QUOTED.findall(text))

    def finish(self) -> None:
        """Add the strings that are prose."""
        builder = self._builder
        builder.role = "display"
        if len(self._roots) == 1 and any(value.place.parent for value in self._values):
            builder.declare(display.key_language(*self._roots) or "")
        labels = sum(" " in value.wording or value.wording[0].isupper() for value in self._values)
        share = labels / max(len(self._values), 1)
        like_a_locale = not self._has_lists and share >= 3 / 4
        columns = Counter(value.place for value in self._values)
        for value in self._values:
            language = value.place.language
            is_record = value.place.listed and columns[value.place] >= _RECORDS
            kind: Kind | None
            if builder.language or language or self._catalogue:
                kind = _in_locale(value, share)
            elif is_record and not builder.among_locales:
                kind = "data" if self._in_data(value) else None
            else:
                kind = self._in_data(value)
                if like_a_locale and kind in (None, "literal", "key") and self._may_be_label(value):
                    kind = "label" if builder.among_locales else "literal"
            if not kind:
                builder.masked += 1
            elif len(value.lines) == 1:
                builder.add(value.lines[0], kind, language, value.escape)
            else:
                lines.add_paragraphs(builder, value.lines, kind, language, value.escape)

    def _may_be_label(self, value: _Value) -> bool:
        return (
            value.wording[0].isupper()
            and value.wording not in self._keys
            and not value.place.code
            and not display.is_for_machines(value.place.key)
            and display.shape(value.wording) != "code"
        )

    def _in_data(self, value: _Value) -> Kind | None:
        place, shape = value.place, display.shape(value.wording)
        shown = display.is_shown(place.key) or (place.key, place.parent) == ("name", "steps")
        embedded_file = "." in place.key and len(value.lines) > 1
        # In a schema, the `description` of a property called `query` is prose and not code.
        if shape == "code" or embedded_file or (place.code and place.key not in _DESCRIBING):
            return None
        if shape == "word":
            return "literal" if shown and value.wording.istitle() else None
        # An issue tracker's `labels` are found by their names, and a query may match a `title`.
        found_by = place.key == "labels" or (place.code and place.key == "title")
        if found_by or value.wording in self._keys:
            return "key"
        if shown:
            return "text" if shape == "sentence" else "label"
        named = display.is_for_machines(place.key)
        if shape == "sentence" and not named:
            return "text"
        return display.uncertain(value.wording, named)


def _in_locale(value: _Value, share: float) -> Kind | None:
    """The kind of a locale's value. `share` is the fraction of the values that look like labels.

    A locale's keys name what its labels are about, so "type" may well hold a label.
    """
    text = value.wording
    if text[0].isupper() and (share > 1 / 3 or " " in text):
        return "label"
    key = value.place.key
    if display.last_word(key) in _CODE_KEYS or display.is_for_machines(key):
        return "label" if display.shape(text) == "sentence" else None
    if " " in text or len(value.lines) > 1:
        return "label"
    if "-" in text or value.place.parent in _ADDRESSES:
        return None
    return "label" if share >= 1 / 2 else "literal"
