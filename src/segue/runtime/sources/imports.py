"""The project's own modules that an agent's file imports: found unrun, and imported afresh."""

import ast
import importlib
import sys
import types
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from segue.ledger.records import digest

_PACKAGE = "segue_agents"
_placed: set[str] = set()
"""The folders that this module put on `sys.path`."""
_roots: dict[Path, Path] = {}
"""The project of each file that was offered for import. One process may serve several."""


def sources_of(path: Path, source: bytes, root: Path) -> dict[Path, bytes]:
    """A file, and the project's own modules that it imports: an approval covers them all."""
    sources, pending = {path: source}, [path]
    while pending:
        file = pending.pop()
        for level, name in _imports(sources[file], str(file)):
            for folder in file.parents[level - 1 : level] if level else (path.parent, root):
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


@lru_cache(maxsize=1024)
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


def run(path: Path, sources: dict[Path, bytes], root: Path) -> types.ModuleType:
    """Run the very bytes that were hashed, with what they import read anew."""
    # Appended, so that an installed package is never shadowed by the project's folders.
    sys.path[:] = [each for each in sys.path if each not in _placed]
    _placed.clear()
    _placed.update({str(path.parent), str(root)} - set(sys.path))
    sys.path += [each for each in (str(path.parent), str(root)) if each in _placed]
    _forget([*sources, *(file for file, owner in _roots.items() if owner != root)])
    _roots.update(dict.fromkeys(sources, root))
    package = sys.modules.setdefault(_PACKAGE, types.ModuleType(_PACKAGE))
    package.__path__ = [str(path.parent)]
    module = types.ModuleType(f"{_PACKAGE}.{path.stem}")
    module.__file__, module.__package__ = str(path), _PACKAGE
    sys.modules[module.__name__] = module
    try:
        exec(compile(sources[path], str(path), "exec", dont_inherit=True), vars(module))
    except BaseException:
        sys.modules.pop(module.__name__, None)
        raise
    return module


def _forget(files: Iterable[Path]) -> None:
    names = set()
    for file in files:
        names.add(str(file))
        _roots.pop(file, None)
        # Cached bytecode is trusted by size and whole seconds, so a quick edit could go unseen.
        for cached in file.parent.glob(f"__pycache__/{file.stem}.*.pyc"):
            cached.unlink(missing_ok=True)
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in names:
            del sys.modules[name]
            # `from package import module` would still find it as the package's attribute.
            parent, _, child = name.rpartition(".")
            getattr(sys.modules.get(parent), "__dict__", {}).pop(child, None)
    importlib.invalidate_caches()
