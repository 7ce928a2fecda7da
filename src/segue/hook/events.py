"""What an agent host tells a hook after an edit, and the form in which it takes an answer.

Each host has its own names, and several also run the hooks in another's settings. So the event
itself says whose it is, and no flag does.
"""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

_AFTER = "PostToolUse", "postToolUse", "AfterTool", "afterFileEdit"
_WRITERS = {
    *("Write", "Edit", "MultiEdit"),  # Claude Code, Cursor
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
    name = event.get("hook_event_name", "PostToolUse")
    # The tool counts too: a `Read` names a file, but wrote none.
    if name not in _AFTER or event.get("tool_name", event.get("toolName", "Write")) not in _WRITERS:
        return None
    given = event if name == "afterFileEdit" else event.get("toolArgs") or event["tool_input"]
    cwd = Path(event.get("cwd") or next(iter(event.get("workspace_roots", ())), default))
    files = [cwd / path for path in dict.fromkeys(_paths(given))]
    real = [Path(os.path.realpath(file.parent), file.name) for file in files]
    return Written(Path(os.path.realpath(cwd)), real)


def _paths(given: Any) -> list[str]:
    if isinstance(given, str):
        given = json.loads(given) if given.lstrip().startswith("{") else {"patch": given}
    if path := given.get("file_path") or given.get("path"):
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
