"""What both stores promise."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from segue import Runtime
from segue.ledger.database import LedgerError
from segue.ledger.opening import open_ledger
from segue.ledger.records import Call, Item
from tests.support import drop_in, output, write

ITEM = Item("a", "ready", Call("read", {}, ".", "a"), since=1.0)


@pytest.fixture
def other(ledger):
    """A second connection, as another process has."""
    opened = open_ledger(ledger.home, os.environ.get("SEGUE_DATABASE_URL"))
    with closing(opened.database):
        yield opened


def test_a_failed_transaction_leaves_nothing(ledger):
    with pytest.raises(LedgerError), ledger.transaction():
        ledger.write_notes({"key": 1})
        ledger.queue.add_item(ITEM)
        ledger.queue.add_item(ITEM)
    assert (ledger.note("key"), ledger.queue.everything(), ledger.queue.totals()) == (None, [], {})


def test_one_claim_wins(ledger, other):
    ledger.queue.add_item(ITEM)
    assert other.queue.change_item(ITEM, state="running")
    assert not ledger.queue.change_item(ITEM, state="running")
    assert not ledger.queue.remove_item(ITEM)
    assert ledger.queue.totals() == {("running", ""): 1}


@pytest.mark.parametrize("end", ["resign", "close"])
def test_an_owner_is_alive_until_it_ends(ledger, other, end):
    token = other.database.owner()
    assert ledger.database.is_alive(token) and other.database.is_alive(token)
    getattr(other.database, end)()
    assert not ledger.database.is_alive(token)


def test_any_text_is_kept_as_it_is(runtime, ledger):
    drop_in("""
        @tool(effect="none")
        def echo(text: str, path: Path) -> Contract:
            return Contract(
                result="partial", next="review", decision=text, reason=text, data={text: text}
            )
    """)
    text = "a\0b \\u0000 %s ? ' ; é 🙂"
    asked = runtime.call("echo", {"text": text, "path": str(write("nul.bin", text))})
    assert output(asked) == {text: text}
    assert runtime.show(asked.id).data["contract"]["reason"] == text
    assert runtime.queue().data["items"][0]["decision"] == text
    assert "There is no turn" in runtime.show(text).reason
    assert runtime.deny(asked.id, reason=text).data["reason"] == text
    assert runtime.verify().exit_code == 0
    notes = {text: text, (long := os.urandom(4000).hex()): 1, f"{long}.": 2}
    ledger.write_notes(notes)
    assert {key: ledger.note(key) for key in notes} == notes


def test_threads_share_a_runtime(tools, runtime):
    with ThreadPoolExecutor(4) as pool:
        taken = list(pool.map(lambda _: runtime.call("read", {"path": "a.txt"}), range(40)))
    assert {each.result for each in taken} == {"success"}
    assert runtime.verify().data | {"head": ""} == {"records": 40, "head": "", "problems": 0}


def test_a_newer_ledger_is_refused(store, ledger):
    newer = (
        "PRAGMA user_version = 99" if store == "sqlite" else "INSERT INTO migrations VALUES (99)"
    )
    ledger.database.execute(newer)
    with Runtime() as later:
        refusal = later.log()
    assert refusal.exit_code == 2
    assert "version 99, newer than this Segue" in refusal.reason


def test_processes_that_start_at_once_set_up_one_schema(request, store, tools, cli, monkeypatch):
    if store == "postgres":
        server = request.getfixturevalue("server")
        monkeypatch.setenv("SEGUE_DATABASE_URL", server.url(server.create()))
    started = [cli.start("call", "read", "--args", {"path": "a.txt"}) for _ in range(4)]
    said = [each.communicate()[0] for each in started]
    assert [each.returncode for each in started] == [0] * 4, said
    assert cli("verify", exit=0)["data"]["records"] == 4
