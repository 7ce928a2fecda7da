"""C#."""

from segue.prose import code
from segue.prose.dependents.uses import Use

_CSHARP = code.Syntax(
    "C#",
    "tree_sitter_c_sharp.language",
    strings="""interpolated_string_expression raw_string_literal string_literal
        verbatim_string_literal""",
    interpolations="interpolation",
    comments="comment documentation_comment",
    arguments="argument_list attribute_argument_list",
    bindings="""argument assignment_expression attribute_argument parameter property_declaration
        variable_declarator""",
    operators="binary_expression",
    transparent="""array_creation_expression cast_expression collection_element
        conditional_expression expression_element implicit_array_creation_expression
        invocation_expression member_access_expression object_creation_expression
        parenthesized_expression""",
    lists="collection_expression initializer_expression",
    annotations="attribute global_attribute",
    uses={
        Use.EQUALLED: "bracketed_argument_list constant_pattern element_binding_expression",
        Use.MACHINE: "preproc_line preproc_pragma",
    },
    escapes="unicode",
    raw=r'\$?@|\$*+"""',
    gaps=((r"\basync(?=\s*+[-+=;,.)?])", "x"),),
)
read = code.reader(_CSHARP)
