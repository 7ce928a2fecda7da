"""Runs an agent's file, and collects what it offers: marked functions and brainstem classes."""

import threading
import types
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path

from segue.runtime.sources import brainstem, imports
from segue.runtime.tool.definition import mark_of, tool_of

TIMEOUT = 30.0
"""Seconds for a file to load, so that one that hangs does not block the others."""

_mutex = threading.Lock()
_is_loading = ContextVar("is loading", default=False)


@contextmanager
def alone() -> Iterator[None]:
    """Loading changes `sys.path` and `sys.modules`, which all of a process's runtimes share.

    A file may itself open a runtime as it loads.
    """
    with nullcontext() if _is_loading.get() else _mutex:
        token = _is_loading.set(True)
        try:
            yield
        finally:
            _is_loading.reset(token)


def load(path: Path, sources: dict[Path, bytes], root: Path) -> tuple[list[object], list[str]]:
    """Its tools and other marks, and why each class that looks like an agent gave no tool."""
    if any(brainstem.MODULE.encode() in source for source in sources.values()):
        brainstem.provide_base_class()
    module = imports.run(path, sources, root)
    marked = {}
    for value in list(vars(module).values()):
        is_method = type(value) is types.MethodType
        found = tool_of(value) if is_method else mark_of(value)
        if found and not _is_another_agents(value, module):
            marked[id(found)] = found
    adapted, unfit = brainstem.tools_in(module)
    return [*marked.values(), *adapted], unfit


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
