"""A server behind a proxy, which answers in the server's place."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from segue import Runtime
from tests.runtime.sources import shop
from tests.support import write

JSON = "application/json"


@pytest.fixture
def replies(project):
    """By method: the status, type and body that take the place of the server's answer."""
    replies = {}

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            result = shop.answer(asked["method"], asked.get("params") or {})
            answer = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
            own = 200, JSON, json.dumps({"jsonrpc": "2.0", "id": asked.get("id"), **answer})
            own = own if "id" in asked else (202, JSON, "")
            status, kind, body = replies.get(asked["method"]) or replies.get("*") or own
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write("segue.toml", f'servers.shop.url = "http://127.0.0.1:{server.server_port}/"')
        yield replies
        server.shutdown()


def bought():
    with Runtime() as runtime:
        runtime.approve(runtime.call("shop_buy", {"item": "tea"}).id)
        return runtime.call("shop_buy", {"item": "tea"})


@pytest.mark.parametrize(
    "reply",
    [
        (504, "text/html", "Gateway Timeout"),
        (502, JSON, '{"message": "Bad Gateway"}'),
        (200, "text/html", "Please wait."),
        (200, JSON, '{"jsonrpc": "2.0", "resu'),
        (200, "text/event-stream", ": nothing\n\n"),
        (202, JSON, ""),
    ],
)
def test_a_lost_reply_is_an_unknown_outcome(replies, reply):
    replies["tools/call"] = reply
    assert bought().decision == "outcome"


@pytest.mark.parametrize("method", ["*", "tools/list", "tools/call"])
def test_a_401_says_what_to_set(replies, method):
    replies[method] = 401, "text/plain", "No."
    told = bought()
    assert (told.result, told.decision, told.unverified) == ("failed", None, [])
    assert '[servers.shop], set headers = { Authorization = "Bearer env:' in told.reason
