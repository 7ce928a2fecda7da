"""The code outside a repository that its manifests name, such as a crate at `../lib`."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

_MANIFEST = re.compile(
    r"(Cargo|pyproject|\.?ruff)\.toml|go\.(mod|work)|(ts|pyright)config.*\.json|(mypy|pytest)\.ini"
)
_NAMED = r"""(?m)(?:[pP]aths?|extends?|=>|use|^)[\s"'=:\[(]{1,9}(\.\./[^\s"',:]+)"""
"""As a source. A folder for output, such as tsc's `outDir`, must not be written to."""
_UNREAD = re.compile(r"\..*|target|node_modules|__pycache__|venv")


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


def has_changed(path: Path, since: float) -> bool:
    """Or has lost a file, which leaves a newer folder."""
    paths = [] if path.is_dir() else [path]
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not _UNREAD.fullmatch(name)]
        paths += (Path(folder, name) for name in (*inner, *names))
    return any(own.lstat().st_ctime > since for own in paths)


def beside(top: Path, path: Path) -> Path:
    """Its outermost folder that is not around `top`. That may hold its workspace's manifest."""
    return next(own for own in (path, *path.parents) if top.is_relative_to(own.parent))
