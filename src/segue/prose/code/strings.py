"""Finds the text of string literals, and judges which of them are prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from segue.prose.builder import ProseBuilder
from segue.prose.code import comments
from segue.prose.code.contexts import use_by
from segue.prose.code.syntax import Context, Syntax
from segue.prose.dependents.uses import Use
from segue.prose.folding import blank
from segue.prose.passage import MASK, Kind
from segue.prose.pieces import Piece
from segue.prose.readers import display, escapes, lines
from segue.prose.words import words

_QUOTE = r"""(?P<quote>\"\"\"|'''|["'`])"""
# Some languages join adjacent literals, so an ordinary one is scanned to its closing quote.
_PART = re.compile(
    rf"""(?s)[a-zA-Z$]*+{_QUOTE}(?P<text>(?:[^\\"'`]++|\\.|(?!(?P=quote)).)*+)(?P=quote)"""
)
_RAW = re.compile(r"""(?s)[a-zA-Z$@]*+(?P<quote>"{3,}+(?=.{3})|'''|["'`/])(?P<text>.*)(?P=quote)""")
_HEREDOC = re.compile(r"(?s)<<<[^\n]*+\n(?P<text>.*?)\r?\n[ \t]*+\w++$")
_METHOD = re.compile(r"\s*+\??\.(\w++)")
_TRIED_IN_TURN = re.compile(r"(?i)\??\.(?:some|every|any|includes|contains|indexof|has|stream)\b")
_LOOP = re.compile(r"\b(?:in|of) \(?$|\bforeach ?\(\$?$")
_ONLY_SHOWN = re.compile(r"[a-z]Text$|(?i:placeholder|tooltip|contentDescription)$")
_LONG = 400
"""A longer line that nothing displays is left as typed, since a schema often prescribes it."""
_CONTENT = words("answer body content", "content")
_BYTES = ("encode", "getBytes", "toByteArray")


class _Literal(NamedTuple):
    pieces: list[Piece]
    text: str
    context: Context
    raw: bool


class Strings:
    """Collects a file's string literals, and judges them once all its comparisons are known."""

    def __init__(self, builder: ProseBuilder, syntax: Syntax) -> None:
        self._builder, self._syntax = builder, syntax
        self._escape = escapes.style(builder, syntax.escapes)
        self._raw, self._opaque = re.compile(syntax.raw), re.compile(syntax.opaque)
        self._interpolations = syntax.interpolations.split()
        self._comments = syntax.comments.split()
        self._found: list[_Literal] = []
        self._joined: set[int] = set()
        """Nodes that were read as parts of a longer literal."""
        self._compared_names: set[str] = set()
        self._tried_names: set[str] = set()
        """The names of lists that the code searches or loops over."""

    def note_name(self, node: Node, context: Context) -> str:
        """An identifier's text. If it is compared, so are the strings that it is bound to."""
        folded, (start, end) = self._builder.folded, node.byte_range
        name = folded[start:end]
        if context.use >= Use.EQUALLED:
            whole = not folded.startswith((".", "?.", "(", "->", "::"), end)
            if whole and (folded[start - 1] not in ".>" or name.isupper()):
                self._compared_names.add(name)
        if _TRIED_IN_TURN.match(folded, end) or (
            name.isupper() and _LOOP.search(folded, max(start - 12, 0), start)
        ):
            self._tried_names.add(name)
        return name

    def add(self, node: Node, context: Context) -> None:
        """Note a literal."""
        builder = self._builder
        if node.id in self._joined:
            return
        parts = list(self._parts(node))
        opaque = any(self._opaque.match(builder.folded, start) for start, _, _ in parts)
        raw = any(is_raw for _, is_raw, _ in parts)
        pieces = [piece for _, _, content in parts for piece in content]
        text, context = display.wording(pieces), self._by_own_syntax(node, context)
        readable = context.use == Use.DOCUMENTATION and raw and not builder.ascii_only
        if context.use >= Use.MACHINE or (opaque and not readable):
            builder.masked += 1
            builder.matchers.add(text, context.use)
        else:
            self._found.append(_Literal(pieces, text, context, raw))

    def finish(self, names: set[str]) -> None:
        """Add the literals that are, or may be, prose. `names` are the file's identifiers."""
        builder = self._builder
        for literal in self._found:
            pieces, text, context, raw = literal
            escape = None if raw else self._escape
            if context.use == Use.DOCUMENTATION:
                comments.add_documentation(builder, lines.broken(pieces), names, escape)
                continue
            builder.prompting = context.asks or display.is_prompt(context.name, text)
            kind = None if raw and builder.ascii_only else self._kind(literal)
            builder.role = "display" if self._in_locale(context) else "string"
            if not kind:
                builder.masked += 1
            elif "\n" in text:
                lines.add_paragraphs(builder, lines.broken(pieces), kind, context.language, escape)
            else:
                builder.add(pieces, kind, context.language, escape)
        builder.prompting = False

    def _parts(self, node: Node) -> Iterator[tuple[int, bool, list[Piece]]]:
        """For each of the adjacent literals in a node: its start, whether it is raw, its text."""
        builder, (start, end) = self._builder, node.byte_range
        holes, remarks = [], []
        pending = node.named_children[::-1]
        while pending:
            child = pending.pop()
            if child.type in self._interpolations:
                holes.append(child.byte_range)
            elif child.type in self._comments:
                remarks.append(child.byte_range)
            else:
                self._joined.add(child.id)
                pending += child.named_children[::-1]
        hidden = sorted((first - start, last - start, " ") for first, last in holes + remarks)
        text, at = blank(builder.folded[start:end], hidden), 0
        holes.reverse()
        while at < len(text):
            raw = bool(self._raw.match(text, at))
            found = _HEREDOC.match(text, at) or (_RAW if raw else _PART).match(text, at)
            if not found:
                return
            first, last = (start + offset for offset in found.span("text"))
            yield start + at, raw, self._content(first, last, holes, raw)
            at = found.end()
            while text[at : at + 1] in (" ", "\t", "\r", "\n", "\\"):
                at += 1

    def _content(
        self, start: int, end: int, holes: list[tuple[int, int]], raw: bool
    ) -> list[Piece]:
        """The pieces of a range. Takes the interpolations within it off the end of `holes`."""
        builder, pieces = self._builder, []
        while True:
            stop = min(holes[-1][0], end) if holes else end
            plain = [builder.piece(start, stop)]
            pieces += plain if raw else escapes.decode(builder, start, stop, self._syntax.escapes)
            if stop == end:
                return pieces
            start = holes.pop()[1]
            pieces.append((MASK, stop, start))

    def _by_own_syntax(self, node: Node, context: Context) -> Context:
        """The context of a pattern, or of a literal whose method is called: `"a".equals(b)`."""
        if node.type == "regex":
            return context.used(Use.SOUGHT)
        method = _METHOD.match(self._builder.folded, node.end_byte)
        if not method or context.use == Use.DOCUMENTATION:
            return context
        if method[1] in _BYTES:
            return context.used(Use.MACHINE)
        use = use_by(method[1])
        if use == Use.TRANSLATED:
            return context.used(use)
        compares = use and use >= Use.EQUALLED and not method[1].startswith(("repl", "to"))
        return context.used(Use.EQUALLED) if compares else context

    def _kind(self, literal: _Literal) -> Kind | None:
        _, text, context, raw = literal
        shape, shown = display.shape(text), context.use == Use.SHOWN
        in_locale = self._in_locale(context)
        if shape == "code" or (raw and shape != "sentence") or (context.annotation and not shown):
            return None
        if context.use == Use.TRANSLATED:
            return "key" if shape != "word" or text.istitle() else None
        if shape == "word" and not (shown and text[:1].isupper()):
            named = display.is_for_machines(context.name)
            return "literal" if in_locale and text.isalpha() and not named else None
        if self._is_looked_up(literal):
            return "key"
        if in_locale:
            return "label"
        if display.is_for_machines(context.name):
            return display.uncertain(text, named=True)
        content = shown or self._builder.prompting or display.last_word(context.name) in _CONTENT
        if not content and len(text) > _LONG and "\n" not in text:
            return "key"
        if raw or context.annotation:
            return "literal"
        if shape == "sentence" or (shown and shape == "phrase"):
            return "text"
        # Code may find a column or a tab by its one-word `title` or `label`, so those are literals.
        if shown and text.istitle() and (not context.name or _ONLY_SHOWN.search(context.name)):
            return "label"
        return "literal" if shown else display.uncertain(text)

    def _in_locale(self, context: Context) -> bool:
        language = context.language or self._builder.language
        return context.use == Use.SHOWN and context.keyed and bool(language)

    def _is_looked_up(self, literal: _Literal) -> bool:
        context = literal.context
        # A constant's name identifies its value. A key such as `message` is shared by many values.
        constant = context.name.isupper() or not context.keyed
        return (
            (constant and context.name in self._compared_names)
            or (context.listed and context.name in self._tried_names)
            or literal.text in self._builder.matchers.texts
        )
