"""What the model is told, and what is made of replies that are long, cut, or ask for much."""

import json
import re

import pytest

from segue import Runtime
from segue.chat import Chat
from tests.chat.test_loop import KEEP, TOOLS
from tests.scripted import call
from tests.support import drop_in, effects, write

SENDS = [call("send", {"to": to}) for to in ("ana", "rui")]


@pytest.fixture
def store(project):
    drop_in(TOOLS)


@pytest.mark.parametrize("taken", [False, True])
def test_the_model_reads_the_rest_of_a_long_result_as_it_is_told_to(say, model, taken):
    drop_in(
        '@tool(effect="none")\ndef long(): return "".join(f"{n} \\"\\n" for n in range(4000))', "l"
    )
    if taken:
        drop_in('@tool(effect="none")\ndef show(): ...', "show")

    def obey():
        last = model.contracts()[-1]
        told = re.search(r"call (\w+) with (\{.*\})$", last["instruction"] or last["summary"])
        return call(told[1], told[2]) if told else "Read."

    model.will(call("long"), *[obey] * 9)
    assert say("Read it.").summary == "Read."
    reader = "show_" if taken else "show"
    assert reader in model.offered() and f"'{reader}'" not in str(model.requests[0]["tools"])
    read = "".join(each["summary"] for each in model.contracts()[1:])
    assert read.endswith("".join(f'{n} "\n' for n in range(4000)))
    assert max(map(len, model.told("tool"))) <= 8000


def test_no_instruction_names_a_command_or_contradicts_next(say, model):
    write("a.md", "Voce nao sabe que a casa esta pronta.\n")
    write("b.md", "Voce nao viu.\n")
    drop_in('@tool(effect="local")\ndef crash(): 1 / 0', "crash")
    audits = [call("audit", {"path": "b.md", "check": True}), call("audit", {"path": "a.md"})]
    settle = call("decide", {"accept_rest": True})
    model.will(call("keep", {"note": 1}), *audits, KEEP, settle, call("crash"), "It failed.")
    say("Go.")
    told = model.contracts()
    assert not [each["instruction"] for each in told if "segue " in each["instruction"]]
    assert "call the tool audit for: b.md" in told[1]["instruction"]
    assert f'call decide with {{"turn":"{told[2]["id"]}"}}' in told[2]["instruction"]
    assert (told[-1]["next"], "again" in told[-1]["instruction"]) == ("stop", False)


@pytest.mark.parametrize("failing", [call("crash"), call("audit", {"path": "absent.md"})])
def test_a_failed_read_leaves_the_branch_open(say, model, failing):
    drop_in('@tool(effect="none")\ndef crash(): 1 / 0', "crash")
    model.will(failing, KEEP, "Kept.")
    done = say("Go.")
    assert (done.exit_code, effects(), model.contracts()[0]["next"]) == (0, ["keep 1"], "retry")
    assert any(f"{failing['name']} failed" in each for each in done.unverified)


@pytest.mark.parametrize(
    "source",
    [
        '@tool(effect="local")\ndef halt(): 1 / 0',
        '@tool(effect="none")\ndef halt(): return dict(result="failed", next="stop", reason="")',
    ],
)
def test_a_failed_write_or_a_tools_own_stop_closes_it(say, model, source):
    drop_in(source, "halt")
    model.will([call("halt"), KEEP], "It failed.")
    assert (say("Go.").exit_code, effects()) == (2, [])


def test_gated_calls_wait_together_and_others_keep_their_place(say, model, runtime):
    model.will([*SENDS, KEEP], "Sent.")
    paused = say("Go.")
    first, second = paused.data["waiting"]
    assert f"approve {first}" in paused.instruction and f"approve {second}" in paused.instruction
    assert ("ana" in paused.summary, "rui" in paused.summary, effects()) == (True, True, [])
    assert say(resume=paused.id).data["waiting"] == [first, second]
    runtime.approve(first)
    assert say(resume=paused.id).data["waiting"] == [second]
    runtime.approve(second)
    assert say(resume=paused.id).exit_code == 0
    assert effects() == ["send ana", "send rui", "keep 1"]


def test_a_denial_reaches_the_model_and_leaves_its_approved_sibling(say, model, runtime):
    model.will(SENDS, "One was refused.")
    paused = say("Go.")
    runtime.deny(paused.data["waiting"][0], by="eva", reason="wrong recipient")
    runtime.approve(paused.data["waiting"][1])
    done = say(resume=paused.id)
    assert (done.result, done.next, effects()) == ("blocked", "stop", ["send rui"])
    denied = model.contracts()[0]
    assert (denied["result"], denied["next"]) == ("blocked", "stop")
    assert all("eva" in it and "wrong recipient" in it for it in (denied["reason"], done.reason))


def test_a_denial_holds_in_a_new_conversation_until_a_person_asks_anew(say, model, runtime):
    model.will(SENDS[0], SENDS[0], "It was refused.", SENDS[0], SENDS[0])
    runtime.deny(say("Go.").id, reason="wrong recipient")
    assert "wrong recipient" in say("Send it.").reason
    assert Chat(Runtime(caller="rui")).say("Send it.").decision == "approval"
    assert Chat(runtime, again=True).say("Send it.").decision == "approval"


def test_a_result_that_says_stop_withdraws_the_requests_beside_it(say, model, runtime):
    stop = 'Contract(result="partial", next="stop", reason="Sold out.")'
    drop_in(f'@tool(effect="external")\ndef book(): return {stop}', "book")
    model.will([call("book"), SENDS[0]], "Sold out.")
    paused = say("Go.")
    for id in paused.data["waiting"]:
        runtime.approve(id)
    assert say(resume=paused.id).reason == "Sold out."
    runtime.work(drain=True)
    assert effects() == []


def test_the_settings_add_a_system_prompt_and_choose_the_tools(say, model):
    model.configure('system = "Responda em português."\ntools = ["keep"]\nmax_tokens = 50')
    model.will(call("look"), "No.")
    say("Go.")
    (system,) = model.told("system")
    assert system.endswith("Responda em português.") and "`summary` is finished text" in system
    assert (list(model.offered()), effects()) == (["keep"], [])
    assert {key: it for key, it in model.requests[0].items() if "max" in key} == {"max_tokens": 50}
    model.configure('tools = ["kep"]')
    with pytest.raises(Exception, match="names 'kep'"):
        say("Again.")


def test_a_slow_model_gets_its_whole_time_limit_in_one_request(say, model):
    model.configure("timeout = 3600")
    model.will("Done.")
    say("Go.")
    assert float(model.headers["x-stainless-read-timeout"]) == 3600


@pytest.mark.parametrize(
    ("finish", "reply", "why"),
    [
        ("length", KEEP, "cut short"),
        ("content_filter", KEEP, "cut short"),
        ("length", "", "cut short"),
        ("abort", KEEP, "aborted"),
        ("error", "Half a sent", "aborted"),
        ("stop", " ", "empty"),
    ],
)
def test_an_unfinished_reply_fails_and_can_be_asked_for_again(say, model, finish, reply, why):
    model.finish = finish
    model.will(reply)
    failed = say("Go.")
    assert (failed.result, why in failed.reason, effects()) == ("failed", True, [])
    model.finish = "stop"
    model.will("Done.")
    assert (say(resume=failed.id).exit_code, effects()) == (0, [])


def test_a_parameter_is_offered_under_a_name_that_providers_accept(say, model):
    drop_in('@tool(effect="local")\ndef ship(endereço: str): mark(endereço)', "ship")
    model.will(call("ship", {"endereco": "Rua A"}), "Done.")
    say("Go.")
    assert json.dumps(model.offered()["ship"], ensure_ascii=False).isascii()
    assert effects() == ["Rua A"]
