"""Waits for the decision on a request."""

import threading
import time
from dataclasses import replace

from segue.contract import Contract, SegueError
from segue.ledger.records import Turn
from segue.runtime.files import freshness
from segue.runtime.files.confinement import named_turn
from segue.runtime.project import Project
from segue.runtime.system import loops

_POLL = 0.1


def decision(project: Project, id: str, timeout: float | None) -> Contract:
    """The decision's contract or, if there is none in `timeout` seconds, the request's own."""
    asked = named_turn(project, id)
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    cancelled = threading.Event()
    with loops.on_cancel(cancelled.set):
        while (item := project.ledger.queue.get(id)) and item.state == "waiting":
            if item.decision != "outcome" and (reasons := freshness.why_stale(project, asked)):
                raise freshness.stale(asked, reasons, "Nobody can settle it. Make the call again.")
            left = deadline - time.monotonic()
            if left <= 0 or cancelled.wait(min(left, _POLL)):
                return asked.contract
            project.refresh()
    return _settled(project, asked)


def _settled(project: Project, asked: Turn) -> Contract:
    ledger, waited = project.ledger, asked.contract.next in ("review", "ask")
    # A review is also settled by a call that continues from it, such as `decide`.
    found = ledger.filed_under(f"settles:{asked.id}") or ledger.filed_under(f"after:{asked.id}")
    if not (waited and found) or found[-1].tool.name == "withdraw":
        raise SegueError(
            f"Turn {asked.id} {'was withdrawn or replaced' if waited else 'never waited'}.",
            "To see what waits, run: segue queue",
            result="blocked" if waited else "failed",
        )
    contract = replace(found[-1].contract, changed=[])
    if found[-1].tool.name == "deny":
        # Its own contract says only that the denial was recorded, which reads as "go on".
        return replace(contract, result="blocked", next="stop", instruction="")
    return contract
