"""Markdown and MDX, parsed by pulldown-cmark once `dialects` has hidden what is not CommonMark."""

import re
from typing import Any

import pyromark
from pyromark import Options

from segue.prose.builder import ProseBuilder
from segue.prose.folding import OTHER
from segue.prose.passage import MASK
from segue.prose.pieces import Escape
from segue.prose.readers import frontmatter
from segue.prose.readers.dialects import Dialects, Hidden
from segue.prose.readers.lines import alone
from segue.prose.readers.markup import ELEMENTS, MarkupReader, spell_entity

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_GFM
)
_STYLES = ("Emphasis", "Strong", "Strikethrough")
# Lists and tables of fields or options give their names, often with no backticks.
_NAME = r"\**+([a-z][a-z?]*+)\**+"
_NAME_IN_ITEM = re.compile(rf"\s*+[-+*] ++{_NAME}(?: \([^()]{{1,40}}+\))?(?::| [-?] )")
_NAME_IN_ROW = re.compile(rf"[ |]*+{_NAME} *+\|")
_EXPLICIT_ID = re.compile(r"\{(?::?[^{}#]{0,80}#[^{}]++|/\*[^{}]++)\}[\s#=-]*+$")


def read(builder: ProseBuilder, mdx: bool = False) -> None:
    """Add the prose of a Markdown file."""
    dialects = Dialects(builder, frontmatter.read(builder), mdx)
    # To the parser, an unknown character is punctuation: mostly it is a dash, a quote or an emoji.
    folded = dialects.folded.replace(OTHER, "?")
    _Reader(builder, folded, dialects.hidden).run()
    if "]:" in folded:
        for definition in pyromark.reference_definitions(folded, options=_OPTIONS).values():
            _link(builder, folded, definition["dest"], **definition["span"])


def _link(builder: ProseBuilder, folded: str, destination: str, start: int, end: int) -> None:
    if "#" in destination:
        at = folded.rfind(destination, start, end)
        builder.link(builder.source[at : at + len(destination)] if at >= 0 else destination)


class _Reader:
    """Feeds the parser's events, and the hidden ranges among them, to a `MarkupReader`."""

    def __init__(self, builder: ProseBuilder, folded: str, hidden: list[Hidden]) -> None:
        self._builder = builder
        self._folded = folded
        self._hidden = [Hidden(len(folded) + 1, len(folded) + 1, "skip"), *reversed(hidden)]
        self._markup = MarkupReader(builder, Escape(spell_entity, always=False))
        self._done = 0
        """Events that end at or before this offset have been dealt with."""
        self._stop = len(folded)
        """Where the text of the current block ends: a heading's id is no part of it."""
        self._title: list[str] | None = None
        self._images: list[MarkupReader] = []
        self._captioning = False
        """Whether this line is the title of an admonition, whose body is another passage."""
        self._name: re.Match[str] | None = None
        """The word that heads this item or row, if it may be an identifier."""

    def run(self) -> None:
        event: Any
        for event, span in pyromark.events_with_range(self._folded, options=_OPTIONS):
            start, end = span["start"], span["end"]
            if isinstance(event, str):
                if self._captioning:
                    self._markup.flush()
                    self._captioning = False
                hard = event == "HardBreak" and self._builder.folded[start] not in "\r\n"
                self._markup.text(("\n" if hard else " ", start, start))
                continue
            ((name, value),) = event.items()
            if name == "Text":
                if end > self._done:
                    self._text(value, start, end)
            elif name == "Start":
                self._start(value, start, end)
            elif name == "End":
                self._end(value, start, end)
            elif name != "TaskListMarker" and end > self._done:
                self._markup.mask(start)
                if name == "Code":
                    self._builder.examples.append((start, end))
                    if self._title is not None:
                        self._title.append(self._builder.source[start:end].strip("` "))
        self._markup.flush()

    def _text(self, text: str, start: int, end: int) -> None:
        if len(text) != end - start:
            self._plain(text if len(text) == 1 else MASK, start, end)
            return
        source, hidden = self._builder.source, self._hidden
        start, end = max(start, self._done), min(end, self._stop)
        while hidden[-1].start < end:
            span = hidden.pop()
            if span.start >= start:  # Else it lay in code, or in a link's destination.
                self._plain(source[start : span.start], start, span.start)
                self._cross(span)
            start = self._done = max(start, span.end)
        if start < end:
            self._plain(source[start:end], start, end)

    def _plain(self, text: str, start: int, end: int) -> None:
        if self._title is not None:
            self._title.append(text)
        markup, name = self._markup, self._name
        if name and start == name.start(1) and end >= name.end(1) and not markup.hidden:
            self._builder.add([self._builder.piece(*name.span(1))], "literal", markup.language)
            text, start = text[len(name[1]) :], name.end(1)
            markup.mask(start)
        markup.text((text, start, end))

    def _cross(self, span: Hidden) -> None:
        markup, tag = self._markup, span.tag
        if span.role == "mask":
            markup.mask(span.start)
        elif span.role in ("break", "title"):
            self._builder.masked += 1
            self._captioning = span.role == "title"
            markup.flush()
        elif tag:
            block = tag.name not in ELEMENTS and alone(self._builder.folded, tag.start, tag.end)
            if block:
                markup.flush()
            if span.role == "open":
                markup.open(tag)
            else:
                markup.close(tag.name)
            if block:
                markup.flush()

    def _start(self, value: Any, start: int, end: int) -> None:
        if value in _STYLES:
            return
        name = value if isinstance(value, str) else next(iter(value))
        if name in ("Link", "Image"):
            self._open_link(name, value[name], start, end)
            return
        self._markup.end_block()
        self._captioning = False
        if name == "Heading":
            self._markup.kind = "heading"
            explicit = _EXPLICIT_ID.search(self._builder.folded, start, end)
            self._title, self._stop = (None, explicit.start()) if explicit else ([], end)
        elif name == "TableCell":
            self._markup.kind = "label"
        elif name in ("Item", "TableRow"):
            pattern = _NAME_IN_ITEM if name == "Item" else _NAME_IN_ROW
            self._name = pattern.match(self._folded, start, end)
        elif name in ("CodeBlock", "HtmlBlock"):
            self._builder.masked += 1
            self._builder.code_block(start, end)
            self._done = end

    def _open_link(self, name: str, link: dict[str, Any], start: int, end: int) -> None:
        kind = link["link_type"]
        if kind in ("Inline", "Autolink"):
            _link(self._builder, self._folded, link["dest_url"], start, end)
        if name == "Image" or kind not in ("Inline", "Reference"):
            self._markup.mask(start)
        if kind not in ("Inline", "Reference"):
            # The text is the address, or the label by which the definition is found.
            if self._title is not None:
                self._title.append(self._builder.source[start:end])
            self._done = max(self._done, end)
        if kind == "Inline" and link["title"] and not self._markup.hidden and end > self._done:
            at = self._folded.rfind(link["title"], start, end)
            if at >= 0 and self._folded[at + len(link["title"]) + 1 : end].strip() == ")":
                self._builder.add([self._builder.piece(at, at + len(link["title"]))], "label")
        if name == "Image":
            self._images.append(self._markup)
            self._markup = self._markup.aside()

    def _end(self, value: Any, start: int, end: int) -> None:
        if value in _STYLES or value == "Link":
            return
        if value == "Image":
            self._markup.flush()
            self._markup = self._images.pop()
            return
        if self._title is not None:
            self._markup.title, self._title = "".join(self._title), None
        self._markup.end_block()
        self._markup.kind, self._markup.title, self._stop = "text", None, len(self._folded)
