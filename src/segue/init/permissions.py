"""What an agent may run unprompted, and what is for a person, in the words of each host."""

import json
import re
from collections.abc import Sequence

from segue.forbidden import FOR_A_PERSON, LEADING_FLAGS, PATTERN, WHY
from segue.init import jsonc
from segue.init.host_hooks import CLAUDE, COPILOT, CURSOR, GEMINI, HookFile
from segue.init.jsonc import Unmergeable
from segue.init.plan import Plan

_ALWAYS_ALLOWED = "audit", "decide"
_FOLDERS = ".segue", ".segue-decisions"
_PURPOSE = "the agent's permissions"
_HEADER = "# `segue init` rewrites this file. Put your own rules in another.\n"
_POLICY, _USERS_POLICIES = ".gemini/policies/segue-rules.toml", "~/.gemini/policies"


def claude(plan: Plan, checks: bool, mcp: bool) -> None:
    allow = [f"Bash(segue {tool}:*)" for tool in _allowed(checks)]
    allow += [f"mcp__segue__{tool}" for tool in _allowed(checks) if mcp]
    # A star between the words would also forbid `segue check __init__.py`.
    deny = [f"Bash(*segue {word}*)" for word in (*FOR_A_PERSON, *LEADING_FLAGS)]
    deny += ["Bash(*segue answer*happened*)", *(f"Edit(/{folder}/**)" for folder in _FOLDERS)]

    def change(text: str) -> str:
        for kind, rules in (("allow", allow), ("deny", deny)):
            for rule in rules:
                text = jsonc.with_item(text, ["permissions", kind], rule)
        return text

    plan.edit(CLAUDE.name, _PURPOSE, change, jsonc.EMPTY)


def codex(plan: Plan) -> None:
    """Nothing is allowed, since Codex runs an allowed command outside its sandbox."""
    rules = []
    for start in ([["segue", ".venv/bin/segue"]], [["uv", "poetry"], "run", "segue"]):
        for words, decision, why in (
            (FOR_A_PERSON, "forbidden", WHY),
            (LEADING_FLAGS, "forbidden", "Put the command's name before its flags."),
            ("answer", "prompt", "Only a person may say whether an effect happened."),
        ):
            fields = {"pattern": [*start, words], "decision": decision, "justification": why}
            lines = "".join(f"    {key} = {json.dumps(value)},\n" for key, value in fields.items())
            rules.append(f"prefix_rule(\n{lines})\n")
    _write(plan, ".codex/rules/segue.rules", rules)


def gemini(plan: Plan, checks: bool) -> None:
    """Gemini reads a project's policy only from `policyPaths`, and ranks it with the user's own.

    So what is allowed has the lowest priority, which any rule of the user's outranks.
    """
    folders = "|".join(map(re.escape, _FOLDERS))
    rules = [
        _policy_rule(
            toolName="run_shell_command",
            commandPrefix=[f"segue {tool}" for tool in _allowed(checks)],
            modes=["default", "autoEdit", "yolo"],
            decision="allow",
            priority=0,
        ),
        _policy_rule(
            toolName="run_shell_command",
            commandRegex=rf"[^\x00]*{PATTERN}",
            decision="deny",
            priority=999,
            denyMessage=WHY,
        ),
        _policy_rule(
            toolName=["write_file", "replace"],
            argsPattern=rf'\x00"file_path":"[^"]*({folders})[/\\]',
            decision="deny",
            priority=999,
            denyMessage="Only Segue writes there.",
        ),
    ]

    def change(text: str) -> str:
        # Any `policyPaths` takes the place of the user's own folder, unless it names that too.
        if not jsonc.get(text, ["policyPaths"]):
            text = jsonc.with_item(text, ["policyPaths"], _USERS_POLICIES)
        text = jsonc.with_item(text, ["policyPaths"], _POLICY)
        deprecated = [f"run_shell_command(segue {tool})" for tool in _ALWAYS_ALLOWED]
        return jsonc.without_items(text, ["tools", "allowed"], deprecated)

    _write(plan, _POLICY, rules)
    plan.edit(GEMINI.name, _PURPOSE, change, jsonc.EMPTY)


def copilot(plan: Plan) -> None:
    """If this hook failed, as where Segue is not installed, Copilot would refuse every command."""
    hook = {"type": "command", "matcher": "bash|powershell", "command": "segue hook; exit 0"}
    _by_hook(plan, COPILOT, "preToolUse", hook)


def cursor(plan: Plan) -> None:
    _by_hook(plan, CURSOR, "beforeShellExecution", {"matcher": PATTERN, "command": "segue hook"})


def _by_hook(plan: Plan, file: HookFile, event: str, hook: dict[str, str]) -> None:
    plan.edit(
        file.name, _PURPOSE, lambda text: jsonc.with_item(text, ["hooks", event], hook), file.blank
    )


def _allowed(checks: bool) -> Sequence[str]:
    """`check` runs the project's commands, so it is allowed only where the hooks run them too."""
    return (*_ALWAYS_ALLOWED, "check") if checks else _ALWAYS_ALLOWED


def _policy_rule(**fields: object) -> str:
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
    return f"[[rule]]\n{lines}"


def _write(plan: Plan, name: str, rules: Sequence[str]) -> None:
    def change(text: str) -> str:
        if text and not text.startswith(_HEADER):
            raise Unmergeable("it is a file of your own, which is yours to change")
        return "\n".join([_HEADER, *rules])

    plan.edit(name, _PURPOSE, change)
