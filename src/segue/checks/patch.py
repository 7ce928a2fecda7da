"""Edits as a diff, and two texts as edits."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

from segue.checks.finding import Edit

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_WINDOWS = 60, 1000
"""Lines that are aligned at a time, since aligning is quadratic. The wider is for a long hunk."""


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
    before, after = _LINE.findall(old), _LINE.findall(new)
    starts = [0, *accumulate(map(len, before))]
    edits, first, other = [], 0, 0
    for end, other_end, size in _matches(before, after):
        if (first, other) != (end, other_end):
            edits.append(Edit(starts[first], starts[end], "".join(after[other:other_end])))
        first, other = end + size, other_end + size
    return edits


def _matches(before: list[str], after: list[str]) -> Iterator[tuple[int, int, int]]:
    """Where each run of equal lines starts in both lists, and its length; last, their ends."""
    from difflib import SequenceMatcher

    first = other = 0
    while first < len(before) and other < len(after):
        if before[first] == after[other]:
            yield first, other, 1
            first, other = first + 1, other + 1
            continue
        for width in _WINDOWS:
            sides = before[first : first + width], after[other : other + width]
            runs = SequenceMatcher(None, *sides).get_matching_blocks()[:-1]
            # Blank lines and closing brackets match anywhere.
            if any(len(line.strip()) > 2 for at, _, size in runs for line in sides[0][at:][:size]):
                break
        # Near a window's end, a line's true match may lie beyond it.
        runs = [run for run in runs if max(run.a, run.b) < width // 2] or runs[:1]
        yield from ((first + at, other + other_at, size) for at, other_at, size in runs)
        at, other_at, size = runs[-1] if runs else (width, width, 0)
        first, other = first + at + size, other + other_at + size
    yield len(before), len(after), 0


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
    lines = (
        f"{sign}{line.rstrip()[:200]}"
        for _, old, new in _blocks(text, edits)
        for sign, side in (("-", old), ("+", new))
        for line in side
    )
    shown = "\n".join(islice(lines, room))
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
