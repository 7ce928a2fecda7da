"""A change, apart from the uncommitted work that was there before it."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from segue.checks.base import Base
from segue.checks.finding import Edit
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
    """A file keeps that work if the change rewrites its lines, or uses a name that it gives."""
    if not (commit := _without_that_work(base)):
        return None
    repository, before = base.repository, base.tree
    now = repository.snapshot()  # With the fixes so far.
    theirs, changed = repository.differing(commit, before), repository.changes(before, now)
    if max(len(theirs), len(changed)) > _MOST_FILES:
        return None
    content = cache(repository.content)
    ours = {name: name for name in changed} | {
        old: new for new, old in changed.items() if new != old
    }
    apart = {
        old: _with_both(content(before, old), content(commit, old), content(now, ours[old]))
        for old in theirs & ours.keys()
    }
    added = (
        _added(content(before, old), content(now, new) if apart.get(old) is None else apart[old])
        for new, old in changed.items()
    )
    works = {name: _added(content(commit, name), content(before, name)) for name in theirs}
    unused = _unused(repository, commit, works, "\n".join(added))
    if not (left_out := unused - {old for old, text in apart.items() if text is None}):
        return None
    gone = {ours[old] for old in left_out & apart.keys() if content(commit, old) is None}
    texts = {ours[old]: apart[old] or b"" for old in left_out & apart.keys()}
    after = repository.patched(now, before, commit, unused - ours.keys())
    after = repository.with_texts(after, texts)
    after = repository.patched(after, after, repository.tree_of(""), gone)
    return Trees(repository.patched(before, before, commit, left_out), after, left_out == theirs)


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

    A rename may, and is then made in the committed lines. A new file is left empty, or else stays.
    To git, edits that only touch are a conflict too, as when both add to the end of a file.
    """
    if before is None or now is None:
        return None
    start = before.decode(_BYTES)
    back, own = (hunks(start, other.decode(_BYTES)) for other in (committed or b"", now))
    edits, names = [], dict[str, str]()
    for edit in (line for hunk in own for line in _by_line(hunk, start)):
        if not any(edit.start < other.end and other.start < edit.end for other in back):
            edits.append(edit)
        elif (renamed := _renamed(start[edit.start : edit.end], edit.text)) is not None:
            names |= renamed
        else:
            return None
    for edit in back:
        text = _WORD.sub(lambda word: names.get(word[0], word[0]), edit.text)
        edits.append(Edit(edit.start, edit.end, text))
    rest = edited(start, edits).encode(_BYTES)
    return None if committed is None and _bare(rest) else rest


def _by_line(hunk: Edit, text: str) -> Iterator[Edit]:
    """Whole, if it adds or removes lines."""
    old, new = (own.splitlines(keepends=True) for own in (text[hunk.start : hunk.end], hunk.text))
    if len(old) != len(new):
        yield hunk
        return
    ends = pairwise(accumulate(map(len, old), initial=hunk.start))
    yield from (Edit(start, end, line) for (start, end), line in zip(ends, new, strict=True))


def _renamed(old: str, new: str) -> dict[str, str] | None:
    """The new word for each old one. None if more has changed than words and layout."""
    if "".join(_WORD.sub("_", old).split()) != "".join(_WORD.sub("_", new).split()):
        return None
    pairs = zip(_WORD.findall(old), _WORD.findall(new), strict=True)
    return {was: word for was, word in pairs if was != word}
