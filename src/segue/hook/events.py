"""What an agent host tells a hook, and the form in which it takes an answer.

Each host has its own names, and several also run the hooks in another's settings. So the event
itself says whose it is, and no flag does.
"""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from segue.forbidden import PATTERN, WHY

_AFTER = "PostToolUse", "postToolUse", "AfterTool", "afterFileEdit"
_MOMENTS = dict.fromkeys(("UserPromptSubmit", "beforeSubmitPrompt", "BeforeAgent"), "prompt")
_MOMENTS |= dict.fromkeys(("Stop", "stop", "AfterAgent"), "stop")
_WRITERS = {
    *("Write", "Edit", "MultiEdit", "NotebookEdit"),  # Claude Code, Cursor
    "apply_patch",  # Codex, Copilot
    *("write_file", "replace"),  # Gemini CLI
    *("create", "edit", "str_replace_editor"),  # Copilot
}
_PATCHED = re.compile(r"^\*\*\* (?:Add File|Update File|Move to): (.+?)\s*$", re.MULTILINE)


class Written(NamedTuple):
    """The agent's folder, and the files that it wrote."""

    cwd: Path
    files: list[Path]


def written(event: Any, default: Path) -> Written | None:
    """None for another kind of event. `default` is the agent's folder if the event names none.

    Raises ValueError for JSON that is no event.
    """
    try:
        return _written(event, default)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"It names no file: {error!a}.") from None


def _written(event: Any, default: Path) -> Written | None:
    if moment(event):
        return None
    name = event.get("hook_event_name", "PostToolUse")
    # The tool counts too: a `Read` names a file, but wrote none.
    if name not in _AFTER or event.get("tool_name", event.get("toolName", "Write")) not in _WRITERS:
        return None
    given = event if name == "afterFileEdit" else event.get("toolArgs") or event["tool_input"]
    cwd = folder_of(event, default)
    files = [cwd / path for path in dict.fromkeys(_paths(given))]
    real = [Path(os.path.realpath(file.parent), file.name) for file in files]
    return Written(Path(os.path.realpath(cwd)), real)


def moment(event: dict[str, Any]) -> str | None:
    """`prompt` or `stop`. Copilot's own events have no name, and a person may abort Cursor's."""
    if "hook_event_name" not in event:
        return "stop" if "stopReason" in event else "prompt" if "prompt" in event else None
    return None if event.get("status") == "aborted" else _MOMENTS.get(event["hook_event_name"])


def folder_of(event: dict[str, Any], default: Path) -> Path:
    return Path(event.get("cwd") or next(iter(event.get("workspace_roots", ())), default))


def session_of(event: dict[str, Any]) -> str:
    return str(
        event.get("conversation_id") or event.get("session_id") or event.get("sessionId") or ""
    )


def was_sent_back(event: dict[str, Any]) -> bool:
    return bool(event.get("stop_hook_active") or event.get("loop_count"))


def shows_messages(event: dict[str, Any]) -> bool:
    """Whether the host of a stop shows a person what the hook says. Cursor and Copilot do not."""
    is_copilot = "stopReason" in event or "stop_reason" in event
    return not (is_copilot or event.get("hook_event_name") == "stop")


def _paths(given: Any) -> list[str]:
    if isinstance(given, str):
        given = json.loads(given) if given.lstrip().startswith("{") else {"patch": given}
    if path := given.get("file_path") or given.get("notebook_path") or given.get("path"):
        return [] if given.get("command") == "view" else [path]
    return _PATCHED.findall(given.get("patch") or given.get("input") or given["command"])


def answer(event: Any, context: str) -> dict[str, Any]:
    """The output that has the event's host add `context` to what its model reads."""
    name = event.get("hook_event_name", "PostToolUse")
    if "toolName" in event or "tool_result" in event:  # Copilot
        return {"additionalContext": context}
    if name[0].islower():  # Cursor
        return {"additional_context": context}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}


def ending(event: dict[str, Any], to_agent: str, to_person: str) -> dict[str, str]:
    """The output that sends an agent back with `to_agent`. Cursor shows a person nothing."""
    if event.get("hook_event_name") == "stop":
        return {"followup_message": to_agent} if to_agent else {}
    answer = {"decision": "block", "reason": to_agent} if to_agent else {}
    return answer | ({"systemMessage": to_person} if to_person else {})


def refusal(event: dict[str, Any]) -> dict[str, str]:
    """The answer to Copilot's or Cursor's event before a person's command; else nothing."""
    if event.get("hook_event_name") == "beforeShellExecution":
        answer = {"permission": "deny", "agent_message": WHY}
        return answer if re.search(PATTERN, str(event.get("command"))) else {}
    if event.get("toolName") not in ("bash", "powershell") or "toolResult" in event:
        return {}
    answer = {"permissionDecision": "deny", "permissionDecisionReason": WHY}
    return answer if re.search(PATTERN, str(event.get("toolArgs"))) else {}
