"""Text from files, tools and models, made safe to show: escaped, and with nothing hidden in it."""

import json
import re
from collections.abc import Callable
from typing import Any
from unicodedata import category, normalize

from markupsafe import Markup, escape

_UNUSUAL = re.compile(r"\r(?!\n)|[^\t\r\n\x20-\x7e\xa0-\xac\xae-\u024f]")
_TIME = re.compile(r"(?<!&#34;)\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
"""A quoted one is an argument's value, which must be shown as it is."""
_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Zl", "Zp"})
_DRAWN_AS_NOTHING = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u2800\u3164\ufe00-\ufe0d\uffa0"
    r"\U000e0000-\U000e0fff]"
)


def _name(character: str) -> str | None:
    """How a character is spelt out; None for one that shows for what it is."""
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:
        return f"byte {code - 0xDC00:02X}"
    hidden = category(character) in _HIDDEN_CATEGORIES or _DRAWN_AS_NOTHING.match(character)
    return f"U+{code:04X}" if hidden else None


def _spelt_out(text: str, dress: Callable[[str], str]) -> str:
    return _UNUSUAL.sub(lambda found: dress(n) if (n := _name(found[0])) else found[0], text)


def visible(value: object) -> object:
    """Applied to all that a template prints, so that no template can forget it."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _spelt_out(value, "⟨{}⟩".format)
    return value


def marked(text: str) -> Markup:
    """`visible`, with each hidden character set off from the text around it."""
    return Markup(_spelt_out(str(escape(text)), '<span class="unseen">⟨{}⟩</span>'.format))


def timed(text: str) -> Markup:
    """`marked`, for Segue's own sentences: the browser puts each time into the reader's zone."""
    wrapped = r'<time datetime="\g<0>" data-form="at">\g<0></time>'
    return Markup(_TIME.sub(wrapped, str(marked(text))))


def count_hidden(text: str) -> int:
    return sum(_name(found[0]) is not None for found in _UNUSUAL.finditer(text))


def pretty(value: Any) -> str:
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= 80 else json.dumps(value, ensure_ascii=False, indent=2)


def worded(value: Any) -> str:
    """A JSON value as a person would say it. Text keeps its quotes, so that "12" is not 12."""
    if isinstance(value, dict):
        parts = (f"{name}: {_inner(member)}" for name, member in value.items())
        return ", ".join(parts) or "nothing"
    if isinstance(value, list):
        return ", ".join(map(_inner, value)) or "an empty list"
    line = json.dumps(value, ensure_ascii=False)
    return {"true": "yes", "false": "no", "null": "none"}.get(line, line)


def _inner(value: Any) -> str:
    return f"({worded(value)})" if value and isinstance(value, dict | list) else worded(value)


def folded(text: str) -> str:
    """Without letter case or accents."""
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", text.casefold()))


def path(text: str) -> Markup:
    """A long one wraps after a slash, not inside a name."""
    return Markup("/<wbr>").join(map(marked, text.split("/")))


def brief(text: str, limit: int = 160) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
