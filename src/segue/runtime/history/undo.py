"""Restores the bytes that a turn changed."""

from contextlib import suppress
from pathlib import Path

from segue.contract import Contract, SegueError, ToRun, count, stamped, succeeded
from segue.ledger.records import digest
from segue.ledger.store import withheld_key
from segue.runtime.files import freshness, linesets
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import Project
from segue.runtime.turn.record import bookkeeping

NEW_FOLDERS = "new folders"
"""A turn that observes a list of folders under this key has them removed by its undo, if empty."""


def undo(project: Project, id: str) -> Contract:
    undone = project.ledger.turn(id)
    turn = bookkeeping(project, "undo", {"turn": id}, undone.call.run)
    # A replay's edits reach the files through a pick, which is a turn of its own.
    is_applied = undone.approval or not undone.call.replay
    edits = [file for file in undone.edits if is_applied and not file.is_folder]
    restored: dict[Path, bytes | None] = {}
    changed_since = []
    lost = {file for file in edits if undone.noted.get(withheld_key(file.sha256 or ""))}
    stays = sorted(project.shown_stored(file.path) for file in lost)
    if not (edits := [file for file in edits if file not in lost]) and lost:
        cause = (
            f"{', '.join(stays[:5])} cannot be restored: it held a secret, so it was never stored."
        )
        raise SegueError(cause, "Nothing was written. Take the edit back by hand, or with git.")
    for file in edits:
        path = project.located(file.path)
        now = hash_on_reading(turn, file.path)
        if now == file.left:
            restored[path] = turn.content(file.sha256)
        elif now != file.sha256:
            changed_since.append(f"{project.shown(path)} {'changed' if now else 'is gone'}")
    if changed_since:
        remedy = ToRun(
            "Nothing was written. If a later turn did that, undo it first. For the turns,",
            "log",
        )
        raise freshness.stale(undone, changed_since, remedy)
    sets = linesets.write(
        turn, linesets.redone(project, [], [undone] if is_applied else []), restored
    )
    for folder in sorted(undone.recalled.get(NEW_FOLDERS, ()), reverse=True):
        with suppress(OSError):  # It holds something else by now, or is gone.
            project.located(folder).rmdir()
    contract = succeeded(
        f"Restored {count(len(restored | sets), 'file')} to the bytes before turn {id}.",
        changed=[f"{project.shown(path)}: restored" for path in restored]
        + linesets.facts(turn, sets),
        unverified=[f"the external effect of {undone.tool.name} stands"]
        if undone.approval and not undone.tool.is_builtin("decide")
        else [],
    )
    if stays:
        why = "not restored, since it held a secret and its bytes were never recorded"
        doubts = [f"{name}: {why}" for name in stays] + contract.unverified
        contract = stamped(contract, result="partial", unverified=doubts)
    return turn.finish(contract, f"undo:{id}")


def hash_on_reading(turn: Workspace, stored: str) -> str | None:
    content = turn.read(turn.project.located(stored))
    return None if content is None else digest(content)
