"""The one reader of source code. A language is a `Syntax`: see formats/go.py for a short one.

`parsing` gives the tree, `contexts` says what each node's value is used for, and `strings` decides
from that which literals are prose.
"""

from collections.abc import Callable
from functools import partial

from tree_sitter import Tree

from segue.prose.builder import ProseBuilder
from segue.prose.code import comments, jsx, parsing
from segue.prose.code.contexts import walk
from segue.prose.code.strings import Strings
from segue.prose.code.syntax import Syntax

__all__ = ["Syntax", "read", "reader"]


def reader(syntax: Syntax) -> Callable[[ProseBuilder], object]:
    """The `read` of a format that needs nothing but its `Syntax`."""
    return partial(read, syntax=syntax)


def read(builder: ProseBuilder, syntax: Syntax, folded: str | None = None) -> Tree | None:
    """Add comments and display strings. None, with the file noted as unread, if no grammar loads.

    `folded` is parsed in place of the builder's own text, and has the same offsets.
    """
    tree = parsing.tree_of(builder, syntax, folded or builder.folded)
    if not tree:
        return None
    strings, elements = Strings(builder, syntax), jsx.Elements(builder)
    name_kinds, comment_kinds = set(syntax.names.split()), set(syntax.comments.split())
    string_kinds = set(syntax.strings.split())
    remarks, names = [], set()
    for node, kind, context in walk(builder, tree, syntax):
        if kind in name_kinds:
            names.add(strings.note_name(node, context))
        elif kind in comment_kinds:
            remarks.append(node.byte_range)
        elif kind in jsx.ELEMENTS:
            elements.read(node, context.language)
        elif kind in string_kinds and node.is_named and not elements.owns(node):
            tag = elements.language
            strings.add(node, context._replace(language=tag) if tag else context)
    strings.finish(names)
    if not builder.ascii_only:  # An accent in a comment cannot be written as an escape.
        comments.add_comments(builder, remarks, names, syntax.references)
    return tree
