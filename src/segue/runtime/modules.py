"""Finds the project's own modules that a Python file imports, without running any of them."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from segue.ledger.records import digest


def with_imports(
    files: dict[Path, bytes], folders_of: Callable[[str], Iterable[Path]], strict: bool = True
) -> dict[Path, bytes]:
    """`files`, and the modules that they import, directly or not: an approval covers them all.

    `folders_of` gives the project's folders in which to look for a top-level name. With `strict`,
    a file that is not valid Python raises SyntaxError.
    """
    sources, pending = dict(files), list(files)
    while pending:
        file = pending.pop()
        try:
            imported = _imports(sources[file], str(file))
        except SyntaxError:
            if strict:
                raise
            continue
        for level, name in imported:
            top = name.partition(".")[0]
            for folder in file.parents[level - 1 : level] if level else folders_of(top):
                for found in _files_of(name, folder):
                    if found not in sources:
                        sources[found] = found.read_bytes()
                        pending.append(found)
    return sources


def code_hash(sources: dict[Path, bytes]) -> str:
    return digest("".join(map(digest, sources.values())).encode())


def _files_of(module: str, folder: Path) -> Iterator[Path]:
    for part in module.split("."):
        if (file := folder / f"{part}.py").is_file():
            yield file
        if not (folder := folder / part).is_dir():
            return
        if (file := folder / "__init__.py").is_file():
            yield file


@lru_cache(maxsize=4096)
def _imports(source: bytes, filename: str) -> list[tuple[int, str]]:
    """The level and dotted name of each import that may be the project's own."""
    found = set()
    for node in ast.walk(ast.parse(source, filename)):
        if isinstance(node, ast.Import):
            found |= {(0, alias.name) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            found |= {(node.level, prefix + alias.name) for alias in node.names}
    ours = {"segue", *sys.stdlib_module_names}
    return sorted(each for each in found if each[0] or each[1].partition(".")[0] not in ours)
