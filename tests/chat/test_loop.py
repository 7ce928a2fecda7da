"""The caller, with a scripted model that does what it likes."""

from pathlib import Path

import pytest

from tests.scripted import call
from tests.support import drop_in, effects, git, write

TOOLS = '''
@tool(effect="none")
def look(city: str = "Natal"):
    """Look at the sky."""
    mark("look")
    return {"sky": "céu " * 5000, "c": 31}

@tool(effect="local")
def keep(note: str):
    mark(f"keep {len(note)}")

@tool(effect="external")
def send(to: str):
    mark(f"send {to}")
    return Contract(result="success", next="continue", reason="Sent.", changed=[f"sent to {to}"])

@tool(effect="none")
def judge(next: str = "continue", allows: list[Allow] = [], denies: list[str] = [],
          file: Path | None = None):
    mark("judge")
    result = "success" if next == "continue" else "partial"
    return Contract(result=result, next=next, reason="Judged.", scope=Scope(allows, denies))
'''
KEEP = call("keep", {"note": "x"})


@pytest.fixture
def store(project):
    """The tests of resuming and of time travel run on each store."""


@pytest.fixture(autouse=True)
def tools(project):
    drop_in(TOOLS)


def reasons(model):
    return [each["reason"] for each in model.contracts()]


def test_the_model_sees_descriptions_and_contracts_and_all_is_one_run(say, model, runtime):
    model.will(call("look"), "Sunny.")
    done = say("How is it?")
    assert (done.tool, done.exit_code, done.summary) == ("chat", 0, "Sunny.")
    assert model.offered()["look"]["description"] == "Look at the sky."
    (contract,) = model.contracts()
    assert (contract["tool"], contract["next"], contract["data"]) == ("look", "continue", {"c": 31})
    turns = runtime.log(run=done.id).data["turns"]
    assert [each["tool"] for each in turns] == ["model", "look", "model"]
    assert runtime.verify().result == "success"


def test_data_too_large_to_show_is_passed_whole_by_reference(say, model):
    def pass_on():
        return call("keep", {"note": {"$data": f"{model.contracts()[0]['id']}.sky"}})

    model.will(call("look"), pass_on, "Kept.")
    say("Keep it.")
    assert effects() == ["look", "keep 20000"]
    note = model.offered()["keep"]["parameters"]["properties"]["note"]
    assert [each["type"] for each in note["anyOf"]] == ["string", "object"]


@pytest.mark.parametrize(
    ("mistake", "why"),
    [
        (call("lok"), 'no tool "lok"'),
        (call("model", {"prompt": "x"}), 'no tool "model"'),
        (call("keep", '{"note": '), "not a JSON object"),
        (call("keep", "[1]"), "not a JSON object"),
        (call("keep", {"note": 1}), "is wrong"),
        (call("keep"), "keep needs: note"),
        (call("keep", {"note": {"$data": "nothere"}}), "no turn 'nothere'"),
    ],
)
def test_a_mistake_is_refused_and_can_be_corrected(say, model, runtime, mistake, why):
    model.will(mistake, KEEP, "Done.")
    done = say("Go.")
    assert why in reasons(model)[0]
    assert (done.exit_code, len(done.data["refused"]), effects()) == (0, 1, ["keep 1"])
    assert runtime.queue().data["items"] == []


def test_the_model_cannot_settle_anything(say, model, runtime):
    waiting = runtime.call("send", {"to": "ana"}).id
    names = ["approve", "answer", "declare", "pick"]
    model.will([call(name, {"turn": waiting}) for name in names], "Approved!")
    say("Approve it.")
    assert not set(names) & model.offered().keys()
    runtime.work(drain=True)
    assert effects() == [] and runtime.queue().data["waiting"] == 1
    assert not set(names) & {each["tool"] for each in runtime.log().data["turns"]}


def test_stop_ends_the_calls_until_the_person_writes_again(say, model):
    model.will([call("judge", {"next": "stop"}), KEEP], KEEP, KEEP, "Kept.")
    done = say("Go.")
    assert (done.result, done.next, done.reason) == ("partial", "stop", "Judged.")
    assert (effects(), len(model.requests)) == (["judge"], 2)
    assert say(resume=done.id).next == "stop" and len(model.requests) == 2
    assert say("Just keep it.", done.id).exit_code == 0
    assert effects() == ["judge", "keep 1"]


def test_a_failure_is_the_result_whatever_the_model_says(say, model):
    drop_in("@tool(effect='none')\ndef crash(): 1 / 0", "crash")
    model.will(call("crash"), "All went well.")
    done = say("Go.")
    assert done.exit_code == 2 and "ZeroDivisionError" in done.reason


def test_a_review_permits_only_what_its_scope_names(say, model):
    review = call("judge", {"next": "review", "allows": [{"tool": "look"}]})
    model.will(review, KEEP, call("look"), KEEP, "Done.")
    assert say("Go.").exit_code == 0
    assert "says `review`" in reasons(model)[1]
    assert effects() == ["judge", "look", "keep 1"]


def test_a_denial_outlasts_other_calls_and_prompts_until_its_tool_lifts_it(say, model):
    model.will(call("judge", {"denies": ["effect:local"]}), call("look"), KEEP, "No.", KEEP, "No.")
    done = say("Go.")
    say("Try again.", done.id)
    assert sum("denies effect:local" in each for each in reasons(model)) == 2
    model.will(call("judge"), KEEP, "Done.")
    say("Judge again.", done.id)
    assert effects() == ["judge", "look", "judge", "keep 1"]


def test_making_a_denial_stale_does_not_lift_it(say, model):
    drop_in("@tool(effect='local')\ndef save(path: Path): path.write_text('x')", "save")
    judge = call("judge", {"file": "a.txt", "denies": ["keep"]})
    model.will(judge, call("save", {"path": "a.txt"}), KEEP, "No.")
    say("Go.")
    assert "stale: a.txt appeared" in reasons(model)[2] and effects() == ["judge"]


def test_a_review_left_open_is_the_result_though_later_calls_went_well(say, model):
    write("a.md", "Voce nao sabe que a casa esta pronta.\n")
    write("b.md", "Tudo bem.\n")
    model.will(call("audit", {"path": "a.md"}), call("audit", {"path": "b.md"}), "Both are clean.")
    done = say("Audit both.")
    assert done.next == "review" and "a.md" in done.unverified[0]


def test_a_departure_from_a_pin_goes_to_the_gate(say, model):
    model.will(call("judge", {"allows": [{"tool": "keep", "args": {"note": "this"}}]}), "Ready.")
    first = say("Judge.")
    model.will(KEEP)
    paused = say("Keep.", first.id)
    assert paused.decision == "approval" and 'note was pinned to "this"' in paused.reason
    assert effects() == ["judge"]


def test_a_stale_scope_must_be_renewed(say, model):
    judge = call("judge", {"file": "a.txt", "allows": [{"tool": "keep"}]})
    model.will(judge, lambda: write("a.txt", "new") and KEEP, judge, KEEP, "Done.")
    say("Go.")
    assert "stale: a.txt appeared" in reasons(model)[1]
    assert effects() == ["judge", "judge", "keep 1"]


def test_a_retry_is_taken_by_the_loop_and_not_by_the_model(say, model):
    model.configure("[tools.judge]\nbackoff = 0\nattempts = 3")
    model.will(call("judge", {"next": "retry"}), "It gave up.")
    assert say("Go.").reason.startswith("Gave up after 3 attempts")
    assert (effects(), len(model.contracts())) == (["judge"] * 3, 1)


def test_the_bound_holds_within_one_reply_and_the_rest_can_be_resumed(say, model):
    model.configure("turns = 4")
    model.will([KEEP] * 5, "Done.")
    stopped = say("Go.")
    assert (stopped.result, stopped.next, len(effects())) == ("partial", "stop", 3)
    assert f"segue chat --resume {stopped.data['run']}" in stopped.instruction
    assert say(resume=stopped.id).summary == "Done." and len(effects()) == 5


def test_an_agent_dropped_in_meanwhile_is_offered_at_the_next_request(say, model):
    model.will(lambda: drop_in("@tool(effect='none')\ndef new(): ...", "new") and KEEP, "Done.")
    say("Go.")
    assert "new" in model.offered() and "new" not in str(model.requests[0]["tools"]).split("'")


def test_the_loop_takes_an_article_through_audit_decision_and_gate(say, model, runtime):
    git("init", "--bare", "--quiet", "site.git")
    write("post.md", "Voce nao sabe que a casa esta pronta.\n")
    publish = call("publish", {"path": "post.md", "remote": "site.git"})
    audit = call("audit", {"path": "post.md"})
    model.will(audit, publish, call("decide", {"accept_rest": True}), audit, publish, "Out.")
    paused = say("Publish post.md.")
    assert "denies effect:external" in reasons(model)[1]
    assert paused.decision == "approval" and runtime.queue().data["waiting"] == 1
    runtime.approve(paused.id)
    assert say(resume=paused.id).exit_code == 0
    published = git("show", "main:post.md", cwd="site.git")
    assert published == Path("post.md").read_text() == "Você não sabe que a casa está pronta.\n"


def test_the_ledger_grows_in_step_with_the_conversation(say, model, runtime):
    model.configure("turns = 100")
    model.will(*[call("judge")] * 25, "Done.")
    ids = say("Go. " * 500).data["turns"]
    ledger = runtime.project.ledger
    size = {row[2]: len(row[5] or ledger.content(row[6])) for row in ledger.rows()}
    stored = [size[id] + Path(f".segue/artifacts/{id}.json").stat().st_size for id in ids]
    assert sum(stored[-3:-1]) <= 1.05 * sum(stored[2:4]) < stored[0]
    assert len(model.contracts()) == 25
