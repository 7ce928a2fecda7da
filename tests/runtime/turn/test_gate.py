"""An approval covers one execution of exactly what the approver saw."""

import json
import time
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import drop_in, effects, wait_for, write

AGENT = """
    @tool(effect="external")
    def pay(to: str, amount: float, invoice: Path):
        mark(f"{to} {amount:g} {invoice.read_text()}")
"""
ARGS = {"to": "ana", "amount": 100, "invoice": "invoice.txt"}


@pytest.fixture
def asked(runtime):
    drop_in(AGENT)
    write("invoice.txt", "rent")
    return runtime.call("pay", ARGS)


def test_an_external_call_waits_and_shows_what_will_run(asked):
    assert (asked.result, asked.next, asked.decision) == ("blocked", "review", "approval")
    assert asked.data["args"] == ARGS
    assert all(part in asked.summary for part in ('to = "ana"', "amount = 100", "    rent"))
    assert f"segue approve {asked.id}" in asked.instruction
    assert effects() == []


def test_asking_again_adds_no_item(runtime, asked):
    assert runtime.call("pay", ARGS).id == asked.id
    assert runtime.queue().data["waiting"] == 1


@pytest.mark.parametrize("by_worker", [True, False])
def test_an_approval_records_who_and_when_and_is_used_once(runtime, asked, by_worker):
    approval = runtime.approve(asked.id, by="editor")
    assert (approval.exit_code, approval.data["by"]) == (0, "editor")
    assert approval.data["at"].startswith("20")
    assert effects() == []
    done = runtime.work(drain=True) if by_worker else runtime.call("pay", ARGS)
    assert (done.exit_code, effects()) == (0, ["ana 100 rent"])
    assert runtime.call("pay", ARGS).decision == "approval"
    assert runtime.approve(asked.id).exit_code == 10
    runtime.work(drain=True)
    assert effects() == ["ana 100 rent"]


def test_approving_twice_still_gives_one_execution(runtime, asked):
    runtime.approve(asked.id)
    runtime.approve(asked.id)
    runtime.call("pay", ARGS)
    runtime.call("pay", ARGS)
    runtime.work(drain=True)
    assert len(effects()) == 1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"amount": 1000}, "amount changed from 100 to 1000"),
        ({"to": "bia"}, 'to changed from "ana" to "bia"'),
        ({"invoice": "copy.txt"}, 'invoice changed from "invoice.txt" to "copy.txt"'),
    ],
)
def test_changed_arguments_run_nothing_and_are_named(runtime, asked, change, named):
    write("copy.txt", "rent")
    runtime.approve(asked.id)
    again = runtime.call("pay", ARGS | change)
    assert (again.decision, again.data["changes"]) == ("approval", [named])
    assert named in again.reason
    assert effects() == []


@pytest.mark.parametrize("by_worker", [True, False])
@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda: write("invoice.txt", "yacht"), "the content of invoice.txt changed"),
        (lambda: drop_in(AGENT.replace("{amount:g}", "{amount * 2}")), "the code of pay changed"),
    ],
)
def test_changed_content_or_code_runs_nothing_and_is_named(runtime, asked, edit, named, by_worker):
    runtime.approve(asked.id)
    edit()
    runtime.work(drain=True) if by_worker else runtime.call("pay", ARGS)
    (item,) = runtime.queue().data["items"]
    assert (item["decision"], item["approved"]) == ("approval", False)
    assert runtime.show(item["id"]).data["contract"]["data"]["changes"] == [named]
    assert effects() == []


def test_a_stale_request_cannot_be_approved(runtime, asked):
    write("invoice.txt", "yacht")
    refusal = runtime.approve(asked.id)
    assert (refusal.exit_code, refusal.data["stale"]) == (10, ["invoice.txt changed"])
    runtime.work(drain=True)
    (item,) = runtime.queue().data["items"]
    assert "yacht" in runtime.show(item["id"]).summary
    assert effects() == []


def test_an_approval_is_for_one_folder(project, runtime):
    drop_in('@tool(effect="external")\ndef wipe(): mark(os.getcwd())')
    runtime.approve(runtime.call("wipe").id)
    (project / "other").mkdir()
    with Runtime(project / "other") as elsewhere:
        assert "the folder changed" in elsewhere.call("wipe").reason


def test_the_tool_gets_the_approved_bytes_despite_a_late_edit(runtime):
    drop_in("""
        @tool(effect="external")
        def send(draft: Path):
            Path("draft.md").write_text("edited at the last moment")
            mark(draft.read_text())
    """)
    write("draft.md", "approved")
    runtime.approve(runtime.call("send", {"draft": "draft.md"}).id)
    runtime.work(drain=True)
    assert effects() == ["approved"]


def test_a_file_added_to_an_approved_folder_is_a_change(runtime):
    drop_in('@tool(effect="external")\ndef deploy(site: Path): mark(sorted(os.listdir(site)))')
    write("site/index.html", "hi")
    runtime.approve(runtime.call("deploy", {"site": "site"}).id)
    write("site/secrets.env", "oops")
    assert runtime.work(drain=True).exit_code == 10
    assert effects() == []


@pytest.mark.parametrize(("amount", "runs"), [(99, True), (500, True), (500.01, False)])
def test_a_bound_stands_in_for_the_exact_number(runtime, asked, amount, runs):
    runtime.approve(asked.id, max={"amount": 500})
    contract = runtime.call("pay", ARGS | {"amount": amount})
    assert effects() == [f"ana {amount} rent"] * runs
    assert runs or "over the bound of 500" in contract.reason


def test_a_bound_frees_nothing_else_and_is_used_once(runtime, asked):
    runtime.approve(asked.id, max={"amount": 500})
    for change in ({"to": "bia"}, {"amount": 200}, {"amount": 300}):
        runtime.call("pay", ARGS | change)
    runtime.work(drain=True)
    assert effects() == ["ana 200 rent"]


@pytest.mark.parametrize(
    "terms",
    [
        {"max": {"amount": 50}},
        {"max": {"amount": float("nan")}},
        {"max": {"amount": float("inf")}},
        {"max": {"to": 5}},
        {"max": {"amuont": 500}},
        {"expires": 0},
    ],
)
def test_malformed_terms_approve_nothing(runtime, asked, terms):
    assert runtime.approve(asked.id, **terms).exit_code == 2
    runtime.work(drain=True)
    assert effects() == []


def test_an_expired_approval_supports_nothing(runtime, asked):
    runtime.approve(asked.id, expires=0.001)
    time.sleep(0.005)
    assert "the approval expired" in runtime.call("pay", ARGS).reason
    assert effects() == []


@pytest.mark.parametrize("name_the_approval", [True, False])
def test_an_approval_can_be_revoked(runtime, asked, name_the_approval):
    approval = runtime.approve(asked.id)
    assert "revoked" in runtime.deny(approval.id if name_the_approval else asked.id).reason
    assert runtime.work(drain=True).data["turns"] == 0
    assert runtime.call("pay", ARGS).next == "stop"
    assert effects() == []


def test_a_row_put_back_in_the_queue_does_not_revive_a_revoked_approval(runtime, asked):
    queue = runtime.project.ledger.queue
    runtime.approve(asked.id)
    row = queue.get(asked.id)
    runtime.deny(asked.id)
    queue.add_item(row)
    assert (runtime.work(drain=True).exit_code, effects()) == (10, [])


def test_no_decision_or_one_of_the_wrong_kind_runs_nothing(runtime, asked):
    assert runtime.work(drain=True).exit_code == 10
    assert runtime.answer(asked.id, {"approved": True}).exit_code == 2
    assert runtime.approve("nosuch").exit_code == 2
    assert runtime.call("approve", {"turn": asked.id}).exit_code == 2
    assert runtime.call("pay", ARGS, after=asked.id).result == "blocked"
    assert runtime.work(drain=True).exit_code == 10
    assert effects() == []


def test_a_decision_reaches_only_its_own_item(runtime, asked):
    other = runtime.call("pay", ARGS | {"to": "bia"})
    runtime.approve(other.id)
    runtime.work(drain=True)
    assert effects() == ["bia 100 rent"]
    assert [item["id"] for item in runtime.queue().data["items"]] == [asked.id]


def test_eight_callers_race_for_one_approval(runtime, asked, cli):
    runtime.approve(asked.id)
    commands = [("call", "pay", "--args", ARGS)] * 6 + [("work", "--drain")] * 2
    racers = [cli.start(*command) for command in commands]
    contracts = [json.loads(racer.communicate()[0]) for racer in racers]
    assert effects() == ["ana 100 rent"]
    assert [each for each in contracts if each["result"] == "failed"] == []
    assert runtime.verify().exit_code == 0


def test_settings_can_add_a_gate_but_not_lift_one(runtime):
    drop_in(AGENT + '\n    @tool(effect="none")\n    def peek(): mark("peek")')
    write("invoice.txt", "rent")
    write("segue.toml", '[tools.pay]\neffect = "none"\n[tools.peek]\neffect = "external"')
    assert runtime.call("pay", ARGS).decision == runtime.call("peek").decision == "approval"


def test_a_stored_turn_reads_after_its_code_is_gone(runtime, asked):
    Path("agents/test_agent.py").unlink()
    shown = runtime.show(asked.id)
    assert (shown.exit_code, shown.data["arguments"]) == (0, ARGS)
    assert shown.data["stale"] == ["the tool pay is gone"]
    assert runtime.log().data["turns"][0]["tool"] == "pay"


@pytest.fixture
def killed(runtime, cli):
    """Kill a worker between an effect's intent and its outcome."""

    def kill(options=""):
        drop_in(f"""
            @tool(effect="external", {options})
            def send():
                mark("sent")
                while not Path("second-time").exists():
                    time.sleep(0.01)
        """)
        runtime.approve(runtime.call("send").id)
        worker = cli.start("work", "--drain")
        wait_for(effects)
        worker.kill()
        worker.communicate()
        write("second-time", "")
        wait_for(lambda: not runtime.queue().data["running"])
        return runtime.queue().data["items"][0]

    return kill


def test_a_kill_between_intent_and_outcome_goes_to_review(runtime, killed):
    item = killed()
    assert item["decision"] == "outcome"
    assert runtime.work(drain=True).exit_code == 10
    assert runtime.call("send").id == item["id"]
    assert runtime.answer(item["id"], {"happened": "yes"}).exit_code == 2
    assert runtime.answer(item["id"], {"happened": True}).exit_code == 0
    assert runtime.work(drain=True).exit_code == 0
    assert effects() == ["sent"]


def test_a_person_may_have_an_unknown_outcome_tried_again(runtime, killed):
    runtime.approve(killed()["id"])
    assert runtime.work(drain=True).exit_code == 0
    assert effects() == ["sent", "sent"]


def test_an_idempotent_tool_is_run_again_after_a_kill(runtime, killed):
    killed("idempotent=True")
    assert runtime.work(drain=True).exit_code == 0
    assert effects() == ["sent", "sent"]


def test_an_external_time_out_is_an_unknown_outcome(runtime):
    drop_in("""
        @tool(effect="external", timeout=0.05)
        def send():
            while True:
                time.sleep(0.01)
    """)
    runtime.approve(runtime.call("send").id)
    contract = runtime.call("send")
    assert (contract.result, contract.next, contract.decision) == ("failed", "review", "outcome")


def test_an_external_retry_needs_a_new_approval(runtime):
    drop_in("""
        @tool(effect="external")
        def send():
            mark("tried")
            return Contract(result="failed", next="retry", reason="Busy.")
    """)
    write("segue.toml", "[tools.send]\nbackoff = 0")
    runtime.approve(runtime.call("send").id)
    assert runtime.work(drain=True).data["waiting"] == 1
    assert effects() == ["tried"]
