"""Java's `.properties`, as `java.util.Properties` reads them: messages, or else settings."""

import re

from segue.prose import escapes
from segue.prose.draft import Draft
from segue.prose.values import Place, Values

_JOINT = r"\\\r?\n[ \t\f]*+"
_ENTRY = re.compile(
    rf"""[#!][^\n]*+ | (?=\S)(?P<key>(?:{_JOINT}|\\.|[^=:\s\\])*+)
    (?:[ \t\f]|{_JOINT})*+[=:]?(?:[ \t\f]|{_JOINT})*+(?P<value>(?:[^\\\r\n]++|\\\r?\n|\\.?)*+)""",
    re.VERBOSE,
)
_BAD_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*+\\u(?![0-9a-fA-F]{4}|[0-9a-fA-F]*+\\\r?\n)")
_BUNDLE = re.compile(r"(?i)messages|labels|bundle|resources|texts|i18n")


def read(draft: Draft) -> None:
    """Add the values that are prose."""
    entries = [found for found in _ENTRY.finditer(draft.folded) if found["key"] is not None]
    # Java reads a file as ISO-8859-1 or as UTF-8, depending on the caller. An escape is right in
    # both, so letters are written plainly only where a value shows that this works.
    draft.ascii_only = all(draft.source[slice(*each.span("value"))].isascii() for each in entries)
    bundle = draft.among_locales or bool(draft.path and _BUNDLE.search(draft.path.stem))
    values, escape = Values(draft, catalogue=bundle), escapes.style(draft)
    for entry in entries:
        if bad := _BAD_ESCAPE.search(draft.folded, *entry.span()):
            raise draft.error(bad.end(), "not a valid properties file: \\u needs four hex digits")
        pieces = escapes.decode(draft, *entry.span("value"), "properties")
        values.add(values.under(Place(), entry["key"], 1), [pieces], escape)
    values.finish()
