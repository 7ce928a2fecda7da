"""Which files a check covers. The hook asks here too, so that it touches no other file."""

import os
import stat
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from segue import prose
from segue.checks import patterns
from segue.checks.finding import Source
from segue.checks.kept import FOLDER
from segue.checks.listing import names_under
from segue.checks.origin import Origins
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import STATE, Project
from segue.runtime.system.paths import leads_into, relative

_NOT_CONTENT = (".git", ".hg", ".svn", STATE, FOLDER)
_UNLISTED = "-"
"""In place of a rule, for a folder that is not worth a finding."""
_PACKAGES = ("node_modules", "site-packages")


def format_named(name: str) -> str:
    if format := prose.format_named(name):
        return format
    raise SegueError(f"There is no format {name!r}.", f"Use one of: {', '.join(prose.FORMATS)}.")


class Chooser:
    """`exclude` has the settings' patterns, and `format` is the one that `--as` names."""

    def __init__(
        self, project: Project, exclude: Sequence[str] = (), format: str | None = None
    ) -> None:
        self._project, self._format = project, format
        self._exclude = patterns.parse(
            line.removeprefix(".") if line.startswith("./") else line for line in exclude
        )
        self._origins = Origins(project.root)

    def choose(self, turn: Workspace, paths: Sequence[Path]) -> Iterator[tuple[Path, Source, str]]:
        """Each file under these absolute paths, once, with the rule that skips it if one does."""
        seen = set()
        for named in paths:
            key = f"walk:{self._project.stored(named)}"
            walked = turn.observe(key, lambda: self.walk(named))  # noqa: B023
            top = os.path.realpath(named)
            for name, rule in [("", "")] if walked is None else walked:
                path = named / name
                real = os.path.normpath(f"{top}/{name}")  # A walk follows no link.
                if real not in seen:
                    seen.add(real)
                    if not name and not rule and self.excludes(path):
                        rule = "excluded"
                    yield path, self.source(path, turn.shown(path), by_name=not name), rule

    def reaches(self, file: Path, folder: Path) -> bool:
        """Whether a check of `folder` would come to `file`, and not skip it."""
        name = relative(file, folder)
        return self.walk(folder, only=name) == [(name, "")]

    def source(self, path: Path, shown: str, by_name: bool = False) -> Source:
        """What a file's path says about it. One that is named, with its format, is always read."""
        format, origin = prose.format_of(path), self._origins.of(path)
        if by_name and self._format:
            format, origin = self._format, "own"
        elif not path.name.startswith("."):
            format = format or self._format
        # Outside the project, folders far above the file say nothing about its language.
        inside = Path(relative(path, self._project.root))
        language = prose.language_of(Path(*path.parts[-4:]) if inside.is_absolute() else inside)
        stored = self._project.stored(path)
        return Source(shown, format or "", stored, language=language, origin=origin)

    def excludes(self, path: Path, is_folder: bool = False) -> bool:
        """Whether the settings exclude a path, or a folder above it."""
        name = relative(path, self._project.root).lstrip("/")
        return bool(self._exclude) and patterns.covers(self._exclude, name, is_folder)

    def walk(self, folder: Path, only: str = "") -> list[tuple[str, str]] | None:
        """The files under a folder, each with a rule if it is skipped. None if it is no folder."""
        if not folder.is_dir():
            return None

        @cache
        def skipped(name: str) -> tuple[str, str] | None:
            """The outermost folder on the way to this one that is not entered, and why."""
            above = name.rpartition("/")[0]
            rule = skipped(above) if above else None
            return rule or ((name, why) if (why := self._bars(folder / name, folder)) else None)

        found, prefix, real = set(), f"{folder}/", folder.resolve()
        for name in names_under(folder, self._project.root, lambda name: not skipped(name), only):
            above, _, last = name.rpartition("/")
            if above and (outer := skipped(above)):
                found.add(outer)
                continue
            try:
                mode = os.lstat(prefix + name).st_mode
            except FileNotFoundError:
                continue  # It is tracked, and deleted.
            except OSError:
                mode = stat.S_IFREG  # Reading it will say what is wrong.
            if stat.S_ISDIR(mode):
                is_open = os.access(prefix + name, os.R_OK)  # Then it is a submodule, not fetched.
                found.add(skipped(name) or (name, "checkout" if is_open else "closed"))
            elif stat.S_ISLNK(mode) and not leads_into(folder / name, real):
                found.add((name, "symlink"))
            elif stat.S_ISREG(mode) and last not in _NOT_CONTENT:
                found.add(
                    (name, "excluded" if self._exclude and self.excludes(folder / name) else "")
                )
        return sorted(_storable(name, rule) for name, rule in found if rule != _UNLISTED)

    def links(self) -> dict[Path, Path]:
        """The project's links, each with the path to which it leads."""
        root = self._project.root
        names = names_under(root, root, lambda name: not self._bars(root / name, root), "")
        links = filter(os.path.islink, (f"{root}/{name}" for name in names))
        return {Path(link): Path(os.path.realpath(link)) for link in links}

    def _bars(self, path: Path, named: Path) -> str:
        """The rule by which a folder inside the `named` one is not entered, if any."""
        if path.name in _NOT_CONTENT or path == self._project.home:
            return _UNLISTED
        whole = str(path)
        if os.path.islink(whole):  # noqa: PTH114
            return "symlink"
        installed = path.name in _PACKAGES and path.name not in named.parts
        if installed or os.path.lexists(f"{whole}/pyvenv.cfg"):
            return "dependency"
        if self.excludes(path, is_folder=True):
            return "excluded"
        return "checkout" if os.path.lexists(f"{whole}/.git") else ""


def _storable(name: str, rule: str) -> tuple[str, str]:
    """The ledger holds only UTF-8, so a file with any other name can only be reported."""
    if name.isascii() or name == name.encode(errors="replace").decode():
        return name, rule
    return os.fsencode(name).decode(errors="backslashreplace"), rule or "bad-name"
