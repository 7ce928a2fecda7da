"""Calls that end badly: the contract says what ran, a time limit holds, and nothing hangs."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from segue import Contract, Runtime, tool
from segue.runtime.files import snapshot
from tests.runtime.system.test_processes import is_gone
from tests.support import drop_in, effects, wait_for, write


@pytest.fixture
def runtime(project):
    with Runtime() as opened:
        yield opened


def approved(runtime, name="pay", args=None):
    runtime.approve(runtime.call(name, args).id)
    return runtime.call(name, args)


@pytest.mark.parametrize(
    "ending",
    [
        "return object()",
        "return {'result': 'failed', 'next': 'continue', 'reason': ''}",
        "return '\\ud800'",
        "loop = []; loop.append(loop); return loop",
        "os._exit(0)",
    ],
)
def test_an_effect_without_a_usable_result_waits_for_a_person(runtime, ending):
    drop_in(f"@tool(effect='external')\ndef pay():\n    mark('paid'); {ending}")
    contract = approved(runtime)
    assert (contract.next, contract.decision) == ("review", "outcome")
    assert f"segue answer {contract.id}" in contract.instruction
    assert runtime.call("pay").decision == "outcome"
    assert effects() == ["paid"]


@pytest.mark.parametrize("source", ["function", "unprintable", "command", "brainstem"])
def test_a_failure_after_the_gate_invites_no_second_call(runtime, source):
    if source == "command":
        write("segue.toml", f"tools.pay.command = {json.dumps([sys.executable, '-c', 'exit(3)'])}")
    elif source == "brainstem":
        drop_in("class Pay:\n name, metadata = 'pay', {}\n def perform(_): return {'error': 'x'}")
    else:
        text = "1 / 0" if source == "unprintable" else "'no'"
        drop_in(f"""
            class Odd(Exception):
                def __str__(self): return {text}
            @tool(effect="external")
            def pay(): raise Odd
        """)
    contract = approved(runtime)
    assert contract.unverified == ["whether pay had any effect before it failed"]
    assert (contract.result, "may have happened" in contract.instruction) == ("failed", True)


@pytest.mark.parametrize("fault", ["artifacts", "segue"])
def test_an_effect_that_cannot_be_recorded_says_that_it_ran(runtime, monkeypatch, fault):
    drop_in("""
        @tool(effect="external")
        def pay(away: bool):
            mark("paid")
            if away: os.rename(".segue/artifacts", "away")
    """)
    if fault == "segue":
        monkeypatch.setattr(snapshot, "doubts", lambda turn: 1 / 0)
    args = {"away": fault == "artifacts"}
    contract = approved(runtime, args=args)
    assert contract.unverified == ["whether the effect of pay happened"]
    assert "Do not repeat the call" in contract.instruction
    if args["away"]:
        Path("away").rename(".segue/artifacts")
    assert (runtime.call("pay", args).decision, effects()) == ("outcome", ["paid"])


@pytest.mark.parametrize(
    ("facts", "added"),
    [
        (["data.md: rewritten"], ["a.md", "docs/a.md", "my a.md"]),
        (["Rewrote `docs/a.md`, and ./data.md."], ["a.md", "my a.md"]),
        (["my a.md: rewritten", "a.md.bak: kept"], ["a.md", "data.md", "docs/a.md"]),
        (["a.md"], ["data.md", "docs/a.md", "my a.md"]),
    ],
)
def test_a_change_is_listed_unless_a_fact_names_its_whole_path(project, facts, added):
    @tool(effect="local")
    def edit(files: list[Path]):
        for file in files:
            file.write_text("new")
        return Contract(result="success", next="continue", reason=".", changed=facts)

    names = [str(write(name, "old")) for name in ("a.md", "data.md", "docs/a.md", "my a.md")]
    with Runtime(tools=[edit]) as runtime:
        changed = runtime.call("edit", {"files": names}).changed
    assert changed == facts + [f"{name}: modified" for name in added]


def test_a_file_that_becomes_a_folder_and_the_reverse_are_changes(runtime):
    drop_in("""
        @tool(effect="local")
        def swap(file: Path, folder: Path):
            file.unlink(); file.mkdir(); (file / "in").touch()
            (folder / "in").unlink(); folder.rmdir(); folder.touch()
    """)
    write("a", "")
    write("b/in", "")
    changed = runtime.call("swap", {"file": "a", "folder": "b"}).changed
    assert sorted(changed) == ["a/in: created", "a: deleted", "b/in: deleted", "b: created"]


def test_a_tool_that_only_reads_does_not_hide_a_change(runtime):
    drop_in("@tool(effect='none')\ndef look(file: Path): file.write_text('new')")
    contract = runtime.call("look", {"file": str(write("a.md", "old"))})
    assert contract.unverified == ["a.md changed while look ran, which was only to read it"]


def test_no_exit_of_an_agent_passes_for_success(cli):
    drop_in("from os import _exit\n_exit(0)", "loading")
    drop_in("""
        import multiprocessing, threading
        @tool(effect="none")
        def leave():
            (child := multiprocessing.get_context("fork").Process()).start(); child.join()
            mark(child.exitcode)
            os._exit(0)
        @tool(effect="none")
        def aside(): threading.Thread(target=os._exit, args=[0]).start(); time.sleep(60)
    """)
    assert "called os._exit" in cli("call", "leave", exit=2)["reason"]
    assert effects() == ["0"]
    done = cli.raw("call", "aside", "--json")
    assert (done.returncode, b"ended the process" in done.stderr) == (2, True)


def test_the_programs_own_exit_is_left_as_it_was(runtime):
    real = os._exit
    drop_in("@tool(effect='none')\ndef leave(): os._exit(0)")
    assert (runtime.call("leave").result, os._exit) == ("failed", real)


def test_a_tools_own_keyboard_interrupt_stops_no_worker(project):
    @tool(effect="none")
    def own():
        raise KeyboardInterrupt

    @tool(effect="none")
    def pressed():
        signal.raise_signal(signal.SIGINT)

    drop_in("@tool(effect='none')\ndef dropped(): raise KeyboardInterrupt")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with Runtime(tools=[own, pressed]) as runtime:
            for name in ("own", "dropped"):
                runtime.call(name, enqueue=True)
            assert runtime.work(drain=True).data["failed"] == 2
            with pytest.raises(KeyboardInterrupt):
                runtime.call("pressed")
    finally:
        signal.signal(signal.SIGINT, previous)


def test_ctrl_c_during_an_effect_says_that_it_may_have_happened(runtime, cli):
    drop_in("""
        import signal, threading
        @tool(effect="external")
        def pay():
            mark("paid")
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(60)
    """)
    runtime.approve(runtime.call("pay").id)
    # A shell's background job ignores the signal, and a child would inherit that.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert cli("call", "pay")["unverified"] == ["whether the effect of pay happened"]
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (runtime.call("pay").decision, effects()) == ("outcome", ["paid"])


def test_a_result_that_comes_late_is_no_success(project):
    @tool(effect="local", timeout=0.001)
    def busy():
        return sum(range(10**7))  # No other thread runs meanwhile.

    with Runtime(tools=[busy]) as runtime:
        assert runtime.call("busy").reason == "busy timed out after 0.001 seconds."


LIMITED = """
import dataclasses, re, subprocess, sys
from concurrent.futures import ProcessPoolExecutor
calls = []

@dataclasses.dataclass
class Plan:
    how: str

@tool(effect="{effect}", timeout={timeout})
def work(plan: Plan):
    calls.append(plan.how)
    if plan.how in ("killed", "orphaned"):
        pool = ProcessPoolExecutor(1)
        mark(f"{{os.getpid()}} {{pool.submit(os.getpid).result()}}")
        os.kill(os.getpid(), 9) if plan.how == "killed" else time.sleep(600)
    if plan.how == "stuck":
        re.match("(a+)+$", "a" * 100 + "b")
    return [len(calls), os.getcwd(), os.environ.get("LATER")]
"""


def test_a_dropped_in_tools_limit_holds_in_a_regular_expression(runtime):
    drop_in(LIMITED.format(effect="none", timeout=0.3))
    stuck = runtime.call("work", {"plan": {"how": "stuck"}})
    assert (stuck.result, stuck.reason) == ("failed", "work timed out after 0.3 seconds.")


def test_a_limited_tool_keeps_its_variables_and_sees_the_present(project, runtime, monkeypatch):
    drop_in(LIMITED.format(effect="none", timeout=60))
    drop_in("@tool(effect='none')\ndef other(): ...", "z")
    args = {"plan": {"how": "well"}}
    assert runtime.call("work", args).output == [1, str(project), None]
    monkeypatch.setenv("LATER", "set")
    assert runtime.call("work", args).output == [2, str(project), "set"]
    drop_in(LIMITED.format(effect="none", timeout=61))
    assert runtime.call("work", args).output[0] == 1
    runtime.close()
    assert not [each for each in psutil.Process().children() if "serve()" in str(each.cmdline())]


def test_a_killed_tool_is_noticed_though_its_pool_lives_on(runtime):
    drop_in(LIMITED.format(effect="external", timeout=600))
    contract = approved(runtime, "work", {"plan": {"how": "killed"}})
    assert (contract.decision, "status -9" in contract.reason) == ("outcome", True)
    wait_for(lambda: all(map(is_gone, map(int, effects()[0].split()))))


def test_a_limited_tool_dies_with_segue(cli):
    drop_in(LIMITED.format(effect="none", timeout=600))
    with cli.start("call", "work", "--args", {"plan": {"how": "orphaned"}}) as process:
        wait_for(effects)
        process.kill()
    wait_for(lambda: all(map(is_gone, map(int, effects()[0].split()))))


def test_a_pool_that_outlives_segue_holds_up_neither_the_caller_nor_recovery(store, cli):
    drop_in(LIMITED.format(effect="external", timeout=None))
    args = {"plan": {"how": "killed"}}
    with Runtime() as runtime:
        runtime.approve(runtime.call("work", args).id)
        with cli.start("call", "work", "--args", args) as process:
            process.wait()
            survivor = psutil.Process(int(effects()[0].split()[1]))
            try:
                wait_for(lambda: runtime.queue().data["waiting"] == 1, 20)
                held = [each.readlink() for each in Path(f"/proc/{survivor.pid}/fd").glob("*")]
                assert Path(f"/proc/self/fd/{process.stdout.fileno()}").resolve().name not in map(
                    str, held
                )
            finally:
                survivor.kill()
        assert runtime.call("work", args).decision == "outcome"


@pytest.mark.parametrize(("settings", "attempts"), [("", 3), ("tools.fetch.attempts = 2", 2)])
def test_a_tool_names_the_exceptions_that_mean_retry(project, settings, attempts):
    times = []

    @tool(effect="none", retry_on=ConnectionError, attempts=3, backoff=0.01)
    def fetch(kind: str):
        times.append(time.monotonic())
        raise {"reset": ConnectionResetError, "key": KeyError}[kind]

    write("segue.toml", settings)
    with Runtime(tools=[fetch]) as runtime:
        assert runtime.call("fetch", {"kind": "reset"}).next == "retry"
        assert f"Gave up after {attempts} attempts" in runtime.work(drain=True).summary
        assert len(times) == attempts
        assert runtime.call("fetch", {"kind": "key"}).next == "stop"
