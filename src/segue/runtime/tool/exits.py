"""Keeps an agent's `os._exit(0)` from ending Segue with the status that means success.

Any other status ends the process as a crash does, which the caller can tell, and recovery settles.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NoReturn

_real_exit = os._exit
_running: list[int] = []
"""The process id, once for each piece of agents' code that runs now. A forked child has another."""
_caller: ContextVar[bool] = ContextVar("in an agent's code", default=False)


class Exited(BaseException):
    """Raised in place of `os._exit(0)`."""


@contextmanager
def guarded() -> Iterator[None]:
    # It is never put back, since `from os import _exit` keeps what it finds when a file loads.
    os._exit = _exit
    _running.append(pid := os.getpid())
    token = _caller.set(True)
    try:
        yield
    finally:
        _caller.reset(token)
        _running.remove(pid)


def _exit(status: int) -> NoReturn:
    if status % 256 == 0 and os.getpid() in _running:
        if _caller.get():
            raise Exited("it called os._exit(0)")
        # From another thread, an exception would not stop the tool.
        os.write(2, b"segue: a tool ended the process before it returned. Run: segue queue\n")
        status = 2
    _real_exit(status)
