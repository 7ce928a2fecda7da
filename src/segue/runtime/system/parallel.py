"""Maps a function over many items on several cores, wherever that is safe."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_CORES = 8


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_CORES)


def start_method() -> str | None:
    """How more processes can be started now; None if they cannot, or there is only one core."""
    if cores() < 2 or threading.active_count() > 1:
        return None
    import multiprocessing

    chosen = multiprocessing.get_start_method(allow_none=True)
    if multiprocessing.current_process().daemon:
        return None
    # Forking is unsafe on macOS, and missing on Windows.
    if sys.platform == "linux" and hasattr(os, "fork") and chosen != "spawn":
        return "fork"
    # Each spawned process runs the main script again. Only Segue's own is known to bear that,
    # and one that uses this method itself: another could repeat its effects.
    entry = getattr(getattr(sys.modules["__main__"], "run", None), "__code__", None)
    is_segue = entry and Path(entry.co_filename) == Path(__file__).parents[2] / "__main__.py"
    return "spawn" if is_segue or chosen == "spawn" else None


def mapped(function: Callable[[T], R], items: Sequence[T], method: str) -> Iterator[R]:
    """The results, in order. If a process dies, the rest is done in this one."""
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    size, done = min(cores(), len(items)), 0
    pool = ProcessPoolExecutor(size, multiprocessing.get_context(method), _end_with_parent)
    try:
        for result in pool.map(function, items, chunksize=max(1, len(items) // (32 * size))):
            done += 1
            yield result
    except BrokenProcessPool:
        yield from map(function, items[done:])
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """A pool's process would otherwise wait for ever for work from a parent that was killed."""
    import multiprocessing

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
