"""Loads `agents/*_agent.py`, and loads a file again when it, or what it imports, has changed."""

import types
from dataclasses import replace
from pathlib import Path

from segue.runtime import arguments
from segue.runtime.project import relative
from segue.runtime.sources import brainstem, imports
from segue.runtime.timeouts import TimedOut, within
from segue.runtime.tool import Tool, tool_of

TIMEOUT = 600.0
"""Seconds for a dropped-in tool that sets no time-out of its own."""
LOAD_TIMEOUT = 30.0
"""Seconds for a file to load, so that one that hangs does not take the others with it."""
_HINT = "put @tool(effect=...) on a function"


class Agents:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: dict[Path, tuple[str, list[Tool] | str]] = {}

    def load(self, folder: Path) -> dict[str, list[Tool] | str]:
        """Each file's tools, or why it is broken."""
        found: dict[str, list[Tool] | str] = {}
        for path in sorted(folder.glob("[!.]*_agent.py")):
            try:
                found[relative(path, self._root)] = self._tools(path)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                found[relative(path, self._root)] = explain(error, path)
        return found

    def _tools(self, path: Path) -> list[Tool] | str:
        if path.stem == brainstem.MODULE:
            return []  # The base class, which brainstem folders keep beside their agents.
        sources = imports.sources_of(path, path.read_bytes(), self._root)
        sha256 = imports.code_hash(sources)
        if path not in self._known or self._known[path][0] != sha256:
            if any(brainstem.MODULE.encode() in source for source in sources.values()):
                brainstem.provide_base_class()
            # Other failures are not kept: the remedy, such as a new package, leaves the hash as is.
            try:
                tools = within(LOAD_TIMEOUT, lambda: self._load(path, sources, sha256))
            except TimedOut:
                tools = f"it took over {LOAD_TIMEOUT:g} seconds to load; move that work to a tool."
            self._known[path] = sha256, tools
        return self._known[path][1]

    def _load(self, path: Path, sources: dict[Path, bytes], sha256: str) -> list[Tool] | str:
        module = imports.run(path, sources, self._root)
        decorated = {
            value: tool
            for value in vars(module).values()
            if (tool := tool_of(value)) and not _is_another_agents(value, module)
        }
        adapted, unfit = brainstem.tools_in(module)
        # Beside a real tool, an unfit class is only its base or its helper.
        if not (tools := [*decorated.values(), *adapted]):
            return f"it defines no tool; {unfit[0] if unfit else _HINT}."
        for tool in tools:
            arguments.schema(tool)  # Better refused here than in whoever lists the tools.
        return [
            replace(tool, kind="agent", file=path, sha256=sha256, timeout=tool.timeout or TIMEOUT)
            for tool in tools
        ]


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
