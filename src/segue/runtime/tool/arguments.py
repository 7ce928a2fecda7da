"""A call's JSON arguments: their check against a tool's parameters, their schema, their secrets."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path, PurePath
from typing import Any

import msgspec

from segue.contract import SegueError, ToRun, jsonable
from segue.runtime.tool import pydantic_types
from segue.runtime.tool.definition import REQUIRED, Parameter, Secret, Tool

HIDDEN = "[secret]"
_UNTYPED = Parameter(Any)
_REFERENCE = re.compile(r"env:([A-Za-z_]\w*)", re.ASCII)
_SECRET_PATTERN = f"^{_REFERENCE.pattern}$"


def missing(tool: Tool, args: Mapping[str, Any]) -> list[str]:
    required = (
        name for name, parameter in tool.parameters.items() if parameter.default is REQUIRED
    )
    return [name for name in required if name not in args]


def check(tool: Tool, args: Mapping[str, Any]) -> None:
    """Refuse arguments that the tool cannot take. Some may still be missing."""
    usage = ToRun("To see what it takes,", f"tools {tool.name}")
    if not tool.takes_any and (unknown := [name for name in args if name not in tool.parameters]):
        known = ", ".join(tool.parameters) or "none"
        raise SegueError(f"{tool.name} has no parameter {unknown[0]!r}; it has: {known}.", usage)
    for name, value in args.items():
        parameter = tool.parameters.get(name, _UNTYPED)
        if _is_exposed(parameter, value):
            raise SegueError(
                f"The argument {name} of {tool.name} is a secret, and was given in clear.",
                f'Put it in an environment variable, and pass its name: "{name}": "env:NAME"',
            )
        try:
            if not (parameter.secret and value):  # A secret's constraints are for its value.
                _convert(value, parameter, Path)
        except msgspec.ValidationError as error:
            cause = f"The argument {name} of {tool.name} is wrong: {error}."
            raise SegueError(cause, usage) from None


def check_against(name: str, schema: Mapping[str, Any], args: Mapping[str, Any]) -> None:
    """`check` names and secrets by a recorded `schema`, for a tool that is not loaded here."""
    parameters = {
        key: Parameter(Secret if shape.get("pattern") == _SECRET_PATTERN else Any)
        for key, shape in schema.get("properties", {}).items()
    }
    stand_in = Tool(
        name=name,
        description="",
        parameters=parameters,
        declared=None,
        sha256="",
        takes_any=schema.get("additionalProperties", True),
    )
    check(stand_in, args)


def with_defaults(tool: Tool, args: Mapping[str, Any]) -> dict[str, Any]:
    """Spell the defaults out, so that an approver sees them and a default path is recorded."""
    whole = dict(args)
    for name, parameter in tool.parameters.items():
        if name not in whole and parameter.default is not None and not parameter.secret:
            try:
                plain = jsonable(parameter.default)
                _convert(plain, parameter, Path)
            except (TypeError, msgspec.ValidationError):
                continue  # Not a JSON value: the code's hash stands for it.
            whole[name] = plain
    return whole


def storable(tool: Tool, args: Mapping[str, Any]) -> dict[str, Any]:
    """`args` without what is, or under a misspelt name may be, a secret in clear."""
    unknown = _UNTYPED if tool.takes_any else None
    return {
        name: value
        for name, value in args.items()
        if (parameter := tool.parameters.get(name, unknown)) and not _is_exposed(parameter, value)
    }


def paths_in(tool: Tool, args: Mapping[str, Any]) -> list[Path]:
    """Every `Path` among the arguments, however deeply it is nested."""
    found: list[Path] = []

    def collect(text: str) -> Path:
        found.append(Path(text))
        return found[-1]

    for name, value in args.items():
        if not (parameter := tool.parameters.get(name, _UNTYPED)).secret:
            _convert(value, parameter, collect)
    return found


def values(tool: Tool, args: Mapping[str, Any], place: Callable[[str], Path]) -> dict[str, Any]:
    """Checked arguments as Python values. `place` says where each path is to be found."""
    parameters = tool.parameters
    filled = {name: fill() for name in parameters.keys() - args if (fill := parameters[name].fill)}
    return filled | {
        name: _convert(value, parameters.get(name, _UNTYPED), place) for name, value in args.items()
    }


def secrets(tool: Tool, args: Mapping[str, Any]) -> dict[str, str]:
    """The value of each secret argument, from the environment."""
    found = {}
    for name, variable in secret_variables(tool, args).items():
        if not os.environ.get(variable):
            raise SegueError(
                f"The secret {name} names the environment variable {variable}, which is unset.",
                "Set it where the tool runs, then make the call again.",
            )
        found[name] = os.environ[variable]
        try:
            _convert(found[name], tool.parameters[name], Path)
        except msgspec.ValidationError:
            raise SegueError(
                f"The value of {variable} does not fit the parameter {name} of {tool.name}.",
                "Correct the variable, then make the call again.",
            ) from None
    return found


def secret_variables(tool: Tool, args: Mapping[str, Any]) -> dict[str, str]:
    """The environment variable that each secret argument names."""
    return {
        name: args[name].removeprefix("env:")
        for name, parameter in tool.parameters.items()
        if args.get(name) is not None and parameter.secret
    }


def schema(tool: Tool) -> dict[str, Any]:
    """The JSON Schema of the tool's arguments."""
    parameters = tool.parameters
    kinds, definitions = msgspec.json.schema_components(
        [Any if parameter.adapter else parameter.type for parameter in parameters.values()],
        schema_hook=_schema_of,
    )
    properties = dict(zip(parameters, kinds, strict=True))
    if adapters := {name: adapter for name in parameters if (adapter := parameters[name].adapter)}:
        own, shared = pydantic_types.schemas(adapters)
        properties, definitions = properties | own, definitions | shared
    for name, default in with_defaults(tool, {}).items():
        properties[name]["default"] = default
    for name, parameter in tool.parameters.items():
        if parameter.schema is not None:
            properties[name] = dict(parameter.schema)
        if parameter.description:
            properties[name]["description"] = parameter.description
        if parameter.secret:
            properties[name] = {
                "type": "string",
                "pattern": _SECRET_PATTERN,
                "description": "A secret, given as env:NAME.",
            }
    return {
        "type": "object",
        "properties": properties,
        "required": missing(tool, {}),
        "additionalProperties": tool.takes_any,
        **({"$defs": definitions} if definitions else {}),
        **tool.schema_extras,
    }


def _is_exposed(parameter: Parameter, value: object) -> bool:
    if value is None or not parameter.secret:
        return False
    return not (isinstance(value, str) and _REFERENCE.fullmatch(value))


def _convert(value: Any, parameter: Parameter, place: Callable[[str], Path]) -> Any:
    if parameter.adapter:
        return pydantic_types.convert(parameter.adapter, value, place)

    def custom(kind: type, given: object) -> object:
        if kind is object:
            return given
        if not issubclass(kind, PurePath):
            raise TypeError(f"JSON cannot give a {kind.__name__}")
        if not isinstance(given, str) or not given or "\0" in given:
            raise TypeError("Expected a path")
        return place(given)

    return msgspec.convert(value, parameter.type, dec_hook=custom, str_keys=True)


def _schema_of(kind: type) -> dict[str, Any]:
    if issubclass(kind, PurePath):
        return {"type": "string", "format": "path"}
    return {"title": kind.__name__}
