"""What an agent is served: each command, tool and flow, under a name of its own."""

import inspect
import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_type_hints

from segue.api import COMMANDS, Runtime
from segue.contract import Contract, Effect, SegueError
from segue.declaration import Flag
from segue.mcp import commands
from segue.runtime.flows import positions
from segue.runtime.sources.toolbox import RESERVED
from segue.runtime.tool import aliases, arguments, names
from segue.runtime.tool.definition import Parameter, Tool

Json = dict[str, Any]

_log = logging.getLogger(__name__)
_AFTER = {"type": "string", "description": "the id of the turn to continue from"}
_FULL = Parameter(bool, False, "do not shorten the result")
_GATED = "It runs once a person approves it, and you call again."
_CLOSED_WORLD = frozenset({"audit", "decide"})
"""The built-in tools that are known to reach nothing beyond the project."""
_LONGEST_NAME = 56
"""Model providers take 64 characters, and a collision adds a few."""


@dataclass(frozen=True)
class Served:
    description: str
    schema: Json
    effect: Effect
    call: Callable[[Json], Contract] = field(compare=False)
    idempotent: bool = False
    overwrites: bool = True
    """Whether it may replace what was there, and not only add to it."""
    open_world: bool | None = None
    """Whether it reaches beyond the project; None where that is not known."""
    is_view: bool = False
    """A view records nothing, so it has no artifact. It takes `full`, for its whole result."""


class Catalog:
    """`served` is the list as last read. Methods may block, and are thread-safe."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._project = runtime, runtime.project
        self._commands = {
            function.__name__: _of_command(runtime, function) for function in commands.COMMANDS
        }
        self._mutex = threading.Lock()
        self._stamp: object = None
        self.served: dict[str, Served] = {}

    def refresh(self, always: bool = False) -> None:
        """Read the list anew if its files have changed: reading runs each broken agent again."""
        with self._mutex:
            stamp = self._files()
            if stamp == self._stamp and not always:
                return
            try:
                self._project.refresh()
            except (SegueError, OSError) as error:
                # The server goes on, and each call reports the same error.
                _log.warning("%s", error)
            served: dict[str, Served] = {}
            for kind, wanted, entry in self._entries():
                # Behind `_`, so that a flow's name may begin with a digit.
                name = names.safe(f"_{wanted}").removeprefix("_")[:_LONGEST_NAME]
                if name in served or (kind != "command" and name in RESERVED) or not wanted:
                    name = names.unused(f"{kind}_{name}", served)
                served[name] = _offered(entry)
            self.served, self._stamp = served, stamp

    def get(self, name: str) -> Served:
        self._project.reopen_if_removed()
        if name in RESERVED and name in COMMANDS and not COMMANDS[name].agent:
            raise SegueError(
                f"`{name}` is for a person to do, so it is not served here.",
                f"Ask a person to run: segue {name}",
            )
        self.refresh(always=name not in self.served)
        if found := self.served.get(name):
            return found
        self._project.refresh()  # Bad settings may be why it is missing.
        broken = self._project.toolbox.broken()
        own = (
            f"[servers.{it}]" for it in self._project.settings.servers if name.startswith(f"{it}_")
        )
        causes = "".join(f" {label} is broken: {broken[label]}" for label in own if label in broken)
        raise SegueError(
            f"There is no tool {name!r}.{causes}",
            "To see what is loaded and what is broken, call `tools`."
            if "tools" in self.served
            else "Have a person run: segue tools",
        )

    def is_relayed(self, contract: Contract) -> bool:
        """Whether it holds another server's result."""
        is_answer = (
            isinstance(contract.output, dict) and {"content", "error"} & contract.output.keys()
        )
        tool = self._project.toolbox.find(contract.tool) if is_answer else None
        return bool(tool and tool.kind == "server")

    def _files(self) -> list[object]:
        project = self._project
        paths = [project.settings_file]
        with suppress(OSError):
            paths += sorted((project.root / project.settings.agents).glob("*.py"))
        return [*((path, _status(path)) for path in paths), project.toolbox.changes()]

    def _entries(self) -> Iterator[tuple[str, str, Served]]:
        """In the order in which they keep their names: a new file takes no other tool's."""
        runtime, box = self._runtime, self._project.toolbox
        tools = [tool for tool in map(box.find, box.names()) if tool]
        has_own = self._project.settings.mcp.builtins
        for name, served in self._commands.items() if has_own else ():
            yield "command", name, served
        for tool in tools if has_own else ():
            if tool.kind == "builtin" and not tool.code.is_builtin("model"):  # That is for `chat`.
                yield "tool", tool.name, _of_tool(runtime, tool)
        for name, steps in (
            self._project.flows if has_own else self._project.settings.flows
        ).items():
            yield "flow", name, _of_flow(runtime, name, steps)
        for tool in tools:
            if tool.kind != "builtin":
                yield "agent", tool.name, _of_tool(runtime, tool)


def _status(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _offered(served: Served) -> Served:
    """With names that every host takes, and a schema that costs its model few tokens."""
    schema, required = served.schema, served.schema.get("required", [])
    properties = {
        name: parameter if name in required else _brief(parameter)
        for name, parameter in schema["properties"].items()
    }
    brief = {key: value for key, value in schema.items() if value != []}
    return replace(
        served,
        description=re.sub(r"(?<=\S)\n(?=[\w`])", " ", served.description),
        schema=aliases.offered(brief | {"properties": properties}),
        call=lambda args: served.call(aliases.restored(args, schema)),
    )


def _brief(schema: Json) -> Json:
    """An optional parameter's schema, without an empty default or the alternative of null."""
    told = {key: value for key, value in schema.items() if key != "anyOf"}
    if told.get("default") is False or told.get("default") == "":
        del told["default"]
    kinds = schema.get("anyOf", [])
    if schema.get("default") is None:
        kinds = [kind for kind in kinds if kind != {"type": "null"}]
    return told | (kinds[0] if len(kinds) == 1 else {"anyOf": kinds} if kinds else {})


def _open_world(tool: Tool) -> bool | None:
    if any(map(tool.code.is_builtin, _CLOSED_WORLD)):
        return False
    return True if tool.effect == "external" else None


def _without(name: str, args: Json) -> Json:
    return {key: value for key, value in args.items() if key != name}


def _of_command(runtime: Runtime, function: Callable[..., Contract]) -> Served:
    """A command is made into a `Tool`, which has a schema and a check of its arguments."""
    declared, hints = COMMANDS[function.__name__], get_type_hints(function, include_extras=True)
    parameters = {}
    for name, parameter in list(inspect.signature(function).parameters.items())[1:]:
        told = declared.parameters.get(name, Flag())
        if not isinstance(told, Flag) or told.for_agents:
            parameters[name] = Parameter(hints[name], parameter.default, told.help)
    if is_view := declared.agent == "none":
        parameters["full"] = _FULL
    command = Tool(
        name=function.__name__,
        description=inspect.getdoc(function) or "",
        function=function,
        parameters=parameters,
        declared=declared.agent,
        sha256="",
    )

    def call(args: Json) -> Contract:
        usage = f"Call {command.name} again, with the arguments that its schema gives."
        try:
            arguments.check(command, args)
        except SegueError as error:
            raise SegueError(error.contract.reason, usage) from None
        if missing := arguments.missing(command, args):
            raise SegueError(f"{command.name} needs: {', '.join(missing)}.", usage)
        return function(runtime, **_without("full", args))

    only_records = command.name == "answer"
    return Served(
        command.description,
        arguments.schema(command),
        command.effect,
        call,
        overwrites=not only_records,
        open_world=False if is_view or only_records else _open_world(command),
        is_view=is_view,
    )


def _of_tool(runtime: Runtime, tool: Tool) -> Served:
    schema = arguments.schema(tool)
    link = names.unused("after", schema["properties"])  # A tool may have an `after` of its own.
    schema["properties"][link] = _AFTER

    def call(args: Json) -> Contract:
        after = args.get(link)
        if not isinstance(after, str | None):
            raise SegueError(f"`{link}` is not a turn's id.", "Give the `id` of a contract.")
        return runtime.call(tool.name, _without(link, args), after=after or None)

    description = tool.description or f"The tool {tool.name}."
    if tool.effect == "external":
        description += f"\n\n{_GATED}"
    return Served(
        description, schema, tool.effect, call, tool.idempotent, open_world=_open_world(tool)
    )


def _of_flow(runtime: Runtime, name: str, steps: positions.Steps) -> Served:
    """It takes every step's parameters. It requires only the first's: data may fill the others."""
    tools = list(map(runtime.project.toolbox.find, positions.tools_of(steps)))
    schemas = [arguments.schema(tool) for tool in tools if tool]
    schema: Json = {"type": "object", "properties": {}, "additionalProperties": False}
    for own in schemas:
        for key in ("properties", "$defs") & own.keys():
            schema[key] = own[key] | schema.get(key, {})
    schema["required"] = schemas[0]["required"] if tools[0] else []
    effects: list[Effect] = [tool.effect if tool else "external" for tool in tools]
    description = (
        f"The flow {positions.outline(steps)}. Each argument goes to the steps that take it. "
        "Once what stopped it is settled, make the same call again, and it goes on."
    )
    effect = max(effects, key=get_args(Effect).index)
    reach = {_open_world(tool) if tool else True for tool in tools}
    open_world = True if True in reach else None if None in reach else False
    return Served(description, schema, effect, partial(runtime.run, name), open_world=open_world)
