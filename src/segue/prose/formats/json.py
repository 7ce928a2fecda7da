"""JSON, with comments. The grammar is small enough to check here, with offsets and no recursion."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from segue.prose.builder import ProseBuilder
from segue.prose.readers import escapes
from segue.prose.readers.values import Place, Values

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


_Where = TypeVar("_Where")
Path = tuple[str, ...]


def read(builder: ProseBuilder, trailing_commas: bool = False) -> None:
    """Add the string values that are prose. A file with comments may have trailing commas."""
    values, escape = Values(builder), escapes.style(builder)
    tokens = _walk(builder, Place(), values.under, values.within_list, trailing_commas)
    for place, start, end in tokens:
        if builder.folded[start] == '"':
            values.add(place, [escapes.decode(builder, start + 1, end - 1)], escape)
    values.finish()


def by_path(builder: ProseBuilder) -> Iterator[tuple[Path, int, int]]:
    """The first token of each value, with the keys that lead to it, for formats built on JSON."""
    root: Path = ()
    return _walk(builder, root, lambda path, key, _depth: (*path, key), lambda path: path, False)


def _walk(
    builder: ProseBuilder,
    place: _Where,
    under: Callable[[_Where, str, int], _Where],
    within_list: Callable[[_Where], _Where],
    trailing_commas: bool,
) -> Iterator[tuple[_Where, int, int]]:
    stack: list[tuple[str, _Where]] = []
    wanted, may_close = "value", True
    for token in _TOKEN.finditer(builder.folded):
        kind = token.lastgroup or ""
        text, (start, end) = token[kind], token.span(kind)
        if kind == "comment":
            trailing_commas = True
        elif kind == "end" and not stack:
            break
        elif wanted == "key" and kind == "string":
            place = under(stack[-1][1], text[1:-1], len(stack))
            wanted, may_close = ":", False
        elif wanted == text == ":":
            wanted, may_close = "value", False
        elif wanted == text == ",":
            closer, place = stack[-1]
            wanted, may_close = "key" if closer == "}" else "value", trailing_commas
        elif wanted == "value" and text in ("{", "["):
            yield place, start, end
            place = within_list(place) if text == "[" else place
            stack.append(("}" if text == "{" else "]", place))
            builder.limit_depth(len(stack), start)
            wanted, may_close = "key" if text == "{" else "value", True
        else:
            if wanted == "value" and kind in ("string", "scalar"):
                yield place, start, end
            elif stack and may_close and text == stack[-1][0]:
                stack.pop()
            else:
                raise builder.error(start if text else token.start(), _fault(wanted, text))
            wanted, may_close = "," if stack else "end", True


def _fault(wanted: str, found: str) -> str:
    if found == '"':
        return "not valid JSON: a string has a bad escape or no closing quote"
    ending = "" if found else ", but the file ends"
    return f"not valid JSON: expected {_EXPECTED[wanted]}{ending}"
