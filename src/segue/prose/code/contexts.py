"""Walks a syntax tree, and gives each node a context that says what its value is used for."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from tree_sitter import Node, Tree

from segue.prose.builder import ProseBuilder
from segue.prose.code.syntax import Context, Rule, Split, Syntax
from segue.prose.dependents import calls
from segue.prose.dependents.uses import Use
from segue.prose.readers import display
from segue.prose.words import words

# Functions, by the last word of their name.
_SHOWING = words(
    """abort alert confirm critical debug dialog die echo erro error errorf exception exit fail
    fatal fatalf fatalln flash info log message notify panic print printf println snackbar success
    text toast warn warning""",
    "showing",
)
# Functions, by their whole name in lower case and without underscores.
_KEYING = words(
    """addclass config define delete emit eval exec execute executemany fetch get getattr getitem
    hasattr hasclass import map on open path pop popen prepare raw removeclass require route run set
    setattr setdefault setitem spawn symbol system toggleclass view"""
)
_PASSING_ON = words(
    "array arrayof aslist concat format listof mapof mutablelistof of setof sprintf"
)
_TRANSLATING = words("_ __ _e _l _n _x $t $tc n_ t tr trans trans_choice translate")
_ASKING = words("input prompt question readline showinputdialog")
# Functions, by the end of the dotted path that they are called by.
_FOR_MACHINES = re.compile(
    r"(?i)(?:hash|crypt|query|prepare|select(?:or|raw)|[hs]ql)[^.]*$|(?:^|\.)(?:sha\d|md5)[^.]*$"
    r"|(?:sql|query|hql|classlist)\w*\.\w+$"
)
_REPORTS = re.compile(r"(?:\berrors\.New|\bLog\.[deivw]|Console\.Write\w*|MessageBox\.Show)$")
_CALLEE = re.compile(r"(?<![\w$.])([\w$.]++)(?:<[\w\s,.?<>\[\]]*>)?\s*+$")
_ACCESS = re.compile(r"\??->|::|[?!]++\.|\\")

_MACHINE_WORDS = ("class", "classes", "cls", "id", "key", "style", "sql", "hql", "jpql")
_MACHINE_NAMES = ("classname", "defaultmessage")
_SIGNS = ("=", ":=", "+=", ".=", "??=", "=>", ":", "label")
_COMPARISONS = ("==", "===", "!=", "!==", "<>", "<", ">", "<=", ">=", "is", "is not")
_BRACKETS = {"(": 1, "[": 1, "{": 1, "${": 1, "#[": 1, ")": -1, "]": -1, "}": -1}


def walk(builder: ProseBuilder, tree: Tree, syntax: Syntax) -> Iterator[tuple[Node, str, Context]]:
    """Every node in source order, with its type and context."""
    cursor, brackets, rules = tree.walk(), 0, _rules(syntax)
    stack = [Split(Context(), Context())]
    while node := cursor.node:
        kind, (inside, outside, start, end) = node.type, stack[-1]
        context = inside if end and start <= node.start_byte < end else outside
        if kind in _BRACKETS:
            brackets += _BRACKETS[kind]
            builder.limit_depth(brackets, node.start_byte)
        yield node, kind, context
        if cursor.goto_first_child():
            if rule := rules.get(kind):
                stack.append(rule(builder, node, context))
            else:
                stack.append(_unknown(context.language, context.annotation))
            continue
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return
            stack.pop()


def alike(context: Context) -> Split:
    """One context for all children."""
    return Split(context, context)


def only(child: Node, inside: Context, outside: Context) -> Split:
    """One context for a child, and another for its siblings."""
    return Split(inside, outside, *child.byte_range)


@lru_cache(maxsize=4096)  # Saves about 3% of the time to read code.
def use_by(path: str) -> Use | None:
    """What a function does with its arguments. None if it passes them on, as `format` does."""
    name = path.rpartition(".")[2]
    plain = calls.plain_name(path)
    if name in _TRANSLATING or "gettext" in name or name in ("esc_html__", "esc_html_e"):
        return Use.TRANSLATED
    if use := calls.possible_use(path):
        return use
    if plain in _KEYING or _FOR_MACHINES.search(path):
        return Use.MACHINE
    if display.last_word(name) in _SHOWING or plain in _ASKING or _REPORTS.search(path):
        return Use.SHOWN
    return None if plain in _PASSING_ON else Use.UNKNOWN


@lru_cache(maxsize=256)  # Saves about 2% of the time to read code.
def _unknown(language: str | None, annotation: bool) -> Split:
    return alike(Context(Use.UNKNOWN, language, annotation))


def _rules(syntax: Syntax) -> dict[str, Rule]:
    columns: list[tuple[str, Rule]] = [
        (syntax.transparent, lambda _builder, _node, context: alike(context)),
        (syntax.lists, lambda _builder, _node, context: alike(context._replace(listed=True))),
        (syntax.annotations, lambda _builder, _node, _context: alike(Context(annotation=True))),
        (syntax.arguments, _arguments),
        (syntax.bindings, _binding),
        (syntax.pairs, partial(_binding, keyed=True)),
        (syntax.operators, _operator),
    ]
    rules = {kind: rule for kinds, rule in columns for kind in kinds.split()}
    for use, selectors in syntax.uses.items():
        for selector in selectors.split():
            kind, _, field = selector.partition(".")
            rules[kind] = partial(_fixed, use, field)
    return rules | dict(syntax.rules)


def _fixed(use: Use, field: str, _builder: ProseBuilder, node: Node, context: Context) -> Split:
    if not field:
        return alike(context.used(use))
    if chosen := node.children_by_field_name(field):
        return Split(context.used(use), context, chosen[0].start_byte, chosen[-1].end_byte)
    return alike(context)


def _operator(builder: ProseBuilder, node: Node, context: Context) -> Split:
    left, sign, *_ = (child for child in node.children if not child.is_extra)
    text = builder.folded[slice(*sign.byte_range)] if not sign.is_named else ""
    if text in ("in", "not in", "!in"):
        return only(left, context.used(Use.SOUGHT), context.used(Use.EQUALLED))
    return alike(context.used(Use.EQUALLED) if text in _COMPARISONS else context)


def _arguments(builder: ProseBuilder, node: Node, context: Context) -> Split:
    before = builder.folded[max(node.start_byte - 80, 0) : node.start_byte]
    callee = _CALLEE.search(_ACCESS.sub(".", before))
    path = callee[1] if callee else ""
    if context.annotation:
        return alike(context.used(Use.SHOWN if display.is_shown(path) else Use.UNKNOWN))
    if not (use := use_by(path)):
        return alike(context)
    return alike(Context(use, context.language, asks=path.rpartition(".")[2].lower() in _ASKING))


def _binding(builder: ProseBuilder, node: Node, context: Context, keyed: bool = False) -> Split:
    signs = [child for child in node.children if child.type in _SIGNS]
    if not signs:
        return alike(context)
    return bound(builder, _name_in(builder, node), signs[-1], context, keyed)


def bound(builder: ProseBuilder, name: str, sign: Node, context: Context, keyed: bool) -> Split:
    """The contexts on either side of the sign that gives a value a name."""
    language = context.language or (None if builder.language else display.key_language(name))
    keyed |= name.endswith("]") and bool(builder.language)  # As in `$lang["key"] = "Text"`.
    in_locale = keyed and bool(language or builder.language)
    use = Use.SHOWN if in_locale or display.is_shown(name) else Use.UNKNOWN
    if display.last_word(name) in _MACHINE_WORDS or name.lower().endswith(_MACHINE_NAMES):
        use = Use.MACHINE
    if context.use >= Use.EQUALLED:
        use = context.use
    elif name == "where":
        use = Use.EQUALLED
    value = Context(use, language, context.annotation, name, keyed)
    return Split(context.used(Use.MACHINE), value, 0, sign.end_byte)


def _name_in(builder: ProseBuilder, node: Node) -> str:
    """The last 60 characters of what is assigned to, which are enough to hold its last name."""
    fields = map(node.child_by_field_name, ("name", "left", "key", "property"))
    unmodified = (child for child in node.named_children if "modifier" not in child.type)
    named = next(filter(None, fields), None) or next(unmodified, node)
    if named.type in ("variable_declaration", "label"):  # The name comes with a colon or a type.
        named = named.children[0]
    return builder.folded[max(named.start_byte, named.end_byte - 60) : named.end_byte].strip("\"'$")
