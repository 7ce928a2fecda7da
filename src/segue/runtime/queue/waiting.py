"""Waits for the decision on a request."""

from dataclasses import replace

from segue.contract import Contract, SegueError, ToRun
from segue.ledger.records import Turn
from segue.runtime.files import freshness
from segue.runtime.files.confinement import named_turn
from segue.runtime.project import Project
from segue.runtime.queue.claims import polling
from segue.runtime.turn.decisions import Denial, Withdrawal, decision_on


def decision(project: Project, id: str, timeout: float | None) -> Contract:
    """The decision's contract or, if there is none in `timeout` seconds, the request's own."""
    asked = named_turn(project, id)
    for _ in polling(project, timeout):
        project.refresh()
        item = project.ledger.queue.get(id)
        if not item or item.state != "waiting":
            return _settled(project, asked)
        if item.can_lapse and (reasons := freshness.why_stale(project, asked)):
            raise freshness.stale(asked, reasons, "Nobody can settle it. Make the call again.")
    return asked.contract


def _settled(project: Project, asked: Turn) -> Contract:
    ledger, waited = project.ledger, asked.contract.next in ("review", "ask")
    decision = decision_on(ledger, asked.id)
    # A review is also settled by a call that continues from it, such as `decide`.
    found = [decision.record] if decision else ledger.filed_under(f"after:{asked.id}")
    if not (waited and found) or isinstance(decision, Withdrawal):
        raise SegueError(
            f"Turn {asked.id} {'was withdrawn or replaced' if waited else 'never waited'}.",
            ToRun("To see what waits,", "queue"),
            result="blocked" if waited else "failed",
        )
    contract = replace(found[-1].contract, changed=[])
    if isinstance(decision, Denial):
        # Its own contract says only that the denial was recorded, which reads as "go on".
        return replace(contract, result="blocked", next="stop", instruction="")
    return contract
