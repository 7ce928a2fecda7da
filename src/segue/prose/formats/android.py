"""Android's string resources: `<string>`, `<plurals>` and `<string-array>`."""

import re
from collections.abc import Iterator

from segue.prose.builder import ProseBuilder
from segue.prose.passage import MASK
from segue.prose.pieces import Joined, Piece
from segue.prose.readers import escapes, xml
from segue.prose.readers.values import Place, Values

# By convention, resources with these names hold the keys and the stored values of preferences.
_STORED = re.compile(r"(?i)(?:^|_)(?:key|keys|values)$|^(?:pref_)?key_|[a-z](?-i:Key|Values)$")


def read(builder: ProseBuilder) -> None:
    """Add the strings that are to be translated."""
    values, document = Values(builder, catalogue=True), xml.parse(builder)
    # A backslash escape holds in CDATA too, where a character reference does not.
    escape, reference = escapes.style(builder), xml.escape(builder)
    builder.role = "display"
    for resources in filter(_is_translated, document.children("resources")):
        if not builder.language:
            builder.declare(resources.attributes.get("tools:locale", ""))
        for name, string in _strings(resources):
            cdata = any(text.cdata for text in _texts(string))
            spelling = reference if reference.always and not cdata else escape
            pieces = list(_pieces(builder, string))
            if _STORED.search(name):
                builder.add(pieces, "key", escape=spelling)
            else:
                values.add(Place(name), [pieces], spelling)
    values.finish()


def _is_translated(element: xml.Element) -> bool:
    return element.attributes.get("translatable") != "false"


def _strings(resources: xml.Element) -> Iterator[tuple[str, xml.Element]]:
    kinds = "string", "plurals", "string-array", "array", "item"
    for resource in filter(_is_translated, resources.children(*kinds)):
        name = resource.attributes.get("name", "")
        if resource.attributes.get("type", resource.name) == "string":
            yield name, resource
        else:
            yield from ((name, item) for item in filter(_is_translated, resource.children("item")))


def _texts(element: xml.Element) -> Iterator[xml.Text]:
    for node in element.content:
        yield from [node] if isinstance(node, xml.Text) else _texts(node)


def _pieces(builder: ProseBuilder, element: xml.Element) -> Iterator[Piece]:
    for node in element.content:
        if isinstance(node, xml.Text):
            # Backslash escapes are read once XML's own are.
            joined = Joined(node.pieces(builder))
            inner = ProseBuilder(joined.text)
            for piece in escapes.decode(inner, 0, len(joined.text), "properties"):
                yield from joined.outer(piece)
        elif node.name.endswith(":g") or node.name in ("code", "tt"):
            yield MASK, node.start, node.start
        else:
            if node.name in ("br", "li", "p"):
                yield "\n", node.start, node.start
            yield from _pieces(builder, node)
