"""By keyboard, on a narrow screen, in light and dark."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support import write


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_every_page_fits_and_breaks_no_accessibility_rule(site, page, asked, width, scheme):
    runtime = site.runtime
    write("post.md", "Voce disse que a secretaria nao esta na pagina.\n" * 2)
    runtime.approve(asked)
    write("draft.md", f"We pay \u202e900 euros.\n{'long' * 60}\n")
    changed = runtime.call("send", {"draft": "draft.md", "to": "long" * 60}).id
    found = runtime.call("research").id
    again = runtime.replay(found, {"city": "Faro"}).id
    runtime.pick(again)
    audit, ask = runtime.call("audit", {"path": "post.md"}).id, runtime.call("plan").id
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    paths = ["/", f"/turns/{found}/timeline", f"/turns/{asked}/replay", f"/compare/{found}/{again}"]
    for path in paths + [
        f"/turns/{id}" for id in (asked, changed, ask, audit, f"{audit}?show=fixes")
    ]:
        page.goto(path)
        page.keyboard.press("1")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        results = Axe().run(page)
        assert not results.violations_count, f"{path}\n{results.generate_report()}"
    ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(ground[4:].partition(",")[0]) < 128) == (scheme == "dark")


def test_shortcuts_are_listed_spare_fields_and_can_be_turned_off(site, page, asked):
    page.goto(f"/turns/{asked}")
    page.get_by_label("Reason for denying").press_sequentially("q?ht")
    expect(page.get_by_label("Reason for denying")).to_have_value("q?ht")
    page.locator("main").press("?")
    page.get_by_label("Use single-key shortcuts").press("Space")
    page.keyboard.press("Escape")
    page.goto("/")
    page.keyboard.press("j")
    expect(page.locator("[data-row]")).not_to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the content")).to_be_focused()
