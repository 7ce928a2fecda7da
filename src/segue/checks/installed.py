"""The packages in a project's environments, noted at a prompt: no file shows a bare install."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from segue.checks import environments
from segue.checks.repository import Repository
from segue.ledger.records import digest
from segue.runtime.system import disk

_LOCKED = (
    r"(?<![\w.-])([a-z][\w.-]{0,99}?)[@-](\d+(?:\.\d+)+)",
    r'"node_modules/(?:[^"\n]*/)?([\w.-]+)": \{\s*"version": "([\d.]*\d)',
)
"""As in the name of an archive, and as npm writes it. The project's own version is neither."""
_SAVED, _GENERATED = "installed", "generated"
CODE = {".py": ".py", ".js": ".ts", ".ts": ".ts", ".go": ".go", ".rs": ".rs"}
"""The kind of file that uses each."""
_OF_NODE = ".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity"
"""What npm, pnpm and Yarn note in `node_modules`."""


def save(repository: Repository, ignored: Sequence[str]) -> None:
    own = [
        repository.top / name for name in ignored if name.endswith(("/", "node_modules", "venv"))
    ]
    active = [Path(name)] if (name := os.environ.get("VIRTUAL_ENV")) else []
    usable = (path for path in (*own, *active) if _kind_of(path))
    with suppress(OSError):
        found = {str(folder): _packages_in(folder) for folder in usable}
        repository.own.mkdir(parents=True, exist_ok=True)
        (repository.own / _SAVED).write_bytes(msgspec.json.encode(found))
        code = [name for name in ignored if name[-1] != "/" and Path(name).suffix in CODE]
        (repository.own / _GENERATED).write_bytes(msgspec.json.encode(code))


def removed_code(repository: Repository, kind: str) -> set[str]:
    """The ignored modules that are gone, such as one that an install generates."""
    with suppress(OSError, msgspec.DecodeError):
        names = msgspec.json.decode((repository.own / _GENERATED).read_bytes(), type=list[str])
        own = (name for name in names if CODE[Path(name).suffix] == kind)
        return {name for name in own if not os.path.lexists(repository.top / name)}
    return set()


def then_and_now(repository: Repository, kind: str) -> list[tuple[set[str], set[str]]]:
    """For each environment that was saved and still is one, of those that such files use."""
    saved = _saved(repository).items()
    return [(had, _packages_in(folder)) for folder, had in saved if _kind_of(folder) == kind]


def unchanged(repository: Repository, kind: str) -> set[str]:
    """The names of the packages that are installed in the same versions as when they were saved."""
    pairs = then_and_now(repository, kind)
    same = {entry.split()[0] for then, now in pairs for entry in then & now}
    return same - {entry.split()[0] for then, now in pairs for entry in then ^ now}


def is_as_saved(repository: Repository) -> bool:
    saved = _saved(repository).items()
    return all(_kind_of(folder) and _packages_in(folder) == had for folder, had in saved)


def _saved(repository: Repository) -> dict[Path, set[str]]:
    """The packages in each folder. Each is a name, a space and a version."""
    with suppress(OSError, msgspec.DecodeError):
        content = (repository.own / _SAVED).read_bytes()
        saved = msgspec.json.decode(content, type=dict[str, set[str]])
        return {Path(name): packages for name, packages in saved.items()}
    return {}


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
        return locked("\n".join(note.read_text("utf-8", "replace") for note in notes))
    every = (info for site in environments.sites(folder) for info in site.glob("*.dist-info"))
    return set(map(_entry_of, every))


def _entry_of(info: Path) -> str:
    """One from a folder, as the project itself is, has a hash in place of its version.

    That is of what an earlier checkout cannot replace: its entry points, or all of a copy.
    """
    name, _, version = info.stem.partition("-")
    if (origin := disk.read(info / "direct_url.json")) is not None:
        is_linked = re.search(rb'"editable": ?true', origin)
        version = digest(disk.read(info / ("entry_points.txt" if is_linked else "RECORD")) or b"")
    return f"{name} {version}".replace("_", "-").lower()
