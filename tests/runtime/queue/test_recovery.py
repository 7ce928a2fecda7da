"""What becomes of a turn whose process dies, or is taken for dead and then finishes."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from segue import Contract, Runtime, tool
from tests.support import effects, write

MEANWHILE = []
"""What the next tools to run do in mid-turn, one function each."""


def mark(line):
    with Path("effects.log").open("a") as log:
        print(line, file=log)
    return MEANWHILE.pop(0)() if MEANWHILE else None


@tool(effect="external")
def pay():
    return mark("paid")


@tool(effect="external", idempotent=True)
def sync():
    return mark("synced")


@tool(effect="none")
def think():
    return mark("thought")


@tool(effect="none")
def close():
    return mark("closed")


def opened():
    return Runtime(tools=[pay, sync, think, close])


@pytest.fixture
def runtime(project):
    write(
        "segue.toml", "".join(f'flows.{x} = ["{x}", "close"]\n' for x in ("pay", "sync", "think"))
    )
    MEANWHILE.clear()
    with opened() as ours:
        yield ours


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def killed_in(runtime, action=lambda other: other.work(drain=True)):
    """Do `action` in a child process, which dies in the first tool that it runs."""
    runtime.close()  # An SQLite connection must not cross a fork.
    if (child := os.fork()) == 0:
        try:
            MEANWHILE[:] = [die]
            action(opened())
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


def items(runtime):
    return runtime.queue().data["items"]


def test_an_interrupted_effect_waits_for_a_person_in_its_own_run(runtime):
    asked = runtime.run("pay")
    runtime.approve(asked.id)
    killed_in(runtime)
    (item,) = items(runtime)
    assert (item["state"], item["decision"]) == ("waiting", "outcome")
    question = runtime.run("pay")
    assert (question.id, question.unverified) == (
        item["id"],
        ["whether the effect of pay happened"],
    )
    assert "pay died" in question.reason
    assert f"segue answer {question.id}" in question.instruction
    runtime.answer(question.id, {"happened": True})
    assert (runtime.work(drain=True).exit_code, effects()) == (0, ["paid", "closed"])


def test_an_idempotent_effect_is_run_again_after_each_crash(runtime):
    runtime.approve(runtime.run("sync").id)
    for _ in range(3):
        killed_in(runtime)
    assert (runtime.work(drain=True).exit_code, effects()) == (0, ["synced"] * 4 + ["closed"])


def test_an_idempotent_effect_whose_tool_is_gone_waits_for_a_person(runtime):
    runtime.approve(runtime.run("sync").id)
    killed_in(runtime)
    with Runtime() as without_tools:
        assert [item["decision"] for item in items(without_tools)] == ["outcome"]


@pytest.mark.parametrize(("flow", "left"), [("think", []), ("sync", ["outcome"])])
def test_the_twentieth_crash_is_the_last(runtime, flow, left):
    runtime.approve(runtime.run(flow, enqueue=flow == "think").id)
    for _ in range(20):
        killed_in(runtime)
    assert [item["decision"] for item in items(runtime)] == left
    last = runtime.log().data["turns"][0]
    assert left or (last["result"], last["next"], last["tool"]) == ("failed", "stop", "think")


def test_a_live_process_is_left_to_finish(runtime):
    seen = []

    def look():
        with opened() as other:
            seen.extend(item["state"] for item in items(other))

    runtime.approve(runtime.run("pay").id)
    MEANWHILE.append(look)
    runtime.work(drain=True)
    assert seen == ["running"]


@pytest.mark.parametrize("enqueue", [False, True])
def test_an_interrupted_write_records_just_the_files_that_changed(runtime, enqueue):
    names = ["a.md", "b.md"]
    for name in names:
        write(name, "Voce nao viu.\n")
    runtime.call("audit", {"paths": names, "check": True})  # The child then starts warm.

    def audit(other):
        syncs = iter([lambda descriptor: None, die])
        os.fsync = lambda descriptor: next(syncs)(descriptor)
        other.call("audit", {"paths": names}, enqueue=enqueue)
        other.work(drain=True)

    killed_in(runtime, audit)
    cut = runtime.show(runtime.log().data["turns"][0]["id"]).data["contract"]
    written = [name for name in names if "Você" in Path(name).read_text()]
    assert (cut["result"], cut["next"]) == ("partial", "stop")
    assert cut["changed"] == [f"{name}: modified" for name in written]
    assert f"segue undo {cut['id']}" in cut["instruction"]
    assert list(Path().glob(".segue-*.tmp")) == []
    assert sum(item["state"] == "ready" for item in items(runtime)) == enqueue
    runtime.undo(cut["id"])
    assert {Path(name).read_text() for name in names} == {"Voce nao viu.\n"}


def taken_for_dead(then=lambda other, id: None, returning=None):
    """Have the next tool lose its claim in mid-turn, while another process does `then`."""

    def lose_claim():
        shutil.rmtree(".segue/owners")
        with opened() as other:
            then(other, items(other)[0]["id"])
        return returning

    MEANWHILE.append(lose_claim)


def approve_and_drain(other, id):
    other.approve(id)
    other.work(drain=True)


@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [
        (lambda other, id: None, ["paid", "closed"]),
        (lambda other, id: other.approve(id), ["paid", "closed"]),
        (lambda other, id: other.answer(id, {"happened": True}), ["paid", "closed"]),
        (approve_and_drain, ["paid", "paid", "closed"]),
        (lambda other, id: other.deny(id), ["paid"]),
    ],
    ids=["nothing", "approved again", "confirmed", "run again", "denied"],
)
def test_a_late_result_takes_the_run_on_unless_others_have(runtime, meanwhile, expected):
    runtime.approve(runtime.run("pay").id)
    taken_for_dead(meanwhile)
    runtime.work(drain=True)
    assert (effects(), items(runtime)) == (expected, [])


def test_a_late_result_is_recorded_as_the_answer_to_the_question(runtime):
    runtime.approve((asked := runtime.run("pay")).id)
    questions = []
    taken_for_dead(lambda other, id: questions.append(id))
    runtime.work(drain=True)
    turns = runtime.log(run=asked.id).data["turns"]
    (closing,) = (runtime.show(each["id"]).data for each in turns if each["tool"] == "withdraw")
    assert closing["arguments"] == {"turn": questions[0]}
    assert f"turn {questions[0]} no longer waits" in closing["contract"]["changed"][0]
    assert "settled" in runtime.show(questions[0]).summary


FAILED = Contract(result="failed", next="stop", reason="Lost its connection.")


@pytest.mark.parametrize(
    ("flow", "meanwhile", "result", "expected"),
    [
        ("think", lambda other, id: None, None, ["thought", "closed"]),
        ("think", lambda other, id: None, FAILED, ["thought", "thought", "closed"]),
        ("think", lambda other, id: other.work(drain=True), None, ["thought", "thought", "closed"]),
        ("think", lambda other, id: other.deny(id), None, ["thought"]),
        ("sync", lambda other, id: None, None, ["synced", "closed"]),
        ("sync", lambda other, id: None, FAILED, ["synced"]),
    ],
)
def test_a_late_result_takes_back_a_step_that_was_queued_again(
    runtime, flow, meanwhile, result, expected
):
    runtime.approve(runtime.run(flow, enqueue=flow == "think").id)
    taken_for_dead(meanwhile, result)
    runtime.work(drain=True)
    assert (effects(), items(runtime)) == (expected, [])


@pytest.mark.parametrize(("name", "approved"), [("think", False), ("sync", True)])
def test_a_late_result_of_a_direct_call_is_not_run_again(runtime, name, approved):
    asked = runtime.call(name, enqueue=not approved)
    if approved:
        runtime.approve(asked.id)
    taken_for_dead()
    runtime.call(name) if approved else runtime.work(drain=True)
    assert (len(effects()), items(runtime)) == (1, [])


@tool(effect="external")
def sign(path: Path):
    path.write_text("signed")


@pytest.mark.parametrize("writer", ["decide", "sign"])
def test_no_staged_file_outlives_a_crash(runtime, writer):
    write("a.md", "Ela teve a idéia.\n")
    audited = runtime.call("audit", {"paths": ["a.md"]})

    def die_in_writing(_):
        os.fsync, other = die, Runtime(tools=[sign])
        if writer == "decide":
            other.call("decide", {"turn": audited.id, "choices": {"r1": "idéia"}})
        other.approve(other.call("sign", {"path": "a.md"}).id)
        other.work(drain=True)

    killed_in(runtime, die_in_writing)
    assert list(Path().rglob(".segue-*.tmp"))
    runtime.queue()
    assert list(Path().rglob(".segue-*.tmp")) == []
