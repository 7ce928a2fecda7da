"""A scratch folder that looks like the project, with copies of the files to check.

A command sees there the very text that is being judged, which after a first pass of fixes or in a
replay is not the disk's, and whatever it does to that text harms nothing.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from segue.checkers.program import Program
from segue.checks.checker import File

_LARGEST_COPIED = 2**20
_OURS = (".segue", ".segue-decisions")


@dataclass(frozen=True)
class Scratch:
    """`folder` stands for the project's root. `files` has each copy, by its argument from there."""

    folder: Path
    root: Path
    files: dict[str, File]

    def name_of(self, reported: str) -> str | None:
        """Which of `files` a program means by this path, if any."""
        for base in (self.folder, self.root):
            with suppress(ValueError):  # On Windows, a path on another drive.
                if (name := _argument(self.folder / reported, base)) in self.files:
                    return name
        return None


def _argument(path: Path, folder: Path) -> str:
    name = os.path.relpath(path, folder).replace(os.sep, "/")
    return f"./{name}" if name.startswith(("-", "@")) else name


@contextmanager
def laid_out(program: Program, files: Sequence[File], *, writes: bool) -> Iterator[Scratch]:
    """For a program that only reads, the rest of the project is there through links.

    One that `writes` could edit the project through a link, so it gets copies, and fewer of them.
    """
    root = program.root
    paths = {file.path or root / "text": file for file in files}
    with tempfile.TemporaryDirectory(prefix="segue-") as made:
        scratch = Path(made).resolve()

        def mirror(path: Path) -> Path:
            return scratch / path.relative_to(path.anchor)

        folders = {parent for path in (*paths, root / "text") for parent in path.parents}
        for folder in sorted(folders):
            mirror(folder).mkdir(exist_ok=True)
        for path, file in paths.items():
            mirror(path).write_bytes(file.text.encode(errors="surrogateescape"))
        for folder in folders:
            for entry in _entries(folder):
                if (path := folder / entry.name) not in paths and path not in folders:
                    with suppress(OSError):  # It may be gone, or Windows may refuse a link.
                        _provide(program, entry, folder, mirror(path), writes)
        yield Scratch(mirror(root), root, {_argument(at, root): it for at, it in paths.items()})


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return [entry for entry in os.scandir(folder) if entry.name not in _OURS]
    except OSError:
        return []


def _provide(
    program: Program, entry: os.DirEntry[str], folder: Path, copy: Path, writes: bool
) -> None:
    is_needed = program.configures(entry.name) or (folder == program.root and writes)
    if is_needed and entry.is_file() and entry.stat().st_size <= _LARGEST_COPIED:
        shutil.copy(entry, copy)
    elif entry.name == "node_modules" or (not writes and folder.is_relative_to(program.root)):
        copy.symlink_to(entry.path, target_is_directory=entry.is_dir())
    elif entry.name == "__init__.py":
        copy.touch()
