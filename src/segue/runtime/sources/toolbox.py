"""The tools that a project has: built in, given by a program, or listed by a `Source`."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, get_args

from msgspec import Struct

from segue.contract import BUILT_IN, Effect, SegueError, ToRun
from segue.ledger.records import UNSTATED
from segue.runtime.settings import Settings
from segue.runtime.system.paths import relative
from segue.runtime.tool.definition import TYPES, Broken, Source, Tool

if TYPE_CHECKING:
    from segue.runtime.sources.relay import Traits

T = TypeVar("T")

_DECISIONS = "approve", "deny", "answer", "withdraw"
RESERVED = frozenset({*_DECISIONS, "pick", "undo", "prune", "enqueue", "declare", "refuse"})
"""The runtime records its own turns under these names, and trusts them."""


class Marked(Struct, Generic[T], frozen=True):
    """What a decorator other than `@tool` attached to a function of an agent's file."""

    value: T
    file: Path
    sha256: str
    """The hash of that file, and of the project's modules that it imports."""


_Recipe = tuple[Callable[..., Source], tuple[Any, ...]]
"""A source's class and its arguments. A source is kept for as long as these stay the same."""
_Listing = tuple[dict[str, Tool], dict[str, str]]
"""Tools by name, and why each source that should have given one did not, by label."""


def _recipes(root: Path, settings: Settings, client: "Traits | None") -> dict[str, _Recipe]:
    """Every source that a project names, under the label by which a broken one is reported."""
    # Each kind is imported only where a project has it.
    recipes: dict[str, _Recipe] = {}
    if (root / settings.agents).is_dir():
        from segue.runtime.sources.agents import AgentFile, files_in

        for path in files_in(root / settings.agents):
            recipes[relative(path, root)] = AgentFile, (path, root)
    for name, entry in settings.tools.items():
        if entry.command:
            from segue.runtime.sources.commands import Command

            recipes[f"[tools.{name}]"] = Command, (name, entry, root)
    for name, server in settings.servers.items():
        from segue.runtime.sources.servers import Server

        recipes[f"[servers.{name}]"] = Server, (name, server, root, client)
    return recipes


class Toolbox:
    """Each source is opened once a request, and only for a name that it could have.

    A user's tool keeps its name, and `segue_NAME` always stands for the built-in one. So to find a
    tool by name alone, the project's agents are loaded. A record or a call that says which `kind`
    it means is not open to that doubt, and finding a built-in by its kind loads nothing.
    """

    def __init__(
        self, root: Path, builtins: Mapping[str, Callable[[], Tool]], given: Iterable[Tool]
    ) -> None:
        self._root, self._builtins = root, builtins
        self._given = {tool.name: tool for tool in given}
        self._reserved = RESERVED | {BUILT_IN + name for name in builtins}
        if taken := self._given.keys() & self._reserved:
            raise ValueError(f"The tool name {min(taken)!r} is Segue's own; choose another.")
        self._settings = Settings()
        self._sources: dict[str, tuple[_Recipe, Source]] = {}
        self._loaded: _Listing | None = None
        self._opened: set[str] = set()
        self._mutex = threading.RLock()
        self.client: Traits | None = None
        """Those of the client of `segue mcp`, if its servers' connections are that client's."""

    def add(self, tool: Tool) -> None:
        """Give one more tool, or replace one that was given."""
        self._given = self._given | {tool.name: tool}

    def refresh(self, settings: Settings) -> None:
        with self._mutex:
            self._settings, self._loaded, self._opened = settings, None, set()

    def find(self, name: str, kind: str = "") -> Tool | None:
        """The tool, if it is at hand: a slow server is not waited for."""
        tool = self._lookup(name, kind, needed=False)
        return tool and self._configured(tool)

    def get(self, name: str, kind: str = "") -> Tool:
        """The tool as it is now, for code that cannot do without it."""
        if tool := self._lookup(name, kind, needed=True):
            return self._configured(tool)
        broken = self._listed(name)[1]
        causes = "".join(f" {label} is broken: {why}" for label, why in broken.items())
        raise SegueError(
            f"There is no tool {name!r}.{causes}", ToRun("To see what is loaded,", "tools")
        )

    def own_effect(self, name: str, kind: str = "") -> Effect | None:
        """What a tool declares itself, whatever the settings say."""
        tool = self._lookup(name, kind, needed=False)
        return tool.declared if tool else None

    def kind_of(self, tool: Tool) -> str:
        """What a call must say of its tool, so that no other of that name ever takes its place."""
        return tool.kind if tool.name in self._builtins else ""

    def kinds(self, steps: Iterable[str]) -> dict[str, str]:
        """`kind_of` a run's steps, and of the user's tools that its results may name as steps."""
        taken = (name for name in self._builtins if self.builtin_name(name, load=True) != name)
        tools = filter(None, map(self.find, self._builtins.keys() & {*steps, *taken}))
        return {tool.name: tool.kind for tool in tools}

    def names(self) -> list[str]:
        own = {*self._given, *self._listed(None)[0]}
        return sorted({*own, *map(self.builtin_name, self._builtins)})

    def runnable(self, queued: Callable[[], Iterable[str]]) -> list[str]:
        """What a worker can take. It starts no server, but counts in the `queued` tools of any."""
        names = {*self._given, *self._load()[0], *self._builtins}
        names.update(BUILT_IN + name for name in self._builtins)
        names.update(f"program:{name}" for name in self._given.keys() & self._builtins)
        if prefixes := tuple(source.prefix for source in self._servers(None).values()):
            own = (source.used_connections() for source in self._servers(None).values())
            prefixes += tuple(f"{id}:" for ids in own for id in ids)
            names.update(name for name in queued() if name.startswith(prefixes))
        return sorted(names)

    def broken(self) -> dict[str, str]:
        """Why each file or settings entry that should have given a tool did not."""
        return self._listed(None)[1]

    def servers(self) -> list[Source]:
        """They are started, if need be."""
        self._listed(None)
        return list(self._servers(None).values())

    def changes(self) -> list[int]:
        """Differs from its last value once a server's tools have changed. It waits for nothing."""
        return [source.changes for _, source in list(self._sources.values())]

    def marked(self, kind: type[T]) -> list[Marked[T]]:
        """Each `kind` that `tool.mark` attached to a function of a file that loads."""
        with self._mutex:
            broken = self._load()[1]
            if not self._sources:
                return []
            from segue.runtime.sources.agents import AgentFile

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
            self._loaded, self._opened = None, set()

    def builtin_name(self, name: str, load: bool = False) -> str:
        """A built-in tool's name here. Without `load`, only agents that are loaded count."""
        loaded, broken = self._load() if load or self._loaded else ({}, {})
        is_claimed = name in self._given or name in loaded or self._settings.of_tool(name).command
        unloaded = (source for label, (_, source) in self._sources.items() if label in broken)
        if is_claimed or any(source.may_have(name) for source in unloaded):
            return BUILT_IN + name
        return name

    def _lookup(self, name: str, kind: str, needed: bool) -> Tool | None:
        if kind == UNSTATED:
            kind = "builtin" if name in self._builtins and name != "check" else ""
        if kind == "builtin":
            return self._builtin(name)
        if tool := self._given.get(name) or self._listed(name, needed)[0].get(name):
            return tool
        plain = name.removeprefix(BUILT_IN)
        if kind not in ("", "runtime") or plain not in self._builtins:
            return None
        # Unless its plain name is taken, it goes by that, which is what scopes know.
        is_free = self.builtin_name(plain) == plain
        return self._builtin(plain) if is_free or name != plain else None

    def _builtin(self, asked: str) -> Tool | None:
        if (plain := asked.removeprefix(BUILT_IN)) not in self._builtins:
            return None
        tool = self._builtins[plain]()
        name = self.builtin_name(plain) if asked == plain else asked
        return tool if name == plain else replace(tool, name=name)

    def _listed(self, name: str | None, needed: bool = False) -> _Listing:
        """The files' and commands' tools, and those of each server that could have `name`."""
        loaded = self._load()
        if name in loaded[0] or not (servers := self._servers(name)):
            return loaded
        with self._mutex:
            for label in servers.keys() - self._opened:
                servers[label].open()  # They start side by side, and are waited for below.
            self._opened.update(servers)
        listing = dict(loaded[0]), dict(loaded[1])
        for label, source in servers.items():
            self._add(listing, label, source.list if needed else source.list_soon)
        return listing

    def _servers(self, name: str | None) -> dict[str, Source]:
        return {
            label: source
            for label, (_, source) in self._sources.items()
            if source.prefix and (name is None or name.startswith(source.prefix))
        }

    def _load(self) -> _Listing:
        """The tools of files and commands."""
        with self._mutex:
            if self._loaded is None:
                self._update_sources()
                listing: _Listing = {}, {}
                for label, (_, source) in self._sources.items():
                    if not source.prefix:
                        self._add(listing, label, partial(_opened_list, source))
                self._loaded = listing
            return self._loaded

    def _add(self, listing: _Listing, label: str, listed: Callable[[], Sequence[Tool]]) -> None:
        tools, broken = listing
        try:
            for tool in listed():
                if tool.name in tools or tool.name in self._reserved:
                    broken[label] = f"the name {tool.name} is taken; rename the tool."
                else:
                    tools[tool.name] = tool
        except Broken as why:
            broken[label] = str(why)

    def _update_sources(self) -> None:
        """Make the sources that are new or changed, and close those that they replace."""
        recipes, kept = _recipes(self._root, self._settings, self.client), {}
        for label, (recipe, source) in self._sources.items():
            if recipes.get(label) == recipe:
                kept[label] = source
            else:
                source.close()
        self._sources = {
            label: ((make, args), kept.get(label) or make(*args))
            for label, (make, args) in recipes.items()
        }

    def _configured(self, tool: Tool) -> Tool:
        tables = self._settings.tools
        prefixed = tables.get(BUILT_IN + tool.name) if tool.kind == "builtin" else None
        if (entry := prefixed or tables.get(tool.name)) is None:
            return tool
        # Settings may declare an effect or raise it, but never take a gate away.
        declared = [
            effect for effect in get_args(Effect) if effect in (tool.declared, entry.effect)
        ]
        return replace(
            tool,
            declared=declared[-1] if declared else None,
            parameters={
                name: replace(parameter, type=TYPES[entry.parameters[name]])
                if tool.kind == "server" and name in entry.parameters
                else parameter
                for name, parameter in tool.parameters.items()
            },
            timeout=entry.timeout or tool.timeout,
            attempts=entry.attempts or tool.attempts,
            backoff=tool.backoff if entry.backoff is None else entry.backoff,
            reads=(*tool.reads, *entry.reads),
            requires=tool.requires if entry.requires is None else tuple(entry.requires),
            in_place=tool.in_place or entry.in_place,
            idempotent=tool.idempotent or entry.idempotent,
        )


def _opened_list(source: Source) -> Sequence[Tool]:
    source.open()
    return source.list()
