"""Where a request happens: its folder, settings, ledger and tools."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from io import FileIO
from pathlib import Path

from segue.ledger.glance import FILE
from segue.ledger.opening import open_ledger
from segue.ledger.store import Ledger
from segue.runtime import settings
from segue.runtime.settings import Settings
from segue.runtime.sources.toolbox import Toolbox
from segue.runtime.system.paths import leads_into, relative
from segue.runtime.tool.definition import Tool

STATE = ".segue"


def find_root(folder: Path, markers: Iterable[str] = (".git", STATE)) -> Path:
    """The nearest folder upwards that holds one of `markers`, or else `folder` itself."""
    for parent in (folder, *folder.parents):
        if any((parent / marker).exists() for marker in markers):
            return parent
    return folder


class Project:
    """`builtins` maps a name to the function that gives that tool.

    `enforce_requires` raises if the current turn's files lack a check that its tool requires.
    A `confined` project refuses paths outside `folder`.
    """

    def __init__(
        self,
        folder: Path,
        builtins: Mapping[str, Callable[["Project"], Tool]],
        flows: Mapping[str, list[str]],
        enforce_requires: Callable[[Tool], None],
        tools: Iterable[Tool] = (),
        confined: bool = False,
    ) -> None:
        self.folder = folder.resolve()
        self.confined = confined
        self.roots: list[Path] | None = None
        """Folders that a confined client has named, in one of which its paths must also lie."""
        found = settings.find(self.folder)
        self.root = found.parent if found else find_root(self.folder)
        self.settings_file = found or self.root / "segue.toml"
        self.home = Path(os.environ.get("SEGUE_HOME") or self.root / STATE).resolve()
        self.database_url = os.environ.get("SEGUE_DATABASE_URL") or None
        self.settings = Settings()
        self.progress: Callable[[int, int], None] = lambda done, total: None
        self.toolbox = Toolbox(
            self.root, {name: partial(load, self) for name, load in builtins.items()}, tools
        )
        self.enforce_requires = enforce_requires
        self._builtin_flows = flows
        self._settings_read = b""
        self._anchor = self.home.parent if self.home.name == STATE else None
        self._ledger: Ledger | None = None
        self._signs_of_home = self.home / ".gitignore", self.home / FILE
        self._home_opened: tuple[int, ...] | None = None
        self._mutex = threading.Lock()

    @property
    def ledger(self) -> Ledger:
        with self._mutex:
            if self._ledger is None:
                self._ledger = open_ledger(self.home, self.database_url)
                self._home_opened = self._home_identity()
            return self._ledger

    def reopen_if_removed(self) -> None:
        """For a server: after `git clean`, it would go on writing to a ledger that is gone."""
        with self._mutex:
            if self._home_opened != self._home_identity():
                self._ledger = None  # Not closed: a call may still be using it.

    def _home_identity(self) -> tuple[int, ...] | None:
        ignore_file, ledger_file = self._signs_of_home
        try:
            status = ignore_file.stat()
            ledger = 0 if self.database_url else ledger_file.stat().st_ino
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, ledger

    @property
    def flows(self) -> dict[str, list[str | list[str]]]:
        """The steps of a built-in flow are built-in tools, whatever names those have here."""
        own: dict[str, list[str | list[str]]] = {
            name: [self.toolbox.builtin_name(step, load=True) for step in steps]
            for name, steps in self._builtin_flows.items()
        }
        return own | self.settings.flows

    def refresh(self) -> None:
        """Take in edited settings and agents. Every request starts with this."""
        try:
            with FileIO(self.settings_file) as file:  # Unbuffered, which saves 2% of a turn.
                content = file.readall()
        except FileNotFoundError:
            content = b""
        if content != self._settings_read:
            self.settings = settings.parse(self.settings_file, content)
            self._settings_read = content
        self.toolbox.refresh(self.settings)

    def in_roots(self, path: Path) -> bool:
        return self.roots is None or any(leads_into(path, root) for root in self.roots)

    def stored(self, path: Path, is_folder: bool = False) -> str:
        """An absolute path as the ledger keeps it."""
        name = relative(path, self._anchor) if self._anchor else str(path)
        return f"{name}/" if is_folder else name

    def located(self, stored: str) -> Path:
        return _joined(self._anchor or self.root, stored)

    def shown(self, path: Path) -> str:
        """An absolute path as a user in `folder` would type it."""
        return relative(path, self.folder)

    def shown_stored(self, stored: str) -> str:
        return self.shown(self.located(stored))

    def close(self) -> None:
        self.toolbox.close()
        if self._ledger:
            self._ledger.database.close()
        self._ledger = None


@lru_cache(maxsize=64)  # Every turn asks for its folder, so this saves 1% of a turn.
def _joined(folder: Path, name: str) -> Path:
    return folder / name
