"""The tools that a project has: built in, given by a program, or listed by a `Source`."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from segue.contract import Effect, SegueError
from segue.runtime.settings import Settings
from segue.runtime.tool import Broken, Source, Tool, tool_of

T = TypeVar("T")

RESERVED = frozenset(
    {"approve", "deny", "answer", "pick", "undo", "prune", "enqueue", "withdraw", "declare"}
    | {"refuse"}
)
"""The runtime records its own turns under these names, and trusts them."""


@dataclass(frozen=True)
class Marked(Generic[T]):
    """What a decorator other than `@tool` attached to a function of an agent's file."""

    value: T
    file: Path
    sha256: str
    """The hash of that file, and of the project's modules that it imports."""


_Recipe = tuple[Callable[..., Source], tuple[Any, ...]]
"""A source's class and its arguments. A source is kept for as long as these stay the same."""


def _recipes(root: Path, settings: Settings) -> dict[str, _Recipe]:
    """Every source that a project names, under the label by which a broken one is reported."""
    # Imported here, since the built-in tools need none of it.
    from segue.runtime.sources.agents import AgentFile, files_in
    from segue.runtime.sources.commands import Command

    recipes: dict[str, _Recipe] = {}
    for path in files_in(root / settings.agents):
        label = path.relative_to(root) if path.is_relative_to(root) else path
        recipes[label.as_posix()] = AgentFile, (path, root)
    for name, entry in settings.tools.items():
        if entry.command:
            recipes[f"[tools.{name}]"] = Command, (name, entry, root)
    return recipes


class Toolbox:
    def __init__(self, root: Path, builtins: Mapping[str, str], given: Iterable[Tool]) -> None:
        self._root = root
        self._builtins = builtins
        self._given = {tool.name: tool for tool in given}
        if taken := self._given.keys() & (RESERVED | builtins.keys()):
            raise ValueError(f"The tool name {min(taken)!r} is Segue's own; choose another.")
        self._settings = Settings()
        self._sources: dict[str, tuple[_Recipe, Source]] = {}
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

    def marked(self, kind: type[T]) -> list[Marked[T]]:
        """Each `kind` that `tool.mark` attached to a function of a file that loads."""
        from segue.runtime.sources.agents import AgentFile

        with self._mutex:
            broken = self.broken()
            return [
                Marked(value, source.path, source.sha256)
                for label, (_, source) in self._sources.items()
                if isinstance(source, AgentFile) and label not in broken
                for value in source.marked
                if isinstance(value, kind)
            ]

    def close(self) -> None:
        with self._mutex:
            for _, source in self._sources.values():
                source.close()
            self._loaded = None

    def _present_sources(self) -> dict[str, Source]:
        """Make the sources that are new or changed, and close those that they replace."""
        recipes, kept = _recipes(self._root, self._settings), {}
        for label, (recipe, source) in self._sources.items():
            if recipes.get(label) == recipe:
                kept[label] = source
            else:
                source.close()
        self._sources = {
            label: ((make, args), kept.get(label) or make(*args))
            for label, (make, args) in recipes.items()
        }
        return {label: source for label, (_, source) in self._sources.items()}

    def _load(self) -> tuple[dict[str, Tool], dict[str, str]]:
        with self._mutex:
            if self._loaded is not None:
                return self._loaded
            tools: dict[str, Tool] = {}
            broken: dict[str, str] = {}
            for label, source in self._present_sources().items():
                try:
                    source.open()
                except Broken as why:
                    broken[label] = str(why)
                    continue
                for tool in source.list():
                    if any(tool.name in taken for taken in (tools, self._builtins, RESERVED)):
                        broken[label] = f"the name {tool.name} is taken; rename the tool."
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
