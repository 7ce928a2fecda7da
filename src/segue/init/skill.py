"""Copies the agent's skill into a project. A copy that a person has changed stays."""

from hashlib import sha256
from pathlib import Path

from segue.init.plan import Plan

NAME, PURPOSE = "segue/SKILL.md", "the skill"

_EARLIER = "7dcb5f5865b4a561", "a7a2de40c44602de"
"""How the SHA-256 of each earlier version begins."""


def set_up(plan: Plan, folder: str) -> None:
    plan.edit(f"{folder}/{NAME}", PURPOSE, _updated)


def _updated(text: str) -> str:
    if text and not sha256(text.encode()).hexdigest().startswith(_EARLIER):
        return text
    # A wheel has it in the package, and a clone at its top.
    package = Path(__file__).parents[1]
    folder = package if (package / "skills").is_dir() else package.parents[1]
    return (folder / "skills" / NAME).read_text(encoding="utf-8")
