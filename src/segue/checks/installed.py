"""The packages in a project's environments, noted at a prompt: no file shows a bare install."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from segue.checks import environments, outside_code, package_copies
from segue.checks.package_copies import Copies
from segue.checks.repository import Repository
from segue.ledger.records import digest
from segue.runtime.system import disk
from segue.runtime.system.paths import relative

_LOCKED = (
    r"(?<![\w.-])([a-z][\w.-]{0,99}?)[@-](\d+(?:\.\d+)+)",
    r'"node_modules/(?:[^"\n]*/)?([\w.-]+)": \{\s*"version": "([\d.]*\d)',
)
"""As in the name of an archive, and as npm writes it. The project's own version is neither."""
_SAVED = "installed"
IMPORTABLE = "importable"
CODE = {".py": ".py", ".js": ".ts", ".ts": ".ts", ".go": ".go", ".rs": ".rs"}
"""The kind of file that uses each."""
_VERSIONS = {"Cargo.lock": ".rs", "go.work": ".go"}
"""These choose the packages that are compiled, and many projects have git ignore them."""
_OF_NODE = ".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity"
"""What npm, pnpm and Yarn note in `node_modules`."""


class _Package(msgspec.Struct):
    version: str


class Saved(msgspec.Struct):
    at: float = 0
    by_folder: dict[str, set[str]] = {}
    """Each package is a name, a space and a version."""
    code: list[str] = []
    """The ignored modules, such as one that an install generates, and files of `_VERSIONS`."""
    outside: dict[str, str] = {}
    """The versions of `outside_code`."""

    @property
    def packages(self) -> dict[Path, set[str]]:
        return {Path(name): own for name, own in self.by_folder.items()}

    def then_and_now(self, kind: str) -> list[tuple[set[str], set[str]]]:
        """For each environment that still is one, of those that such files use."""
        own = self.packages.items()
        return [(had, _packages_in(folder)) for folder, had in own if _kind_of(folder) == kind]

    def unchanged(self, kind: str) -> set[str]:
        """The names of the packages that are installed in the same versions today."""
        pairs = self.then_and_now(kind)
        same = {entry.split()[0] for then, now in pairs for entry in then & now}
        changed = {entry.split()[0] for then, now in pairs for entry in then ^ now}
        return same - changed - {name.rpartition("/")[2] for name in changed}

    def is_as_today(self) -> bool:
        own = self.packages.items()
        is_same = all(_kind_of(folder) and _packages_in(folder) == had for folder, had in own)
        return is_same and not outside_code.changed_since(self.outside)

    def replaced_code(self, top: Path, kind: str) -> set[str]:
        """The modules that are gone, and the files of versions that have changed."""

        def is_replaced(path: Path) -> bool:
            if not os.path.lexists(path):
                return True
            return path.name in _VERSIONS and path.lstat().st_ctime > self.at

        return {name for name in self.code if _user_of(name) == kind and is_replaced(top / name)}

    def copies(self, top: Path, kinds: Iterable[str]) -> Copies:
        """Of the environments of these kinds; of none of a kind, if one of it has no copy."""
        root, found = package_copies.root_for(top, self.packages), set[Path]()
        for kind in kinds:
            own = [folder for folder in self.packages if _kind_of(folder) == kind]
            today = frozenset[str]().union(*map(_packages_in, own))
            copied = (package_copies.below(root, folder) for folder in own)
            if all(package_copies.is_whole(copy, self.at, today) for copy in copied):
                found.update(own)
        return Copies(root, frozenset(found))


def save(repository: Repository, ignored: Sequence[str]) -> None:
    own = [
        repository.top / name for name in ignored if name.endswith(("/", "node_modules", "venv"))
    ]
    active = [Path(name).absolute()] if (name := os.environ.get("VIRTUAL_ENV")) else []
    usable = (path for path in (*own, *active) if _kind_of(path))
    with suppress(OSError):
        found = {str(folder): _packages_in(folder) for folder in usable}
        outside = outside_code.save(repository, saved(repository).outside)
        now = Saved(time.time(), found, [*filter(is_module, ignored)], outside)
        repository.own.mkdir(parents=True, exist_ok=True)
        (repository.own / _SAVED).write_bytes(msgspec.json.encode(now))
        package_copies.keep(repository.top, now.packages)


def saved(repository: Repository) -> Saved:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((repository.own / _SAVED).read_bytes(), type=Saved)
    return Saved()


def is_module(name: str) -> bool:
    return name[-1] != "/" and bool(_user_of(name))


def _user_of(name: str) -> str | None:
    return CODE.get(Path(name).suffix) or _VERSIONS.get(Path(name).name)


def kinds_of(copies: Copies) -> set[str | None]:
    return set(map(_kind_of, copies.environments))


def locked(text: str) -> set[str]:
    """The packages of a lock file."""
    return {" ".join(entry) for form in _LOCKED for entry in re.findall(form, text)}


def _kind_of(folder: Path) -> str | None:
    if folder.name == "node_modules":
        return ".ts" if folder.is_dir() else None
    return ".py" if (folder / "pyvenv.cfg").exists() else None


def _packages_in(folder: Path) -> set[str]:
    if folder.name == "node_modules":
        notes = (folder / name for name in _OF_NODE if (folder / name).is_file())
        every = locked("\n".join(note.read_text("utf-8", "replace") for note in notes))
        return every | {*_importable(folder)}
    infos = (info for site in environments.sites(folder) for info in site.glob("*.dist-info"))
    return set(map(_entry_of, infos))


def _importable(folder: Path) -> Iterator[str]:
    """Those that the project's own code finds. The notes also have what other packages use."""
    for package in (*folder.glob("[!.@]*"), *folder.glob("@*/*")):
        with suppress(OSError, msgspec.DecodeError):
            if "node_modules" in Path(os.path.realpath(package)).parts:  # Else it is the project's.
                about = msgspec.json.decode((package / "package.json").read_bytes(), type=_Package)
                yield f"{relative(package, folder).lower()} {about.version} {IMPORTABLE}"


def _entry_of(info: Path) -> str:
    """One from a folder, as the project itself is, has a hash in place of its version.

    That is of what an earlier checkout cannot replace: its entry points, or all of a copy.
    """
    name, _, version = info.stem.partition("-")
    if (origin := disk.read(info / "direct_url.json")) is not None:
        is_linked = re.search(rb'"editable": ?true', origin)
        version = digest(disk.read(info / ("entry_points.txt" if is_linked else "RECORD")) or b"")
    return f"{name} {version}".replace("_", "-").lower()
