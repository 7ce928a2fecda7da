"""`learn` and `submit`: nothing runs, is installed or is shared without an approval."""

import json
import os
import re
from pathlib import Path

import pytest

from segue import Runtime
from segue.chat import Chat
from segue.tools.learn import trial
from tests.scripted import call
from tests.support import drop_in, git, write

SOURCE = '''\
from segue import tool

@tool(effect="none")
def double(n: int):
    """Dobra um número."""
    return {"n": 2 * n}
'''
FILE = Path("agents/double_agent.py")


@pytest.fixture
def store(project):
    """These tools do not depend on the store, so one will do."""


def learn(runtime, source=SOURCE, **more):
    args = {"source": source, **more}
    asked = runtime.call("learn", args)
    assert asked.decision == "approval", asked
    runtime.approve(asked.id)
    return runtime.call("learn", args)


def test_source_is_shown_then_tried_elsewhere_then_installed(runtime, project):
    log = project / "ran.log"
    source = f"{SOURCE}import os\nopen({str(log)!r}, 'a').write(f'{{os.getpid()}} ')\n"
    asked = runtime.call("learn", {"source": source})
    assert "".join(f"      | {line}" for line in source.splitlines(True)) in asked.summary
    runtime.tools()
    assert not log.exists() and not FILE.exists()
    runtime.approve(asked.id)
    done = runtime.call("learn", {"source": source})
    assert "loads on the next request" in done.reason and "segue call submit" in done.instruction
    assert int(log.read_text().split()[0]) != os.getpid()
    assert FILE.read_text() == source and runtime.call("double", {"n": 2}).data == {"n": 4}
    runtime.undo(done.id)
    assert not FILE.exists()


def test_an_approval_covers_no_other_source(runtime):
    runtime.approve(runtime.call("learn", {"source": SOURCE}).id)
    other = runtime.call("learn", {"source": SOURCE.replace("2 *", "3 *")})
    assert other.decision == "approval" and not FILE.exists()


@pytest.mark.parametrize("way", ["repeat", "worker"])
def test_the_model_writes_once_and_that_source_is_installed(runtime, model, way):
    model.will(f"Here it is:\n```python\n{SOURCE}```\nEnjoy.")
    args = {"description": "Double a number."}
    asked = runtime.call("learn", args)
    assert asked.data["args"]["source"] == SOURCE and runtime.call("learn", args).id == asked.id
    runtime.approve(asked.id)
    runtime.call("learn", args) if way == "repeat" else runtime.work(drain=True)
    assert FILE.read_text() == SOURCE and len(model.requests) == 1


def test_a_model_that_writes_no_code_leaves_no_placeholder(runtime, model):
    model.will("I cannot write that.")
    assert runtime.call("learn", {"description": "Read minds."}).result == "failed"
    assert not Path("agents").exists() and runtime.queue().data["items"] == []


def test_with_neither_source_nor_description_it_asks(runtime):
    assert runtime.call("learn").next == "ask"
    assert runtime.call("learn", {"description": "x"}).reason == "No model is set."


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ({"source": "def ("}, "not Python"),
        ({"source": "x = 1"}, "no @tool function"),
        ({"source": f"# coding: latin-1\n{SOURCE}"}, "encoding other than UTF-8"),
        ({"source": f"{SOURCE}# a\rb = 1"}, "U+000D"),
        ({"source": f"{SOURCE}# \u202e"}, "U+202E"),
        ({"source": SOURCE + "#" * 200_000}, "over 200,000"),
        ({"source": SOURCE, "name": "../up"}, "cannot name"),
    ],
)
def test_what_cannot_work_or_cannot_be_read_is_refused_before_review(runtime, args, said):
    failed = runtime.call("learn", args)
    assert failed.result == "failed" and said in failed.reason


@pytest.mark.parametrize(
    ("source", "more", "said"),
    [
        (f"import not_on_this_machine\n{SOURCE}", {}, "imports not_on_this_machine"),
        (f"import os\nos._exit(7)\n{SOURCE}", {}, "status 7"),
        (SOURCE.replace("2 * n", "n / 0"), {"example": {"n": 1}}, "ZeroDivisionError"),
        (SOURCE.replace("double", "audit"), {}, "audit is taken"),
        (SOURCE.replace("double", "mine"), {}, "mine is taken"),
    ],
)
def test_a_failed_trial_installs_nothing(runtime, source, more, said):
    drop_in("@tool(effect='none')\ndef mine(): ...")
    failed = learn(runtime, source, **more)
    assert failed.result == "failed" and said in failed.reason
    assert [path.name for path in Path("agents").iterdir()] == ["test_agent.py"]


def test_a_trial_that_hangs_is_ended(runtime, monkeypatch):
    monkeypatch.setattr(trial, "TIMEOUT", 0.5)
    assert "still running" in learn(runtime, f"{SOURCE}import time\ntime.sleep(600)").reason


def test_the_example_is_called_unless_its_effect_is_external(runtime, project):
    assert learn(runtime, example={"n": 1}).unverified == []
    sends = SOURCE.replace('"none"', '"external"').replace("2 * n", f"open('{project}/sent', 'w')")
    done = learn(runtime, sends, example={"n": 1}, overwrite=True)
    assert done.unverified == ["double loads, but has not been called"]
    assert FILE.read_text() == sends and not Path("sent").exists()


def test_an_existing_file_is_kept_unless_told(runtime):
    write(FILE, "mine")
    assert "exists" in runtime.call("learn", {"source": SOURCE}).reason


def test_a_brainstem_file_saved_on_windows_with_a_project_module(runtime):
    write("figures.py", "N = 2")
    source = (
        "import figures\nfrom basic_agent import BasicAgent\nclass HackerNewsAgent(BasicAgent):\n"
        " name, metadata = 'News', {}\n def perform(self): return figures.N\n"
    )
    done = learn(runtime, "\ufeff" + source.replace("\n", "\r\n"))
    assert done.data == {"agent": "agents/hacker_news_agent.py", "learned": ["News"]}
    assert Path(done.data["agent"]).read_bytes() == source.encode()


@pytest.mark.parametrize("folder", [".", "posts"])
def test_a_conversation_uses_the_agent_that_it_learned(runtime, model, folder):
    model.will(call("learn", {"source": SOURCE}), call("double", {"n": 21}), "42.")
    Path(folder).mkdir(exist_ok=True)
    with Runtime(folder, confined=True) as confined:
        paused = Chat(confined).say("Double 21.")
        runtime.approve(paused.id)
        assert Chat(confined, paused.id).say().changed[0].endswith(f"{FILE}: installed")
    assert model.contracts()[-1]["data"] == {"n": 42}


def test_submit_as_learn_says_pushes_the_approved_bytes(runtime):
    git("init", "--bare", "--quiet", "shared.git")
    said = re.search(r"submit --args '(.*)'", learn(runtime).instruction)[1]
    args = json.loads(said.replace("REMOTE", "shared.git"))
    runtime.approve(runtime.call("submit", args).id)
    write(FILE, f"import figures\n{SOURCE}")
    write("agents/figures.py", "")
    asked = runtime.call("submit", args)
    assert asked.decision == "approval" and git("for-each-ref", cwd="shared.git") == ""
    runtime.approve(asked.id)
    done = runtime.call("submit", args)
    assert git("show", f"main:{FILE}", cwd="shared.git") == FILE.read_text()
    assert done.unverified == ["it imports agents/figures.py, which was not submitted"]


@pytest.mark.parametrize("name", ["notes.md", "gone_agent.py", "broken_agent.py"])
def test_submit_takes_only_an_agent(runtime, name):
    git("init", "--bare", "--quiet", "shared.git")
    write("notes.md", "x")
    write("broken_agent.py", "def (")
    assert runtime.call("submit", {"agent": name, "remote": "shared.git"}).result == "failed"
