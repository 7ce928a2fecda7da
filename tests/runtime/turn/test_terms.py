"""An approval with corrected arguments, or with a bound on a nested field."""

from pathlib import Path

import pytest

from segue import Runtime, Secret, tool
from tests.support import drop_in, effects, git, write

ARGS = {"to": "ana", "order": {"amount": 10, "items": [{"price": 1}]}, "note": "a.txt"}


@pytest.fixture(autouse=True)
def agent(project):
    drop_in("""
        @tool(effect="external")
        def pay(to: str, order: dict, note: Path, token: Secret | None = None):
            mark(f"{to} {order['amount']} {note.read_text()}")
    """)
    write("a.txt", "first")
    write("b.txt", "second")
    write("segue.toml", 'flows.bill = ["pay"]')


@pytest.mark.parametrize("how", ["call", "run", "worker", "corrected call"])
def test_the_corrected_call_runs_once_and_says_so(runtime, how):
    ask = {"run": lambda: runtime.run("bill", ARGS)}.get(how, lambda: runtime.call("pay", ARGS))
    approval = runtime.approve(ask().id, by="editor", args={"to": "bia"})
    assert 'to changed from "ana" to "bia"' in approval.reason
    taken = []
    if how == "worker":
        runtime.work(drain=True, on_turn=taken.append)
    else:
        taken.append(runtime.call("pay", ARGS | {"to": "bia"}) if "corr" in how else ask())
    assert 'as editor corrected it: to changed from "ana" to "bia"' in taken[0].reason
    assert ask().data["already_ran"] == taken[0].id
    assert effects() == ["bia 10 first"]


def test_the_uncorrected_call_is_not_approved(runtime):
    runtime.approve(runtime.run("bill", ARGS).id, args={"to": "bia"}, max={"order.amount": 50})
    assert (runtime.call("pay", ARGS).decision, effects()) == ("approval", [])


def test_approving_again_drops_the_correction(runtime):
    asked = runtime.call("pay", ARGS)
    runtime.approve(asked.id, args={"to": "bia"})
    runtime.approve(asked.id)
    runtime.work(drain=True)
    assert effects() == ["ana 10 first"]


@pytest.mark.parametrize("edited", [True, False])
def test_a_corrected_path_is_approved_with_its_content(runtime, edited):
    runtime.approve(runtime.call("pay", ARGS).id, args={"note": "b.txt"})
    if edited:
        write("b.txt", "late")
    runtime.work(drain=True)
    assert effects() == ([] if edited else ["ana 10 second"])


@pytest.mark.parametrize("args", [{"to": 5}, {"too": "bia"}, {"token": "hunter2"}])
def test_a_bad_correction_approves_nothing(runtime, args):
    refusal = runtime.approve(runtime.call("pay", ARGS).id, args=args)
    assert (refusal.exit_code, "hunter2" in refusal.reason) == (2, False)
    assert runtime.work(drain=True).data["turns"] == 0


def test_a_programs_tool_is_corrected_from_another_process(project):
    @tool(effect="external")
    def order(count: int, note: Path, token: Secret | None = None):
        return count

    args = {"count": 500, "note": "a.txt"}
    with Runtime(tools=[order]) as program, Runtime() as approver:
        asked = program.call("order", args).id
        for bad in ({"count": "5"}, {"note": "b.txt"}, {"token": "hunter2"}, {"cuont": 5}):
            assert approver.approve(asked, args=bad).exit_code == 2
        assert approver.approve(asked, args={"count": 5}).exit_code == 0
        assert program.call("order", args).data == {"value": 5}


@pytest.mark.parametrize(
    ("order", "runs"),
    [
        ({"amount": 50, "items": [{"price": 2}]}, True),
        ({"amount": 50.01, "items": [{"price": 1}]}, False),
        ({"amount": 10, "items": [{"price": 3}]}, False),
        ({"amount": None, "items": [{"price": 1}]}, False),
        ({"amount": 10, "items": [{"price": 1}, {"price": 1}]}, False),
        ({"amount": 10, "items": [{"price": 1}], "tip": 9}, False),
        ({"items": [{"price": 1}]}, False),
    ],
)
def test_a_bound_reaches_a_nested_field_and_frees_nothing_else(runtime, order, runs):
    bounds = {"order.amount": 50, "order.items.0.price": 2}
    assert runtime.approve(runtime.call("pay", ARGS).id, max=bounds).exit_code == 0
    runtime.call("pay", ARGS | {"order": order})
    assert len(effects()) == runs


def test_a_bound_is_shown_exactly(runtime):
    approval = runtime.approve(runtime.call("pay", ARGS).id, max={"order.amount": 1234567.95})
    assert "order.amount at most 1234567.95" in approval.reason
    over = runtime.call("pay", ARGS | {"order": ARGS["order"] | {"amount": 1234568}})
    assert "over the bound of 1234567.95" in over.reason


def test_a_correction_goes_through_the_tools_own_preparation(runtime):
    git("init", "--quiet", "--bare", "site.git")
    git("init", "--quiet", "--bare", "other.git")
    write("post.md", "Nada de novo.\n")
    args = {"path": "post.md", "remote": "site.git"}
    runtime.approve(runtime.run("article", args).id, args={"remote": "other.git"})
    assert runtime.run("article", args).exit_code == 0
    assert (git("branch", cwd="site.git"), bool(git("branch", cwd="other.git"))) == ("", True)
