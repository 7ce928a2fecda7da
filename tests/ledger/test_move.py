"""`segue move`: from the embedded ledger to PostgreSQL."""

import shutil
from pathlib import Path

import pytest

from segue import Runtime
from segue.runtime.turn import states
from tests.postgres import sql
from tests.support import effects, output, write

pytestmark = pytest.mark.usefixtures("tools")


@pytest.fixture
def embedded(project):
    with Runtime() as runtime:
        yield runtime


@pytest.fixture
def shared(embedded, database, monkeypatch):
    monkeypatch.setenv("SEGUE_DATABASE_URL", database)
    with Runtime() as runtime:
        yield runtime


def test_everything_moves_and_open_work_goes_on(embedded, shared, cli):
    embedded.call("read", {"path": str(write("old.txt", "to be pruned"))})
    embedded.prune(older_than=0)
    edit = embedded.call("shout", {"path": "c.txt"})
    waiting, approved = (embedded.run("mail", {"path": f"{name}.txt"}) for name in "ab")
    embedded.approve(approved.id)
    first = embedded.call("read", {"path": "a.txt"})
    embedded.pick(embedded.replay(first.id).id)
    embedded.call("read", {"path": "b.txt"}, enqueue=True)

    def seen(runtime):
        views = runtime.verify(), runtime.log(), runtime.queue(), runtime.show(first.id)
        return [view.data for view in views]

    before = seen(embedded)
    assert before[-1]["stale"]
    moved = cli("move", exit=0)
    assert (moved["data"]["records"], moved["data"]["items"]) == (before[0]["records"], 3)
    shutil.rmtree(".segue")
    assert seen(shared) == before
    assert output(shared.show(first.id)) == {"size": 9}
    shared.undo(edit.id)
    assert Path("c.txt").read_text() == "text of c"
    shared.approve(waiting.id)
    assert shared.work(drain=True).data["turns"] == 3
    assert sorted(effects()) == ["sent text of a", "sent text of b"]
    assert shared.verify().exit_code == 0


def test_an_approval_cannot_be_used_in_the_old_ledger_too(embedded, shared, monkeypatch):
    embedded.approve(embedded.call("send", {"path": "a.txt"}).id)
    assert shared.move().exit_code == 0
    monkeypatch.delenv("SEGUE_DATABASE_URL")
    with Runtime() as later:
        for refusal in embedded.work(drain=True), later.queue():
            assert "moved to PostgreSQL" in refusal.reason
            assert "Set SEGUE_DATABASE_URL" in refusal.instruction
    assert effects() == []


def test_turns_taken_before_the_move_stay_and_a_second_move_does_nothing(embedded, shared):
    old, new = (each.call("read", {"path": "a.txt"}) for each in (embedded, shared))
    assert shared.move().data["records"] == 1
    again = shared.move()
    assert (again.exit_code, again.changed) == (0, [])
    assert [each["id"] for each in shared.log().data["turns"]] == [new.id, old.id]
    assert shared.verify().exit_code == 0


def test_a_second_ledger_is_refused(embedded, shared, tmp_path):
    embedded.call("read", {"path": "a.txt"})
    shared.move()
    Path(".segue").rename(tmp_path / "first")
    embedded.close()
    embedded.call("read", {"path": "b.txt"})
    assert "Another embedded ledger" in shared.move().reason
    assert embedded.call("read", {"path": "b.txt"}).exit_code == 0


def test_a_move_that_fails_midway_changes_neither(embedded, shared, database):
    embedded.call("send", {"path": "a.txt"})
    sql(database, "ALTER TABLE items ADD CONSTRAINT no_room CHECK (false)")
    assert shared.move().exit_code == 2
    assert shared.log().data["total"] == 0
    assert embedded.call("read", {"path": "a.txt"}).exit_code == 0
    sql(database, "ALTER TABLE items DROP CONSTRAINT no_room")
    assert shared.move().data["records"] == 2


def test_a_running_turn_stops_the_move_and_a_dead_one_is_recovered_after_it(embedded, shared):
    queued = embedded.call("read", {"path": "a.txt"}, enqueue=True)
    queue = embedded.project.ledger.queue
    states.CLAIM.apply(embedded.project.ledger, queue.get(queued.id))
    assert "Stop its workers" in shared.move().instruction
    embedded.close()
    assert shared.move().exit_code == 0
    assert shared.work(drain=True).data["turns"] == 1


def test_a_damaged_ledger_is_not_moved(embedded, shared):
    write(embedded.call("read", {"path": "a.txt"}).artifact, "{}")
    assert "damaged, so nothing was moved" in shared.move().reason


def test_it_needs_a_source_and_a_destination(embedded, shared):
    assert "no embedded ledger" in shared.move().reason
    assert "Set SEGUE_DATABASE_URL" in embedded.move().instruction
