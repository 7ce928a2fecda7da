"""Java."""

from segue.prose import code
from segue.prose.dependents.uses import Use

_JAVA = code.Syntax(
    "Java",
    "tree_sitter_java.language",
    strings="string_literal",
    names="identifier type_identifier",
    comments="line_comment block_comment",
    arguments="annotation_argument_list argument_list",
    bindings="assignment_expression element_value_pair variable_declarator",
    operators="binary_expression",
    transparent="""array_creation_expression cast_expression field_access method_invocation
        object_creation_expression parenthesized_expression ternary_expression""",
    lists="array_initializer",
    annotations="annotation annotation_type_element_declaration",
    uses={Use.EQUALLED: "array_access.index switch_label"},
    escapes="unicode",
    gaps=(
        (r"(?<=import )module(?= \w)", ""),
        (r"(?<=[;}])\s++(super|this)(?=\()", "x"),  # After other statements of a constructor.
        (r"@\w++(?= ?\.\.\.)", ""),
        (r"(?<= _)(?:, [\w.]++ _)++(?= ->)", ""),
        (r"(?:case|instanceof) ((?:[A-Z]\w*+\.)++)(?=[A-Z]\w*+\()", ""),
    ),
)
read = code.reader(_JAVA)
