"""A file in `agents/` as a source of tools: `@tool` functions and brainstem classes."""

import types
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from segue.runtime import arguments
from segue.runtime.sources import brainstem, imports
from segue.runtime.timeouts import TimedOut, within
from segue.runtime.tool import TIMEOUT, Broken, Source, Tool, mark_of

LOAD_TIMEOUT = 30.0
"""Seconds for a file to load, so that one that hangs does not block the others."""
_HINT = "put @tool(effect=...) on a function"
_Loaded = tuple[Sequence[object], str]
"""The marks that a file offers, or else why it has none."""


def files_in(folder: Path) -> list[Path]:
    """The agents' files, without the base class that brainstem folders keep beside them."""
    return sorted(path for path in folder.glob("[!.]*_agent.py") if path.stem != brainstem.MODULE)


class AgentFile(Source):
    """`marked` holds the mark of each function that it offers, and `sha256` its code's hash."""

    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        self.sha256 = ""
        self.marked: Sequence[object] = ()
        self._root = root
        self._problem = ""

    def open(self) -> None:
        """Run the file, unless it and the modules that it imports are unchanged."""
        try:
            sources = imports.sources_of(self.path, self.path.read_bytes(), self._root)
            if (sha256 := imports.code_hash(sources)) != self.sha256:
                self.marked, self._problem = self._load_in_time(sources, sha256)
                self.sha256 = sha256
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            # Not remembered: the remedy, such as a new package, leaves the hash as it is.
            raise Broken(explain(error, self.path)) from error
        if self._problem:
            raise Broken(self._problem)

    def _load_in_time(self, sources: dict[Path, bytes], sha256: str) -> _Loaded:
        try:
            return within(LOAD_TIMEOUT, lambda: self._load(sources, sha256))
        except TimedOut:
            return (), f"it took over {LOAD_TIMEOUT:g} seconds to load; move that work to a tool."

    def _load(self, sources: dict[Path, bytes], sha256: str) -> _Loaded:
        if any(brainstem.MODULE.encode() in source for source in sources.values()):
            brainstem.provide_base_class()
        module = imports.run(self.path, sources, self._root)
        decorated = {
            value: found
            for value in vars(module).values()
            if (found := mark_of(value)) and not _is_another_agents(value, module)
        }
        adapted, unfit = brainstem.tools_in(module)
        # An unfit class matters only in a file with no tool. Otherwise it is a base or a helper.
        if not (marked := [*decorated.values(), *adapted]):
            return (), f"it defines no tool; {unfit[0] if unfit else _HINT}."
        return [self._own(each, sha256) if isinstance(each, Tool) else each for each in marked], ""

    def _own(self, tool: Tool, sha256: str) -> Tool:
        arguments.schema(tool)  # A bad annotation breaks this file, and not the list of all tools.
        limit = tool.timeout or TIMEOUT
        return replace(
            tool, kind="agent", source=self, file=self.path, sha256=sha256, timeout=limit
        )

    def list(self) -> Sequence[Tool]:
        return [each for each in self.marked if isinstance(each, Tool)]


def explain(error: BaseException, path: Path) -> str:
    """Why the file at `path` did not load."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"it imports {error.name}, which is not installed. Segue installs nothing."
    if isinstance(error, SyntaxError):
        elsewhere = f" of {error.filename}" if error.filename not in (None, str(path)) else ""
        return f"line {error.lineno or 1}{elsewhere}: {error.msg}."
    return f"{type(error).__name__}: {error}".encode(errors="backslashreplace").decode()


def _is_another_agents(function: object, module: types.ModuleType) -> bool:
    return function.__module__ != module.__name__ and function.__module__.endswith("_agent")
