"""An item's states, and every change between them. No other module changes the queue.

    ready    A worker may take it, once it is due.
    running  A process has claimed it. If that process dies, recovery deals with it.
    waiting  It needs a decision.

An item begins in any of the three, through `add`. From then on, only the table below moves it.
"""

import time
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from segue.ledger.records import Call, Item
from segue.ledger.store import Ledger


class Transition(Struct, frozen=True):
    before: tuple[str, ...]
    after: Literal["ready", "running", "waiting", "closed"]
    resets: Mapping[str, Any] = {}

    def apply(self, ledger: Ledger, item: Item, **fields: Any) -> Item | None:
        """The item as it now is, or was when closed. None if another process changed it first."""
        assert item.state in self.before, f"{self} does not apply to a {item.state} item"
        if self.after == "closed":
            return item if ledger.queue.remove_item(item) else None
        if self.after == "running":
            fields["owner"] = ledger.database.owner()
        return ledger.queue.change_item(item, state=self.after, **self.resets, **fields)


_IDLE = "ready", "waiting"
_ANY = *_IDLE, "running"
_UNAPPROVED = {"approval": None, "covers": ""}

# fmt: off
#                          from          to         and resets            when
CLAIM         = Transition(_IDLE,        "running")                     # a process takes its turn
BEGIN_EFFECT  = Transition(("running",), "running", {"covers": ""})     # its intent is committed
REWIND        = Transition(("running",), "running")                     # an earlier step is due
FINISH        = Transition(("running",), "closed")                      # its turn is recorded
GIVE_UP       = Transition(("running",), "closed")                      # its process died
APPROVE       = Transition(_IDLE,        "ready",   {"reruns": 0})      # a person approves it
REOPEN        = Transition(("ready",),   "waiting", _UNAPPROVED)        # its outcome is open again
ANSWER        = Transition(_IDLE,        "ready")                       # it is given arguments
RETAKE        = Transition(("waiting",), "ready",   {"decision": ""})   # it could end differently
DISCONNECT    = Transition(("ready",),   "ready")                       # its connection is gone
SETTLE        = Transition(_IDLE,        "closed")                      # a decision ends it
WITHDRAW      = Transition(_IDLE,        "closed")                      # it is stale, or replaced
OUTCOME_FOUND = Transition(_ANY,         "closed")                      # the lost result turns up
# fmt: on


def ready(id: str, call: Call, due: float = 0.0) -> Item:
    return Item(id, "ready", call, time.time(), call.origin, due=due)


def waiting(id: str, call: Call, decision: str) -> Item:
    return Item(id, "waiting", call, time.time(), call.origin, decision)


def running(id: str, call: Call) -> Item:
    """For a direct call. It has no origin, so that a repeat of the call is a job of its own."""
    return Item(id, "running", call, time.time())


def after_crash(item: Item) -> Item:
    """The item that takes the place of one whose process died, at the end of the queue."""
    counts = {"crashes": item.crashes + 1, "revision": item.revision + 1}
    return replace(item, state="ready", owner="", intent=None, due=time.time(), **counts)


def after_suspension(item: Item) -> Item:
    """The item that takes the place of an approved one whose tool has not come to its end."""
    counts = {"reruns": item.reruns + 1, "revision": item.revision + 1}
    return replace(item, state="ready", owner="", intent=None, **counts)


def add(ledger: Ledger, item: Item, claimed: bool = False) -> Item:
    """Put a new item in the queue. One that is `claimed` begins as this process's own."""
    if claimed:
        item = replace(item, state="running", owner=ledger.database.owner())
    return ledger.queue.add_item(item)


def asked_anew(item: Item) -> Call:
    """A waiting item's call, for taking it again. A request that results names the old one."""
    return replace(item.call, replaces=item.id)
