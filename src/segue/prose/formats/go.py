"""Go."""

from segue.prose import code
from segue.prose.dependents.uses import Use

_GO = code.Syntax(
    "Go",
    "tree_sitter_go.language",
    strings="interpreted_string_literal raw_string_literal",
    names="identifier field_identifier type_identifier package_identifier",
    arguments="argument_list",
    bindings="assignment_statement const_spec short_var_declaration var_spec",
    pairs="keyed_element",
    operators="binary_expression",
    transparent="""call_expression composite_literal expression_list literal_element
        parenthesized_expression selector_expression unary_expression""",
    lists="literal_value",
    uses={
        Use.EQUALLED: "expression_case.value index_expression.index",
        Use.MACHINE: "field_declaration import_spec",
    },
    escapes="unicode",
    raw="`",
    # A declaration's comment opens with its name.
    references=r"(?<=^ )(?:Package )?([A-Z]\w*+|(?<=Package )\w++)|\[[\w.*]++\]",
    gaps=((r"\bnew(?=\()", "xxx"),),
    lenient=True,
)
read = code.reader(_GO)
