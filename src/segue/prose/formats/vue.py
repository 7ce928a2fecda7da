"""Vue's components: a template, scripts, and `<i18n>` blocks, which are locale files."""

import re
from functools import partial

from segue.prose.draft import Draft
from segue.prose.embedded import Scanner
from segue.prose.formats import html, reader_of
from segue.prose.languages import UNDETERMINED, normalise_tag
from segue.prose.markup import Tag

_OPENER = re.compile(r"<!--|<[a-zA-Z]")
_NESTING = re.compile(r"<!--|\{\{|</?template(?=[\s/>])")


def read(draft: Draft) -> None:
    """Add the prose of each block."""
    scanner, at = Scanner(draft.folded), 0
    while opener := _OPENER.search(draft.folded, at):
        if opener[0] == "<!--":
            at = scanner.after("-->", opener.end()) or len(draft.folded)
            continue
        tag = scanner.tag(opener.start())
        if tag:
            at = tag.end if tag.empty else _content_end(draft, scanner, tag)
        if not tag or not at:
            raise draft.error(opener.start(), "not valid Vue: a block is never closed")
        _read_block(draft, tag, at)


def _content_end(draft: Draft, scanner: Scanner, block: Tag) -> int:
    if block.name != "template" or _lang(draft, block) not in ("", "html"):
        end = scanner.after(f"</{block.name}", block.end)
        return end and end - len(block.name) - 2
    depth, at = 1, block.end
    while found := _NESTING.search(draft.folded, at):
        at = found.end()
        if found[0] in ("<!--", "{{"):
            at = scanner.after("}}" if found[0] == "{{" else "-->", at)
            if not at:
                raise draft.error(found.start(), f"not valid Vue: {found[0]} is never closed")
        elif found[0] == "</template":
            depth -= 1
            if not depth:
                return found.start()
        elif inner := scanner.tag(found.start()):
            depth += not inner.empty
    return 0


def _read_block(draft: Draft, block: Tag, end: int) -> None:
    content, lang = [draft.piece(block.end, end)], _lang(draft, block)
    if block.name == "script":
        html.read_script(draft, block, end, strict=True)
    elif block.name == "template" and lang in ("", "html"):
        draft.embed(content, partial(html.read, components=True))
    elif block.name == "i18n" and lang in ("", "json", "yaml", "yml"):
        locale = normalise_tag(draft.folded[slice(*block.attributes.get("locale", (0, 0)))])
        reader = reader_of("yaml" if lang.startswith("y") else "json")
        draft.embed(content, reader, locale or UNDETERMINED)
    elif block.name != "style":
        cause = f"a <{block.name}> block{lang and f' in {lang}'} is not read"
        draft.pass_over(block.end, end, cause, "Check it by hand")


def _lang(draft: Draft, block: Tag) -> str:
    return draft.folded[slice(*block.attributes.get("lang", (0, 0)))].lower()
