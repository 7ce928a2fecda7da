"""What the rows of a list of entries share, and the rows of entries that are not about a word."""

from collections.abc import Callable
from typing import NamedTuple

from segue.checks.finding import Finding

MORE = "\n        "
"""Begins a further line of a row."""


class Layout(NamedTuple):
    where: Callable[[Finding], str]
    is_one_file: bool
    windows: tuple[int, int, int]
    """Words shown on each side of an entry that is doubtful, likely, or nearly sure."""
    is_terse: bool


def certainty(finding: Finding) -> float:
    return 0.0 if finding.is_held else finding.candidates[0].p


def marks(finding: Finding) -> str:
    if finding.breaks_link:
        return ", linked"
    return ", held" if finding.held else ""


def of_entry(members: list[Finding], layout: Layout) -> str:
    (entry,) = members
    text = f"{_choice(entry, entry.id)} {_rule(entry)}: {_problem(entry)}"
    return f"{layout.where(entry)}: {text}"


def of_group(members: list[Finding], layout: Layout) -> str:
    first = members[0]
    head = f"{_choice(first, first.group, f', {len(members):,} places')} {_rule(first)}"
    some = (f"{entry.id} {layout.where(entry)}: {_problem(entry)}" for entry in members[:3])
    rest = [f"and {len(members) - 3:,} more"] if members[3:] else []
    return MORE.join([head, *some, *rest])


def _rule(finding: Finding) -> str:
    """Many programs name none."""
    return finding.checker if finding.rule == "finding" else finding.rule


def _choice(finding: Finding, id: str, note: str = "") -> str:
    names = [candidate.text for candidate in finding.candidates]
    offered = " | ".join(names[:-1] if finding.stops_its_tool else names)
    if finding.needs_approval and not finding.stops_its_tool:
        offered += " (if a person approves)"
    return f"[{id} {offered or 'needs an edit'}{note}{marks(finding)}]"


def _problem(finding: Finding) -> str:
    """Why, and what each fix would do."""
    diffs = [line for candidate in finding.candidates for line in _start_of(candidate.diff)]
    lines = (finding.new_output or finding.context).strip().splitlines()
    shown = diffs or lines[: 1 if finding.span else None]
    return f"{MORE}  ".join([" ".join(finding.reason.split()), *shown])


def _start_of(diff: str) -> list[str]:
    lines = diff.splitlines()
    return [*lines[:8], "…"] if lines[8:] else lines
