"""The process's current folder, which a tool's relative paths depend on."""

import contextvars
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_folder_changed = threading.Condition()
_running: list[tuple[Path, str]] = []
"""For each running tool, the folder that it works in and the one to go back to."""
_nested: contextvars.ContextVar[bool] = contextvars.ContextVar("nested", default=False)


@contextmanager
def working_in(folder: Path | None) -> Iterator[None]:
    """A process has one current folder, so tools run together only if they want the same one."""
    if folder is None:
        yield
        return
    nested = _nested.get()
    with _folder_changed:
        _folder_changed.wait_for(lambda: nested or not _running or _running[-1][0] == folder)
        entry = folder, _running[-1][1] if _running and not nested else os.getcwd()  # noqa: PTH109
        os.chdir(folder)
        _running.append(entry)
    token = _nested.set(True)
    try:
        yield
    finally:
        _nested.reset(token)
        with _folder_changed:
            _running.remove(entry)
            if nested or not _running:
                os.chdir(entry[1])
            _folder_changed.notify_all()
