"""Vue's components: a template, scripts, and `<i18n>` blocks, which are locale files."""

import re
from functools import partial

from segue.prose.builder import ProseBuilder
from segue.prose.formats import html, reader_of
from segue.prose.languages import UNDETERMINED, normalise_tag
from segue.prose.readers.embedded import Scanner
from segue.prose.readers.markup import Tag

_OPENER = re.compile(r"<!--|<[a-zA-Z]")
_NESTING = re.compile(r"<!--|\{\{|</?template(?=[\s/>])")


def read(builder: ProseBuilder) -> None:
    """Add the prose of each block."""
    scanner, at = Scanner(builder.folded), 0
    while opener := _OPENER.search(builder.folded, at):
        if opener[0] == "<!--":
            at = scanner.after("-->", opener.end()) or len(builder.folded)
            continue
        tag = scanner.tag(opener.start())
        if tag:
            at = tag.end if tag.empty else _content_end(builder, scanner, tag)
        if not tag or not at:
            raise builder.error(opener.start(), "not valid Vue: a block is never closed")
        _read_block(builder, tag, at)


def _content_end(builder: ProseBuilder, scanner: Scanner, block: Tag) -> int:
    if block.name != "template" or _lang(builder, block) not in ("", "html"):
        end = scanner.after(f"</{block.name}", block.end)
        return end - len(block.name) - 2 if end else 0
    depth, at = 1, block.end
    while found := _NESTING.search(builder.folded, at):
        at = found.end()
        if found[0] in ("<!--", "{{"):
            at = scanner.after("}}" if found[0] == "{{" else "-->", at)
            if not at:
                raise builder.error(found.start(), f"not valid Vue: {found[0]} is never closed")
        elif found[0] == "</template":
            depth -= 1
            if not depth:
                return found.start()
        elif (inner := scanner.tag(found.start())) and not inner.empty:
            depth += 1
    return 0


def _read_block(builder: ProseBuilder, block: Tag, end: int) -> None:
    content, lang = [builder.piece(block.end, end)], _lang(builder, block)
    if block.name == "script":
        html.read_script(builder, block, end, strict=True)
    elif block.name == "template" and lang in ("", "html"):
        builder.embed(content, partial(html.read, components=True))
    elif block.name == "i18n" and lang in ("", "json", "yaml", "yml"):
        locale = normalise_tag(block.value("locale", builder.folded))
        reader = reader_of("yaml" if lang.startswith("y") else "json")
        builder.embed(content, reader, locale or UNDETERMINED)
    elif block.name != "style":
        what = f"a <{block.name}> block in {lang}" if lang else f"a <{block.name}> block"
        builder.pass_over(block.end, end, f"{what} is not read")


def _lang(builder: ProseBuilder, block: Tag) -> str:
    return block.value("lang", builder.folded).lower()
