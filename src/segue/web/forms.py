"""A form made from a tool's JSON Schema, and the arguments read back from it."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote

import msgspec

from segue.contract import SegueError
from segue.web.text import pretty

Kind = Literal["text", "date", "integer", "number", "choice", "lines", "group", "json"]
Schema = Mapping[str, Any]

ABSENT: Any = object()
_DEEPEST_GROUP = 3
"""A deeper object, as of a type that holds itself, is typed as JSON."""
_EXPECTED = {"integer": "a whole number", "number": "a number", "choice": "one of its choices"}


@dataclass(frozen=True)
class Field:
    """`id` names the control. `present` is the value that stands unless the control is changed."""

    id: str
    name: str
    kind: Kind
    schema: Schema
    required: bool
    nullable: bool
    present: Any
    members: list["Field"] = field(default_factory=list)

    @property
    def choices(self) -> dict[str, str]:
        """Each choice as JSON, and its label."""
        values = self.schema.get("enum", [True, False])
        labels = {"true": "yes", "false": "no", "null": "none"}
        return {(key := json.dumps(each)): labels.get(key, str(each)) for each in values}

    @property
    def text(self) -> str:
        """`present`, as the control holds it."""
        if self.present is ABSENT or self.present is None:
            return ""
        if self.kind == "choice":
            return json.dumps(self.present)
        if self.kind == "lines":
            return "\n".join(self.present)
        plain = self.kind in ("text", "date") and isinstance(self.present, str)
        typed: str = self.present if plain else pretty(self.present)
        return typed.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def fields(schema: Schema, given: Mapping[str, Any]) -> list[Field]:
    return _members(schema, given, schema.get("$defs", {}), "arg", True)


def _members(schema: Schema, given: Any, definitions: Schema, id: str, needed: bool) -> list[Field]:
    found = []
    for name, written in schema["properties"].items():
        own, nullable = _resolved(written, definitions)
        present = given.get(name, ABSENT) if isinstance(given, dict) else ABSENT
        kind, inner = _kind(own, present, id.count("/")), f"{id}/{quote(name, safe='')}"
        required = needed and name in schema.get("required", ())
        members = _members(own, present, definitions, inner, required) if kind == "group" else []
        found.append(Field(inner, name, kind, own, required, nullable, present, members))
    return found


def _resolved(schema: Schema, definitions: Schema) -> tuple[Schema, bool]:
    """The schema without its reference or its `null` alternative, and whether it had that."""
    options = schema.get("anyOf", [schema])
    others = [each for each in options if each.get("type") != "null"]
    own = {**schema, **others[0]} if len(others) == 1 else schema
    referred = definitions.get(own.get("$ref", "").rpartition("/")[2], {})
    return {**referred, **own}, len(others) < len(options)


def _kind(schema: Schema, present: Any, depth: int) -> Kind:
    if isinstance(present, str) and {"type": "string"} in schema.get("anyOf", ()):
        return "text"
    match schema.get("type"):
        case kind if kind == "boolean" or "enum" in schema:
            return "choice"
        case "string":
            return "date" if schema.get("format") == "date" else "text"
        case "integer":
            return "integer"
        case "number":
            return "number"
        case "array" if _fits_lines(schema.get("items"), present):
            return "lines"
        case "object" if schema.get("properties") and depth < _DEEPEST_GROUP:
            return "group"
    return "json"


def _fits_lines(items: Any, present: Any) -> bool:
    if not isinstance(items, dict) or items.get("type") != "string":
        return False
    if present is ABSENT or present is None:
        return True
    return isinstance(present, list) and all(
        isinstance(each, str) and each.splitlines() == [each] for each in present
    )


def changes(fields: list[Field], form: Mapping[str, str]) -> dict[str, Any]:
    """The arguments whose controls were filled in or changed."""
    values = {each.name: _value(each, form) for each in fields}
    return {name: value for name, value in values.items() if value is not ABSENT}


def _value(field: Field, form: Mapping[str, str]) -> Any:
    if field.kind == "group":
        inner = changes(field.members, form)
        present = field.present if isinstance(field.present, dict) else {}
        return present | inner if inner or field.required else ABSENT
    typed = form.get(field.id, field.text)
    if typed == field.text:
        if field.required and not typed and field.kind != "lines":
            raise SegueError(f"{field.name} is needed.", "Fill it in.")
        if not field.required or field.present is not ABSENT:
            return ABSENT
    if not typed and field.nullable:
        return None
    if field.kind in ("text", "date"):
        return typed
    if field.kind == "lines":
        return [line for line in typed.split("\n") if line]
    try:
        return number(typed) if field.kind in ("integer", "number") else msgspec.json.decode(typed)
    except (ValueError, RecursionError, msgspec.DecodeError):
        expected = _EXPECTED.get(field.kind, 'JSON, such as "text", 12 or ["a", "b"]')
        raise SegueError(f"{field.name} must be {expected}.", "Correct it.") from None


def number(typed: str) -> float:
    """Raises ValueError for what JSON could not hold."""
    if typed.strip().removeprefix("-").isdecimal():
        return int(typed)
    if not math.isfinite(value := float(typed)):
        raise ValueError(typed)
    return value
