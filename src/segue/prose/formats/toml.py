"""TOML. The standard library judges if it is valid, and a scan of its tokens gives the offsets."""

import re
import tomllib
from collections.abc import Iterator

from segue.prose.builder import ProseBuilder
from segue.prose.readers import escapes, lines
from segue.prose.readers.values import Place, Values

_TOKEN = re.compile(
    r"""\#[^\n]*+ | (?P<string> \"\"\"(?:[^"\\]++|\\.|"(?!""))*+"{0,5}
                              | '''(?:[^']++|'(?!''))*+'{0,5}
                              | "(?:[^"\\\n]++|\\.)*+"? | '[^'\n]*+' )
    | (?P<bare>[\w-]++) | [][{}=,\n]""",
    re.VERBOSE | re.DOTALL,
)


def read(builder: ProseBuilder) -> None:
    """Add the string values that are prose."""
    _check(builder)
    values, escape = Values(builder), escapes.style(builder)
    for place, token in _strings(builder, values):
        quote = 3 if token[0].startswith(('"""', "'''")) else 1
        start, end, basic = token.start() + quote, token.end() - quote, token[0][0] == '"'
        pieces = (
            escapes.decode(builder, start, end, "toml") if basic else [builder.piece(start, end)]
        )
        content = list(lines.broken(pieces)) if quote == 3 else [pieces]
        values.add(place, content, escape if basic else None)
    values.finish()


def _check(builder: ProseBuilder) -> None:
    depth = dots = 0
    for token in _TOKEN.finditer(builder.folded):  # First, since the library's parser recurses.
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        dots = dots + 1 if token.lastgroup and builder.folded[token.start() - 1] == "." else 0
        builder.limit_depth(depth + dots, token.start())
    try:
        tomllib.loads(builder.source)
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        rest = builder.folded.split("\n", int(line[1]) - 1)[-1] if line else "\n"
        raise builder.error(len(builder.folded) - len(rest), f"not valid TOML: {cause}") from None


def _strings(builder: ProseBuilder, values: Values) -> Iterator[tuple[Place, re.Match[str]]]:
    """Each string value of a valid file, with its place."""
    stack: list[tuple[str, Place]] = []
    table = place = Place()
    state = "key"
    for token in _TOKEN.finditer(builder.folded):
        text = token[0]
        if token.lastgroup and state != "value":
            place = values.under(place, text.strip("\"'"), 1 if place == Place() else 2)
        elif token["string"]:
            yield place, token
        elif text == "=":
            state = "value"
        elif text == "[" and state != "value":
            place, state = Place(listed=state == "header"), "header"
        elif text in ("[", "{"):
            place, state = (values.within_list(place), state) if text == "[" else (place, "key")
            stack.append((state, place))
        elif text in ("]", "}") and stack:
            stack.pop()
            state = "value"
        elif text == ",":
            state, place = stack[-1]
        elif text == "\n" and not stack:
            table = place if state == "header" else table
            place, state = table, "key"
