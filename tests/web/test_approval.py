"""Approvals, reviews and unknown outcomes."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from segue.web import evidence
from tests.support import drop_in, effects, wait_for, write
from tests.web.support import TOOLS, button, freeze

CALL = {"draft": "draft.md", "to": "ana"}


def test_an_approval_is_recorded_and_a_worker_acts_on_it(site, page, store):
    found = site.runtime.call("research").id
    site.runtime.approve(found)
    page.goto(f"/turns/{site.runtime.call('send', CALL, after=found).id}")
    expect(page.locator("#arguments dd")).to_have_text(['"draft.md"', '"ana"', "420", '""'])
    expect(page.get_by_text("We pay 400 euros.")).to_be_visible()
    expect(page.get_by_text("the fares come from a sample")).to_be_visible()

    button(page, "Approve").press("Enter")
    standing = page.locator("#standing")
    expect(standing).to_contain_text("Operator approved one execution of send")
    expect(standing).to_contain_text("Nothing has run yet")
    assert effects() == []
    site.runtime.work(drain=True)
    expect(standing).to_contain_text("It ran as turn")
    assert effects() == ["ana 420.0 We pay 400 euros."]


def test_what_changed_since_the_last_approval_is_marked(site, page):
    site.runtime.approve(site.runtime.call("send", CALL | {"note": "Dear Ana,\nhello"}).id)
    site.runtime.work(drain=True)
    write("draft.md", "We pay 900 euros.\n")
    again = site.runtime.call("send", CALL | {"to": "bob", "note": "Dear Bob,\nhello"})
    page.goto(f"/turns/{again.id}")
    expect(page.locator(".facts")).to_contain_text('to changed from "ana" to "bob"')
    expect(page.locator(".was").first).to_have_text('last approved: "ana"')
    expect(page.locator("del")).to_have_text(["Ana", "400"])
    expect(page.locator("ins")).to_have_text(["Bob", "900"])


def test_an_expiry_and_a_bound_reach_the_gate(site, page, asked):
    page.goto(f"/turns/{asked}")
    page.get_by_label("Expires").select_option(label="in 1 hour")
    page.get_by_label("price at most").fill("500.5")
    button(page, "Approve").click()
    expect(page.locator("#standing")).to_contain_text("price at most 500.5, until")
    assert site.runtime.call("send", CALL | {"price": 501}).decision == "approval"
    assert site.runtime.call("send", CALL | {"price": 500}).result == "success"


def test_an_approval_can_be_revoked_and_a_request_denied(site, page, asked):
    other = site.runtime.call("send", CALL | {"to": "bob"}).id
    page.goto(f"/turns/{asked}")
    button(page, "Approve").click()
    button(page, "Revoke").click()
    expect(page.locator("#standing")).to_contain_text("Operator revoked the approval")
    page.get_by_role("link", name="Next waiting item").click()
    page.get_by_label("Reason for denying").fill("not Bob")
    page.keyboard.press("Enter")
    expect(page.locator("#standing")).to_contain_text(f"Operator denied turn {other} (not Bob)")
    assert (site.runtime.work(drain=True).data["turns"], effects()) == (0, [])


def edit_the_file(site, asked):
    write("draft.md", "We pay 9,000 euros.\n")


def edit_the_tool(site, asked):
    drop_in(f"{TOOLS}\n# edited\n")


def edit_and_ask_anew(site, asked):
    edit_the_file(site, asked)
    site.runtime.work(drain=True)


def deny_elsewhere(site, asked):
    site.runtime.deny(asked)


def approve_briefly_elsewhere(site, asked):
    site.runtime.approve(asked, expires=0.001)


@pytest.mark.parametrize(
    "meanwhile",
    [edit_the_file, edit_the_tool, edit_and_ask_anew, deny_elsewhere, approve_briefly_elsewhere],
)
def test_a_click_on_a_stale_page_approves_nothing(site, page, asked, meanwhile):
    freeze(page)
    page.goto(f"/turns/{asked}")
    meanwhile(site, asked)
    recorded = site.runtime.log().data["total"]
    button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    assert site.runtime.log().data["total"] == recorded
    site.runtime.work(drain=True)
    assert effects() == []


def test_an_open_page_notices_that_it_is_stale_and_keeps_what_was_typed(site, page, asked):
    page.goto(f"/turns/{asked}")
    page.get_by_label("price at most").fill("450")
    edit_the_file(site, asked)
    expect(page.locator("#standing")).to_contain_text("draft.md changed")
    expect(button(page, "Approve")).to_be_disabled()
    expect(page.get_by_text("We pay 400 euros.")).to_be_visible()
    write("draft.md", "We pay 400 euros.\n")
    expect(button(page, "Approve")).to_be_enabled()
    expect(page.get_by_label("price at most")).to_have_value("450")


def test_an_approval_that_can_no_longer_be_used_says_so(site, asked):
    site.runtime.approve(asked, expires=0.001)
    wait_for(lambda: "since it has expired" in site.fetch(f"/turns/{asked}").text)
    site.runtime.approve(asked)
    edit_the_file(site, asked)
    assert "will not be used, since draft.md changed" in site.fetch(f"/turns/{asked}").text


@pytest.mark.parametrize("terms", [{"max.price": "10"}, {"max.price": "nan"}, {"expires": "-1"}])
def test_bad_terms_approve_nothing(site, asked, terms):
    assert site.fetch(f"/turns/{asked}", {"action": "approve", **terms}).status == 422
    assert site.item(asked).state == "waiting"


def test_what_is_not_shown_whole_says_so_and_can_be_downloaded(site):
    long = b"line\n" * evidence.MOST_LINES + b"the end"
    write("box/note.txt", "short")
    Path("box/long.txt").write_bytes(long)
    Path("box/page.html").write_bytes(b"\0<script>")
    asked = site.runtime.call("send", CALL | {"draft": "box"}).id
    shown = site.fetch(f"/turns/{asked}")
    assert "The file goes on for 8 more characters" in shown.text
    assert "9 bytes, not text" in shown.text
    links = re.findall(r'href="([^"]+)">Download', shown.html)
    downloads = [site.fetch(link) for link in links]
    assert {each.content for each in downloads} == {long, b"short", b"\0<script>"}
    assert all(each.headers["Content-Disposition"].startswith("attachment") for each in downloads)
    other = site.runtime.call("research").id
    assert site.fetch(links[0].replace(asked, other)).status == 404


def test_a_review_is_accepted_or_sent_back(site, page):
    page.goto(f"/turns/{site.runtime.call('research').id}")
    page.get_by_text("Have it done again").click()
    page.get_by_label("city").fill("Porto")
    button(page, "Record the answer").click()
    expect(page.locator("#standing")).to_contain_text("was given: city")
    site.runtime.work(drain=True)
    page.goto("/next")
    expect(page.get_by_text("Found fares to Porto.")).to_be_visible()
    button(page, "Accept the result").click()
    expect(page.locator("#standing")).to_contain_text("Operator accepted")
    assert site.waiting() == []


@pytest.mark.parametrize(
    ("choice", "recorded", "ready"),
    [("It happened", "confirmed that the effect", 0), ("It did not", "approved one execution", 1)],
)
def test_an_unknown_outcome_is_settled_either_way(site, page, choice, recorded, ready):
    site.runtime.approve(site.runtime.call("stall").id)
    page.goto(f"/turns/{site.runtime.call('stall').id}")
    button(page, choice).click()
    expect(page.locator("#standing")).to_contain_text(recorded)
    assert (site.waiting(), site.runtime.queue().data["ready"]) == ([], ready)


def approve_elsewhere(site, asked):
    site.runtime.approve(asked)


@pytest.mark.parametrize("meanwhile", [edit_and_ask_anew, approve_elsewhere])
def test_deny_on_a_stale_page_acts_on_nothing_unseen(site, page, asked, meanwhile, store):
    freeze(page)
    page.goto(f"/turns/{asked}")
    meanwhile(site, asked)
    recorded = site.runtime.log().data["total"]
    button(page, "Deny").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    assert site.runtime.log().data["total"] == recorded


def test_revoking_spares_an_approval_that_the_page_did_not_show(site, page, asked):
    site.runtime.approve(asked)
    freeze(page)
    page.goto(f"/turns/{asked}")
    later = site.runtime.approve(asked, max={"price": 500}).id
    button(page, "Revoke").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    assert site.item(asked).approval == later


def test_an_open_page_leads_to_the_request_that_replaced_it_with_a_diff(site, page, store):
    page.goto(f"/turns/{site.runtime.call('send', CALL).id}")
    edit_and_ask_anew(site, None)
    page.get_by_role("link", name="Open what took its place").click()
    expect(page.locator(".facts")).to_contain_text("Since the replaced request")
    expect(page.locator("del")).to_have_text(["400"])
    expect(page.locator("ins")).to_have_text(["9,000"])
    expect(page.get_by_text("Last approved")).to_have_count(0)


def test_an_unrelated_approval_is_not_shown_as_the_last_one(site, asked):
    site.runtime.approve(asked)
    site.runtime.work(drain=True)
    write("other.md", "Hello.\n")
    other = site.runtime.call("send", {"draft": "other.md", "to": "bob"}).id
    assert not re.search("(?i)last approv", site.fetch(f"/turns/{other}").text)


def test_an_earlier_run_or_denial_of_the_same_call_comes_first(site, page, store):
    site.runtime.approve(site.runtime.call("send", CALL).id)
    ran = site.runtime.call("send", CALL).id
    site.runtime.deny(site.runtime.call("send", CALL).id, by="Bia", reason="paid already")
    page.goto(f"/turns/{site.runtime.call('send', CALL, again=True).id}")
    first, second = page.locator(".columns > .stack > *").all()[:2]
    expect(first).to_contain_text(re.compile(f"already ran at .*turn {ran}.*result success"))
    expect(second).to_contain_text(re.compile("Bia denied .*paid already"))
    expect(first.locator("time")).not_to_contain_text(re.compile(r"T\d\d:"))


def test_arguments_are_corrected_as_they_are_approved(site, page, store):
    page.goto(f"/turns/{site.runtime.call('send', CALL).id}")
    page.get_by_text("Correct the arguments").click()
    page.get_by_label("to", exact=True).fill("bia")
    page.get_by_label("price", exact=True).fill("a lot")
    button(page, "Approve").click()
    expect(page.get_by_label("price", exact=True)).to_be_focused()
    page.get_by_label("price", exact=True).fill("42,50")
    button(page, "Approve").click()
    expect(page.locator("#standing")).to_contain_text('to changed from "ana" to "bia"')
    expect(page.locator("#standing")).to_be_focused()
    site.runtime.work(drain=True)
    assert effects() == ["bia 42.5 We pay 400 euros."]


def test_nested_arguments_are_shown_in_words_and_can_be_bounded(site, page):
    drop_in('@tool(effect="external")\ndef pay(order: dict): ...', "pay")
    order = {"total": 40, "gift": False, "note": None, "items": [{"name": "tea"}]}
    asked = site.runtime.call("pay", {"order": order}).id
    for path in ("/", "/history", f"/turns/{asked}"):
        page.goto(path)
        shown = " ".join(page.locator("main").inner_text().split())
        assert re.search("gift:? no note:? none", shown.replace(",", "")), path
        assert not re.search(r"[{}\[\]]|false|null", shown), path
    page.get_by_label("order.total at most").fill("50")
    button(page, "Approve").click()
    expect(page.locator("#standing")).to_contain_text("order.total at most 50")
    assert site.runtime.call("pay", {"order": order | {"total": 50}}).result == "success"
