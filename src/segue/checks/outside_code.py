"""The code outside a repository that its manifests name, such as a crate at `../lib`."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from segue.checks.package_copies import below
from segue.checks.repository import Repository
from segue.ledger.records import digest

_SAVED = "outside"
"""The folder, in Segue's own in the repository."""
_MANIFEST = re.compile(
    r"(Cargo|pyproject|\.?ruff)\.toml|go\.(mod|work)|(ts|pyright)config.*\.json|(mypy|pytest)\.ini"
)
_NAMED = r"""(?m)(?:[pP]aths?|extends?|=>|use|^)[\s"'=:\[(]{1,9}(\.\./[^\s"',:]+)"""
"""As a source. A folder for output, such as tsc's `outDir`, must not be written to."""
_UNREAD = re.compile(r"\..*|target|node_modules|__pycache__|venv")
_MOST_FILES, _MOST_BYTES = 2000, 20 * 2**20


def named_by(top: Path, files: Iterable[Path], version_of: Callable[[Path], Path]) -> set[Path]:
    """What these files of the repository name, and what the manifests there do."""
    found, due = set[Path](), [path for path in files if _MANIFEST.fullmatch(path.name)]
    while due:
        manifest = due.pop()
        with suppress(OSError, ValueError):
            own = version_of(manifest) if manifest.is_relative_to(top) else manifest
            for name in re.findall(_NAMED, own.read_text("utf-8", "replace")):
                path = Path(os.path.normpath(manifest.parent / name))
                is_apart = not (path.is_relative_to(top) or top.is_relative_to(path))
                if is_apart and path not in found and path.exists():
                    found.add(path)
                    inner = path.iterdir() if path.is_dir() else [path]
                    due += (file for file in inner if _MANIFEST.fullmatch(file.name))
    return found


def save(repository: Repository, earlier: Mapping[str, str]) -> dict[str, str]:
    """Copy each that is small. Returns the version of each, as the `earlier` call did."""
    top, names = repository.top, repository.names("ls-files", "-z")
    manifests = (top / name for name in names if _MANIFEST.fullmatch(name.rpartition("/")[2]))
    named = {path: _files_in(path) for path in named_by(top, manifests, Path)}
    versions = {str(path): _version(files) for path, files in named.items()}
    if versions != earlier:
        shutil.rmtree(repository.own / _SAVED, ignore_errors=True)
        for files in named.values():
            if len(files) <= _MOST_FILES and sum(size for size, _ in files.values()) <= _MOST_BYTES:
                for file in files:
                    copy_of(repository, file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(file, copy_of(repository, file))
    return versions


def changed_since(versions: Mapping[str, str]) -> set[Path]:
    return {Path(name) for name, was in versions.items() if _version(_files_in(Path(name))) != was}


def copy_of(repository: Repository, path: Path) -> Path:
    return below(repository.own / _SAVED, path)


def beside(top: Path, path: Path) -> Path:
    """Its outermost folder that is not around `top`. That may hold its workspace's manifest."""
    return next(own for own in (path, *path.parents) if top.is_relative_to(own.parent))


def _files_in(path: Path) -> dict[Path, tuple[int, int]]:
    """Each with its size and time."""
    paths = [path]
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not _UNREAD.fullmatch(name)]
        paths += (Path(folder, name) for name in names if not _UNREAD.fullmatch(name))
    found = {file: file.stat() for file in paths if os.access(file, os.R_OK) and file.is_file()}
    return {file: (stat.st_size, stat.st_mtime_ns) for file, stat in found.items()}


def _version(files: Mapping[Path, tuple[int, int]]) -> str:
    return digest(ascii(sorted(files.items())).encode())
