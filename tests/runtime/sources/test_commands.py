"""An existing command, wrapped as a tool by a settings entry."""

import json
import sys

import pytest

from tests.support import write


def wrap(script, *words, more='effect = "none"'):
    write("script.py", f"import os, sys, time\n{script}")
    command = json.dumps([sys.executable, "script.py", *words])
    write("segue.toml", f"[tools.it]\ncommand = {command}\n{more}")


@pytest.mark.parametrize(
    ("code", "outcome"),
    [(0, ("success", "continue")), (10, ("partial", "review")), (3, ("failed", "stop"))],
)
def test_exit_codes_map_to_dispositions(runtime, code, outcome):
    wrap(f"print('said'); sys.exit({code})", more='effect = "none"\nexit_codes = {10 = "review"}')
    contract = runtime.call("it")
    assert (contract.result, contract.next) == outcome
    assert contract.data == {"exit_code": code, "stdout": "said\n"}


def test_an_argument_stays_one_word_of_text(runtime):
    wrap("print(sys.argv[1:])", "{text}", "--n={text}", "{{kept}}")
    text = "a b; $(echo c) {text}"
    assert runtime.call("it", {"text": text}).summary == f"{[text, f'--n={text}', '{kept}']}\n"
    assert "would be read as an option" in runtime.call("it", {"text": "--force"}).reason
    assert runtime.call("it").data["missing"] == ["text"]


def test_a_command_without_an_effect_is_gated_and_its_script_is_its_code(runtime):
    wrap("print('one')", more="")
    asked = runtime.call("it")
    assert "declares no effect" in asked.reason
    runtime.approve(asked.id)
    wrap("print('two')", more="")
    assert "the code of it changed" in runtime.call("it").reason


def test_an_approved_command_reads_the_approved_bytes(runtime):
    script = "open('a.txt', 'w').write('late'); print(open(sys.argv[1]).read())"
    wrap(script, "{file}", more='parameters = {file = "path"}')
    write("a.txt", "approved")
    runtime.approve(runtime.call("it", {"file": "a.txt"}).id)
    assert runtime.call("it", {"file": "a.txt"}).summary == "approved\n"


def test_a_command_is_killed_at_its_time_out(runtime):
    wrap("time.sleep(600)", more='effect = "none"\ntimeout = 0.1')
    assert runtime.call("it").reason == "it timed out after 0.1 seconds."


def test_a_missing_program_is_named(runtime):
    write("segue.toml", '[tools.it]\ncommand = ["no-such-program"]\neffect = "none"')
    assert "no-such-program cannot be started" in runtime.call("it").reason
