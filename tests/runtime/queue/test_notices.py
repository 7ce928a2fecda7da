"""`[notify]`: once for each item that starts to wait, and never at the turn's expense."""

import json
import threading
from pathlib import Path

import jsonschema
import pytest

from segue import Runtime
from segue.runtime.queue import notices
from tests.scripted import call, serving
from tests.support import SCHEMA, drop_in, wait_for, write

TELL = 'command = ["sh", "-c", "test ! -e down && cat >> told.jsonl"]'


@pytest.fixture(autouse=True)
def tools(project):
    drop_in("""
        @tool(effect="external")
        def send(to: str, path: Path | None = None, key: Secret | None = None): mark(to)

        @tool(effect="none")
        def judge(path: Path):
            text = path.read_text()
            return Contract(result="partial", next="review", reason=text, unverified=[text],
                            instruction=text, scope=Scope([Allow("send", {"to": text})]))
    """)
    write("segue.toml", f"[notify]\n{TELL}")


def told():
    log = Path("told.jsonl")
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def test_each_item_is_told_once_with_how_to_settle_it(runtime):
    asked, lacking = runtime.call("send", {"to": "ana"}), runtime.call("send")
    runtime.call("send", {"to": "ana"})
    runtime.work(drain=True)
    assert [(each["id"], each["decision"]) for each in told()] == [
        (asked.id, "approval"),
        (lacking.id, "input"),
    ]
    jsonschema.validate(told()[0], SCHEMA)
    assert f"segue approve {asked.id}" in told()[0]["instruction"]
    runtime.answer(lacking.id, {"to": "rui"})
    runtime.work(drain=True)
    assert [each["decision"] for each in told()] == ["approval", "input", "approval"]


def test_a_notice_holds_no_secret_argument_or_content(project, monkeypatch):
    monkeypatch.setenv("KEY", "PRIVATE-key")
    write("a.md", "PRIVATE text")
    with Runtime() as runtime:
        runtime.call("send", {"to": "PRIVATE name", "path": "a.md", "key": "env:KEY"})
        runtime.call("judge", {"path": "a.md"})
    assert [each["data"]["files"] for each in told()] == [["a.md"], ["a.md"]]
    assert "PRIVATE" not in Path("told.jsonl").read_text()


def test_a_failed_notice_fails_no_turn_is_shown_and_is_tried_again(runtime):
    Path("down").touch()
    asked = runtime.call("send", {"to": "ana"})
    assert (asked.decision, told()) == ("approval", [])
    Path("down").unlink()
    queue = runtime.queue()
    assert queue.data["items"][0]["notice"] == "its command exited with code 1"
    assert "notice" in queue.summary and asked.id in queue.unverified[0]
    runtime.work(drain=True)
    assert [each["id"] for each in told()] == [asked.id]
    assert runtime.queue().unverified == []


@pytest.mark.parametrize(
    ("channel", "why"),
    [
        ('command = ["./absent"]', "cannot be started"),
        ('command = ["sleep", "60"]', "did not end within"),
        ('urls = ["env:UNSET_URL"]', "UNSET_URL, which is unset"),
        ('urls = ["nonsense://PRIVATE"]', "urls[0] is not an address"),
    ],
)
def test_a_broken_channel_is_named(project, monkeypatch, channel, why):
    monkeypatch.setattr(notices, "TIMEOUT", 0.2)
    write("segue.toml", f"[notify]\n{channel}")
    with Runtime() as runtime:
        assert runtime.call("send", {"to": "ana"}).decision == "approval"
        assert why in (shown := runtime.queue().summary) and "PRIVATE" not in shown


def test_apprise_reaches_a_server_and_its_failure_repeats_no_other_channel(project, monkeypatch):
    received, statuses = [], [400, 200]

    def respond(handler, body):
        received.append(body)
        return statuses.pop(0), {}

    write("segue.toml", f'[notify]\n{TELL}\nurls = ["env:HOOK"]')
    with serving(respond) as url, Runtime() as runtime:
        monkeypatch.setenv("HOOK", f"{url.replace('http', 'json')}/PRIVATE")
        asked = runtime.call("send", {"to": "ana"})
        assert "urls[0] could not be reached" in runtime.queue().summary
        runtime.work(drain=True)
        runtime.work(drain=True)
    assert (len(received), len(told())) == (2, 1)
    assert f"segue approve {asked.id}" in received[1]["message"]
    assert b"PRIVATE" not in Path(".segue/ledger.sqlite3").read_bytes()


def test_a_process_that_overtakes_the_sender_repeats_none_of_its_notices(runtime, monkeypatch):
    monkeypatch.setattr(notices, "_QUICK_ATTEMPTS", 99)
    Path("down").touch()
    ids = [runtime.call("send", {"to": to}).id for to in ("ana", "rui")]
    sent = []

    def overtaken(project, contract):
        sent.append(contract.id)
        if len(sent) == 1:
            with Runtime() as other:
                other.work(drain=True)

    monkeypatch.setattr(notices, "_through_command", overtaken)
    runtime.work(drain=True)
    assert sent == ids


def test_a_standing_worker_tells_of_what_it_makes_wait(project, monkeypatch):
    monkeypatch.setattr(notices, "_WATCH", 0.02)
    with Runtime() as runtime:
        runtime.call("send", {"to": "ana"}, enqueue=True)
        (worker := threading.Thread(target=runtime.work)).start()
        wait_for(told)
        runtime.stop()
        worker.join()
    assert len(told()) == 1


def test_a_crash_is_told_by_the_next_command(cli):
    drop_in('@tool(effect="external")\ndef die(): os._exit(9)', "die")
    cli("approve", cli("call", "die")["id"])
    cli.raw("call", "die")
    cli("queue")
    assert [each["decision"] for each in told()] == ["approval", "outcome"]


def test_only_the_chosen_decisions_and_no_old_items_are_told(project, monkeypatch):
    monkeypatch.setattr(notices, "_LEASE", -1)
    write("segue.toml", "")
    with Runtime() as runtime:
        runtime.call("send", {"to": "old"})
        wait_for(lambda: write("segue.toml", "").stat().st_mtime > first_since(runtime))
        write("segue.toml", f'[notify]\n{TELL}\ndecisions = ["approval"]')
        runtime.call("send")
        new = runtime.call("send", {"to": "new"})
    assert [each["id"] for each in told()] == [new.id]


def first_since(runtime):
    return runtime.project.ledger.queue.in_state("waiting")[0].since


def test_a_conversation_tells_of_its_pause(model):
    from segue.chat import Chat

    model.configure(f"[notify]\n{TELL}")
    model.will(call("send", {"to": "ana"}))
    with Runtime() as runtime:
        paused = Chat(runtime).say("Send it.")
    assert [each["id"] for each in told()] == [paused.id]
