"""Android's string resources: `<string>`, `<plurals>` and `<string-array>`."""

import re
from collections.abc import Iterator

from segue.prose import escapes, xml
from segue.prose.draft import Draft
from segue.prose.passage import MASK
from segue.prose.pieces import Joined, Piece
from segue.prose.values import Place, Values

# By convention, a preference is stored under such a string, and as one of such an array's items.
_STORED = re.compile(r"(?i)(?:^|_)(?:key|keys|values)$|^(?:pref_)?key_|[a-z](?-i:Key|Values)$")


def read(draft: Draft) -> None:
    """Add the strings that are to be translated."""
    values, document = Values(draft, catalogue=True), xml.parse(draft)
    # A backslash escape holds in CDATA too, where a character reference does not.
    escape, reference = escapes.style(draft), xml.escape(draft)
    draft.role = "display"
    for resources in filter(_is_translated, document.children("resources")):
        if not draft.language:
            draft.declare(resources.attributes.get("tools:locale", ""))
        for name, string in _strings(resources):
            cdata = any(text.cdata for text in _texts(string))
            spelling = reference if reference.always and not cdata else escape
            pieces = list(_pieces(draft, string))
            if _STORED.search(name):
                draft.add(pieces, "key", escape=spelling)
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
    for each in element.content:
        yield from [each] if isinstance(each, xml.Text) else _texts(each)


def _pieces(draft: Draft, element: xml.Element) -> Iterator[Piece]:
    for each in element.content:
        if isinstance(each, xml.Text):
            # Backslash escapes are read once XML's own are.
            joined = Joined(each.pieces(draft))
            inner = Draft.of(joined.text)
            for piece in escapes.decode(inner, 0, len(joined.text), "properties"):
                yield from joined.outer(piece)
        elif each.name.endswith(":g") or each.name in ("code", "tt"):
            yield MASK, each.start, each.start
        else:
            if each.name in ("br", "li", "p"):
                yield "\n", each.start, each.start
            yield from _pieces(draft, each)
