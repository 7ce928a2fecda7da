"""The notices by which a file says that it is generated."""

import re

_COMMENT = r"(?s)\s*(?:/\*.*?\*/|<!--.*?-->|\"\"\".*?\"\"\"|(?://|\#|--|;|<\?)[^\n]*)"
_NOTICE = r"""(?ix)
      (?-i:DO\ NOT\ (?:EDIT|MODIFY)|N[AÃ]O\ (?:EDIT|MODIFI[CQ])\w+)|@generated\b|<auto-?generated
    | \b(?:auto-?|automatically\ )generated\ (?:file|code|by|from)\b
    | \b(?:file|code)\ (?:is|was|has\ been)\ (?:auto-?|automatically\ )?generated\b
    | \bgenerated\b[^\n]{0,80}\bdo\ not\ (?:edit|modify)\b|\bdo\ not\ (?:edit|modify)\ this\ file
    | \b(?:arquivo|ficheiro|c[oó]digo)\ (?:foi\ |[eé]\ )?gerado\ automaticamente"""
_HEADER = 3000


def has_notice(text: str, format: str) -> bool:
    """Whether the comments that open a file say that it is generated, or not to be edited."""
    head = text[:_HEADER].removeprefix("\ufeff")
    if format in ("markdown", "mdx"):
        # There a `#` opens a heading, and the notice may follow the front matter.
        head = re.sub(r"(?s)\A---.*?\n---", "", head).partition("\n#")[0].lstrip()
        return head.startswith("<!--") and bool(re.search(_NOTICE, head.partition("-->")[0]))
    end = 0
    while format != "commit" and (comment := re.compile(_COMMENT).match(head, end)):
        end = comment.end()
    return bool(end and re.search(_NOTICE, head[:end]))
