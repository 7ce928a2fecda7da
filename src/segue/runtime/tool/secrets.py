"""Finds the values of secrets in text, however they were quoted, and takes them out."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

from segue.contract import Contract, jsonable
from segue.runtime.tool.arguments import HIDDEN

LONG = 8
"""A secret of fewer characters occurs by chance: in Base64, or in files that it never reached."""

_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}
_SLASH = r"(?:\\|%(?:25){0,2}5[Cc])"
_TEXTS = ("reason", "changed", "unverified", "summary", "instruction", "advice", "data", "output")


class Secrets:
    """The secrets that a turn or a server knows, by the names of their environment variables."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self.values = dict(values or {})

    def found_in(self, content: bytes) -> list[str]:
        """The variables whose values a file holds."""
        text = content.decode(errors="surrogateescape") if self.values else ""
        return [
            name
            for name, value in self.values.items()
            if any(form.search(text) for form in _forms(value))
        ]

    def hide(self, text: str) -> str:
        # Spans, and not one replacement after another: a secret may overlap another.
        forms = [form for value in self.values.values() for form in _forms(value)]
        parts, position = [], 0
        for start, end in sorted(found.span() for form in forms for found in form.finditer(text)):
            if start >= position:
                parts += [text[position:start], HIDDEN]
            position = max(position, end)
        return "".join(parts) + text[position:]

    def hide_in(self, contract: Contract) -> Contract:
        return rewritten(contract, self.hide) if self.values else contract


def rewritten(contract: Contract, rewrite: Callable[[str], str]) -> Contract:
    """A contract with `rewrite` applied to all that a tool wrote freely in it, numbers included."""

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {rewrite(key): clean(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [clean(inner) for inner in value]
        if value is None or isinstance(value, bool):
            return value
        return value if (text := rewrite(str(value))) == str(value) else text

    fields = contract.to_dict() | jsonable({"output": contract.output, "advice": contract.advice})
    for call in _calls(list(fields["scope"]["allows"]) + fields.get("then", [])):
        call["args"] = clean(call["args"])
    return Contract(**fields | {name: clean(fields[name]) for name in _TEXTS})


def _calls(listed: list[Any]) -> Iterator[dict[str, Any]]:
    for step in listed:
        yield from _calls(step) if isinstance(step, list) else [step]


@lru_cache(maxsize=64)
def _forms(secret: str) -> list[re.Pattern[str]]:
    """Patterns for a secret as written by `repr`, JSON, a URL, HTML, a shell, or Base64."""
    secret = secret.strip() or secret  # A tool may strip the line end that a variable came with.
    pieces = []
    for character, run in groupby(secret):
        number = len(list(run))
        if character == "\\":
            pieces.append(f"{_SLASH}{{{number},{16 * number}}}")
        else:
            pieces.append(_spellings(character) * number)
    forms = [re.compile("".join(pieces))]
    if len(secret) >= LONG:
        forms.append(re.compile("|".join(_in_base64(secret.encode(errors="surrogateescape")))))
    return forms


def _spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    point, utf8 = ord(character), character.encode(errors="surrogateescape")
    utf16 = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escape, quoted = f"{_SLASH}{{1,8}}", f"{_SLASH}{{0,15}}"
    coded = [
        quoted + "".join(f"%(?:25){{0,2}}{byte:02x}" for byte in utf8),
        "".join(f"{escape}x{byte:02x}" for byte in utf8),
        "".join(f"{escape}u{unit}" for unit in utf16),
        f"{escape}(?:x{point:02x}|U{point:08x})",
        f"{quoted}&#(?:0*{point}|x0*{point:x});",
    ]
    if character in _ESCAPES:
        coded.append(escape + _ESCAPES[character])
    if character in _ENTITIES:
        coded.append(f"{quoted}&{_ENTITIES[character]};")
    coded += {" ": [r"\+"], "\n": ["\r\n"], "'": ["'\"'\"'", r"'\\''"]}.get(character, [])
    return f"(?:(?i:{'|'.join(coded)})|{quoted}{re.escape(character)})"


def _in_base64(secret: bytes) -> Iterator[str]:
    """The letters that depend on the secret alone, at each of the three offsets it may have."""
    from base64 import b64encode  # Imported here, which saves an audit 0.7 ms.

    for offset in range(3):
        whole = b64encode(bytes(offset) + secret).decode()
        own = whole[-(-offset * 4 // 3) : (offset + len(secret)) * 4 // 3]
        yield own.replace("+", "(?:[-+]|%2B)").replace("/", "(?:[_/]|%2F)")
