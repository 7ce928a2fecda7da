"""The command that brings a person's lost work back, beside the agent's edits."""

import re
import shlex

from segue import render
from segue.checks.repository import Repository
from segue.hook.stashes import Stash

_MARK = 41
"""The length of git's conflict markers here: more than a file's own lines have."""
_CONFLICT = rb"(?ms)^<{41} [^\n]*\n(.*?)^\|{41} [^\n]*\n(.*?)^={41}\r?\n(.*?)^>{41} [^\n]*\n"
_AGENT_S, _YOURS = b"<<<<<<< the agent's\n", b">>>>>>> yours\n"
_TELLING = 20
"""Characters of a line that two people would hardly write by chance."""


def note(repository: Repository, work: Stash) -> str:
    now, texts = repository.snapshot(), {}
    for name in work.names & repository.differing(work.base, now):
        sides = [repository.content(tree, name) for tree in (now, work.base, work.tree)]
        flags = "--diff3", f"--marker-size={_MARK}"
        if None not in sides[::2] and (text := repository.merged_text(sides, *flags)) is not None:
            texts[name] = re.sub(_CONFLICT, lambda parts: _settled(*parts.groups()), text)
    both = repository.with_texts(repository.patched(now, work.base, work.tree, work.names), texts)
    store = shlex.quote(str(repository.stores[1].resolve()))
    git = ["git", "-C", str(repository.top)]
    diff = shlex.join([*git, "diff-tree", "-p", "--binary", now, both, "--", *sorted(work.names)])
    said = f"GIT_ALTERNATE_OBJECT_DIRECTORIES={store} {diff} | {shlex.join(git)} apply -C1"
    marked = ", ".join(sorted(name for name, text in texts.items() if _AGENT_S in text))
    warning = f" It will come back with conflict markers in {marked}." if marked else ""
    return render.as_safe(
        f"Earlier, uncommitted work has left the files.{warning} To restore it: {said}"
    )


def _settled(own: bytes, committed: bytes, theirs: bytes) -> bytes:
    """With what the person only added, unless the agent has some of that too."""
    if _words(own) == _words(theirs) or (not committed and _words(theirs) in _words(own)):
        return own
    before, found, after = (b"\n" + theirs).partition(b"\n" + committed)
    added = (before + b"\n")[1:], after
    telling = {line for line in map(_words, b"".join(added).splitlines()) if line[_TELLING:]}
    if not found or not telling.isdisjoint(map(_words, own.splitlines())):
        return _AGENT_S + own + b"=======\n" + theirs + _YOURS
    return added[0] + own + re.sub(rb"\Apackage .*\n", b"", added[1])  # Both began a file of Go's.


def _words(text: bytes) -> bytes:
    """Without the spaces, quotes and commas that a formatter may change."""
    return re.sub(rb"""[\s'",;]""", b"", text)
