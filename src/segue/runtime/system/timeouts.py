"""Runs a function to its end, or to its time limit."""

import contextvars
import inspect
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from segue.runtime.system.loops import LOOP

T = TypeVar("T")


class TimedOut(BaseException):
    """Not an Exception, so that a tool's own `except Exception` cannot swallow it."""


def awaited(returned: Any) -> Any:
    if not inspect.iscoroutine(returned):
        return returned
    if awaiting := LOOP.get():
        return awaiting.run(returned)
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(returned)
    return within(threading.TIMEOUT_MAX, lambda: asyncio.run(returned))


def within(seconds: float | None, call: Callable[[], T]) -> T:
    """Run `call` in a thread. When it overruns, it is stopped at its next line of Python.

    A call into C, such as a regular expression, can hold up every thread until it returns. Its
    result is then late, and is refused all the same.
    """
    if seconds is None:
        return call()
    returned: list[T] = []
    raised: list[BaseException] = []
    ended: list[float] = []
    deadline = time.monotonic() + seconds

    def run() -> None:
        try:
            returned.append(call())
        except BaseException as error:
            raised.append(error)
        ended.append(time.monotonic())

    thread = threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        import ctypes

        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(TimedOut)
        )
        raise TimedOut(seconds)
    if ended[0] > deadline:
        raise TimedOut(seconds)
    if raised:
        raise raised[0]
    return returned[0]
