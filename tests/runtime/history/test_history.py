"""Undo, and time travel: replay, compare, pick."""

from pathlib import Path

import pytest

from tests.support import drop_in, effects, write


@pytest.fixture(autouse=True)
def steps(runtime, project):
    drop_in(f"""
        LOG = {str(project / "effects.log")!r}

        @tool(effect="local")
        def gather(notes: Path, out: Path, title: str = "Notes"):
            found = sorted(notes.iterdir()) if notes.is_dir() else [notes]
            out.write_text(" ".join([title, *(each.read_text() for each in found)]))
            return {{"draft": str(out)}}

        @tool(effect="external")
        def send(draft: Path):
            with open(LOG, "a") as log:
                print(draft.read_text(), file=log)

        @tool(effect="none")
        def count(notes: Path):
            return len(notes.read_text())
    """)
    write("segue.toml", '[flows]\nreport = ["gather", "send"]')
    write("notes/a.txt", "one")


ARGS = {"notes": "notes", "out": "out.txt"}


def text(path="out.txt"):
    return Path(path).read_text()


def test_undo_restores_edits_and_removes_what_was_created(runtime):
    first = runtime.call("gather", ARGS)
    second = runtime.call("gather", ARGS | {"title": "New"})
    refusal = runtime.undo(first.id)
    assert (refusal.exit_code, text()) == (10, "New one")
    assert (runtime.undo(second.id).changed, text()) == (["out.txt: restored"], "Notes one")
    assert runtime.undo(first.id).exit_code == 0
    assert not Path("out.txt").exists()


def test_a_replay_runs_on_the_recorded_files_and_touches_nothing(runtime):
    first = runtime.call("gather", ARGS)
    Path("notes/a.txt").unlink()
    write("notes/b.txt", "later")
    again = runtime.replay(first.id, {"title": "Again"})
    diffs = runtime.compare(first.id, again.id).data["diffs"]
    assert diffs['file "out.txt"'].splitlines()[1:] == ["-Notes one", "+Again one"]
    assert list(diffs) == ["arguments", 'file "out.txt"']
    assert text() == "Notes one"
    assert runtime.show(first.id).data["contract"] == first.to_dict() | {"summary": ""}


def test_a_replay_takes_that_turn_and_no_other(runtime):
    first = runtime.show(runtime.run("report", ARGS).id).data["after"]
    before = runtime.log().data["total"], runtime.queue().data["items"]
    runtime.replay(first)
    assert (runtime.log().data["total"] - 1, runtime.queue().data["items"]) == before


def test_a_replay_can_add_a_later_file_a_later_output_or_another_tool(runtime):
    first = runtime.call("gather", ARGS)
    write("inbox/late.txt", "two")
    later = runtime.call("gather", {"notes": "inbox/late.txt", "out": "other.txt"})
    title = {"title": {"$data": f"{later.id}.draft"}}
    again = runtime.replay(first.id, title, files={"notes/b.txt": "inbox/late.txt"})
    assert "+other.txt one two" in runtime.compare(first.id, again.id).summary
    write("inbox/late.txt", "much longer")
    assert runtime.replay(later.id, agent="count").data == {"value": 3}


def test_a_replayed_effect_goes_back_to_the_gate_and_sends_the_recorded_bytes(runtime):
    write("out.txt", "as it was")
    runtime.approve(runtime.call("send", {"draft": "out.txt"}).id)
    sent = runtime.call("send", {"draft": "out.txt"})
    write("out.txt", "as it is")
    again = runtime.replay(sent.id)
    assert (again.decision, len(effects())) == ("approval", 1)
    assert "as it was" in again.summary
    runtime.approve(again.id)
    runtime.work(drain=True)
    assert (effects(), text()) == (["as it was", "as it was"], "as it is")


def test_pick_applies_the_replay_voids_the_old_approval_and_the_flow_goes_on(runtime):
    old = runtime.run("report", ARGS)
    runtime.approve(old.id)
    write("notes/b.txt", "two")
    first = runtime.show(old.id).data["after"]
    again = runtime.replay(first, files={"notes/b.txt": "notes/b.txt"})
    picked = runtime.pick(again.id)
    assert (text(), picked.data["stale"]) == ("Notes one two", [first, old.id])
    refusal = runtime.approve(old.id)
    assert (refusal.exit_code, "picked another version" in refusal.reason) == (10, True)
    assert (runtime.work(drain=True).exit_code, effects()) == (10, [])
    (item,) = runtime.queue().data["items"]
    runtime.approve(item["id"])
    assert (runtime.work(drain=True).exit_code, effects()) == (0, ["Notes one two"])


@pytest.mark.parametrize(("name", "gathered"), [("a.txt", "Notes two"), ("b.txt", "Notes one two")])
def test_pick_puts_a_swapped_or_added_file_in_place(runtime, name, gathered):
    first = runtime.call("gather", ARGS)
    write("late.txt", "two")
    again = runtime.replay(first.id, files={f"notes/{name}": "late.txt"})
    assert len(runtime.pick(again.id).changed) == 3
    assert (text(f"notes/{name}"), text()) == ("two", gathered)
    assert runtime.show(again.id).data["stale"] == []


def test_pick_overwrites_no_edit_that_the_ledger_lacks(runtime):
    again = runtime.replay(runtime.call("gather", ARGS).id, {"title": "Again"})
    write("out.txt", "typed by the user")
    assert (runtime.pick(again.id).exit_code, text()) == (10, "typed by the user")


def test_the_first_version_can_be_picked_back(runtime):
    first = runtime.call("gather", ARGS)
    write("late.txt", "two")
    again = runtime.replay(first.id, {"title": "Again"}, files={"notes/b.txt": "late.txt"})
    assert again.instruction.endswith(f"segue pick {again.id}")
    runtime.pick(again.id)
    assert runtime.pick(first.id).exit_code == 0
    assert not Path("notes/b.txt").exists()
    assert (text(), runtime.show(first.id).data["stale"]) == ("Notes one", [])
    assert runtime.show(again.id).data["stale"]


def test_what_cannot_be_replayed_or_picked_says_why(runtime):
    first = runtime.call("gather", ARGS)
    assert "only one version" in runtime.pick(first.id).reason
    with pytest.raises(TypeError, match="takes a turn's id"):
        runtime.pick(first)
    assert "no file nowhere" in runtime.replay(first.id, files={"x": "nowhere"}).reason
    assert "no tool call" in runtime.replay(runtime.undo(first.id).id).reason
    runtime.prune(older_than=0)
    assert "pruned" in runtime.replay(first.id).reason


def test_a_replay_that_failed_half_way_is_picked_only_on_request(runtime):
    first = runtime.call("gather", ARGS)
    source = """
        @tool(effect="local")
        def botch(out: Path):
            out.write_text("half")
            raise OSError("broke")
    """
    drop_in(source, "botch")
    failed = runtime.replay(first.id, agent="botch")
    assert "pick" not in runtime.compare(first.id, failed.id).instruction
    refusal = runtime.pick(failed.id)
    assert (refusal.result, "broke" in refusal.reason, text()) == ("blocked", True, "Notes one")
    assert refusal.instruction.endswith(f"segue pick {failed.id} --even-if-failed")
    forced = runtime.pick(failed.id, even_if_failed=True)
    assert (text(), "did not finish" in forced.unverified[0]) == ("half", True)


def test_a_deletion_is_announced_before_the_pick(runtime):
    first = runtime.call("gather", ARGS)
    again = runtime.replay(first.id, {"out": "other.txt"})
    assert "would delete out.txt" in again.instruction
    compared = runtime.compare(first.id, again.id)
    assert f'Picking {again.id} would delete "out.txt", create "other.txt".' in compared.summary
    assert compared.data["picking"][first.id] == {}
    assert runtime.pick(again.id).changed[:2] == ["out.txt: deleted", "other.txt: created"]


def test_repeating_a_call_leaves_the_picked_version_until_something_changes(runtime):
    first = runtime.call("gather", ARGS)
    again = runtime.replay(first.id, {"title": "Again"})
    runtime.pick(again.id)
    repeated = runtime.call("gather", ARGS)
    assert (repeated.id, repeated.changed, text()) == (again.id, [], "Again one")
    assert "was picked" in repeated.reason
    write("notes/a.txt", "two")
    assert (runtime.call("gather", ARGS).exit_code, text()) == (0, "Notes two")


@pytest.mark.parametrize("how", ["pick", "undo", "again"])
def test_a_pick_that_was_taken_back_holds_no_longer(runtime, how):
    first = runtime.call("gather", ARGS)
    again = runtime.replay(first.id, {"title": "Again"})
    picked = runtime.pick(again.id)
    if how != "again":
        runtime.pick(first.id) if how == "pick" else runtime.undo(picked.id)
    repeated = runtime.call("gather", ARGS, again=how == "again")
    assert (repeated.id in (first.id, again.id), text()) == (False, "Notes one")
    assert how == "again" or (runtime.pick(again.id).exit_code, text()) == (0, "Again one")


def test_repeating_a_finished_flow_goes_on_from_the_picked_version(runtime):
    drop_in(
        '@tool(effect="local")\ndef shout(out: Path): out.write_text(out.read_text().upper())', "x"
    )
    write("segue.toml", 'flows.report = ["gather", "shout", "send"]')
    write("out.txt", "there before")
    run = runtime.log(run=runtime.run("report", ARGS).id).data["turns"]
    runtime.pick(runtime.replay(run[-1]["id"], {"title": "Again"}).id)
    for _ in range(2):
        runtime.approve(runtime.run("report", ARGS).id)
        assert runtime.run("report", ARGS).exit_code == 0
    assert effects() == ["AGAIN ONE"] * 2
