"""Tools that tell an AI agent its next safe move. These names are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from segue.api import Runtime
    from segue.checkers.accents.examine import audit_text
    from segue.checkers.python import Problem, checker
    from segue.checks.finding import Candidate, Finding
    from segue.contract import Allow, Contract, Scope, Step
    from segue.runtime.tool.definition import Secret, tool

__all__ = [
    "Allow",
    "Candidate",
    "Contract",
    "Finding",
    "Problem",
    "Runtime",
    "Scope",
    "Secret",
    "Step",
    "audit_text",
    "checker",
    "tool",
]

# Imported on first use, so that each command pays only for what it needs.
_HOMES = {
    "Allow": "contract",
    "Candidate": "checks.finding",
    "Contract": "contract",
    "Finding": "checks.finding",
    "Problem": "checkers.python",
    "Runtime": "api",
    "Scope": "contract",
    "Secret": "runtime.tool.definition",
    "Step": "contract",
    "audit_text": "checkers.accents.examine",
    "checker": "checkers.python",
    "tool": "runtime.tool.definition",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'segue' has no attribute {name!r}")
        return getattr(import_module(f"segue.{_HOMES[name]}"), name)
