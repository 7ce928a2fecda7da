"""A command that is repeated while its earlier item is open: it keeps that item, or replaces it."""

from segue.contract import Contract
from segue.ledger.records import Item, Turn
from segue.runtime.files import freshness
from segue.runtime.turn import connections, gate, precedents, states
from segue.runtime.turn.record import OpenTurn


def earlier_items(turn: OpenTurn) -> list[Item]:
    """The open items of the same command. Other repeats of it wait for this transaction to end."""
    if not (turn.call.origin and turn.is_direct):
        return []
    turn.ledger.database.lock(turn.call.origin)
    return connections.begun_here(turn.project, turn.call.origin)


def same_request(turn: OpenTurn, contract: Contract, items: list[Item]) -> Turn | None:
    """The turn that already waits for the very approval or input that `contract` asks for."""
    if contract.decision not in ("approval", "input") or turn.approval or contract.changed:
        return None
    for item in items:
        if item.state == "waiting" and item.decision == contract.decision:
            asked = turn.ledger.turn(item.id)
            differs = gate.differences(turn.project, asked, turn.as_turn(contract), {})
            if contract.decision == "input":
                differs += [] if asked.contract.reason == contract.reason else ["the question"]
            elif contract.data["already_ran"] != asked.contract.data.get("already_ran"):
                differs.append("it has run meanwhile")
            if asked.call.connection != turn.call.connection:
                differs.append("its connection has been used meanwhile")
            if not differs and not freshness.why_stale(turn.project, asked):
                return asked
    return None


def replace_earlier(turn: OpenTurn, items: list[Item]) -> None:
    """Close those of `items` that wait, and note that `turn` has taken each question's place."""
    replaced = [turn.call.replaces] if turn.call.replaces else []
    if turn.item and turn.item.decision and not turn.approval:
        replaced.append(turn.item.id)
    for item in items:
        if item.can_lapse and states.WITHDRAW.apply(turn.ledger, item):
            replaced.append(item.id)
    if replaced:
        turn.ledger.write_notes({precedents.replaced_key(id): turn.id for id in replaced})
