"""A choice that is not yet written stays in its own place, or is dropped with a message."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from segue.ledger.store import Ledger
from segue.web import review
from segue.web.unwritten import carried
from tests.support import write
from tests.web.support import button, choose, entry, findings

TWICE = "A secretaria disse que o prazo acabou."
A, B, C = "Leia com atenção.", "Depois volte para casa.", "Obrigado pela visita."


def moved(site, to, unwritten):
    project = site.runtime.project
    return carried(project, project.ledger.turn(to.id), unwritten)


def audit(site, *paragraphs):
    write("post.md", "\n\n".join(paragraphs) + "\n")
    return site.runtime.call("audit", {"path": "post.md", "review_all": True})


@pytest.mark.parametrize(
    ("before", "chosen", "after", "returns"),
    [
        ([A, TWICE, B, TWICE], 1, [C, A, TWICE, B, TWICE], 1),
        ([A, TWICE, B, TWICE], 0, [TWICE, A, TWICE, B, TWICE], 1),
        ([A, TWICE, B, TWICE], 1, [B, TWICE], 0),
        ([A, TWICE, B, TWICE], 0, [B, TWICE], None),
        ([A, TWICE, B, TWICE, C], 0, [B, TWICE, C, A, TWICE], 1),
        ([A, TWICE, B, TWICE, C], 0, [A, TWICE, C], None),
        ([TWICE, TWICE], 0, [A, TWICE, TWICE], 0),
        ([TWICE, TWICE], 0, [TWICE], None),
        ([TWICE, TWICE], 1, [TWICE, TWICE, TWICE], None),
        ([TWICE, TWICE], 1, [TWICE.replace(".", "!"), TWICE], 1),
        ([TWICE], 0, [TWICE.replace("disse", "disse, ontem,")], 0),
        ([TWICE], 0, [TWICE.replace("secretaria", "secretaria,")], 0),
        ([TWICE], 0, [TWICE.replace("disse", "fechou e disse")], None),
    ],
)
def test_a_choice_returns_to_its_own_place_or_nowhere(site, before, chosen, after, returns):
    old = audit(site, *before)
    made = {old.id: {findings(old, word="secretaria")[chosen]["id"]: "secretária"}}
    new = audit(site, *after)
    result = moved(site, new, made)
    ids = [each["id"] for each in findings(new, word="secretaria")]
    assert result.choices == ({} if returns is None else {ids[returns]: "secretária"})
    assert (len(result.dropped), result.earlier) == (returns is None, {old.id: {}})


def test_without_the_recorded_text_only_a_lone_place_keeps_its_choice(site, monkeypatch):
    old = audit(site, TWICE, TWICE, "Abra a pagina de ajuda.")
    made = {findings(old, word=word)[-1]["id"]: word for word in ("secretaria", "pagina")}
    new = audit(site, A, TWICE, TWICE, "Abra a pagina de ajuda.")
    texts = {each.left for turn in (old, new) for each in inputs(site, turn)}
    find = Ledger.find_content
    monkeypatch.setattr(Ledger, "find_content", lambda it, x: None if x in texts else find(it, x))
    result = moved(site, new, {old.id: made})
    assert (list(result.choices.values()), len(result.dropped)) == (["pagina"], 1)


def inputs(site, contract):
    return site.runtime.project.ledger.turn(contract.id).inputs


def test_choices_in_other_files_and_of_later_turns_stay_where_they_are(site):
    write("other.md", TWICE)
    write("post.md", TWICE)
    both = site.runtime.call("audit", {"paths": ["other.md", "post.md"]})
    other, own = (each["id"] for each in findings(both, word="secretaria"))
    one = audit(site, A, TWICE)
    made = {other: "secretaria", own: "secretária", "keep:prazo": "prazo"}
    result = moved(site, one, {both.id: made, "unknown": made})
    assert sorted(result.choices.values()) == ["prazo", "secretária"]
    assert result.earlier == {both.id: {other: "secretaria"}}
    assert moved(site, both, {one.id: result.choices}).earlier == {}


def test_a_groups_choice_follows_each_place_in_its_own_case(site):
    places = "Pagina criada com sucesso.", "Ele criou uma pagina."
    old = audit(site, *places)
    (group,) = {each["group"] for each in findings(old) if each["word"].lower() == "pagina"}
    new = audit(site, *places, "Ele apagou outra pagina.")
    made = moved(site, new, {old.id: {group: "página"}}).choices
    entries = {f"entry.{name}": text for name, text in made.items()}
    site.fetch(f"/turns/{new.id}", {"action": "choose", **entries})
    expected = "Página criada com sucesso.\n\nEle criou uma página.\n\nEle apagou outra pagina.\n"
    assert Path("post.md").read_text() == expected


def audit_again(page):
    with page.expect_navigation():
        button(page, "Audit again").click()


def test_a_repeated_sentence_keeps_its_own_choice(site, page):
    old = audit(site, A, TWICE, B, TWICE)
    page.goto(f"/turns/{old.id}")
    choose(entry(page, findings(old, word="secretaria")[0]), "secretária")
    write("post.md", f"{TWICE}\n\n{Path('post.md').read_text()}")
    audit_again(page)
    expect(page.locator("#tally")).to_contain_text("not yet written")
    page.keyboard.press("w")
    expect(page.locator("#written")).to_be_visible()
    chosen = TWICE.replace("secretaria", "secretária")
    assert Path("post.md").read_text().split("\n\n") == [TWICE, A, chosen, B, f"{TWICE}\n"]


def test_a_comma_drops_nothing_and_what_is_dropped_is_named(site, page):
    old = audit(site, "A secretaria disse que a pagina nova saiu do ar.")
    page.goto(f"/turns/{old.id}")
    for word, form in (("secretaria", "secretária"), ("pagina", "página")):
        choose(entry(page, findings(old, word=word)[0]), form)
    write("post.md", "A secretaria disse, que a pagina velha saiu do ar.\n")
    audit_again(page)
    expect(page.locator("mark.chosen")).to_have_text(["secretária"])
    expect(page.locator("#dropped")).to_contain_text("“página” in post.md, line 1")
    expect(page.locator("#dropped")).to_be_focused()


def test_a_choice_on_one_page_beats_the_threshold_pressed_on_another(site, page, monkeypatch):
    monkeypatch.setattr(review, "PAGE", 1)
    old = audit(site, "Abra a pagina de ajuda. Veja um video novo.")
    first, *_, last = [it for it in findings(old) if it["word"] in ("pagina", "video")]
    assert min(each["candidates"][0]["p"] for each in (first, last)) >= 0.8
    page.goto(f"/turns/{old.id}?page={findings(old).index(first) + 1}")
    choose(page, "pagina")
    page.get_by_role("link", name="Last").click()
    expect(page.locator("#tally")).to_contain_text("and 1 more")
    page.get_by_label("On all pages").select_option("0.8")
    button(page, "of all pages").click()
    expect(page.locator("main")).to_contain_text("Decided")
    assert Path("post.md").read_text() == "Abra a pagina de ajuda. Veja um vídeo novo.\n"


def test_closing_with_unwritten_choices_asks_first(site, page):
    page.goto(f"/turns/{audit(site, TWICE).id}")
    page.keyboard.press("1")
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    button(page, "Close without deciding").click()
    assert (len(site.waiting()), "1 choice is not written" in asked[0]) == (1, True)
    expect(page.locator("mark.chosen")).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Close without deciding").click()
    expect(page.locator("#standing")).to_contain_text("Operator denied")
    expect(page.locator("#standing")).to_be_focused()
    assert page.evaluate("localStorage.length") == 0


def test_a_renamed_file_is_named_and_its_choices_follow_it(site, page, store):
    old = audit(site, TWICE)
    page.goto(f"/turns/{old.id}")
    choose(entry(page, findings(old, word="secretaria")[0]), "secretária")
    Path("post.md").rename("novo.md")
    expect(page.locator("#gone")).to_contain_text("post.md was deleted or renamed")
    audit_again(page)
    expect(page.get_by_role("alert")).to_contain_text("Give the new name, or close it")
    expect(page.get_by_label("New name")).to_be_focused()
    page.keyboard.type("novo.md\n")
    expect(page.get_by_role("heading", level=1)).to_contain_text("novo.md")
    expect(page.locator("mark.chosen")).to_have_text(["secretária"])
    assert [each.id in page.url for each in site.waiting()] == [True]


def test_a_deleted_file_is_left_out_of_the_next_audit(site, page):
    write("a.md", TWICE)
    write("b.md", TWICE)
    page.goto(f"/turns/{site.runtime.call('audit', {'paths': ['a.md', 'b.md']}).id}")
    Path("a.md").unlink()
    audit_again(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Accents in b.md")
    assert len(site.waiting()) == 1


def test_an_open_page_says_that_it_was_withdrawn_and_what_took_its_place(site, page, store):
    page.goto(f"/turns/{audit(site, TWICE).id}")
    page.keyboard.press("1")
    write("post.md", f"{A}\n\n{TWICE}\n")
    site.runtime.work(drain=True)
    expect(page.locator("#standing")).to_contain_text("was withdrawn, and nothing has taken its")
    expect(button(page, "Audit again")).to_be_visible()
    later = audit(site, A, TWICE)
    expect(page.locator("#standing")).to_contain_text(f"Turn {later.id} took its place")
    page.get_by_role("link", name="Open what took its place").click()
    expect(page.locator("mark.chosen")).to_have_count(1)
