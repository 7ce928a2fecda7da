"""Runs an agent's file, and imports afresh the project's own modules that it uses."""

import importlib
import sys
import types
from collections.abc import Iterable
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from segue.runtime.tool import modules

_PACKAGE = "segue_agents"
_placed: set[str] = set()
"""The folders that this module put on `sys.path`."""
_roots: dict[Path, Path] = {}
"""The project of each file that was offered for import. One process may serve several."""


class _Shadowed(MetaPathFinder):
    """Finds `agents.NAME` in the project when an installed package (OpenAI's) is `agents`."""

    folder: Path | None = None

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if self.folder and name.rpartition(".")[0] == self.folder.name:
            return PathFinder.find_spec(name, [str(self.folder)])
        return None


_SHADOWED = _Shadowed()


def sources_of(path: Path, source: bytes, root: Path, strict: bool = True) -> dict[Path, bytes]:
    """An agent's file, and the modules that it imports from beside it or from the root."""
    return modules.with_imports({path: source}, lambda name: (path.parent, root), strict)


def run(path: Path, sources: dict[Path, bytes], root: Path) -> types.ModuleType:
    """Run the very bytes that were hashed, with what they import read anew."""
    # Appended, so that an installed package is never shadowed by the project's folders.
    sys.path[:] = [folder for folder in sys.path if folder not in _placed]
    _placed.clear()
    _placed.update({str(path.parent), str(root)} - set(sys.path))
    sys.path += [folder for folder in (str(path.parent), str(root)) if folder in _placed]
    _SHADOWED.folder = path.parent
    if _SHADOWED not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder) + 1, _SHADOWED)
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
