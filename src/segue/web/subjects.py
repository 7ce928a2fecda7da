"""The line that tells a turn from others of the same tool."""

from typing import Any

from segue.checks.lineage import has_findings
from segue.contract import count
from segue.ledger.records import Turn
from segue.runtime.project import Project
from segue.web.text import brief, worded


def subject(project: Project, turn: Turn) -> str:
    if not has_findings(turn):
        return "" if turn.tool.kind == "runtime" else listed(turn.args)
    if not (paths := own_files(turn)):
        return "a text"
    first = project.shown_stored(paths[0])
    return f"{first} and {count(len(paths) - 1, 'more file')}" if paths[1:] else first


def own_files(turn: Turn) -> list[str]:
    """The stored paths of the files that it worked on, and did not only consult."""
    return [file.path for file in turn.own_inputs if not file.is_folder]


def listed(args: dict[str, Any]) -> str:
    """A long value loses its middle, since the end of a path says the most."""
    parts = []
    for name, value in args.items():
        if len(text := worded(value)) > 160:
            text = f"{text[:50]}…{text[-100:]}"
        parts.append(f"{name}: {text}")
    return brief(", ".join(parts), 300)
