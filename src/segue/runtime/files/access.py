"""Where a turn's files and notes come from: the `Disk` or, in a replay, the `Recording`."""

import errno
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from segue.ledger.records import Replay, digest
from segue.runtime.project import Project
from segue.runtime.system import disk, patterns
from segue.runtime.system.paths import leads_into

Hashes = Mapping[Path, str | None]


class Disk(Struct, frozen=True):
    """The project's files and the ledger's notes, as they are now."""

    project: Project
    live: ClassVar = True
    """Whether a turn sees the present. If not, it cannot go stale, and changes nothing unasked."""

    def read(self, path: Path, is_folder: bool) -> bytes | None:
        # A tool's own files, which no argument names, may lie anywhere in the project.
        if self.project.confined and not leads_into(path, self.project.root):
            cause = f"{self.project.shown(path)} leads outside the served folder"
            raise OSError(errno.EACCES, cause)
        return patterns.listing(path) if is_folder else disk.read(path)

    def is_folder(self, path: Path) -> bool:
        return path.is_dir()

    def is_missing(self, path: Path) -> bool:
        return not path.exists()

    def note(self, key: str) -> Any:
        return self.project.ledger.note(key)

    def fact(self, key: str, look: Callable[[], Any]) -> Any:
        return look()

    def obstacles(self, expected: Hashes) -> dict[Path, OSError]:
        """Why each file that cannot be replaced cannot."""
        errors = {}
        for path, hash in expected.items():
            try:
                disk.check_writable(path)
                if disk.fingerprint(path) != hash:
                    raise OSError(errno.EBUSY, "it changed meanwhile")
            except OSError as error:
                errors[path] = error
        return errors

    def write(
        self, contents: Mapping[Path, bytes | None], expected: Hashes, turn: str
    ) -> dict[Path, OSError]:
        """Replace each file whose hash is as expected, and return the errors of the others."""
        ledger, errors = self.project.ledger, {}
        with ledger.transaction():
            # Locks are taken in order, against deadlocks. Files share 256 of them, because a
            # PostgreSQL server has room for only so many.
            targets = (os.fsencode(self.project.stored(path.resolve())) for path in contents)
            for group in sorted({digest(target)[:2] for target in targets}):
                ledger.database.lock(f"files:{group}")
            for path, content in contents.items():
                try:
                    disk.replace(path, content, expected[path], turn)
                except OSError as error:
                    errors[path] = error
        return errors


class Recording(Struct, frozen=True):
    """The files and notes that an earlier turn saw. A file that it never read comes from `disk`."""

    disk: Disk
    recorded: Replay
    live: ClassVar = False

    def read(self, path: Path, is_folder: bool) -> bytes | None:
        project = self.disk.project
        if (stored := project.stored(path, is_folder)) not in self.recorded.files:
            return self.disk.read(path, is_folder)
        hash = self.recorded.files[stored]
        return None if hash is None else project.ledger.content(hash)

    def is_folder(self, path: Path) -> bool:
        stored, known = self.disk.project.stored(path), self.recorded.files
        return f"{stored}/" in known or (stored not in known and path.is_dir())

    def is_missing(self, path: Path) -> bool:
        """Only `read` can tell."""
        return False

    def note(self, key: str) -> Any:
        return self.recorded.notes.get(key)

    def fact(self, key: str, look: Callable[[], Any]) -> Any:
        return self.recorded.notes[key] if key in self.recorded.notes else look()

    def obstacles(self, expected: Hashes) -> dict[Path, OSError]:
        return {}

    def write(
        self, contents: Mapping[Path, bytes | None], expected: Hashes, turn: str
    ) -> dict[Path, OSError]:
        """The turn's record holds the new bytes, and a `pick` writes them."""
        return {}
