"""A change, apart from the uncommitted work that was there before it."""

import os
import re
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from segue.checks.base import Base
from segue.checks.patch import edited, hunks
from segue.checks.repository import Repository
from segue.runtime.system.git import GitError

_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_FUNCTION = r"\b(?:def|fn|function|func(?: \([^()\n]*\))?) +(\w+)"
_BYTES = "latin-1"
"""Gives any bytes as a text, and back."""
_MOST_FILES = 200
"""On each side. Each takes two runs of git."""


class Trees(NamedTuple):
    before: str
    after: str
    is_complete: bool
    """Whether none of that work is left in them."""


def separated(base: Base) -> Trees | None:
    """A file keeps that work if the change edits its lines, or uses a name that it gives."""
    if not base.at_its_commit or base.sides[1:]:
        return None
    repository, commit, before = base.repository, base.at_its_commit.tree, base.tree
    now = repository.snapshot()  # With the fixes so far.
    theirs, changed = repository.differing(commit, before), repository.differing(before, now)
    if max(len(theirs), len(changed)) > _MOST_FILES:
        return None
    used = {*_WORD.findall("\n".join(_added(repository, before, now, name) for name in changed))}
    works = {name: _added(repository, commit, before, name) for name in theirs}
    shared = {name: used.intersection(_WORD.findall(f"{name} {works[name]}")) for name in theirs}
    known = _words_in(repository, commit, set[str]().union(*shared.values()))
    unused = {
        name
        for name in theirs
        if shared[name] <= known and used.isdisjoint(re.findall(_FUNCTION, works[name]))
    }
    merged = {name: _with_both(repository, name, before, commit, now) for name in unused & changed}
    texts = {name: text for name, text in merged.items() if text is not None}
    if not (left_out := (unused - changed).union(texts)):
        return None
    after = repository.with_texts(repository.patched(now, before, commit, left_out), texts)
    return Trees(repository.patched(before, before, commit, left_out), after, left_out == theirs)


def _added(repository: Repository, old: str, new: str, name: str) -> str:
    had, has = ((repository.content(tree, name) or b"").decode(_BYTES) for tree in (old, new))
    return "\n".join(set(has.splitlines()) - set(had.splitlines()))


def _words_in(repository: Repository, tree: str, words: set[str]) -> set[str]:
    wanted = "".join(f"{word}\n" for word in words).encode()
    with suppress(GitError):  # Its exit code says that there is none.
        return set(os.fsdecode(repository.git("grep", "-ohwFI", "-f-", tree, input=wanted)).split())
    return set()


def _with_both(repository: Repository, name: str, *trees: str) -> bytes | None:
    """The first tree's file with the edits of the two others, unless these overlap.

    To git, edits that only touch are a conflict too, as when both add to the end of a file.
    """
    contents = [repository.content(tree, name) for tree in trees]
    if None in contents:
        return None
    start, *others = ((content or b"").decode(_BYTES) for content in contents)
    edits = sorted(edit for other in others for edit in hunks(start, other))
    if any(first.end > second.start for first, second in pairwise(edits)):
        return None
    return edited(start, edits).encode(_BYTES)
