"""What differs on Windows and macOS. Every test here runs on all three systems."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from segue import Runtime
from segue.runtime.system import parallel, processes
from tests.runtime.system.test_processes import is_gone
from tests.support import drop_in, effects, output, wait_for, write

TYPED, FIXED = "Voce nao sabe → 5 €.\r\n", "Você não sabe → 5 €.\r\n"

AUDIT = """
import multiprocessing, sys
from segue import Runtime
from segue.runtime.system import parallel
from segue.checkers.accents import checker

with open("effects.log", "a") as log:
    print(__name__, file=log)
parallel.cores = lambda: 2
checker._WORTH_A_POOL = {"fork": 1, "spawn": 1}
"""


@pytest.fixture
def cp1252(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("PYTHONUTF8", "0")


def text(name):
    return Path(name).read_bytes().decode()


def test_nothing_is_lost_on_a_cp1252_console(cp1252, cli):
    write("docs/ação.md", TYPED)
    audited = cli("audit", str(Path("docs/ação.md")), exit=0)
    assert (audited["changed"], text("docs/ação.md")) == (
        ["docs/ação.md: 2 accents restored"],
        FIXED,
    )
    assert cli.raw("audit", "-", input=TYPED.encode()).stdout.decode() == FIXED
    assert "success → continue" in cli.raw("undo", audited["id"]).stdout.decode()
    assert text("docs/ação.md") == TYPED


def test_the_hook_on_a_cp1252_console(cp1252, project, cli):
    path = str(write("ação.md", TYPED).resolve())
    event = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Write",
        "cwd": str(project),
        "tool_input": {"file_path": path[0].lower() + path[1:]},
    }
    done = cli.raw("hook", input=json.dumps(event, ensure_ascii=False).encode())
    assert (done.returncode, text(path)) == (0, FIXED)
    assert "ação.md" in json.dumps(json.loads(done.stdout), ensure_ascii=False)


def test_a_tool_may_print_what_the_console_lacks(cp1252, cli):
    drop_in("@tool(effect='none')\ndef say(): print('→'); return '→'")
    assert cli("call", "say", exit=0)["summary"] == "→"


def run_program(source):
    for name in "abc":
        write(f"docs/{name}.md", TYPED)
    done = subprocess.run(
        [sys.executable, write("program.py", AUDIT + source)], capture_output=True
    )
    assert (done.returncode, b"Warning" in done.stderr) == (0, False), done.stderr
    assert [text(f"docs/{name}.md") for name in "abc"] == [FIXED] * 3
    return effects()


def test_a_large_audit_spawns_where_it_cannot_fork(project):
    ran = run_program("""
import os
from segue.__main__ import run
vars(os).pop("fork", None), vars(os).pop("sched_getaffinity", None)
if __name__ == "__main__":
    sys.argv[1:] = ["audit", "docs"]
    run()
""")
    assert "__mp_main__" in ran


def test_another_program_is_never_run_again_by_a_spawned_process(project):
    source = "import os; vars(os).pop('fork', None)\nRuntime().call('audit', {'path': 'docs'})"
    assert run_program(source) == ["__main__"]


def test_the_work_of_a_process_that_dies_is_still_done(project):
    run_program("""
if __name__ != "__main__":
    sys.exit(1)
multiprocessing.set_start_method("spawn")
Runtime().call('audit', {'path': 'docs'})
""")


def test_cores_are_counted_without_affinity(monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 6)
    assert parallel.cores() == 6


def test_a_commit_is_flushed_in_full(project):
    with Runtime() as runtime:
        assert runtime.project.ledger.database.execute("PRAGMA fullfsync") == [(1,)]


def test_an_approved_tool_works_on_copies_and_a_replay_on_the_record(project):
    drop_in("""
        @tool(effect="external")
        def send(folder: Path):
            (folder / "in" / "new.txt").write_text("new")
            return str(folder / "in")

        @tool(effect="none", reads=["docs/**"])
        def count(): return len(list(Path("docs").rglob("*.txt")))
    """)
    write("docs/in/a.txt", "")
    with Runtime() as runtime:
        counted = runtime.call("count")
        runtime.approve(runtime.call("send", {"folder": "docs"}).id)
        sent = runtime.call("send", {"folder": "docs"})
        assert (sent.changed, Path(sent.summary)) == (["docs/in/new.txt: created"], Path("docs/in"))
        assert runtime.show(counted.id).data["stale"] == ["docs/** changed"]
        assert (output(runtime.replay(counted.id)), runtime.verify().result) == (1, "success")


def test_a_killed_effect_waits_for_a_person(cli):
    drop_in("@tool(effect='external')\ndef pay(): mark(os.getpid()); time.sleep(600)")
    with Runtime() as runtime:
        runtime.approve(runtime.call("pay").id)
        with cli.start("call", "pay"):
            wait_for(effects)
            assert runtime.queue().data["waiting"] == 0
            psutil.Process(int(effects()[0])).kill()
        assert (runtime.call("pay").decision, len(effects())) == ("outcome", 1)


def test_time_limits_kill_a_tool_and_a_commands_child(project):
    drop_in(
        "import re\n@tool(effect='none', timeout=0.3)\ndef stuck(): re.match('(a+)+b', 'a' * 99)"
    )
    with Runtime() as runtime:
        assert "timed out" in runtime.call("stuck").reason
    sleep = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
    script = f"import subprocess as s; p = s.Popen({sleep}); print(p.pid, flush=True); p.wait()"
    with pytest.raises(subprocess.TimeoutExpired) as raised:
        processes.run([sys.executable, "-S", "-c", script], timeout=3)
    wait_for(lambda: is_gone(int(raised.value.stdout)))


def test_a_commands_accents_arrive(project):
    command = [sys.executable, "-c", "import sys; print(sys.argv[1])", "{text}"]
    write("segue.toml", f"[tools.say]\ncommand = {json.dumps(command)}\neffect = 'none'")
    with Runtime() as runtime:
        assert runtime.call("say", {"text": "ação → fim"}).summary == "ação → fim\n"


def test_a_batch_file_is_given_nothing_that_it_would_run(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: f"{name}.CMD")
    assert processes._on_windows(["eslint", "a b.js"]) == ["eslint.CMD", "a b.js"]
    with pytest.raises(OSError, match="batch file"):
        processes._on_windows(["eslint", "a&b.js"])


def test_another_mcp_server_is_gated(project):
    command = [sys.executable, "-S", str(Path(__file__).parent / "runtime/sources/shop.py")]
    write("segue.toml", f"[servers.shop]\ncommand = {json.dumps(command)}\nstart_timeout = 120")
    with Runtime() as runtime:
        runtime.approve(runtime.call("shop_buy", {"item": "tea"}).id)
        assert (runtime.call("shop_buy", {"item": "tea"}).summary, effects()) == ("Done.", ["buy"])
