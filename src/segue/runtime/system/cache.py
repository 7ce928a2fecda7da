"""A folder of values that can be worked out again. Whatever goes wrong with it only costs time.

Each value is sealed with its key, which is all that it was worked out from, and is not stored. So
the folder holds no text of a file, even of one in which a scanner finds a secret only later, and
an entry is of use only to someone who has that file already.
"""

import os
from contextlib import suppress
from hashlib import sha256, shake_256
from io import FileIO
from pathlib import Path

_LIMIT = 128 * 2**20
_BLOCK = 4096
"""What even the smallest entry takes on disk."""
_CHECKSUM = 32


class Cache:
    """Processes may share it without a lock: a half-written entry fails its checksum."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "cache"

    def get(self, key: bytes) -> bytes | None:
        name, secret = _name_and_secret(key)
        try:
            with FileIO(f"{self._folder}/{name}") as file:
                checksum, sealed = file.read(_CHECKSUM), file.readall()
        except OSError:
            return None
        value = _masked(sealed, secret + checksum)
        return value if sha256(secret + value).digest() == checksum else None

    def put(self, key: bytes, value: bytes) -> None:
        """Call `trim` after the last of these."""
        name, secret = _name_and_secret(key)
        checksum = sha256(secret + value).digest()
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            (self._folder / name).write_bytes(checksum + _masked(value, secret + checksum))

    def trim(self) -> None:
        """Remove the oldest entries that exceed the limit."""
        self._keep(_LIMIT)

    def clear(self) -> None:
        self._keep(0)

    def _keep(self, room: int) -> None:
        entries = []
        with suppress(OSError), os.scandir(self._folder) as found:
            # Through a link, the files of some other folder would be removed.
            for entry in () if self._folder.is_symlink() else found:
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    entries.append((status.st_mtime_ns, status.st_size, entry.name))
        for _, size, name in sorted(entries, reverse=True):
            room -= max(size, _BLOCK)
            if room < 0:
                with suppress(OSError):
                    (self._folder / name).unlink()


def _name_and_secret(key: bytes) -> tuple[str, bytes]:
    secret = sha256(key).digest()
    return sha256(secret).hexdigest()[:32], secret


def _masked(content: bytes, seed: bytes) -> bytes:
    """Its own inverse."""
    mask = shake_256(seed).digest(len(content))
    return (int.from_bytes(content) ^ int.from_bytes(mask)).to_bytes(len(content))
