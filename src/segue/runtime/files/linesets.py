"""Files that are a sorted set of lines, which many turns add to.

A turn records only the lines that it added or removed, never the file. So parallel turns do not
collide, an undo takes back only its own lines, and the ledger grows with the changes alone.
"""

import errno
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from segue.contract import SegueError, count
from segue.ledger.records import Turn, digest
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import Project
from segue.runtime.system import disk

_CONFLICT_MARKS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
_ATTEMPTS = 5


class Change(NamedTuple):
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()


def note_key(turn: str) -> str:
    return f"lines:{turn}"


def lines_in(content: bytes | None) -> list[str]:
    """One for each line of the file: empty where a merge left a conflict marker."""
    lines = (content or b"").removeprefix(b"\xef\xbb\xbf").splitlines()
    decoded = (line.decode(errors="surrogateescape").strip() for line in lines)
    return ["" if line.startswith(_CONFLICT_MARKS) else line for line in decoded]


def write(
    turn: Workspace, changes: Mapping[Path, Change], contents: Mapping[Path, bytes | None]
) -> dict[Path, Change]:
    """Make these changes along with `turn.write_all(contents)`. Returns what they really did."""
    if not changes:
        turn.write_all(contents)
        return {}
    try:
        done = changes if not turn.access.live else _prepared(turn, changes)
        _note(turn, done)  # Before the intent is committed, so that it covers a crash.
        turn.write_all(contents)
        if done and turn.access.live:
            if not contents:
                turn.commit_intent()
            with turn.ledger.transaction():
                turn.ledger.database.lock("lines")
                done = {path: _make(turn, path, change) for path, change in changes.items()}
    except SegueError:
        _note(turn, {})
        raise
    except OSError as error:
        _note(turn, {})
        written = [path for path in contents if disk.fingerprint(path) == _hash(contents[path])]
        raise SegueError(
            f"{', '.join(map(turn.shown, changes))} cannot be written: {error.strerror}.",
            "Put that right, then run the command again.",
            changed=[f"{turn.shown(path)}: written" for path in written],
        ) from None
    return _note(turn, done)


def _hash(content: bytes | None) -> str | None:
    return None if content is None else digest(content)


def _prepared(turn: Workspace, changes: Mapping[Path, Change]) -> dict[Path, Change]:
    """What the changes would really do. Raises if a file that they would alter is read-only."""
    effects = {}
    for path, change in changes.items():
        if any(effect := _effect(turn.access.read(path, False), change)[0]):
            disk.check_writable(path)
            effects[path] = effect
    return effects


def _effect(content: bytes | None, change: Change) -> tuple[Change, bytes | None]:
    """What a change really does to a file, and the bytes that it leaves; None for no lines."""
    old = set(lines_in(content)) - {""}
    new = (old - change.removed) | change.added
    text = "".join(f"{line}\n" for line in sorted(new)).encode(errors="surrogateescape")
    return Change(frozenset(new - old), frozenset(old - new)), text or None


def _make(turn: Workspace, path: Path, change: Change) -> Change:
    """The lock keeps out this ledger's turns. Another ledger's, or git, may still come between."""
    for _ in range(_ATTEMPTS):
        effect, new = _effect(old := turn.access.read(path, False), change)
        errors = turn.access.write({path: new}, {path: _hash(old)}, turn.id) if any(effect) else {}
        if not errors:
            return effect
        if errors[path].errno != errno.EBUSY:
            break
    raise errors[path]


def _note(turn: Workspace, changes: Mapping[Path, Change]) -> dict[Path, Change]:
    real = {path: lines for path, lines in changes.items() if any(lines)}
    if real or turn.recall(note_key(turn.id)):
        noted = {turn.project.stored(path): [*map(sorted, lines)] for path, lines in real.items()}
        turn.remember(note_key(turn.id), noted or None)
    return real


def facts(turn: Workspace, changes: Mapping[Path, Change]) -> list[str]:
    """For a contract's `changed`."""
    return [
        f"{turn.shown(path)}: {count(len(removed), 'line')} removed, {len(added):,} added"
        for path, (added, removed) in changes.items()
    ]


def redone(project: Project, made: Iterable[Turn], reverted: Iterable[Turn]) -> dict[Path, Change]:
    """The changes that take back those of the `reverted` turns, and then repeat those of `made`."""
    changes: dict[Path, Change] = {}
    for turns, order in ((reverted, -1), (made, 1)):
        for turn in turns:
            for stored, lines in (turn.noted.get(note_key(turn.id)) or {}).items():
                added, removed = map(frozenset, lines[::order])
                so_far = changes.get(path := project.located(stored), Change())
                changes[path] = Change((so_far.added - removed) | added, so_far.removed | removed)
    return changes
