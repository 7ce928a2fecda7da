"""A person's uncommitted work that has left the files, as when an agent overwrites one."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property

from segue.checks.parts import BYTES, parts_of
from segue.checks.repository import Repository
from segue.hook.stashes import MOST_FILES, Change, lines_of
from segue.runtime.system.git import GitError

_MOST_LINES = 300
_IN_ANY_FILE = rb"\W*$|package \w+\s*$|[<|>]{7} "
"""Lines that are nobody's work, such as a bracket or the marker of a conflict."""


def among(
    repository: Repository, found: str, head: str, turns: Sequence[tuple[str, str]]
) -> set[str]:
    """The files that were `found` with work on `head`, most of which is now in no file.

    A single paragraph is enough, unless the agent wrote it in one of its `turns`.
    """
    if not (theirs := head and repository.differing(head, found)):
        return set()
    changed = repository.differing(found, now := repository.snapshot())
    if not (names := sorted(theirs & changed)[:MOST_FILES]):
        return set()
    added = _added(repository, found, now)

    def has_lost(name: str) -> bool:
        if (work := _Work(Change(repository, head, found, name), added)).is_lost():
            return True
        if not (paragraphs := [*work.lost_paragraphs()]):
            return False
        own = set[bytes]().union(*(_added(repository, *turn, name) for turn in turns))
        return not all(lines <= own for lines in paragraphs)

    return set(filter(has_lost, names))


def _added(repository: Repository, old: str, new: str, *names: str) -> set[bytes]:
    with suppress(GitError):  # An earlier turn's trees may have been removed.
        diff = repository.git("diff-tree", "-p", "-U0", old, new, "--", *names).splitlines()
        return {_bare(line[1:]) for line in diff if line.startswith(b"+")}
    return set()


class _Work:
    """In one file. The agent may have edited some of its lines, or `added` them elsewhere."""

    def __init__(self, change: Change, added: Set[bytes]) -> None:
        self._change, self._now = change, change.lines_now()
        self._kept = added | {*map(_bare, self._now)}
        self._lines = sorted(_telling(change.gained))[:_MOST_LINES]

    def is_lost(self) -> bool:
        if self._is_binary():  # A program may write to a database.
            return self._now <= self._change.before
        return self._lacks({*self._lines}) if self._lines else self._change.share_now() < 0.5

    def _is_binary(self) -> bool:
        return any(b"\0" in line for line in self._change.gained)

    def lost_paragraphs(self) -> Iterator[set[bytes]]:
        """Those of several lines, of which none is left."""
        last, text = (own.decode(BYTES) for own in self._change.texts)
        for part in () if self._is_binary() else parts_of(text, last):
            own = _telling(lines_of(text[part.start : part.end].encode(BYTES)))
            own.intersection_update(self._lines)
            if len(own) > 1 and self._kept.isdisjoint(own) and self._lacks(own):
                yield own

    def _lacks(self, own: set[bytes]) -> bool:
        """By the length of the lines."""
        if not (gone := own - self._kept):
            return False
        same, alike = own - gone, own - (gone - self._edited)
        # One may be alike by chance. So may all, as two tests are, but then many words differ.
        replaced = _names_in(gone) - _names_in(self._now - self._change.before)
        is_edited = 2 * len(alike) >= len(own) and len(replaced) <= 1 + len(same)
        return 2 * sum(map(len, alike if is_edited else same)) < sum(map(len, own))

    @cached_property
    def _edited(self) -> set[bytes]:
        """The line that is most like each edit: by characters, or else by words, after a rename."""
        from difflib import get_close_matches

        edits = sorted(map(_bare, self._now - self._change.before))[:_MOST_LINES]
        # An edit that is more like a line which the person replaced was made to the committed text.
        lines = self._lines + sorted(map(_bare, self._change.lost))[:_MOST_LINES]
        likeness = 0.8 if self._lines[1:] else 0.6
        in_words, found = [*map(_words, lines)], set[bytes]()
        for edit in edits:
            found.update(
                get_close_matches(edit, lines, 1, likeness)
                or map(b"".join, get_close_matches(_words(edit), in_words, 1, likeness))
            )
        return found


def _telling(lines: Iterable[bytes]) -> set[bytes]:
    return {_bare(line) for line in lines if not re.match(_IN_ANY_FILE, line)}


def _words(line: bytes) -> list[bytes]:
    return re.findall(rb"\w+|\W", line)


def _names_in(lines: Iterable[bytes]) -> set[bytes]:
    return {name for line in lines for name in re.findall(rb"\w+", line)}


def _bare(line: bytes) -> bytes:
    """With a space only between two words."""
    return re.sub(rb"(?<!\w) | (?!\w)", b"", b" ".join(line.split()))[:200]
