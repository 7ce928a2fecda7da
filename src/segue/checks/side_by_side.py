"""Runs several checkers at once. Only their programs overlap, so no other code needs a lock."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")

_HELD: ContextVar["threading.Lock | None"] = ContextVar("held", default=None)


@contextmanager
def waiting() -> Iterator[None]:
    """Lets the other checkers go on meanwhile."""
    if lock := _HELD.get():
        lock.release()
    try:
        yield
    finally:
        if lock:
            lock.acquire()


def outcomes(tasks: Sequence[Callable[[], T]]) -> list[T | BaseException]:
    """What each task returned or raised."""
    lock, cores = threading.Lock(), threading.Semaphore(os.cpu_count() or 1)
    done: dict[int, T | BaseException] = {}

    def work(index: int) -> None:
        with cores, lock:
            _HELD.set(lock)
            try:
                done[index] = tasks[index]()
            except BaseException as error:
                done[index] = error

    threads = [
        threading.Thread(target=copy_context().run, args=(work, index), daemon=True)
        for index in range(len(tasks))
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return [done[index] for index in range(len(tasks))]
