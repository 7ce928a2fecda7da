"""Any function as a tool: what it returns, raises, prints and writes."""

import asyncio
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest

from segue import Contract, Runtime, tool
from tests.support import drop_in, output, write

pytestmark = pytest.mark.usefixtures("store")


def call(function, args=None, **options):
    with Runtime(tools=[tool(**{"effect": "none", "name": "it", **options})(function)]) as runtime:
        return runtime.call("it", args)


@pytest.mark.parametrize(
    ("value", "data"),
    [(None, {}), (3, {"value": 3}), ("hi", {"value": "hi"}), ({"a": [1]}, {"a": [1]})],
)
def test_a_plain_value_means_success(value, data):
    contract = call(lambda: value)
    assert (contract.result, contract.next, contract.data) == ("success", "continue", data)
    assert output(contract) == value


def test_an_async_tool_runs_inside_and_outside_a_loop():
    async def double(n: int):
        await asyncio.sleep(0)
        return n * 2

    async def from_a_loop():
        return call(double, {"n": 4})

    assert call(double, {"n": 2}).data == {"value": 4}
    assert asyncio.run(from_a_loop()).data == {"value": 8}


@pytest.mark.parametrize("error", [ValueError("no luck"), SystemExit("no luck")])
def test_an_exception_is_a_failed_contract_with_its_traceback_in_the_artifact(error):
    def broken():
        raise error

    contract = call(broken)
    assert (contract.result, contract.next) == ("failed", "stop")
    assert "no luck" in contract.reason
    assert "in broken" in output(contract)["traceback"]


def test_a_tool_that_overruns_fails():
    def slow():
        while True:
            time.sleep(0.01)

    contract = call(slow, timeout=0.05)
    assert (contract.result, contract.reason) == ("failed", "it timed out after 0.05 seconds.")


@pytest.mark.parametrize(
    "value", [object(), {"result": "failed", "next": "continue", "reason": ""}, {"a": print}]
)
def test_a_malformed_result_fails(value):
    contract = call(lambda: value)
    assert contract.result == "failed"
    assert "malformed result" in contract.reason


def test_a_dictionary_that_says_failed_is_no_success():
    assert call(lambda: {"result": "failed", "next": "stop", "reason": "No."}).exit_code == 2


def test_a_tool_cannot_forge_the_runtimes_fields():
    forged = Contract(
        id="x", tool="approve", result="blocked", next="review", decision="approval", reason="."
    )
    contract = call(lambda: forged)
    assert (contract.tool, contract.decision) == ("it", "review")
    assert contract.id != "x"


def test_arguments_are_converted_to_their_types():
    @dataclass
    class Leg:
        day: int
        file: Path

    def plan(legs: list[Leg], seat: Literal["aisle", "window"] = "aisle"):
        return [legs[0].day, legs[0].file.read_text(), seat]

    write("a.txt", "text")
    assert call(plan, {"legs": [{"day": 1, "file": "a.txt"}]}).output == [1, "text", "aisle"]
    wrong = call(plan, {"legs": [], "seat": "roof"})
    assert wrong.result == "failed"
    assert "argument seat" in wrong.reason
    assert "no parameter 'sit'; it has: legs, seat" in call(plan, {"sit": 1}).reason


def test_any_annotation_has_a_schema():
    @tool(effect="none")
    def show(value: object, phase: complex = 1j):
        return repr(value)

    with Runtime(tools=[show]) as runtime:
        assert runtime.call("show").data["schema"]["required"] == ["value"]
        assert runtime.call("show", {"value": [1]}).summary == "[1]"


def test_changed_is_complete_even_when_the_author_forgets_it():
    def shout(file: Path, folder: Path):
        file.write_text(file.read_text().upper())
        (folder / "old").unlink()
        (folder / "new").touch()

    write("a.txt", "text")
    write("out/old", "")
    contract = call(shout, {"file": "a.txt", "folder": "out"}, effect="local")
    assert sorted(contract.changed) == ["a.txt: modified", "out/new: created", "out/old: deleted"]


def test_the_artifact_stands_alone():
    def count(file: Path):
        return len(file.read_text())

    write("a.txt", "text")
    contract = call(count, {"file": "a.txt"})
    artifact = json.loads(Path(contract.artifact).read_bytes())
    assert artifact["contract"] == contract.to_dict()
    assert artifact["arguments"] == {"file": "a.txt"}
    assert (artifact["version"], artifact["output"], artifact["tool"]["name"]) == (1, 4, "it")
    assert [len(artifact["tool"]["sha256"]), len(artifact["inputs"][0]["sha256"])] == [64, 64]


def test_a_tool_runs_in_the_callers_folder_whoever_takes_the_turn(project, runtime):
    drop_in("""
        @tool(effect="none")
        def where(): return os.getcwd()
    """)
    (project / "sub").mkdir()
    with Runtime(project / "sub") as below:
        below.call("where", enqueue=True)
    taken = []
    runtime.work(drain=True, on_turn=taken.append)
    assert taken[0].data["value"] == str(project / "sub")
    assert os.getcwd() == str(project)  # noqa: PTH109


def test_what_a_tool_prints_never_corrupts_the_json(cli):
    drop_in("""
        print("at import")
        @tool(effect="none")
        def noisy():
            print("from Python")
            os.system("echo from a child")
    """)
    assert cli("call", "noisy", exit=0)["result"] == "success"


def test_a_tool_must_declare_its_effect():
    for decorate in (lambda: tool(print), tool, lambda: tool(effect="safe")):
        with pytest.raises(TypeError, match="needs effect="):
            decorate()
    with pytest.raises(TypeError, match="decorate it"):
        Runtime(tools=[print])


def test_a_turn_that_cannot_be_recorded_still_says_what_it_changed(runtime):
    source = """
        @tool(effect="local")
        def tidy(path: Path) -> None:
            path.write_text("tidy")
            Path(".segue/artifacts").rmdir()
    """
    drop_in(source, "tidy")
    write("a.txt", "untidy")
    failed = runtime.call("tidy", {"path": "a.txt"})
    assert (failed.result, failed.changed) == ("failed", ["a.txt: modified"])
    assert "cannot be recorded" in failed.reason


@pytest.mark.parametrize(("effect", "result"), [("none", "failed"), ("external", "partial")])
def test_a_result_over_the_limit_is_not_kept(runtime, monkeypatch, effect, result):
    monkeypatch.setattr("segue.runtime.tool.outcomes.RESULT_LIMIT", 5000)
    drop_in(f'@tool(effect="{effect}")\ndef dump(): return {{"rows": "x" * 5000}}')
    runtime.approve(runtime.call("dump").id)
    dropped = runtime.call("dump")
    assert (dropped.result, dropped.data, "over the limit" in dropped.reason) == (result, {}, True)
    assert ("Do not repeat" in dropped.instruction) == (effect == "external")
    assert Path(dropped.artifact).stat().st_size < 5000
