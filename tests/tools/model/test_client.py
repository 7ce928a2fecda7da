"""The client for models: its settings, its keys and its errors. Every server is on loopback."""

import socket
import threading
from pathlib import Path

import pytest

from segue.chat import Chat
from tests.scripted import serving
from tests.support import drop_in, write

KEY = "made-up-key-0123456789"


@pytest.fixture
def store(project):
    """These tools do not depend on the store, so one will do."""


def ask(runtime):
    return runtime.call("model", {"prompt": "Oi"})


def stored():
    return b"".join(path.read_bytes() for path in Path(".segue").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("", "No model is set"),
        ('name = "gpt"', "names no provider"),
        ('name = "nobody:model"', "Unknown model"),
        ('url = "localhost:8080"', "plain http or https address"),
        (f'url = "http://me:{KEY}@127.0.0.1/v1"', "without credentials"),
        (f'name = "anthropic:x"\nkey = "{KEY}"', "^env:"),
        ('name = "anthropic:x"\nkey = "env:NOT_SET_HERE"', "NOT_SET_HERE, which is unset"),
        ('name = "anthropic:x"', "ANTHROPIC_API_KEY"),
        ('nome = "x"', "unknown field `nome`"),
    ],
)
def test_bad_settings_are_named(runtime, model, monkeypatch, settings, said):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    write("segue.toml", f"[model]\n{settings}")
    failed = ask(runtime)
    assert failed.result == "failed" and said in failed.reason
    assert KEY.encode() not in stored() and model.requests == []


def test_settings_reach_the_server_and_another_providers_key_does_not(runtime, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model.configure('name = "small"\ntemperature = 0\nmax_tokens = 9')
    model.will("Olá")
    assert ask(runtime).data == {"text": "Olá", "calls": []}
    (request,) = model.requests
    assert (request["model"], request["temperature"]) == ("small", 0)
    assert request["max_tokens"] == 9 and model.keys == ["Bearer none"]


def test_a_key_is_sent_but_never_stored_even_if_the_server_quotes_it(runtime, model, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    model.configure('key = "env:MINE"')
    model.will("Olá", (401, {"error": {"message": f"Wrong key: {KEY}"}}))
    assert ask(runtime).result == "success"
    assert "Wrong key: [secret]" in ask(runtime).reason
    assert model.keys == [f"Bearer {KEY}"] * 2 and KEY.encode() not in stored()


def test_a_hosted_providers_protocol_gets_its_own_reasoning_back(runtime, monkeypatch):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    use = {"type": "tool_use", "id": "toolu_1", "name": "sky", "input": {}}
    replies, requests = [[thought, use], [{"type": "text", "text": "Blue."}]], []

    def respond(handler, body):
        requests.append((str(handler.headers), body))
        message = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"]}
        usage = {"input_tokens": 1, "output_tokens": 1}
        return 200, message | {"content": replies.pop(0), "stop_reason": "end_turn", "usage": usage}

    drop_in("@tool(effect='none')\ndef sky(): return 'blue'")
    write(
        "segue.toml",
        '[model]\nname = "anthropic:claude-sonnet-5-5"\nkey = "env:MINE"\nmax_tokens = 99',
    )
    monkeypatch.setenv("MINE", KEY)
    with serving(respond) as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        assert Chat(runtime).say("Sky?").summary == "Blue."
    headers, second = requests[1]
    assert KEY in headers and second["messages"][1]["content"] == [thought, use]
    assert second["messages"][2]["content"][0]["tool_use_id"] == "toolu_1"


@pytest.mark.parametrize(
    "reply", ["", "\ud800", (200, b"<html>"), (200, {"choices": []}), (404, {})]
)
def test_an_unusable_reply_is_a_failure(runtime, model, reply):
    model.will(reply)
    failed = ask(runtime)
    assert failed.result == "failed" and failed.reason.startswith("The model")


def test_a_server_that_is_down_is_named(runtime):
    with socket.socket() as bound:  # Ours, and not listening.
        bound.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound.getsockname()[1]}/v1"
        write("segue.toml", f'[model]\nurl = "{url}"')
        failed = ask(runtime)
    assert url in failed.reason and "can be reached" in failed.instruction


def test_a_silent_server_times_out(runtime, model):
    over = threading.Event()
    model.configure("timeout = 0.2")
    model.will(lambda: over.wait(60) and "Late.")
    failed = ask(runtime)
    over.set()
    assert "within 0.2 seconds" in failed.reason
