"""A project's ignored build output, saved at a prompt: an agent may build anew over it."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from segue.checks.installed import CODE, is_module
from segue.checks.repository import Repository
from segue.runtime.system.paths import relative

SAVED = "built"
"""The folder, in Segue's own in the repository."""
_OUTPUT = r"(^|/)(dist|build|lib|out|esm|cjs|types|gen|generated)/$"
_OF_TOOLS = (
    r"(^|/)([._]|(dist|build|out|esm|cjs|target|coverage|htmlcov|node_modules|venv|vendor)/)"
    r"|(^|/)lib/$|\.d\.[cm]?ts$"
)
_MOST_FILES, _MOST_BYTES = 2000, 20 * 2**20
"""Of one ignored folder. A larger one is left out."""


def files_if_small(path: Path) -> list[Path]:
    files = [*filter(Path.is_file, contents_if_few(path))]
    return files if sum(file.stat().st_size for file in files) <= _MOST_BYTES else []


def contents_if_few(path: Path) -> list[Path]:
    found = list(islice(path.rglob("*"), _MOST_FILES + 1)) if path.is_dir() else [path]
    return [] if found[_MOST_FILES:] else found


def sources_in(top: Path, ignored: Iterable[str]) -> Iterator[Path]:
    """The code at these ignored paths, unless their names say that a tool wrote it."""
    for name in ignored:
        with suppress(OSError):
            files = [] if re.search(_OF_TOOLS, name) else files_if_small(top / name)
            code = (file for file in sorted(files) if file.suffix in CODE)
            yield from (file for file in code if not re.search(_OF_TOOLS, relative(file, top)))


def has_saved(repository: Repository, name: str) -> bool:
    return (repository.own / SAVED / name).exists()


def save(repository: Repository, ignored: Sequence[str]) -> None:
    """The folders of a build, and single modules."""
    top, saved = repository.top, repository.own / SAVED
    with suppress(OSError):  # A build may be running.
        names = [name for name in ignored if re.search(_OUTPUT, name)]
        names += [*filter(is_module, ignored)][:_MOST_FILES]
        wanted = _versions(top, (file for name in names for file in files_if_small(top / name)))
        if wanted != _versions(saved, filter(Path.is_file, saved.rglob("*"))):
            shutil.rmtree(saved, ignore_errors=True)
            for name in wanted:
                (saved / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(top / name, saved / name)


def _versions(top: Path, files: Iterable[Path]) -> dict[Path, int]:
    return {file.relative_to(top): file.stat().st_mtime_ns for file in files}
