"""PHP: its code, the arrays of a locale, and the HTML around its tags."""

import re

from tree_sitter import Tree

from segue.prose import code
from segue.prose.builder import ProseBuilder
from segue.prose.dependents.uses import Use
from segue.prose.formats import html

_PHP = code.Syntax(
    "PHP",
    "tree_sitter_php.language_php",
    strings="encapsed_string heredoc nowdoc string",
    interpolations="""dynamic_variable_name member_access_expression member_call_expression
        nullsafe_member_access_expression nullsafe_member_call_expression scoped_call_expression
        scoped_property_access_expression subscript_expression variable_name""",
    names="name",
    arguments="arguments",
    bindings="""argument assignment_expression augmented_assignment_expression const_element
        property_element simple_parameter""",
    pairs="array_element_initializer",
    operators="binary_expression",
    transparent="""class_constant_access_expression conditional_expression function_call_expression
        parenthesized_expression sequence_expression variable_name""",
    lists="array_creation_expression",
    annotations="attribute_list",
    uses={
        Use.SHOWN: "echo_statement exit_statement print_intrinsic",
        Use.EQUALLED: "case_statement.value enum_case match_condition_list subscript_expression",
        Use.MACHINE: """include_expression include_once_expression require_expression
            require_once_expression""",
    },
    escapes="php",
    raw="<<< *'",
    opaque="""(?i)b['"]|<<< *['"]?(?:[DHS]QL|JSON|XML|YA?ML|JS|JAVASCRIPT|CSS|PHP|REGEX)""",
    references=r"(?<=@return )\??([A-Z]\w*+)",
    gaps=(
        (r"<\?(?=xml\b)", ""),
        (r"\benum(?=\()", "x"),
        (r"(?is)(?<=__halt_compiler\(\);).*", ""),
        (r"\$\w++(\{\$?\w++\})", ""),  # A string's character, before PHP 8.
    ),
)
read_statements = code.reader(_PHP._replace(grammars="tree_sitter_php.language_php_only"))
"""Reads code that has no opening tag."""
_TAG = re.compile(r"<\?(?:=|php\s++(?:echo|print)\b)")


def read(builder: ProseBuilder) -> None:
    """Add comments, display strings, and the text outside PHP's tags."""
    tree = code.read(builder, _PHP)
    outside = _outside(builder, tree) if tree else []
    if not any(builder.folded[start:end].strip() for start, end in outside):
        return
    ends = [0, *(end for _, end in outside)]
    starts = [*(start for start, _ in outside), len(builder.folded)]
    tags = [
        html.TemplateTag(start, end, bool(_TAG.match(builder.folded, start)))
        for start, end in zip(ends, starts, strict=True)
        if start < end
    ]
    html.read_around(builder, tags)


def _outside(builder: ProseBuilder, tree: Tree) -> list[tuple[int, int]]:
    """The ranges between PHP's tags. The tree tells a tag from the same signs in a string."""
    found, start = [], 0
    for sign in re.finditer(r"<\?|\?>", builder.folded):
        node = tree.root_node.descendant_for_byte_range(*sign.span())
        if node and node.type == "php_tag":
            found.append((start, sign.start()))
            start = len(builder.folded)
        elif node and node.type in ("php_end_tag", "?>"):
            start = sign.end()
    found.append((start, len(builder.folded)))
    return [(start, end) for start, end in found if start < end]
