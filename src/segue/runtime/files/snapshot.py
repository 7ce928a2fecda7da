"""A tool's `Path` arguments and its `reads`: recorded before it runs, and compared after.

An external or replayed tool works on a copy of the recorded bytes, laid out under a scratch folder
at their absolute paths, so that relative paths between them still hold.
"""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from segue.contract import SegueError
from segue.ledger.records import Input
from segue.runtime.files import confinement, freshness
from segue.runtime.files.workspace import Workspace
from segue.runtime.system import disk, patterns


def record(turn: Workspace, paths: Iterable[Path]) -> None:
    for given in paths:
        path = turn.locate(given)
        if turn.tool.effect == "local":
            confinement.check_editable(turn.project, path)
        try:
            if not turn.is_folder(path):
                turn.read(path)
                continue
            for name in disk.names_in(turn.read(path, is_folder=True) or b""):
                inner = turn.locate(path / name)  # A link to a folder may lead outside too.
                if not name.endswith("/"):
                    turn.read(inner)
        except OSError as error:
            raise SegueError(
                f"The argument {given} cannot be recorded: {error.strerror}.",
                "Give another path. A parameter typed `str` is passed on without being recorded.",
            ) from error


def record_reads(turn: Workspace, reads: Iterable[str]) -> None:
    """Record the files that a tool's `reads` name, after its arguments."""
    arguments = set(turn.inputs)
    for given in reads:
        path = Path(os.path.normpath(turn.project.root / given))
        if path.is_dir():
            path /= "**"
        try:
            if not patterns.is_pattern(path):
                turn.read(path)
                continue
            base = patterns.base_of(path)
            for name in disk.names_in(turn.read(path, is_folder=True) or b""):
                turn.read(base / name)
        except OSError as error:
            raise SegueError(
                f"{given}, which {turn.tool.name} reads, cannot be recorded: {error.strerror}.",
                "Give narrower patterns in its `reads`.",
            ) from error
    turn.only_read.update(turn.inputs.keys() - arguments)


def check_unchanged(turn: Workspace, stored: Iterable[str]) -> None:
    """For real files that an approved tool is about to read: refuse unless they are as recorded."""
    if changed := _changed_on_disk(turn, stored):
        raise SegueError(
            f"{turn.tool.name} did not run, as {', '.join(changed[:5])} is not what was approved.",
            "Make the call again, for a new approval.",
            result="blocked",
        )


def doubts(turn: Workspace) -> list[str]:
    """What is amiss with the files that a tool was only to read, now that it has run."""
    if not turn.access.live:
        return []
    name = turn.tool.name
    # Not taken as the tool's work: a person's edit would then pass for one that it had seen.
    watched = turn.inputs if turn.tool.effect == "none" else turn.only_read
    found = [
        f"{path} changed while {name} ran, which was only to read it"
        for path in _changed_on_disk(turn, sorted(watched))
    ]
    return found + [
        f"{turn.shown_stored(stored)}, which {name} reads, matches no file"
        for stored in sorted(turn.only_read)
        if stored.endswith("/") and turn.inputs[stored].sha256 is None
    ]


def _changed_on_disk(turn: Workspace, stored: Iterable[str]) -> list[str]:
    return [
        turn.shown_stored(path)
        for path in stored
        if freshness.present_hash(turn.project, path) != turn.inputs[path].left
    ]


def _copied(turn: Workspace) -> list[Input]:
    """In a replay, the files of `reads` are copied too. Their patterns name no real folder."""
    return [
        file
        for file in turn.inputs.values()
        if file.path not in turn.only_read or not (turn.access.live or file.is_folder)
    ]


def mirror(scratch: Path, path: Path) -> Path:
    """Where the copy of `path` lies. On Windows, each drive has a folder of its own."""
    return scratch / path.drive.encode().hex() / path.relative_to(path.anchor)


def _original(scratch: Path, copy: Path) -> Path:
    parts = copy.relative_to(scratch).parts
    if os.name == "nt":
        return Path(bytes.fromhex(parts[0]).decode() + os.sep, *parts[1:])
    return Path(os.sep, *parts)


def lay_out(turn: Workspace, scratch: Path) -> None:
    mirror(scratch, turn.folder).mkdir(parents=True, exist_ok=True)
    for file in _copied(turn):
        real = turn.project.located(file.path)
        copy, content = mirror(scratch, real), turn.content(file.sha256)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            continue
        if file.is_folder:
            for name in ("./", *disk.names_in(content)):
                if name.endswith("/"):
                    (copy / name).mkdir(parents=True, exist_ok=True)
        else:
            copy.write_bytes(content)
            if real.is_file():
                copy.chmod(stat.S_IMODE(real.stat().st_mode))


def collect(turn: Workspace, scratch: Path) -> list[str]:
    """Take over what the tool wrote in `scratch`. Returns what could not be taken over."""
    found: dict[Path, Path | None] = {
        turn.project.located(file.path): None for file in _copied(turn) if not file.is_folder
    }
    for parent, _, names in os.walk(scratch):
        for name in names:
            copy = Path(parent, name)
            found[_original(scratch, copy)] = copy
    changes: dict[Path, bytes | None] = {}
    errors: dict[Path, OSError] = {}
    for real, written in found.items():
        stored = turn.project.stored(real)
        try:
            content = disk.read(written) if written else None
        except OSError as error:
            errors[real] = error
            continue
        if stored not in turn.inputs:
            turn.leave(stored, None)
        if content != turn.content(turn.inputs[stored].left):
            changes[real] = content
    errors |= turn.write(changes)
    for stored in [file.path for file in _copied(turn) if file.is_folder]:
        turn.leave(stored, disk.listing(mirror(scratch, turn.project.located(stored))))
    return [f"{turn.shown(path)}: not written, {error.strerror}" for path, error in errors.items()]


def observe(turn: Workspace) -> list[str]:
    """Record how a tool that ran in place left its files. Returns what could not be recorded."""
    problems = []
    for stored, before in list(turn.inputs.items()):
        path, was_folder = turn.project.located(stored), stored.endswith("/")
        if stored in turn.only_read:
            continue
        try:
            if not path.is_dir():
                if was_folder:
                    turn.leave(stored, None)
                if not was_folder or path.exists():
                    turn.leave(turn.project.stored(path), disk.read(path))
                continue
            names = disk.listing(path) or b""
            if before.sha256 is None:
                del turn.inputs[stored]
            elif not was_folder:
                turn.leave(stored, None)
            turn.leave(stored.rstrip("/") + "/", names)
            for name in disk.names_in(names):
                inner = turn.project.stored(path / name)
                if not name.endswith("/") and inner not in turn.inputs:
                    turn.leave(inner, disk.read(path / name))
        except OSError as error:
            problems.append(f"{turn.shown(path)}: not recorded as left, {error.strerror}")
    return problems


def changes(turn: Workspace) -> dict[str, str]:
    """How each file differs from what the turn found, by its shown path."""
    found = {}
    for file in turn.inputs.values():
        if file.is_edited and not file.is_folder:
            how = "created" if file.sha256 is None else "modified" if file.left else "deleted"
            found[turn.shown_stored(file.path)] = how
    return found


def change_facts(turn: Workspace) -> list[str]:
    """`changes`, for a contract's `changed`."""
    return [f"{path}: {how}" for path, how in changes(turn).items()]
