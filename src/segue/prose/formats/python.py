"""Python, parsed by tree-sitter so that newer syntax than the running interpreter's is read too."""

import re

import tree_sitter_python
from tree_sitter import Node

from segue.prose import comments, escapes, lines, syntax
from segue.prose.draft import Draft
from segue.prose.passage import MASK
from segue.prose.pieces import Piece
from segue.prose.syntax import Context, Rule, always, inherit

_CODING = re.compile(r"(?:[ \t\f\r]*+(?:#.*+)?\n)??[ \t\f]*+#.*?coding[:=][ \t]*+([-\w.]++)")
_COMMENT_RUN = re.compile(r"^[ \t]*+#.*+(?:\s++#.*+)++", re.MULTILINE)


def read(draft: Draft) -> None:
    """Add comments, docstrings and display strings."""
    _limit_indentation(draft)
    # The grammar looks past all following comment lines from each one, so a run becomes one line.
    folded = _COMMENT_RUN.sub(lambda run: re.sub(r"[\r\n]", " ", run[0]), draft.folded)
    tree = syntax.parse(tree_sitter_python.language(), folded)
    if isinstance(tree, int):
        raise syntax.fault(draft, tree, "Python")
    coding = _CODING.match(draft.folded)
    # An ASCII file that declares a legacy charset can take accents only as escapes.
    ascii_only = bool(coding and not coding[1].lower().startswith("utf") and draft.source.isascii())
    escape, strings = escapes.style(draft, required=ascii_only), syntax.Strings(draft)
    remarks, docstrings, names, done, stored = [], [], set(), 0, -1
    for node, kind, context in syntax.walk(draft, tree, _rules(draft)):
        if kind == "identifier":
            names.add(strings.note_name(node, context))
        elif kind == "comment":
            remarks.append(node.byte_range)
        elif kind == "expression_statement" and node.children[0].type == "string":
            docstrings.append(node.children[0])
            done = node.end_byte
        elif kind in ("tuple", "expression_list") and _is_choice(node):
            stored = node.named_children[0].start_byte
        elif kind in ("string", "concatenated_string") and node.start_byte >= done:
            done = node.end_byte
            if node.start_byte == stored and context.use == "unknown":
                context = context._replace(name="value")
            parts = [node] if kind == "string" else node.named_children
            parts = [part for part in parts if part.type == "string"]
            # Bytes cannot hold an accent, and raw strings are patterns and paths.
            if not any(set(_prefix(draft, part)) & set("br") for part in parts):
                strings.add([p for part in parts for p in _pieces(draft, part)], context, escape)
    strings.finish()
    for node in docstrings:
        prefix = _prefix(draft, node)
        if "b" not in prefix and not (ascii_only and "r" in prefix):
            text = lines.broken(_pieces(draft, node))
            comments.add_documentation(draft, text, names, None if "r" in prefix else escape)
    if not ascii_only:
        comments.add_comments(draft, remarks, names)


def _limit_indentation(draft: Draft) -> None:
    """The grammar's scanner has a fixed buffer for indentation, so this comes before parsing."""
    widths: list[int] = []
    for indent in re.finditer(r"(?m)^[ \t]*+(?=\S)", draft.folded):
        while widths and widths[-1] >= len(indent[0]):
            widths.pop()
        widths.append(len(indent[0]))
        draft.limit_depth(len(widths) - 1, indent.start())


def _is_choice(node: Node) -> bool:
    """Whether a tuple is a value to store and its label, as in Django's choices."""
    return node.named_child_count == 2 and node.named_children[1].type in ("string", "call")


def _prefix(draft: Draft, string: Node) -> str:
    return draft.folded[slice(*string.children[0].byte_range)].lower()


def _pieces(draft: Draft, string: Node) -> list[Piece]:
    pieces: list[Piece] = []
    raw = "r" in _prefix(draft, string)
    for child in string.children:
        if child.type == "interpolation":
            pieces.append((MASK, *child.byte_range))
        elif child.type == "string_content":
            start, end = child.byte_range
            pieces += [draft.piece(start, end)] if raw else escapes.decode(draft, start, end)
    return pieces


def _rules(draft: Draft) -> dict[str, Rule]:
    def members(parent: Node, field: str | None, context: Context) -> Context:
        """An enumeration's values are looked up and stored."""
        enum = field == "body" and "Enum" in syntax.name_of(draft, parent, "superclasses")
        return Context("compared" if enum else "unknown", context.language)

    transparent = """argument_list attribute binary_operator block boolean_operator
        conditional_expression dictionary expression_statement list parenthesized_expression
        tuple"""
    compared = "case_pattern comparison_operator set union_pattern keyword_pattern dict_pattern"
    return {
        **dict.fromkeys(transparent.split(), inherit),
        **dict.fromkeys(compared.split(), always("compared")),
        "assignment": syntax.naming(draft, "left", "right"),
        "call": syntax.calling(draft, "function"),
        "class_definition": members,
        "keyword_argument": syntax.naming(draft, "name", "value"),
        "pair": syntax.naming(draft, "key", "value", keyed=True),
        "subscript": always("compared", "subscript"),
        "type": always("machine"),
    }
