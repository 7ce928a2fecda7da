"""A worker: takes the queue's ready items, one turn at a time, around those that wait."""

import threading
import time
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from segue.contract import Contract, Result, SegueError, count
from segue.ledger.database import OUTAGE, Interrupted
from segue.ledger.records import Item
from segue.runtime.project import Project
from segue.runtime.queue import claims
from segue.runtime.queue.dispatch import worth_retaking
from segue.runtime.queue.recovery import recover
from segue.runtime.queue.take import take
from segue.runtime.turn import connections, states, withdrawal

SWEEP = 60.0
_GLANCE = 0.03
_OVERDUE = 1.0

Observer = Callable[[Contract], None]


def work(project: Project, drain: bool, observe: Observer, stopping: threading.Event) -> None:
    """Run until stopped or, with `drain`, until no item can run. A back-off is waited for."""
    (_poll if project.ledger.database.embedded else _serve)(project, drain, observe, stopping)


def _refresh(project: Project) -> None:
    """Follow the project: after `git clean`, new work goes to a new ledger."""
    if not project.root.is_dir():
        raise SegueError(
            f"The project's folder, {project.root}, is gone.", "Start the worker where it is now."
        )
    project.reopen_if_removed()
    project.refresh()


def _runnable(project: Project) -> list[str]:
    return project.toolbox.runnable(project.ledger.queue.ready_tools)


def _poll(project: Project, drain: bool, observe: Observer, stopping: threading.Event) -> None:
    tidy = _tidier(project)

    def first_ready() -> list[Item]:
        _refresh(project)
        tidy()
        # An item for a tool that this worker lacks is left for one that has it.
        item = project.ledger.queue.first_ready(_runnable(project))
        return [item] if item else []

    while not stopping.is_set():
        held = claims.claim(project, first_ready, is_stopped=stopping.is_set)
        if held is None and drain:
            return
        if held is None:
            time.sleep(claims.PAUSE)
        while held:
            contract, held = take(project, held.call, held, go_on=not stopping.is_set())
            observe(contract)
            project.refresh()


def _tidier(project: Project) -> Callable[[], None]:
    """A function that recovers, and sweeps if it has not lately."""
    next_sweep = 0.0

    def tidy() -> None:
        nonlocal next_sweep
        recover(project)
        # Not on every pass: two runs that edit one file would make each other stale for ever.
        if time.monotonic() >= next_sweep:
            sweep(project)
            next_sweep = time.monotonic() + SWEEP

    return tidy


def _serve(project: Project, drain: bool, observe: Observer, stopping: threading.Event) -> None:
    """Be a Procrastinate worker, and a new one whenever the tools change or the server is back."""
    last_reached, tidy = time.monotonic(), _tidier(project)
    while not stopping.is_set():
        try:
            tidy()
            if drain and not project.ledger.queue.first_ready(_runnable(project)):
                return
            for contract in _take_jobs(project, drain, stopping):
                last_reached = time.monotonic()
                if contract:
                    observe(contract)
        except Interrupted:
            if drain and time.monotonic() > last_reached + OUTAGE:
                raise
            stopping.wait(claims.PAUSE)


def _take_jobs(
    project: Project, drain: bool, stopping: threading.Event
) -> Iterator[Contract | None]:
    """Each turn's contract, and None for each other sign that the server is there."""
    from segue.ledger.jobs import Jobs

    tools = _runnable(project)
    idle_since = time.monotonic()
    with Jobs(project.database_url or "", tools) as jobs:
        while not stopping.is_set() and tools == _runnable(project):
            with jobs.next(timeout=_GLANCE if drain else claims.PAUSE) as job:
                _refresh(project)
                taken = _do(project, job.item, job.sweep) if job else []
            is_busy = bool(job and job.item)
            item = None if is_busy else project.ledger.queue.first_ready(tools)
            if drain and not is_busy and item is None:
                return
            if item is None or item.due > time.time():
                idle_since = time.monotonic()
            elif time.monotonic() > idle_since + _OVERDUE:
                # A worker died with its job, too recently for the periodic task to know.
                project.ledger.queue.nudge(item)
                idle_since = time.monotonic()
            yield from taken
            yield None


def _do(project: Project, id: str | None, with_sweep: bool) -> list[Contract]:
    """One job: the turn of the item `id`, or else the periodic recovery."""
    queue = project.ledger.queue
    if id is None:
        recover(project)
        if with_sweep:
            sweep(project)
        return []
    taken = []
    item = queue.get(id)
    if item and item.state == "ready":
        if item.call.queue_name not in _runnable(project):
            queue.nudge(item)
            return []
        held = states.CLAIM.apply(project.ledger, item)
        while held:
            contract, held = take(project, held.call, held)
            taken.append(contract)
    return taken


def sweep(project: Project) -> None:
    """Deal with items that have gone stale, which nobody could settle or take any more."""
    ledger = project.ledger
    for item in ledger.queue.in_state("ready"):
        if item.call.connection and not ledger.database.is_alive(item.call.connection.owner):
            # Any worker may now take it. If it rested on a state there, it is asked anew.
            states.DISCONNECT.apply(ledger, item, call=replace(item.call, connection=None))
    for item in project.ledger.queue.in_state("waiting"):
        has_tool = project.toolbox.find(item.call.tool, item.call.kind)
        if not has_tool and not project.ledger.database.embedded:
            continue  # It is for other workers to judge.
        if connections.is_elsewhere(project, item.call):
            continue
        if withdrawal.if_files_are_gone(project, item):
            continue
        if item.call.flow or item.decision in ("approval", "input", "outcome"):
            if worth_retaking(project, item):
                states.RETAKE.apply(project.ledger, item, call=states.asked_anew(item))
        else:
            withdrawal.if_stale(project, item)


def report(project: Project, taken: list[Contract]) -> Contract:
    """The contract of a drain."""
    totals = project.ledger.queue.totals()
    waiting = sum(total for (state, _), total in totals.items() if state == "waiting")
    stranded = sum(total for (state, _), total in totals.items() if state == "ready")
    failed = sum(contract.result == "failed" for contract in taken)
    reason = f"Took {count(len(taken), 'turn')}" + (f", of which {failed} failed" if failed else "")
    if waiting:
        reason += f"; {count(waiting, 'item waits', 'items wait')} for a decision"
    if stranded:
        reason += f"; {count(stranded, 'item is', 'items are')} left for another worker"
        reason += ", or for the client that asked"
    # A failed attempt that is tried again, or that waits for a person, has not ended its run.
    ended = [turn for turn in taken if turn.result in ("failed", "blocked") and turn.next == "stop"]
    result: Result = "partial" if waiting or stranded or ended else "success"
    instruction = "To see what waits, run: segue queue" if waiting or stranded else ""
    if ended:
        worst = min(ended, key=lambda turn: turn.result != "failed")
        result = "failed" if worst.result == "failed" else result
        instruction = f"To see why {worst.tool} ended, run: segue show {worst.id}. {instruction}"
    return Contract(
        result=result,
        next="review" if waiting or stranded else "stop" if ended else "continue",
        reason=f"{reason}.",
        changed=[fact for contract in taken for fact in contract.changed],
        summary="\n".join(
            f"- {turn.id} {turn.tool}: {turn.result}, {turn.next}. {turn.reason}" for turn in taken
        ),
        unverified=list(dict.fromkeys(fact for turn in ended for fact in turn.unverified)),
        instruction=instruction.removesuffix(". "),
        data={"turns": len(taken), "failed": failed, "waiting": waiting, "ready": stranded},
    )
