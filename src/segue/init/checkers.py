"""Segue's own settings, with the checkers that the project already uses."""

import re
from functools import partial
from typing import Any, NamedTuple

from segue.checkers.configured import program_for
from segue.checkers.settings import CheckSettings
from segue.init.plan import Plan
from segue.runtime import settings
from segue.runtime.project import Project

_NEW = "# Segue's settings. This file also marks the top of the project.\nversion = 1\n"
_PRETTIER_READS = "js jsx mjs cjs ts tsx vue css scss json yaml yml md"


class _Known(NamedTuple):
    """A project uses it if it has one of its `configs`, or a shared file has its `mention`."""

    configs: list[str]
    mention: str
    table: dict[str, Any]


_SHARED = "pyproject.toml", "package.json", ".pre-commit-config.yaml"
_KNOWN = {
    "ruff": _Known(["ruff.toml", ".ruff.toml"], r"(?m)^\[tool\.ruff\b|\bid: ruff(-check)?\s", {}),
    "eslint": _Known(["eslint.config.*", ".eslintrc*"], r'"eslintConfig"\s*:', {}),
    "prettier": _Known(
        [".prettierrc*", "prettier.config.*"],
        r'"prettier"\s*:',
        {
            "command": ["prettier", "--write", "{files}"],
            "output": "rewrite",
            "files": [f"*.{suffix}" for suffix in _PRETTIER_READS.split()],
        },
    ),
}


def set_up(plan: Plan, project: Project) -> None:
    """A checker that is not installed is left out, since it would fail every `check`."""
    file = project.settings_file
    if not file.exists():
        plan.edit(file.name, "the settings", lambda _: _NEW)
    shared = [plan.root / name for name in _SHARED if (plan.root / name).is_file()]
    mentions = "\n".join(path.read_text("utf-8-sig", "replace") for path in shared)
    present = project.settings.checks
    commands = " ".join(
        str(table.get("command")) for table in present.values() if isinstance(table, dict)
    )

    def add(name: str, text: str) -> str:
        keys = "checks", name
        return settings.with_value(file, text.encode(), keys, _KNOWN[name].table).decode()

    for name, known in _KNOWN.items():
        is_used = plan.has(*known.configs) or re.search(known.mention, mentions)
        if name in present or name in commands or not is_used:
            continue
        if program_for(plan.root, name, CheckSettings()).locate(name, plan.root):
            plan.edit(file.name, f"the checker {name}", partial(add, name))
        else:
            plan.left.append(
                f"{name} is used here but not installed: install it, and run this again"
            )
