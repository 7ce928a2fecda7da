"""`segue hook` as a tool, so that Claude Code can run it after an edit without starting a process.

It is not listed: a model has no use for it, and would pay for its description in every session.
"""

from typing import Annotated, Any

import msgspec
from mcp import types

from segue.api import Runtime
from segue.hook.reply import reply

NAME = "hook"


class _Input(msgspec.Struct, forbid_unknown_fields=True):
    """What the host's settings give: some fields of the event, and the command's flags."""

    file_path: str
    notebook_path: str = ""
    cwd: str = ""
    session_id: str = ""
    limit: float | None = None
    changed: str | None = None
    languages: list[str] | None = None
    checks: bool = False
    accept_above: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None


def call(runtime: Runtime, args: dict[str, Any]) -> types.CallToolResult:
    """The host reads the text as it would read the command's output."""
    try:
        flags = msgspec.structs.asdict(msgspec.convert(args, _Input))
        event = {name: flags.pop(name) for name in ("cwd", "session_id")}
        event["tool_input"] = {name: flags.pop(name) for name in ("file_path", "notebook_path")}
        checks, limit = flags.pop("checks"), flags.pop("limit")
        given = {name: value for name, value in flags.items() if value is not None}
        text, failed = reply(event, given, checks, runtime.project, limit), False
    except (msgspec.ValidationError, ValueError) as error:
        text, failed = f"The input of Segue's hook is wrong: {error}", True
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)
