"""Takes a run's turns in this process, as far as they go, and makes one contract of them."""

import time
from dataclasses import replace as with_fields

from segue.contract import Contract, SegueError, stamped
from segue.ledger.records import Call, Item
from segue.runtime import flows, loops, states
from segue.runtime.project import Project
from segue.runtime.queue import halts, joins
from segue.runtime.queue.recovery import recover
from segue.runtime.queue.take import take

POLL = 0.2


def drive(project: Project, call: Call, item: Item | None, go_on: bool = True) -> Contract:
    """`item` is the claimed row of `call`, if it has one."""
    contracts: list[Contract] = []
    forked = False
    while True:
        try:
            contract, held = take(project, call, item, go_on)
            contracts.append(contract)
            forked = forked or bool(go_on and flows.forks_of(call))
            more = forked and not loops.is_cancelled()
            item = held or (claim_next(project, call) if more else None)
        except SegueError as error:
            changed = [fact for each in (*contracts, error.contract) for fact in each.changed]
            error.contract = with_fields(error.contract, changed=changed)
            raise
        if item is None:
            last = standing(project, call) if forked else contract
            last = next((each for each in contracts if each.id == last.id), last)
            return contract if contracts == [last] else _of_run(contracts, last)
        project.refresh()
        call = item.call


def claim_next(project: Project, call: Call) -> Item | None:
    """Another ready step of the run. It waits for those that workers hold, which may open more."""
    while True:
        items = joins.items_of(project.ledger, call)
        due = [item for item in items if item.state == "ready" and item.due <= time.time()]
        for item in due:
            if held := states.CLAIM.apply(project.ledger, item):
                return held
        if not due and not any(item.state == "running" for item in items):
            return None
        time.sleep(POLL)
        recover(project)


def standing(project: Project, call: Call) -> Contract:
    """The contract that says how a run with branches stands: what stopped, waits, or came last."""
    ledger = project.ledger
    items = sorted(joins.items_of(ledger, call), key=lambda item: item.decision != "outcome")
    halt = halts.halt_of(ledger, call)
    if halt and not (items and items[0].decision == "outcome"):
        stopped = ledger.turn(halt.by).contract
        if stopped.next == "stop":
            return stopped
        reason = f"{halt.calls[0].tool} was denied, which closes the join."
        return Contract(result="blocked", next="stop", reason=reason)
    if items:
        return ledger.turn(items[0].opener).contract
    turns = ledger.latest(50, run=call.run)
    own = (each for each in turns if each.call.origin == call.origin and not each.call.replay)
    return next(each for each in own if not joins.is_abandoned(ledger, each.call)).contract


def _of_run(contracts: list[Contract], last: Contract) -> Contract:
    """`last`, with `changed` complete for all that this command did."""
    changed = [fact for contract in contracts for fact in contract.changed]
    doubts = dict.fromkeys(fact for contract in (*contracts, last) for fact in contract.unverified)
    steps = " → ".join(f"{contract.tool} ({contract.id})" for contract in contracts)
    others = [each.id for each in contracts if each.decision and each is not last]
    waits = f"\nAlso asked for a decision: {', '.join(others)}" if others else ""
    summary = f"{last.summary}\n\nSteps taken: {steps}{waits}".strip()
    return stamped(last, changed=changed, unverified=list(doubts), summary=summary)
