"""Files that change on disk before their turn knows what it will leave in them.

That happens when a program must read a text from the disk, and when a program may write. The bytes
to go back to are first saved in the state folder, where recovery finds them after a crash. They do
not go into the ledger, since a scanner may yet find a secret in them.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import msgspec

from segue.contract import SegueError
from segue.ledger.records import digest
from segue.runtime.project import Project
from segue.runtime.system import disk

ORIGINALS, DISPLACED = "originals", "displaced"
"""Folders of the state folder. Each has one folder for a turn."""

_PATIENCE = 1800
"""Seconds to wait for another turn that changes files in place."""
_COARSEST_CLOCK = 2 * 10**9
"""Nanoseconds. A file this new may be written again with no change to its times."""

_Stamp = tuple[int, int, int, int] | None


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def saved_originals(project: Project, turn: str) -> Iterator[tuple[str, bytes]]:
    """The stored path and bytes of each file that a turn saved. A later one replaces an earlier."""
    for index in sorted((project.home / ORIGINALS / turn).glob("*.index")):
        with index.with_suffix(".bytes").open("rb") as file:
            for stored, size in msgspec.json.decode(index.read_bytes()):
                yield stored, file.read(size)


def discard(project: Project, kind: str, turn: str) -> None:
    """Remove a turn's `ORIGINALS` or `DISPLACED` bytes."""
    with suppress(OSError):
        for file in (folder := project.home / kind / turn).iterdir():
            file.unlink()
        folder.rmdir()


def _moved_out(copy: Path) -> Path:
    import shutil  # These two take 5 ms, and every turn imports this module.
    import tempfile

    return Path(shutil.move(copy, tempfile.mkdtemp(prefix="segue-")))


class InPlace:
    """`announce` commits the turn's intent. One turn at a time changes a project's files so."""

    def __init__(self, project: Project, turn: str, announce: Callable[[], None]) -> None:
        self._project, self._turn, self._announce = project, turn, announce
        self._open = ExitStack()
        self._archives = 0
        self._saved: dict[Path, tuple[Path, int, int]] = {}
        self._stamps: dict[Path, _Stamp] = {}
        self._too_new: set[Path] = set()
        self._displaced: list[tuple[Path, str, Path]] = []
        self._written: set[tuple[Path, str]] = set()
        self.is_begun = False
        self.now: dict[Path, bytes | None] = {}
        """What each file holds that this turn, or one of its programs, has changed."""

    def original(self, path: Path) -> bytes | None:
        if path not in self._saved:
            return None
        archive, start, size = self._saved[path]
        with archive.open("rb") as file:
            file.seek(start)
            return file.read(size)

    def save(self, paths: Iterable[Path]) -> None:
        """Save the bytes of those files that are not saved as they stand."""
        self._begin()
        stamps = {path: _stamp(path) for path in paths if path not in self.now}
        new = [path for path in stamps if stamps[path] and stamps[path] != self._stamps.get(path)]
        if not new:
            return
        self._archives += 1
        archive = self._project.home / ORIGINALS / self._turn / f"{self._archives:06}.bytes"
        archive.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        index, places, recent = [], {}, time.time_ns() - _COARSEST_CLOCK
        with archive.open("wb") as file:
            for path in new:
                start, size = file.tell(), file.write(path.read_bytes())
                places[path] = archive, start, size
                index.append((self._project.stored(path), size))
            file.flush()
            os.fsync(file.fileno())
        self._too_new |= {path for path in new if (stamps[path] or (0,))[-1] > recent}
        # The index comes last, and whole, so that it never names bytes that are not there.
        disk.replace(archive.with_suffix(".index"), msgspec.json.encode(index), None, self._turn)
        self._saved |= places
        self._stamps |= {path: stamps[path] for path in new}

    def _begin(self) -> None:
        if self.is_begun:
            return
        # The system frees SQLite's lock when its process dies, on every platform.
        lock = sqlite3.connect(self._project.home / "in-place.lock", _PATIENCE)
        try:
            self._open.enter_context(closing(lock)).execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            cause = "Another check has been changing this project's files for half an hour."
            raise SegueError(cause, "Let it end, or stop it. Then try again.") from None
        self._announce()
        self.is_begun = True

    def put(self, path: Path, content: bytes | None, recorded: str | None = None) -> None:
        """Write a file. If the turn has not changed it yet, its hash must still be `recorded`."""
        if path in self.now and self.now[path] == content:
            return
        self.save([path])
        disk.replace(path, content, self.hash_of(path, recorded), self._turn)
        self.now[path] = content
        if content is not None:
            self._written.add((path, digest(content)))

    def hash_of(self, path: Path, otherwise: str | None) -> str | None:
        if path not in self.now:
            return otherwise
        return None if (content := self.now[path]) is None else digest(content)

    def changes(self, paths: Collection[Path]) -> dict[Path, bytes | None]:
        """After a program has run: the earlier bytes of each saved or new file that it changed."""
        found = {}
        for path in paths:
            is_certain = path in self._saved and path not in self._too_new and path not in self.now
            if is_certain and _stamp(path) == self._stamps[path]:
                continue
            before = self.now[path] if path in self.now else self.original(path)
            if (after := disk.read(path)) != before:
                found[path], self.now[path] = before, after
        return found

    def put_back(self, path: Path, content: bytes | None) -> None:
        """`put`, over bytes that may be an editor's, and so are kept."""
        if (displaced := self.now[path]) is not None:
            folder = self._project.home / DISPLACED / self._turn
            # Under its own extension, the project's linters would find it.
            copy = folder / f"{len(self._displaced) + 1}-{path.name[-100:]}.saved"
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            copy.write_bytes(displaced)
            self._displaced.append((path, digest(displaced), copy))
        self.put(path, content)

    def displaced(self, is_secret: Callable[[Path], bool]) -> dict[Path, list[Path]]:
        """The copies worth keeping, by their file. One with a secret leaves the state folder."""
        kept: dict[Path, list[Path]] = {}
        seen = set(self._written)
        for path, hash, copy in self._displaced:
            if (path, hash) in seen:
                copy.unlink()
                continue
            seen.add((path, hash))
            if is_secret(path):
                copy = _moved_out(copy)
            kept.setdefault(path, []).append(copy)
        self._displaced.clear()
        with suppress(OSError):  # Unless it is empty.
            (self._project.home / DISPLACED / self._turn).rmdir()
        return kept

    def close(self, is_recorded: bool = False) -> None:
        self._open.close()
        if is_recorded:
            discard(self._project, ORIGINALS, self._turn)
