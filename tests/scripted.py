"""A scripted model: a server on loopback that speaks the OpenAI chat-completions protocol."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@contextmanager
def serving(respond):
    """The address of a server that answers with `respond(handler, body)`: a status and JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, value = respond(self, json.loads(body or "null"))
            content = value if isinstance(value, bytes) else json.dumps(value).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def handle(self):
            with suppress(ConnectionError):  # A client that timed out has left.
                super().handle()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def call(tool, args=None):
    text = args if isinstance(args, str) else json.dumps(args or {})
    return {"name": tool, "arguments": text}


class Model:
    """Each reply is a text, a `call`, a list of calls, a status and body, or a function of none."""

    def __init__(self):
        self.replies, self.requests, self.keys = [], [], []
        self.url, self.finish = "", "stop"

    def will(self, *replies):
        self.replies += replies

    def configure(self, more=""):
        Path("segue.toml").write_text(f'[model]\nurl = "{self.url}/v1"\n{more}\n')

    def told(self, role):
        """The messages of one role in the last request."""
        return [each["content"] for each in self.requests[-1]["messages"] if each["role"] == role]

    def contracts(self):
        return [json.loads(each) for each in self.told("tool")]

    def offered(self):
        return {each["function"]["name"]: each["function"] for each in self.requests[-1]["tools"]}

    def respond(self, handler, body):
        self.requests.append(body)
        self.headers = handler.headers
        self.keys.append(handler.headers.get("Authorization"))
        reply = self.replies.pop(0) if self.replies else (400, {"error": "the script has ended"})
        reply = reply() if callable(reply) else reply
        if isinstance(reply, tuple):
            return reply
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else None}
        if not isinstance(reply, str):
            message["tool_calls"] = [
                {"id": f"call_{len(self.requests)}_{n}", "type": "function", "function": each}
                for n, each in enumerate(reply if isinstance(reply, list) else [reply])
            ]
        return 200, {
            "id": "reply",
            "object": "chat.completion",
            "created": 1,
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": self.finish}],
            "usage": {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10},
        }


@contextmanager
def scripted():
    """A model that the current project is set to use."""
    model = Model()
    with serving(model.respond) as model.url:
        model.configure()
        yield model
