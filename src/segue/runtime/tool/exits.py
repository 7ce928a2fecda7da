"""Keeps an agent's `os._exit(0)` from ending Segue with the status that means success.

Any other status ends the process as a crash does, which its exit code shows, and recovery settles.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NoReturn

_real_exit = os._exit
_running: list[int] = []
"""The process id, once for each piece of agents' code that runs now. A forked child has another."""
_mutex = threading.Lock()
_in_agent: ContextVar[bool] = ContextVar("in an agent's code", default=False)


class Exited(BaseException):
    """Raised in place of `os._exit(0)`."""


@contextmanager
def guarded() -> Iterator[None]:
    """Replace `os._exit` for as long as any agent's code is loading or running.

    A file that does `from os import _exit` while it loads keeps the replacement.
    """
    pid = os.getpid()
    with _mutex:
        _running.append(pid)
        os._exit = _exit
    token = _in_agent.set(True)
    try:
        yield
    finally:
        _in_agent.reset(token)
        with _mutex:
            _running.remove(pid)
            if not _running:
                os._exit = _real_exit


def _exit(status: int) -> NoReturn:
    if status % 256 == 0 and os.getpid() in _running:
        if _in_agent.get():
            raise Exited("it called os._exit(0)")
        # From another thread, an exception would not stop the tool.
        os.write(2, b"segue: a tool ended the process before it returned. Run: segue queue\n")
        status = 2
    _real_exit(status)
