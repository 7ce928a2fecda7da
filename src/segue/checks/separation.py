"""A change, apart from as little as need be of the uncommitted work that was there before it."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath

from segue.checks.base import Base
from segue.checks.finding import Edit
from segue.checks.parts import BYTES, WORD, Work, words_in_code
from segue.checks.repository import Repository
from segue.checks.uncommitted import SCRIPTS, without_focus
from segue.runtime.system.git import GitError

_FUNCTION = r"\b(?:def|fn|function|func(?: \([^()\n]*\))?) +(\w+)"
_MOST_FILES = 200
"""On each side. Each takes two runs of git."""


class Separation:
    """At first it has all of that work, but for a focus on one test."""

    def __init__(self, base: Base, commit: str, now: str, changed: dict[str, str]) -> None:
        self._repository, self._commit, self._trees = base.repository, commit, (base.tree, now)
        self._content, self._changed = cache(base.repository.content), changed
        self._moved = {old: new for new, old in changed.items() if new != old}
        self.may_keep_a_cause = False
        """Whether `after` may have an error of that work, in lines that the change rewrote."""
        self._works = {
            name: Work(*map(self._content, (commit, base.tree, now), (name, name, today)))
            for name in base.repository.differing(commit, base.tree)
            for today in [self._moved.get(name, name)]
        }

    @classmethod
    def of(cls, base: Base) -> "Separation | None":
        if not (commit := _without_that_work(base)):
            return None
        repository = base.repository
        now = repository.snapshot()  # With the fixes so far.
        theirs, changed = (
            repository.differing(commit, base.tree),
            repository.changes(base.tree, now),
        )
        is_small = max(len(theirs), len(changed)) <= _MOST_FILES
        return cls(base, commit, now, changed) if is_small else None

    def leave_out_causes(self, errors: str) -> bool:
        """The parts at the places that these name, or else those nearest, or else all.

        False if none was left.
        """
        places = [
            (work, work.places(), int(line or 0))
            for name, work in self._works.items()
            for line in {*re.findall(_place_in(name), errors)}
        ]
        at = [(work, part) for work, spans, line in places for part in spans if line in spans[part]]
        above = [
            (work, part)
            for work, spans, line in places
            for part in [part for part in spans if spans[part].start <= line][-1:]
        ]
        named = {work for work, _, _ in places}
        spare = [(work, part) for work, part in self._rest() if not work.may_be_needed(part)]
        causes = at or above or [pair for pair in spare if pair[0] in named] or spare
        self.may_keep_a_cause |= any(part in work.rewritten for work, part in causes)
        return _left_out(causes)

    def leave_out_all(self) -> bool:
        """False if the copy would be no other than the project."""
        self.may_keep_a_cause |= any(work.rewritten for work in self._works.values())
        _left_out(self._rest())
        return any(work.left_out for work in self._works.values())

    def _rest(self) -> list[tuple[Work, Edit]]:
        return [
            (work, part)
            for work in self._works.values()
            for part in {*work.parts} - work.left_out - work.relied_on
        ]

    def before(self) -> str:
        return self._tree(self._trees[0], Work.earlier, {})

    def after(self) -> str:
        return self._tree(self._trees[1], Work.later, self._moved)

    def _tree(self, tree: str, text_of: Callable[[Work], str], moved: dict[str, str]) -> str:
        repository, texts, whole, gone = self._repository, {}, set[str](), set[str]()
        for old, work in self._works.items():
            if not (work.left_out or re.search(SCRIPTS, old)):
                continue
            name, text = moved.get(old, old), text_of(work)
            committed = self._content(self._commit, old)
            if name == old and text.encode(BYTES) == committed:
                whole.add(name)
            elif committed is None and work.left_out and not text.strip():
                gone.add(name)
            elif self._content(tree, name) is not None:
                texts[name] = without_focus(old, text).encode(BYTES)
        tree = repository.patched(repository.with_texts(tree, texts), tree, self._commit, whole)
        return repository.patched(tree, tree, repository.tree_of(""), gone)

    def missing_names(self) -> set[str]:
        """The words that the change uses, and only the parts left out have; and their functions."""
        before, now = self._trees
        own = (
            _added(self._content(before, old), self._content(now, new))
            for new, old in self._changed.items()
        )
        theirs = "\n".join(
            f"{name} {work.text_of(part)}"
            for name, work in self._works.items()
            for part in work.left_out
        )
        used = words_in_code("\n".join(own)).intersection(WORD.findall(theirs))
        known = _words_in(self._repository, self.before(), used)
        return (used - known) | used.intersection(re.findall(_FUNCTION, theirs))


def _left_out(parts: list[tuple[Work, Edit]]) -> bool:
    for work, part in parts:
        work.left_out.add(part)
    return bool(parts)


def _place_in(name: str) -> str:
    """A program may name a file without its folder, or without a line."""
    return rf'(?<![\w.-]){re.escape(PurePosixPath(name).name)}\b(?:(?::|\(|", line )(\d{{1,9}}))?'


def _without_that_work(base: Base) -> str | None:
    """The tree before the change. None if a merge has had a conflict, or has met that work."""
    repository, ours = base.repository, base.sides[0]
    if not (commit := ours.at_its_commit):
        return None
    if ours is base:
        return commit.tree
    theirs = repository.differing(commit.tree, ours.tree)
    merged = repository.differing(ours.tree, base.tree)
    with suppress(GitError):  # Its exit code says that there is none.
        merged |= theirs if repository.git("grep", "-lI", "^<<<<<<< ", base.tree) else set()
    return None if theirs & merged else repository.patched(base.tree, ours.tree, commit.tree)


def _added(old: bytes | None, new: bytes | None) -> str:
    """By lines without their layout, which a formatter may have changed."""
    had = {b"".join(line.split()) for line in (old or b"").splitlines()}
    lines = (line for line in (new or b"").splitlines() if b"".join(line.split()) not in had)
    return b"\n".join(lines).decode(BYTES)


def _words_in(repository: Repository, tree: str, words: set[str]) -> set[str]:
    wanted = "".join(f"{word}\n" for word in words).encode()
    with suppress(GitError):  # Its exit code says that there is none.
        return set(os.fsdecode(repository.git("grep", "-ohwFI", "-f-", tree, input=wanted)).split())
    return set()
