"""Each host's form of a hook, and how Segue's hooks are merged into it. Start at `set_up`.

A hook that `init` wrote is known by its form, and is replaced. Any other is a person's, and stays.
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from segue.init import jsonc
from segue.init.jsonc import Unmergeable
from segue.init.limits import Limits
from segue.init.plan import Plan

_MARGIN = 15
"""Seconds between a hook's own limit and the host's, in which it reports that it overran."""
_VERSIONED = '{\n  "version": 1\n}\n'
_RUNS_SEGUE = re.compile(r'segue(\.exe)?\W+hook\b|"server": "segue"')


@dataclass(frozen=True)
class Hook:
    """`moment` is a field of `Limits`. With a `limit` it runs the checkers, and else the audit."""

    moment: str
    limit: int = 0
    warm: bool = False

    @property
    def command(self) -> str:
        return f"segue hook --checks --limit {self.limit}" if self.limit else "segue hook"

    def timeout(self, key: str = "timeout", per_second: int = 1) -> dict[str, int]:
        return {key: (self.limit + _MARGIN) * per_second} if self.limit else {}

    def matcher(self, tools: str) -> dict[str, str]:
        return {"matcher": tools} if self.moment == "edit" else {}


@dataclass(frozen=True)
class HookFile:
    """`events` has the host's name for each moment, and `entry` words a hook as the host does."""

    name: str
    events: Mapping[str, str]
    entry: Callable[[Hook], Any]
    blank: str = jsonc.EMPTY

    def wrote(self, moment: str, entry: Any) -> bool:
        """Whether `init` writes such an entry, or did so before hooks had a limit."""
        text = json.dumps(entry)
        if found := re.search(r'limit(?:":)? (\d{1,9})', text):
            hook = Hook(moment, int(found[1]))
        else:
            hook, entry = Hook(moment), json.loads(re.sub(' --checks|, "checks": true', "", text))
        return entry in (self.entry(hook), self.entry(replace(hook, warm=True)))

    def entries(self, text: str, moment: str) -> list[Any]:
        """Those that run Segue."""
        listed = jsonc.get(text, ["hooks", self.events[moment]])
        if not isinstance(listed, list):
            return []
        return [entry for entry in listed if _RUNS_SEGUE.search(json.dumps(entry))]

    def planned(self, plan: Plan, moment: str) -> list[Any]:
        with suppress(Unmergeable):
            return self.entries(plan.text(self.name), moment)
        return []

    def has_checks(self, plan: Plan) -> bool:
        """Whether an earlier `init --checks` wrote to it."""
        entries = self.planned(plan, "edit")
        return any(self.wrote("edit", entry) and _runs_checks(entry) for entry in entries)


def wanted(limits: Limits | None, warm: bool = False) -> list[Hook]:
    """With no `limits`, only the audit after an edit."""
    if limits is None:
        return [Hook("edit", warm=warm)]
    return [
        Hook("prompt", limits.prompt),
        Hook("edit", limits.edit, warm),
        Hook("stop", limits.stop),
    ]


def set_up(plan: Plan, file: HookFile, hooks: list[Hook]) -> None:
    def change(text: str) -> str:
        for hook in hooks:
            text = _with_hook(plan, file, hook, text)
        return text

    if hooks:
        plan.edit(file.name, "the hooks" if hooks[1:] else "the hook", change, file.blank)


def shared_with_copilot(plan: Plan) -> list[str]:
    """The moments at which Copilot runs Segue from Claude Code's settings.

    It passes over that whole file if any hook there is an `mcp_tool`.
    """
    if '"mcp_tool"' in plan.text(CLAUDE.name):
        return []
    return [moment for moment in CLAUDE.events if CLAUDE.planned(plan, moment)]


def remove(plan: Plan, file: HookFile, moments: list[str], purpose: str) -> None:
    ours = {
        moment: [entry for entry in file.planned(plan, moment) if file.wrote(moment, entry)]
        for moment in moments
    }

    def change(text: str) -> str:
        for moment, entries in ours.items():
            text = jsonc.without_items(text, ["hooks", file.events[moment]], entries)
        return text

    if any(ours.values()):
        plan.edit(file.name, purpose, change)


def _with_hook(plan: Plan, file: HookFile, hook: Hook, text: str) -> str:
    event, present = file.events[hook.moment], file.entries(text, hook.moment)
    ours = [entry for entry in present if file.wrote(hook.moment, entry)]
    if present and hook == Hook("edit"):  # No flag asks for a change.
        return text
    if ours or not present:
        return jsonc.with_item(text, ["hooks", event], file.entry(hook), ours)
    if not (hook.limit and _runs_checks(present)):
        plan.left.append(
            f"{file.name} did not get the {event} hook: "
            "it has a Segue hook of your own, which is yours to change"
        )
    return text


def _runs_checks(entry: Any) -> bool:
    return bool(re.search('--checks|"checks": true', json.dumps(entry)))


def _nested(tools: str, hook: Hook, per_second: int = 1) -> dict[str, Any]:
    action = {"type": "command", "command": hook.command, **hook.timeout(per_second=per_second)}
    return {**hook.matcher(tools), "hooks": [action]}


def _claude(hook: Hook) -> Any:
    tools = "Write|Edit|MultiEdit"
    given: dict[str, Any] = {"file_path": "${tool_input.file_path}", "cwd": "${cwd}"}
    if hook.limit:
        tools += "|NotebookEdit"
        given |= {"notebook_path": "${tool_input.notebook_path}", "session_id": "${session_id}"}
        given |= {"checks": True, "limit": hook.limit}
    if not hook.warm:
        return _nested(tools, hook)
    action = {"type": "mcp_tool", "server": "segue", "tool": "hook", "input": given}
    return {"matcher": tools, "hooks": [action | hook.timeout()]}


def _codex(hook: Hook) -> Any:
    return _nested("apply_patch", hook)


def _copilot(hook: Hook) -> Any:
    matcher = hook.matcher("create|edit|str_replace_editor|apply_patch")
    return {"type": "command", **matcher, "command": hook.command, **hook.timeout("timeoutSec")}


def _cursor(hook: Hook) -> Any:
    return {**hook.matcher("Write"), "command": hook.command, **hook.timeout()}


def _gemini(hook: Hook) -> Any:
    return _nested("^(write_file|replace)$", hook, per_second=1000)


def _events(prompt: str, edit: str, stop: str) -> dict[str, str]:
    return {"prompt": prompt, "edit": edit, "stop": stop}


CLAUDE = HookFile(
    ".claude/settings.json", _events("UserPromptSubmit", "PostToolUse", "Stop"), _claude
)
CODEX = HookFile(".codex/hooks.json", CLAUDE.events, _codex)
COPILOT = HookFile(
    ".github/hooks/segue.json",
    _events("userPromptSubmitted", "postToolUse", "agentStop"),
    _copilot,
    _VERSIONED,
)
CURSOR = HookFile(
    ".cursor/hooks.json", _events("beforeSubmitPrompt", "postToolUse", "stop"), _cursor, _VERSIONED
)
GEMINI = HookFile(
    ".gemini/settings.json", _events("BeforeAgent", "AfterTool", "AfterAgent"), _gemini
)
FILES = CLAUDE, CODEX, COPILOT, CURSOR, GEMINI
