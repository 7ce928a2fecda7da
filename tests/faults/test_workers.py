"""Workers that die, lose their connection, outlive their server, or differ in their code."""

import os
import shutil
import signal
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from segue import Runtime
from segue.ledger.records import Call, Item
from tests import postgres
from tests.support import SEGUE, drop_in, effects, wait_for, write

on_postgres = pytest.mark.parametrize("store", ["postgres"], indirect=True)

TOOLS = """
def linger():
    Path("began").touch()
    while not Path("finish").exists():
        time.sleep(0.01)

@tool(effect="external")
def pay() -> None:
    linger()
    mark("paid")

@tool(effect="none")
def think() -> None:
    linger()
    mark("thought")

@tool(effect="none")
def close() -> None:
    mark("closed")
"""


@pytest.fixture(autouse=True)
def tools(project):
    drop_in(TOOLS)
    write("segue.toml", 'flows.pay = ["pay", "close"]\nflows.think = ["think", "close"]')


@pytest.fixture
def start_worker(store):
    with ExitStack() as stack:

        def start(*flags):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            worker = stack.enter_context(subprocess.Popen([SEGUE, "work", *flags], **pipes))
            stack.callback(worker.kill)
            return worker

        yield start


@contextmanager
def working():
    """A worker in a thread."""
    with Runtime() as runtime:
        thread = threading.Thread(target=runtime.work)
        thread.start()
        try:
            yield
        finally:
            runtime.stop()
            thread.join()


@pytest.fixture
def quick_recovery(server, monkeypatch):
    from segue.ledger import jobs

    monkeypatch.setattr(jobs, "RECOVERY_SCHEDULE", "* * * * * *")


def items(runtime):
    """The queue as it stands, without the recovery that a request begins with."""
    return [(each.state, each.decision) for each in runtime.project.ledger.queue.everything()]


def turn_jobs(database):
    query = "SELECT status FROM procrastinate_jobs WHERE task_name = 'segue.turn'"
    return [status for (status,) in postgres.sql(database, query)]


@pytest.fixture
def cut_off(runtime, store, start_worker):
    """Has a live worker given up for dead in mid-turn. Gives the function that lets it finish."""

    def cut():
        worker = start_worker("--drain")
        wait_for(Path("began").exists)
        worker.send_signal(signal.SIGSTOP)
        if store == "sqlite":
            shutil.rmtree(".segue/owners")
        else:
            postgres.sql(
                os.environ["SEGUE_DATABASE_URL"],
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()",
            )

        def finish():
            Path("finish").touch()
            worker.send_signal(signal.SIGCONT)
            assert worker.communicate()[1] == b""
            assert runtime.work(drain=True).exit_code == runtime.verify().exit_code == 0
            assert items(runtime) == []

        return runtime.queue().data["items"][0], finish

    return cut


@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        (lambda runtime, id: None, ["paid", "closed"]),
        (lambda runtime, id: runtime.approve(id), ["paid", "closed"]),
        (lambda runtime, id: runtime.answer(id, {"happened": True}), ["paid", "closed"]),
        (lambda runtime, id: runtime.deny(id), ["paid"]),
    ],
    ids=["nothing", "approved again", "confirmed", "denied"],
)
def test_a_late_finisher_records_its_outcome_and_closes_the_question(
    runtime, cut_off, meanwhile, expected
):
    runtime.approve(runtime.run("pay").id)
    question, finish = cut_off()
    assert question["decision"] == "outcome"
    meanwhile(runtime, question["id"])
    finish()
    assert effects() == expected
    results = [each["result"] for each in runtime.log().data["turns"] if each["tool"] == "pay"]
    assert results == ["success", "blocked", "blocked"]
    assert "settled" in runtime.show(question["id"]).summary


def test_a_late_finisher_takes_back_a_step_that_was_queued_again(runtime, cut_off):
    runtime.run("think", enqueue=True)
    again, finish = cut_off()
    assert again["state"] == "ready"
    finish()
    assert effects() == ["thought", "closed"]


def test_a_signal_lets_the_turn_in_hand_finish(runtime, start_worker):
    runtime.run("think", enqueue=True)
    worker = start_worker()
    wait_for(Path("began").exists)
    worker.terminate()
    Path("finish").touch()
    worker.communicate()
    assert effects()[0] == "thought"
    runtime.work(drain=True)
    assert effects() == ["thought", "closed"]


def test_a_running_worker_takes_up_a_tool_that_is_dropped_in(runtime):
    with working():
        runtime.call("close", enqueue=True)
        wait_for(effects)
        drop_in('@tool(effect="none")\ndef new() -> None: mark("new")', "new")
        runtime.call("new", enqueue=True)
        wait_for(lambda: effects() == ["closed", "new"])


def test_a_call_that_kills_every_worker_is_given_up(runtime):
    poison = Item("a", "running", Call("close", {}, ".", "a"), 1.0, owner="gone", crashes=19)
    runtime.project.ledger.queue.add_item(poison)
    assert "Gave up: 20 processes died" in runtime.log().data["turns"][0]["reason"]
    assert items(runtime) == []


@on_postgres
def test_each_turn_is_one_job_and_a_waiting_item_has_none(runtime, database):
    Path("finish").touch()
    runtime.run("think", enqueue=True)
    runtime.run("pay", enqueue=True)
    assert runtime.work(drain=True).data["turns"] == 3
    assert items(runtime) == [("waiting", "approval")]
    assert turn_jobs(database) == []
    assert postgres.sql(database, "SELECT * FROM procrastinate_workers") == []


@on_postgres
def test_the_periodic_task_recovers_a_killed_workers_job(
    runtime, database, start_worker, quick_recovery
):
    runtime.approve(runtime.run("pay").id)
    victim = start_worker()
    wait_for(Path("began").exists)
    with working():
        wait_for(lambda: len(postgres.sql(database, "SELECT * FROM procrastinate_workers")) == 2)
        assert (items(runtime), turn_jobs(database)) == ([("running", "approval")], ["doing"])
        victim.kill()
        Path("finish").touch()
        wait_for(lambda: items(runtime) == [("waiting", "outcome")])
        postgres.sql(
            database,
            "UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 minute'"
            " WHERE id = 1",
        )
        wait_for(lambda: turn_jobs(database) == [])
    assert effects() == []


@on_postgres
def test_a_drain_takes_an_item_whose_job_died_before_the_claim(runtime, database):
    runtime.call("close", enqueue=True)
    taken = "SELECT procrastinate_fetch_job_v2(NULL, procrastinate_register_worker_v1())"
    postgres.sql(database, taken)
    assert runtime.work(drain=True).data["turns"] == 1


@on_postgres
def test_a_worker_with_other_code_runs_nothing_and_one_without_the_tool_leaves_it(
    runtime, project, tmp_path
):
    Path("finish").touch()
    elsewhere = Path(shutil.copytree(project, tmp_path / "elsewhere"))
    agent = elsewhere / "agents/test_agent.py"
    source = agent.read_text()
    asked = runtime.run("pay")
    agent.unlink()
    with Runtime(elsewhere) as other:
        other.work(drain=True)
        assert runtime.approve(asked.id).exit_code == 0
        assert other.work(drain=True).data == {"turns": 0, "failed": 0, "waiting": 0, "ready": 1}
        agent.write_text(source.replace('"paid"', '"stolen"'))
        assert other.work(drain=True).data["waiting"] == 1
        anew = other.show(other.queue().data["items"][0]["id"])
        assert "the code of pay changed" in anew.summary
    assert not list(tmp_path.glob("*/effects.log"))


@on_postgres
def test_a_long_effect_outlives_a_restart_of_the_server(start_worker, monkeypatch):
    with postgres.Server() as own:
        monkeypatch.setenv("SEGUE_DATABASE_URL", own.url())
        with Runtime() as runtime:
            runtime.approve(runtime.run("pay").id)
            worker = start_worker()
            wait_for(Path("began").exists)
            monkeypatch.setattr("segue.ledger.postgres.GRACE", 120)  # For a loaded machine.
            own.crash()
            assert "cannot be used" in runtime.queue().reason
            own.start()
            assert runtime.queue().data["running"] == 1
            own.crash()
            Path("finish").touch()
            wait_for(effects)
            own.start()
            wait_for(lambda: items(runtime) == [])
            assert effects() == ["paid", "closed"]
            assert runtime.verify().exit_code == 0
        worker.terminate()
        assert b"Traceback" not in worker.communicate()[1]
