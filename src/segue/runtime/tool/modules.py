"""Finds the project's own modules that a Python file imports, without running any of them."""

import ast
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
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
    # Most of the cost is in looking at the disk, and most files import the same few modules.
    exists = cache(os.path.exists)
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
                for found in _files_of(name, str(folder), exists):
                    if (path := Path(found)) not in sources and path.is_file():
                        sources[path] = path.read_bytes()
                        pending.append(path)
    return sources


def code_hash(sources: dict[Path, bytes]) -> str:
    return digest("".join(map(digest, sources.values())).encode())


def _files_of(module: str, folder: str, exists: Callable[[str], bool]) -> Iterator[str]:
    for part in module.split("."):
        if exists(file := f"{folder}/{part}.py"):
            yield file
        if not exists(folder := f"{folder}/{part}"):
            return
        if exists(file := f"{folder}/__init__.py"):
            yield file


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """`ast.walk` without the expressions, which are most of a tree and hold no import."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, field, ()):
            yield inner
            yield from _statements(inner)


@lru_cache(maxsize=4096)
def _imports(source: bytes, filename: str) -> list[tuple[int, str]]:
    """The level and dotted name of each import that may be the project's own."""
    found = set()
    for node in _statements(ast.parse(source, filename)):
        if isinstance(node, ast.Import):
            found |= {(0, alias.name) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            found |= {(node.level, prefix + alias.name) for alias in node.names}
    ours = {"segue", *sys.stdlib_module_names}
    return sorted((level, name) for level, name in found if level or name.split(".")[0] not in ours)
