"""Gives the paths and the declared names in a message as they were before a change."""

import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path

from segue.checks import moves, renames
from segue.checks.base import Base, text_on_disk
from segue.checks.decoding import is_binary
from segue.checks.file import File
from segue.runtime.system.paths import relative


class OldNames:
    def __init__(self, base: Base, root: Path) -> None:
        self._base, self._root = base, root

    def with_old_paths(self, text: str) -> str:
        return _with_names(self._moved, text)

    def before_splits(self, text: str) -> str:
        """With the file from which a new one has most of its lines, in place of the new one."""
        return _with_names(self._split, text)

    def renamers(self, file: File) -> list[Callable[[str], str]]:
        """The ways to give both paths and names, the most cautious first."""
        is_quick = self._base.is_quick
        names = self._names_in(file.path or Path(), file.text) if is_quick else self._names

        def renamed(own: Mapping[str, str], in_prose: bool, text: str) -> str:
            return renames.undone(own, in_prose, self.with_old_paths(text))

        # A name that was in use before may also stand for what it did then.
        fresh = {new: old.name for new, old in names.items() if not old.was_taken}
        every = {new: old.name for new, old in names.items()}
        ways = [fresh] if fresh == every else [fresh, every]
        return [partial(renamed, own, in_prose) for own in ways for in_prose in (False, True)]

    @cached_property
    def _moved(self) -> list[tuple[str, str]]:
        return [] if self._base.is_quick else self._named(self._base.changes)

    @cached_property
    def _split(self) -> list[tuple[str, str]]:
        return [] if self._base.is_quick else self._named(moves.splits(self._base))

    def _named(self, earlier: Mapping[Path, Path]) -> list[tuple[str, str]]:
        """Some programs name a file without its folder, and Python names it as a module."""
        moved = [(new, old) for new, old in earlier.items() if new != old]
        whole = [(relative(new, self._root), relative(old, self._root)) for new, old in moved]
        whole += (
            pair for new, old in moved if new.suffix == ".py" for pair in renames.modules(new, old)
        )
        return whole + [(new.name, old.name) for new, old in moved if new.name != old.name]

    @cached_property
    def _names(self) -> dict[str, renames.Renamed]:
        texts = (path for path in self._base.changes if path.is_file() and not is_binary(path))
        return dict(ChainMap(*(self._names_in(path, text_on_disk(path)) for path in texts)))

    def _names_in(self, path: Path, text: str) -> dict[str, renames.Renamed]:
        return renames.between(self._base.text(self._base.earlier(path)), text)


def _with_names(names: list[tuple[str, str]], text: str) -> str:
    for new, old in names if "." in text or "'" in text else ():
        if new in text:
            text = re.sub(rf"(?<![\w-]){re.escape(new)}", old.replace("\\", r"\\"), text)
    return text
