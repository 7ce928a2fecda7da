"""A framework's tool, as the runtime takes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec

from segue.adapters.running import RUNNER, grounds, run
from segue.contract import Effect
from segue.ledger.records import digest
from segue.runtime.sources.toolbox import RESERVED
from segue.runtime.tool import callables, names
from segue.runtime.tool.definition import Parameter, Tool, tool_of
from segue.tools import BUILTINS

Json = dict[str, Any]

_PATH_FORMATS = ("path", "file-path", "directory-path")


@dataclass(frozen=True)
class Wrapped:
    """A framework's tool. `function` is the user's own, whose code an approval covers."""

    name: str
    description: str | None
    schema: Json
    function: Callable[..., Any] | None


def as_tool(wrapped: Wrapped, effects: Mapping[str, Effect]) -> Tool:
    """The framework checks the arguments, so only paths and secrets are typed here."""
    name = names.safe(wrapped.name)[:58]
    marked = tool_of(wrapped.function) if wrapped.function else None
    parameters = {}
    for key, schema in wrapped.schema.get("properties", {}).items():
        if kind := _path_kind(schema):
            parameters[key] = Parameter(kind | None, None)
    if marked:
        parameters |= {key: own for key, own in marked.parameters.items() if own.secret}
    stated = effects.get(wrapped.name), marked and marked.declared
    declared = [effect for effect in get_args(Effect) if effect in stated]
    told = msgspec.json.encode([wrapped.description, wrapped.schema], order="sorted")
    return Tool(
        # No other process sees this tool, so under a built-in's name it would share its settings.
        name=f"agent_{name}" if name in RESERVED or name in BUILTINS else name,
        description=wrapped.description or "",
        function=run,
        source=RUNNER,
        grounds=grounds,
        parameters=parameters,
        takes_any=True,
        in_place=True,
        declared=declared[-1] if declared else None,
        sha256=callables.code_hash(wrapped.function) if wrapped.function else digest(told),
        timeout=marked.timeout if marked else None,
        idempotent=bool(marked and marked.idempotent),
    )


def _path_kind(schema: Any) -> Any:
    """`Path` or a list of them, if that is what the schema describes; else None."""
    if not isinstance(schema, dict):
        return None
    kinds = [kind for kind in schema.get("anyOf", []) if kind != {"type": "null"}]
    if len(kinds) == 1:
        return _path_kind(kinds[0])
    if schema.get("format") in _PATH_FORMATS:
        return Path
    return list[Path] if _path_kind(schema.get("items")) is Path else None
