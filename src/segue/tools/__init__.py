"""The built-in tools. Each is the function of its name in its module, imported on first use."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from segue.ledger.records import digest
from segue.runtime.project import Project
from segue.runtime.tool.definition import Tool, tool_of

BUILTINS = {
    "audit": "segue.tools.checking",
    "check": "segue.tools.checking",
    "decide": "segue.tools.decide",
    "draft": "segue.tools.model.draft",
    "learn": "segue.tools.learn.learn",
    "model": "segue.tools.model.model",
    "publish": "segue.tools.publish.publish",
    "submit": "segue.tools.publish.submit",
}

_FLOWS = {"article": ["audit", "publish"]}


def open_project(folder: Path, tools: Iterable[Tool] = (), confined: bool = False) -> Project:
    """The project around `folder`, with the built-in tools and flows, and a program's `tools`."""
    builtins = {name: partial(_for_project, name) for name in BUILTINS}
    return Project(folder, builtins, _FLOWS, _enforce_requires, tools, confined)


@cache
def _builtin(name: str) -> Tool:
    tool = tool_of(getattr(import_module(BUILTINS[name]), name))
    assert tool, f"{BUILTINS[name]}.{name} is not a tool"
    return replace(tool, kind="builtin")


def _for_project(name: str, project: Project) -> Tool:
    """The checkers that a tool runs count as its code."""
    tool = _builtin(name)
    if name in ("audit", "decide"):
        from segue.checkers.accents.config import code_with_engine

        return replace(tool, sha256=code_with_engine())
    if name != "check":
        return tool
    # Imported here and below, which saves 35 ms for a command that runs no checker.
    from segue.checkers.loading import code_of_every

    return replace(tool, sha256=digest(f"{tool.sha256} {code_of_every(project)}".encode()))


def _enforce_requires(tool: Tool) -> None:
    from segue.checkers.requires import enforce

    enforce(tool)
