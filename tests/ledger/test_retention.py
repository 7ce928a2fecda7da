"""The hook's turns are pruned unasked, and nothing else is."""

import os
from pathlib import Path

import pytest

from segue.api import Runtime
from segue.hook.reply import audit_written
from segue.ledger.records import digest
from tests.faults.kills import killed_at
from tests.support import effects, write

pytestmark = pytest.mark.usefixtures("tools")

CLEAN, OPEN = "Voce nao viu o relatorio {}.\n", "A pagina {} nao esta pronta.\n"
DAY = 86400


def hook(name, text=CLEAN):
    write(name, text.format(name))
    with Runtime() as runtime:
        return audit_written(runtime.project, [Path(name).resolve()], {})


def age(ledger, days):
    ledger.database.execute("UPDATE leases SET since = since - ?", days * DAY)


def is_kept(ledger, contract):
    stored = ledger.find_content(ledger.turn(contract.id).artifact)
    assert Path(contract.artifact).exists() == (stored is not None)
    return stored is not None


def waiting(runtime):
    return [item["id"] for item in runtime.queue().data["items"]]


@pytest.mark.parametrize(
    ("setting", "days", "kept"),
    [("", 13, True), ("", 16, False), ("1", 2, False), ("90", 60, True), ("inf", 9999, True)],
)
def test_a_hook_prunes_the_hooks_old_turns(runtime, ledger, setting, days, kept):
    write("segue.toml", setting and f"retention.hook_days = {setting}")
    old = hook("old.md")
    age(ledger, days)
    new = hook("new.md")
    assert (is_kept(ledger, old), is_kept(ledger, new)) == (kept, True)
    assert (ledger.find_content(digest(CLEAN.format("old.md").encode())) is not None) == kept
    assert runtime.show(old.id).exit_code == runtime.verify().exit_code == 0


@pytest.mark.parametrize("first", ["hook", "command"])
def test_bytes_that_another_turn_needs_stay(runtime, ledger, first):
    def by_command():
        return runtime.call("audit", {"paths": [str(write("a.md", CLEAN.format("a.md")))]})

    steps = [lambda: hook("a.md"), by_command]
    one, two = (step() for step in (steps if first == "hook" else reversed(steps)))
    hooks, theirs = (one, two) if first == "hook" else (two, one)
    age(ledger, 99)
    hook("new.md")
    assert (is_kept(ledger, hooks), is_kept(ledger, theirs)) == (False, True)
    assert runtime.undo(theirs.id).exit_code == runtime.verify().exit_code == 0


def test_bytes_that_a_newer_hook_needs_stay(runtime, ledger):
    hook("a.md")
    age(ledger, 10)
    newer = hook("a.md")
    age(ledger, 10)
    hook("new.md")
    assert runtime.undo(newer.id).exit_code == runtime.verify().exit_code == 0


def test_an_open_question_stays_until_it_is_stale(runtime, ledger):
    asked = hook("a.md", OPEN)
    age(ledger, 99)
    hook("new.md")
    assert (is_kept(ledger, asked), waiting(runtime)) == (True, [asked.id])
    write("a.md", "Rewritten by hand.")
    age(ledger, 99)
    hook("new.md")
    assert (is_kept(ledger, asked), waiting(runtime)) == (False, [])


def test_what_followed_a_hooks_turn_stays(runtime, ledger):
    asked = hook("a.md", OPEN)
    replayed = runtime.replay(asked.id)
    decided = runtime.call("decide", {"turn": asked.id, "accept_rest": True})
    request = runtime.call("send", {"path": "a.md"}, after=decided.id)
    approval = runtime.approve(request.id)
    age(ledger, 99)
    hook("new.md")
    assert is_kept(ledger, asked)
    sent = runtime.call("send", {"path": "a.md"}, after=decided.id)
    age(ledger, 99)
    hook("new.md")
    assert (len(effects()) > 0, is_kept(ledger, asked)) == (True, False)
    assert all(is_kept(ledger, each) for each in (replayed, decided, request, approval, sent))
    assert runtime.undo(decided.id).exit_code == runtime.verify().exit_code == 0


def test_one_hook_prunes_only_a_batch(runtime, ledger, monkeypatch):
    monkeypatch.setattr("segue.runtime.history.prune._BATCH", 2)
    old = [hook(f"{number}.md") for number in range(3)]
    age(ledger, 99)
    for kept in ([False, False, True], [False] * 3):
        hook("new.md")
        assert [is_kept(ledger, each) for each in old] == kept


def test_an_item_whose_files_are_all_gone_leaves_the_queue(runtime):
    for name in ("a.md", "b.md", "c.md"):
        write(name, OPEN.format(name))
    gone = [runtime.call("audit", {"paths": ["a.md"]}), runtime.call("send", {"path": "a.txt"})]
    stay = [
        runtime.call("audit", {"paths": ["b.md", "c.md"]}),
        runtime.call("send", {"path": "never there"}),
        runtime.run("mail", {"path": "a.txt"}),
    ]
    for name in ("a.md", "b.md", "a.txt"):
        Path(name).unlink()
    assert (waiting(runtime), runtime.queue().data["waiting"]) == ([each.id for each in stay], 3)
    assert f"Turn {gone[1].id} no longer waits, as its files are gone" in runtime.log().summary


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_prune_killed_at_any_moment_is_finished_by_the_next(runtime):
    for moment in range(80):
        turns = []
        for number in range(2):
            write("big.txt", f"{os.urandom(999).hex()} {number}")
            turns.append(runtime.call("read", {"path": "big.txt"}))
        runtime.close()
        was_killed = killed_at(moment, lambda other: other.prune(older_than=0))
        assert runtime.verify().exit_code == 0
        runtime.prune(older_than=0)
        assert not any(Path(each.artifact).exists() for each in turns)
        if not was_killed:
            break
    assert 5 < moment < 79
