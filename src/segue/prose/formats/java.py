"""Java."""

from segue.prose import code
from segue.prose.draft import Draft

_JAVA = code.Syntax(
    "Java",
    "tree_sitter_java.language",
    strings="string_literal",
    names="identifier type_identifier",
    comments="line_comment block_comment",
    arguments="argument_list",
    bindings="assignment_expression element_value_pair variable_declarator",
    operators="binary_expression",
    transparent="""array_creation_expression cast_expression field_access method_invocation
        object_creation_expression parenthesized_expression ternary_expression""",
    lists="array_initializer",
    annotations="annotation annotation_type_element_declaration",
    uses={"compared": "switch_label"},
    escapes="unicode",
)


def read(draft: Draft) -> None:
    """Add comments and display strings."""
    code.read(draft, _JAVA)
