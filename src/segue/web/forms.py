"""A form made from a tool's JSON Schema, and the arguments read back from it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

from segue.contract import SegueError, count
from segue.web import typed
from segue.web.text import pretty

Kind = Literal["text", "date", "integer", "number", "choice", "lines", "group", "json"]
Schema = Mapping[str, Any]

ABSENT: Any = object()
_DEEPEST_GROUP = 3
"""A deeper object, as of a type that holds itself, is typed as JSON."""
_READERS: dict[Kind, Callable[[str], Any]] = {
    "integer": typed.integer,
    "number": typed.number,
    "lines": lambda text: [line for line in text.split("\n") if line],
    "choice": typed.json,
    "json": typed.json,
}


class Faults(SegueError):
    """What is wrong with a form. The contract's `data["faults"]` has a message for each control."""

    def __init__(self, faults: dict[str, str]) -> None:
        cause = f"{count(len(faults), 'field needs', 'fields need')} another look."
        super().__init__(cause, "The reason stands beside it.", data={"faults": faults})


@dataclass(frozen=True)
class Field:
    """`id` names the control. `present` is the value that is kept unless the control is changed."""

    id: str
    name: str
    kind: Kind
    schema: Schema
    required: bool
    nullable: bool
    present: Any
    members: list["Field"]

    @property
    def choices(self) -> dict[str, str]:
        """Each choice as JSON, and its label."""
        values = self.schema.get("enum", [True, False])
        labels = {"true": "yes", "false": "no", "null": "none"}
        return {(key := json.dumps(value)): labels.get(key, str(value)) for value in values}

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
        text: str = self.present if plain else pretty(self.present)
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")

    @property
    def blanks(self) -> dict[str, tuple[str, Any]]:
        """The boxes beside the control, for values that cannot be typed: each label and value."""
        boxes: dict[str, tuple[str, Any]] = {}
        if self.nullable:
            boxes[f"none:{self.id}"] = "none", None
        if self.kind == "lines":
            boxes[f"empty:{self.id}"] = "an empty list", []
        return boxes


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
    others = [option for option in options if option.get("type") != "null"]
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
        isinstance(line, str) and line.splitlines() == [line] for line in present
    )


def changes(
    fields: list[Field], form: Mapping[str, str], takes: Callable[[str, Any], bool]
) -> dict[str, Any]:
    """The arguments whose controls were filled in or changed. Raises `Faults`.

    `takes` says whether the tool takes a value for an argument.
    """
    faults: dict[str, str] = {}
    values = _changes(fields, form, faults)
    for field in fields:
        judged = any(f"{id}/".startswith(f"{field.id}/") for id in faults)
        if field.name in values and not judged and not takes(field.name, values[field.name]):
            faults[field.id] = typed.expected(field.schema)
    if faults:
        raise Faults(faults)
    return values


def _changes(
    fields: list[Field], form: Mapping[str, str], faults: dict[str, str]
) -> dict[str, Any]:
    values = {}
    for field in fields:
        try:
            values[field.name] = _value(field, form, faults)
        except typed.Unfit as fault:
            faults[field.id] = str(fault)
    return {name: value for name, value in values.items() if value is not ABSENT}


def _value(field: Field, form: Mapping[str, str], faults: dict[str, str]) -> Any:
    text = form.get(field.id, field.text)
    if ticked := [blank for box, blank in field.blanks.items() if box in form]:
        label, value = ticked[0]
        if ticked[1:] or text not in ("", field.text):
            raise typed.Unfit(f"“{label}” is ticked, and something else is given too. Keep one.")
        return value if value is None else typed.within(field.schema, value)
    if field.kind == "group":
        inner = _changes(field.members, form, faults)
        present = field.present if isinstance(field.present, dict) else {}
        return present | inner if inner or field.required else ABSENT
    if text == field.text:
        if field.required and not text and field.kind != "lines":
            raise typed.Unfit("This is needed.")
        if not field.required or field.present is not ABSENT:
            return ABSENT
    if not text and field.nullable:
        return None
    value = _READERS.get(field.kind, str)(text)
    return value if field.kind in ("choice", "json") else typed.within(field.schema, value)
