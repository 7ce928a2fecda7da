"""A unified diff as rows of two sides, with the words that differ marked."""

import re
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import NamedTuple

MOST_LINES = 2000
_LONGEST_ALIGNED = 2000
"""In words and signs. Aligning is quadratic at worst, so a longer line is marked whole."""
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class Line(NamedTuple):
    """Each piece is a text, and whether the other side lacks it."""

    number: int
    pieces: list[tuple[str, bool]]


class Row(NamedTuple):
    old: Line | None
    new: Line | None
    changed: bool


class Diff(NamedTuple):
    hunks: list[list[Row]]
    left_out: int


def side_by_side(unified: str) -> Diff:
    lines = unified.split("\n")
    hunks: list[list[Row]] = []
    old = new = 0
    for changed, group in groupby(lines[:MOST_LINES], lambda line: line.startswith(("-", "+"))):
        block = list(group)
        if changed:
            removed = enumerate((line[1:] for line in block if line[0] == "-"), old)
            added = enumerate((line[1:] for line in block if line[0] == "+"), new)
            rows = [_changed(*pair) for pair in zip_longest(removed, added)]
            old += sum(row.old is not None for row in rows)
            new += sum(row.new is not None for row in rows)
            hunks[-1] += rows
            continue
        for line in filter(None, block):
            if header := _HUNK.match(line):
                old, new = int(header[1]), int(header[2])
                hunks.append([])
            else:
                pieces = [(line[1:].removesuffix("\r"), False)]
                hunks[-1].append(Row(Line(old, pieces), Line(new, pieces), False))
                old, new = old + 1, new + 1
    return Diff(hunks, max(0, len(lines) - MOST_LINES))


def _changed(old: tuple[int, str] | None, new: tuple[int, str] | None) -> Row:
    texts = [side[1] if side else "" for side in (old, new)]
    # A carriage return is worth showing only where it is the difference.
    if all(side[1].endswith("\r") for side in (old, new) if side):
        texts = [text.removesuffix("\r") for text in texts]
    before, after = (re.findall(r"\w+|\W", text) for text in texts)
    left, right = [(texts[0], True)], [(texts[1], True)]
    if old and new and max(len(before), len(after)) <= _LONGEST_ALIGNED:
        steps = SequenceMatcher(None, before, after).get_opcodes()
        left = [("".join(before[a:b]), how != "equal") for how, a, b, _, _ in steps if a < b]
        right = [("".join(after[a:b]), how != "equal") for how, _, _, a, b in steps if a < b]
    return Row(old and Line(old[0], left), new and Line(new[0], right), True)
