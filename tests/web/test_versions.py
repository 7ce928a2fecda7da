"""The timeline, replay, compare and pick."""

import re
from pathlib import Path

from playwright.sync_api import expect

from segue.chat import Chat
from segue.web import timeline
from tests.scripted import call, scripted
from tests.support import drop_in, effects, write
from tests.web.support import button


def levels(site, id, query=""):
    """Each turn of a timeline, with how deep its branch lies."""
    html = site.fetch(f"/turns/{id}/timeline{query}").html
    found = re.findall(r'aria-level="(\d)".*?id="row-(\w+)"', html, re.S)
    return [(turn, int(level)) for level, turn in found]


def test_a_replay_with_a_later_file_is_compared_and_picked(site, page, store):
    first = site.runtime.call("stamp", {"draft": "draft.md"}).id
    asked = site.runtime.call("send", {"draft": "draft.md", "to": "ana"}, after=first).id
    site.runtime.approve(asked)
    write("later.md", "We pay 450 euros.\n")
    page.goto(f"/turns/{asked}")
    page.keyboard.press("t")
    page.get_by_role("link", name=f"Replay stamp {first}").click()
    page.get_by_label("Files that came later").fill("draft.md=later.md")
    page.get_by_role("textbox", name="word").fill("final")
    button(page, "Replay and compare").click()

    text = page.locator("details", has_text='file "draft.md"')
    expect(text.locator("del")).to_have_text(["400", "draft"])
    expect(text.locator("ins")).to_have_text(["450", "final"])
    left, right = (each.bounding_box() for each in page.locator(".versions > *").all())
    assert (left["y"] == right["y"], left["x"] < right["x"]) == (True, True)
    assert Path("draft.md").read_text() == "We pay 400 euros.\ndraft\n"

    button(page, "Pick version 2").click()
    expect(page.locator('[aria-current="step"] .tag')).to_contain_text(["version 2", "picked"])
    expect(page.locator(".timeline > .aside")).to_have_count(2)
    assert Path("draft.md").read_text() == "We pay 450 euros.\nfinal\n"
    site.runtime.work(drain=True)
    assert effects() == []


def test_what_follows_a_replay_lies_on_its_branch(site, monkeypatch):
    runtime, draft = site.runtime, {"draft": "draft.md"}
    first = runtime.call("stamp", draft).id
    old = runtime.call("research", after=first).id
    second, third = (runtime.replay(first, {"word": word}).id for word in "bc")
    pick = runtime.pick(second).id
    new = runtime.call("research", after=second).id
    inner = runtime.replay(new, {"city": "Faro"}).id
    expected = [(first, 1), (second, 2), (pick, 2), (new, 2), (inner, 3), (third, 2), (old, 1)]
    assert levels(site, first) == expected
    monkeypatch.setattr(timeline, "PAGE", 3)
    assert levels(site, inner) == expected[3:6]
    assert levels(site, inner, "?page=3") == expected[6:]


def test_a_model_turn_is_replayed_with_a_note_and_its_conversation_follows_the_branch(site):
    with scripted() as model:
        model.will("No idea.", call("stamp", {"draft": "draft.md"}), "Stamped.")
        first = Chat(site.runtime, None).say("Is it final?").id
        compared = site.fetch(f"/turns/{first}/replay", {"arg/note": "Stamp it."})
        assert model.told("user") == ["Is it final?\n\nStamp it."]
        second = compared.headers["Location"].rpartition("/")[2]
        site.fetch(compared.headers["Location"], {"turn": second})
        last = Chat(site.runtime, second).say("").id
    ids, depths = zip(*levels(site, first), strict=True)
    assert (ids[:2], ids[-1], depths) == ((first, second), last, (1, 2, 2, 2, 2))


def test_a_replay_takes_todays_file_another_turns_data_or_another_tool(site):
    first = site.runtime.call("stamp", {"draft": "draft.md"}).id
    later = site.runtime.call("research", {"city": "Faro"}).id
    write("draft.md", "Today.\n")

    def replayed(form):
        return site.fetch(site.fetch(f"/turns/{first}/replay", form).headers["Location"]).text

    assert "After: Today." in replayed({"today.0": "on"})
    assert "After: Faro" in replayed({"data.from": f"{later}.city", "data.into": "word"})
    assert "Found fares to Lisbon" in replayed({"agent": "research"})


def test_a_replay_that_cannot_start_keeps_its_form(site):
    first = site.runtime.call("stamp", {"draft": "draft.md"}).id
    for form, why in (({"files": "none.md"}, "no file none.md"), ({"data.from": "x"}, "Give both")):
        answer = site.fetch(f"/turns/{first}/replay", form | {"arg/word": "kept"})
        assert (answer.status, why in answer.text) == (422, True)
        assert "kept</textarea>" in answer.html


def test_the_replay_of_an_external_effect_goes_back_to_the_gate(site, asked):
    site.runtime.approve(asked)
    sent = site.runtime.call("send", {"draft": "draft.md", "to": "ana"}).id
    answer = site.fetch(f"/turns/{sent}/replay", {"arg/to": "bob"})
    assert "Approve one execution" in site.fetch(answer.headers["Location"]).text
    assert len(effects()) == 1


def test_a_pick_never_overwrites_a_later_edit(site):
    first = site.runtime.call("stamp", {"draft": "draft.md"}).id
    second = site.runtime.replay(first, {"word": "final"}).id
    write("draft.md", "Mine.\n")
    answer = site.fetch(f"/compare/{first}/{second}", {"turn": second})
    assert (answer.status, "draft.md changed" in answer.text) == (409, True)
    assert Path("draft.md").read_text() == "Mine.\n"


def test_a_comparison_says_what_a_pick_deletes_and_asks_before_a_failed_one(site, page):
    drop_in(
        '@tool(effect="local")\ndef note(to: Path, fail: bool = False):\n'
        '    to.write_text("half")\n    assert not fail\n',
        "note",
    )
    first = site.runtime.call("note", {"to": "a.txt"}).id
    failed = site.runtime.replay(first, {"to": "b.txt", "fail": True}).id
    page.goto(f"/compare/{first}/{failed}")
    expect(page.get_by_text("A pick would delete a.txt.")).to_be_visible()
    assert site.fetch(f"/compare/{first}/{failed}", {"turn": failed}).status != 303
    page.get_by_label("though it did not finish").check()
    button(page, "Pick version 2").click()
    expect(page.locator(f"#row-{failed}")).to_be_focused()
    assert [each.name for each in Path().glob("*.txt")] == ["b.txt"]


def test_a_run_with_branches_is_outlined_and_one_at_its_bound_is_let_go_on(site, page):
    again = 'Contract(result="success", next="continue", reason="More.", then=[Step("loop")])'
    tools = "".join(f'@tool(effect="none")\ndef {name}(): ...\n' for name in "abc")
    loop = f'from segue import Step\n@tool(effect="none")\ndef loop():\n    return {again}\n'
    drop_in(loop + tools, "steps")
    write("segue.toml", '[runs]\nturns = 4\n[flows]\nsplit = [["a", "b"], "c", "loop"]\n')
    held = site.runtime.run("split").id
    shown = site.fetch(f"/turns/{held}/timeline").text
    assert "split: a + b → c → loop" in shown and re.search(r"after \w{8} \w{8} Replay", shown)
    page.goto(f"/turns/{held}")
    button(page, "Let it go on").click()
    expect(page.locator("#standing")).to_contain_text("Operator accepted")
    assert site.runtime.work(drain=True).data["turns"] > 0
