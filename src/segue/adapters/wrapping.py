"""A framework's tool and its calls, as the runtime takes them."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import msgspec
from pydantic_core import to_jsonable_python

from segue.contract import Contract, Effect, jsonable
from segue.ledger.records import digest
from segue.runtime.sources.toolbox import RESERVED
from segue.runtime.tool import callables, names
from segue.runtime.tool.definition import Parameter, Tool, tool_of
from segue.tools import BUILTINS

Json = dict[str, Any]

_PATH_FORMATS = ("path", "file-path", "directory-path")


def plain(value: Any) -> Any:
    """A framework's value as the ledger can hold it."""
    if isinstance(value, Contract):
        return value
    return to_jsonable_python(value, serialize_unknown=True, bytes_mode="base64")


@dataclass(frozen=True)
class Wrapped:
    """A framework's tool. `function` is the user's own, whose code an approval covers."""

    name: str
    description: str | None
    schema: Json
    function: Callable[..., Any] | None


@dataclass(frozen=True)
class WrappedCall:
    """One call of it. Its functions get the arguments as approved, which may differ from `args`."""

    tool: Wrapped
    args: Json
    id: str | None
    """The same each time that the framework makes this call again, and for no other call."""
    caller: str | None
    validate: Callable[[Json], object]
    """Raises if the tool cannot take these arguments."""
    run: Callable[[Json], Any]
    recorded: Callable[[Any], Any] = plain
    """What is recorded of the value that `run` returned."""


@dataclass
class Outcome:
    """`returned` and `raised` are the tool's own, if it ran just now."""

    contract: Contract = field(init=False)
    returned: Any = None
    raised: Exception | None = None

    @property
    def waits(self) -> bool:
        return self.contract.decision in ("approval", "outcome")

    @property
    def parts(self) -> list[Any]:
        return self.returned if isinstance(self.returned, list) else [self.returned]


IN_HAND: ContextVar[tuple[WrappedCall, Outcome]] = ContextVar("in_hand")
"""The call that the runtime is taking, since a tool's function gets only its arguments."""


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
        function=_run,
        parameters=parameters,
        takes_any=True,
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


def _run(**args: Any) -> Any:
    call, outcome = IN_HAND.get()
    outcome.returned = outcome.raised = None

    async def finish(running: Awaitable[Any]) -> Any:
        try:
            outcome.returned = await running
        except Exception as error:
            outcome.raised = error
            raise
        return _as_result(call.recorded(outcome.returned))

    try:
        returned = call.run(jsonable(args))
    except Exception as error:
        outcome.raised = error
        raise
    if inspect.isawaitable(returned):
        return finish(returned)
    outcome.returned = returned
    return _as_result(call.recorded(returned))


def _as_result(value: Any) -> Any:
    """A page of some API may have the keys `result` and `next` too, and is no contract."""
    if isinstance(value, dict) and {"result", "next"} <= value.keys():
        return {"value": value}
    return value
