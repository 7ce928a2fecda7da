"""A checker's command: where it is installed, what its result rests on, and running it."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from segue.checkers import secrets
from segue.checkers.settings import CheckSettings
from segue.checks.checker import CheckerError
from segue.ledger.records import digest
from segue.runtime.system import disk, processes

T = TypeVar("T")

_INSTALLED_IN = ("node_modules/.bin", ".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts")
_SHARED_CONFIG = {".editorconfig", "package.json", "pyproject.toml", "setup.cfg"}
_LOCK_FILES = {"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock"}
_LAUNCHERS = re.compile(r"python[\d.]*|node|npx|pnpm|yarn|uvx?|pipx|(?:ba)?sh|run|exec|-.*")
_LONGEST_COMMAND = 7000 if sys.platform == "win32" else 100_000
_LARGEST_HASHED = 2**20

Done = subprocess.CompletedProcess[bytes]


@dataclass(frozen=True)
class Program:
    """The command of the checker `name`, in the project at `root`."""

    name: str
    settings: CheckSettings
    root: Path
    _config: dict[Path, list[Path]] = field(default_factory=dict)

    @property
    def command(self) -> list[str]:
        return self.settings.command or [self.name]

    def locate(self, word: str) -> Path | None:
        """The project's own copy of a program comes first, since its version is the one meant."""
        if "/" in word or os.sep in word:
            return path if (path := self.root / word).is_file() else None
        own = (folder / each for folder in self.folders_above(self.root) for each in _INSTALLED_IN)
        search = [*map(str, own), *os.get_exec_path(), str(Path(sys.executable).parent)]
        found = shutil.which(word, path=os.pathsep.join(search))
        return Path(found).absolute() if found else None

    def folders_above(self, folder: Path) -> Iterator[Path]:
        """`folder` and its parents, up to the repository's root or else the project's."""
        top = next((it for it in (self.root, *self.root.parents) if (it / ".git").exists()), None)
        for each in (folder, *folder.parents):
            yield each
            if each == (top or self.root):
                return

    @cached_property
    def _tool(self) -> str:
        """The name of the program behind a launcher: `prettier`, in `npx prettier`."""
        names = (Path(word).stem for word in self.command)
        return next((name for name in names if not _LAUNCHERS.fullmatch(name)), self.name)

    def configures(self, name: str) -> bool:
        """Whether a file of this name may hold the program's configuration."""
        own = rf"\.?{re.escape(self._tool)}(?:rc|ignore|\.config|\.toml|\.ya?ml|\.json|\.ini|$)"
        return name in _SHARED_CONFIG or bool(re.match(own, name))

    def config_in(self, folder: Path) -> list[Path]:
        if folder not in self._config:
            found = (each for each in folder.glob("*") if self.configures(each.name))
            self._config[folder] = sorted(filter(Path.is_file, found))
        return self._config[folder]

    def code(self) -> str:
        """A hash of the settings, the installed program, and the configuration at the root.

        Nothing is run for it: whether a turn is stale is asked where no command may run.
        """
        paths = [self.locate(word) for word in (self.command[0], self._tool)]
        paths += [self.root / "node_modules" / self._tool / "package.json"]
        paths += [*self._named_files().values(), *(self.root / it for it in self.settings.config)]
        for folder in self.folders_above(self.root):
            paths += [*self.config_in(folder), *(folder / name for name in sorted(_LOCK_FILES))]
        return digest(msgspec.json.encode([self.settings, *map(_version, filter(None, paths))]))

    def _named_files(self) -> dict[str, Path]:
        """The project's files among the command's arguments, such as a script."""
        named = {word: self.root / word for word in self.command[1:]}
        return {word: path for word, path in named.items() if os.path.isfile(path)}  # noqa: PTH113

    def run(self, arguments: Sequence[str], folder: Path, input: bytes | None = None) -> Done:
        """Run the command's program with these arguments, in `folder`."""
        if (program := self.locate(self.command[0])) is None:
            raise CheckerError(
                f"{self.command[0]} is not installed. Install it, or correct [checks.{self.name}] "
                "in the settings"
            )
        return self.start([str(program), *arguments], folder, input)

    def start(self, command: Sequence[str], folder: Path, input: bytes | None = None) -> Done:
        limit = self.settings.timeout
        try:
            return processes.run(command, timeout=limit, cwd=folder, input=input)
        except subprocess.TimeoutExpired:
            raise CheckerError(
                f"it timed out after {limit:g} seconds. If it needs longer, raise `timeout` under "
                f"[checks.{self.name}] in the settings"
            ) from None
        except OSError as error:
            raise CheckerError(f"{command[0]} cannot be started: {error.strerror}") from None

    def invocations(self, names: Sequence[str]) -> Iterator[tuple[Sequence[str], list[str]]]:
        """Each run that covers these files: its files, and its arguments."""
        words, named = self.command[1:], self._named_files()
        singly = any("{file}" in word for word in words)
        for batch in ([name] for name in names) if singly else batches(names):
            arguments = []
            for word in words:
                whole = str(named.get(word, word))
                arguments += batch if word == "{files}" else [whole.replace("{file}", batch[0])]
            yield batch, arguments

    def decoded(self, printed: bytes, kind: type[T], what: str) -> T:
        try:
            return msgspec.json.decode(printed.decode("utf-8-sig", "replace"), type=kind)
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"no {what} ({secrets.scrubbed(str(error))})"
            raise CheckerError(f"it printed {problem if printed.strip() else 'nothing'}") from None

    def failed(self, done: Done, lead: str = "it") -> CheckerError:
        """Standard output is left out: from a scanner, it holds the secrets."""
        said = " ".join(done.stderr.decode(errors="replace").split())
        said = secrets.scrubbed(said if len(said) < 500 else f"{said[:300]} … {said[-200:]}")
        code = done.returncode
        ended = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
        return CheckerError(f"{lead} {ended}" + (f": {said}" if said else ""))


def batches(names: Sequence[str]) -> Iterator[list[str]]:
    """As many at a time as fit on a command line."""
    batch, size = list[str](), 0
    for name in names:
        if batch and size + len(name) > _LONGEST_COMMAND:
            yield batch
            batch, size = [], 0
        batch.append(name)
        size += len(name) + 3
    if batch:
        yield batch


def _version(path: Path) -> str | None:
    """A large program counts by its size and time, since it is too slow to read on each check."""
    try:
        status = path.stat()
    except OSError:
        return None
    if status.st_size > _LARGEST_HASHED:
        return f"{status.st_size}:{status.st_mtime_ns}"
    return disk.fingerprint(path)
