"""Java's `.properties`, as `java.util.Properties` reads them: messages, or else settings."""

import re

from segue.prose.builder import ProseBuilder
from segue.prose.readers import escapes
from segue.prose.readers.values import Place, Values

_JOINT = r"\\\r?\n[ \t\f]*+"
_ENTRY = re.compile(
    rf"""[#!][^\n]*+ | (?=\S)(?P<key>(?:{_JOINT}|\\.|[^=:\s\\])*+)
    (?:[ \t\f]|{_JOINT})*+[=:]?(?:[ \t\f]|{_JOINT})*+(?P<value>(?:[^\\\r\n]++|\\\r?\n|\\.?)*+)""",
    re.VERBOSE,
)
_BAD_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*+\\u(?![0-9a-fA-F]{4}|[0-9a-fA-F]*+\\\r?\n)")
_BUNDLE = re.compile(r"(?i)messages|labels|bundle|resources|texts|i18n")


def read(builder: ProseBuilder) -> None:
    """Add the values that are prose."""
    entries = [found for found in _ENTRY.finditer(builder.folded) if found["key"] is not None]
    # Java reads a file as ISO-8859-1 or as UTF-8, depending on the caller. An escape is right in
    # both, so letters are written plainly only where a value shows that this works.
    builder.ascii_only = all(
        builder.source[slice(*entry.span("value"))].isascii() for entry in entries
    )
    bundle = builder.among_locales or bool(builder.path and _BUNDLE.search(builder.path.stem))
    values, escape = Values(builder, catalogue=bundle), escapes.style(builder)
    for entry in entries:
        if bad := _BAD_ESCAPE.search(builder.folded, *entry.span()):
            raise builder.error(bad.end(), "not a valid properties file: \\u needs four hex digits")
        pieces = escapes.decode(builder, *entry.span("value"), "properties")
        values.add(values.under(Place(), entry["key"], 1), [pieces], escape)
    values.finish()
