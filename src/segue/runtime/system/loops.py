"""The event loop that awaits a request, as the thread that serves the request sees it.

A request always runs in a thread, since the ledger and plain tools block. Only an async tool goes
back to the awaiting loop, where its clients and locks were made.
"""

import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Task

_WAKE = 0.05
"""Seconds. A thread that is blocked cannot be told that its time limit has passed."""


class Cancelled(BaseException):
    """An async tool was cancelled before it returned."""


class AwaitingLoop:
    def __init__(self, loop: "AbstractEventLoop") -> None:
        self._loop = loop
        self._mutex = threading.Lock()
        self._on_cancel: list[Callable[[], object]] = []
        self.cancelled = False

    def cancel(self) -> None:
        with self._mutex:
            self.cancelled = True
            for stop in self._on_cancel:
                stop()

    @contextmanager
    def on_cancel(self, stop: Callable[[], object]) -> Iterator[None]:
        with self._mutex:
            self._on_cancel.append(stop)
            if self.cancelled:
                stop()
        try:
            yield
        finally:
            with self._mutex:
                self._on_cancel.remove(stop)

    def run(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        """Wait for the coroutine's real end: one that is cancelled may still finish its work."""
        loop, ended = self._loop, threading.Event()
        tasks: list[Task[Any]] = []

        def start() -> None:
            LOOP.set(None)  # A blocking request that the tool makes must not wait for this loop.
            tasks.append(loop.create_task(_outcome(coroutine)))
            tasks[0].add_done_callback(end)

        def end(task: object) -> None:
            coroutine.close()  # It was never started if the task was cancelled at once.
            ended.set()

        def stop() -> None:
            with suppress(RuntimeError):  # The loop is closed.
                loop.call_soon_threadsafe(lambda: tasks[0].cancel())

        loop.call_soon_threadsafe(start)
        try:
            with self.on_cancel(stop):
                while not ended.wait(_WAKE):
                    exiting = not (loop.is_running() or threading.main_thread().is_alive())
                    if exiting or loop.is_closed():
                        raise Cancelled
        finally:
            if not ended.is_set():
                stop()
        if tasks[0].cancelled():
            raise Cancelled
        returned, exit = tasks[0].result()
        if exit:
            raise exit
        return returned


async def _outcome(coroutine: Coroutine[Any, Any, Any]) -> tuple[Any, SystemExit | None]:
    """Raised in a task, a tool's `sys.exit` would end the awaiting loop."""
    try:
        return await coroutine, None
    except SystemExit as exit:
        return None, exit


LOOP: ContextVar[AwaitingLoop | None] = ContextVar("loop", default=None)


def is_cancelled() -> bool:
    """Whether the present request is no longer awaited."""
    return (loop := LOOP.get()) is not None and loop.cancelled


@contextmanager
def on_cancel(stop: Callable[[], object]) -> Iterator[None]:
    """Have `stop` called if the present request is cancelled. It must not block."""
    if loop := LOOP.get():
        with loop.on_cancel(stop):
            yield
    else:
        yield
