"""Any checker gets `decide`, `undo`, SARIF, the hook and the review page."""

import io
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from segue import Runtime
from segue.checkers import loading
from segue.checks.finding import Candidate, Edit, Place
from segue.checks.patch import edited, patch
from segue.cli import main
from tests.support import DAMAGED, FIXED, output, read, write
from tests.web.support import served

pytestmark = pytest.mark.usefixtures("shell")

TYPED = "set -e  \necho debug 😀\nday=`date` # TODO\n"
TIDY = TYPED.replace("-e  ", "-e")


@pytest.fixture
def runtime(project):
    with Runtime() as opened:
        yield opened


@pytest.fixture
def checked(runtime):
    write("a.sh", TYPED)
    return runtime.call("audit", {"path": "."})


def decide(runtime, turn, **choices):
    return runtime.call("decide", {"turn": turn.id, "choices": choices})


def test_fixes_are_written_and_the_rest_is_handed_back(checked):
    assert (checked.exit_code, checked.changed, read("a.sh")) == (10, ["a.sh: 1 fix applied"], TIDY)
    assert "3 findings need a decision" in checked.reason
    assert "+day=$(date) # TODO" in checked.summary
    found = [each for each in output(checked)["findings"] if each["path"] == "a.sh"]
    assert {each["checker"] for each in found} == {"shell"}


def test_entries_follow_the_edits_of_earlier_decisions_and_can_be_undone(runtime, checked):
    first = decide(runtime, checked, r1="fix")
    todo = output(first)["findings"][-1]
    assert (todo["line"], todo["column"]) == (2, 14)
    second = decide(runtime, checked, r2="fix", r3="keep")
    assert (second.exit_code, read("a.sh")) == (0, "set -e\nday=$(date) # TODO\n")
    assert runtime.call("audit", {"path": "a.sh"}).exit_code == 0
    for turn in (second, first, checked):
        assert runtime.undo(turn.id).result == "success"
    assert read("a.sh") == TYPED


def test_a_kept_finding_stays_kept_when_its_line_moves(runtime, checked):
    decide(runtime, checked, r1="keep", r2="keep", r3="keep")
    write("a.sh", f"# New.\n{TIDY}# TODO\n")
    assert runtime.call("audit", {"path": "a.sh"}).data["review"] == 1


def test_a_finding_is_never_fixed_or_kept_unread(runtime, checked):
    left = runtime.call("decide", {"turn": checked.id, "accept_rest": True})
    assert (left.data["review"], read("a.sh")) == (3, TIDY)


def test_choices_that_overlap_write_nothing(runtime, monkeypatch):
    def twice(turn, judged):
        for file, result in judged:
            other = file.finding(0, 4, "REVIEW", "quiet", "Too loud.", [Edit(0, 4, ":")])
            yield result._replace(findings=[*result.findings, other])

    guard(monkeypatch, twice)
    write("a.sh", "echo debug\n")
    checked = runtime.call("audit", {"path": "a.sh"})
    assert "overlaps" in decide(runtime, checked, r1="fix", r2="fix").reason
    assert read("a.sh") == "echo debug\n"
    decide(runtime, checked, r2="fix")
    assert (decide(runtime, checked, r1="fix").exit_code, read("a.sh")) == (2, ": debug\n")


def test_a_checker_fails_alone(runtime):
    write("a.sh", "crash \n")
    write("a.md", DAMAGED)
    contract = runtime.call("audit", {"path": "."})
    assert (contract.exit_code, read("a.sh"), read("a.md")) == (2, "crash \n", FIXED)
    assert contract.reason.startswith("shell: it crashed")


def guard(monkeypatch, step):
    *others, load = loading.BUILT_IN
    guarded = replace(load(None, {}), guard=step)
    monkeypatch.setattr(loading, "BUILT_IN", [*others, lambda project, options: guarded])


@pytest.fixture
def tied(runtime, monkeypatch):
    """A FIX that a guard holds back, since a file that no checker takes must change with it."""

    def tie(turn, judged):
        turn.read(turn.locate("expected.snap"))
        place = Place("expected.snap", "expected.snap", 1, 4, "a: b ")
        for _, result in judged:
            if not result.findings:
                yield result
                continue
            (found,) = result.findings
            fix = Candidate("fix", 1.0, (*found.edits("fix"), Edit(4, 5, "", place.path)))
            held = structs.replace(found, verdict="REVIEW", held=True, places=(place,))
            yield result._replace(findings=[structs.replace(held, candidates=(fix,))])

    guard(monkeypatch, tie)
    write("a.sh", "b \n")
    write("expected.snap", "a: b \n")
    return runtime.call("audit", {"path": "a.sh"})


def both():
    return read("a.sh") + read("expected.snap")


def test_an_entry_changes_all_its_places_but_only_by_name(runtime, tied):
    runtime.call("decide", {"turn": tied.id, "accept_rest": True})
    assert both() == "b \na: b \n"
    decided = decide(runtime, tied, r1="fix")
    assert (both(), len(decided.changed)) == ("b\na: b\n", 2)
    runtime.undo(decided.id)
    assert both() == "b \na: b \n"


@pytest.mark.parametrize("spoil", [lambda path: path.chmod(0o444), Path.unlink])
def test_an_entry_changes_none_of_its_places_if_one_cannot_change(runtime, tied, spoil):
    spoil(Path("expected.snap"))
    assert (decide(runtime, tied, r1="fix").exit_code > 0, read("a.sh")) == (True, "b \n")


def test_sarif_has_its_rules_and_regions(project, capfd):
    write("a.sh", TYPED)
    assert main(["audit", "--check", "--format", "sarif", "a.sh"]) == 10
    (run,) = json.loads(capfd.readouterr().out)["runs"]
    debug = run["results"][1]
    assert debug["locations"][0]["physicalLocation"]["region"] == {
        "startLine": 2,
        "startColumn": 1,
        "endLine": 3,
        "endColumn": 1,
    }
    rule = run["tool"]["driver"]["rules"][debug["ruleIndex"]]
    assert (rule["id"], rule["shortDescription"]["text"]) == ("debug", "Left over.")


def test_the_hook_runs_it(project, capfd, monkeypatch):
    event = {"tool_input": {"file_path": str(write(project / "a.sh", TYPED))}}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
    assert main(["hook"]) == 0
    assert ("[r1 fix | keep] debug" in capfd.readouterr().out, read("a.sh")) == (True, TIDY)


def test_the_review_page_settles_it(runtime, checked):
    with served(runtime) as site:
        shown = site.fetch(f"/turns/{checked.id}")
        assert 'name="entry.r2" value="fix"' in shown.html
        assert all(each in shown.text for each in ("Use $(...).", "+day=$(date) # TODO"))
        site.fetch(f"/turns/{checked.id}", {"action": "choose", "entry.r2": "fix"})
    assert "$(date)" in read("a.sh")


@given(st.data(), st.text("ab\n\r", max_size=30))
def test_any_edits_give_a_patch_that_git_applies(project, data, text):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)))
    edits = [
        Edit(start, data.draw(st.integers(start, limit)), data.draw(st.text("c\n", max_size=3)))
        for start, limit in zip(cuts, [*cuts[1:], len(text)], strict=False)
    ]
    if (new := edited(text, edits)) != text:
        Path("a").write_bytes(text.encode())
        subprocess.run(["git", "apply"], input=patch("a", text, edits).encode(), check=True)
        assert read("a") == new
