"""What settled a waiting turn: an approval, a denial, an answer or a withdrawal.

Each is recorded as a turn of the runtime's own, and filed under the item that it settles. Only
this module knows how such a turn is found and read.
"""

from typing import Any

from msgspec import Struct

from segue.ledger.records import Turn
from segue.ledger.store import Ledger
from segue.runtime.values import timestamp


class Decision(Struct, frozen=True):
    """`record` is the turn that holds it."""

    record: Turn

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def about(self) -> str:
        """The turn that it settles."""
        return str(self.record.args["turn"])


class Approval(Decision, frozen=True):
    """`max` bounds numeric arguments, by name.

    If the approver changed arguments, `corrected` says how, and `args` and `files` (with their
    hashes) are what the call must then run on.
    """

    by: str
    expires: str | None = None
    max: dict[str, float] = {}
    corrected: list[str] = []
    args: dict[str, Any] = {}
    files: dict[str, str | None] = {}

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= timestamp()


class Denial(Decision, frozen=True):
    """It also stands for an approval that was revoked, and for a run that was given up."""

    by: str
    at: str
    reason: str

    def __str__(self) -> str:
        why = f": {self.reason.removesuffix('.')}" if self.reason else ", and gave no reason"
        return f"{self.by} denied turn {self.about} at {self.at[:19]}Z{why}"


class Answer(Decision, frozen=True):
    """Missing arguments were given, or a person confirmed that an effect happened."""


class Withdrawal(Decision, frozen=True):
    """Segue closed the item, since its question no longer stood."""


_KINDS: dict[str, type[Decision]] = {
    "approve": Approval,
    "deny": Denial,
    "answer": Answer,
    "withdraw": Withdrawal,
}


def filing_key(item: str) -> str:
    """What a decision on this item is filed under."""
    return f"settles:{item}"


def decision_in(turn: Turn) -> Decision | None:
    """The decision that a turn records, if it records one."""
    if turn.tool.kind != "runtime" or not (kind := _KINDS.get(turn.tool.name)):
        return None
    data = turn.contract.data
    return kind(turn, **{name: data[name] for name in kind.__struct_fields__ if name in data})


def decisions_on(ledger: Ledger, id: str) -> list[Decision]:
    """Oldest first. A later one replaces an earlier one that was not yet acted on."""
    return list(filter(None, map(decision_in, ledger.filed_under(filing_key(id)))))


def decision_on(ledger: Ledger, id: str) -> Decision | None:
    """The decision that stands."""
    decisions = decisions_on(ledger, id)
    return decisions[-1] if decisions else None


def read_approval(ledger: Ledger, id: str) -> Approval:
    """`id` is the approval's own, as an item or a turn that used it has it."""
    approval = decision_in(ledger.turn(id))
    assert isinstance(approval, Approval), f"turn {id} is no approval"
    return approval


def read_denial(ledger: Ledger, id: str) -> Denial:
    denial = decision_in(ledger.turn(id))
    assert isinstance(denial, Denial), f"turn {id} is no denial"
    return denial
