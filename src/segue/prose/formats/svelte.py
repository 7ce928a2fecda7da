"""Svelte components: HTML around expressions and blocks in braces."""

import re
from collections.abc import Iterator

from segue.prose.builder import ProseBuilder
from segue.prose.formats import html
from segue.prose.readers.embedded import Scanner

_OPENER = re.compile(r"\{|<!--|<(script|style)(?=[\s>])")
_STATEMENT = re.compile(r"\{\s*+(?:[#:]|/\w|@(?!html))")


def read(builder: ProseBuilder) -> None:
    """Add the markup's text, and the prose in the scripts."""
    html.read_around(builder, list(_tags(builder)), components=True)


def _tags(builder: ProseBuilder) -> Iterator[html.TemplateTag]:
    scanner, at = Scanner(builder.folded), 0
    while opener := _OPENER.search(builder.folded, at):
        start = opener.start()
        if opener[0] == "{":
            at = scanner.expression(start)
        else:
            at = scanner.after(f"</{opener[1]}" if opener[1] else "-->", opener.end())
        if not at:
            raise builder.error(start, f"not valid Svelte: {opener[0]} is never closed")
        if opener[0] == "{":
            html.read_expression(builder, start, at)
            yield html.TemplateTag(start, at, not _STATEMENT.match(builder.folded, start))
