"""Names for a tool's parameters that every model's provider accepts.

A provider refuses the whole list of tools over one name such as `endereço`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from segue.runtime.tool.names import VALID, safe, unaccented

Json = dict[str, Any]

_ACCEPTED = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,63}")
_ONE_SCHEMA = ("items", "additionalProperties")
_ALTERNATIVES = ("anyOf", "oneOf", "allOf")


def offered(schema: Any) -> Any:
    """`schema`, with an alias in the place of each property's name that would be refused."""
    if not isinstance(schema, dict):
        return schema
    aliases = _aliases(schema.get("properties", {}))
    changed = {key: offered(schema[key]) for key in _ONE_SCHEMA if key in schema}
    for key in (*_ALTERNATIVES, "prefixItems"):
        if key in schema:
            changed[key] = [*map(offered, schema[key])]
    for key, names in (("properties", aliases), ("$defs", {})):
        if key in schema:
            inner = schema[key]
            changed[key] = {names.get(name, name): offered(inner[name]) for name in inner}
    if aliases and "required" in schema:
        changed["required"] = [aliases.get(name, name) for name in schema["required"]]
    return schema | changed


def restored(value: Any, schema: Any, definitions: Json | None = None) -> Any:
    """Arguments that follow `offered(schema)`, under the names that `schema` has."""
    definitions = schema.get("$defs", {}) if definitions is None else definitions
    if not isinstance(value, dict | list):
        return value
    for shape in _alternatives(schema, definitions, set()):
        if isinstance(value, list):
            first, rest = shape.get("prefixItems", []), [shape.get("items", {})] * len(value)
            value = list(map(partial(restored, definitions=definitions), value, first + rest))
            continue
        properties, other = shape.get("properties", {}), shape.get("additionalProperties", {})
        names = {alias: name for name, alias in _aliases(properties).items() if name not in value}
        renamed = {names.get(key, key): inner for key, inner in value.items()}
        value = {
            name: restored(inner, properties.get(name, other), definitions)
            for name, inner in renamed.items()
        }
    return value


def _alternatives(schema: Any, definitions: Json, seen: set[str]) -> Iterator[Json]:
    if not isinstance(schema, dict) or not schema:
        return
    yield schema
    if (name := schema.get("$ref", "").rpartition("/")[2]) not in seen:
        yield from _alternatives(definitions.get(name), definitions, seen | {name})
    for key in _ALTERNATIVES:
        for alternative in schema.get(key, ()):
            yield from _alternatives(alternative, definitions, seen)


def _aliases(names: Iterable[str]) -> dict[str, str]:
    taken, aliases = {name for name in names if _ACCEPTED.fullmatch(name)}, {}
    for name in [name for name in names if name not in taken]:
        plain = unaccented(name)
        stem = safe(plain if VALID.match(plain) else f"_{plain}", also=".")[:58]
        alias, number = stem, 1
        while alias in taken:
            alias = f"{stem}_{(number := number + 1)}"
        taken.add(alias)
        aliases[name] = alias
    return aliases
