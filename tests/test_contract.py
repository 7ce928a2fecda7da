from itertools import product
from pathlib import Path
from typing import get_args

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import segue
from segue import Allow, Contract, Scope, render
from segue.contract import Next, Result, ToRun, advised
from tests.support import SCHEMA

SENSELESS = [("failed", "continue"), ("blocked", "continue"), ("success", "retry")]
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def plain(**fields):
    return Contract(**{"result": "success", "next": "continue", "reason": "Done.", **fields})


@pytest.mark.parametrize(("result", "next"), list(product(get_args(Result), get_args(Next))))
def test_the_class_and_the_schema_refuse_the_same_pairs(result, next):
    written = plain().to_dict() | {"result": result, "next": next}
    assert VALIDATOR.is_valid(written) == ((result, next) not in SENSELESS)
    if (result, next) in SENSELESS:
        with pytest.raises(ValueError, match="cannot be followed"):
            plain(result=result, next=next)
    else:
        assert plain(result=result, next=next).to_dict() == written


def test_the_schema_names_every_field():
    assert set(plain().to_dict()) | {"shortened"} == set(SCHEMA["properties"])


@pytest.mark.parametrize(
    ("result", "next", "code"),
    [
        ("success", "continue", 0),
        ("partial", "continue", 0),
        ("success", "stop", 10),
        ("partial", "review", 10),
        ("blocked", "ask", 10),
        ("failed", "retry", 2),
        ("failed", "stop", 2),
    ],
)
def test_exit_codes(result, next, code):
    assert plain(result=result, next=next).exit_code == code


@pytest.mark.parametrize(
    "fields",
    [
        {"result": "ok"},
        {"next": "go"},
        {"reason": None},
        {"changed": "one fact"},
        {"data": [1]},
        {"scope": {"deny": ["send"]}},
        {"scope": {"denies": ["effect:extrenal"]}},
    ],
)
def test_a_malformed_field_is_named(fields):
    with pytest.raises(ValueError, match=rf"malformed: .* at `\$.{next(iter(fields))}"):
        plain(**fields)


def test_a_scope_may_be_given_as_json_and_may_pin_a_path():
    expected = Scope([Allow("send", {"draft": "a.md"})])
    assert plain(scope={"allows": [{"tool": "send", "args": {"draft": "a.md"}}]}).scope == expected
    assert plain(scope=Scope([Allow("send", {"draft": Path("a.md")})])).scope == expected


def test_every_public_name_resolves():
    assert [getattr(segue, name) for name in segue.__all__]
    assert not hasattr(segue, "Project")


long_text = st.builds(lambda text, times: text * times, st.text(max_size=9), st.integers(0, 4000))
facts = st.builds(lambda fact, times: [fact] * times, long_text, st.integers(0, 30))


@given(long_text, long_text, long_text, facts, st.dictionaries(st.text(max_size=5), long_text))
def test_output_is_bounded_valid_and_says_what_it_cut(reason, summary, step, changed, data):
    contract = plain(
        reason=reason,
        summary=summary,
        instruction=step,
        changed=changed,
        unverified=changed,
        data=data,
        scope=Scope([Allow("next", data)]),
    )
    shown, whole = render.bounded(contract), contract.to_dict()
    VALIDATOR.validate(shown)
    assert len(render.as_json(shown)) <= 8000
    assert len(render.as_text(contract)) <= 8400
    assert shown.get("shortened", []) == [name for name in whole if shown[name] != whole[name]]
    assert shown["data"].items() <= data.items()


def test_text_from_a_file_cannot_drive_the_terminal():
    text = render.as_text(plain(summary="a\x1b[2Jb\u202ec\rd", changed=["\x07"]))
    assert not set(text) & set("\x1b\u202e\r\x07")


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        (["show"], "Nothing ran. To see it, call the tool show for: t2"),
        (["show", "segue_show"], "Nothing ran. To see it, call the tool segue_show for: t2"),
        ([], ""),
    ],
)
def test_an_instruction_is_worded_for_its_reader(tools, expected):
    contract = advised(plain(), "Nothing ran.", ToRun("To see it,", "show t2"))
    assert contract.instruction == "Nothing ran. To see it, run: segue show t2"
    assert render.for_model(contract, tools).instruction == expected


def test_a_tools_own_instruction_is_passed_on_as_it_is():
    own = "Whatever you do, do not run: segue log"
    assert render.for_model(plain(instruction=own), ["log"]).instruction == own
