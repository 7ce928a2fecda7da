"""Contents are compressed against their earlier versions, and always read back whole."""

import random
import sqlite3
from pathlib import Path

import msgspec
import pytest

from segue import Runtime, tool
from segue.ledger import artifacts, contents
from segue.ledger.records import digest
from tests.support import write


def versions(total, size=50_000):
    """Bytes that do not compress, with a small edit from each version to the next."""
    chance = random.Random(1)
    content = chance.randbytes(size)
    for _ in range(total):
        at = chance.randrange(size)
        yield (content := content[:at] + chance.randbytes(9) + content[at + 5 :])


def keep_all(ledger, every):
    for content in every:
        ledger.keep_contents({digest(content): content}, {digest(content): "one file"})


def stored_size(ledger):
    [(blobs,)] = ledger.database.execute("SELECT sum(length(content)) FROM blobs")
    [(records,)] = ledger.database.execute("SELECT sum(length(body)) FROM records")
    return blobs + (records or 0)


@pytest.mark.parametrize("findings", [3, 4, 5])
def test_an_artifact_written_in_pieces_is_the_same_json(tmp_path, monkeypatch, findings):
    monkeypatch.setattr(artifacts, "_MOST_ITEMS", 2)
    with Runtime(tmp_path) as runtime:
        contract = runtime.call("audit", {"text": "Ele nao veio.\0\n\n" * findings})
        ledger = runtime.project.ledger
        stored = ledger.content(ledger.turn(contract.id).artifact)
    assert stored == (tmp_path / contract.artifact).read_bytes()
    assert stored.endswith(b',"output":%b}' % msgspec.json.encode(contract.output))
    assert len(msgspec.json.decode(stored)["output"]["findings"]) == findings


@pytest.mark.parametrize("size", [0, 1023, 1024, 3_000_000])
def test_a_content_of_any_size_reads_back(ledger, size):
    every = [b"", *versions(2, size)] if size else [b""]
    keep_all(ledger, every)
    assert [ledger.content(digest(each)) for each in every] == every
    assert stored_size(ledger) < 1.02 * size + 1100


def test_versions_cost_what_changed_and_a_read_unpacks_a_bounded_number(ledger):
    keep_all(ledger, every := list(versions(40)))
    assert [ledger.content(digest(each)) for each in every] == every
    assert stored_size(ledger) < 3.1 * len(every[0])
    assert ledger.database.execute("SELECT max(depth) FROM blobs") == [(16,)]


@pytest.mark.parametrize("removed", [[0], [1], [0, 1], [1, 3], [0, 2, 4]])
def test_removing_a_base_leaves_the_others_whole(ledger, removed):
    keep_all(ledger, every := list(versions(5)))
    contents.remove(ledger.database, {digest(every[n]) for n in removed})
    found = [ledger.find_content(digest(each)) for each in every]
    assert found == [None if n in removed else each for n, each in enumerate(every)]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blobs SET content = substr(content, 1, 900) WHERE depth = 1",
        "UPDATE blobs SET content = substr(content, 2) WHERE depth = 1",
        "DELETE FROM blobs WHERE depth = 1",
        "UPDATE blobs SET base = hash",
    ],
)
def test_a_damaged_base_is_reported_and_stops_no_new_version(ledger, damage):
    *every, latest = versions(3)
    keep_all(ledger, every)
    ledger.database.execute(damage)
    with pytest.raises(Exception, match="was altered"):
        ledger.content(digest(every[1]))
    keep_all(ledger, [latest])
    assert ledger.content(digest(latest)) == latest


@tool(effect="local")
def touch_up(path: Path, notes: str):
    path.write_bytes(path.read_bytes() + b".")
    return notes


def test_turns_on_one_file_share_its_bytes_their_records_and_their_artifacts(store, project):
    Path("big").write_bytes(*versions(1))
    notes = next(versions(1, 20_000)).hex()
    with Runtime(tools=[touch_up]) as runtime:
        ledger = runtime.project.ledger
        first = runtime.call("touch_up", {"path": "big", "notes": notes})
        once = stored_size(ledger)
        for _ in range(5):
            last = runtime.call("touch_up", {"path": "big", "notes": notes})
        assert stored_size(ledger) < 1.2 * once
        assert runtime.show(first.id).data["arguments"]["notes"] == notes
        assert runtime.undo(last.id).exit_code == runtime.verify().exit_code == 0
        assert runtime.prune(older_than=0).exit_code == runtime.verify().exit_code == 0
        ledger.database.execute("DELETE FROM blobs WHERE depth > 0")
        assert f"The record of turn {first.id} was altered" in runtime.verify().summary


@pytest.mark.parametrize("lose", [lambda file: file.write_bytes(b""), Path.unlink])
def test_a_ledger_that_was_emptied_does_not_verify_even_after_more_turns(project, lose):
    write("big", "")
    with Runtime(tools=[touch_up]) as runtime:
        runtime.call("touch_up", {"path": "big", "notes": ""})
    lose(Path(".segue/ledger.sqlite3"))
    with Runtime(tools=[touch_up]) as runtime:
        assert "1 artifact lies beside it without a record" in runtime.verify().reason
        runtime.call("touch_up", {"path": "big", "notes": ""})
        assert runtime.verify().exit_code == 2


def test_the_artifact_of_a_turn_that_died_before_its_commit_is_no_damage(project):
    write("big", "")
    with Runtime(tools=[touch_up]) as runtime:
        written = Path(runtime.call("touch_up", {"path": "big", "notes": ""}).artifact)
        written.with_stem("unfiled2").write_bytes(written.read_bytes())
        assert runtime.verify().exit_code == 0


def test_an_sqlite_that_is_too_old_is_named(project, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with Runtime() as runtime:
        assert "SQLite 3.34.1, and Segue needs 3.35" in runtime.log().reason
