"""JSON, with comments. The grammar is small enough to check here, with offsets and no recursion."""

import re

from segue.prose import escapes
from segue.prose.draft import Draft
from segue.prose.values import Place, Values

_TOKEN = re.compile(
    r"""[ \t\r\n]*+(?:
      (?P<string>"(?:[^"\\\n]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+")
    | (?P<mark>[][{}:,])
    | (?P<scalar>-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null|NaN|-?Infinity)
    | (?P<comment>//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)
    | (?P<end>\Z) | (?P<other>.) )""",
    re.VERBOSE,
)
_EXPECTED = {
    "value": "a value",
    "key": "a key in double quotes",
    ":": "a colon",
    ",": "a comma or a closing bracket",
    "end": "the end of the file",
}


def read(draft: Draft, trailing_commas: bool = False) -> None:
    """Add the string values that are prose. A file with comments may have trailing commas."""
    values, escape = Values(draft), escapes.style(draft)
    stack: list[tuple[str, Place]] = []
    place, wanted, may_close = Place(), "value", True
    for token in _TOKEN.finditer(draft.folded):
        kind = token.lastgroup or ""
        text, (start, end) = token[kind], token.span(kind)
        if kind == "comment":
            trailing_commas = True
        elif kind == "end" and not stack:
            break
        elif wanted == "key" and kind == "string":
            place = values.under(stack[-1][1], text[1:-1], len(stack))
            wanted, may_close = ":", False
        elif wanted == text == ":":
            wanted = "value"
        elif wanted == text == ",":
            closer, place = stack[-1]
            wanted, may_close = "key" if closer == "}" else "value", trailing_commas
        elif wanted == "value" and text in ("{", "["):
            stack.append(("}" if text == "{" else "]", place))
            draft.limit_depth(len(stack), start)
            values.has_lists |= text == "["
            wanted, may_close = "key" if text == "{" else "value", True
        else:
            if wanted == "value" and kind == "string":
                values.add(place, [escapes.decode(draft, start + 1, end - 1)], escape)
            elif stack and may_close and text == stack[-1][0]:
                stack.pop()
            elif wanted != "value" or kind != "scalar":
                raise draft.error(start if text else token.start(), _fault(wanted, text))
            wanted, may_close = "," if stack else "end", True
    values.finish()


def _fault(wanted: str, found: str) -> str:
    if found == '"':
        return "not valid JSON: a string has a bad escape or no closing quote"
    return f"not valid JSON: expected {_EXPECTED[wanted]}" + (
        "" if found else ", but the file ends"
    )
