"""Which changes to files make a turn stale, and which scopes let a call through."""

import shutil
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import drop_in, effects, write

AGENT = """
    @tool(effect="none")
    def look(path: Path, allows: list | None = None, next: str = "continue"):
        scope = {"allows": allows or []}
        return Contract(result="partial", next=next, reason="Looked.", scope=scope)

    @tool(effect="local")
    def make(path: Path): path.write_text("made")

    @tool(effect="none")
    def use(size: str, colour: str = "plain"): mark(f"{size} {colour}")
"""


@pytest.fixture
def runtime(project):
    drop_in(AGENT)
    for name in ("top.txt", "a/one.txt", "a/b/two.txt"):
        write(f"site/{name}", name)
    with Runtime(project) as opened:
        yield opened


def stale_after(runtime, change, path="site"):
    looked = runtime.call("look", {"path": path})
    change()
    return runtime.show(looked.id).data["stale"]


@pytest.mark.parametrize("parent", ["site", "site/a", "site/a/b"])
@pytest.mark.parametrize("create", [Path.touch, Path.mkdir])
def test_a_new_name_at_any_depth_changes_a_folder(runtime, parent, create):
    assert stale_after(runtime, lambda: create(Path(parent, "new"))) == ["site changed"]


@pytest.mark.parametrize("name", [".git", ".segue"])
def test_gits_and_segues_own_folders_do_not(runtime, name):
    assert stale_after(runtime, lambda: write(f"site/a/{name}/x", "")) == []


def test_a_removed_folder_is_gone(runtime):
    assert stale_after(runtime, lambda: shutil.rmtree("site"))[0] == "site is gone"


def test_a_folder_where_there_was_nothing_has_appeared(runtime):
    assert stale_after(runtime, Path("new").mkdir, "new") == ["new appeared"]


@pytest.mark.parametrize(("names", "result"), [(5, "partial"), (4, "failed")])
def test_a_folder_with_too_many_names_is_refused(runtime, monkeypatch, names, result):
    monkeypatch.setattr("segue.runtime.system.disk.FOLDER_LIMIT", names)
    looked = runtime.call("look", {"path": "site"})
    assert (looked.result, "name a smaller folder" in looked.reason) == (result, names < 5)


@pytest.mark.parametrize(("size", "result"), [(7, "partial"), (6, "failed")])
def test_a_file_over_the_limit_is_refused(runtime, monkeypatch, size, result):
    monkeypatch.setattr("segue.runtime.system.disk.SIZE_LIMIT", size)
    looked = runtime.call("look", {"path": "site/top.txt"})
    assert (looked.result, "over the limit" in looked.reason) == (result, size < 7)


def test_a_device_is_not_read(runtime):
    assert "not a regular file" in runtime.call("look", {"path": "/dev/null"}).reason


@pytest.mark.parametrize(("files", "ending"), [(5, "4 changed."), (6, "4 changed, and 1 more.")])
def test_a_refusal_names_five_changes_and_counts_the_rest(runtime, files, ending):
    paths = [write(f"many/{number}", "old") for number in range(files)]
    looked = runtime.call("look", {"path": "many"})
    for path in paths:
        write(path, "new")
    refusal = runtime.call("use", {"size": "S"}, after=looked.id)
    assert (refusal.reason.endswith(ending), len(refusal.data["stale"])) == (True, files)
    assert "Call look again" in refusal.instruction


@pytest.mark.parametrize(
    ("steps", "runs"), [(["make", "use"], 1), (["make", "look", "use"], 2)], ids=["unread", "read"]
)
def test_editing_a_file_that_a_flow_made_redoes_only_a_step_that_read_it(runtime, steps, runs):
    write("segue.toml", f"flows.all = {steps}")
    runtime.answer(runtime.run("all", {"path": "new.txt"}).id, {"size": "S"})
    write("new.txt", "edited")
    assert runtime.work(drain=True).data["turns"] == runs
    assert Path("new.txt").read_text() == "edited"


@pytest.mark.parametrize(("size", "colour"), [("S", "red"), ("M", "green"), ("L", "blue")])
def test_of_several_allowed_calls_the_closest_one_fills_the_arguments(runtime, size, colour):
    options = {"S": "red", "M": "green", "L": "blue"}
    allows = [{"tool": "use", "args": {"size": s, "colour": c}} for s, c in options.items()]
    looked = runtime.call("look", {"path": "site", "allows": allows})
    runtime.call("use", {"size": size}, after=looked.id)
    assert effects() == [f"{size} {colour}"]


def test_after_a_review_only_the_same_tool_may_follow_until_it_is_accepted(runtime):
    looked = runtime.call("look", {"path": "site", "next": "review"})
    refusal = runtime.call("use", {"size": "S"}, after=looked.id)
    assert (refusal.result, f"segue show {looked.id}" in refusal.instruction) == ("blocked", True)
    assert runtime.call("look", {"path": "site"}, after=looked.id).exit_code == 0
    runtime.approve(looked.id)
    assert runtime.call("use", {"size": "S"}, after=looked.id).exit_code == 0


def test_outside_a_flow_an_edit_to_a_file_that_a_turn_made_is_a_change(runtime):
    made = runtime.call("make", {"path": "new.txt"})
    write("new.txt", "edited")
    assert runtime.show(made.id).data["stale"] == ["new.txt changed"]
    assert runtime.call("use", {"size": "S"}, after=made.id).result == "blocked"


def test_a_turn_of_the_runtimes_own_rests_on_no_tool(runtime):
    undone = runtime.undo(runtime.call("make", {"path": "new.txt"}).id)
    assert runtime.show(undone.id).data["stale"] == []


def test_a_file_that_was_edited_and_put_back_around_its_reading_is_noticed(runtime, monkeypatch):
    looked = runtime.call("look", {"path": "site/top.txt"})
    monkeypatch.setattr("segue.runtime.system.disk.read", lambda path: b"edited for a moment")
    assert runtime.call("look", {"path": "site/top.txt"}, after=looked.id).result == "blocked"
