"""Where a turn stands now: waiting, stale, decided or done, and what came of it."""

from dataclasses import dataclass
from typing import Any

from segue.api import Runtime, project_of
from segue.api.pages.lists import subject
from segue.api.pages.review import has_findings
from segue.contract import SegueError
from segue.ledger.records import Item, Turn
from segue.runtime import freshness
from segue.runtime.values import timestamp

_RECENT = 20
"""How many of a run's last turns are searched for its open item."""


@dataclass(frozen=True)
class Standing:
    """A recorded turn, and all that can change about it.

    `onward` is another open item of its run, and `latest` the run's last call, if that came later.
    """

    turn: Turn
    subject: str
    has_findings: bool
    item: Item | None
    stale: list[str]
    decisions: list[Turn]
    terms: dict[str, Any] | None
    expired: bool
    onward: Item | None
    latest: Turn | None

    @property
    def phase(self) -> str:
        if self.item is None:
            return "closed"
        # What an effect did is a question about the past, whatever has changed since.
        if self.item.state == "waiting" and self.stale and self.item.decision != "outcome":
            return "stale"
        return self.item.state


def standing_of(runtime: Runtime, id: str) -> Standing:
    project = project_of(runtime)
    ledger = project.ledger
    turn, item = ledger.turn(id), ledger.queue.get(id)
    terms = ledger.turn(item.approval).contract.data if item and item.approval else None
    recent = ledger.latest(_RECENT, run=turn.call.run)
    others = (ledger.queue.get(each.id) for each in recent if item is None)
    last = next((each for each in recent if each.tool.kind != "runtime"), turn)
    return Standing(
        turn=turn,
        subject=subject(project, turn),
        has_findings=has_findings(turn),
        item=item,
        stale=freshness.why_stale(project, turn),
        decisions=ledger.filed_under(f"settles:{id}"),
        terms=terms,
        expired=bool(terms and terms["expires"] and terms["expires"] <= timestamp()),
        onward=next(filter(None, others), None),
        latest=last if last.id != id and last.time >= turn.time else None,
    )


def is_recorded(runtime: Runtime, id: str) -> bool:
    """A request that was refused before it began has an id, but no turn."""
    return project_of(runtime).ledger.find(id) is not None


def check_still_waits(runtime: Runtime, id: str) -> None:
    """The runtime lets a later decision replace an unused one. An old page must not do that."""
    item = project_of(runtime).ledger.queue.get(id)
    if item is None or item.state != "waiting":
        cause = f"Turn {id} stopped waiting after this page was shown."
        raise SegueError(cause, "Nothing was recorded.", result="blocked")
