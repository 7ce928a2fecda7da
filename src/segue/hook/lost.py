"""A person's uncommitted work that has left the files, as when an agent overwrites one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from functools import cached_property

from segue.checks.finding import Edit
from segue.checks.parts import BYTES, parts_of
from segue.checks.repository import Repository
from segue.hook.stashes import MOST_FILES, Change, lines_of
from segue.hook.state import State
from segue.runtime.system.git import GitError

_MOST_LINES = 300
_IN_ANY_FILE = rb"\W*$|package \w+\s*$|[<|>]{7} "
"""Lines that are nobody's work, such as a bracket or the marker of a conflict."""
_VALUE = rb"""\b\d[\w.]*|\b(?i:true|false)\b|"[^"]*"|'[^']*'"""


def among(repository: Repository, found: str, head: str, state: State) -> set[str]:
    """The files that were `found` with work on `head`, of which a part is now in no file.

    The agent may take back a part of its own earlier work, or all of it by an edit tool.
    """
    if not (theirs := head and repository.differing(head, found)):
        return set()
    changed = repository.differing(found, now := repository.snapshot())
    if not (names := sorted(theirs & changed)[:MOST_FILES]):
        return set()
    added = _changed(repository, b"+", found, now)

    def has_lost(name: str) -> bool:
        work = _Work(change := Change(repository, head, found, name), added)
        if work.is_lost():
            if state.written.get(name, 0) <= state.began:
                return True
            lines = {*map(_bare, change.gained | change.lost)}
        elif not (lines := set[bytes]().union(*work.lost_parts())):
            return False
        own = (_changed(repository, b"+-", *turn, name) for turn in state.turns)
        return not (lines and lines <= set[bytes]().union(*own))

    return set(filter(has_lost, names))


def _changed(repository: Repository, signs: bytes, old: str, new: str, *names: str) -> set[bytes]:
    with suppress(GitError):  # An earlier turn's trees may have been removed.
        diff = repository.git("diff-tree", "-p", "-U0", old, new, "--", *names).splitlines()
        return {_bare(line[1:]) for line in diff if line and line[0] in signs}
    return set()


class _Work:
    """In one file. The agent may have edited some of its lines, or `added` them elsewhere."""

    def __init__(self, change: Change, added: Set[bytes]) -> None:
        self._change, self._now = change, lines_of(change.text_now())
        self._kept = added | {*map(_bare, self._now)}
        # A formatter may have aligned committed lines with theirs.
        self._lines = sorted(_telling(change.gained) - _telling(change.lost))[:_MOST_LINES]

    def is_lost(self) -> bool:
        if self._is_binary():  # A program may write to a database.
            return self._now <= self._change.before
        return self._lacks({*self._lines}) if self._lines else self._change.share_now() < 0.5

    def _is_binary(self) -> bool:
        return any(b"\0" in line for line in self._change.gained)

    def lost_parts(self) -> Iterator[set[bytes]]:
        """The lines of each paragraph of which nothing is left, and of each edit that is undone."""
        last, text = (own.decode(BYTES) for own in self._change.texts)
        now = self._change.text_now().decode(BYTES)
        parts = [] if self._is_binary() else parts_of(text, last)[:_MOST_LINES]
        gone = [part for part in parts if self._kept.isdisjoint(self._own(text, part))]
        for part in dict.fromkeys([*gone, *_joined(gone)]):
            own = self._own(text, part)
            if (len(own) > 1 and self._lacks(own)) or _is_undone(part, text, now):
                deleted = _telling(lines_of(part.text.encode(BYTES)) & self._change.lost)
                yield own or deleted
        yield from ({line} for line in self._with_replaced_values())

    def _with_replaced_values(self) -> Iterator[bytes]:
        """The lines in which they changed only a value, and which now have another."""
        had, has = _values_in(map(_bare, self._change.lost)), _values_in(self._kept)
        for line in self._lines:
            ((rest, own),) = _values_in([line]).items()
            if had[rest] and has[rest] and own - had[rest] - has[rest]:
                yield line

    def _own(self, text: str, part: Edit) -> set[bytes]:
        lines = lines_of(text[part.start : part.end].encode(BYTES))
        return _telling(lines).intersection(self._lines)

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


def _joined(parts: list[Edit]) -> list[Edit]:
    """With one for each run of them that touch."""
    runs: list[Edit] = []
    for part in parts:
        first = runs.pop() if runs and runs[-1].end == part.start else Edit(part.start, 0, "")
        runs.append(Edit(first.start, part.end, first.text + part.text))
    return runs


def _is_undone(part: Edit, text: str, now: str) -> bool:
    """Whether the committed text is back between the lines with words around it."""
    above = re.search(r"(.*\w.*\n\W*)?\Z", text[max(0, part.start - 300) : part.start])
    below = re.match(r"(\W*\w.*)?", text[part.end : part.end + 300])
    assert above and below
    undone = re.escape((above[0] + part.text + below[0]).strip())
    start, end = "" if above[0] else r"\A\W*", "" if below[0] else r"\W*\Z"
    return bool(re.search(start + undone + end, now))


def _telling(lines: Iterable[bytes]) -> set[bytes]:
    return {_bare(line) for line in lines if not re.match(_IN_ANY_FILE, line)}


def _values_in(lines: Iterable[bytes]) -> defaultdict[bytes, set[bytes]]:
    """Numbers, truth values and strings, by the rest of their line."""
    found = defaultdict[bytes, set[bytes]](set)
    for line in lines:
        values = (value.strip(b"'\"") for value in re.findall(_VALUE, line))
        found[re.sub(_VALUE, b"0", line)].update(values)
    return found


def _words(line: bytes) -> list[bytes]:
    return re.findall(rb"\w+|\W", line)


def _names_in(lines: Iterable[bytes]) -> set[bytes]:
    return {name for line in lines for name in re.findall(rb"\w+", line)}


def _bare(line: bytes) -> bytes:
    """With a space only between two words."""
    return re.sub(rb"(?<!\w) | (?!\w)", b"", b" ".join(line.split()))[:200]
