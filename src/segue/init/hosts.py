"""Agent hosts: how each is recognised, and where it keeps hooks, permissions and MCP servers."""

import re
import shutil
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from segue.init import jsonc
from segue.init.jsonc import Unmergeable
from segue.init.plan import Plan
from segue.runtime import settings

_EMPTY, _VERSIONED = "{}\n", '{\n  "version": 1\n}\n'
_SERVER = {"command": "segue", "args": ["mcp"]}
_IN_WORKSPACE = {"command": "segue", "args": ["mcp", "${workspaceFolder}"]}
_ALLOWED = "audit", "decide"
"""What an agent may run unprompted. `check` runs the project's commands, so it is not here."""


@dataclass(frozen=True)
class Wanted:
    """`checks` has the hook run the project's checkers; `warm` has the MCP server run the hook."""

    mcp: bool
    checks: bool = False
    warm: bool = False

    @property
    def command(self) -> str:
        return "segue hook --checks" if self.checks else "segue hook"


@dataclass(frozen=True)
class Host:
    """It is in use if the project has one of its `signs`, or one of its `programs` is installed."""

    title: str
    signs: Sequence[str]
    programs: Sequence[str]
    set_up: Callable[[Plan, Wanted], None]
    skills: str = ".agents/skills"
    consent: str = ""
    """What its user must do before it runs a project's hook."""

    def is_used(self, plan: Plan) -> bool:
        return plan.has(*self.signs) or any(map(shutil.which, self.programs))


def _hook(
    plan: Plan,
    name: str,
    event: str,
    entry: Callable[[Wanted], Any],
    wanted: Wanted,
    blank: str = _EMPTY,
) -> None:
    """A hook that a person wrote stays. One that `init` wrote changes only if a flag asks."""
    ours = [entry(Wanted(True, checks, warm)) for checks in (False, True) for warm in (False, True)]

    def change(text: str) -> str:
        hooks = jsonc.get(text, ["hooks", event])
        if not re.search(r"segue(\.exe)?\W+hook\b|'server': 'segue'", repr(hooks)):
            return jsonc.with_item(text, ["hooks", event], entry(wanted))
        if entry(wanted) == ours[0]:
            return text
        if not isinstance(hooks, list) or not any(hook in ours for hook in hooks):
            raise Unmergeable("it has a Segue hook of your own, which is yours to change")
        return jsonc.with_item(text, ["hooks", event], entry(wanted), ours)

    plan.edit(name, "the hook", change, blank)


def _permit(plan: Plan, name: str, keys: list[str], rules: list[str]) -> None:
    def change(text: str) -> str:
        for rule in rules:
            text = jsonc.with_item(text, keys, rule)
        return text

    plan.edit(name, "permission to audit and decide", change, _EMPTY)


def _serve(plan: Plan, wanted: Wanted, name: str, key: str, server: Any) -> None:
    def change(text: str) -> str:
        return jsonc.with_default(text, [key, "segue"], server)

    if wanted.mcp:
        plan.edit(name, "the MCP server", change, _EMPTY)


def _nested(matcher: str, wanted: Wanted) -> Any:
    return {"matcher": matcher, "hooks": [{"type": "command", "command": wanted.command}]}


def _claude_hook(wanted: Wanted) -> Any:
    entry = _nested("Write|Edit|MultiEdit", wanted)
    if wanted.warm:
        given: dict[str, Any] = {"file_path": "${tool_input.file_path}", "cwd": "${cwd}"}
        if wanted.checks:
            given["checks"] = True
        entry["hooks"] = [{"type": "mcp_tool", "server": "segue", "tool": "hook", "input": given}]
    return entry


def _claude(plan: Plan, wanted: Wanted) -> None:
    rules = [f"Bash(segue {tool}:*)" for tool in _ALLOWED]
    rules += [f"mcp__segue__{tool}" for tool in _ALLOWED if wanted.mcp]
    _hook(plan, ".claude/settings.json", "PostToolUse", _claude_hook, wanted)
    _permit(plan, ".claude/settings.json", ["permissions", "allow"], rules)
    _serve(plan, wanted, ".mcp.json", "mcpServers", _SERVER)


def _codex(plan: Plan, wanted: Wanted) -> None:
    def serve(text: str) -> str:
        try:
            if "segue" in tomllib.loads(text).get("mcp_servers", {}):
                return text
        except (tomllib.TOMLDecodeError, TypeError):
            raise Unmergeable("it is not valid TOML") from None
        keys = ("mcp_servers", "segue")
        return settings.with_value(Path("config.toml"), text.encode(), keys, _SERVER).decode()

    _hook(plan, ".codex/hooks.json", "PostToolUse", partial(_nested, "apply_patch"), wanted)
    if wanted.mcp:
        plan.edit(".codex/config.toml", "the MCP server", serve)


def _copilot(plan: Plan, wanted: Wanted) -> None:
    def entry(wanted: Wanted) -> Any:
        writers = "create|edit|str_replace_editor|apply_patch"
        return {"type": "command", "matcher": writers, "command": wanted.command}

    # Copilot runs the commands in Claude Code's settings too, and once is enough.
    if b"segue hook" not in plan.content(".claude/settings.json"):
        _hook(plan, ".github/hooks/segue.json", "postToolUse", entry, wanted, _VERSIONED)
    _serve(plan, wanted, ".mcp.json", "mcpServers", _SERVER)
    if plan.has(".vscode"):
        _serve(plan, wanted, ".vscode/mcp.json", "servers", {"type": "stdio", **_IN_WORKSPACE})


def _cursor(plan: Plan, wanted: Wanted) -> None:
    def entry(wanted: Wanted) -> Any:
        return {"matcher": "Write", "command": wanted.command}

    _hook(plan, ".cursor/hooks.json", "postToolUse", entry, wanted, _VERSIONED)
    _serve(plan, wanted, ".cursor/mcp.json", "mcpServers", _IN_WORKSPACE)


def _gemini(plan: Plan, wanted: Wanted) -> None:
    name, rules = ".gemini/settings.json", [f"run_shell_command(segue {tool})" for tool in _ALLOWED]
    _hook(plan, name, "AfterTool", partial(_nested, "^(write_file|replace)$"), wanted)
    _permit(plan, name, ["tools", "allowed"], rules)
    _serve(plan, wanted, name, "mcpServers", _SERVER)


HOSTS = {
    "claude": Host("Claude Code", [".claude", "CLAUDE.md"], ["claude"], _claude, ".claude/skills"),
    "codex": Host("Codex", [".codex"], ["codex"], _codex, consent="trust the hook under /hooks"),
    "copilot": Host(
        "Copilot",
        [".github/copilot*", ".github/hooks/*.json", ".github/instructions/*"],
        ["copilot"],
        _copilot,
    ),
    "cursor": Host("Cursor", [".cursor", ".cursorrules"], ["cursor", "cursor-agent"], _cursor),
    "gemini": Host("Gemini CLI", [".gemini", "GEMINI.md"], ["gemini"], _gemini),
}
