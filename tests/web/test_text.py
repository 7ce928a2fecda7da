"""Text from files, tools and models stays text, and none of it is hidden."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from segue.runtime.history.compare import diff
from segue.web import text
from segue.web.diffs import MOST_LINES, side_by_side
from tests.support import drop_in

MARKUP = "\"'><b class=stray>\u202e{{7*7}}"
ECHO = f"""
from typing import Literal

@tool(effect="none")
def echo(said: str, pick: Literal[{MARKUP!r}] = {MARKUP!r}):
    {MARKUP!r}
    facts = dict(changed=[said], unverified=[said], summary=said, instruction=said)
    data = {{said: said, "missing": ["said"]}}
    next = "ask" if said.endswith("?") else "review"
    return Contract(result="partial", next=next, reason=said, decision=said, data=data, **facts)
"""


def test_markup_and_reordering_marks_are_shown_as_text_on_every_page(site, page):
    runtime, name = site.runtime, f"{MARKUP}.txt"
    drop_in(ECHO, "echo")
    Path(name).write_text(f"Voce disse {MARKUP} que a secretaria nao esta na pagina.\n")
    audit = runtime.call("audit", {"path": name}).id
    runtime.approve(runtime.call("send", {"draft": name, "to": MARKUP}).id, by=MARKUP)
    sent = runtime.call("send", {"draft": name, "to": f"{MARKUP}\n"}).id
    echo, ask = (runtime.call("echo", {"said": MARKUP + end}).id for end in ("", "?"))
    again = runtime.replay(echo, {"said": f"</textarea>{MARKUP}"}).id
    paths = ["/", "/history", f"/turns/{echo}/timeline", f"/compare/{echo}/{again}"]
    paths += [f"/turns/{id}" for id in (audit, sent, echo, ask, MARKUP)]
    for path in paths:
        page.goto(path)
        shown = page.locator("main").text_content()
        assert "<b class=stray>" in shown, path
        assert "\u202e" not in shown, path
        assert page.locator(".stray").count() == 0, path
    page.goto(f"/turns/{again}/replay")
    expect(page.get_by_role("textbox", name="said")).to_have_value(f"</textarea>{MARKUP}")
    assert page.locator(".stray").count() == 0


def test_an_approver_is_told_of_hidden_characters(site):
    Path("draft.md").write_bytes("pay\u200b \u202e001\r\n".encode() + b"caf\xe9\rgone\r\n")
    asked = site.runtime.call("send", {"draft": "draft.md", "to": "ana\u2066"}).id
    shown = site.fetch(f"/turns/{asked}").text
    assert "pay⟨U+200B⟩ ⟨U+202E⟩001caf⟨byte E9⟩⟨U+000D⟩gone" in shown
    assert '"ana⟨U+2066⟩"' in shown
    assert "hold 5 characters that would not show" in shown


@pytest.mark.parametrize("hidden", "\0\x1b\x7f\x85\xad\u061c\u2028\u3164\ufeff\U000e0041")
def test_each_kind_of_hidden_character_is_spelt_out(hidden):
    assert text.visible(f"a{hidden}b") == f"a⟨U+{ord(hidden):04X}⟩b"


def test_ordinary_text_is_left_alone():
    ordinary = "ação e\u0301 — “x” 日本語 שלום ❤️\t\r\n"
    assert (text.visible(ordinary), text.marked(ordinary)) == (ordinary, ordinary)


LINES = st.lists(st.sampled_from(["", "a b", "a c", "-", "+x", "@@ -1 +1 @@", " "]), min_size=1)


@given(LINES, LINES)
def test_each_side_of_a_diff_is_that_text_by_its_own_line_numbers(old, new):
    rows = [
        row for hunk in side_by_side(diff("\n".join(old), "\n".join(new))).hunks for row in hunk
    ]
    rest = []
    for side, lines in enumerate((old, new)):
        shown = [row[side] for row in rows if row[side]]
        assert all(
            "".join(each for each, _ in line.pieces) == lines[line.number - 1] for line in shown
        )
        changed = {row[side].number for row in rows if row[side] and row.changed}
        rest.append([line for number, line in enumerate(lines, 1) if number not in changed])
    assert rest[0] == rest[1]


def test_a_diff_shows_a_changed_line_end_and_admits_to_being_cut():
    (hunk,) = side_by_side(diff("a\r\nb\r\n", "a\nc\r\n")).hunks
    assert hunk[0].old.pieces == [("a", False), ("\r", True)]
    assert hunk[1].old.pieces == [("b", True)]
    assert side_by_side(diff("", "x\n" * MOST_LINES)).left_out == 2
