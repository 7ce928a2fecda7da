"""A project's installed packages as they were at a prompt, kept as hard links.

An installer replaces a file and does not write into it, so a link keeps the earlier content. The
copies lie outside the project, where no command that walks it finds them.
"""

import os
import shutil
import time
from collections.abc import Mapping, Set
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from segue.checks.repository import KEPT_FOR
from segue.ledger.records import digest

_MOST_SECONDS = 20
_CODE = ".py", ".pyi", ".js", ".cjs", ".mjs", ".ts", ".so", ".node"
_CACHES = shutil.ignore_patterns("__pycache__", ".cache", ".vite")

Packages = Mapping[Path, Set[str]]
"""By the folder of their environment."""


class Copies(NamedTuple):
    """Of these `environments`, each at its own path below `root`, so that their links hold."""

    root: Path = Path()
    environments: frozenset[Path] = frozenset()
    has_replaced: bool = False
    """Whether any of them has been replaced. If not, others were only added."""

    def of(self, path: Path) -> Path:
        """The path itself, if it is in none of them."""
        is_copied = any(map(path.is_relative_to, self.environments))
        return below(self.root, path) if is_copied else path

    def with_real_paths(self, text: str) -> str:
        return text.replace(str(self.root), "") if self.environments else text


class _GivenUp(Exception):
    """No `OSError`, past which `copytree` would go on."""


def below(root: Path, path: Path) -> Path:
    return root.joinpath(*path.parts[1:])


def root_for(top: Path, packages: Packages) -> Path:
    """Any other set of packages has another."""
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser(), "segue")
    listed = sorted((str(folder), sorted(own)) for folder, own in packages.items())
    names = (digest(ascii(part).encode())[:16] for part in (str(top), listed))
    return Path(os.environ.get("SEGUE_CACHE_DIR") or shared, "packages", *names).resolve()


def keep(top: Path, packages: Packages) -> None:
    """One that cannot be linked in time, or lies on another disk, is left out until it changes."""
    if os.name != "posix" or not any(packages.values()):
        return
    root = root_for(top, packages)
    with suppress(OSError):
        if not root.exists():
            shutil.rmtree(root.parent, ignore_errors=True)
            (draft := root.with_name(os.urandom(8).hex())).mkdir(parents=True, mode=0o700)
            deadline = time.monotonic() + _MOST_SECONDS
            for folder in packages:
                if not folder.is_symlink():
                    _link(folder, below(draft, folder), deadline)
            draft.rename(root)
        root.parent.touch()
        for other in root.parent.parent.iterdir():
            if other.stat().st_mtime < time.time() - KEPT_FOR:
                shutil.rmtree(other, ignore_errors=True)


@lru_cache(maxsize=64)
def is_whole(copy: Path, since: float, today: frozenset[str]) -> bool:
    """Whether it is there, and no installer has written into its code. `today` keys the cache."""
    code = (
        Path(folder, name)
        for folder, _, names in os.walk(copy)
        for name in names
        if name.endswith(_CODE)
    )
    with suppress(OSError):
        return copy.is_dir() and not any(since < file.lstat().st_mtime for file in code)
    return False


def _link(folder: Path, copy: Path, deadline: float) -> None:
    def link(source: str, target: str) -> None:
        if time.monotonic() < deadline:
            with suppress(OSError):
                return os.link(source, target)
        raise _GivenUp

    try:
        shutil.copytree(folder, copy, symlinks=True, ignore=_CACHES, copy_function=link)
    except (_GivenUp, OSError):
        shutil.rmtree(copy, ignore_errors=True)
