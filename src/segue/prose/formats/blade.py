"""Laravel's Blade templates: HTML around directives and echoed expressions."""

import re
from collections.abc import Iterator

from segue.prose.builder import ProseBuilder
from segue.prose.formats import html
from segue.prose.passage import ProseError
from segue.prose.readers.embedded import Scanner

# "@click=" is an attribute, and "a@b" an address.
_OPENER = re.compile(r"\{\{--|\{\{|\{!!|<\?(?:php|=)|(?<![\w@])@\w++(?![-.:=])(?P<call>[ \t]*+\()?")
_CLOSERS = {"{{--": "--}}", "{{": "}}", "{!!": "!!}", "<?php": "?>", "<?=": "?>", "@php": "@endphp"}
_BRACKET = re.compile(r"""(?s)[()]|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""")
_PRINTING = ("{{", "{!!", "<?=", "@json", "@js", "@lang", "@choice", "@yield")


def read(builder: ProseBuilder) -> None:
    """Add the page's text, and the prose in its blocks of PHP."""
    html.read_around(builder, list(_tags(builder)))


def _tags(builder: ProseBuilder) -> Iterator[html.TemplateTag]:
    scanner, at = Scanner(builder.folded), 0
    while opener := _OPENER.search(builder.folded, at):
        start, at = opener.span()
        name = opener[0].rstrip(" \t(")
        if opener["call"]:
            at = _past_arguments(builder, at - 1)
        elif closer := _CLOSERS.get(name):
            end = scanner.after(closer, at)
            if not end and closer != "?>":
                raise builder.error(start, f"not valid Blade: {name} has no {closer}")
            at = end or len(builder.folded)
            if name.endswith("php"):
                _read_php(builder, opener.end(), end - len(closer) if end else at)
        if opener["call"] or name in _PRINTING:
            html.read_expression(builder, start, at)
        yield html.TemplateTag(start, at, name in _PRINTING)


def _past_arguments(builder: ProseBuilder, start: int) -> int:
    depth = 0
    for token in _BRACKET.finditer(builder.folded, start):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    raise builder.error(start, "not valid Blade: a directive has no closing bracket")


def _read_php(builder: ProseBuilder, start: int, end: int) -> None:
    # The reader of code takes some 10 ms to import, and most templates have no block of PHP.
    from segue.prose.formats import php

    try:
        builder.embed([builder.piece(start, end)], php.read_statements)
    except ProseError:
        # A block may open a loop that a later one closes.
        builder.pass_over(start, end, "a block of PHP does not parse alone")
