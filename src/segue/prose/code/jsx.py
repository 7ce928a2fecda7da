"""JSX elements, read as if they were HTML."""

from tree_sitter import Node

from segue.prose.builder import ProseBuilder
from segue.prose.pieces import Escape
from segue.prose.readers.markup import MarkupReader, Tag, spell_entity

ELEMENTS = ("jsx_element", "jsx_self_closing_element")
_Expression = tuple[int, int, bool, str | None]
"""Its range, whether it lies in a code element, and the language that the markup gives it."""


class Elements:
    """Reads each outermost element with its children, and remembers what that covered."""

    def __init__(self, builder: ProseBuilder) -> None:
        self._builder = builder
        self._read: set[int] = set()
        self._ahead: list[_Expression] = []
        self._within: list[_Expression] = [(0, len(builder.source) + 1, False, None)]

    def owns(self, node: Node) -> bool:
        """Whether a node has been dealt with. Nodes must be asked about in source order."""
        while self._ahead and self._ahead[-1][0] <= node.start_byte:
            self._within.append(self._ahead.pop())
        while self._within[-1][1] <= node.start_byte:
            self._within.pop()
        return self._within[-1][2] or node.id in self._read

    @property
    def language(self) -> str | None:
        """The language that the markup gives to the node last asked about."""
        return self._within[-1][3]

    def read(self, root: Node, language: str | None) -> None:
        """Add the prose of an element. The elements within its expressions are read separately."""
        if self.owns(root):
            return
        builder, language = self._builder, self.language or language
        builder.role = "display"
        markup = MarkupReader(builder, Escape(spell_entity, always=False), language)
        names: list[str] = []
        pending, marked, done = [root], [], root.start_byte
        while pending:
            node = pending.pop()
            if node.type in ELEMENTS:
                self._read.add(node.id)
            if node.type == "jsx_element":
                pending += reversed(node.children)
            elif node.type not in ("jsx_text", "html_character_reference"):
                markup.source(done, node.start_byte)
                done = node.end_byte
                if node.type == "jsx_closing_element":
                    markup.close(names.pop())
                elif node.type == "jsx_expression":
                    self._expression(markup, node)
                    if markup.hidden or markup.language != language:
                        marked.append((*node.byte_range, markup.hidden, markup.language))
                else:
                    tag = self._tag(node)
                    markup.open(tag)
                    if not tag.empty:
                        names.append(tag.name)
                    builder.limit_depth(len(names), tag.start)
        markup.flush()
        self._ahead += reversed(marked)

    def _expression(self, markup: MarkupReader, node: Node) -> None:
        if self._builder.folded[node.start_byte + 1 : node.start_byte + 5] in ('" "}', "' '}"):
            markup.text((" ", *node.byte_range))
        elif any(child.type != "comment" for child in node.named_children):
            markup.mask(node.start_byte)

    def _tag(self, node: Node) -> Tag:
        folded, attributes = self._builder.folded, {}
        for attribute in node.named_children:
            if attribute.type == "jsx_attribute":
                key, value = attribute.children[0], attribute.children[-1]
                span = (0, 0)
                if value.type == "string":
                    span = value.start_byte + 1, value.end_byte - 1
                    self._read.add(value.id)
                attributes[folded[slice(*key.byte_range)].lower()] = span
        name = node.child_by_field_name("name")
        empty = node.type == "jsx_self_closing_element"
        # A fragment (`<>`) separates its text from the text around it, as a `div` does.
        text = folded[slice(*name.byte_range)] if name else "div"
        return Tag(text, *node.byte_range, attributes, empty)
