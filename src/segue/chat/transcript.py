"""Reads a conversation from the ledger, along the versions that were picked."""

from segue.chat.limits import Limits
from segue.contract import SegueError, ToRun
from segue.ledger.records import Turn, digest
from segue.runtime.files import freshness
from segue.runtime.history.pick import last_picked, resting_on
from segue.runtime.project import Project
from segue.runtime.turn.decisions import Denial, decision_in, decisions_on
from segue.tools.model import model


class Transcript:
    """The conversation that the turn `id` belongs to, or a new one, as far as its model knows it.

    `head` is the model's last turn. `prompt` is the person's last one, and `reviews` are the
    results since then that asked for a review.
    """

    def __init__(self, project: Project, id: str | None) -> None:
        self._project, self.run = project, id
        self.head: Turn | None = None
        self.limits = Limits()
        self.prompt = ""
        self.reviews: list[Turn] = []
        self._told: set[str] = set()
        turns = [project.ledger.turn(project.ledger.turn(id).call.run)] if id else []
        if turns and not turns[0].tool.is_builtin(model.NAME):
            cause = f"Turn {id} is not part of a conversation."
            raise SegueError(cause, ToRun("To find one,", "log"))
        while turn := _current(project, turns):
            self.add(turn)
            resting = resting_on(project, turn)
            turns = [later for later in resting if later.tool.is_builtin(model.NAME)]

    def add(self, turn: Turn) -> None:
        """Take in a model turn, and what it told the model."""
        for id in [*(turn.args.get("results") or []), *(turn.args.get("news") or [])]:
            told = self._project.ledger.turn(id)
            self.limits = self.limits.after(told)
            self._told.add(id)
            if told.contract.next == "review":
                self.reviews.append(told)
        if turn.args.get("prompt"):
            self.reviews = []
            self.limits, self.prompt = self.limits.reopened(), turn.args["prompt"]
        self.head, self.run = turn, turn.call.run

    def news(self, turn: Turn | None) -> list[str]:
        """The turns that have settled `turn`, if the model has not been told of them."""
        settling = _settling(self._project, turn) if turn else []
        return [later.id for later in settling if later.id not in self._told]

    def is_unfinished(self) -> bool:
        if self.head is None or self.head.contract.result == "failed":
            return self.head is not None
        wanted = self.head.contract.data["calls"] or self.news(self.limits.last)
        return bool(wanted) and not self.limits.closed_by


def origin_of(reply: Turn, index: int) -> str:
    """What marks every attempt at one call of a reply, whichever process makes it."""
    return digest(f"chat:{reply.id}:{index}".encode())


def outcome(project: Project, reply: Turn, index: int) -> Turn | None:
    """Where one call of a reply stands; None if it has not been made."""
    origin, resting = origin_of(reply, index), resting_on(project, reply)
    return _current(project, [turn for turn in resting if turn.call.origin == origin])


def _settling(project: Project, turn: Turn) -> list[Turn]:
    """What people did about a turn that waited: their decisions, and calls that it asked for."""
    if turn.contract.next == "stop" and (id := turn.contract.data.get("denied")):
        denial = project.ledger.find(str(id))
        return [denial] if denial and isinstance(decision_in(denial), Denial) else []
    if turn.contract.next not in ("review", "ask"):
        return []
    found = [decision.record for decision in decisions_on(project.ledger, turn.id)]
    while calls := [
        later
        for later in project.ledger.filed_under(f"after:{turn.id}")
        if not later.call.rests_on and later.contract.result in ("success", "partial")
    ]:
        found.append(turn := calls[-1])
        if turn.contract.next == "continue":
            break
    return found


def _current(project: Project, turns: list[Turn]) -> Turn | None:
    """The newest of `turns`, in its picked version, that no other pick has made stale."""
    for turn in reversed(turns):
        picked = last_picked(project, turn.id)
        if not project.ledger.note(freshness.superseded_key(picked or turn.id)):
            return project.ledger.turn(picked) if picked else turn
    return None
