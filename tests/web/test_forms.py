"""Forms made from a tool's schema."""

import re
from datetime import date
from typing import Annotated

import msgspec
import pytest
from playwright.sync_api import expect

from segue import Runtime, tool
from segue.web import forms
from tests.support import drop_in, effects
from tests.web.support import button


def test_each_type_gets_its_control_and_arrives_as_that_type(site, page, store):
    page.goto(f"/turns/{site.runtime.call('plan').id}")
    page.get_by_role("group", name="traveller").get_by_label("name").fill("Inês")
    page.get_by_label("day").fill("2031-05-04")
    page.get_by_label("seats").fill("2")
    page.get_by_label("cabin").select_option("business")
    page.get_by_label("flexible").select_option("no")
    page.get_by_label("stops").fill("Faro\nPorto\n")
    page.get_by_text("Other arguments").click()
    page.get_by_label("budget").fill("99.5")
    button(page, "Record the answer").click()
    expect(page.locator("#standing")).to_contain_text("Nothing has run yet")
    site.runtime.work(drain=True)
    assert effects() == [
        "(Traveller(name='Inês', age=30), '2031-05-04', 2, 'business', False, "
        "['Faro', 'Porto'], 99.5)"
    ]


def test_a_refused_answer_keeps_what_was_typed_and_records_no_secret(site, page, project):
    drop_in('@tool(effect="none")\ndef login(user: str, key: Secret): ...', "login")
    page.goto(f"/turns/{site.runtime.call('login').id}")
    page.get_by_label("user").fill("ana")
    page.get_by_label("key", exact=True).fill("in-the-clear")
    page.keyboard.press("Enter")
    expect(page.locator(".fault")).to_contain_text("env:NAME")
    expect(page.get_by_label("user")).to_have_value("ana")
    stored = [each for each in (project / ".segue").rglob("*") if each.is_file()]
    assert not any(b"in-the-clear" in each.read_bytes() for each in stored)
    page.get_by_label("key", exact=True).fill("env:KEY")
    page.keyboard.press("Enter")
    expect(page.locator("#standing")).to_contain_text("was given: user, key")


def test_a_tool_of_another_program_gets_its_form_from_the_record(site, project):
    @tool(effect="none")
    def double(number: int):
        return 2 * number

    with Runtime(project, tools=[double]) as program:
        asked = program.call("double").id
        assert 'id="arg/number"' in site.fetch(f"/turns/{asked}").html
        site.fetch(f"/turns/{asked}", {"action": "answer", "arg/number": "21"})
        assert program.call("double").data == {"value": 42}


class Tree(msgspec.Struct):
    label: str = ""
    left: "Tree | None" = None


def read(kind, present, typed):
    (schema,), definitions = msgspec.json.schema_components([kind])
    fields = forms.fields({"properties": {"x": schema}, "$defs": definitions}, {"x": present})
    return forms.changes(fields, typed, lambda name, value: True)


@pytest.mark.parametrize(
    ("kind", "present", "typed", "changes"),
    [
        (str, "a\r\nb", {"arg/x": "a\nb"}, {}),
        (str, "a", {"arg/x": ""}, {"x": ""}),
        (str, "a", {"arg/x": "12"}, {"x": "12"}),
        (str | None, "a", {"arg/x": ""}, {"x": None}),
        (int, 1, {"arg/x": "9007199254740993"}, {"x": 9007199254740993}),
        (float, 1, {"arg/x": ".5"}, {"x": 0.5}),
        (float, 1, {"arg/x": "10,50"}, {"x": 10.5}),
        (float, 1, {"arg/x": " -0,125 "}, {"x": -0.125}),
        (float | None, 1, {"arg/x": "1", "none:arg/x": "on"}, {"x": None}),
        (list[str] | None, None, {"arg/x": "", "empty:arg/x": "on"}, {"x": []}),
        (Tree | None, {"label": "a"}, {"none:arg/x": "on"}, {"x": None}),
        (bool, True, {"arg/x": "false"}, {"x": False}),
        (list[str], ["a"], {"arg/x": ""}, {"x": []}),
        (list[str], ["a\nb"], {"arg/x": '["a\\nb", ""]'}, {"x": ["a\nb", ""]}),
        (int | str, 1, {"arg/x": '"1"'}, {"x": "1"}),
        (dict[str, int], {}, {"arg/x": '{"a": 1}'}, {"x": {"a": 1}}),
        (Tree, {"label": "a"}, {"arg/x/label": "a"}, {}),
        (
            Tree,
            {"label": "a"},
            {"arg/x/left/label": "b"},
            {"x": {"label": "a", "left": {"label": "b"}}},
        ),
    ],
)
def test_only_what_was_changed_is_sent(kind, present, typed, changes):
    assert read(kind, present, typed) == changes


@pytest.mark.parametrize(
    ("kind", "typed", "said"),
    [
        (float, "inf", "Type a number"),
        (float, "1e999", "too large"),
        (float, "1,050", "Type 1050 or 1.050"),
        (float, "1.050,00", "Type a number"),
        (float, "1 050", "Type a number"),
        (float, "1_050", "Type a number"),
        (int, "", "whole number"),
        (int, "1.000", "whole number"),
        (int, "10,50", "whole number"),
        (int, "9" * 5000, "too large"),
        (Annotated[int, msgspec.Meta(ge=2)], "0", "Give 2 or more"),
        (Annotated[float, msgspec.Meta(lt=1)], "1,0", "less than 1"),
        (Annotated[str, msgspec.Meta(max_length=2)], "abc", "no more than 2 characters"),
        (date, "31/12/2031", "such as 2031-05-04"),
        (dict, "{", "as JSON"),
        (dict, "[" * 9999, "as JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_value_that_cannot_be_read_is_explained_at_its_field(kind, typed, said):
    with pytest.raises(forms.Faults) as raised:
        read(kind, 1, {"arg/x": typed})
    assert said in raised.value.contract.data["faults"]["arg/x"]


ORDER = """
from typing import Annotated
from msgspec import Meta, Struct

class Address(Struct):
    floor: Annotated[int, Meta(ge=0)]

@tool(effect="none")
def order(
    price: float,
    code: Annotated[str, Meta(pattern="^[A-Z]+$")],
    to: Address,
    sizes: dict[str, int],
    coupon: str | None,
    tags: list[str] = ["new"],
):
    mark(repr((price, code, to.floor, sizes, coupon, tags)))
"""


def test_each_fault_stands_beside_its_field_and_blanks_can_be_given(site, page):
    drop_in(ORDER, "order")
    page.goto(f"/turns/{site.runtime.call('order').id}")
    page.get_by_label("price").press_sequentially("10,50")
    for label, text in (("code", "abc"), ("floor", "-1"), ("sizes", '{"s": "x"}')):
        page.get_by_label(label).fill(text)
    button(page, "Record the answer").click()
    for label, said in (
        ("code", "not in the form"),
        ("floor", "Give 0 or more"),
        ("sizes", "does not take that"),
        ("coupon", "This is needed"),
    ):
        expect(page.get_by_label(label)).to_have_accessible_description(re.compile(said))
    expect(page.get_by_label("code")).to_be_focused()
    assert not re.search(r"Expected|`|\$\.", page.locator("main").inner_text())

    for label, text in (("code", "ABC"), ("floor", "2"), ("sizes", "{}")):
        page.get_by_label(label).fill(text)
    page.get_by_label("none").check()
    page.get_by_label("an empty list").check()
    button(page, "Record the answer").click()
    expect(page.locator("#standing")).to_contain_text("Nothing has run yet")
    site.runtime.work(drain=True)
    assert effects() == ["(10.5, 'ABC', 2, {}, None, [])"]


def test_a_bound_takes_a_decimal_comma_and_its_expiry_is_in_the_readers_zone(site, page, asked):
    page.context.new_cdp_session(page).send(
        "Emulation.setTimezoneOverride", {"timezoneId": "America/Sao_Paulo"}
    )
    page.goto(f"/turns/{asked}")
    page.get_by_label("price at most").press_sequentially("10,50")
    button(page, "Approve").click()
    expect(page.locator(".fault")).to_have_text("Give 420 or more: it asks for that much.")
    page.get_by_label("price at most").fill("450,50")
    page.get_by_label("Expires").select_option(label="in 1 hour")
    button(page, "Approve").click()
    expect(page.locator("#standing")).to_contain_text(re.compile(r"at most 450.5, until .* GMT-3"))
