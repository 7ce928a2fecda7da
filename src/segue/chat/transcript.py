"""Reads a conversation from the ledger, along the versions that were picked."""

from collections.abc import Iterator

from segue.contract import SegueError, ToRun
from segue.ledger.records import Turn, digest
from segue.runtime.files import freshness
from segue.runtime.history.pick import resting_on
from segue.runtime.project import Project
from segue.runtime.turn.decisions import (
    Denial,
    decision_in,
    decisions_on,
)
from segue.tools.model import model


def origin_of(reply: Turn, index: int) -> str:
    """What marks every attempt at one call of a reply, whichever process makes it."""
    return digest(f"chat:{reply.id}:{index}".encode())


def model_turns(project: Project, id: str) -> Iterator[Turn]:
    """Those of the conversation that the turn `id` belongs to, oldest first."""
    first = project.ledger.turn(project.ledger.turn(id).call.run)
    if not first.tool.is_builtin(model.NAME):
        raise SegueError(f"Turn {id} is not part of a conversation.", ToRun("To find one,", "log"))
    turn = _current(project, [first])
    while turn:
        yield turn
        resting = resting_on(project, turn)
        turn = _current(project, [each for each in resting if each.tool.is_builtin(model.NAME)])


def outcome(project: Project, reply: Turn, index: int) -> Turn | None:
    """Where one call of a reply stands; None if it has not been made."""
    origin, resting = origin_of(reply, index), resting_on(project, reply)
    return _current(project, [each for each in resting if each.call.origin == origin])


def settling(project: Project, turn: Turn) -> list[Turn]:
    """What people did about a turn that waited: their decisions, and calls that it asked for."""
    if turn.contract.next == "stop" and (id := turn.contract.data.get("denied")):
        denial = project.ledger.find(str(id))
        return [denial] if denial and isinstance(decision_in(denial), Denial) else []
    if turn.contract.next not in ("review", "ask"):
        return []
    found = [decision.record for decision in decisions_on(project.ledger, turn.id)]
    while calls := [
        each
        for each in project.ledger.filed_under(f"after:{turn.id}")
        if not each.call.rests_on and each.contract.result in ("success", "partial")
    ]:
        found.append(turn := calls[-1])
        if turn.contract.next == "continue":
            break
    return found


def _current(project: Project, turns: list[Turn]) -> Turn | None:
    """The newest of `turns`, in its picked version, that no other pick has made stale."""
    for turn in reversed(turns):
        picks = project.ledger.filed_under(f"pick:{turn.id}")
        id = picks[-1].args["turn"] if picks else turn.id
        if not project.ledger.note(freshness.superseded_key(id)):
            return project.ledger.turn(id) if picks else turn
    return None
