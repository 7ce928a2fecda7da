"""HTML and its templates. Like a browser, it takes any tag soup, omitted end tags included."""

import re
from functools import partial
from typing import NamedTuple

from segue.prose.builder import ProseBuilder
from segue.prose.dependents.calls import callee, certain_use
from segue.prose.dependents.uses import Use
from segue.prose.folding import blank
from segue.prose.passage import ProseError
from segue.prose.pieces import Escape, Piece
from segue.prose.readers import escapes
from segue.prose.readers.embedded import Scanner
from segue.prose.readers.markup import MarkupReader, Tag, decode, spell_entity

# The last choices are directives of Angular, Blade or Razor.
_OPENER = re.compile(
    r"""<[a-zA-Z/!?%] | <[\#@][a-z] | \{[{%\#] | @php\b(?!\()
    | @(?:if|else|elseif|for|foreach|switch|case|defer|let|unless|include|section|extends|yield
        |lang|choice|php)\b[^\n<]*+""",
    re.VERBOSE,
)
_VALUE = re.compile(r"\{\{(?![#/^]|else\})")
_ENDING = re.compile(r"(?!s\b)[a-z]")
_CHARSET = re.compile(
    r"""(?i)<(?:meta|\?xml)\b[^<>]{0,200}?(?:charset|encoding)\s*+=[\s"']*+([\w-]++)"""
)
_LETTER_ENTITY = re.compile(
    r"&(?:([a-zA-Z](?:acute|grave|circ|tilde|cedil|uml))|#(?:19[2-9]|2\d\d|[xX]0*+[c-fC-F]\w));"
)
_SCRIPT_TYPE = re.compile(
    r"(?i)|module|(?:text|application)/(?:x-)?(?:javascript|ecmascript|babel|jsx)"
)
_SCRIPT_DIALECTS = {"ts": "TypeScript", "typescript": "TypeScript", "tsx": "TSX"}
_TAG_IN_SCRIPT = re.compile(r"(\{\{[^{}]*+\}\}|<[%?]=[^<]*?[%?]>)|\{%[^%]*+%\}|<[%?][^<]*?[%?]>")
_QUOTED = r"""(?P<quote>["'])(?P<text>(?:(?!(?P=quote))[^\\\n]|\\.){1,1000}+)(?P=quote)"""
_OPERAND = re.compile(rf"(?:[=!]==?\s*+|(?P<call>\())(?={_QUOTED})")
_TRANSLATED = re.compile(
    r"(?:(?<![\w.])(?:__?|\$?t|trans|gettext|@lang)\(\s*+|\{%-?\s*+trans(?:late)?\s++)" + _QUOTED
)
_TRANSLATED_BLOCK = re.compile(r"\{%-?\s*+(?:block)?trans(?:late)?\b[^%]*+%\}((?:[^{]|\{(?!%))*+)")


class TemplateTag(NamedTuple):
    """A range of a template that is code. It `prints` a value, or else is a statement."""

    start: int
    end: int
    prints: bool


def read_around(builder: ProseBuilder, tags: list[TemplateTag], components: bool = False) -> None:
    """Read a template as HTML, given the ordered ranges that its own language takes."""
    pieces: list[Piece] = []
    done = 0
    for start, end, prints in tags:
        pieces += builder.piece(done, start), ("{{}}" if prints else "{%%}", start, end)
        done = end
    pieces.append(builder.piece(done, len(builder.source)))
    builder.ascii_only = _is_ascii_only(builder)
    page = builder.embed(pieces, partial(read, components=components))
    _declare(builder, page.language or "")


def read_script(builder: ProseBuilder, tag: Tag, end: int, strict: bool) -> None:
    """Read a script's content. Unless `strict`, it may hold template tags, and need not parse."""
    kind, lang = tag.value("type", builder.folded), tag.value("lang", builder.folded)
    text = builder.folded[tag.end : end]
    minified = len(text) > 500 * (text.count("\n") + 4)
    if not text.strip() or minified or not _SCRIPT_TYPE.fullmatch(kind):
        return
    if lang.lower() not in (*_SCRIPT_DIALECTS, "", "js", "jsx", "javascript"):
        builder.pass_over(tag.end, end, f"a script in {lang} is not read")
        return
    # The reader of code takes some 10 ms to import, and many pages have no script.
    from segue.prose.formats import javascript

    def read_code(script: ProseBuilder) -> None:
        if not strict:
            tags = _TAG_IN_SCRIPT.finditer(script.folded)
            fillers = [(*found.span(), "x" if found[1] else " ") for found in tags]
            script.folded = blank(script.folded, fillers)
        javascript.read(script, _SCRIPT_DIALECTS.get(lang.lower(), "JavaScript"))

    try:
        builder.embed([builder.piece(tag.end, end)], read_code)
    except ProseError as error:
        if strict:
            raise
        builder.pass_over(tag.end, end, f"a script is {error.cause}")


def read_expression(builder: ProseBuilder, start: int, end: int) -> None:
    """Note what a template's code compares, and add the source strings that it translates."""
    _note_comparisons(builder, start, end)
    builder.role = "display"
    for found in _TRANSLATED.finditer(builder.folded, start, end):
        if " " in found["text"] or found["text"].istitle():
            builder.add(escapes.decode(builder, *found.span("text")), "key")
    if block := _TRANSLATED_BLOCK.match(builder.folded, start, end):
        builder.add(decode(builder, *block.span(1)), "key")


def read(builder: ProseBuilder, components: bool = False) -> None:
    """Add the text, the attributes that readers see, and the prose in scripts.

    With `components` (Vue, Svelte), a tag's letter case matters, and a script must parse as it is.
    """
    builder.role = "display"
    builder.ascii_only |= _is_ascii_only(builder)
    markup, scanner = MarkupReader(builder, _escape(builder)), Scanner(builder.folded)
    done = at = 0
    while opener := _OPENER.search(builder.folded, at):
        start, at = opener.span()
        end = scanner.template(start) if opener[0][0] == "{" else at
        if opener[0] == "@php":
            end = scanner.after("@endphp", at) or at
        if end:
            markup.source(done, start)
            if opener[0][0] == "<":
                done = at = _markup(builder, markup, scanner, start, components)
                continue
            read_expression(builder, start, end)
            if _joins_text(builder.folded, start, end):
                markup.mask(start)
            else:
                builder.masked += 1
                markup.flush()
            done = at = end
    markup.source(done, len(builder.folded))
    markup.flush()


def _declare(builder: ProseBuilder, language: str) -> None:
    by_path = builder.language
    builder.declare(language)
    builder.language_is_default = builder.language != by_path


def _note_comparisons(builder: ProseBuilder, start: int, end: int) -> None:
    """Note the strings that a template's code compares, or passes to a function that searches."""
    for found in _OPERAND.finditer(builder.folded, start, end):
        before = builder.folded[max(found.start() - 40, 0) : found.end()]
        use = certain_use(callee(before)) if found["call"] else Use.EQUALLED
        if use:
            builder.matchers.add(found["text"], use)


def _joins_text(folded: str, start: int, end: int) -> bool:
    """Whether a template tag prints a value, or chooses a word's ending: "op{% if a %}cao"."""
    within_word = folded[start - 1 : start].isalpha() and _ENDING.match(folded, end)
    return bool(within_word or _VALUE.match(folded, start))


def _markup(
    builder: ProseBuilder, markup: MarkupReader, scanner: Scanner, start: int, components: bool
) -> int:
    """Deal with whatever opens with "<" at `start`, and return its end."""
    folded = builder.folded
    if tag := scanner.tag(start):
        tag = tag if components else tag._replace(name=tag.name.lower())
        if folded[start + 1] == "/":
            markup.close(tag.name)
            return tag.end
        if tag.name == "html":
            _declare(builder, builder.source[slice(*tag.attributes.pop("lang", (0, 0)))])
        markup.open(tag)
        _note_comparisons(builder, start, tag.end)
        end = scanner.raw_text(tag)
        if tag.name == "script":
            read_script(builder, tag, end, strict=components)
        return end
    if folded.startswith("<!--", start):
        return scanner.after("-->", start + 2) or len(folded)
    if folded.startswith(("<%=", "<?=", "<?php echo"), start):
        markup.mask(start)
    else:
        markup.flush()
    closer = "]]>" if folded.startswith("<![CDATA[", start) else ">"
    return scanner.template(start) or scanner.after(closer, start) or len(folded)


def _is_ascii_only(builder: ProseBuilder) -> bool:
    charset = _CHARSET.search(builder.folded)
    return bool(charset and not charset[1].lower().startswith("utf") and builder.source.isascii())


def _escape(builder: ProseBuilder) -> Escape:
    """An ASCII file stays so if it spells accents as entities, or declares a legacy charset."""
    entities = _LETTER_ENTITY.findall(builder.folded)
    # XML has no named entities for letters.
    numeric = not any(entities) and bool(entities or builder.folded.startswith("<?xml"))
    always = builder.ascii_only or (bool(entities) and builder.source.isascii())
    return Escape((lambda letter: f"&#{ord(letter)};") if numeric else spell_entity, always)
