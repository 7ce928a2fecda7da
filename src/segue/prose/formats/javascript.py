"""JavaScript, TypeScript and JSX, parsed by tree-sitter: comments, JSX text and display strings."""

import re
from functools import partial

from tree_sitter import Node, Tree

from segue.prose import comments, escapes, syntax
from segue.prose.display import is_shown
from segue.prose.draft import Draft
from segue.prose.jsx import Elements
from segue.prose.passage import MASK
from segue.prose.pieces import Piece
from segue.prose.syntax import Context, Rule, always, inherit

_NAMES = ("identifier", "property_identifier", "type_identifier", "shorthand_property_identifier")
_COMPARISONS = ("==", "===", "!=", "!==", "in", "<", ">", "<=", ">=")
# Valid syntax that the grammars lack, and a stand-in of the same length. None holds any prose.
_GAPS = (
    (r"(?<=export )type(?= \*)|(?<=import )(?:defer|source)(?= [*\w]+ (?:as|from)\b)", ""),
    (r"(?<=[<,\s])(?:in out|in|out)(?= [A-Z]\w*+(?:[,>]| extends| =))", ""),
    (r"(?<=['\"] )(?:with|assert) ?\{[^{}]*+\}", ""),
    (r"\b(?:accessor|abstract(?= override))(?= [#\w])", ""),
    (r"(?<!await )\bimport\(['\"][^()\n]*+\)", "x"),
    (r"default function(?= ?[(<])", "function x"),
    (r"(?<=\()\{[\w\s,]*+\}(?=:)", "x"),
    (r"(?<=keyof )readonly\b", ""),
    (r"(?<=  )global(?= \{)", ""),
    (r"&", "|"),  # Bare, in JSX text.
)


def read(draft: Draft) -> None:
    """Read JavaScript, which may hold JSX or type annotations."""
    import tree_sitter_javascript

    tree = syntax.parse(tree_sitter_javascript.language(), draft.folded)
    if isinstance(tree, Tree):
        _read_tree(draft, tree)
    else:
        read_typed(draft, "JavaScript")


def read_typed(draft: Draft, name: str) -> None:
    """Read TypeScript, or by any other `name` TypeScript with JSX."""
    import tree_sitter_typescript as typed

    grammar = typed.language_typescript() if name == "TypeScript" else typed.language_tsx()
    tree = syntax.parse(grammar, draft.folded)
    if not isinstance(tree, Tree):
        folded = draft.folded
        for gap, stand_in in _GAPS:
            folded = re.sub(gap, partial(_padded, stand_in), folded)
        tree = syntax.parse(grammar, folded)
    if isinstance(tree, Tree):
        _read_tree(draft, tree)
    elif "@flow" in draft.folded[:2000]:
        draft.masked += 1  # Another language under the same extension.
    else:
        raise syntax.fault(draft, tree, name)


def _padded(stand_in: str, gap: re.Match[str]) -> str:
    return stand_in.ljust(len(gap[0]))


def _rules(draft: Draft) -> dict[str, Rule]:
    def binary(parent: Node, _field: str | None, context: Context) -> Context:
        compared = syntax.name_of(draft, parent, "operator") in _COMPARISONS
        return context._replace(use="compared") if compared else context

    call = syntax.calling(draft, "function")

    def call_or_tag(parent: Node, field: str | None, context: Context) -> Context:
        tagged = field == "arguments" and draft.folded[parent.end_byte - 1] == "`"
        return Context("machine") if tagged else call(parent, field, context)

    def attribute(parent: Node, _field: str | None, context: Context) -> Context:
        name = draft.folded[parent.start_byte : parent.start_byte + 40].partition("=")[0]
        return context._replace(use="shown" if is_shown(name) else "machine")

    def member(_parent: Node, _field: str | None, context: Context) -> Context:
        return context._replace(use="compared") if context.use != "shown" else context

    def arrow(_parent: Node, field: str | None, context: Context) -> Context:
        shown = field == "body" and context.use == "shown"
        return Context("shown" if shown else "unknown", context.language)

    transparent = """arguments array as_expression jsx_expression object parenthesized_expression
        satisfies_expression"""
    machine = "enum_assignment import_statement literal_type module template_literal_type"
    return {
        **dict.fromkeys(transparent.split(), inherit),
        **dict.fromkeys(machine.split(), always("machine")),
        "arrow_function": arrow,
        "assignment_expression": syntax.naming(draft, "left", "right"),
        "binary_expression": binary,
        "call_expression": call_or_tag,
        "export_statement": always("machine", "source"),
        "jsx_attribute": attribute,
        "jsx_element": always("shown"),
        "member_expression": member,
        "method_definition": always("machine", "name"),
        "computed_property_name": always("machine"),
        "new_expression": syntax.calling(draft, "constructor"),
        "pair": syntax.naming(draft, "key", "value", keyed=True),
        "pair_pattern": always("machine"),
        "property_signature": always("machine"),
        "public_field_definition": syntax.naming(draft, "name", "value"),
        "field_definition": syntax.naming(draft, "property", "value"),
        "subscript_expression": always("compared", "index"),
        "switch_case": always("compared", "value"),
        "ternary_expression": always("unknown", "condition"),
        "variable_declarator": syntax.naming(draft, "name", "value"),
    }


def _read_tree(draft: Draft, tree: Tree) -> None:
    strings, elements, escape = syntax.Strings(draft), Elements(draft), escapes.style(draft)
    remarks, names = [], set()
    for node, kind, context in syntax.walk(draft, tree, _rules(draft)):
        if kind in _NAMES:
            names.add(strings.note_name(node, context))
        elif kind == "comment":
            remarks.append(node.byte_range)
        elif kind in ("jsx_element", "jsx_self_closing_element"):
            elements.read(node, context.language)
        elif kind in ("string", "template_string") and node.is_named and not elements.owns(node):
            context = context._replace(language=elements.language(context.language))
            strings.add(_string(draft, node), context, escape)
    strings.finish()
    comments.add_comments(draft, remarks, names)


def _string(draft: Draft, node: Node) -> list[Piece]:
    pieces, start = [], node.start_byte + 1
    for child in node.named_children:
        if child.type == "template_substitution":
            pieces += escapes.decode(draft, start, child.start_byte)
            pieces.append((MASK, *child.byte_range))
            start = child.end_byte
    return pieces + escapes.decode(draft, start, node.end_byte - 1)
