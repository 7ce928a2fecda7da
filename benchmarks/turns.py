"""What a recorded turn costs: beside LangGraph, Burr and a bare commit, and as the ledger grows.

    pip install --group benchmarks
    python benchmarks/turns.py

Every store is a SQLite file in WAL mode with `synchronous=FULL`, and every step adds one to a
number. The contenders take their rounds in turn, so that a noisy machine slows them alike.
"""

import argparse
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TypedDict

from segue import Runtime, tool

STEPS, ROUNDS = 100, 15
Job = Callable[[], object]


@tool(effect="none")
def add(n: int) -> dict[str, int]:
    return {"n": n + 1}


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    return connection


def open_runtime(folder: Path) -> Runtime:
    folder.mkdir()
    (folder / "segue.toml").write_text(f"[flows]\ncount = {['add'] * STEPS}")
    return Runtime(folder, tools=[add])


def bare(folder: Path, with_file: bool = False) -> Job:
    """With a file, it is the least that a turn with an artifact could cost."""
    (folder := folder / f"bare-{with_file}").mkdir()
    connection, names = connect(folder / "bare.db"), count()
    connection.execute("CREATE TABLE steps (n)")

    def run() -> None:
        for n in range(STEPS):
            if with_file:
                (folder / f"{next(names)}.json").write_bytes(b"{}")
            with connection:
                connection.execute("INSERT INTO steps VALUES (?)", [n + 1])

    return run


def segue_calls(folder: Path) -> Job:
    runtime = open_runtime(folder / "calls")

    def run() -> None:
        last = runtime.call("add", {"n": 0})
        for _ in range(STEPS - 1):
            last = runtime.call("add", after=last.id)
        assert last.data == {"n": STEPS}

    return run


def segue_flow(folder: Path) -> Job:
    runtime = open_runtime(folder / "flow")

    def run() -> None:
        assert runtime.run("count", {"n": 0}).data == {"n": STEPS}

    return run


def langgraph(folder: Path) -> Job:
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, StateGraph

    class State(TypedDict):
        n: int

    builder = StateGraph(State).add_node("add", lambda state: add(state["n"]))
    builder.set_entry_point("add")
    builder.add_conditional_edges("add", lambda state: "add" if state["n"] < STEPS else END)
    graph, threads = builder.compile(SqliteSaver(connect(folder / "langgraph.db"))), count()

    def run() -> None:
        config = {"configurable": {"thread_id": next(threads)}, "recursion_limit": 2 * STEPS}
        assert graph.invoke({"n": 0}, config, durability="sync") == {"n": STEPS}

    return run


def burr(folder: Path) -> Job:
    from burr.core import ApplicationBuilder, State, action
    from burr.core.persistence import SQLitePersister

    persister = SQLitePersister("", connection=connect(folder / "burr.db"))
    persister.initialize()

    @action(reads=["n"], writes=["n"])
    def step(state: State) -> State:
        return state.update(**add(state["n"]))

    builder = ApplicationBuilder().with_actions(step).with_transitions(("step", "step"))
    app = builder.with_state(n=0).with_entrypoint("step").with_state_persister(persister).build()

    def run() -> None:
        for _ in range(STEPS):
            app.step()

    return run


def medians(jobs: dict[str, Job], rounds: int) -> dict[str, float]:
    """Milliseconds for each job."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - began)
    return {name: 1000 * statistics.median(each) for name, each in times.items()}


def beside_peers(folder: Path) -> None:
    contenders = {
        "bare SQLite commit": bare,
        "bare commit, and a new file": lambda folder: bare(folder, with_file=True),
        "Burr": burr,
        "Segue, `call` after `call`": segue_calls,
        "Segue, step of a flow": segue_flow,
        "LangGraph": langgraph,
    }
    found = medians({name: make(folder) for name, make in contenders.items()}, ROUNDS)
    print("| one durable step | ms | of LangGraph's |\n|---|---|---|")
    for name, total in found.items():
        print(f"| {name} | {total / STEPS:.2f} | {total / found['LangGraph']:.2f} |")


def filled(folder: Path, turns: int) -> tuple[Runtime, list[str]]:
    """A ledger of one long run, and its ids. Every tenth turn is a request that waits."""
    runtime = open_runtime(folder)
    ids = [runtime.call("add", {"n": 0}).id]
    for _ in range(turns // 100):
        with runtime.project.ledger.transaction():  # Only to fill it sooner.
            for _ in range(90):
                ids.append(runtime.call("add", after=ids[-1]).id)
            for earlier in ids[-10:]:
                runtime.call("audit", after=earlier)
    assert runtime.queue().data["waiting"] == turns // 10
    return runtime, ids


def as_it_grows(folder: Path, turns: int) -> None:
    small, large = filled(folder / "small", 1000), filled(folder / "large", turns)
    requests: dict[str, Callable[[Runtime, list[str]], object]] = {
        "`queue`": lambda runtime, ids: runtime.queue(),
        "`show`": lambda runtime, ids: runtime.show(ids[-1]),
        "a new turn": lambda runtime, ids: runtime.call("add", {"n": 0}),
    }
    print(f"\n| ms | 1,000 turns | {turns:,} turns | ratio |\n|---|---|---|---|")
    for name, ask in requests.items():
        jobs = {"small": lambda ask=ask: ask(*small), "large": lambda ask=ask: ask(*large)}
        few, many = medians(jobs, 200).values()
        print(f"| {name} | {few:.2f} | {many:.2f} | {many / few:.2f} |")
    runtime, ids = large
    jobs = {"5": lambda: runtime.replay(ids[4]), "5000": lambda: runtime.replay(ids[4999])}
    early, late = medians(jobs, 200).values()
    print("\n| ms | turn 5 | turn 5,000 | ratio |\n|---|---|---|---|")
    print(f"| `replay` | {early:.2f} | {late:.2f} | {late / early:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--turns", type=int, default=100_000, help="the large ledger; 6,000 or more"
    )
    turns = parser.parse_args().turns
    with tempfile.TemporaryDirectory() as name:
        beside_peers(Path(name))
        as_it_grows(Path(name), turns)


if __name__ == "__main__":
    main()
