"""The queue and the history."""

import re
import time
from unittest.mock import patch

from msgspec.structs import replace
from playwright.sync_api import expect

from segue.runtime.values import timestamp
from segue.web import lists
from tests.support import write
from tests.web.support import button


def test_it_follows_the_ledger_by_itself_and_keeps_the_focus(site, page, store):
    page.goto("/")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    first = site.runtime.call("research").id
    second = site.runtime.call("send", {"draft": "draft.md", "to": "ana"}).id
    rows = page.locator(".rows > li")
    expect(rows).to_have_text(
        [re.compile("review.*Lisbon", re.S), re.compile("approval.*ana", re.S)]
    )
    expect(page).to_have_title("(2) Queue · Segue")

    page.keyboard.type("jj")
    site.runtime.deny(first)
    write("draft.md", "Edited.\n")
    expect(rows).to_have_text([re.compile("stale")])
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.origin}/turns/{second}")


def test_it_pages_through_ten_thousand_items_of_each_kind(site, page, asked):
    ledger = site.runtime.project.ledger
    turn, item = ledger.turn(asked), site.item(asked)
    start = time.time() - 3.5 * 86400
    with ledger.transaction():
        ledger.queue.remove_item(item)
        for n in range(10_000):
            id, decision = f"n{n:05}", "approval" if n % 4 else "input"
            ledger.append_record(replace(turn, id=id))
            ledger.queue.add_item(replace(item, id=id, since=start + n, decision=decision))

    def shows(numbers):
        expect(page.locator(".rows .id")).to_have_text([f"n{n:05}" for n in numbers])

    page.goto("/")
    shows(range(50))
    since = page.locator(".rows time").first
    expect(since).to_have_text("for 3 d")
    expect(since).to_have_attribute("datetime", timestamp(start))
    page.keyboard.press("]")
    shows(range(50, 100))
    page.get_by_role("link", name="Last").click()
    shows(range(9950, 10_000))
    page.get_by_role("link", name="Input 2,500").click()
    shows(range(0, 200, 4))
    page.get_by_role("spinbutton", name="Page").fill("30")
    page.keyboard.press("Enter")
    shows(range(5800, 6000, 4))
    for number, shown in (("999", "9,951–10,000"), ("0", "1–50"), ("x", "1–50"), ("²", "1–50")):
        assert f"{shown} of 10,000 items" in page.request.get(f"/?page={number}").text()


def test_ready_work_is_listed_with_who_will_take_it(site, asked):
    site.runtime.approve(asked)
    site.runtime.call("research", {"city": "Faro"}, enqueue=True)
    assert "2 items are ready" in site.fetch("/").text
    ready = site.fetch("/?state=ready").text
    assert re.search(r'approved send .*"ana".* ready research city: "Faro".*segue work', ready)


def test_next_passes_over_what_is_stale(site, asked):
    review = site.runtime.call("research").id
    assert site.fetch("/next").headers["Location"] == f"/turns/{asked}"
    write("draft.md", "Edited.\n")
    assert site.fetch("/next").headers["Location"] == f"/turns/{review}"
    site.runtime.deny(review)
    assert site.fetch("/next").headers["Location"] == "/"


def test_every_turn_of_the_history_has_its_pages(site, asked, store):
    runtime = site.runtime
    runtime.approve(asked)
    runtime.call("research", enqueue=True)
    runtime.work(drain=True)
    runtime.undo(runtime.call("stamp", {"draft": "draft.md"}).id)
    runtime.call("stamp", {"misspelt": 1})
    runtime.call("audit", {"text": "Ele esta aqui e voce nao."})
    runtime.call("audit", {"path": "none.md"})
    runtime.prune(older_than=0)
    ids = re.findall(r'id="row-(\w+)"', site.fetch("/history").html)
    assert len(ids) == runtime.log().data["total"] > 9
    for id in ids:
        for suffix in ("", "/standing", "/timeline", "/replay"):
            assert site.fetch(f"/turns/{id}{suffix}").status == 200


def test_a_wrong_address_or_bad_settings_get_a_page_that_says_so(site, asked):
    for path in ("/turns/none", "/turns/%00", f"/compare/{asked}/none"):
        answer = site.fetch(path)
        assert (answer.status, "There is no turn" in answer.text) == (404, True)
    assert site.fetch(f"/turns/{asked}", {"action": "other"}).status == 422
    write("segue.toml", "[flows")
    assert "Bad settings" in site.fetch("/").text


def test_a_page_says_when_it_has_lost_the_server(site, page):
    page.goto("/")
    page.route("**/*", lambda route: route.abort())
    expect(page.locator("#connection")).to_contain_text("may be out of date")
    page.unroute("**/*")
    expect(page.locator("#connection")).to_be_empty()


def test_one_item_is_found_by_its_file_or_text_and_the_pager_works_on_a_phone(site, page, store):
    folder = "/".join(["uma-pasta-de-nome-comprido"] * 8)
    for number in range(7):
        write(f"{folder}/carta-{number}.md", "Sem ação.\n" if number == 4 else "Nada.\n")
        site.runtime.call("send", {"draft": f"{folder}/carta-{number}.md", "to": f"p-{number}"})
    page.set_viewport_size({"width": 320, "height": 640})
    rows = page.locator(".rows .what")
    with patch.object(lists, "PAGE", 2):
        page.goto("/")
        assert rows.first.evaluate("it => it.scrollWidth <= it.clientWidth")
        page.get_by_role("spinbutton", name="Page").fill("3")
        button(page, "Go").click()
        expect(rows).to_contain_text(["carta-4.md", "carta-5.md"])
        for control in page.locator(".pager :is(a, button)").all():
            box = control.bounding_box()
            assert min(box["width"], box["height"]) >= 44 and box["x"] + box["width"] <= 320
        for search, found in (("carta-6", "p-6"), ("SEM ACAO", "p-4"), ("p-3", "p-3")):
            page.locator("main").press("/")
            page.get_by_role("searchbox").fill(search)
            page.keyboard.press("Enter")
            expect(rows).to_have_text([re.compile(found)])
    assert "No item here has “zebra”" in site.fetch("/?q=zebra").text
