"""The built-in tools. Each is the function of its name in its module, imported on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from segue.runtime.tool import Tool
    from segue.runtime.workspace import Workspace

BUILTINS = {
    "audit": "segue.tools.audit",
    "check": "segue.tools.check",
    "decide": "segue.tools.decide",
    "draft": "segue.tools.draft",
    "learn": "segue.tools.learn",
    "model": "segue.tools.model",
    "publish": "segue.tools.publish",
    "submit": "segue.tools.submit",
}

FLOWS = {"article": ["audit", "publish"]}


def enforce_requires(turn: "Workspace", tool: "Tool") -> None:
    from segue.tools.requires import enforce

    enforce(turn, tool)
