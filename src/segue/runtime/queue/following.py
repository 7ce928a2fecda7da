"""Queues what follows a recorded turn, and closes the questions that it has answered."""

from msgspec.structs import replace

from segue.ledger.records import Item, Turn
from segue.runtime.flows import bound, routing
from segue.runtime.turn import scope, states
from segue.runtime.turn.record import OpenTurn


def add(turn: OpenTurn, recorded: Turn, go_on: bool) -> Item | None:
    """Add the items that the turn leads to. Returns the one that this process must take, if any."""
    if not _is_routed(turn, recorded):
        return None
    items = routing.ROUTES[recorded.contract.next](turn.project, recorded)
    items = _settle_earlier(turn, recorded, items)
    own = _own_step(turn, items, go_on) if recorded.contract.next == "continue" else None
    for item in items:
        if item is not own:
            states.add(turn.ledger, item)
    return own and states.add(turn.ledger, own, claimed=True)


def _is_routed(turn: OpenTurn, recorded: Turn) -> bool:
    if turn.call.replay and recorded.contract.decision not in ("approval", "outcome"):
        return False  # A replay is routed when it is picked.
    return not (turn.unqueued and not turn.call.flow and recorded.contract.next == "review")


def _own_step(turn: OpenTurn, steps: list[Item], go_on: bool) -> Item | None:
    for step in steps:
        # No worker would take a step that names no tool, so it is taken here, and fails.
        flow = step.call.flow
        if flow and flow.named and not turn.project.toolbox.find(step.call.tool):
            return step
    return steps[0] if steps and go_on and turn.call.flow else None


def _settle_earlier(turn: OpenTurn, recorded: Turn, following: list[Item]) -> list[Item]:
    """Close the questions of earlier turns that this one has answered or taken over."""
    ledger, contract = turn.ledger, recorded.contract
    if contract.result in ("blocked", "failed") or turn.call.flow:
        return following
    scopes = {parent.id: parent.contract.scope for parent in turn.parents}
    answered = {id for id in scopes if scope.pinned(scopes[id], turn.tool.name, {}) is not None}
    for id in sorted(turn.outdates | answered):
        item = ledger.queue.get(id)
        if not item or item.state != "waiting" or item.decision in ("approval", "outcome", "input"):
            continue
        if id not in scopes and not _covers(recorded, ledger.turn(id)):
            continue
        if item.call.flow is None:
            states.WITHDRAW.apply(ledger, item)
        elif item.decision in ("review", bound.DECISION):
            continue
        elif contract.next == "continue":
            # The step is taken again, because only the tool that asked can say that all is well.
            states.RETAKE.apply(ledger, item)
        elif following and id in scopes and states.WITHDRAW.apply(ledger, item):
            following = [replace(following[0], call=item.call, origin=item.origin)]
    return following


def _covers(turn: Turn, earlier: Turn) -> bool:
    """Whether `turn` read every file that `earlier` did."""
    return {file.path for file in earlier.own_inputs} <= turn.basis.files.keys()
