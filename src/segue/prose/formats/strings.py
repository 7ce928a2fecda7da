"""Apple's `.strings`: `"key" = "value";`, with comments."""

import re

from segue.prose.builder import ProseBuilder
from segue.prose.readers import escapes
from segue.prose.readers.values import Place, Values

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)
    | (?P<string>"(?:[^"\\]++|\\.)*+"|(?!/\*)[\w$/:.-]++) | \S""",
    re.VERBOSE | re.DOTALL,
)
# For each state, the tokens allowed and the next state. A key may stand alone, as its own value.
_STATES = {
    "a key": {"string": "an equals sign"},
    "an equals sign": {"=": "a value", ";": "a key"},
    "a value": {"string": "a semicolon"},
    "a semicolon": {";": "a key"},
}


def read(builder: ProseBuilder) -> None:
    """Add the values."""
    values, escape = Values(builder, catalogue=True), escapes.style(builder, "apple")
    wanted, key, end = "a key", "", 0
    for token in _TOKEN.finditer(builder.folded):
        if token["comment"]:
            continue
        following = _STATES[wanted].get(token.lastgroup or token[0])
        if not following:
            at = token.start() if wanted == "a key" else end
            raise builder.error(at, f"not a valid strings file: expected {wanted}")
        start, end = token.span()
        if wanted == "a key":
            key = token[0].strip('"')
        elif wanted == "a value" and token[0][0] == '"':
            values.add(Place(key), [escapes.decode(builder, start + 1, end - 1, "apple")], escape)
        wanted = following
    if wanted != "a key":
        raise builder.error(end, f"not a valid strings file: expected {wanted}")
    values.finish()
