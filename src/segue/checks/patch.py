"""Edits as a diff, and two texts as edits."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from segue.checks.finding import Edit

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LONGEST_ALIGNED = 20_000
"""Lines. Aligning is quadratic at worst, so a longer text is one hunk."""


def edited(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """A range of `text`, by default all of it, with the edits that lie in it made."""
    parts, done = list[str](), start
    for edit in sorted(edits):
        parts += text[done : edit.start], edit.text
        done = edit.end
    parts.append(text[done:end])
    return "".join(parts)


def hunks(old: str, new: str) -> list[Edit]:
    """The edits, of whole lines, that make one text of the other."""
    from difflib import SequenceMatcher

    before, after = _LINE.findall(old), _LINE.findall(new)
    if max(len(before), len(after)) > _LONGEST_ALIGNED:
        return [Edit(0, len(old), new)] * (old != new)
    starts = [0, *accumulate(map(len, before))]
    steps = SequenceMatcher(None, before, after).get_opcodes()
    return [
        Edit(starts[first], starts[end], "".join(after[a:b]))
        for how, first, end, a, b in steps
        if how != "equal"
    ]


def _blocks(text: str, edits: Iterable[Edit]) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each run of edited lines: its offset, and its lines before and after."""
    runs: list[tuple[int, int, list[Edit]]] = []
    for edit in sorted(edits):
        start, inside = text.rfind("\n", 0, edit.start) + 1, list[Edit]()
        if runs and start < max(runs[-1][1], runs[-1][0] + 1):
            start, _, inside = runs.pop()
        inside.append(edit)
        runs.append((start, text.find("\n", edit.end) + 1 or len(text), inside))
    for start, end, inside in runs:
        old, new = _LINE.findall(text[start:end]), _LINE.findall(edited(text, inside, start, end))
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        if old or new:
            yield start, old, new


def preview(text: str, edits: Iterable[Edit], room: int = 2000) -> str:
    """The lines that go and come, with no header."""
    lines = [
        f"{sign}{line.rstrip()[:200]}"
        for _, old, new in _blocks(text, edits)
        for sign, side in (("-", old), ("+", new))
        for line in side
    ]
    shown = "\n".join(lines)
    return shown if len(shown) <= room else f"{shown[:room]}…"


def patch(path: str, text: str, edits: Iterable[Edit]) -> str:
    """A unified diff with one line of context, as `git apply` takes it."""
    before = _LINE.findall(text)
    hunks: list[list[tuple[int, list[str], list[str]]]] = []
    number = counted = reached = 0
    for start, old, new in _blocks(text, edits):
        number, counted = number + text.count("\n", counted, start), start
        if not hunks or number > reached + 2:
            hunks.append([])
        hunks[-1].append((number, old, new))
        reached = number + len(old)
    lines, growth = [f"--- a/{path}\n", f"+++ b/{path}\n"], 0
    for hunk in hunks:
        first = done = max(0, hunk[0][0] - 1)
        body = []
        for number, old, new in hunk:
            body += [f" {line}" for line in before[done:number]]
            body += [f"-{line}" for line in old] + [f"+{line}" for line in new]
            done = number + len(old)
        body += [f" {line}" for line in before[done : done + 1]]
        was, now = (sum(line[0] != other for line in body) for other in "+-")
        lines.append(f"@@ -{first + bool(was)},{was} +{first + growth + bool(now)},{now} @@\n")
        growth += now - was
        lines += [
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in body
        ]
    return "".join(lines)
