"""The code hash of a built-in tool whose work is spread over several modules."""

import os
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from io import FileIO
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
_SAMPLE = 2**16


@cache
def hash_of(*parts: str) -> str:
    """A hash of these files and folders of the package.

    Each file counts by its size and its first 64 kB: that is all of any module, and enough to
    tell one build of the data from another without reading megabytes at every start.
    """
    hash = sha256()
    for part in parts:
        whole = f"{_PACKAGE}/{part}"
        for path in [whole] if part.endswith(".py") else _files(whole):
            with FileIO(path) as file:
                hash.update(b"%d:" % os.fstat(file.fileno()).st_size)
                hash.update(file.read(_SAMPLE))
    return hash.hexdigest()


def _files(folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name != "__pycache__":
            yield from _files(entry.path) if entry.is_dir() else [entry.path]
