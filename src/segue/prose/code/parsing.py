"""Loads a language's grammar when a file needs it, and parses within a bound on time."""

import re
import time
from collections.abc import Iterator
from functools import partial
from importlib import import_module

from tree_sitter import Language, Node, Parser, Tree

from segue.prose.builder import ProseBuilder
from segue.prose.code.syntax import Syntax
from segue.prose.folding import NO_BREAK, OTHER
from segue.prose.passage import Unread

_CHUNK = 4096
_REMEDY = "Correct the syntax; if it is valid and too new for Segue, exclude the file"


def tree_of(builder: ProseBuilder, syntax: Syntax, folded: str) -> Tree | None:
    """The tree of a folded text. None, with the file noted as unread, if a grammar is missing."""
    faults = []
    for path in syntax.grammars.split():
        module, function = path.split(".")
        try:
            grammar = getattr(import_module(module), function)()
        except ImportError:
            remedy = f"Run: pip install {module.replace('_', '-')}"
            builder.unread.append(Unread(1, f"the {syntax.name} grammar is not installed", remedy))
            return None
        tree = _parse(grammar, folded, syntax.lenient)
        if isinstance(tree, int) and (bridged := _without_gaps(syntax, folded)) != folded:
            tree = _parse(grammar, bridged, syntax.lenient)
        if isinstance(tree, Tree):
            return tree
        faults.append(tree)
    raise builder.error(max(faults), f"not valid {syntax.name}", _REMEDY)


def _without_gaps(syntax: Syntax, folded: str) -> str:
    for gap, stand_in in syntax.gaps:
        folded = re.sub(gap, partial(_padded, stand_in), folded)
    return folded


def _padded(stand_in: str, gap: re.Match[str]) -> str:
    start, end = gap.span(1 if gap.re.groups else 0)
    if start < 0:
        return gap[0]
    before, after = gap.string[gap.start() : start], gap.string[end : gap.end()]
    return before + stand_in.ljust(end - start) + after


def _parse(language: object, folded: str, lenient: bool) -> Tree | int:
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
        # Recovery can also take cubic time without reading. Valid code needs a tenth of the limit.
        if late := time.thread_time() > deadline:
            faults.append(offset)
        return late

    try:
        tree = Parser(Language(language)).parse(chunk, progress_callback=overdue)
    except ValueError:
        return faults[0]
    for node in _innermost_errors(tree.root_node):
        # A terminator has no node of its own, so its parent has the error.
        if not lenient or node.is_error or node.is_missing:
            # An error node opens with the statements that did parse.
            return next((child for child in node.children if not child.is_named), node).start_byte
    return faults[0] if faults else tree


def _innermost_errors(root: Node) -> Iterator[Node]:
    """In source order, except that an error node follows the errors within it."""
    pending = [(root, False)] if root.has_error else []
    while pending:
        node, searched = pending.pop()
        inner = [] if searched else [child for child in node.children if child.has_error]
        if not inner:
            yield node
        else:
            pending += [(node, True), *((child, False) for child in reversed(inner))]
