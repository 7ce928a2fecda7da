"""Pydantic's models and constraints, as a tool's arguments and results."""

import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import jsonschema
import pytest
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, SecretStr, field_validator

from segue import Contract, Runtime, Secret, tool
from tests.support import write

pytestmark = pytest.mark.usefixtures("project")


class Payee(BaseModel):
    name: str = Field(min_length=2, alias="payeeName")

    @field_validator("name")
    @classmethod
    def known(cls, name):
        return {"Ana": name, "Bo": name}[name]


class Payment(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)
    amount: Decimal = Field(gt=0)
    to: Payee
    on: date = date(2030, 1, 1)
    receipts: list[Path] = []


@tool(effect="external")
def pay(
    request: Payment | Payee,
    copies: PositiveInt = 1,
    note: Annotated[str, Field(max_length=3)] = "",
    tags: list[str] = Field(default_factory=list, max_length=1),  # noqa: B008
) -> Payment:
    assert tags == []
    for receipt in request.receipts:
        receipt.write_text(receipt.read_text() + " paid")
    return request.model_copy(update={"receipts": []})


GOOD = {"amount": "9.50", "to": {"payeeName": "Ana"}, "on": "2031-02-03"}


@pytest.fixture
def runtime(project):
    with Runtime(tools=[pay]) as opened:
        yield opened


def test_a_model_goes_in_and_comes_out_and_its_paths_are_recorded(runtime):
    write("r.txt", "due")
    args = {"request": GOOD | {"receipts": ["r.txt"]}}
    asked = runtime.call("pay", args)
    assert list(asked.data["files"]) == ["r.txt"]
    runtime.approve(asked.id)
    done = runtime.call("pay", args)
    assert (done.data, done.changed) == (GOOD | {"receipts": []}, ["r.txt: modified"])
    assert Path("r.txt").read_text() == "due paid"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"request": GOOD | {"amount": "-1"}}, "greater than 0"),
        ({"request": GOOD | {"to": {"payeeName": "A"}}}, "to.payeeName"),
        ({"request": GOOD | {"to": {"payeeName": "Cy"}}}, "KeyError"),
        ({"request": GOOD, "copies": 0}, "argument copies"),
        ({"request": GOOD, "note": "long"}, "at most 3"),
        ({"request": GOOD, "tags": ["a", "b"]}, "at most 1"),
    ],
)
def test_constraints_are_checked_before_the_gate(runtime, args, cause):
    refused = runtime.call("pay", args)
    assert (refused.result, runtime.queue().data["waiting"]) == ("failed", 0)
    assert cause in refused.reason


def test_the_schema_has_the_models_and_their_constraints(runtime):
    schema = runtime.tools("pay").data["schema"]
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    assert schema["required"] == ["request"]
    assert is_valid({"request": GOOD})
    assert not is_valid({"request": {"payeeName": "A"}})
    assert not is_valid({"request": GOOD, "copies": 0})


def test_a_model_may_stand_anywhere_in_a_result():
    class Verdict(BaseModel):
        result: str = "failed"
        next: str = "stop"
        reason: str = "No."

    data = {"to": [Payee(payeeName="Bo")]}
    inside = tool(effect="none", name="inside")(
        lambda: Contract(result="success", next="continue", reason=".", data=data)
    )
    with Runtime(tools=[inside, tool(effect="none", name="says")(lambda: Verdict())]) as runtime:
        assert runtime.call("inside").data == {"to": [{"payeeName": "Bo"}]}
        assert runtime.call("says").result == "failed"


def test_a_secret_str_is_a_secret(monkeypatch):
    @tool(effect="none")
    def show(key: SecretStr):
        return f"{len(key)}: {key.get_secret_value()}"

    monkeypatch.setenv("KEY", "opensesame")
    with Runtime(tools=[show]) as runtime:
        assert runtime.call("show", {"key": "env:KEY"}).summary == "10: [secret]"
        assert "in clear" in runtime.call("show", {"key": "opensesame"}).reason


@pytest.mark.parametrize("kind", [Secret, SecretStr | None])
def test_a_secret_inside_a_model_is_refused(kind):
    class Login(BaseModel):
        password: kind

    def enter(login: list[Login]): ...

    with pytest.raises(TypeError, match="recorded in clear"):
        tool(effect="none")(enter)


def test_pydantic_is_not_imported_for_a_tool_without_it():
    program = """
import sys, segue
@segue.tool(effect="none")
def double(n: int, more: list[str] | None = None): return {"n": 2 * n}
runtime = segue.Runtime(tools=[double])
assert runtime.call("double", {"n": 2}).data == {"n": 4} and runtime.tools("double").data
assert "pydantic" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
