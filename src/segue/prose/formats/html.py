"""HTML and its templates. Like a browser, it takes any tag soup, omitted end tags included."""

import re

from segue.prose.draft import Draft
from segue.prose.embedded import Scanner
from segue.prose.markup import MarkupReader, decode, spell_entity
from segue.prose.parsed import Escape

# The last choices are directives of Angular, Blade or Razor.
_OPENER = re.compile(
    r"""<[a-zA-Z/!?%] | <[\#@][a-z] | \{[{%\#] | @php\b(?!\()
    | @(?:if|else|elseif|for|foreach|switch|case|defer|let|unless|include|section|extends|yield
        |lang|choice|php)\b[^\n<]*+""",
    re.VERBOSE,
)
_VALUE = re.compile(r"\{\{(?![#/^]|else\})")
_ENDING = re.compile(r"(?!s\b)[a-z]")
_CHARSET = r"""(?i)<(?:meta|\?xml)\b[^<>]{0,200}?(?:charset|encoding)\s*+=[\s"']*+([\w-]++)"""
_LETTER_ENTITY = (
    r"&(?:([a-zA-Z](?:acute|grave|circ|tilde|cedil|uml))|#(?:19[2-9]|2\d\d|[xX]0*+[c-fC-F]\w));"
)


def read(draft: Draft) -> None:
    """Add the text, and the attributes that readers see."""
    draft.role = "display"
    markup, scanner = MarkupReader(draft, _escape(draft)), Scanner(draft.folded)
    done = at = 0
    while opener := _OPENER.search(draft.folded, at):
        start, at = opener.span()
        end = scanner.template(start) if opener[0][0] == "{" else at
        if opener[0] == "@php":
            end = scanner.after("@endphp", at) or at
        if end:
            for piece in decode(draft, done, start):
                markup.text(piece)
            if opener[0][0] == "<":
                end = _markup(draft, markup, scanner, start)
            elif _joins_text(draft.folded, start, end):
                markup.mask(start)
            else:
                draft.masked += 1
                markup.flush()
            done = at = end
    for piece in decode(draft, done, len(draft.folded)):
        markup.text(piece)
    markup.flush()


def _joins_text(folded: str, start: int, end: int) -> bool:
    """Whether a template tag prints a value, or chooses a word's ending: "op{% if a %}cao"."""
    within_word = folded[start - 1 : start].isalpha() and _ENDING.match(folded, end)
    return bool(within_word or _VALUE.match(folded, start))


def _markup(draft: Draft, markup: MarkupReader, scanner: Scanner, start: int) -> int:
    """Deal with whatever opens with "<" at `start`, and return its end."""
    folded = draft.folded
    if tag := scanner.tag(start):
        tag = tag._replace(name=tag.name.lower())
        if folded[start + 1] == "/":
            markup.close(tag.name)
            return tag.end
        if tag.name == "html":
            by_path = draft.language
            draft.declare(draft.source[slice(*tag.attributes.pop("lang", (0, 0)))])
            draft.language_is_default = draft.language != by_path
        markup.open(tag)
        return scanner.raw_text(tag)
    if folded.startswith("<!--", start):
        return scanner.after("-->", start + 2) or len(folded)
    if folded.startswith(("<%=", "<?=", "<?php echo"), start):
        markup.mask(start)
    else:
        markup.flush()
    closer = "]]>" if folded.startswith("<![CDATA[", start) else ">"
    return scanner.template(start) or scanner.after(closer, start) or len(folded)


def _escape(draft: Draft) -> Escape:
    """An ASCII file stays so if it spells accents as entities, or declares a legacy charset."""
    charset = re.search(_CHARSET, draft.folded)
    legacy = bool(charset and not charset[1].lower().startswith("utf"))
    entities = re.findall(_LETTER_ENTITY, draft.folded)
    # XML knows no names for letters.
    numeric = not any(entities) and bool(entities or draft.folded.startswith("<?xml"))
    always = (legacy or bool(entities)) and draft.source.isascii()
    return Escape((lambda letter: f"&#{ord(letter)};") if numeric else spell_entity, always)
