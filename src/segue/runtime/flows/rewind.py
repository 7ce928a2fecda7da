"""Takes a flow back to its first step whose result no longer holds."""

from msgspec.structs import replace

from segue.ledger.records import Call, Turn
from segue.runtime.files import freshness
from segue.runtime.files.workspace import Overtaken
from segue.runtime.flows import joins
from segue.runtime.project import Project
from segue.runtime.turn import states
from segue.runtime.turn.record import OpenTurn

RESTARTS = 3
"""How often a run goes back, for each turn that a step rests on, before that step is refused."""


def rewound(turn: OpenTurn) -> OpenTurn:
    """The turn to take in place of `turn`: as a rule, itself."""
    project, call, item, flow = turn.project, turn.call, turn.item, turn.call.flow
    if not (flow and turn.access.live and flow.restarts < RESTARTS * len(turn.parents)):
        return turn
    first, parents = call, turn.parents
    while stale := _stale_step(project, first, parents):
        first, parents = stale.call, [turn.ledger.turn(id) for id in stale.call.parents]
    if first is call or first.flow is None:
        return turn
    earlier = replace(
        first,
        flow=replace(first.flow, answers=flow.answers, restarts=flow.restarts + 1),
        replay=None,
        attempt=1,
        origin=call.origin,
        again=call.again,
        replaces=call.replaces,
        last_approved=(item.approval if item else None) or call.last_approved,
    )
    if not (flow.forks or first.flow.forks):
        return OpenTurn(project, earlier, item)
    with turn.ledger.transaction():
        joins.lock(turn.ledger, call if flow.forks else earlier)
        if joins.is_abandoned(turn.ledger, call):
            return turn  # Another branch has taken the run back, so this one is refused as stale.
        kept = {fork.id for fork in first.flow.forks}
        joins.abandon(project, call, [fork for fork in flow.forks if fork.id not in kept])
        joins.reopen(turn.ledger, earlier)
        if item and not (item := states.REWIND.apply(turn.ledger, item, call=earlier)):
            raise Overtaken
    return OpenTurn(project, earlier, item)


def _stale_step(project: Project, call: Call, parents: list[Turn]) -> Turn | None:
    for parent in parents:
        if parent.call.flow and freshness.why_stale(project, parent, None, True, call):
            return parent
    return None
