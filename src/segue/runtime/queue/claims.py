"""Waits for the queue to change, and claims an item from it. All waiting on the queue is here."""

import time
from collections.abc import Callable, Iterator, Sequence

from segue.ledger.records import Item
from segue.runtime.project import Project
from segue.runtime.queue.recovery import recover
from segue.runtime.system import loops
from segue.runtime.turn import states

PAUSE = 0.2


def polling(
    project: Project,
    timeout: float | None = None,
    is_stopped: Callable[[], bool] = loops.is_cancelled,
) -> Iterator[None]:
    """Yields at once, and again after each pause, until the time is up or the waiter is stopped.

    The process that is waited for may die, so each pause ends with a recovery.
    """
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(left, PAUSE))
        if is_stopped():
            return
        recover(project)
        yield


def claim(
    project: Project,
    find: Callable[[], Sequence[Item]],
    await_backoff: bool = True,
    is_stopped: Callable[[], bool] = loops.is_cancelled,
) -> Item | None:
    """Claim the first of the items found that is ready and due. None once none can become so.

    It waits for those that another process is running, since their turns may queue more.
    """
    for _ in polling(project, is_stopped=is_stopped):
        items = find()
        while due := [item for item in items if item.state == "ready" and item.due <= time.time()]:
            if held := states.CLAIM.apply(project.ledger, due[0]):
                return held
            items = find()
        awaited = ("running", "ready") if await_backoff else ("running",)
        if not any(item.state in awaited for item in items):
            break
    return None
