"""Makes a blocking request awaitable."""

import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from segue.runtime.system.loops import LOOP, AwaitingLoop

P = ParamSpec("P")
T = TypeVar("T")


def awaitable(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return await in_thread(partial(method, *args, **kwargs))

    return twin


async def in_thread(request: Callable[[], T]) -> T:
    """Await `request`. If that is cancelled, the turn in hand is recorded before this raises.

    The thread is its own: in a pool, requests whose tools await other requests could fill it.
    """
    import asyncio

    loop = asyncio.get_running_loop()
    awaiting, ended = AwaitingLoop(loop), asyncio.Event()
    returned: list[T] = []
    raised: list[BaseException] = []

    def serve() -> None:
        LOOP.set(awaiting)
        try:
            returned.append(request())
        except BaseException as error:
            raised.append(error)
        with suppress(RuntimeError):  # The loop is closed.
            loop.call_soon_threadsafe(ended.set)

    threading.Thread(target=copy_context().run, args=[serve], name="segue-request").start()
    try:
        await ended.wait()
    except asyncio.CancelledError:
        awaiting.cancel()
        await ended.wait()  # A second cancellation leaves the thread to finish by itself.
        raise
    if raised:
        raise raised[0]
    return returned[0]
