"""Svelte components: HTML around expressions and blocks in braces."""

import re
from collections.abc import Iterator

from segue.prose.draft import Draft
from segue.prose.embedded import Scanner
from segue.prose.formats import html

_OPENER = re.compile(r"\{|<!--|<(script|style)(?=[\s>])")
_STATEMENT = re.compile(r"\{\s*+(?:[#:]|/\w|@(?!html))")


def read(draft: Draft) -> None:
    """Add the markup's text, and the prose in the scripts."""
    html.read_around(draft, list(_tags(draft)), components=True)


def _tags(draft: Draft) -> Iterator[html.TemplateTag]:
    scanner, at = Scanner(draft.folded), 0
    while opener := _OPENER.search(draft.folded, at):
        start = opener.start()
        if opener[0] == "{":
            at = scanner.expression(start)
        else:
            at = scanner.after(f"</{opener[1]}" if opener[1] else "-->", opener.end())
        if not at:
            raise draft.error(start, f"not valid Svelte: {opener[0]} is never closed")
        if opener[0] == "{":
            html.read_expression(draft, start, at)
            yield html.TemplateTag(start, at, not _STATEMENT.match(draft.folded, start))
