"""A tool's `Path` arguments: recorded before it runs, and compared after.

An external or replayed tool works on a copy of the recorded bytes, laid out under a scratch folder
at their absolute paths, so that relative paths between them still hold.
"""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from segue.contract import SegueError
from segue.runtime import confinement, files
from segue.runtime.workspace import Workspace


def record(turn: Workspace, paths: Iterable[Path]) -> None:
    for given in paths:
        path = turn.locate(given)
        if turn.tool.effect == "local":
            confinement.check_editable(turn.project, path)
        try:
            if not turn.is_folder(path):
                turn.read(path)
                continue
            for name in files.names_in(turn.read(path, is_folder=True) or b""):
                inner = turn.locate(path / name)  # A link to a folder may lead outside too.
                if not name.endswith("/"):
                    turn.read(inner)
        except OSError as error:
            raise SegueError(
                f"The argument {given} cannot be recorded: {error.strerror}.",
                "Give another path. A parameter typed `str` is passed on without being recorded.",
            ) from error


def mirror(scratch: Path, path: Path) -> Path:
    return scratch / path.relative_to(path.anchor)


def lay_out(turn: Workspace, scratch: Path) -> None:
    mirror(scratch, turn.folder).mkdir(parents=True, exist_ok=True)
    for each in turn.inputs.values():
        real = turn.project.located(each.path)
        copy, content = mirror(scratch, real), turn.content(each.sha256)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            continue
        if each.path.endswith("/"):
            for name in ("./", *files.names_in(content)):
                if name.endswith("/"):
                    (copy / name).mkdir(parents=True, exist_ok=True)
        else:
            copy.write_bytes(content)
            if real.is_file():
                shutil.copymode(real, copy)


def collect(turn: Workspace, scratch: Path) -> list[str]:
    """Take over what the tool wrote in `scratch`. Returns what could not be taken over."""
    found: dict[Path, Path | None] = {
        turn.project.located(each.path): None
        for each in turn.inputs.values()
        if not each.path.endswith("/")
    }
    for parent, _, names in os.walk(scratch):
        for name in names:
            copy = Path(parent, name)
            found[turn.folder.anchor / copy.relative_to(scratch)] = copy
    changes: dict[Path, bytes | None] = {}
    errors: dict[Path, OSError] = {}
    for real, written in found.items():
        stored = turn.project.stored(real)
        try:
            content = files.read(written) if written else None
        except OSError as error:
            errors[real] = error
            continue
        if stored not in turn.inputs:
            turn.leave(stored, None)
        if content != turn.content(turn.inputs[stored].left):
            changes[real] = content
    errors |= turn.write(changes)
    for stored in [stored for stored in turn.inputs if stored.endswith("/")]:
        turn.leave(stored, files.listing(mirror(scratch, turn.project.located(stored))))
    return [f"{turn.shown(path)}: not written, {error.strerror}" for path, error in errors.items()]


def observe(turn: Workspace) -> list[str]:
    """Record how a tool that ran in place left its files. Returns what could not be recorded."""
    problems = []
    for stored, before in list(turn.inputs.items()):
        path = turn.project.located(stored)
        try:
            if not path.is_dir():
                turn.leave(stored, files.read(path))
                continue
            names = files.listing(path) or b""
            if before.sha256 is None:
                del turn.inputs[stored]
            turn.leave(stored.rstrip("/") + "/", names)
            for name in files.names_in(names):
                inner = turn.project.stored(path / name)
                if not name.endswith("/") and inner not in turn.inputs:
                    turn.leave(inner, files.read(path / name))
        except OSError as error:
            problems.append(f"{turn.shown(path)}: not recorded as left, {error.strerror}")
    return problems


def changes(turn: Workspace) -> dict[str, str]:
    """How each file differs from what the turn found, by its shown path."""
    return {
        turn.shown(turn.project.located(each.path)): (
            "created" if each.sha256 is None else "deleted" if each.left is None else "modified"
        )
        for each in turn.inputs.values()
        if each.sha256 != each.left and not each.path.endswith("/")
    }
