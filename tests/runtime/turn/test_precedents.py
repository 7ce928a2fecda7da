"""A repeated call hears what became of it before: a denial, an earlier run, a standing request."""

import shutil
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import drop_in, effects, write

AGENT = """
    @tool(effect="external")
    def pay(to: str, amount: float, invoice: Path | None = None):
        mark(f"{to} {amount:g}")

    @tool(effect="none")
    def look(invoice: Path | None = None): pass

    @tool(effect="none")
    def doubt(invoice: Path):
        return Contract(result="partial", next="review", reason="It looks odd.")
"""
PLAIN = {"to": "ana", "amount": 100}
ARGS = PLAIN | {"invoice": "invoice.txt"}


@pytest.fixture(autouse=True)
def agent(project):
    drop_in(AGENT)
    write("invoice.txt", "rent")
    write("segue.toml", 'flows.bill = ["look", "pay"]')


@pytest.fixture(params=["call", "run"])
def ask(request, runtime):
    name = {"call": "pay", "run": "bill"}[request.param]
    return lambda args=ARGS, **options: getattr(runtime, request.param)(name, args, **options)


def test_a_denial_answers_every_repeat(runtime, ask):
    denial = runtime.deny(ask().id, by="editor", reason="wrong recipient")
    for repeat in (ask(), ask(), runtime.call("pay", ARGS)):
        assert (repeat.result, repeat.next, repeat.decision) == ("blocked", "stop", None)
        assert repeat.data == {"denied": denial.id, "by": "editor", "reason": "wrong recipient"}
        assert "editor denied" in repeat.reason
        assert "wrong recipient" in repeat.reason
        assert "wrong recipient" not in repeat.instruction
    ask(enqueue=True)
    assert runtime.work(drain=True).exit_code == 10
    assert (runtime.queue().data["items"], effects()) == ([], [])


@pytest.mark.parametrize("how", ["again", "arguments", "content"])
def test_asking_anew_shows_the_denial(runtime, ask, how):
    denial = runtime.deny(ask().id, reason="wrong recipient")
    if how == "content":
        write("invoice.txt", "yacht")
    args = ARGS | {"to": "bia"} if how == "arguments" else ARGS
    anew = ask(args, again=how == "again")
    assert (anew.decision, anew.data["denied"]) == ("approval", denial.id)
    assert "wrong recipient" in anew.reason
    assert ask(args).id == anew.id
    runtime.approve(anew.id)
    assert ask(args).exit_code == 0
    assert ask(args).data["denied"] is None


def test_asking_anew_can_be_denied_again(runtime, ask):
    runtime.deny(ask().id, reason="no")
    runtime.deny(ask(again=True).id, reason="still no")
    assert ask().data["reason"] == "still no"


def test_a_denial_outlasts_a_request_for_something_else(runtime):
    runtime.deny(runtime.call("pay", ARGS).id)
    runtime.approve(runtime.call("pay", ARGS | {"to": "bia"}).id)
    assert runtime.call("pay", ARGS).next == "stop"


@pytest.mark.parametrize("call", [("pay", {"to": "ana"}), ("doubt", {"invoice": "invoice.txt"})])
def test_a_denied_input_or_review_is_not_asked_again(runtime, call):
    runtime.deny(runtime.call(*call).id, reason="leave it")
    assert runtime.call(*call).data["reason"] == "leave it"
    assert runtime.queue().data["items"] == []


def test_a_denial_on_the_command_line(cli):
    cli("deny", cli("call", "pay", "--args", ARGS)["id"], "--reason", "wrong recipient")
    assert "wrong recipient" in cli("call", "pay", "--args", ARGS, exit=10)["reason"]
    assert cli("call", "pay", "--args", ARGS, "--again")["decision"] == "approval"


def test_an_input_request_keeps_its_id(runtime):
    asked = runtime.call("pay", {"to": "ana"})
    assert runtime.call("pay", {"to": "ana"}).id == asked.id
    assert runtime.answer(asked.id, {"amount": 5}).exit_code == 0


@pytest.mark.parametrize("by_worker", [True, False])
def test_a_request_names_the_one_that_it_replaced(runtime, ask, by_worker):
    old = ask()
    write("invoice.txt", "yacht")
    runtime.work(drain=True) if by_worker else ask()
    (item,) = runtime.queue().data["items"]
    assert runtime.show(item["id"]).data["contract"]["data"]["replaces"] == old.id
    assert runtime.show(old.id).data["replaced_by"] == item["id"]
    refusal = runtime.deny(old.id)
    assert (refusal.exit_code, item["id"] in refusal.reason) == (10, True)
    assert runtime.queue().data["items"] == [item]


def test_a_request_says_first_that_the_call_already_ran(runtime, ask):
    runtime.approve(ask().id)
    ran = ask()
    for number in range(6):
        runtime.approve(runtime.call("pay", {"to": "rui", "amount": number}).id)
    drop_in(AGENT + "    # edited")
    again = ask()
    assert again.data["already_ran"] == ran.id
    assert again.reason.startswith("This very call already ran at 20")
    assert "with the result success" in again.reason
    write("invoice.txt", "water")
    assert ask().data["already_ran"] is None


def test_a_run_that_a_ledger_of_version_1_holds_is_found(runtime):
    runtime.approve(runtime.call("pay", ARGS).id)
    ran = runtime.call("pay", ARGS)
    runtime.project.ledger.database.execute("DELETE FROM notes WHERE key LIKE ?", "ran:%")
    assert runtime.call("pay", ARGS).data["already_ran"] == ran.id


@pytest.mark.parametrize("used", [True, False])
def test_an_unrelated_approval_is_not_shown_as_the_last(runtime, used):
    runtime.approve(runtime.call("pay", PLAIN).id)
    if used:
        runtime.work(drain=True)
    other = runtime.call("pay", {"to": "ana" if used else "bia", "amount": 7})
    assert (other.data["last_approved"], other.data["changes"]) == (None, [])


def test_an_approval_and_a_denial_are_for_one_caller(runtime, ask):
    ana, rui = ask(caller="ana"), ask(caller="rui")
    assert ana.id != rui.id
    assert 'for "ana"' in ana.summary
    runtime.approve(ana.id, max={"amount": 500})
    assert ask(caller="rui").id == rui.id
    for other in (runtime.call("pay", ARGS), runtime.call("pay", ARGS, caller="eva")):
        assert (other.decision, other.data["last_approved"]) == ("approval", None)
    runtime.deny(rui.id)
    assert effects() == []
    with Runtime(caller="ana") as hers:
        assert hers.call("pay", ARGS).exit_code == 0
    assert ask(caller="rui").next == "stop"
    third = ask(caller="leo")
    assert (third.data["denied"], third.data["already_ran"]) == (None, None)


@pytest.mark.parametrize("name", ["a\nb", "\x1b[2J", " ", "a\u202eb", "x" * 201])
def test_a_name_is_one_printable_line(runtime, name):
    assert runtime.call("pay", ARGS, caller=name).exit_code == 2
    asked = runtime.call("pay", ARGS).id
    assert runtime.approve(asked, by=name).exit_code == runtime.deny(asked, by=name).exit_code == 2


def test_a_copy_does_not_share_an_approval_and_a_move_keeps_it(project, tmp_path, monkeypatch):
    with Runtime() as runtime:
        runtime.approve(runtime.call("pay", ARGS).id)
    copy = shutil.copytree(project, tmp_path / "copy")
    moved = project.rename(tmp_path / "moved")
    monkeypatch.chdir(moved)
    with Runtime(copy) as runtime:
        assert runtime.work(drain=True).exit_code == 10
        anew = runtime.call("pay", ARGS)
        assert "the project was copied" in anew.reason
        assert not Path(copy, "effects.log").exists()
        runtime.approve(anew.id)
        assert runtime.work(drain=True).exit_code == 0
    with Runtime(moved) as runtime:
        assert (runtime.work(drain=True).exit_code, effects()) == (0, ["ana 100"])
