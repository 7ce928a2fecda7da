"""YAML, as events from libyaml. Nothing is constructed, so aliases and tags cost nothing."""

import re
from typing import Any

import yaml

from segue.prose.builder import MAX_DEPTH, ProseBuilder
from segue.prose.folding import blank
from segue.prose.pieces import Escape, Piece
from segue.prose.readers import escapes, lines
from segue.prose.readers.values import Place, Values

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PRINTABLE = {code: "x" for code in (*range(32), 127) if chr(code) not in "\t\r\n"}
# Ruby's `[:day, :month]` is valid YAML, which libyaml refuses.
_SYMBOL = re.compile(r":(?:(?<=[\[,]:)|(?<=[\[,] :))(?=[a-z])")
_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s++|#[^\n]*+)*+)*+")
_TEMPLATE_SIGN = re.compile(r"(?m)\{\{-|\{\{ ?(?:[.$]|include |if |range )|^[ \t]*+(?:\{%|<%)")
_TEMPLATE_TAG = re.compile(r"\{\{(?:[^{}]|\{(?!\{)|\}(?!\}))*+\}\}|\{%[^%]*+%\}|<%[^%]*+%>")
# Without its accent, "nó" would turn into a boolean.
_KEYWORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


def read(builder: ProseBuilder) -> None:
    """Add the string values that are prose."""
    folded = _SYMBOL.sub("x", builder.folded.translate(_PRINTABLE))
    try:
        _collect(builder, folded).finish()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        at = min(mark.index if mark else 0, len(folded.rstrip()))
        if "nesting depth" in str(error.problem):  # libyaml met its own limit before ours.
            builder.limit_depth(MAX_DEPTH + 1, at)
        if not _TEMPLATE_SIGN.search(folded):
            raise builder.error(at, f"not valid YAML: {error.problem}") from None
        _read_template(builder, folded)


def _read_template(builder: ProseBuilder, folded: str) -> None:
    """Helm, Jinja and ERB templates are YAML only once rendered, so they are never refused."""
    tags = [
        (*tag.span(), " " if lines.alone(folded, *tag.span()) else "x")
        for tag in _TEMPLATE_TAG.finditer(folded)
    ]
    try:
        _collect(builder, blank(folded, tags)).finish()
    except yaml.MarkedYAMLError:
        builder.pass_over(0, len(folded), "this template is YAML only once it is rendered")


def _collect(builder: ProseBuilder, folded: str) -> Values:
    values, escape = Values(builder), escapes.style(builder)
    # For each open collection: its place, and for a mapping how many nodes it has had so far.
    stack: list[tuple[Place | None, int | None]] = [(Place(), None)]
    keyed: Place | None = None
    for event in yaml.parse(folded, _LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
            keyed = None
        if not isinstance(event, yaml.NodeEvent):
            continue
        place, count = stack[-1]
        if count is not None:
            stack[-1] = place, count + 1
            if count % 2:
                place = keyed
            else:  # A key is never prose, nor is anything within a compound key or under one.
                key = getattr(event, "value", None)
                keyed = values.under(place, key, len(stack) - 1) if place and key else None
                place = None
        if getattr(event, "tag", None):
            place = None
        if isinstance(event, yaml.CollectionStartEvent):
            mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append((place, 0) if mapping else (place and values.within_list(place), None))
            builder.limit_depth(len(stack) - 1, _span(event)[0])
        elif place and isinstance(event, yaml.ScalarEvent):
            _scalar(builder, values, place, event, escape)
    return values


def _span(event: Any) -> tuple[int, int]:
    return event.start_mark.index, event.end_mark.index


def _scalar(
    builder: ProseBuilder, values: Values, place: Place, event: yaml.ScalarEvent, escape: Escape
) -> None:
    start, end = _span(event)
    if event.anchor and (properties := _PROPERTIES.match(builder.folded, start, end)):
        start = properties.end()
    if event.style == '"':
        values.add(place, [escapes.decode(builder, start + 1, end - 1, "yaml")], escape)
    elif event.style == "'":
        values.add(place, [_flowing(builder, start + 1, end - 1, quoted=True)], None)
    elif event.style:
        _header, *body = lines.split(builder, start, end)
        values.add(place, [[builder.piece(*span)] for span in body] + [[]], None)
    elif event.value.rstrip("x").lower() not in _KEYWORDS:
        values.add(place, [_flowing(builder, start, end)], None)


def _flowing(builder: ProseBuilder, start: int, end: int, quoted: bool = False) -> list[Piece]:
    """A plain or single-quoted scalar, in which a line break stands for a space."""
    pattern = re.compile(r"\r?\n\s*+|''" if quoted else r"\r?\n\s*+")
    return builder.decode(pattern, lambda found: "'" if found[0] == "''" else " ", start, end)
