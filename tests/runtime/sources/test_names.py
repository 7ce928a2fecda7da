"""A user's tool keeps its name, and a built-in tool of the same name is then `segue_NAME`."""

import json
from pathlib import Path

import msgspec
import pytest

from segue import Contract, Runtime, Step, tool
from segue.ledger.records import Call
from segue.runtime.queue import dispatch
from segue.runtime.tool import names
from segue.tools import BUILTINS
from tests.support import DAMAGED, DOUBTFUL, FIXED, drop_in, effects, git, read, write


def own(name, effect="none"):
    return drop_in(
        f"""
        mark("loaded")

        @tool(effect="{effect}")
        def {name}() -> str:
            return "mine"
        """
    )


@pytest.mark.parametrize("name", BUILTINS)
def test_each_of_the_two_has_a_name(project, name):
    own(name)
    with Runtime() as runtime:
        assert runtime.call(name).summary == "mine"
        assert runtime.run(name).summary.startswith("mine")
        kinds = {row["name"]: row["kind"] for row in runtime.tools().data["tools"]}
    assert (kinds[name], kinds[f"segue_{name}"]) == ("agent", "builtin")


@pytest.mark.parametrize("table", ["audit", "segue_audit"])
@pytest.mark.parametrize("name", ["audit", "segue_audit"])
def test_a_built_in_tool_has_its_settings_under_either_name(runtime, table, name):
    write("segue.toml", f'tools.{table}.effect = "external"')
    asked = runtime.call(name, {"text": DAMAGED})
    assert (asked.tool, asked.decision) == ("audit", "approval")


@pytest.mark.parametrize("denied", ["audit", "segue_audit"])
@pytest.mark.parametrize("is_taken", [False, True])
def test_a_scope_denies_a_built_in_by_either_name(runtime, denied, is_taken):
    guard = f"""
        @tool(effect="none")
        def first():
            scope = Scope(denies=["{denied}"])
            return Contract(result="success", next="continue", reason="", scope=scope)
    """
    drop_in(guard, "guard")
    if is_taken:
        own("audit")
    refused = runtime.call("segue_audit", {"text": DAMAGED}, after=runtime.call("first").id)
    assert f"denies {denied}" in refused.reason


def test_a_worker_takes_a_step_with_the_prefix(runtime):
    write("segue.toml", 'flows.f = ["segue_audit", "segue_audit"]')
    runtime.run("f", {"path": str(write("post.md", DAMAGED))}, enqueue=True)
    assert (runtime.work(drain=True).data["ready"], read("post.md")) == (0, FIXED)


def test_the_built_in_flow_takes_the_built_in_tools(runtime):
    own("publish")
    git("init", "--quiet", "--bare", "site.git")
    asked = runtime.run("article", {"path": str(write("post.md", DAMAGED)), "remote": "site.git"})
    assert (asked.tool, asked.decision) == ("segue_publish", "approval")


def test_a_table_with_the_prefix_keeps_a_users_settings_from_the_command(cli):
    own("audit")
    write("segue.toml", '[tools.audit]\neffect = "external"\n[tools.segue_audit]')
    cli("audit", write("post.md", DAMAGED), exit=0)
    assert cli("call", "audit")["decision"] == "approval"


@pytest.mark.parametrize("name", ["audit", "decide"])
def test_the_commands_and_the_hook_stay_segues_and_load_no_agent(cli, name):
    own(name)
    write("post.md", DOUBTFUL)
    asked = cli("audit", "post.md", exit=10)
    cli("decide", asked["id"], "--accept-rest", exit=0)
    event = {"cwd": str(Path.cwd()), "tool_input": {"file_path": str(write("b.md", DAMAGED))}}
    cli.raw("hook", input=json.dumps(event).encode())
    assert ("São" in read("post.md"), read("b.md"), effects()) == (True, FIXED, [])
    assert cli("queue")["data"]["waiting"] == 0


def test_an_audit_names_the_decide_that_settles_it(runtime):
    own("decide")
    write("post.md", DOUBTFUL)
    asked = runtime.call("audit", {"path": "post.md"})
    (allowed,) = asked.scope.allows
    assert allowed.tool == "segue_decide"
    done = runtime.call(allowed.tool, allowed.args | {"accept_rest": True}, after=asked.id)
    assert (done.result, runtime.queue().data["waiting"]) == ("success", 0)


def test_the_users_decide_does_not_settle_an_audit(runtime):
    own("decide")
    write("post.md", DOUBTFUL)
    asked = runtime.call("audit", {"path": "post.md"})
    assert runtime.call("decide", after=asked.id).result == "blocked"
    assert runtime.queue().data["waiting"] == 1


def test_settings_under_the_name_are_for_the_users_tool(cli):
    own("check")
    write("segue.toml", 'tools.check.effect = "external"')
    write("post.md", DAMAGED)
    cli("check", "post.md", exit=0)
    assert cli("call", "check")["decision"] == "approval"


def test_a_flow_takes_no_name_from_a_tool(runtime):
    write("segue.toml", 'flows.audit = ["audit"]')
    write("post.md", DAMAGED)
    assert (runtime.run("audit", {"path": "post.md"}).result, read("post.md")) == ("success", FIXED)


@pytest.mark.parametrize(
    "source",
    [
        "import feedparser_x\n@tool(effect='none')\ndef audit(path: Path): pass",
        "@tool(effect='none')\ndf audit(path: Path): pass",
        "import feedparser_x\n@tool(effect='none', name='audit')\ndef mine(path: Path): pass",
        "from feedparser_x import audit",
        "from helper import *",
    ],
)
def test_no_built_in_stands_in_for_the_tool_of_a_broken_file(runtime, source):
    write("helper.py", "def audit(path:\n")
    drop_in(source)
    refused = runtime.call("audit", {"path": str(write("post.md", DAMAGED))})
    assert ("is broken" in refused.reason, read("post.md")) == (True, DAMAGED)
    assert runtime.call("segue_audit", {"path": "post.md"}).result == "success"
    assert runtime.call("check", {"path": "post.md"}).tool == "check"


def test_no_built_in_stands_in_for_a_step_that_a_result_named(runtime):
    @tool(effect="none")
    def audit(path: Path) -> None:
        pass

    @tool(effect="none")
    def plan() -> Contract:
        steps = [Step("audit", {"path": "post.md"})]
        return Contract(result="success", next="continue", reason="", then=steps)

    write("post.md", DAMAGED)
    with Runtime(tools=[audit, plan]) as program:
        program.call("plan")
        assert runtime.work(drain=True).data["ready"] == 1
        assert (program.work(drain=True).result, read("post.md")) == ("success", DAMAGED)


def test_no_built_in_stands_in_for_a_queued_tool_that_is_gone(runtime):
    drop_in("@tool(effect='none')\ndef audit(path: Path): pass")
    runtime.call("audit", {"path": str(write("post.md", DAMAGED))}, enqueue=True)
    Path("agents/test_agent.py").unlink()
    assert (runtime.work(drain=True).result, read("post.md")) == ("failed", DAMAGED)


def test_no_built_in_stands_in_for_a_programs_step(runtime):
    @tool(effect="none")
    def audit(path: Path) -> None:
        pass

    write("segue.toml", 'flows.f = ["send", "audit"]\ntools.send.command = ["git", "--version"]')
    with Runtime(tools=[audit]) as program:
        runtime.approve(program.run("f", {"path": str(write("post.md", DAMAGED))}).id)
        assert runtime.work(drain=True).result != "success"
        assert program.run("f", {"path": "post.md"}).result == "success"
    assert read("post.md") == DAMAGED


@pytest.fixture
def article(project):
    git("init", "--quiet", "--bare", "site.git")
    return {"path": str(write("post.md", FIXED)), "remote": "site.git"}


def test_an_approved_built_in_still_runs_once_its_name_is_taken(runtime, article):
    runtime.approve(runtime.run("article", article).id)
    drop_in("@tool(effect='none')\ndef publish(path: Path, remote: str): mark('mine')")
    assert (runtime.work(drain=True).result, effects()) == ("success", [])
    assert git("ls-tree", "--name-only", "main", cwd="site.git") == "post.md\n"


def test_a_denial_of_a_built_in_holds_once_its_name_is_taken(runtime, article):
    runtime.call("audit", {"path": "post.md"})
    runtime.deny(runtime.call("publish", article).id)
    own("publish")
    assert "was denied" in runtime.call("segue_publish", article).reason


def test_no_tool_takes_a_name_with_the_prefix(runtime):
    own("segue_audit")
    assert runtime.call("segue_audit", {"text": DAMAGED}).data["text"] == FIXED


def test_another_process_does_not_take_the_built_in_for_a_programs_tool(runtime):
    @tool(effect="external")
    def publish(text: str) -> str:
        return f"mine: {text}"

    with Runtime(tools=[publish]) as program:
        asked = program.call("publish", {"text": "a"})
        assert runtime.approve(asked.id).result == "success"
        assert runtime.work(drain=True).data == {"turns": 0, "failed": 0, "waiting": 0, "ready": 1}
        assert program.call("publish", {"text": "a"}).summary == "mine: a"
        runtime.approve(program.call("publish", {"text": "b"}).id)
        assert program.work(drain=True).data["turns"] == 1


@pytest.mark.parametrize(
    ("text", "plain", "merged"),
    [("get-sum", "get-sum", "get-sum"), ("A & B", "A___B", "A_B"), ("2ção", "_2__o", "_2_o")],
)
def test_the_names_that_settings_refer_to_stay_as_they_are(text, plain, merged):
    assert (names.safe(text), names.safe(text, merge_runs=True)) == (plain, merged)


def test_a_run_of_an_earlier_format_keeps_the_built_in_tools(runtime, article):
    drop_in("@tool(effect='local')\ndef publish(path: Path): mark('mine')")
    own_audit = "@tool(effect='none')\ndef audit(path: Path): mark('mine')"
    write("agents/more_agent.py", f"from pathlib import Path\nfrom segue import tool\n{own_audit}")
    flow = {"name": "article", "steps": ["audit", "publish"], "args": article}
    stored = {"tool": "audit", "args": {}, "folder": ".", "run": "", "flow": flow}
    asked = dispatch.proceed(runtime.project, msgspec.convert(stored, Call))
    assert (asked.decision, effects()) == ("approval", [])
