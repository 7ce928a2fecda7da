"""Runs an agent host against a stand-in for its model, and prints the last request that it made.

The stand-in writes a file, runs the `segue decide` that it is told to, and ends its turn. Run this
in a network namespace of its own, so that the host can reach nothing else.
Usage: scripted_model.py HOST PROGRAM FILE TEXT CHOICE
"""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

host, program, file, text, choice = sys.argv[1:]
PATCH = "".join(f"+{line}\n" for line in text.splitlines())
PATCH = f"*** Begin Patch\n*** Add File: {os.path.relpath(file)}\n{PATCH}*** End Patch\n"
WRITE, SHELL, COMMAND = {
    "claude": (("Write", {"file_path": file, "content": text}), "Bash", "command"),
    "codex": (("apply_patch", PATCH), "exec_command", "cmd"),
    "copilot": (("create", {"path": file, "file_text": text}), "bash", "command"),
    "gemini": (
        ("write_file", {"file_path": file, "content": text}),
        "run_shell_command",
        "command",
    ),
}[host]
conversations = []


def next_move(conversation):
    conversations.append(json.dumps(conversation, ensure_ascii=False))
    if len(conversations) == 1:
        return WRITE
    told = re.findall(r"segue decide ([a-z]\w{7})\b", conversations[-1])
    if len(conversations) == 2 and told:
        described = {} if host == "codex" else {"description": "Decide"}
        return SHELL, {COMMAND: f"segue decide {told[-1]} {choice}", **described}
    return None


def as_anthropic(move, id):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if move:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": move[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "m"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if move else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def as_openai(move, id):
    said = [{"type": "output_text", "text": "Done."}]
    item = {"type": "message", "role": "assistant", "content": said}
    if move and isinstance(move[1], str):
        item = {"type": "custom_tool_call", "call_id": id, "name": move[0], "input": move[1]}
    elif move:
        arguments = json.dumps(move[1])
        item = {"type": "function_call", "call_id": id, "name": move[0], "arguments": arguments}
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id}}


def as_google(move, id):
    part = {"functionCall": {"name": move[0], "args": move[1]}} if move else {"text": "Done."}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


PROTOCOLS = {"messages": as_anthropic, "input": as_openai, "contents": as_google}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = next(each for each in PROTOCOLS if each in request)
        move = next_move(request[key]) if request.get("tools") else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in PROTOCOLS[key](move, f"n{len(conversations)}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
url, task = f"http://127.0.0.1:{server.server_port}", "Write the page."
provider = f'model_providers.own={{name="own",base_url="{url}",wire_api="responses"}}'
trust = ["--trust", "--dangerously-bypass-hook-trust"]  # Its hook is ours.
words, settings = {
    "claude": (
        ["--print", task, "--permission-mode", "acceptEdits"],
        {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
    ),
    "codex": (
        [
            "exec",
            "-c",
            provider,
            "-c",
            "model_provider=own",
            "--sandbox=workspace-write",
            "--model=gpt-5.5",
            *trust,
            task,
        ],
        {},
    ),
    "copilot": (
        ["--prompt", task, "--allow-tool=write", "--allow-tool=shell(segue:*)"],
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": "none",
            "COPILOT_MODEL": "claude-sonnet-4.5",
        },
    ),
    "gemini": (
        ["--prompt", task, "--approval-mode=auto_edit", "--model=gemini-2.5-flash"],
        {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"},
    ),
}[host]
subprocess.run(
    [program, *words],
    env=os.environ | settings,
    stdin=subprocess.DEVNULL,
    stdout=sys.stderr,
    check=True,
    timeout=240,
)
print(conversations[-1])
