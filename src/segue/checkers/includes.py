"""Files that take in others by name, as a shell script does with `source`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from segue.checkers.configuration import text_of


def _names_in(pattern: str, path: Path) -> set[str]:
    lines = (found[0] for found in re.finditer(pattern, text_of(path)))
    return {_stem(name) for line in lines for name in re.findall(r"[\w.+@-]+|\*", line)}


def _stem(name: str) -> str:
    """An import may leave the extension out, or give another."""
    return name.rpartition(".")[0] or name


def _names_of(path: Path) -> set[str]:
    return {path.stem, _stem(path.parent.name if path.stem == "index" else path.stem)}


def included(pattern: str, paths: Sequence[Path], covered: Callable[[], list[Path]]) -> list[Path]:
    """The other files that these take in, directly or not."""
    found, new, others = list[Path](), paths, None
    while names := {name for path in new for name in _names_in(pattern, path)}:
        others = [path for path in covered() if path not in paths] if others is None else others
        new = [path for path in others if _names_of(path) & names and path not in found]
        found += new
    return found


def including(pattern: str, paths: Sequence[Path], covered: Sequence[Path]) -> list[Path]:
    """The files that take in one of these, directly or not."""
    rest = {path: names for path in covered if (names := _names_in(pattern, path))}
    found, new = list[Path](), paths
    while wanted := {name for path in new for name in _names_of(path)}:
        new = [path for path in rest if rest[path] & wanted and path not in found]
        found += new
    return found


def embedding(pattern: str, paths: Sequence[Path], covered: Sequence[Path]) -> list[Path]:
    """The files that may take in one of these with others, by a wildcard or a folder's name."""
    below: dict[Path, set[str]] = defaultdict(lambda: {"*"})
    for path in paths:
        for inner in (path, *path.parents):
            below[inner.parent].add(_stem(inner.name))
    return [
        path
        for path in covered
        if path.parent in below and below[path.parent] & _names_in(pattern, path)
    ]


def importing(pattern: str, paths: Sequence[Path], covered: Sequence[Path]) -> list[Path]:
    """The files that import a module which came or went with one of these files or folders.

    A Python package that came or went brings in its own files too.
    """
    gone = (above for path in paths for above in path.parents if not above.exists())
    packages = {path.parent for path in paths if path.stem == "__init__"}
    names = {name for path in (*paths, *gone, *packages) for name in _names_of(path)}

    def imports_one(path: Path) -> bool:
        lines = (found[0] for found in re.finditer(pattern, text_of(path)))
        return any(not names.isdisjoint(re.findall(r"[\w-]+", line)) for line in lines)

    return [path for path in covered if not packages.isdisjoint(path.parents) or imports_one(path)]
