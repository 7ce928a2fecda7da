"""A file in `agents/` as a source of tools: `@tool` functions and brainstem classes."""

import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segue.contract import Contract
from segue.runtime.sources import brainstem, imports, loading
from segue.runtime.system.timeouts import TimedOut, within
from segue.runtime.tool import arguments, exits, modules, outcomes
from segue.runtime.tool.definition import TIMEOUT, Broken, Source, Tool

if TYPE_CHECKING:
    from segue.runtime.sources.isolated import Child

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
        self._versions: dict[str, dict[Path, bytes]] = {}
        """The bytes of each hash: a call that passed the gate runs those, despite later edits."""
        self._idle: deque[tuple[str, Child]] = deque()

    def open(self) -> None:
        """Run the file, unless it and the modules that it imports are unchanged."""
        try:
            sources = imports.sources_of(self.path, self.path.read_bytes(), self._root)
            if (sha256 := modules.code_hash(sources)) != self.sha256:
                self.close()
                self.marked, self._problem = self._load_in_time(sources, sha256)
                self.sha256, self._versions[sha256] = sha256, sources
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            # Not remembered: the remedy, such as a new package, leaves the hash as it is.
            raise Broken(loading.explain(error, self.path)) from error
        if self._problem:
            raise Broken(self._problem)

    def list(self) -> Sequence[Tool]:
        return [mark for mark in self.marked if isinstance(mark, Tool)]

    def call(self, tool: Tool, args: dict[str, Any]) -> Contract:
        if tool.timeout:
            contract = self._call_in_child(tool, args, tool.timeout)
        else:
            with exits.guarded():
                contract = outcomes.run(tool, args, TIMEOUT)
        inferred = tool.function.__module__ == brainstem.__name__
        return outcomes.with_doubt(tool, contract) if inferred else contract

    def may_have(self, name: str) -> bool:
        """It may not parse, so this goes by its text, and by that of the modules it imports."""
        defined = rf"^(?:\w+ +){{0,2}}{name}\b|^from .* import .*\b{name}\b"
        pattern = rf"""(?m){defined}|\bname["']?\s*[=:]\s*["']{name}["']"""
        with suppress(OSError):
            own = self.path.read_bytes()
            sources = imports.sources_of(self.path, own, self._root, strict=False)
            return any(re.search(pattern.encode(), source) for source in sources.values())
        return False

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[1].dismiss()

    def _call_in_child(self, tool: Tool, args: dict[str, Any], timeout: float) -> Contract:
        from segue.runtime.sources.isolated import Child

        try:
            sha256, child = self._idle.pop()
        except IndexError:
            sha256, child = tool.sha256, Child(self.path, self._versions[tool.sha256], self._root)
        if sha256 != tool.sha256 or not child.is_alive:
            child.dismiss()
            child = Child(self.path, self._versions[tool.sha256], self._root)
        try:
            return child.call(tool, args, timeout)
        finally:
            self._idle.append((tool.sha256, child))

    def _load_in_time(self, sources: dict[Path, bytes], sha256: str) -> _Loaded:
        try:
            with loading.alone(), exits.guarded():
                marked, unfit = within(
                    loading.TIMEOUT, lambda: loading.load(self.path, sources, self._root)
                )
        except TimedOut:
            too_long = f"it took over {loading.TIMEOUT:g} seconds to load"
            return (), f"{too_long}; move that work to a tool."
        # An unfit class matters only in a file with no tool. Otherwise it is a base or a helper.
        if not marked:
            return (), f"it defines no tool; {unfit[0] if unfit else _HINT}."
        return [self._own(mark, sha256) if isinstance(mark, Tool) else mark for mark in marked], ""

    def _own(self, tool: Tool, sha256: str) -> Tool:
        arguments.schema(tool)  # A bad annotation breaks this file, and not the list of all tools.
        return replace(tool, kind="agent", source=self, file=self.path, sha256=sha256)
