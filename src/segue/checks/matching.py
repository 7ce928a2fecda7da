"""Which of today's findings are those of an earlier text, though their lines have moved."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache

from segue.checks.file import Lines
from segue.checks.marks import Mark
from segue.checks.patch import hunks

_LONGEST_HUNK = 500
_Sign = Callable[[Mark], Hashable]


def matched(
    new: Mapping[int, Mark], old: Sequence[Mark], before: str, now: str, is_reworded: bool
) -> tuple[set[int], Sequence[Mark]]:
    """The keys of those that are old, by the surest sign first; and the old ones left over.

    It `is_reworded` if other packages gave the old ones, perhaps under another rule's name.
    """
    place = _Places(before, now)
    edited_to = cache(place.edited_to)

    def in_function(mark: Mark) -> Hashable:
        return mark.said, mark.gist, mark.text

    def on_edited_line(n: int) -> tuple[_Sign, _Sign]:
        return (
            lambda mark: (mark.gist, mark.code[n:], edited_to(mark.line)),
            lambda mark: (mark.gist, mark.code[n:], mark.line),
        )

    signs: list[tuple[_Sign, _Sign]] = [
        (
            lambda mark: (in_function(mark), place.of_old(mark.line)),
            lambda mark: (in_function(mark), place.of_new(mark.line)),
        ),
        (in_function, in_function),
        *map(on_edited_line, range(3)),
        (
            lambda mark: (mark.outline, mark.text, mark.code, place.of_old(mark.line)),
            lambda mark: (mark.outline, mark.text, mark.code, place.of_new(mark.line)),
        ),
    ]
    if is_reworded:
        signs.append(
            (
                lambda mark: (mark.severity, mark.text, place.of_old(mark.line)),
                lambda mark: (mark.severity, mark.text, place.of_new(mark.line)),
            )
        )
    found = set[int]()
    for of_old, of_new in signs:
        waiting, rest = defaultdict(list), [new[key] for key in new.keys() - found]
        sought = {mark.gist for mark in rest} | {mark.text for mark in rest}
        for mark in old:
            waiting[of_old(mark) if {mark.gist, mark.text} & sought else None].append(mark)
        for key, mark in new.items():
            like = None if key in found else waiting.get(of_new(mark))
            if like and mark.size <= like[-1].size:
                like.pop()
                found.add(key)
        old = [mark for like in waiting.values() for mark in like]
    blocks = defaultdict(list)
    for mark in old:
        blocks[mark.said, mark.gist].append(mark)
    for key, mark in new.items():
        alike = blocks[mark.said, mark.gist] if mark.block and key not in found else []
        if was := next((was for was in alike if _is_same_block(was, mark)), None):
            alike.remove(was)
            found.add(key)
    return found, [mark for alike in blocks.values() for mark in alike]


def _is_same_block(old: Mark, new: Mark) -> bool:
    """A finding has the place of its first line, which the change may have added or deleted."""
    shared = len(old.block & new.block)
    return new.size <= old.size and 2 * shared > min(len(old.block), len(new.block)) > 1


class _Places:
    """Gives an old line and a new one the same place if they are one, or in one hunk."""

    def __init__(self, before: str, now: str) -> None:
        lines, growth = Lines(before), 0
        self._before, self._now = lines, Lines(now)
        self._old: list[int] = []
        self._new: list[int] = []
        for hunk in hunks(before, now):
            first = lines.position(hunk.start)[0]
            taken, given = (
                len(before[hunk.start : hunk.end].splitlines()),
                len(hunk.text.splitlines()),
            )
            self._old += first, first + taken
            self._new += first + growth, first + growth + given
            growth += given - taken

    def edited_to(self, line: int) -> int | None:
        """The line of its hunk that is most like an old one, if any is like it."""
        from difflib import get_close_matches

        part, _ = self.of_old(line)
        hunk = range(*self._new[part - 1 : part + 1]) if part % 2 else range(0)
        numbers = {self._now.text(n).strip()[:200]: n for n in reversed(hunk[:_LONGEST_HUNK])}
        was = self._before.text(line).strip()[:200]
        reordered = (text for text in numbers if _words(was) and _words(text) == _words(was))
        like = get_close_matches(was, numbers, 1, 0.5) or [*reordered]
        return numbers[like[0]] if like else None

    def of_old(self, line: int) -> tuple[int, int]:
        return _place(self._old, line)

    def of_new(self, line: int) -> tuple[int, int]:
        return _place(self._new, line)


def _words(text: str) -> list[str]:
    return sorted(re.findall(r"\w+", text))


def _place(bounds: list[int], line: int) -> tuple[int, int]:
    """The part of the text that holds it, of which the odd ones are hunks; and its line there."""
    part = bisect_right(bounds, line)
    return part, 0 if part % 2 else line - (bounds[part - 1] if part else 0)
