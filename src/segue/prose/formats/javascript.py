"""JavaScript, TypeScript and JSX."""

from tree_sitter import Node

from segue.prose import code
from segue.prose.builder import ProseBuilder
from segue.prose.code.contexts import alike, only
from segue.prose.code.syntax import Context, Split
from segue.prose.dependents.uses import Use
from segue.prose.passage import ProseError
from segue.prose.readers.display import is_shown


def _attribute(builder: ProseBuilder, node: Node, context: Context) -> Split:
    name = builder.folded[node.start_byte : node.start_byte + 40].partition("=")[0]
    return alike(context.used(Use.SHOWN if is_shown(name) else Use.MACHINE))


def _arrow(_builder: ProseBuilder, node: Node, context: Context) -> Split:
    result = context.used(Use.SHOWN if context.use == Use.SHOWN else Use.UNKNOWN)
    return only(node.children[-1], result, context.used(Use.UNKNOWN))


def _call(_builder: ProseBuilder, node: Node, context: Context) -> Split:
    """A tagged template is in some other language: CSS, SQL, GraphQL."""
    last = node.children[-1]
    if last.type == "template_string":
        return only(last, context.used(Use.MACHINE), context)
    return alike(context)


_JAVASCRIPT = code.Syntax(
    "JavaScript",
    # Type annotations are common under a JavaScript extension.
    "tree_sitter_javascript.language tree_sitter_typescript.language_tsx",
    strings="string template_string regex",
    interpolations="template_substitution",
    names="identifier property_identifier type_identifier shorthand_property_identifier",
    arguments="arguments",
    bindings="""assignment_expression augmented_assignment_expression field_definition
        public_field_definition variable_declarator""",
    pairs="pair",
    operators="binary_expression",
    transparent="""as_expression jsx_expression member_expression new_expression object
        parenthesized_expression satisfies_expression ternary_expression""",
    lists="array",
    uses={
        Use.SHOWN: "jsx_element",
        Use.EQUALLED: "subscript_expression.index switch_case.value",
        Use.MACHINE: """computed_property_name enum_assignment export_statement.source
            import_statement literal_type method_definition.name module pair_pattern
            property_signature template_literal_type""",
    },
    rules={"arrow_function": _arrow, "call_expression": _call, "jsx_attribute": _attribute},
    raw="/",
    gaps=(
        (r"\busing\b(?![ \t]++(?!(?:in|instanceof|of|as)\b)[\w$])", "xxxxx"),
        (r"(?<=export )type(?= \*)|(?<=import )(?:defer|source)(?= [*\w]+ (?:as|from)\b)", ""),
        (r"(?<=[<,\s])(?:in out|in|out)(?= [A-Z]\w*+(?:[,>]| extends| =))", ""),
        (r"(?<=['\"] )(?:with|assert) ?\{[^{}]*+\}", ""),
        (r"\b(?:accessor|abstract(?= override))(?= [#\w])", ""),
        (r"(?<!await )\bimport\(['\"][^()\n]*+\)", "x"),
        (r"default function(?= ?[(<])", "function x"),
        (r"(?<=\()\{[\w\s,]*+\}(?=:)", "x"),
        (r"(?<=\()(?:any|boolean|number|object|string|symbol)(?=\) ?=>)", "x"),
        (r"(?<=keyof )readonly\b", ""),
        (r"(?<=  )global(?= \{)", ""),
        (r"&", "|"),  # Bare, in JSX text.
    ),
)
_DIALECTS = {
    "JavaScript": _JAVASCRIPT,
    "TypeScript": _JAVASCRIPT._replace(
        name="TypeScript", grammars="tree_sitter_typescript.language_typescript"
    ),
    "TSX": _JAVASCRIPT._replace(name="TSX", grammars="tree_sitter_typescript.language_tsx"),
}


def read(builder: ProseBuilder, dialect: str = "JavaScript") -> None:
    """Add comments, JSX text and display strings."""
    try:
        code.read(builder, _DIALECTS[dialect])
    except ProseError:
        if "@flow" not in builder.folded[:2000]:
            raise
        builder.pass_over(0, len(builder.source), "Flow's types are not read")
