"""Each adapter, with the real framework. Every story ends with one effect or none."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from segue import Runtime
from segue.contract import SegueError
from segue.ledger.database import LedgerError
from tests.adapters.agents_under_test import FRAMEWORKS
from tests.checkers.support import stored
from tests.support import ROOT, effects, write

pytestmark = pytest.mark.filterwarnings("error:.*skips Segue's gate")

SHOP = '''
    from pathlib import Path

    from pydantic import BaseModel, Field

    import segue


    class Payment(BaseModel):
        to: str
        amount: int = Field(gt=0)


    def mark(line):
        with open("effects.log", "a") as log:
            log.write(f"{line}\\n")


    def pay(payment: Payment, memo: str = "", extra: object = None) -> str:
        """Pay somebody."""
        mark(f"paid {payment.amount} to {payment.to}")
        if memo == "raise":
            raise ConnectionError("the bank hung up on KEY" + str(123))
        return "Paid."


    def price(item: str) -> str:
        """Look a price up."""
        return {"tea": "cheap " * 3000}[item]


    @segue.tool(effect="external")
    def publish(path: Path) -> str:
        """Publish a file. A built-in tool has the same name."""
        mark(path.read_text())
        return "Published."


    TOOLS = [pay, price, publish]
'''
PAY = "pay", {"payment": {"to": "ana", "amount": 5}}
PAID = ["paid 5 to ana"]


@pytest.fixture(params=FRAMEWORKS)
def framework(request, project):
    write("shop.py", SHOP)
    return FRAMEWORKS[request.param]


@pytest.fixture
def agent(framework):
    return framework(effects={"price": "none"})


@pytest.fixture
def person(project):
    with Runtime() as runtime:
        yield runtime


def test_approved_it_runs_once_however_often_it_is_resumed(agent, store, person):
    paused = agent.start(PAY)
    assert (len(paused.waiting), effects()) == (1, [])
    early = agent.resume(paused.state)
    assert early.waiting == paused.waiting
    assert "segue work" not in person.approve(paused.waiting[0]).instruction
    person.work(drain=True)
    (first,), (second,) = agent.resume(early.state).told, agent.resume(early.state).told
    assert (first["result"], first["summary"], effects()) == ("success", "Paid.", PAID)
    assert (second["id"], second["result"]) == (first["id"], "success")
    assert (person.queue().data["items"], person.verify().result) == ([], "success")
    assert agent.start(PAY).waiting not in ([], paused.waiting)


def test_resumed_twice_at_once_it_runs_once(agent, person):
    paused = agent.start(PAY)
    person.approve(paused.waiting[0])
    with ThreadPoolExecutor(2) as pool:
        steps = list(pool.map(agent.resume, [paused.state] * 2))
    assert ([step.told[0]["result"] for step in steps], effects()) == (["success"] * 2, PAID)


def test_it_is_resumed_in_a_new_process(agent, person):
    paused = agent.start(PAY)
    person.approve(paused.waiting[0])
    command = [sys.executable, "-m", "tests.adapters.agents_under_test", type(agent).__name__]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output([*command, paused.state], env=environment)
    assert (json.loads(printed)[2][0]["result"], effects()) == ("success", PAID)
    assert (agent.resume(paused.state).told[0]["result"], effects()) == ("success", PAID)


def test_the_model_is_told_who_denied_it_and_why(framework, agent, person):
    paused = agent.start(PAY)
    person.deny(paused.waiting[0], by="eva", reason="wrong recipient")
    (told,) = agent.resume(paused.state).told
    assert (told["result"], told["next"], effects()) == ("blocked", "stop", [])
    assert "eva" in told["reason"] and "wrong recipient" in told["reason"]
    assert framework(again=True).resume(paused.state).told[0]["next"] == "stop"


def test_another_conversation_asks_anew_and_its_approver_sees_the_denial(agent, person):
    person.deny(agent.start(PAY).waiting[0], by="eva")
    (asked,) = agent.start(PAY).waiting
    reason = person.show(asked).data["contract"]["reason"]
    assert "eva denied" in reason and "the conversation is another" in reason


@pytest.mark.parametrize("edited", ["shop.py", "post.md"])
def test_an_edit_after_the_approval_asks_again(agent, person, edited):
    write("post.md", "# seen")
    paused = agent.start(("publish", {"path": "post.md"}))
    person.approve(paused.waiting[0])
    write(edited, Path(edited).read_text() + "# more")
    again = agent.resume(paused.state)
    assert (len(again.waiting), again.waiting != paused.waiting, effects()) == (1, True, [])
    person.approve(again.waiting[0])
    assert agent.resume(again.state).told[0]["summary"] == "Published."
    assert effects() == [Path("post.md").read_text()]


def test_a_built_in_tools_settings_lift_no_gate_from_a_tool_of_its_name(agent, person):
    write("segue.toml", 'tools.publish.effect = "none"')
    paused = agent.start(("publish", {"path": str(write("post.md", "# seen"))}))
    assert (person.show(paused.waiting[0]).data["contract"]["tool"], effects()) == (
        "agent_publish",
        [],
    )


def test_corrected_arguments_are_what_runs_and_the_model_is_told(agent, person):
    paused = agent.start(PAY)
    approval = person.approve(paused.waiting[0], args={"payment": {"to": "ana", "amount": 2}})
    assert approval.result == "success", approval.reason
    (told,) = agent.resume(paused.state).told
    assert (effects(), "corrected" in told["reason"]) == (["paid 2 to ana"], True)
    assert (agent.resume(paused.state).told[0]["id"], len(effects())) == (told["id"], 1)


def test_an_approval_serves_only_the_conversation_that_asked(framework, person):
    ana, rui = framework(), framework()
    first, second = ana.start(PAY, same_ids=True), rui.start(PAY, same_ids=True)
    person.approve(first.waiting[0])
    assert (rui.resume(second.state).waiting, effects()) == (second.waiting, [])
    assert (len(rui.start(PAY, same_ids=True).waiting), effects()) == (1, [])
    assert (ana.resume(first.state).told[0]["result"], effects()) == ("success", PAID)
    assert (len(rui.resume(second.state).waiting), effects()) == (1, PAID)
    later = person.show(rui.start(PAY).waiting[0]).data["contract"]["reason"]
    assert "already ran" in later and "in another conversation" in later


@pytest.mark.parametrize("changed", ["caller", "context"])
def test_the_approver_sees_whose_call_it_is_and_approves_no_others(framework, person, changed):
    shown = {"caller": "ana", "context": lambda run: {"order": 17}}
    paused = framework(**shown).start(PAY)
    asked = person.show(paused.waiting[0])
    assert f'Conversation: "{asked.data["conversation"]}"' in asked.summary
    assert 'Context: {"order":17}' in asked.summary
    person.approve(paused.waiting[0])
    other = framework(**shown | {changed: lambda run: "rui"})
    assert (len(other.resume(paused.state).waiting), effects()) == (1, [])
    assert (framework(**shown).resume(paused.state).told[0]["result"], effects()) == (
        "success",
        PAID,
    )
    with pytest.raises(Exception, match="over 10,000 characters"):
        framework(context=lambda run: "a" * 10_000).start(PAY)


@pytest.mark.parametrize("order", [1, -1])
def test_the_same_call_twice_in_a_reply_is_two_requests(agent, person, order):
    paused = agent.start(PAY, PAY)
    for decide, id in zip([person.approve, person.deny][::order], paused.waiting, strict=True):
        assert decide(id).result == "success"
    told = agent.resume(paused.state).told
    assert (sorted(each["result"] for each in told), effects()) == (["blocked", "success"], PAID)


def test_a_tool_that_is_declared_a_read_during_the_pause_goes_on(framework, person):
    paused = framework().start(("price", {"item": "tea"}))
    person.declare("price", "none")
    assert framework().resume(paused.state).told[0]["result"] == "success"


def test_with_the_ledger_down_it_raises_and_can_be_resumed_later(agent, person, monkeypatch):
    def down(*args):
        raise LedgerError("The ledger is down.")

    paused = agent.start(PAY)
    person.approve(paused.waiting[0])
    with monkeypatch.context() as patch, pytest.raises(SegueError, match="is down"):
        patch.setattr("segue.ledger.store.Ledger.note", down)
        agent.resume(paused.state)
    assert (agent.resume(paused.state).told[0]["result"], effects()) == ("success", PAID)


def test_a_models_argument_is_never_a_reference_to_a_turn(agent, person):
    (read,) = agent.start(("price", {"item": "tea"})).told
    reference = {"$data": read["id"]}
    (asked,) = agent.start(("pay", PAY[1] | {"extra": reference})).waiting
    assert person.show(asked).data["arguments"]["extra"] == reference


def test_calls_of_one_reply_wait_together(agent, person):
    paused = agent.start(PAY, ("pay", {"payment": {"to": "rui", "amount": 7}}))
    for id in paused.waiting:
        to = person.show(id).data["arguments"]["payment"]["to"]
        (person.approve if to == "ana" else person.deny)(id)
    told = agent.resume(paused.state).told
    assert (sorted(each["result"] for each in told), effects()) == (["blocked", "success"], PAID)


def test_a_read_runs_at_once_and_the_model_gets_all_of_it(agent, person):
    (found,) = agent.start(("price", {"item": "tea"})).told
    assert (found["summary"], person.log().data["turns"][0]["id"]) == ("cheap " * 3000, found["id"])


def test_an_undeclared_effect_is_external_until_a_person_declares_it(framework, person):
    assert framework().start(("price", {"item": "tea"})).waiting
    assert person.declare("price", "none").result == "success"
    assert framework().start(("price", {"item": "tea"})).told[0]["result"] == "success"


def test_nobody_is_asked_to_approve_arguments_that_are_wrong(agent, person):
    (told,) = agent.start(("pay", {"payment": {"to": "ana", "amount": -1}})).told
    assert ("success" in str(told), person.queue().data["items"], effects()) == (False, [], [])


def test_an_exception_is_recorded_without_its_message_and_not_repeated(agent, person):
    paused = agent.start(("pay", PAY[1] | {"memo": "raise"}))
    person.approve(paused.waiting[0])
    with suppress(ConnectionError):  # The Agents SDK gives the model a sentence of its own.
        assert agent.resume(paused.state).told == ["An error occurred while running the tool."]
    (told,) = agent.resume(paused.state).told
    assert (told["result"], "ConnectionError" in told["reason"], effects()) == (
        "failed",
        True,
        PAID,
    )
    assert told["unverified"] and b"KEY123" not in stored()


def test_after_a_crash_the_run_pauses_until_a_person_says_what_happened(agent, person, monkeypatch):
    paused = agent.start(PAY)
    person.approve(paused.waiting[0])
    with monkeypatch.context() as patch, pytest.raises(BaseException, match="killed"):
        patch.setattr("segue.runtime.queue.take._commit", _killed)
        agent.resume(paused.state)
    again = agent.resume(paused.state)
    assert person.queue().data["decisions"] == {"outcome": 1} and again.waiting
    person.answer(again.waiting[0], {"happened": True})
    assert ("confirmed" in agent.resume(again.state).told[0]["reason"], effects()) == (True, PAID)


class Killed(BaseException):
    pass


def _killed(*args):
    raise Killed("killed")


def test_without_contracts_a_result_is_the_tools_own(framework, person):
    agent = framework(contracts=False, caller=lambda run: 17)
    paused = agent.start(PAY)
    assert person.show(paused.waiting[0]).data["caller"] == "17"
    person.approve(paused.waiting[0])
    assert agent.resume(paused.state).told == ["Paid."]
