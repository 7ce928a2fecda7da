"""What the contract and the queue say after a kill, a failure to record, or a deleted ledger."""

import shutil
import threading
from pathlib import Path

import pytest

from segue import Runtime, tool
from segue.runtime.turn.record import OpenTurn
from tests.support import drop_in, effects, wait_for, write


def interrupt(monkeypatch, act):
    """As a kill just before the record: the effect is done, and only its intent is committed."""

    def die(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("segue.runtime.queue.take._commit_patiently", die)
        act()


@pytest.fixture
def unknown(runtime, monkeypatch):
    drop_in('@tool(effect="external")\ndef send(): mark("sent")')
    runtime.approve(runtime.call("send").id)
    interrupt(monkeypatch, lambda: runtime.call("send"))
    wait_for(lambda: runtime.queue().data["waiting"])
    return runtime.queue().data["items"][0]["id"]


def test_taking_back_that_it_did_not_happen_brings_the_question_back(runtime, unknown):
    runtime.approve(unknown)
    assert "unknown again" in runtime.deny(unknown).reason
    assert runtime.work(drain=True).data["waiting"] == 1
    assert (runtime.call("send").id, effects()) == (unknown, ["sent"])
    runtime.approve(unknown)
    assert (runtime.call("send").exit_code, effects()) == (0, ["sent", "sent"])


@pytest.mark.parametrize(
    ("settle", "said"),
    [
        (lambda runtime, id: runtime.deny(id), "may already have run"),
        (lambda runtime, id: runtime.answer(id, {"happened": True}), "confirmed its effect"),
    ],
)
def test_a_later_request_tells_of_the_unknown_outcome(runtime, unknown, settle, said):
    settle(runtime, unknown)
    asked = runtime.call("send")
    assert (asked.data["already_ran"], said in asked.reason) == (unknown, True)


def test_an_effect_that_cannot_be_recorded_says_that_it_ran(runtime, monkeypatch):
    def fail(*args):
        raise OSError(28, "No space left on device")

    drop_in('@tool(effect="external")\ndef send(): mark("sent")')
    runtime.approve(runtime.call("send").id)
    with monkeypatch.context() as patched:
        patched.setattr(OpenTurn, "record", fail)
        lost = runtime.call("send")
    assert lost.reason.startswith("send ran, with the result success")
    assert lost.instruction.startswith("Do not repeat")
    wait_for(lambda: runtime.queue().data["decisions"] == {"outcome": 1})


@pytest.mark.parametrize("by_worker", [True, False])
def test_a_killed_local_tool_waits_and_its_old_bytes_come_back(runtime, cli, by_worker):
    drop_in("""
        @tool(effect="local")
        def rewrite(path: Path):
            old = path.read_text()
            path.write_text("")
            mark("emptied")
            while not Path("second-time").exists():
                time.sleep(0.01)
            path.write_text(old + " and more")
    """)
    write("a.txt", "precious")
    args = {"path": "a.txt"}
    if by_worker:
        runtime.call("rewrite", args, enqueue=True)
    command = ("work", "--drain") if by_worker else ("call", "rewrite", "--args", args)
    victim = cli.start(*command)
    wait_for(effects)
    victim.kill()
    victim.communicate()
    wait_for(lambda: runtime.queue().data["waiting"])
    write("second-time", "")
    assert runtime.work(drain=True).data["turns"] == 0
    asked = runtime.call("rewrite", args)
    assert (asked.decision, asked.changed) == ("outcome", ["a.txt: modified"])
    assert f"segue undo {asked.id}" in asked.instruction
    assert runtime.undo(asked.id).exit_code == runtime.approve(asked.id).exit_code == 0
    assert runtime.work(drain=True).exit_code == 0
    assert Path("a.txt").read_text() == "precious and more"


def test_an_idempotent_local_tool_runs_again_and_its_old_bytes_are_kept(runtime, monkeypatch):
    drop_in('@tool(effect="local", idempotent=True)\ndef fill(path: Path): path.write_text("new")')
    write("a.txt", "old")
    runtime.call("fill", {"path": "a.txt"}, enqueue=True)
    interrupt(monkeypatch, lambda: runtime.work(drain=True))
    wait_for(lambda: runtime.queue().data["ready"])
    assert runtime.work(drain=True).data == {"turns": 1, "failed": 0, "waiting": 0, "ready": 0}
    runtime.undo(runtime.log().data["turns"][1]["id"])
    assert Path("a.txt").read_text() == "old"


def test_a_repeated_local_call_leaves_one_review(runtime):
    drop_in("""
        @tool(effect="local")
        def tidy(): return Contract(result="partial", next="review", reason="Have a look.")
    """)
    runtime.call("tidy")
    last = runtime.call("tidy")
    assert [item["id"] for item in runtime.queue().data["items"]] == [last.id]


def test_a_drain_fails_if_a_run_failed_but_not_if_a_retry_mended_it(runtime):
    drop_in("""
        @tool(effect="none")
        def broken(): raise ValueError("no")

        @tool(effect="none")
        def flaky():
            if not Path("tried").exists():
                Path("tried").touch()
                return Contract(result="failed", next="retry", reason="Busy.")
    """)
    write("segue.toml", "tools.flaky.backoff = 0")
    runtime.call("flaky", enqueue=True)
    assert runtime.work(drain=True).exit_code == 0
    runtime.call("broken", enqueue=True)
    drained = runtime.work(drain=True)
    assert (drained.exit_code, "why broken ended" in drained.instruction) == (2, True)


@pytest.mark.parametrize("lost", [".segue", ".segue/ledger.sqlite3*"])
def test_a_worker_follows_a_deleted_ledger(project, lost):
    done, paused, deleted = threading.Event(), threading.Event(), threading.Event()

    @tool(effect="none")
    def ping(last: bool):
        if last:
            done.set()

    def pause(contract):
        paused.set()
        deleted.wait()

    with Runtime(tools=[ping]) as worker:
        worker.call("ping", {"last": False}, enqueue=True)
        thread = threading.Thread(target=worker.work, kwargs={"on_turn": pause})
        thread.start()
        try:
            assert paused.wait(60)
            for path in project.glob(lost):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            with Runtime(tools=[ping]) as other:
                other.call("ping", {"last": True}, enqueue=True)
            deleted.set()
            assert done.wait(60)
        finally:
            deleted.set()
            worker.stop()
            thread.join()


def test_a_killed_tool_is_noticed_though_its_pool_lives_on(runtime, cli):
    drop_in("""
        import multiprocessing

        def linger():
            mark("child")
            while not Path("finish").exists():
                time.sleep(0.05)

        @tool(effect="external")
        def send():
            child = multiprocessing.get_context("fork").Process(target=linger)
            child.start()
            child.join()
    """)
    runtime.approve(runtime.call("send").id)
    victim = cli.start("work", "--drain")
    try:
        wait_for(effects)
        victim.kill()
        victim.wait()
        wait_for(lambda: runtime.queue().data["decisions"] == {"outcome": 1}, 20)
    finally:
        write("finish", "")
        victim.communicate()


def test_an_interrupted_edit_does_not_send_its_flow_back(runtime, monkeypatch):
    drop_in("""
        @tool(effect="local")
        def greet(path: Path):
            path.write_text(path.read_text() + " hello")
            return Contract(result="partial", next="review", reason="Have a look.")

        @tool(effect="local")
        def shout(path: Path): path.write_text(path.read_text().upper())
    """)
    write("segue.toml", 'flows.both = ["greet", "shout"]')
    write("a.txt", "oh")
    runtime.approve(runtime.run("both", {"path": "a.txt"}).id)
    interrupt(monkeypatch, lambda: runtime.work(drain=True))
    wait_for(lambda: runtime.queue().data["waiting"])
    runtime.approve(runtime.queue().data["items"][0]["id"])
    assert runtime.work(drain=True).exit_code == 0
    assert Path("a.txt").read_text() == "OH HELLO"
