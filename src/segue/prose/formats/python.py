"""Python, parsed by tree-sitter so that newer syntax than the running interpreter's is read too."""

import re

from tree_sitter import Node

from segue.prose import code
from segue.prose.builder import ProseBuilder
from segue.prose.code.contexts import alike, only
from segue.prose.code.syntax import Context, Split
from segue.prose.dependents.uses import Use

_CODING = re.compile(r"(?:[ \t\f\r]*+(?:#.*+)?\n)??[ \t\f]*+#.*?coding[:=][ \t]*+([-\w.]++)")
_COMMENT_RUN = re.compile(r"^[ \t]*+#.*+(?:\s++#.*+)++", re.MULTILINE)


def _statement(_builder: ProseBuilder, node: Node, context: Context) -> Split:
    docstring = node.children[0].type == "string"
    return alike(context.used(Use.DOCUMENTATION) if docstring else context)


def _choice(_builder: ProseBuilder, node: Node, context: Context) -> Split:
    """A pair may be a value to store and its label, as in Django's choices."""
    items = node.named_children
    if len(items) == 2 and items[1].type in ("string", "call") and context.use == Use.UNKNOWN:
        return only(items[0], context._replace(name="value"), context)
    return alike(context._replace(listed=True))


def _class(builder: ProseBuilder, node: Node, context: Context) -> Split:
    """An enumeration's values are looked up and stored."""
    bases = node.child_by_field_name("superclasses")
    enum = bases and "Enum" in builder.folded[slice(*bases.byte_range)]
    plain = context.used(Use.UNKNOWN)
    return only(node.children[-1], context.used(Use.EQUALLED) if enum else plain, plain)


_PYTHON = code.Syntax(
    "Python",
    "tree_sitter_python.language",
    strings="string concatenated_string",
    interpolations="interpolation",
    arguments="argument_list",
    bindings="assignment augmented_assignment keyword_argument",
    pairs="pair",
    operators="comparison_operator",
    transparent="""attribute binary_operator block boolean_operator call conditional_expression
        dictionary parenthesized_expression""",
    lists="list",
    uses={
        Use.EQUALLED: """case_pattern dict_pattern keyword_pattern set subscript.subscript
            union_pattern""",
        Use.MACHINE: "type",
    },
    gaps=((r"\{[\w.\[\]]+:(=)", "<"),),  # A format such as `{n:=^10}`.
    rules={
        "class_definition": _class,
        "expression_list": _choice,
        "expression_statement": _statement,
        "tuple": _choice,
    },
    raw="(?i)[ft]?r[ft]?['\"]",
    opaque="(?i)[ft]?[br]",
)


def read(builder: ProseBuilder) -> None:
    """Add comments, docstrings and display strings."""
    _limit_indentation(builder)
    if coding := _CODING.match(builder.folded):
        builder.ascii_only = not coding[1].lower().startswith("utf") and builder.source.isascii()
    # The grammar takes quadratic time over a run of comment lines, so each run is made one line.
    folded = _COMMENT_RUN.sub(lambda run: re.sub(r"[\r\n]", " ", run[0]), builder.folded)
    code.read(builder, _PYTHON, folded)


def _limit_indentation(builder: ProseBuilder) -> None:
    """The grammar's scanner has a fixed buffer for indentation, so this comes before parsing."""
    widths: list[int] = []
    for indent in re.finditer(r"(?m)^[ \t]*+(?=\S)", builder.folded):
        while widths and widths[-1] >= len(indent[0]):
            widths.pop()
        widths.append(len(indent[0]))
        builder.limit_depth(len(widths) - 1, indent.start())
