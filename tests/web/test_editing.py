"""What an editor does beyond choosing among the forms that are offered."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.checks.conftest import shell  # noqa: F401
from tests.support import write
from tests.web.support import button, choose, entry, findings

TEXT = "Voce nao viu que a secretaria disse a verdade sobre o praso.\n"
PAGES = [f"Abra a pagina de {each}.\n" for each in ("ajuda", "contato", "login", "cadastro")]


def read(path="post.md"):
    return Path(path).read_text()


@pytest.fixture
def audit(site, page):
    write("post.md", TEXT)
    contract = site.runtime.call("audit", {"path": "post.md"})
    page.goto(f"/turns/{contract.id}")
    return contract


def written(page):
    button(page, "Write choices").click()
    expect(page.locator("main")).to_contain_text("Decided")


def test_a_fix_is_taken_back_for_good(site, page, audit, store):
    page.get_by_role("link", name="Fixed 2").click()
    expect(page.locator("mark")).to_have_text(["Você", "não"])
    page.get_by_role("checkbox", name="take back nao").check()
    expect(page.locator("mark")).to_have_text(["Você", "nao"])
    written(page)
    site.runtime.call("audit", {"path": "post.md"})
    assert read().startswith("Você nao viu")


def test_the_fixes_of_an_audit_that_asks_nothing_can_be_taken_back(site, page):
    write("post.md", "Voce nao recebeu nenhum aviso.\n")
    page.goto(f"/turns/{site.runtime.call('audit', {'path': 'post.md'}).id}")
    page.get_by_role("checkbox", name="take back Voce").check()
    written(page)
    assert read() == "Voce não recebeu nenhum aviso.\n"


def test_a_spelling_that_is_not_offered_is_typed(page, audit):
    secretaria = entry(page, findings(audit, word="secretaria")[0])
    secretaria.get_by_role("radio").first.focus()
    page.keyboard.press("e")
    page.keyboard.type("secretário\n")
    expect(secretaria.get_by_role("radio", name="secretário yours")).to_be_checked()
    expect(secretaria.get_by_role("radio", name="secretário yours")).to_be_focused()
    written(page)
    assert "a secretário disse" in read()


def test_a_word_that_was_not_marked_is_corrected(page, audit):
    page.get_by_text("praso", exact=True).click()
    page.get_by_label("Spelling").fill("two words")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.get_by_label("Spelling").fill("prazo")
    button(page, "Use this spelling").click()
    page.reload()
    expect(page.locator("span.chosen")).to_have_text(["prazo"])
    written(page)
    assert read().endswith("sobre o prazo.\n")


def test_a_word_is_kept_everywhere(site, page, audit):
    entry(page, findings(audit, word="secretaria")[0]).get_by_role("radio").first.focus()
    for _ in range(2):
        page.keyboard.press("u")
        button(page, "Respell").click()
        page.get_by_label("Which word").select_option("secretaria")
        button(page, "Keep as typed, everywhere").click()
        expect(button(page, "Don't keep “secretaria” everywhere")).to_have_count(1)
    written(page)
    write("new.md", "Ontem falei com nossa secretaria sobre isso.\n")
    assert not findings(site.runtime.call("audit", {"path": "new.md"}), word="secretaria")


def test_a_group_is_answered_at_once_and_opened_for_an_exception(site, page):
    for number, text in enumerate(PAGES):
        write(f"docs/{number}.md", text)
    audit = site.runtime.call("audit", {"path": "docs"})
    third = findings(audit, word="pagina")[2]
    page.goto(f"/turns/{audit.id}")
    group = page.locator(f'.entry[data-id="{third["group"]}"]')
    choose(group, "página")
    expect(page.locator("mark.chosen")).to_have_text(["página"] * 3)
    page.get_by_role("link", name="Open its 4 places").click()
    choose(page.locator(f'.entry[data-id="{third["id"]}"]'), "pagina")
    expect(page.locator("mark.chosen")).to_have_text(["página"] * 3 + ["pagina", "página"])
    written(page)
    assert ["página" in read(f"docs/{n}.md") for n in range(4)] == [True, True, False, True]


def test_an_audit_that_only_checks_can_be_settled_though_it_queued_nothing(site, page):
    write("post.md", TEXT)
    audit = site.runtime.call("audit", {"path": "post.md", "check": True})
    page.goto(f"/turns/{audit.id}")
    choose(entry(page, findings(audit, word="secretaria")[0]), "secretária")
    written(page)
    assert "a secretária disse" in read()


def test_an_audit_of_a_text_says_where_its_result_goes(site, page):
    audit = site.runtime.call("audit", {"text": TEXT})
    page.goto(f"/turns/{audit.id}")
    expect(page.locator("#destination")).to_contain_text("no file changes")
    page.keyboard.type("1" * len(findings(audit)))
    written(page)
    expect(page.locator("#result")).to_be_visible()
    turn = page.url.rpartition("/")[2]
    result = site.runtime.show(turn).data["contract"]["data"]["text"]
    assert page.locator("#result").text_content() == result != TEXT


@pytest.mark.usefixtures("shell")
def test_a_finding_in_code_shows_its_line_its_rule_and_its_diff(site, page):
    write("a.sh", "day=`date` # TODO\n")
    page.goto(f"/turns/{site.runtime.call('audit', {'path': 'a.sh'}).id}")
    expect(page.get_by_role("heading", level=1)).to_have_text("Findings in a.sh")
    expect(page.locator("mark")).to_have_text(["`date`", "TODO"])
    expect(page.get_by_text("shell backticks Use $(...).")).to_be_visible()
    expect(page.locator('[data-sign="+"]')).to_have_text(["+day=$(date) # TODO"])
    expect(button(page, "Accept 0 confident")).to_be_visible()
    page.keyboard.type("11")
    written(page)
    assert (read("a.sh"), site.waiting()) == ("day=$(date) # TODO\n", [])


def test_a_long_review_is_searched_by_file_or_text(site):
    for number, text in enumerate((TEXT, PAGES[0])):
        write(f"docs/{number}.md", text)
    address = f"/turns/{site.runtime.call('audit', {'path': 'docs'}).id}"
    for search, there, not_there in (("1.md", "ajuda", "praso"), ("VOCE", "praso", "ajuda")):
        shown = site.fetch(f"{address}?q={search}").text
        assert (there in shown, not_there in shown) == (True, False)


def test_an_entry_lists_the_places_that_change_with_it(site, page, store):
    write("order.js", 'throw new Error("O pedido nao foi encontrado.");\n')
    write("server.js", 'if (error.message === "O pedido nao foi encontrado.") reply(404);\n')
    page.goto(f"/turns/{site.runtime.call('audit', {'path': 'order.js'}).id}")
    expect(page.locator(".places")).to_contain_text("in all of them, or in none")
    expect(page.locator(".places li")).to_contain_text(["server.js:1"])
    choose(page, "não")
    written(page)
    assert ["não" in read(name) for name in ("order.js", "server.js")] == [True, True]


def test_a_linters_findings_are_settled_and_follow_an_edit(site, page):
    write("segue.toml", "[checks.ruff]\n")
    write("ruff.toml", 'lint.select = ["E", "F"]\n')
    write("app.py", "import os\n\nprint(nmae == None)\n")
    check = site.runtime.call("check", {"paths": ["app.py"]})
    page.goto(f"/turns/{check.id}")
    expect(page.locator('[data-sign="+"]')).to_have_text(["+print(nmae is None)"])
    for each in findings(check):
        choose(entry(page, each), "fix" if each["rule"] == "E711" else "keep")
    write("app.py", f'"""An app."""\n\n{read("app.py")}')
    with page.expect_navigation():
        button(page, "Check again").click()
    expect(page.locator("#tally")).to_contain_text("3 of 3 chosen")
    written(page)
    assert (read("app.py").endswith("import os\n\nprint(nmae is None)\n"), site.waiting()) == (
        1,
        [],
    )
