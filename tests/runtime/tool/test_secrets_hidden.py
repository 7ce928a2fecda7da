"""A secret that a tool lets out, quoted in any way or written into a file, is never recorded."""

import base64
import html
import json
import shlex
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.runtime.tool.secrets import Secrets
from tests.support import drop_in, write

QUOTINGS = [
    str,
    repr,
    ascii,
    json.dumps,
    quote,
    quote_plus,
    html.escape,
    shlex.quote,
    lambda text: repr(text.encode()),
    lambda text: json.dumps(text, ensure_ascii=False).replace("/", "\\/"),
    lambda text: repr(json.dumps(text)),
    lambda text: json.dumps(repr(text)),
    lambda text: quote(quote(text, safe="")),
    lambda text: quote(json.dumps(text)),
]
VALUE = "correct-horse-battery"


@given(st.text("ab '\"\\/+%&<=\n\té€😀\x7f", max_size=8))
@settings(max_examples=60)
def test_however_it_is_quoted_nothing_of_it_is_left(middle):
    secret = f"HEAD{middle}TAIL"
    for quoting in QUOTINGS:
        hidden = Secrets({"KEY": secret}).hide(f"<{quoting(secret)}>")
        assert "[secret]" in hidden and "HEAD" not in hidden and "TAIL" not in hidden


@pytest.mark.parametrize("user", ["", "a", "ab"])
def test_in_a_basic_authorization(user):
    coded = base64.b64encode(f"{user}:{VALUE}".encode()).decode()
    assert len(Secrets({"KEY": VALUE}).hide(coded).replace("[secret]", "")) <= 8


@pytest.mark.parametrize("other", ["abc", "abc-123-xyz", "123-xyz", "-1"])
def test_secrets_that_overlap(other):
    assert Secrets({"A": other, "B": "abc-123"}).hide("(abc-123)").startswith("([secret])")
    assert "123" not in Secrets({"A": other, "B": "abc-123"}).hide("abc-123-xyz")


@pytest.fixture
def guarded(runtime, project, monkeypatch):
    monkeypatch.setenv("TOKEN", VALUE)
    drop_in("""
        @tool(effect="local")
        def save(token: Secret, file: Path):
            file.write_text(f"Voce nao sabe.\\n\\n    {token!r}\\n")
            return {"pin": int(token)} if token.isdigit() else None

        @tool(effect="external")
        def send(token: Secret, file: Path): file.write_text(file.read_text() + token)

        @tool(effect="none")
        def show(file: Path): return file.read_text()
    """)
    yield runtime
    assert runtime.verify().result == "success"
    ledger = runtime.project.ledger
    hashes = [hash for (hash,) in ledger.database.execute("SELECT hash FROM blobs")]
    stored = [ledger.content(hash) for hash in hashes] + ledger.latest(100)
    stored += [file.read_bytes() for file in project.glob(".segue/**/*") if file.is_file()]
    assert VALUE not in repr(stored)


ARGS = {"token": "env:TOKEN", "file": "a.md"}


def test_a_file_that_gets_a_secret_is_not_stored_and_can_be_undone(guarded, monkeypatch):
    write("a.md", "before")
    saved = guarded.call("save", ARGS)
    assert saved.changed == ["a.md: modified"]
    assert "a.md now holds a secret" in saved.unverified[0]
    monkeypatch.delenv("TOKEN")
    assert guarded.undo(saved.id).result == "success"
    assert Path("a.md").read_text() == "before"


def test_later_turns_keep_it_out_and_say_what_that_costs(guarded):
    guarded.call("save", ARGS)
    write("a.md", Path("a.md").read_text() + "\nEdited.\n")
    assert "[secret]" in guarded.call("show", {"file": "a.md"}).summary
    audited = guarded.call("audit", {"path": "a.md"})
    assert "cannot be undone or replayed" in audited.unverified[-1]
    for refused in (guarded.undo(audited.id), guarded.replay(audited.id)):
        assert (refused.result, "secret" in refused.reason) == ("failed", True)
    assert "Você não" in Path("a.md").read_text()


def test_a_request_does_not_show_it_and_the_tool_still_gets_the_file(guarded):
    write("a.md", f"key={VALUE}")
    asked = guarded.call("send", ARGS)
    assert "key=[secret]" in asked.summary
    assert guarded.show(asked.id, files=True).result != "failed"
    guarded.approve(asked.id)
    assert guarded.call("send", ARGS).result == "success"
    assert Path("a.md").read_text() == f"key={VALUE}{VALUE}"


def test_a_replay_takes_in_no_file_with_a_secret(guarded):
    write("a.md", "clean")
    asked = guarded.call("send", ARGS)
    write("a.md", VALUE)
    assert "holds a secret" in guarded.replay(asked.id, files={"a.md": "a.md"}).reason


def test_a_secret_returned_as_a_number(guarded, monkeypatch):
    monkeypatch.setenv("TOKEN", "492817")
    assert guarded.call("save", ARGS).data == {"pin": "[secret]"}
