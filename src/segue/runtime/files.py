"""Files as a turn sees them: read within limits, fingerprinted, and replaced atomically."""

import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from segue.ledger.records import digest

SIZE_LIMIT = 50 * 2**20
FOLDER_LIMIT = 10_000


def read(path: Path) -> bytes | None:
    """A file's bytes; None if there is no such file."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if status.st_size > SIZE_LIMIT:
        raise OSError(errno.EFBIG, "it is over the limit of 50 MB; split it, or leave it out")
    return path.read_bytes()


def listing(folder: Path) -> bytes | None:
    """Every name under `folder`, NUL-separated, a folder's with a final slash."""
    if not folder.is_dir():
        return None
    names: list[str] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".git", ".segue")]
        base = Path(parent).relative_to(folder)
        names += [f"{(base / name).as_posix()}/" for name in folders]
        names += [(base / name).as_posix() for name in files]
        if len(names) > FOLDER_LIMIT:
            raise OSError(errno.EFBIG, "it holds over 10,000 files; name a smaller folder")
    return as_listing(names)


def as_listing(names: Iterable[str]) -> bytes:
    return b"\0".join(map(os.fsencode, sorted(names)))


def names_in(content: bytes) -> list[str]:
    """The names of a `listing`."""
    return [os.fsdecode(name) for name in content.split(b"\0") if name]


def fingerprint(path: Path, is_folder: bool = False) -> str | None:
    """The hash of what is at `path` now; None if nothing is."""
    try:
        if is_folder:
            return None if (names := listing(path)) is None else digest(names)
        if not path.is_file():
            return "not a file" if path.exists() else None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def check_writable(path: Path) -> None:
    # A rename would replace a read-only file without complaint, and so would root.
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "it is read-only; make it writable, or leave it out")


def temporary(path: Path, turn: str) -> Path:
    """Where `turn` stages a file's new bytes. Recovery finds it by this name after a crash."""
    return path.resolve().with_name(f".segue-{turn}.tmp")


def replace(path: Path, content: bytes | None, expected: str | None, turn: str) -> None:
    """Make `content` the file's bytes (None deletes it), if its hash is still `expected`.

    The file is wholly old or wholly new at every moment. A symlink stays, and its target changes.
    """
    target, staged = path.resolve(), temporary(path, turn)
    check_writable(target)
    try:
        if content is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            with staged.open("xb") as file:
                if expected:
                    _copy_permissions(target, staged)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        if fingerprint(target) != expected:
            raise OSError(errno.EBUSY, "it changed meanwhile; run the command again")
        if content is None:
            target.unlink(missing_ok=True)
        else:
            staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)


def _copy_permissions(source: Path, target: Path) -> None:
    if hasattr(os, "chown"):
        status = source.stat()
        with suppress(PermissionError):
            os.chown(target, status.st_uid, status.st_gid)
    shutil.copymode(source, target)
