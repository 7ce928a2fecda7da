"""Files as a turn sees them: read within limits, fingerprinted, and replaced atomically."""

import errno
import hashlib
import os
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from segue.ledger.records import digest

SIZE_LIMIT = 50 * 2**20
FOLDER_LIMIT = 10_000

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_ACL = "system.posix_acl_access"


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
        if not _put_in_place(staged, target, content, expected):
            raise OSError(errno.EBUSY, "it changed meanwhile; run the command again")
    finally:
        staged.unlink(missing_ok=True)


def _put_in_place(staged: Path, target: Path, content: bytes | None, expected: str | None) -> bool:
    """False, with the target as its editor left it, if it was saved since it was read."""
    before = _version(target)
    if fingerprint(target) != expected:
        return False
    if content is not None and expected and _exchange(staged, target):
        # `staged` is now the file that was replaced, so even a save at the last moment shows.
        if fingerprint(staged) == expected:
            return True
        _exchange(staged, target)
        if fingerprint(staged) != digest(content):
            staged.replace(target)  # A second save, over our bytes, is the newer one.
        return False
    if _version(target) != before:  # Hashing takes time, and a `stat` almost none.
        return False
    if content is None:
        target.unlink(missing_ok=True)
    else:
        staged.replace(target)
    return True


def _version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _exchange(one: Path, other: Path) -> bool:
    """Swap two files in one step. False where the system or the file system cannot."""
    swap = _renameat2()
    names = _AT_FDCWD, os.fsencode(one), _AT_FDCWD, os.fsencode(other)
    return swap is not None and swap(*names, _RENAME_EXCHANGE) == 0


@cache
def _renameat2() -> Callable[..., int] | None:
    if sys.platform != "linux":
        return None
    import ctypes

    return getattr(ctypes.CDLL(None), "renameat2", None)


def _copy_permissions(source: Path, target: Path) -> None:
    """The owner and group as far as this user may set them, the extended attributes, the mode."""
    if hasattr(os, "chown"):
        status = source.stat()
        for ids in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(PermissionError):
                os.chown(target, *ids)
    wanted = _attribute_names(source)
    if _ACL in _attribute_names(target) - wanted:
        os.removexattr(target, _ACL)  # A new file inherits its folder's default ACL.
    for name in wanted:
        try:
            os.setxattr(target, name, os.getxattr(source, name))
        except OSError:
            # Only a privileged user may set the system's own labels, such as SELinux's.
            if not name.startswith(("security.", "trusted.")):
                raise
    target.chmod(stat.S_IMODE(source.stat().st_mode))


def _attribute_names(path: Path) -> set[str]:
    try:
        return set(os.listxattr(path)) if hasattr(os, "listxattr") else set()
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return set()
