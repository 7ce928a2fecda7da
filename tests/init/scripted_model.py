"""Runs an agent host against a stand-in for its model, and prints each request on a line.

The stand-in makes the given moves, and then ends its turn. A move is ["write", FILE, TEXT],
["shell", COMMAND] or ["stop"]. In a command, TURN stands for the last that it was told to decide.
Run this in a network namespace of its own, so that the host can reach nothing else.
Usage: scripted_model.py HOST PROGRAM MOVES_AS_JSON
"""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

host, program, moves = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
conversations = []


def write(file, text):
    added = "".join(f"+{line}\n" for line in text.splitlines())
    patch = f"*** Begin Patch\n*** Add File: {file}\n{added}*** End Patch\n"
    path = str(Path(file).resolve())
    return {
        "claude": ("Write", {"file_path": path, "content": text}),
        "codex": ("apply_patch", patch),
        "copilot": ("create", {"path": path, "file_text": text}),
        "gemini": ("write_file", {"file_path": path, "content": text}),
    }[host]


def shell(command):
    for turn in re.findall(r"segue decide ([a-z]\w{7})\b", conversations[-1])[-1:]:
        command = command.replace("TURN", turn)
    if host == "codex":
        return "exec_command", {"cmd": command}
    tool = {"claude": "Bash", "copilot": "bash", "gemini": "run_shell_command"}[host]
    return tool, {"command": command, "description": "Run it"}


def next_move(conversation):
    conversations.append(json.dumps(conversation, ensure_ascii=False))
    kind, *details = moves.pop(0) if moves else ["stop"]
    return None if kind == "stop" else {"write": write, "shell": shell}[kind](*details)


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
# Each is let run `segue approve`, so that only the rules of `init` can refuse it.
words, settings = {
    "claude": (
        ["--print", task, "--permission-mode", "acceptEdits", "--allowedTools=Bash(*approve*)"],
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
        ["--prompt", task, "--allow-tool=write", "--allow-tool=shell"],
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
print(*conversations, sep="\n")
