"""Takes a run's turns in this process, as far as they go, and makes one contract of them."""

from collections.abc import Iterator

from segue.contract import Contract, SegueError, ToRun, stamped
from segue.ledger.records import Call, Item
from segue.runtime.flows import halts, joins
from segue.runtime.project import Project
from segue.runtime.queue import claims
from segue.runtime.queue.take import take
from segue.runtime.system import loops


def drive(project: Project, call: Call, item: Item | None, go_on: bool = True) -> Contract:
    """`item` is the claimed row of `call`, if it has one."""
    contracts: list[Contract] = []
    forked = False
    while True:
        try:
            contract, held = take(project, call, item, go_on)
            contracts.append(contract)
            forked = forked or bool(go_on and call.forks)
            more = forked and not loops.is_cancelled()
            item = held or (claim_next(project, call) if more else None)
        except SegueError as error:
            changed = [fact for done in (*contracts, error.contract) for fact in done.changed]
            error.contract = stamped(error.contract, changed=changed)
            raise
        if item is None:
            last = standing(project, call) if forked else contract
            last = next((done for done in contracts if done.id == last.id), last)
            return contract if contracts == [last] else _of_run(contracts, last)
        project.refresh()
        call = item.call


def claim_next(project: Project, call: Call) -> Item | None:
    """Another ready step of the run that `call` belongs to."""
    return claims.claim(project, lambda: joins.items_of(project.ledger, call), await_backoff=False)


def attempts(project: Project, origin: str) -> Iterator[Contract]:
    """Take one call's queued attempts (retries, or one that is approved) until it ends or waits."""
    while item := claims.claim(project, lambda: project.ledger.queue.begun_by(origin)[:1]):
        yield take(project, item.call, item).contract


def standing(project: Project, call: Call) -> Contract:
    """The contract that says how a run stands: what stopped it, what waits, or what came last."""
    ledger = project.ledger
    items = joins.items_of(ledger, call)
    held = [item for item in items if item.state == "waiting"]
    held += [item for item in items if item.state == "ready" and item.call.attempt > 1]
    if unknown := [item for item in held if item.decision == "outcome"]:
        return ledger.turn(unknown[0].id).contract
    if halt := halts.halt_of(ledger, call):
        stopped = ledger.turn(halt.by).contract
        if stopped.next == "stop":
            return stopped
        return _ended(f"{halt.calls[0].tool} was denied, which closes the join.")
    if held:
        return ledger.turn(held[0].opener).contract
    if items:
        return running_elsewhere(call).contract
    turns = ledger.latest(2**62, run=call.run)
    own = (turn for turn in turns if turn.call.origin == call.origin and not turn.call.replay)
    last = next((turn for turn in own if not joins.is_abandoned(ledger, turn.call)), None)
    if last is None or joins.is_unfinished(ledger, last.call):
        return _ended("A step that ran side by side with others was withdrawn, so the run ends.")
    return last.contract


def _ended(reason: str) -> Contract:
    return Contract(result="blocked", next="stop", reason=reason)


def running_elsewhere(call: Call) -> SegueError:
    return SegueError(
        "Another process is running this very call, so nothing was done here.",
        ToRun("To see how it ends,", f"log --run {call.run}"),
        result="blocked",
    )


def _of_run(contracts: list[Contract], last: Contract) -> Contract:
    """`last`, with `changed` complete for all that this command did."""
    changed = [fact for contract in contracts for fact in contract.changed]
    doubts = dict.fromkeys(fact for contract in (*contracts, last) for fact in contract.unverified)
    steps = " → ".join(f"{contract.tool} ({contract.id})" for contract in contracts)
    others = [step.id for step in contracts if step.decision and step is not last]
    waits = f"\nAlso asked for a decision: {', '.join(others)}" if others else ""
    summary = f"{last.summary}\n\nSteps taken: {steps}{waits}".strip()
    return stamped(last, changed=changed, unverified=list(doubts), summary=summary)
