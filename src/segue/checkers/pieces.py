"""Splits a formatter's hunk, so that one author's lines can be laid out without another's."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from operator import eq

from segue.checks.finding import Edit


def pieces(hunk: Edit, text: str) -> list[Edit]:
    """It is cut wherever a line begins in both versions, after the same letters and digits."""
    old = text[hunk.start : hunk.end]
    same = sum(takewhile(bool, map(eq, _letters(old), _letters(hunk.text))))
    before, after = dict(_starts(old)), dict(_starts(hunk.text))
    inner = [(before[n], after[n]) for n in before if n in after and n < same]
    cuts = pairwise([(0, 0), *inner, (len(old), len(hunk.text))])
    return [
        Edit(hunk.start + start, hunk.start + end, hunk.text[first:last])
        for (start, first), (end, last) in cuts
    ]


def apart(hunk: Edit, text: str, earlier: set[str]) -> Iterator[tuple[Edit, bool]]:
    """Its longest parts, each with whether all its lines are among the `earlier` ones."""

    def is_earlier(piece: Edit) -> bool:
        lines = text[piece.start : piece.end].splitlines()
        return bool(earlier) and all(line in earlier for line in lines if line.strip())

    for is_old, group in groupby(pieces(hunk, text), is_earlier):
        run = [*group]
        joined = Edit(run[0].start, run[-1].end, "".join(piece.text for piece in run))
        if joined.text != text[joined.start : joined.end]:
            yield joined, is_old


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text).lower()


def _starts(text: str) -> Iterator[tuple[int, int]]:
    """For each later line with a word: the letters before it, and where its empty lines begin."""
    letters = at = after_text = 0
    for line in text.splitlines(keepends=True):
        if (own := len(_letters(line))) and letters:
            yield letters, after_text
        letters, at = letters + own, at + len(line)
        after_text = at if line.strip() else after_text
