"""Knows an old finding again where its code has moved to, in its own file or another."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from segue.checks.base import Base, text_on_disk
from segue.checks.file import Lines
from segue.checks.marks import Mark

_MOST_FILES = 200
_MOST_TRIED = 20
"""Old findings with one message, whose lines are compared with a new one's."""
_DISTINCTIVE = 5
"""Words. A shorter line recurs by chance, so its function or its neighbours must come along."""
_REACH = 20
"""Lines on each side that are compared, or over which a formatter may have spread one."""


class Lost:
    """The old findings of one file, for which no new one stands yet."""

    def __init__(self, text: str, marks: Iterable[Mark]) -> None:
        self._before = Lines(text)
        self._marks: dict[str, list[Mark]] = defaultdict(list)
        for mark in marks:
            self._marks[mark.said].append(mark)

    def take(self, now: Lines, new: Mapping[int, Mark]) -> set[int]:
        """The keys of those that stand for one, which is then lost no more."""
        found, codes = set(), {was.code[1:] for own in self._marks.values() for was in own}
        for key, mark in sorted(new.items(), key=lambda pair: pair[1].code[1:] not in codes):
            like = sorted(self._marks[mark.said], key=lambda was: was.text != mark.text)
            same = (was for was in like[:_MOST_TRIED] if _is_same(self._before, was, now, mark))
            if was := next(same, None):
                self._marks[mark.said].remove(was)
                found.add(key)
        return found


def splits(base: Base) -> dict[Path, Path]:
    """For each new file, the one that has lost the most lines to it, if any has."""
    edited = [path for path, old in base.changes.items() if path == old][:_MOST_FILES]
    had = {path: set(base.text(path).splitlines()) for path in edited}
    has = {path: set(text_on_disk(path).splitlines()) for path in edited}
    found = {}
    for new in (path for path in edited if has[path] and not had[path]):
        shared = {old: len(has[new] & (had[old] - has[old])) for old in edited}
        if shared[source := max(shared, key=shared.__getitem__)]:
            found[new] = source
    return found


def may_hold(text: str, lines: Iterable[str]) -> bool:
    """Whether one of these lines may have come from a text."""
    whole, own = _joined(text), [*map(_words, text.splitlines())]
    return any(
        _joined(line) in whole or any(_in_common(_words(line), other) for other in own)
        for line in lines
    )


def _is_same(before: Lines, old: Mark, now: Lines, new: Mark) -> bool:
    if new.size > old.size:
        return False
    is_whole = old.text == new.text or _is_rewrapped(before, old.line, now, new.line)
    if is_whole and old.gist == new.gist:
        return True
    own = _words(now.text(new.line))
    shared = len(own) if is_whole else _in_common(_words(before.text(old.line)), own)
    around = _shared_around(before, old.line, now, new.line)
    return bool(is_whole or (shared and around)) and shared + around >= _DISTINCTIVE


def _shared_around(before: Lines, old: int, now: Lines, new: int) -> int:
    """The words in common on both sides of two lines, for as long as the lines are alike."""
    total = 0
    for step in (-1, 1):
        for distance in range(step, step * _REACH, step):
            if min(old, new) + distance < 1:
                break
            pair = _words(before.text(old + distance)), _words(now.text(new + distance))
            if (any(pair) and not _in_common(*pair)) or _has_stayed(*pair, now):
                break
            total += _in_common(*pair)
    return total


def _has_stayed(old: list[str], new: list[str], now: Lines) -> bool:
    """Whether the first words declare a function that is still there, beside the other."""
    is_other = bool(old) and old[0] in ("def", "fn", "func", "function") and old[:2] != new[:2]
    return is_other and bool(re.search(rf"\b{' '.join(old[:2])}\b", now.whole))


def _in_common(one: list[str], other: list[str]) -> int:
    """The words of two lines that differ only in a few names; else 0."""
    same = sum(map(str.__eq__, one, other))
    return same if len(one) == len(other) < 2 * same else 0


def _is_rewrapped(before: Lines, old: int, now: Lines, new: int) -> bool:
    """Whether two lines are the same code, which a formatter may have split or joined."""

    def is_part(lines: Lines, part: int, whole: str) -> bool:
        around = (lines.text(n) for n in range(max(1, part - _REACH), part + _REACH))
        own = _joined(lines.text(part))
        return bool(own.strip()) and own in whole and whole in _joined(" ".join(around))

    was, is_now = _joined(before.text(old)), _joined(now.text(new))
    return is_part(now, new, was) or is_part(before, old, is_now)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _joined(text: str) -> str:
    """What a formatter leaves of a text. It begins and ends with a space."""
    return " ".join(["", *_words(text), ""])
