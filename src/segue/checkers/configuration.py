"""Where a program is configured: the folder to run it in, and the files that it goes by."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from segue.checkers.presets import Preset

_SHARED = [".editorconfig", "package.json", "pyproject.toml", "setup.cfg"]
_LOCK_FILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock"]
_REFERENCE = re.compile(
    r"\b(?:extends?|import|require|from|words|dictionary|exclude.file|baseline\w*|plugins?|config)"
    r"""\b["' ]*[(=:]?[\s\[]*["']?([\w@./-]+)"""
)


def markers_of(program: str) -> dict[str, str]:
    """For a program with no preset: the files named after it, and its table in a shared one."""
    own = [f"{dot}{program}{end}" for dot in ("", ".") for end in ("rc", "rc.*", ".config.*")]
    own += [f"{dot}{program}.{end}" for dot in ("", ".") for end in ("toml", "y*ml", "json", "ini")]
    own += [f".*.{program}", f".{program}.cfg"]
    name = re.escape(program)
    return dict.fromkeys(own, "") | {
        f"{program}.y*ml": r"\A(?![\s\S]*^(jobs|stages|steps):)",  # A pipeline may have its name.
        "pyproject.toml": rf"\[tool\.{name}\b",
        **dict.fromkeys(("tox.ini", "setup.cfg"), rf"^\[(tool:)?{name}\]"),
        "package.json": rf'"{name}"\s*:\s*\{{',
    }


def text_of(path: Path, most: int = 2**20) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(most)
    except OSError:
        return ""


class Configuration:
    """That of one program, in the project at `root`."""

    def __init__(self, root: Path, preset: Preset) -> None:
        self._root, self._preset = root, preset
        self._names: dict[Path, list[str]] = {}
        self._marks: dict[Path, list[Path]] = {}
        self._files: dict[Path, list[Path]] = {}
        self._below: dict[Path, list[Path]] = {}

    @cached_property
    def _top(self) -> Path:
        above = (self._root, *self._root.parents)
        return next((folder for folder in above if (folder / ".git").exists()), self._root)

    def folders_above(self, folder: Path) -> Iterator[Path]:
        """`folder` and its parents, up to the repository's root or else the project's."""
        for above in (folder, *folder.parents):
            yield above
            if above == self._top:
                return

    def _matching(self, folder: Path, pattern: str) -> list[Path]:
        if folder not in self._names:
            try:
                self._names[folder] = sorted(os.listdir(folder))  # noqa: PTH208
            except OSError:
                self._names[folder] = []
        return [folder / name for name in self._names[folder] if fnmatchcase(name, pattern)]

    def marks_in(self, folder: Path) -> list[Path]:
        """The files that make `folder` one of the program's own."""
        if folder not in self._marks:
            self._marks[folder] = [
                path
                for pattern, holds in self._preset.config.items()
                for path in self._matching(folder, pattern)
                if not holds or re.search(holds, text_of(path), re.MULTILINE)
            ]
        return self._marks[folder]

    def marks_above(self, folder: Path) -> list[Path]:
        """Those of the nearest folder that has any, from `folder` up."""
        return next(filter(None, map(self.marks_in, self.folders_above(folder))), [])

    def folder_of(self, path: Path) -> Path | None:
        """The folder that configures the program for a file, if any does."""
        found = [folder for folder in self.folders_above(path.parent) if self.marks_in(folder)]
        return found[-1 if self._preset.outermost else 0] if found else None

    def text_in(self, folder: Path) -> str:
        """The names and texts of the configuration that holds in a folder, for `if_config`."""
        return "".join(f"{path.name}\n{text_of(path)}\n" for path in self.marks_above(folder))

    def files_in(self, folder: Path) -> list[Path]:
        """All that may configure it there, with the files that those extend."""
        if folder not in self._files:
            patterns = [*self._preset.config, *self._preset.more_config, *_SHARED]
            own = [path for pattern in patterns for path in self._matching(folder, pattern)]
            self._files[folder] = with_references(own)
        return self._files[folder]

    def is_own(self, path: Path, text: Callable[[Path], str] = text_of) -> bool:
        """Whether a file, which may be gone, configures this program in particular."""
        names = self._preset.config | dict.fromkeys(self._preset.more_config, "")
        return any(
            fnmatchcase(path.name, pattern)
            and (not path.exists() or re.search(holds, text(path), re.MULTILINE))
            for pattern, holds in names.items()
        )

    def at_the_root(self) -> Iterator[Path]:
        for folder in self.folders_above(self._root):
            yield from self.files_in(folder)
            yield from (folder / name for name in _LOCK_FILES)

    def below_the_root(self, path: Path) -> list[Path]:
        """What holds for one file besides."""
        if (own := path.parent) not in self._below:
            inside = (folder for folder in path.parents if self._root in folder.parents)
            self._below[own] = [file for folder in inside for file in self.files_in(folder)]
        return self._below[own]


def with_references(paths: Sequence[Path]) -> list[Path]:
    """Those that are files, and every file that they extend or import."""
    found = dict.fromkeys(filter(os.path.isfile, paths))
    pending = list(found)
    for path in pending:
        # What a package.json exports under `import` is the package's code.
        for name in _REFERENCE.findall("" if path.name == "package.json" else text_of(path)):
            other = Path(os.path.normpath(path.parent / name))
            if other not in found and os.path.isfile(other):  # noqa: PTH113
                found[other] = None
                pending.append(other)
    return list(found)
