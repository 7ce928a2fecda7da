"""Plays Claude Code's part in its hook protocol, with no model. Start reading at `Host.fire`."""

import json
import re
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Server:
    """An MCP server on standard input and output."""

    process: subprocess.Popen[str]

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method: str, **params: Any) -> Json:
        id = uuid.uuid4().hex
        self.send(id=id, method=method, params=params)
        for answer in map(json.loads, self.process.stdout):
            if answer.get("id") == id:
                if "error" in answer:
                    raise SystemExit(f"The MCP server refused {method}: {answer['error']}")
                return answer["result"]
        raise SystemExit(f"The MCP server ended before it answered {method}.")


@dataclass
class Host:
    """One session. `hooks` is that key of `.claude/settings.json`."""

    root: Path
    env: dict[str, str]
    hooks: Json
    servers: dict[str, Server] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    seconds: float = 0.0

    def fire(self, name: str, **fields: Any) -> str:
        """Runs the hooks of one event, and returns what they give the agent to read."""
        event = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.root), **fields}
        began, told = time.perf_counter(), []
        for group in self.hooks.get(name, []):
            matcher = group.get("matcher", "")
            if matcher in ("", "*") or re.fullmatch(matcher, fields.get("tool_name", "")):
                told += [self.run(hook, event) for hook in group["hooks"]]
        self.seconds += time.perf_counter() - began
        return "\n".join(filter(None, told))

    def run(self, hook: Json, event: Json) -> str:
        if hook["type"] == "mcp_tool":
            arguments = {key: filled(value, event) for key, value in hook["input"].items()}
            server = self.servers[hook["server"]]
            result = server.ask("tools/call", name=hook["tool"], arguments=arguments)
            return for_agent("".join(part["text"] for part in result["content"]))
        done = subprocess.run(
            hook["command"],
            shell=True,
            cwd=self.root,
            env=self.env | {"CLAUDE_PROJECT_DIR": str(self.root)},
            input=json.dumps(event),
            capture_output=True,
            text=True,
            timeout=hook.get("timeout"),
        )
        if done.returncode not in (0, 2):
            raise SystemExit(f"`{hook['command']}` exited {done.returncode}: {done.stderr}")
        return done.stderr.strip() if done.returncode else for_agent(done.stdout)


def filled(value: Any, event: Json) -> Any:
    """A hook's input, with each `${a.b}` replaced by that field of the event."""

    def lookup(match: re.Match[str]) -> str:
        part: Any = event
        for key in match[1].split("."):
            part = part.get(key, {})
        return part if isinstance(part, str) else json.dumps(part) if part != {} else ""

    return re.sub(r"\$\{([\w.]+)\}", lookup, value) if isinstance(value, str) else value


def for_agent(printed: str) -> str:
    """Of what a hook printed, the part that reaches the agent and not only the person."""
    answer = json.loads(printed) if printed.startswith("{") else {}
    if answer.get("decision") == "block":
        return answer["reason"]
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


@contextmanager
def session(root: Path, env: dict[str, str], hooks: Json) -> Iterator[Host]:
    """A host that has started the servers of `.mcp.json` that its hooks call. That is not timed."""
    host = Host(root, env, hooks)
    every = [hook for groups in hooks.values() for group in groups for hook in group["hooks"]]
    with ExitStack() as stack:
        for name in {hook["server"] for hook in every if hook["type"] == "mcp_tool"}:
            entry = json.loads((root / ".mcp.json").read_bytes())["mcpServers"][name]
            command = [entry["command"], *entry["args"]]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = subprocess.Popen(command, cwd=root, env=env, encoding="utf-8", **pipes)
            stack.enter_context(process)
            stack.callback(process.terminate)
            server = host.servers[name] = Server(process)
            client = {"name": "benchmark", "version": "1"}
            server.ask(
                "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
            )
            server.send(method="notifications/initialized")
        yield host
