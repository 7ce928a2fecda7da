"""Accent review. The model's rankings are read from the audit, never assumed."""

from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from segue.checks import sweep
from segue.web import review
from tests.support import git, output, write
from tests.web.support import button, freeze

SENTENCE = "A secretaria disse que a pagina {} esta pronta e nao continua fora do ar.\n\n"


@pytest.fixture(autouse=True)
def ungrouped(monkeypatch):
    """These texts repeat a sentence, to have many questions."""
    monkeypatch.setattr(
        sweep, "with_groups", lambda found: [replace(entry, group="") for entry in found]
    )


def article(sentences):
    return write("post.md", "".join(SENTENCE.format(n) for n in range(sentences)))


def entries(contract):
    return [each for each in output(contract)["findings"] if each["verdict"] == "REVIEW"]


def respelt(text, forms):
    """`text` with each entry's word replaced: what the file must come to hold."""
    lines = text.split("\n")
    for entry, form in reversed(forms):
        line, at = lines[entry["line"] - 1], entry["column"] - 1
        lines[entry["line"] - 1] = line[:at] + form + line[at + len(entry["word"]) :]
    return "\n".join(lines)


def form(entry, key):
    return entry["candidates"][int(key) - 1]["text"]


def test_fifty_entries_need_no_mouse_and_no_page_load(site, page, store):
    post = article(17)
    audit = site.runtime.call("audit", {"path": "post.md"})
    open, before = entries(audit), post.read_text()
    assert len(open) >= 50
    keys = ["2" if n % 3 == 0 else "1" for n in range(len(open))]
    page.goto(f"/turns/{audit.id}")
    loads = []
    page.on("request", lambda it: it.is_navigation_request() and loads.append(it.url))
    expect(page.locator("mark")).to_have_text([each["word"] for each in open])

    page.keyboard.type("".join(keys[:20]) + "w")
    expect(page.locator("mark")).to_have_count(len(open) - 20)
    page.keyboard.type("".join(keys[20:-1]))
    expect(page.locator(".entry.current")).to_be_in_viewport()
    page.keyboard.type(f"{keys[-1]}w")
    expect(page.get_by_text("none is open").first).to_be_visible()

    forms = [(entry, form(entry, key)) for entry, key in zip(open, keys, strict=True)]
    assert post.read_text() == respelt(before, forms)
    assert (loads, site.waiting()) == ([], [])


def test_one_key_accepts_the_confident_ones_but_breaks_no_link(site, page):
    text = "# Uma pagina nova\n\nVoce ja leu [o texto](#uma-pagina-nova)? Nao ha duvida.\n\n"
    post = write("post.md", text + SENTENCE.format(1))
    audit = site.runtime.call("audit", {"path": "post.md"})
    open, before = entries(audit), post.read_text()
    sure = [e for e in open if e["candidates"][0]["p"] >= 0.8 and not e.get("breaks_link")]
    assert sure[1:]
    assert open[0]["breaks_link"]
    page.goto(f"/turns/{audit.id}")
    page.get_by_label("Confident means").select_option("0.8")
    page.locator("main").focus()

    expect(button(page, f"Accept {len(sure)} confident")).to_be_visible()
    page.keyboard.press("a")
    expect(page.locator("#tally")).to_contain_text(f"{len(sure)} of {len(open)} chosen")
    page.keyboard.press("u")
    expect(page.locator("mark.chosen")).to_have_count(0)
    page.keyboard.type("aw")
    expect(page.locator("#written")).to_be_visible()
    assert post.read_text() == respelt(before, [(each, form(each, 1)) for each in sure])


def test_arrows_enter_undo_and_the_mouse_all_choose(site, page):
    article(1)
    audit = site.runtime.call("audit", {"path": "post.md"})
    first, second, third = entries(audit)[:3]
    page.goto(f"/turns/{audit.id}")
    chosen = page.locator("mark.chosen")
    page.keyboard.press("w")
    expect(page.locator("#tally")).to_contain_text("Choose a form")
    for key in ("Enter", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(chosen).to_have_text([form(first, 1), form(third, 2)])
    page.locator(".entry").nth(1).get_by_role("radio").nth(1).click()
    page.keyboard.type("kx")
    expect(chosen).to_have_text([form(second, 2), form(third, 2)])
    page.keyboard.type("uu")
    expect(chosen).to_have_text([form(first, 1), form(third, 2)])
    page.reload()
    expect(chosen).to_have_text([form(first, 1), form(third, 2)])


@pytest.mark.parametrize("in_flow", [False, True])
def test_an_edit_to_the_file_loses_neither_the_edit_nor_the_choices(site, page, in_flow):
    post = article(2)
    git("init", "--bare", "remote.git")
    if in_flow:
        audit = site.runtime.run("article", {"path": "post.md", "remote": "remote.git"})
    else:
        audit = site.runtime.call("audit", {"path": "post.md"})
    forms = [form(each, 2) for each in entries(audit)[:2]]
    freeze(page)
    page.goto(f"/turns/{audit.id}")
    page.keyboard.type("22")
    edited = f"Um novo começo.\n\n{post.read_text()}"
    post.write_text(edited)

    page.keyboard.press("w")
    expect(page.get_by_role("alert")).to_contain_text("post.md changed")
    assert post.read_text() == edited
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("mark.chosen")).to_have_text(forms)
    (item,) = site.waiting()
    assert (item.id != audit.id, bool(item.call.flow)) == (True, in_flow)

    page.keyboard.press("w")
    expect(page.locator("#written")).to_be_visible()
    assert post.read_text().startswith(f"Um novo começo.\n\nA {forms[0]} disse")


def test_a_flow_goes_from_the_last_accent_to_its_approval_and_is_published(site, page):
    post = article(1)
    git("init", "--bare", "remote.git")
    audit = site.runtime.run("article", {"path": "post.md", "remote": "remote.git"})
    page.goto(f"/turns/{audit.id}")
    page.keyboard.type("1" * len(entries(audit)) + "w")
    expect(page.locator("#standing")).to_contain_text("segue work --drain")
    site.runtime.work(drain=True)
    expect(page.locator("#standing")).to_contain_text("waits for approval")
    page.keyboard.press("n")
    button(page, "Approve").click()
    expect(button(page, "Revoke")).to_be_visible()
    site.runtime.work(drain=True)
    assert git("show", "main:post.md", cwd="remote.git") == post.read_text()


def test_choices_outlast_a_server_that_does_not_answer(site, page):
    article(1)
    page.goto(f"/turns/{site.runtime.call('audit', {'path': 'post.md'}).id}")
    page.route("**/*", lambda route: route.abort())
    page.keyboard.type("1w")
    expect(page.locator("#tally")).to_contain_text("Your choices are kept")
    page.unroute("**/*")
    page.keyboard.press("w")
    expect(page.locator("#so-far")).to_contain_text("Decided 1 word")


def test_a_long_audit_has_pages_and_one_step_for_the_confident_of_all(site, page, monkeypatch):
    monkeypatch.setattr(review, "PAGE", 5)
    post = article(4)
    audit = site.runtime.call("audit", {"path": "post.md"})
    open, before = entries(audit), post.read_text()
    sure = [each for each in open if each["candidates"][0]["p"] >= 0.99]
    page.goto(f"/turns/{audit.id}?page=2")
    expect(page.locator("mark")).to_have_text([each["word"] for each in open[5:10]])
    expect(page.get_by_label("On all pages")).to_contain_text(f"99%: {len(sure)} words")
    button(page, "of all pages").click()
    expect(page.locator("main")).to_contain_text(f"Decided {len(sure)} words")
    assert post.read_text() == respelt(before, [(each, form(each, 1)) for each in sure])


def test_a_file_keeps_its_bom_crlf_and_decomposed_accents(site):
    saved = "\ufeffO cafe\u0301 da pagina nao abriu.\r\nVoce ja viu?\r\n"
    Path("post.MD").write_bytes(saved.encode())
    audit = site.runtime.call("audit", {"path": "post.MD"})
    fixed = Path("post.MD").read_bytes().decode()
    (entry,) = [each for each in entries(audit) if each["word"] == "pagina"]
    assert 'data-typed="pagina">pagina</mark>' in site.fetch(f"/turns/{audit.id}").html
    site.fetch(f"/turns/{audit.id}", {"action": "choose", f"entry.{entry['id']}": "página"})
    written = Path("post.MD").read_bytes().decode()
    assert written in (fixed.replace("pagina", each) for each in ("página", "pa\u0301gina"))
