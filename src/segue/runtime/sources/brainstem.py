"""Makes tools of the classes in a "brainstem" (RAPP) file, which loads unchanged.

Such a class is built without arguments, and has a `name`, `metadata` with a JSON Schema of its
`parameters`, and `perform(**kwargs)`. Start at `tools_in`; `as_contract` reads what it returns.
"""

import inspect
import json
import re
import sys
import types
from collections.abc import Awaitable
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from typing import Any, Literal

from segue.contract import Contract, Next, Result, jsonable
from segue.runtime.tool import names
from segue.runtime.tool.definition import REQUIRED, Parameter, Tool
from segue.runtime.values import quoted

MODULE = "basic_agent"
UPSTREAM = "upstream_slush"

_PACKAGES = ("agents", "openrappter", "openrappter.agents")
_MODULES = (MODULE, *(f"{package}.{MODULE}" for package in (*_PACKAGES, "segue_agents")))
_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "array": list[Any],
    "object": dict[str, Any],
}
_STATUSES: dict[str, tuple[Result, Next, str]] = {
    "success": ("success", "continue", "finished"),
    "ok": ("success", "continue", "finished"),
    "incomplete": ("partial", "review", "left its work incomplete"),
    "error": ("failed", "stop", "failed"),
    "failed": ("failed", "stop", "failed"),
}


class BasicAgent:
    """The base class that brainstem files import, with the helpers that they call on it."""

    name: str
    metadata: dict[str, Any]

    def __init__(self, name: str | None = None, metadata: dict[str, Any] | None = None) -> None:
        self.context: dict[str, Any] = {}
        # A subclass may have set either already, or have it as a class attribute or a property.
        for attribute, value in (("name", name), ("metadata", metadata)):
            if value is not None and getattr(self, attribute, None) != value:
                setattr(self, attribute, value)

    def __getattr__(self, attribute: str) -> Any:
        """A file may keep its name in `metadata` alone."""
        if attribute != "name":
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {attribute!r}")
        return getattr(self, "metadata", {}).get("name") or type(self).__name__

    def to_tool(self) -> dict[str, Any]:
        """Its description, as OpenAI's function calling has it."""
        parameters = self.metadata.get("parameters", {"type": "object", "properties": {}})
        described = {"description": self.metadata.get("description", ""), "parameters": parameters}
        return {"type": "function", "function": {"name": self.name, **described}}

    def system_context(self) -> str | None:
        return None

    def get_signal(self, key: str, default: Any = None) -> Any:
        """The value at a dotted path of the context."""
        value: Any = self.context
        for part in key.split("."):
            if not isinstance(value, dict) or part not in value:
                return default
            value = value[part]
        return value

    def slush_out(self, *, agent_name: str | None = None, **fields: Any) -> dict[str, Any]:
        """A `data_slush` that names its source."""
        return {"source_agent": agent_name or self.name, **fields}


class _Provider(MetaPathFinder, Loader):
    """Last among the finders, so it supplies only a module that nothing else has."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        known = name in _MODULES or name in _PACKAGES
        return ModuleSpec(name, self, is_package=name in _PACKAGES) if known else None

    def exec_module(self, module: types.ModuleType) -> None:
        if module.__name__ in _MODULES:
            vars(module)["BasicAgent"] = BasicAgent


_PROVIDER = _Provider()


def provide_base_class() -> None:
    if _PROVIDER not in sys.meta_path:
        sys.meta_path.append(_PROVIDER)


def tools_in(module: types.ModuleType) -> tuple[list[Tool], list[str]]:
    """A tool for each agent class that the module defines, and why each other class gave none."""
    classes = dict.fromkeys(
        value
        for value in vars(module).values()
        if inspect.isclass(value)
        and value.__module__ == module.__name__
        and callable(getattr(value, "perform", None))
        and not re.match("_|BasicAgent$", value.__name__)
        and not inspect.isabstract(value)
    )
    tools, unfit = [], []
    for kind in classes:
        try:
            inspect.signature(kind).bind()
        except TypeError:
            unfit.append(f"{kind.__name__} cannot be built without arguments")
            continue
        agent = kind()
        if isinstance(metadata := _metadata(agent), dict):
            tools.append(_tool(kind, agent, jsonable(metadata)))
        else:
            unfit.append(f"{kind.__name__} has no `metadata` dictionary")
    return tools, unfit


def _metadata(agent: Any) -> object:
    """Its `metadata`, or else what a `to_tool` of its own describes."""
    if isinstance(metadata := getattr(agent, "metadata", None), dict):
        return metadata
    try:
        described = agent.to_tool()
        return described.get("function", described)
    except AttributeError:
        return None


def _tool(kind: type, sample: Any, metadata: dict[str, Any]) -> Tool:
    # The usual base class gives its own name to an agent that sets none.
    own = inspect.getattr_static(sample, "name", None) and getattr(sample, "name", None)
    candidates = own, metadata.get("name"), kind.__name__
    given = next(name for name in candidates if name and name != BasicAgent.__name__)
    name = names.safe(str(given), merge_runs=True)[: names.LONGEST]
    schema = metadata.get("parameters") or {}
    declared = schema.get("properties") or {} if isinstance(schema, dict) else None
    if not isinstance(declared, dict) or not isinstance(schema.get("required") or [], list):
        raise TypeError(f"the `parameters` of {kind.__name__} are not a JSON Schema of an object.")
    required = schema.get("required") or []
    parameters = {
        key: _parameter(declared.get(key), key in required) for key in [*declared, *required]
    }
    parameters.setdefault(
        UPSTREAM, Parameter(dict[str, Any] | None, None, "By default, the earlier turn's data.")
    )
    accepted = inspect.signature(sample.perform).parameters
    takes_any = any(named.kind is named.VAR_KEYWORD for named in accepted.values())

    def perform(**args: Any) -> Any:
        # Null stands for "left out", so that `kwargs.get(name, default)` gives its default.
        args = {key: value for key, value in args.items() if value is not None or key in required}
        agent = kind()
        if isinstance(context := vars(agent).setdefault("context", {}), dict) and UPSTREAM in args:
            context[UPSTREAM] = args[UPSTREAM]
        if not takes_any and UPSTREAM not in accepted:
            args.pop(UPSTREAM, None)
        returned = agent.perform(**args)
        return (_awaited_contract if inspect.isawaitable(returned) else as_contract)(name, returned)

    return Tool(
        name=name,
        description=str(metadata.get("description") or kind.__doc__ or ""),
        function=perform,
        parameters=parameters,
        declared=None,
        sha256="",
        takes_any=takes_any and schema.get("additionalProperties") is not False,
        upstream=UPSTREAM,
    )


def _parameter(schema: Any, required: bool) -> Parameter:
    """Its `type` and `enum` are checked. All of it is shown."""
    if not isinstance(schema, dict) or '"$ref"' in quoted(schema):
        schema = {}
    kind, choices = _TYPES.get(str(schema.get("type")), Any), schema.get("enum")
    if isinstance(choices, list) and choices and set(map(type, choices)) <= {str, int}:
        kind = Literal[tuple(choices)]
    if required:
        return Parameter(kind, REQUIRED, schema=schema)
    return Parameter(kind if kind is Any else kind | None, None, schema=schema)


async def _awaited_contract(name: str, pending: Awaitable[Any]) -> Contract:
    return as_contract(name, await pending)


def as_contract(name: str, returned: Any) -> Contract:
    if isinstance(returned, Contract):
        return returned
    try:
        value = json.loads(returned) if isinstance(returned, str) else returned
    except ValueError:
        value = returned
    rest = jsonable(value)
    fields = rest if isinstance(rest, dict) else {}
    status = fields.pop("status", None)
    status = _implied_status(rest) if status is None else status
    summary, slush = fields.pop("summary", None), fields.pop("data_slush", None)
    then = fields.pop("then") if isinstance(fields.get("then"), list) else []
    # A status that is not understood may mean anything, so a person looks before work goes on.
    unknown = f"returned the unknown status {quoted(status, 40)}"
    result, next, what = _STATUSES.get(str(status).strip().lower(), ("partial", "review", unknown))
    said = fields.get("message") or fields.get("error") or summary or (rest if not fields else "")
    detail = f": {_as_text(said)[:300].rstrip('.')}" if said and result != "success" else ""
    return Contract(
        result=result,
        next=next,
        reason=f"{name} {what}{detail}.",
        unverified=[f"whether {name} did all that was asked"] if result == "partial" else [],
        # Without a summary, show the other fields: the reader would otherwise see no result.
        summary=_as_text(summary or ("" if rest in (None, {}) else rest)),
        data=slush if isinstance(slush, dict) else {} if slush is None else {"value": slush},
        then=then,
        output={} if rest is None else rest,
    )


def _implied_status(value: Any) -> str:
    """The other ways in which public agents say that they failed."""
    if isinstance(value, dict):
        failed = value.get("error") or value.get("success") is False or value.get("ok") is False
    else:
        failed = isinstance(value, str) and re.match(r"(?i)error:", value)
    return "error" if failed else "success"


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else quoted(value)
