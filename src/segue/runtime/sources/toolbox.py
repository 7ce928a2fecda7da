"""The tools that a project has: built in, given by a program, dropped in, or wrapped commands."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from segue.contract import Effect, SegueError
from segue.runtime.settings import Settings
from segue.runtime.tool import Tool, tool_of

if TYPE_CHECKING:
    from segue.runtime.sources.agents import Agents

RESERVED = frozenset(
    {"approve", "deny", "answer", "pick", "undo", "prune", "enqueue", "withdraw", "declare"}
    | {"refuse"}
)
"""The runtime records its own turns under these names, and trusts them."""


class Toolbox:
    def __init__(self, root: Path, builtins: Mapping[str, str], given: Iterable[Tool]) -> None:
        self._root = root
        self._builtins = builtins
        self._given = {tool.name: tool for tool in given}
        if taken := self._given.keys() & (RESERVED | builtins.keys()):
            raise ValueError(f"The tool name {min(taken)!r} is Segue's own; choose another.")
        self._settings = Settings()
        self._agents: Agents | None = None
        self._loaded: tuple[dict[str, Tool], dict[str, str]] | None = None
        self._mutex = threading.RLock()

    def refresh(self, settings: Settings) -> None:
        with self._mutex:
            self._settings, self._loaded = settings, None

    def find(self, name: str) -> Tool | None:
        tool = self._as_written(name)
        return tool and self._configured(tool)

    def own_effect(self, name: str) -> Effect | None:
        """What a tool declares itself, whatever the settings say."""
        tool = self._as_written(name)
        return tool.declared if tool else None

    def _as_written(self, name: str) -> Tool | None:
        """Agents' files are imported only for a name that nothing else has."""
        if name in self._builtins:
            return _builtin(name, self._builtins[name])
        return self._given.get(name) or self._load()[0].get(name)

    def get(self, name: str) -> Tool:
        if tool := self.find(name):
            return tool
        broken = "".join(f" {file} is broken: {why}" for file, why in self.broken().items())
        raise SegueError(
            f"There is no tool {name!r}.{broken}", "To see what is loaded, run: segue tools"
        )

    def names(self) -> list[str]:
        return sorted({*self._builtins, *self._given, *self._load()[0]})

    def broken(self) -> dict[str, str]:
        """Why each file or settings entry that should have given a tool did not."""
        return self._load()[1]

    def _load(self) -> tuple[dict[str, Tool], dict[str, str]]:
        from segue.runtime.sources.agents import Agents
        from segue.runtime.sources.programs import wrap

        with self._mutex:
            if self._loaded is not None:
                return self._loaded
            self._agents = self._agents or Agents(self._root)
            sources = self._agents.load(self._root / self._settings.agents)
            for name, entry in self._settings.tools.items():
                if entry.command:
                    sources[f"[tools.{name}]"] = wrap(name, entry, self._root)
            tools: dict[str, Tool] = {}
            broken: dict[str, str] = {}
            for source, found in sources.items():
                if isinstance(found, str):
                    broken[source] = found
                    continue
                for tool in found:
                    if any(tool.name in taken for taken in (tools, self._builtins, RESERVED)):
                        broken[source] = f"the name {tool.name} is taken; rename the tool."
                    else:
                        tools[tool.name] = tool
            self._loaded = tools, broken
            return self._loaded

    def _configured(self, tool: Tool) -> Tool:
        if (entry := self._settings.tools.get(tool.name)) is None:
            return tool
        # Settings may declare an effect or raise it, but never take a gate away.
        declared = [
            effect for effect in get_args(Effect) if effect in (tool.declared, entry.effect)
        ]
        return replace(
            tool,
            declared=declared[-1] if declared else None,
            # A command is killed at its time-out, by the function that started it.
            timeout=None if tool.kind == "command" else entry.timeout or tool.timeout,
            idempotent=tool.idempotent or entry.idempotent,
        )


@cache
def _builtin(name: str, module: str) -> Tool:
    tool = tool_of(getattr(import_module(module), name))
    assert tool, f"{module}.{name} is not a tool"
    return replace(tool, kind="builtin")
