"""A checker's program: where it is installed, what its results rest on, and running it."""

import glob
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import msgspec

from segue.checkers import commands, configuration, secrets, variables
from segue.checkers.configuration import Configuration, with_references
from segue.checkers.excerpt import end_of
from segue.checkers.presets import Preset
from segue.checkers.settings import CheckSettings
from segue.checks import environments, side_by_side
from segue.checks.checker import CheckerError, NotInstalled, Overrun, TimedOut
from segue.ledger.records import digest
from segue.runtime.system import disk, processes
from segue.runtime.system.paths import outer_packages, relative

if TYPE_CHECKING:
    from segue.checks.checkout import Checkout

_DEADLINE: ContextVar[float] = ContextVar("deadline", default=float("inf"))
_NODE = "node_modules/.bin"
_PYTHON = ".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts"
_SNAPSHOTS, _NODE_SCRIPTS = ("vitest", "jest", "ava"), ("npm", "pnpm", "yarn", "bun")
_LARGEST_HASHED = 2**20
_COLOUR = re.compile(r"\x1b(?:\[[\d;]*[mK]|\(B|\]8;.*?(?:\x1b\\|\x07))")
_STACK = re.compile(r"(?m)^Traceback \(most recent call last\):\r?\n(?: .*\n)+|^    at .*:\d+\)?.*")
"""The calls that led to an error of Python or Node, which would crowd out the error."""

Done = subprocess.CompletedProcess[bytes]


@dataclass(frozen=True)
class Program:
    """That of the checker `name`, in the project at `root`."""

    name: str
    settings: CheckSettings
    preset: Preset
    root: Path
    env: Mapping[str, str] | None = None
    links: Callable[[], Mapping[Path, Path]] = dict
    """For each file that it meets only through a link, that link."""
    caches: Path | None = None
    real_root: Path | None = None
    """The project's, if `root` is an earlier checkout's."""
    with_layers: Callable[[str], str] = str
    """That of the checkout."""

    @cached_property
    def _main(self) -> Path | None:
        """A worktree may use the environment of the main checkout."""
        return environments.in_main_checkout(self.real_root or self.root)

    @cached_property
    def _outer_programs(self) -> list[Path]:
        return [packages / ".bin" for packages in outer_packages(self.real_root or self.root)]

    @cached_property
    def configuration(self) -> Configuration:
        return Configuration(self.root, self.preset)

    @property
    def command(self) -> list[str]:
        return self.settings.command or self.preset.command

    @property
    def _base(self) -> Path:
        return self.root / (self.settings.folder or "")

    @cached_property
    def varied(self) -> Preset:
        """Its preset, as its command and the configuration of its folder vary it."""
        preset = self.preset.varied("if_config", self.configuration.text_in(self._base))
        return preset.varied("if_command", " ".join(self.command))

    @property
    def when(self) -> Literal["edit", "stop"]:
        """A formatter's fixes wait for the stop, and so does whatever judges the whole project."""
        is_wide = (self.settings.scope or self.preset.scope) == "project"
        is_given_files = not self.settings.output or commands.names_files(self.command)
        is_late = is_wide or not is_given_files or self.preset.output in ("names", "rewrite")
        return self.settings.when or ("stop" if is_late else "edit")

    @property
    def only_reads(self) -> bool:
        """A configuration below its folder may choose another command, or be its only one."""
        preset, has_config = self.varied, self.configuration.marks_above(self._base)
        may_write = preset.writes or any(
            variant.get("writes") and ("if_command" in variant or not has_config)
            for variant in preset.variants
        )
        return not (self.settings.output or may_write) and commands.runs_directly(
            preset, self.command
        )

    @property
    def is_scanner(self) -> bool:
        return self.settings.secrets or secrets.names_secrets(
            self.name, commands.program_of(self.command)
        )

    @cached_property
    def targets(self) -> set[Path]:
        """The files and folders to which a preset's command is limited, if it names them all."""
        if self.settings.output or commands.names_files(self.command):
            return set()
        base, words = self._base, self._target_words
        is_limited = commands.names_files(self.preset.arguments) and not any(
            commands.is_pattern(self.preset, word) for word in words
        )
        names = commands.expanded(self.preset, words, base)
        paths = {Path(os.path.realpath(base / name)) for name in names}
        return paths if is_limited and base.resolve() not in paths else set()

    @cached_property
    def _target_words(self) -> list[str]:
        return commands.apart_from_targets(self.preset, self.command, self._base)[1]

    def is_target(self, path: Path) -> bool:
        """A file that is gone was one, if a pattern of the command matches it."""
        patterns = (os.path.normpath(word) for word in self._target_words if "*" in word)
        is_matched = any(path.match(f"{glob.escape(str(self._base))}/{word}") for word in patterns)
        return path in self.targets or (is_matched and not path.exists())

    def obstacle(self) -> CheckerError | None:
        """Why its command fails, whatever the files hold."""
        if not self._base.is_dir():
            return CheckerError(
                f"there is no folder {self.settings.folder}. Correct [checks.{self.name}] "
                "in the settings"
            )
        if self.preset.needs_files:
            fatal = [path for path in self.targets if not path.is_file()]
        else:
            fatal = [] if any(map(Path.exists, self.targets)) else [*self.targets]
        return self.cannot_read(fatal) if fatal else None

    def cannot_read(self, paths: Sequence[Path]) -> CheckerError:
        names = " and ".join(sorted(relative(path, self.root) for path in paths)[:5])
        state = "no file" if any(map(os.path.lexists, paths)) else "gone"
        return CheckerError(
            f"its command names {names}, which is {state}. Put that right, or correct "
            f"[checks.{self.name}] in the settings"
        )

    @cached_property
    def _named(self) -> list[Path]:
        """The project's other files and folders among the command's words, such as a script."""
        base = self._base
        words = (word.rpartition("=")[2] for word in self.settings.command or ())
        # `test`, in `npm test`, is no path even where a folder has that name.
        paths = (
            base / word for word in words if re.search(r"[./]", word) or (base / word).is_file()
        )
        own = (path for path in paths if os.path.exists(path) and path.is_relative_to(base))  # noqa: PTH110
        return [path for path in own if path.resolve() not in self.targets]

    def folder_for(self, path: Path) -> Path | None:
        """Where it runs for a file. None if it needs a configuration, and the file has none."""
        if self.settings.folder is not None:
            return Path(os.path.normpath(self.root / self.settings.folder))
        if self._named or self.targets:  # They are named from the root.
            return self.root
        is_limited = self.settings.files or self.settings.files_regex
        if (self.settings.output, self.settings.scope) == ("exit", "project") and not is_limited:
            return self.root  # It would run there in any case, and a second run is not the user's.
        own = self.configuration.folder_of(path)
        return own or (
            None if self.preset.needs_config and not self.settings.command else self.root
        )

    def governed_by(self, paths: Sequence[Path], earlier: Callable[[Path], str]) -> set[Path]:
        """The folders in which a change to these files may change any of its findings."""
        own = self.configuration.is_own
        extended = with_references([*filter(own, self.configuration.files_in(self.root))])
        shared = {*extended, *self._named, *(self.root / name for name in self.settings.config)}
        if gone := [path for path in paths if not path.exists()]:
            naming = " ".join([*self.command, *map(configuration.text_of, extended)])
            shared |= {
                path
                for path in gone
                if any(lost.name in naming for lost in (path, *path.parents) if not lost.exists())
            }
        return {
            self.root if path in shared or self.preset.settings_flag else path.parent
            for path in paths
            if path in shared or own(path) or own(path, earlier)
        }

    def locate(self, word: str, folder: Path) -> Path | None:
        """The project's own copy of a program comes first, since its version is the one meant."""
        if "/" in word or os.sep in word:
            word = self.with_layers(word)
            return path if (path := folder / word).is_file() else None
        above = [*self.configuration.folders_above(folder), self.root]
        own = (str(parent / name) for parent in above for name in (_NODE, *_PYTHON))
        outer = [*map(str, self._outer_programs)]
        outer += [str(self._main / name) for name in _PYTHON] if self._main else []
        search = [*own, *outer, *map(self.with_layers, os.get_exec_path())]
        if self.real_root:  # It may be newer than the checkout's packages.
            search += (str(self.real_root / name) for name in (_NODE, *_PYTHON))
        search.append(str(Path(sys.executable).parent))
        found = shutil.which(word, path=os.pathsep.join(search))
        return Path(found).absolute() if found else None

    def moved_to(self, checkout: "Checkout") -> Self:
        """A command such as `make` might install the checkout into Python's environment."""
        word = self.command[0]
        found = self.locate(word, self._base)
        is_installed = found and variables.is_in_environment(found)
        is_known = word in ("uv", "poetry", "pdm") or (
            not self.settings.output and commands.runs_directly(self.preset, self.command)
        )
        checkout.claim_cargo_s_folder()
        checkout.lend_environments(bool(is_installed or is_known))
        runs_there = is_installed and word not in ("uv", "poetry", "pdm", "tox", "nox", "hatch")
        env = checkout.env_for(found.parent.parent if found and runs_there else None)
        root, with_layers = checkout.of(self.root), checkout.with_layers
        return replace(self, root=root, env=env, real_root=self.root, with_layers=with_layers)

    def code(self) -> str:
        """A hash of the settings, the installed program, and the configuration at the root.

        Nothing is run for it: whether a turn is stale is asked where no command may run.
        """
        versions = map(_version, self._rests_on())
        return digest(msgspec.json.encode([self.settings, self.preset, *versions]))

    def code_after(self, fixed: Set[Path]) -> str | None:
        """Its new `code`, if one of these files is a part of that."""
        return None if fixed.isdisjoint(self._rests_on()) else self.code()

    def _rests_on(self) -> list[Path]:
        folder, tool = self._base, commands.program_of(self.command)
        paths = [self.locate(word, folder) for word in (self.command[0], tool) if word]
        paths += [folder / "node_modules" / tool / "package.json"]
        is_direct = not self.settings.output and commands.runs_directly(self.varied, self.command)
        given = [folder / word for word in self._target_words] if is_direct else []
        checked = {path for path in given if not self.configuration.is_own(path)}
        paths += [
            *with_references([path for path in self._named if path not in checked]),
            *(self.root / name for name in self.settings.config),
        ]
        paths += self.configuration.at_the_root()
        return [path for path in paths if path]

    @cached_property
    def _may_write_snapshots(self) -> bool:
        """Outside CI, these runners save a missing snapshot, whatever it holds, and pass."""
        words = {Path(word).stem for word in self.command}
        if self.settings.output != "exit" or words.isdisjoint((*_SNAPSHOTS, *_NODE_SCRIPTS)):
            return False
        return any(self.locate(runner, self._base) for runner in _SNAPSHOTS)

    def _env_for(self, program: Path) -> dict[str, str]:
        env, main = dict(self.env or os.environ), self._main
        if self.preset.cache_variable and self.caches and not self.real_root:
            env[self.preset.cache_variable] = str(self.caches / self.name)
        if self._may_write_snapshots:
            env.setdefault("CI", "true")
        env = {name: self.with_layers(value) for name, value in (env | self.settings.env).items()}
        homes = filter(None, (self.root, main))
        is_own = variables.is_in_environment(program) and any(map(program.is_relative_to, homes))
        # As if its environment were active: pyright runs `python`, and Vitest runs `tsc`.
        first = [program.parent] if is_own or program.parent.match(_NODE) else []
        env = variables.with_path(env, first, self._outer_programs)  # pnpm leaves those out.
        if main and not self.real_root:
            return variables.for_worktree(env, program, self.root, main)
        return env

    def run(self, words: Sequence[str], folder: Path, input: bytes | None = None) -> Done:
        if (program := self.locate(words[0], folder)) is None:
            raise NotInstalled(
                f"{words[0]} is not installed. Install it, or correct [checks.{self.name}] "
                "in the settings"
            )
        limit, left = (
            self.settings.timeout or self.preset.timeout,
            _DEADLINE.get() - time.monotonic(),
        )
        command, timeout = (
            [str(program), *map(self.with_layers, words[1:])],
            max(0, min(limit, left)),
        )
        env = self._env_for(program)
        try:
            with side_by_side.waiting():
                return processes.run(command, timeout=timeout, cwd=folder, env=env, input=input)
        except subprocess.TimeoutExpired as late:
            if left < limit:
                raise Overrun(
                    "it overran the hook's time limit. To renew that, run `segue init --checks`"
                ) from None
            is_plain = self.settings.output == "exit" and not self.is_scanner
            streams = (text_of(stream or b"") for stream in (late.stdout, late.stderr))
            raise overran(self.name, limit, end_of(*streams) if is_plain else "") from None
        except OSError as error:
            raise CheckerError(f"{words[0]} cannot be started: {error.strerror}") from None


@contextmanager
def ending_within(seconds: float | None) -> Iterator[None]:
    """A program that still runs after so long has failed, whatever its own limit."""
    token = _DEADLINE.set(time.monotonic() + (seconds or float("inf")))
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def overran(name: str, limit: float, said: str = "") -> CheckerError:
    """Tests may fail first, and hang for that reason."""
    lead = f"it timed out after {limit:g} seconds."
    remedy = f"It may hang. If it is slow, raise `timeout` under [checks.{name}] in the settings"
    if shown := _shortened(said):
        return TimedOut(f"{lead} By then it had printed: {shown} … {remedy}")
    return TimedOut(f"{lead} {remedy}")


def text_of(printed: bytes) -> str:
    return _COLOUR.sub("", printed.decode("utf-8-sig", "replace"))


def ended(done: Done, said: str) -> str:
    """How a run ended, and what it `said`."""
    code, shown = done.returncode, _shortened(said)
    how = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
    return f"{how}: {shown}" if shown else how


def _shortened(said: str) -> str:
    """Its start and its end, cut between words."""
    words = secrets.scrubbed(_STACK.sub("", said)).split()
    shown = words if len(words) < 80 else [*words[:50], "…", *words[-25:]]
    return " ".join(word[:200] for word in shown)


def _version(path: Path) -> str | None:
    """A large program counts by its size and time, since it is too slow to read on each check."""
    try:
        status = path.stat()
    except OSError:
        return None
    if status.st_size > _LARGEST_HASHED:
        return f"{status.st_size}:{status.st_mtime_ns}"
    return disk.fingerprint(path)
