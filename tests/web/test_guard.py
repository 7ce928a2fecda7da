"""Who gets in."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from segue import web

APPROVE = {"action": "approve"}


@pytest.mark.parametrize("cookie", [None, "wrong", "çé"])
def test_nothing_is_shown_or_done_without_the_token(site, asked, cookie):
    cookie = cookie and site.cookie.replace(site.token, cookie)
    for path in ("/", "/?token=", "/?token=%C3%A9", f"/turns/{asked}", "/static/page.js", "/none"):
        answer = site.fetch(path, Cookie=cookie)
        assert (answer.status, answer.headers["Set-Cookie"]) == (403, None)
        assert "segue ui" in answer.text
    assert site.fetch(f"/turns/{asked}", APPROVE, Cookie=cookie).status == 403
    assert site.item(asked).state == "waiting"


def test_another_host_name_is_refused_even_with_the_token(site):
    port = site.host.partition(":")[2]
    for host in (f"example.test:{port}", f"127.0.0.1.example.test:{port}", "127.0.0.1:1", ""):
        assert site.fetch(f"/?token={site.token}", Host=host).status == 403
    assert site.fetch("/", Host=f"localhost:{port}").status == 200


def test_a_decision_must_come_from_the_page_itself(site, asked):
    for origin in (None, "null", "http://example.test", "http://127.0.0.1:1", f"{site.origin}0"):
        assert site.fetch(f"/turns/{asked}", APPROVE, Origin=origin).status == 403
    assert site.fetch("/", Origin="http://example.test").status == 403
    assert site.fetch(f"/turns/{asked}?action=approve").status == 200
    assert site.item(asked).state == "waiting"

    assert site.fetch(f"/turns/{asked}", APPROVE).status == 303
    assert site.item(asked).state == "ready"


def test_every_answer_forbids_framing_inline_code_and_caching(site):
    for answer in (
        *map(site.fetch, ["/", "/none", "/static/icon.svg"]),
        site.fetch("/", Cookie=""),
    ):
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["Cache-Control"] == "no-store"


def test_the_link_lets_a_browser_in_and_leaves_no_token_in_sight(site, page):
    page.context.clear_cookies()
    assert page.goto("/").status == 403
    page.goto(site.link)
    expect(page).to_have_url(f"{site.origin}/")
    assert site.token not in page.content()
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert page.goto("/history").status == 200


def test_no_template_reaches_the_project_or_the_ledger():
    """`lint-imports` sees to it that the page's code only reads, but it cannot see a template."""
    templates = list(Path(web.__file__).parent.rglob("*.html"))
    reach = re.compile(r"\w\._?(project|ledger|toolbox)\b")
    assert len(templates) > 10
    assert [template.name for template in templates if reach.search(template.read_text())] == []
