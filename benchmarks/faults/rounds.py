"""Runs the plan in rounds. Each forks workers and callers, and most of them are killed."""

import gc
import os
import random
import signal
import sys
import traceback
from collections import Counter
from dataclasses import dataclass

from benchmarks.faults import plan
from benchmarks.faults.judge import judge
from segue import Contract, Runtime
from tests.faults.kills import die_at
from tests.postgres import Server

WORKERS, BACKLOG = 3, 8
MOMENTS = 60
"""A process is killed at one of its first so many writes. A turn makes about a dozen."""
_LAST_ROUNDS = 30
_STUCK = 300


@dataclass(frozen=True)
class Report:
    counts: Counter[str]
    violations: list[str]


def run(seed: int, kills: int, server: Server | None = None) -> Report:
    """In the current folder, on the store that the environment names. `server` is crashed once."""
    chance, counts = random.Random(seed), Counter[str]()
    plan.lay_out()
    with Runtime() as runtime:
        person = plan.Person(runtime)
        # What this process has imported by working once, its forks need not.
        runtime.tools()
        person.begin("approve")
        _work(runtime)
        for kind in plan.KINDS:
            person.begin(kind)
        while counts["kills"] < kills:
            for _ in range(BACKLOG - runtime.queue().data["ready"]):
                person.begin(*chance.choices(list(plan.KINDS), list(plan.KINDS.values())))
            if decides_first := chance.random() < 0.5:
                person.decide()
            acts = [_work] * WORKERS + person.other_acts()
            runtime.close()  # A connection must not cross a fork.
            children = [
                _fork(act, chance.randrange(MOMENTS), chance.random() < 0.4) for act in acts
            ]
            if server and counts["kills"] >= kills // 2 and not counts["server restarts"]:
                server.crash()
                server.start()
                counts["server restarts"] += 1
            elif not decides_first:
                person.decide()
            counts["kills"] += sum(_was_killed(child, person) for child in children)
        _finish(person)
        return Report(counts, person.complaints + list(judge(person, counts)))


def _work(runtime: Runtime) -> Contract:
    return runtime.work(drain=True, on_turn=plan.acknowledged)


def _fork(act: plan.Act, moment: int, mid_call: bool) -> int:
    """A fork of this warm process costs milliseconds, and a new interpreter a hundred."""
    if child := os.fork():
        return child
    try:
        gc.disable()  # A collection would copy every page of the parent.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_STUCK)
        runtime = Runtime()
        if runtime.tools("pay").result == "success":  # It fails while the server is down.
            die_at(moment, runtime.project.ledger.database, mid_call)
            plan.acknowledged(act(runtime))
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(1)


def _was_killed(child: int, person: plan.Person) -> bool:
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status not in (0, -signal.SIGKILL):
        person.complaints.append(f"a process hung or crashed by itself, with status {status}")
    return status == -signal.SIGKILL


def _finish(person: plan.Person) -> None:
    """Let all that can finish do so, with no more kills."""
    for _ in range(_LAST_ROUNDS):
        acts = person.other_acts()
        for act in (*acts, _work):
            plan.acknowledged(act(person.runtime))
        queue = person.runtime.queue().data
        if not (person.decide() or acts or queue["ready"] or queue["running"]):
            return
    person.complaints.append("the queue does not come to rest")
