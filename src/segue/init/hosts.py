"""Agent hosts: how each is recognised, and which hooks, permissions and servers it gets."""

import shutil
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from segue.init import host_hooks, jsonc, permissions
from segue.init.jsonc import Unmergeable
from segue.init.limits import Limits
from segue.init.plan import Plan
from segue.runtime import settings

_SERVER = {"command": "segue", "args": ["mcp"]}
_IN_WORKSPACE = {"command": "segue", "args": ["mcp", "${workspaceFolder}"]}


@dataclass(frozen=True)
class Wanted:
    """With `limits`, the hooks run the project's checkers. `warm` has the server run the hook."""

    mcp: bool
    limits: Limits | None
    warm: bool

    @property
    def checks(self) -> bool:
        return self.limits is not None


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


def _serve(plan: Plan, wanted: Wanted, name: str, key: str, server: Any) -> None:
    def change(text: str) -> str:
        return jsonc.with_default(text, [key, "segue"], server)

    if wanted.mcp:
        plan.edit(name, "the MCP server", change, jsonc.EMPTY)


def _claude(plan: Plan, wanted: Wanted) -> None:
    warm = wanted.warm or (wanted.checks and wanted.mcp)
    host_hooks.set_up(plan, host_hooks.CLAUDE, host_hooks.wanted(wanted.limits, warm))
    permissions.claude(plan, wanted.checks, wanted.mcp)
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

    host_hooks.set_up(plan, host_hooks.CODEX, host_hooks.wanted(wanted.limits))
    permissions.codex(plan)
    if wanted.mcp:
        plan.edit(".codex/config.toml", "the MCP server", serve)


def _copilot(plan: Plan, wanted: Wanted) -> None:
    shared = host_hooks.shared_with_copilot(plan)
    hooks = [hook for hook in host_hooks.wanted(wanted.limits) if hook.moment not in shared]
    host_hooks.set_up(plan, host_hooks.COPILOT, hooks)
    host_hooks.remove(plan, host_hooks.COPILOT, shared, "Claude Code's hooks in place of its own")
    permissions.copilot(plan)
    _serve(plan, wanted, ".mcp.json", "mcpServers", _SERVER)
    if plan.has(".vscode"):
        _serve(plan, wanted, ".vscode/mcp.json", "servers", {"type": "stdio", **_IN_WORKSPACE})


def _cursor(plan: Plan, wanted: Wanted) -> None:
    host_hooks.set_up(plan, host_hooks.CURSOR, host_hooks.wanted(wanted.limits))
    permissions.cursor(plan)
    _serve(plan, wanted, ".cursor/mcp.json", "mcpServers", _IN_WORKSPACE)


def _gemini(plan: Plan, wanted: Wanted) -> None:
    host_hooks.set_up(plan, host_hooks.GEMINI, host_hooks.wanted(wanted.limits))
    permissions.gemini(plan, wanted.checks)
    _serve(plan, wanted, host_hooks.GEMINI.name, "mcpServers", _SERVER)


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
