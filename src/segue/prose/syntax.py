"""What the source-code formats share: walking a tree-sitter tree, and judging string literals.

Each node is given a use, handed down from its parent: "shown" (passed to a function or stored
under a name that displays it), "compared", "machine" (a key, a path, a query) or "unknown".
"""

import re
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from tree_sitter import Language, Node, Parser, Tree

from segue.prose import display, lines
from segue.prose.draft import Draft
from segue.prose.folding import NO_BREAK, OTHER
from segue.prose.parsed import Escape, ProseError
from segue.prose.passage import Kind
from segue.prose.pieces import Piece
from segue.prose.words import words

Use = Literal["shown", "compared", "machine", "unknown"]

_SHOWING = words(
    """abort alert confirm critical debug echo error exception exit fail flash info log message
    notify print success toast warn warning""",
    "showing",
)
_COMPARING = words(
    """contains count deepequal deepstrictequal endswith equal equals exclude fullmatch groupby has
    includes index indexof isequal isin lastindexof literal localecompare match partition regexp
    removeprefix removesuffix replace replaceall search sort_values split startswith strictequal sub
    test"""
)
_ASSERTION_OR_LOOKUP = re.compile(
    r"""(?:^|\.)(?: assert | expect | raises | to[A-Z](?!tring) | \w*By[A-Z]
                  | filter | find | where | get_(?:or|object|list)_ | objects\.a?get$ )[^.]*$""",
    re.VERBOSE,
)
# A translator's argument is the key to a catalogue.
_KEYING = words(
    """_ __ _l $t t tr translate n_ compile define delete emit eval exec execute executemany fetch
    get getattr getitem hasattr import map on open path pop popen query queryselector
    queryselectorall raw require run set setattr setdefault setitem spawn symbol system"""
)
_KEYING_FAMILY = re.compile(r"gettext|hash|crypt|^(?:sha\d|md5)")
_ASKING = ("input", "prompt", "question")
_MACHINE_WORDS = ("class", "classes", "cls", "id", "key", "style", "sql")
_MACHINE_NAMES = ("classname", "defaultmessage")
_CHUNK = 4096
_BRACKETS = {"(": 1, "[": 1, "{": 1, "${": 1, ")": -1, "]": -1, "}": -1}


class Context(NamedTuple):
    """How a node's value is used, the language that an enclosing key stands for, and its name."""

    use: Use = "unknown"
    language: str | None = None
    name: str = ""
    keyed: bool = False
    asks: bool = False
    """Whether it is a prompt, which may spell out the answers that the program compares."""


Rule = Callable[[Node, str | None, Context], Context]
"""Gives the context of a child, from its parent, its field name and the parent's context."""


def parse(language: object, folded: str) -> Tree | int:
    """The tree of a folded text, or the offset of its fault."""
    source = folded.replace(OTHER, "x").replace(NO_BREAK, " ").encode()
    faults: list[int] = []
    allowance = 50 * (len(source) + 10 * _CHUNK)
    deadline = time.thread_time() + 1 + len(source) / 50_000

    def chunk(offset: int, _point: object) -> bytes:
        # Recovery from errors can reread the rest of the file at every token. Cut that short.
        nonlocal allowance
        allowance -= _CHUNK
        if allowance < 0:
            faults.append(offset)
            return b""
        return source[offset : offset + _CHUNK]

    def overdue(offset: int, _has_error: bool) -> bool:
        # It can also take cubic time without reading. Valid code needs a tenth of this at most.
        if late := time.thread_time() > deadline:
            faults.append(offset)
        return late

    try:
        tree = Parser(Language(language)).parse(chunk, progress_callback=overdue)
    except ValueError:
        return faults[0]
    node = tree.root_node
    if not node.has_error:
        return faults[0] if faults else tree
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    # An error node opens with the statements that did parse.
    return next((child for child in node.children if not child.is_named), node).start_byte


def walk(draft: Draft, tree: Tree, rules: dict[str, Rule]) -> Iterator[tuple[Node, str, Context]]:
    """Every node in source order, with its type and context."""
    cursor, brackets = tree.walk(), 0
    stack: list[tuple[Node, Rule | None, Context, Context]] = []
    context = Context()
    while node := cursor.node:
        kind = node.type
        if stack:
            parent, rule, given, context = stack[-1]
            if rule:
                context = rule(parent, cursor.field_name, given)
        if kind in _BRACKETS:
            brackets += _BRACKETS[kind]
            draft.limit_depth(brackets, node.start_byte)
        yield node, kind, context
        if cursor.goto_first_child():
            plain = Context("unknown", context.language)
            stack.append((node, rules.get(kind), context, plain))
            continue
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return
            stack.pop()


def fault(draft: Draft, at: int, language: str) -> ProseError:
    """The error for the place where the grammar gave up."""
    remedy = "Correct the syntax; if it is valid and too new for Segue, exclude the file"
    return draft.error(at, f"not valid {language}", remedy)


def inherit(_parent: Node, _field: str | None, context: Context) -> Context:
    """The rule of brackets and the like."""
    return context


def always(use: Use, *fields: str) -> Rule:
    """The rule that gives one use to the named fields, or to all, and inherits otherwise."""
    return lambda _parent, field, context: (
        Context(use, context.language) if not fields or field in fields else context
    )


def name_of(draft: Draft, node: Node, field: str) -> str:
    """The end of a field's text: enough to hold the last name in it."""
    child = node.child_by_field_name(field)
    if not child:
        return ""
    return draft.folded[max(child.start_byte, child.end_byte - 60) : child.end_byte].strip("\"'")


def naming(draft: Draft, name: str, value: str, keyed: bool = False) -> Rule:
    """The rule of a pair, an assignment or a keyword argument."""

    def rule(parent: Node, field: str | None, context: Context) -> Context:
        if field != value:
            return Context("machine", context.language)
        key = name_of(draft, parent, name)
        language = context.language or (None if draft.language else display.key_language(key))
        if context.use == "compared":
            return context
        if key == "where":
            return Context("compared", language)
        if display.last_word(key) in _MACHINE_WORDS or key.lower().endswith(_MACHINE_NAMES):
            return Context("machine", language)
        in_locale = keyed and bool(language or draft.language)
        use: Use = "shown" if in_locale or display.is_shown(key) else "unknown"
        return Context(use, language, key, keyed)

    return rule


def calling(draft: Draft, callee: str) -> Rule:
    """The rule of a call."""

    def rule(parent: Node, field: str | None, context: Context) -> Context:
        path = name_of(draft, parent, callee)
        name = path.rpartition(".")[2]
        if field != "arguments":
            # As in "...".format(x), whose text is used as the result is. Bytes may be ASCII only.
            return Context("machine") if name == "encode" else context
        use: Use = "unknown"
        if name.lower() in _COMPARING or _ASSERTION_OR_LOOKUP.search(path):
            use = "compared"
        elif name.lower() in _KEYING or _KEYING_FAMILY.search(name.lower()):
            use = "machine"
        elif display.last_word(name) in _SHOWING or name in _ASKING:
            use = "shown"
        return Context(use, context.language, asks=name in _ASKING)

    return rule


class Strings:
    """Collects a file's string literals, to judge each knowing which ones the file compares."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._found: list[tuple[list[Piece], str, Context, Escape | None]] = []
        self._compared: set[object] = set()
        self._compared_names: set[str] = set()

    def note_name(self, node: Node, context: Context) -> str:
        """An identifier's text. If it is compared, so are the strings that it is bound to."""
        folded, (start, end) = self._draft.folded, node.byte_range
        name = folded[start:end]
        whole = not folded.startswith((".", "?.", "("), end)
        if context.use == "compared" and whole and (folded[start - 1] != "." or name.isupper()):
            self._compared_names.add(name)
        return name

    def add(self, pieces: list[Piece], context: Context, escape: Escape | None) -> None:
        """Note a literal."""
        text = display.wording(pieces)
        if context.use in ("shown", "unknown"):
            self._found.append((pieces, text, context, escape))
            return
        self._draft.masked += 1
        self._compared.add(text)
        if context.use == "compared":
            self._compared.update([text.lower()], pairwise(re.findall(r"\w+", text.lower())))

    def finish(self) -> None:
        """Add the literals that are, or may be, prose."""
        self._draft.role = "string"
        for pieces, text, context, escape in self._found:
            kind = self._kind(text, context)
            if not kind:
                self._draft.masked += 1
            elif "\n" in text:
                content = lines.broken(pieces)
                lines.add_paragraphs(self._draft, content, kind, context.language, escape)
            else:
                self._draft.add(pieces, kind, context.language, escape)

    def _kind(self, text: str, context: Context) -> Kind | None:
        shape, shown = display.shape(text), context.use == "shown"
        in_locale = shown and bool(context.language or self._draft.language)
        if shape == "code":
            return None
        if shape == "word" and not (shown and text[:1].isupper()):
            named = display.is_for_machines(context.name)
            return "literal" if in_locale and text.isalpha() and not named else None
        terms = re.findall(r"\w+", text.lower())
        # A constant is compared by its name. A key such as `message` is also that of other values.
        constant = context.name.isupper() or not context.keyed
        by_name = constant and context.name in self._compared_names
        if by_name or text in self._compared or not self._compared.isdisjoint(pairwise(terms)):
            return "literal"
        if context.asks and not self._compared.isdisjoint(terms):
            return "literal"
        if in_locale:
            return "label"
        if display.is_for_machines(context.name):
            return "literal"
        return "text" if shape == "sentence" or (shown and shape == "phrase") else "literal"
