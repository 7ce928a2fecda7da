"""Dart, and so Flutter's widgets."""

from segue.prose import code
from segue.prose.dependents.uses import Use

_DART = code.Syntax(
    "Dart",
    "tree_sitter_dart.language",
    strings="string_literal",
    interpolations="template_substitution",
    names="identifier type_identifier",
    comments="comment documentation_comment",
    arguments="arguments",
    bindings="""assignment_expression initialized_identifier initialized_variable_definition
        named_argument static_final_declaration""",
    pairs="pair",
    transparent="""additive_expression argument argument_part conditional_expression
        if_null_expression parenthesized_expression selector set_or_map_literal
        unconditional_assignable_selector""",
    lists="list_literal",
    annotations="annotation",
    uses={
        Use.EQUALLED: "constant_pattern equality_expression index_selector",
        Use.MACHINE: "part_of_directive uri",
    },
    raw="r",
    opaque="r",
    references=r"\[[\w.]++\](?!\()",
)
read = code.reader(_DART)
