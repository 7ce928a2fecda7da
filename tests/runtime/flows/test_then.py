"""A result names the next steps, within a bound; and a failed run resumes where it failed."""

import json
import sys

import pytest

from segue import Contract, Step
from tests.support import drop_in, effects, write

AGENT = """
    from segue import Step

    def go(*then, **fields):
        return Contract(**{"result": "success", "next": "continue", "reason": "Done."} | fields,
                        then=list(then))

    @tool(effect="none")
    def start(then: list = [], fields: dict = {}, source: Path | None = None):
        mark("start")
        return go(*then, **fields)

    @tool(effect="none")
    def say(word: str = "plain"): mark(word)

    @tool(effect="none")
    def spin(n: int = 0, until: int = 10**6):
        mark(n)
        return go(Step("spin", {"n": n + 1})) if n < until else None

    @tool(effect="external")
    def send(): mark("sent")

    @tool(effect="local")
    def save(): mark("saved")

    @tool(effect="none")
    def fragile():
        mark("fragile")
        Path("mended").read_text()
"""


def say(word):
    return {"tool": "say", "args": {"word": word}}


@pytest.fixture(autouse=True)
def agent(project):
    drop_in(AGENT)
    flows = """
        runs.turns = 5
        [flows]
        all = ["start", "say"]
        shaky = ["start", "fragile", "say"]
        ship = ["save", "send"]
    """
    write("segue.toml", flows)


@pytest.mark.parametrize("enqueue", [False, True])
def test_named_steps_come_before_the_flows_next(runtime, enqueue):
    inner = {"tool": "start", "args": {"then": [say("deep")]}}
    done = runtime.run("all", {"then": [inner, say("second")], "word": "last"}, enqueue=enqueue)
    assert (runtime.work(drain=True) if enqueue else done).exit_code == 0
    assert effects() == ["start", "start", "deep", "second", "last"]


def test_run_takes_a_tools_name(cli):
    assert cli("run", "spin", "--args", {"until": 2}, exit=0)["then"] == []
    assert effects() == ["0", "1", "2"]


@pytest.mark.parametrize("taker", ["worker", "caller"])
def test_a_call_queues_its_steps_and_each_runs_once(runtime, taker):
    named = runtime.call("start", {"then": [say("a"), say("b")]})
    assert (named.then[0], effects()) == (Step("say", {"word": "a"}), ["start"])
    assert "segue work" in named.instruction
    if taker == "caller":
        runtime.call("say", {"word": "a"}, after=named.id)
    runtime.work(drain=True)
    assert effects() == ["start", "a", "b"]


def test_being_named_gives_no_authority(runtime):
    assert runtime.run("start", {"then": [{"tool": "send"}]}).decision == "approval"
    for scope, said in [({"denies": ["say"]}, "denies"), ({"allows": [{"tool": "x"}]}, "scope")]:
        assert said in runtime.run("start", {"then": [say("a")], "fields": {"scope": scope}}).reason
    write("a.txt", "one")
    runtime.call("start", {"then": [say("a")], "source": "a.txt"})
    write("a.txt", "two")
    assert "is stale" in runtime.work(drain=True).summary
    assert set(effects()) == {"start"}


@pytest.mark.parametrize("name", ["nosuch", "approve"])
def test_a_step_that_names_no_tool_fails(runtime, name):
    runtime.run("start", {"then": [{"tool": name}]}, enqueue=True)
    drained = runtime.work(drain=True)
    assert (drained.exit_code, drained.data["ready"]) == (2, 0)
    assert f"no tool '{name}'" in drained.summary


def test_steps_wait_for_a_review_and_are_dropped_by_a_stop(runtime):
    runtime.run("start", {"then": [say("never")], "fields": {"next": "stop"}})
    held = runtime.run("start", {"then": [say("a")], "fields": {"next": "review"}})
    assert runtime.work(drain=True).data["turns"] == 0
    runtime.approve(held.id)
    runtime.work(drain=True)
    assert effects() == ["start", "start", "a"]


@pytest.mark.parametrize("then", ["say", [[[Step("a")]]], [{"args": {}}], [Step("a")] * 1001])
def test_malformed_steps_are_refused(then):
    with pytest.raises(ValueError, match="malformed"):
        Contract(result="success", next="continue", reason="", then=then)


@pytest.mark.parametrize("by", ["repeating", "approving"])
def test_a_run_stops_at_its_bound_and_can_be_continued(runtime, by):
    held = runtime.run("spin", {"until": 7})
    assert (held.exit_code, held.decision, len(effects())) == (10, "bound", 5)
    assert "spin (5 times)" in held.reason
    assert runtime.work(drain=True).data["turns"] == 0
    if by == "approving":
        runtime.approve(held.id)
    done = runtime.work(drain=True) if by == "approving" else runtime.run("spin", {"until": 7})
    assert (done.exit_code, effects()) == (0, list("01234567"))


def test_the_bound_counts_all_branches(runtime):
    source = """
        from segue import Step
        @tool(effect="none")
        def split():
            mark("split")
            twice = [Step("split"), Step("split")]
            return Contract(result="success", next="continue", reason="", then=[twice])
    """
    drop_in(source, "split")
    assert runtime.run("split").decision == "bound"
    assert len(effects()) == 9


def test_a_picked_replay_goes_on_with_its_own_steps(runtime):
    first = runtime.run("start", {"then": [{"tool": "send"}]})
    again = runtime.replay(runtime.show(first.id).data["after"], {"then": [[say("a"), say("b")]]})
    assert runtime.work(drain=True).data["turns"] == 0
    runtime.pick(again.id)
    assert runtime.work(drain=True).exit_code == 0
    assert sorted(effects()) == ["a", "b", "start"]


@pytest.mark.parametrize("enqueue", [False, True])
def test_a_failed_run_resumes_at_the_failed_step(runtime, enqueue):
    def repeat():
        contract = runtime.run("shaky", enqueue=enqueue)
        return (runtime.work(drain=True) if enqueue else contract).exit_code

    assert repeat() == repeat() == 2
    write("mended", "")
    assert repeat() == repeat() == 0
    assert effects() == ["start", *["fragile"] * 3, "plain", "start", "fragile", "plain"]


@pytest.mark.parametrize("how", ["given up", "stale", "other steps"])
def test_a_failed_run_begins_anew_when_it_must(runtime, how):
    write("a.txt", "one")
    failed = runtime.run("shaky", {"source": "a.txt"})
    write("mended", "")
    if how == "given up":
        assert runtime.deny(failed.id).exit_code == 0
    elif how == "stale":
        write("a.txt", "two")
    else:
        write("segue.toml", 'flows.shaky = ["start", "say"]')
    assert runtime.run("shaky", {"source": "a.txt"}).exit_code == 0
    assert effects()[:3] == ["start", "fragile", "start"]


def test_repeating_a_denied_run_does_not_repeat_its_effects(runtime):
    runtime.deny(runtime.run("ship").id, reason="not today")
    assert runtime.run("ship").data["reason"] == runtime.run("ship").data["reason"] == "not today"
    runtime.approve(runtime.run("ship", again=True).id)
    assert (runtime.run("ship").exit_code, effects()) == (0, ["saved", "sent"])


@pytest.mark.parametrize(
    ("then", "exit", "said"), [([[say("a")]], 0, ["a"]), (["say"], 2, []), ("later", 0, [])]
)
@pytest.mark.parametrize("source", ["command", "brainstem"])
def test_a_command_or_a_brainstem_file_names_steps_in_its_json(runtime, source, then, exit, said):
    printed = json.dumps({"then": then})
    if source == "command":
        write("out.json", printed)
        command = json.dumps([sys.executable, "-c", "print(open('out.json').read())"])
        write("segue.toml", f'[tools.Namer]\neffect = "none"\ncommand = {command}')
    else:
        agent = f"""
            from agents.basic_agent import BasicAgent

            class Namer(BasicAgent):
                def __init__(self):
                    super().__init__("Namer", {{"name": "Namer", "description": "Names."}})

                def perform(self, **kwargs):
                    return {printed!r}
        """
        write("agents/namer_agent.py", agent)
        write("segue.toml", 'tools.Namer.effect = "none"')
    assert (runtime.run("Namer").exit_code, effects()) == (exit, said)


def test_a_runs_arguments_reach_named_steps_but_no_secret_in_clear(runtime):
    drop_in('@tool(effect="none")\ndef login(token: Secret): pass', "login")
    assert runtime.run("start", {"then": [{"tool": "say"}], "word": "hi"}).exit_code == 0
    assert "given in clear" in runtime.run("start", {"token": "hunter2"}).reason
    assert "takes 'wrod'" in runtime.run("start", {"wrod": "hi"}).reason
    assert effects() == ["start", "hi"]
