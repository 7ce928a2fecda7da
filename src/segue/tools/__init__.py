"""The built-in tools. Each is the function of its name in its module, imported on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from segue.runtime.files.workspace import Workspace
    from segue.runtime.tool.definition import Tool

BUILTINS = {
    "audit": "segue.tools.audit",
    "check": "segue.tools.check",
    "decide": "segue.tools.decide",
    "draft": "segue.tools.model.draft",
    "learn": "segue.tools.learn.learn",
    "model": "segue.tools.model.model",
    "publish": "segue.tools.publish.publish",
    "submit": "segue.tools.publish.submit",
}

FLOWS = {"article": ["audit", "publish"]}


def enforce_requires(turn: "Workspace", tool: "Tool") -> None:
    from segue.checkers.requires import enforce

    enforce(turn, tool)
