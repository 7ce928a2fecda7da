"""A change, apart from the uncommitted work that was there before it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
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
    theirs, changed = repository.differing(commit, before), repository.changes(before, now)
    if max(len(theirs), len(changed)) > _MOST_FILES:
        return None
    content = cache(repository.content)
    ours = {name: name for name in changed} | {
        old: new for new, old in changed.items() if new != old
    }
    added = (_added(content(before, old), content(now, new)) for new, old in changed.items())
    works = {name: _added(content(commit, name), content(before, name)) for name in theirs}
    unused = _unused(repository, commit, works, "\n".join(added))
    left_out, texts, gone = unused - ours.keys(), dict[str, bytes](), set[str]()
    for old, new in ((old, ours[old]) for old in unused & ours.keys()):
        versions = content(before, old), content(commit, old), content(now, new)
        if versions[1] is None and _bare(versions[0]) == _bare(versions[2]):
            gone.add(new)
        elif (text := _with_both(*versions)) is not None:
            texts[new] = text
        else:
            continue
        left_out.add(old)
    if not left_out:
        return None
    after = repository.with_texts(
        repository.patched(now, before, commit, unused - ours.keys()), texts
    )
    after = repository.patched(after, after, repository.tree_of(""), gone)
    return Trees(repository.patched(before, before, commit, left_out), after, left_out == theirs)


def _bare(content: bytes | None) -> bytes:
    """Without its layout, which a formatter may have changed."""
    return b"".join((content or b"").split())


def _added(old: bytes | None, new: bytes | None) -> str:
    had = set(map(_bare, (old or b"").splitlines()))
    lines = (line for line in (new or b"").splitlines() if _bare(line) not in had)
    return b"\n".join(lines).decode(_BYTES)


def _unused(repository: Repository, commit: str, works: Mapping[str, str], own: str) -> set[str]:
    """The files whose added lines give no function, and no new word, that `own` has."""
    used = {*_WORD.findall(own)}
    shared = {name: used.intersection(_WORD.findall(f"{name} {works[name]}")) for name in works}
    known = _words_in(repository, commit, set[str]().union(*shared.values()))
    return {
        name
        for name, work in works.items()
        if shared[name] <= known and used.isdisjoint(re.findall(_FUNCTION, work))
    }


def _words_in(repository: Repository, tree: str, words: set[str]) -> set[str]:
    wanted = "".join(f"{word}\n" for word in words).encode()
    with suppress(GitError):  # Its exit code says that there is none.
        return set(os.fsdecode(repository.git("grep", "-ohwFI", "-f-", tree, input=wanted)).split())
    return set()


def _with_both(before: bytes | None, committed: bytes | None, now: bytes | None) -> bytes | None:
    """`now`, less what `before` added to the `committed` text, unless the two edits overlap.

    To git, edits that only touch are a conflict too, as when both add to the end of a file.
    """
    if before is None or committed is None or now is None:
        return None
    start = before.decode(_BYTES)
    back, own = (hunks(start, other.decode(_BYTES)) for other in (committed, now))
    edits = [*back]
    for edit in own:
        if not any(edit.start < other.end and other.start < edit.end for other in back):
            edits.append(edit)
        elif _bare(before[edit.start : edit.end]) != _bare(edit.text.encode(_BYTES)):
            return None
    return edited(start, edits).encode(_BYTES)
