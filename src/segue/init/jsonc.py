"""Edits a JSON file in place: its comments, order and layout stay as they are.

Hosts allow comments and trailing commas in their settings, so the file is parsed as JavaScript.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

EMPTY = "{}\n"
_LEAVES = ("string", "number", "true", "false", "null", "unary_expression")


class Unmergeable(Exception):
    """Why a file is left alone."""


def get(text: str, keys: Sequence[str]) -> Any:
    """None if there is no such key."""
    node, missing = _find(text, keys)
    return None if missing else _value(node)


def with_default(text: str, keys: Sequence[str], value: Any) -> str:
    """`text` with `value` at `keys`, unless something is there."""
    node, missing = _find(text, keys)
    if not missing:
        return text
    for key in reversed(missing[1:]):
        value = {key: value}
    return _insert(text, node, f"{json.dumps(missing[0])}: ", value)


def with_item(text: str, keys: Sequence[str], item: Any, instead_of: Sequence[Any] = ()) -> str:
    """`text` with `item` in the list at `keys`: at its end, or in place of one of `instead_of`."""
    node, missing = _find(text, keys)
    if missing:
        return with_default(text, keys, [item])
    if node.type != "array":
        raise Unmergeable(f"its {'.'.join(keys)} is not a list")
    if item in _value(node):
        return text
    source = _source(text)
    for old in _members(node):
        if _value(old) in instead_of:
            new = _dumped(item, source, _indent(source, old)).encode()
            return _text(source[: old.start_byte] + new + source[old.end_byte :])
    return _insert(text, node, "", item)


def fitted(text: str, before: str, width: int) -> str:
    """With each new list of strings on one line if it fits there, as formatters have it."""

    def fit(found: re.Match[str]) -> str:
        items = [line.strip() for line in found[2].splitlines()]
        line = f"{found[1]}[{' '.join(items)}]{found[3]}"
        is_new = found[0].partition(",")[0].rstrip("] \t\n") not in before
        return line if is_new and len(line.expandtabs(2)) <= width else found[0]

    return re.sub(r'(?m)^([ \t]*"\w+": )\[\n((?:[ \t]*"[^"\n]*",?\n)+)[ \t]*\](,?)$', fit, text)


def without_items(text: str, keys: Sequence[str], items: Sequence[Any]) -> str:
    """`text` without `items` in the list at `keys`, and without the keys that this leaves empty."""
    while True:
        node, missing = _find(text, keys)
        listed = [] if missing or node.type != "array" else _members(node)
        unwanted = next((member for member in listed if _value(member) in items), None)
        if unwanted is None:
            return text
        for depth in range(len(keys), 0, -1):
            holder = _find(text, keys[:depth])[0]
            if holder.named_child_count > 1:  # It has another member, or a comment.
                break
            unwanted = holder.parent or unwanted
        text = _remove(text, unwanted)


def _remove(text: str, member: Node) -> str:
    """With the space before it, and one of the commas beside it."""
    source, start = _source(text), member.start_byte
    after, before = member.next_sibling, member.prev_sibling
    if before and before.type != "comment":  # A comment needs its line end.
        start = before.end_byte
    while after and after.type == "comment":
        after = after.next_sibling
    while before and before.type == "comment":
        before = before.prev_sibling
    commas = [node.byte_range for node in (after, before) if node and node.type == ","]
    for first, end in sorted([(start, member.end_byte), *commas[:1]], reverse=True):
        source = source[:first] + source[end:]
    return _text(source)


def _source(text: str) -> bytes:
    """In parentheses, or JavaScript would take the braces for a block."""
    return f"(\n{text}\n)".encode()


def _text(source: bytes) -> str:
    return source[2:-2].decode()


def _members(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _find(text: str, keys: Sequence[str]) -> tuple[Node, Sequence[str]]:
    """The deepest node on the way to `keys`, and the keys that are still missing there."""
    node = Parser(Language(tree_sitter_javascript.language())).parse(_source(text)).root_node
    for _ in ("statement", "parentheses", "value"):
        if node.has_error or len(_members(node)) != 1:
            raise Unmergeable("it is not valid JSON")
        node = _members(node)[0]
    _value(node)
    for depth, key in enumerate(keys):
        if node.type != "object":
            raise Unmergeable(f"its {'.'.join(keys[:depth]) or 'content'} is not an object")
        pairs = {_value(name): value for name, value in map(_members, _members(node))}
        if key not in pairs:
            return node, keys[depth:]
        node = pairs[key]
    return node, ()


def _value(node: Node) -> Any:
    members = _members(node)
    try:
        if node.type == "array":
            return [_value(member) for member in members]
        if node.type == "object" and all(member.type == "pair" for member in members):
            return {_value(name): _value(value) for name, value in map(_members, members)}
        if node.type in _LEAVES:
            return json.loads(node.text or b"")
    except (ValueError, RecursionError):
        pass
    raise Unmergeable("it is not valid JSON")


def _indent(source: bytes, node: Node) -> str:
    """That of the line on which the node begins."""
    line = source[source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte].decode()
    return line[: len(line) - len(line.lstrip())]


def _step(source: bytes) -> str:
    found = re.search(rb'(?m)^([ \t]+)"', source)
    return found[1].decode() if found else "  "


def _dumped(value: Any, source: bytes, indent: str) -> str:
    return json.dumps(value, indent=_step(source)).replace("\n", f"\n{indent}")


def _insert(text: str, parent: Node, label: str, value: Any) -> str:
    """Add a last member to `parent`, after any comments that follow its present last one."""
    source, members, outer = _source(text), _members(parent), _indent(_source(text), parent)
    *_, before, closing = parent.children
    last = [child for child in parent.children if child.type != "comment"][-2]
    comma = b"," if members and last.type != "," else b""
    trailing = "," if last.type == "," else ""
    on_one_line = b"\n" not in source[parent.start_byte : parent.end_byte]
    if members and on_one_line:
        new = f" {label}{json.dumps(value)}{trailing}"
    else:
        starts_line = members and members[-1].start_point.row > parent.start_point.row
        indent = _indent(source, members[-1]) if starts_line else outer + _step(source)
        new = f"\n{indent}{label}{_dumped(value, source, indent)}{trailing}"
        new += "" if b"\n" in source[before.end_byte : closing.start_byte] else f"\n{outer}"
    head = source[: last.end_byte] + comma + source[last.end_byte : before.end_byte]
    return _text(head + new.encode() + source[before.end_byte :])
