"""Kotlin."""

from tree_sitter import Node

from segue.prose import code
from segue.prose.builder import ProseBuilder
from segue.prose.code.contexts import alike, bound, use_by
from segue.prose.code.syntax import Context, Split
from segue.prose.dependents.uses import Use


def _infix(builder: ProseBuilder, node: Node, context: Context) -> Split:
    """`key to value` is an entry of a map, and `a shouldBe b` a call."""
    left, function, *_ = (child for child in node.children if not child.is_extra)
    name = builder.folded[slice(*function.byte_range)]
    if name != "to":
        return alike(context.used(use_by(name) or Use.UNKNOWN))
    key = builder.folded[max(left.start_byte, left.end_byte - 60) : left.end_byte]
    return bound(builder, key.strip('"'), function, context, keyed=True)


_KOTLIN = code.Syntax(
    "Kotlin",
    "tree_sitter_kotlin.language",
    strings="string_literal multiline_string_literal",
    interpolations="interpolation",
    comments="line_comment block_comment",
    arguments="value_arguments",
    bindings="assignment class_parameter property_declaration value_argument",
    operators="binary_expression in_expression",
    transparent="""call_expression if_expression navigation_expression parenthesized_expression
        range_test when_expression""",
    annotations="annotation file_annotation",
    uses={Use.EQUALLED: "index_expression when_entry.condition"},
    rules={"infix_expression": _infix},
    escapes="unicode",
    raw='"""',
    references=r"\[[\w.]++\](?!\()",
    gaps=(
        (r"\$\{[^{}]*+\}|(?<=[^\s{;,])(?<!->)( )\}", ";"),  # A class's body on one line.
        (r'\$\$++(?=")', ""),
        (r"(?m)^[ \t]*+(?:is [\w.<>*]++|else|[\w.]++) (if [^\n]*?) ->", ""),
        (r"(?m)^[ \t]*+(context\([^()]*+\))", ""),
    ),
    lenient=True,
)
read = code.reader(_KOTLIN)
