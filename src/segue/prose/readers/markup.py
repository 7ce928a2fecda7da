"""Gathers the text between tags into passages, for HTML, Markdown and JSX alike.

Inline elements join their text to the sentence around them, block elements end it, and the
content of code elements is masked.
"""

import re
from collections import Counter
from typing import NamedTuple

from segue.prose.builder import ProseBuilder
from segue.prose.languages import normalise_tag
from segue.prose.passage import MASK, Kind
from segue.prose.pieces import Escape, Piece, join
from segue.prose.words import words

INLINE = words(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark q s samp small span "
    "strike strong sub sup time tt u var wbr"
)
_VOID = words("area base br col embed hr img input link meta param source track wbr")
_HEADINGS = words("h1 h2 h3 h4 h5 h6")
_LABELS = words("button caption dt label legend option summary td th title")
_OTHER_BLOCKS = words(
    "address article aside audio blockquote body center colgroup dd details dialog div dl fieldset "
    "figcaption figure footer form head header hgroup html iframe li main menu nav noscript ol "
    "optgroup p picture pre script section select style svg table tbody template textarea tfoot "
    "thead tr ul video"
)
ELEMENTS = INLINE | _VOID | _HEADINGS | _LABELS | _OTHER_BLOCKS
_OPTIONAL_END = words("dd dt li option p td th tr")
_CODE = words("code kbd listing math pre samp script style textarea tt var xmp")
_CODE_WORDS = ("code", "terminal", "console", "math", "katex", "mermaid", "highlight", "kbd")
_SHOWN = words(
    "alt aria-description aria-label aria-placeholder aria-roledescription aria-valuetext "
    "caption description label placeholder subtitle summary title tooltip"
)
_SHOWN_PROPERTY = r"""(?x)(?!default-?message)[a-z-]*
    (?:description|label|message|placeholder|(?<!con)text|title|tooltip)"""
_DIRECTIVES = ("v-", "x-", "ng-", "data-")
_CERTAIN = words("text heading label")
# The classes that pandas, R's gt and kableExtra give to a data frame.
_DATA_TABLES = words("dataframe gt_table kable_wrapper lightable-classic")
_SHOWN_META = ("description", "title", "image:alt")
_ENTITY_OR_SPACE = (
    r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,31});?|[ \t\r\n]{2,}+|[\t\r\n]"
)


class Tag(NamedTuple):
    """A start tag. Attribute names are in lower case, and a computed value has an empty range."""

    name: str
    start: int
    end: int
    attributes: dict[str, tuple[int, int]]
    empty: bool = False

    def value(self, attribute: str, text: str) -> str:
        """An attribute's value in `text`, the source or its folded copy. Empty if it is absent."""
        return text[slice(*self.attributes.get(attribute, (0, 0)))]


class _Element(NamedTuple):
    name: str
    language: str | None
    hidden: bool
    kind: Kind


def decode(builder: ProseBuilder, start: int, end: int) -> list[Piece]:
    """The pieces of a range of HTML text, with entities decoded and white space collapsed."""
    return builder.decode(re.compile(_ENTITY_OR_SPACE), _meaning, start, end)


def _meaning(found: re.Match[str]) -> str:
    if found[0][0] != "&":
        return " "
    from html import unescape  # Its tables take over 1 ms to load, and most files have no entity.

    text = unescape(found[0]).replace("\xad", "")
    return text if len(text) <= 1 else MASK


def spell_entity(letter: str) -> str:
    """A letter as a character reference."""
    from html.entities import codepoint2name  # Imported late, as in `_meaning`.

    return f"&{codepoint2name.get(ord(letter)) or f'#{ord(letter)}'};"


class MarkupReader:
    """The passage being gathered, and the elements that are open around it."""

    def __init__(self, builder: ProseBuilder, escape: Escape, language: str | None = None) -> None:
        self.kind: Kind = "text"
        self.title: str | None = None
        self._builder = builder
        self._escape = escape
        self._pieces: list[Piece] = []
        self._stack = [_Element("", language, False, "text")]
        self._open: Counter[str] = Counter()
        self._depth = 0
        """The depth of the outermost element that has text of its own in the passage."""

    @property
    def hidden(self) -> bool:
        """Whether text here is code, or marked as not to be translated."""
        return self._stack[-1].hidden

    @property
    def language(self) -> str | None:
        """The language that the markup declares here."""
        return self._stack[-1].language

    def aside(self) -> "MarkupReader":
        """A reader for a label that interrupts this one, such as an image's description."""
        markup = MarkupReader(self._builder, self._escape)
        markup.kind, markup._stack = "label", [self._stack[-1]._replace(name="")]
        return markup

    def text(self, piece: Piece) -> None:
        """Add text to the passage."""
        if self._stack[-1].hidden or not piece[0]:
            return
        if not piece[0].isspace():
            self._depth = min(self._depth, len(self._stack)) if self._pieces else len(self._stack)
        elif not self._pieces:
            return
        text, _, end = piece
        if not self._pieces and text[0].isspace():
            piece = text.lstrip(), end - len(text.lstrip()), end
        self._pieces.append(piece)

    def source(self, start: int, end: int) -> None:
        """Add a range of HTML text to the passage."""
        for piece in decode(self._builder, start, end):
            self.text(piece)

    def mask(self, at: int) -> None:
        """Add a mask to the passage."""
        self.text((MASK, at, at))

    def flush(self) -> None:
        """End the passage."""
        while self._pieces and not self._pieces[-1][0].strip():
            self._pieces.pop()
        if self._pieces:
            text, start, _ = self._pieces[-1]
            if text[-1].isspace():
                self._pieces[-1] = text.rstrip(), start, start + len(text.rstrip())
            element = self._stack[-1]
            kind = element.kind if self.kind == "text" or element.kind == "data" else self.kind
            self._builder.add(self._pieces, kind, element.language, self._escape, self.title)
            self._pieces = []

    def end_block(self) -> None:
        """End the passage, and any inline element that was left open in it."""
        self.flush()
        while self._stack[-1].name in INLINE:
            self._open[self._stack.pop().name] -= 1

    def open(self, tag: Tag) -> None:
        """Enter an element."""
        name = tag.name
        if name in _OPTIONAL_END and self._stack[-1].name == name:
            self.close(name)
        outer = self._stack[-1]
        declared = self._value(tag, "lang") or self._value(tag, "xml:lang")
        language = (declared and normalise_tag(declared)) or outer.language
        untranslated = outer.hidden or self._value(tag, "translate") == "no"
        self._attributes(tag, language, untranslated)
        hidden, kind = untranslated or self._holds_code(tag), self._kind(tag, outer)
        if name == "br":
            self.text(("\n", tag.start, tag.start))
        elif _is_apart(outer, language, kind) or name == "hr" or _is_block(name):
            self.flush()
        elif hidden and name in INLINE and name not in ("i", "span"):
            self.mask(tag.start)
        elif hidden or name in ("img", "input") or (tag.empty and name not in INLINE):
            if self._pieces:  # With no text before it, it is an icon and needs no mask.
                self.mask(tag.start)
        elif self._follows_sibling(name):
            self.flush()
        if name not in _VOID and not tag.empty:
            self._stack.append(_Element(name, language, hidden, kind))
            self._open[name] += 1
            if _is_block(name) and name not in _OPTIONAL_END:
                self._builder.limit_depth(self._open[name], tag.start)

    def close(self, name: str) -> None:
        """Leave an element, and those left open within it. A stray end tag closes nothing."""
        if _is_block(name):
            self.flush()
        elif name == "br" and self._pieces:  # Browsers take `</br>` for `<br>`.
            self.text(("\n", self._pieces[-1][2], self._pieces[-1][2]))
        while self._open[name]:
            inner = self._stack[-1]
            if _is_apart(self._stack[-2], inner.language, inner.kind):
                self.flush()
            self._open[self._stack.pop().name] -= 1
            if inner.name == name:
                break

    def _follows_sibling(self, name: str) -> bool:
        """Whether this is the next of a row of links or components, as in a menu."""
        if not self._pieces or self._depth <= len(self._stack):
            return False
        return (
            name == "a"
            or name not in ELEMENTS
            or (name == "span" and self._pieces[-1][0].isspace())
        )

    def _value(self, tag: Tag, attribute: str) -> str:
        return tag.value(attribute, self._builder.source)

    def _holds_code(self, tag: Tag) -> bool:
        if tag.name in ELEMENTS and "class" not in tag.attributes:
            return tag.name in _CODE
        classes = self._value(tag, "class") or self._value(tag, "classname")
        return (
            tag.name in _CODE
            or any(word in tag.name.lower() for word in _CODE_WORDS)
            or any(
                name in ("notranslate", "mermaid", "math", "katex", "code", "termy")
                or name.startswith(("material-icons", "material-symbols", "language-"))
                for name in classes.split()
            )
        )

    def _kind(self, tag: Tag, outer: _Element) -> Kind:
        records = tag.name == "table" and _DATA_TABLES & set(self._value(tag, "class").split())
        if records or outer.kind == "data":
            return "data"
        if outer.kind == "key" or self._is_catalogue_key(tag):
            return "key"
        if tag.name == "option" and "value" not in tag.attributes:
            return "literal"  # Its text is what the form submits.
        if outer.kind == "literal":
            return "literal"
        if tag.name in _HEADINGS:
            return "heading"
        if tag.name in _LABELS:
            return "label"
        return "text" if _is_block(tag.name) else outer.kind

    def _is_catalogue_key(self, tag: Tag) -> bool:
        """Whether a translation is looked up by this element's text."""
        if tag.name in ("Trans", "Translate", "translate"):
            return not tag.empty and not {"i18nkey", "id"} & tag.attributes.keys()
        marked = "translate" in tag.attributes or "v-translate" in tag.attributes
        return marked and not self._value(tag, "translate")

    def _attributes(self, tag: Tag, language: str | None, hidden: bool) -> None:
        for attribute, (start, end) in tag.attributes.items():
            if attribute in ("href", "to"):
                self._builder.link(join(decode(self._builder, start, end)))
            elif not hidden and self._is_shown(tag, attribute):
                # A component may use a property of one lower-case word as a key.
                text = self._builder.folded[start:end]
                is_label = tag.name in ELEMENTS or " " in text or text.istitle()
                kind: Kind = "label" if is_label else "literal"
                self._builder.add(decode(self._builder, start, end), kind, language, self._escape)

    def _is_shown(self, tag: Tag, attribute: str) -> bool:
        if attribute == "content" and tag.name == "meta":
            return (self._value(tag, "name") or self._value(tag, "property")).endswith(_SHOWN_META)
        if attribute == "value" and tag.name == "input":
            # A named button submits its value.
            button = self._value(tag, "type") in ("submit", "button", "reset")
            return button and "name" not in tag.attributes
        own = tag.name not in ELEMENTS and not attribute.startswith(_DIRECTIVES)
        return attribute in _SHOWN or bool(own and re.fullmatch(_SHOWN_PROPERTY, attribute))


def _is_apart(outer: _Element, language: str | None, kind: Kind) -> bool:
    """Whether an element's text must be a passage apart from the text around it."""
    return language != outer.language or (
        kind != outer.kind and not _CERTAIN.issuperset((kind, outer.kind))
    )


def _is_block(name: str) -> bool:
    return name in ELEMENTS and name not in INLINE and name not in _VOID
