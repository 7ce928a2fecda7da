"""The packages that a change has replaced or removed, and the types and plugins that it adds.

In an earlier checkout that has today's packages, what these break would seem to be old. Go and
Cargo fetch what each checkout names, and so have this fault only with a git submodule.
"""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, starmap
from pathlib import Path

from segue.checks import builds, installed
from segue.checks.base import Base, text_on_disk
from segue.checks.installed import Saved
from segue.checks.package_copies import Copies
from segue.checks.repository import SNAPSHOT
from segue.runtime.system.git import GitError

_FILES = {
    ".py": r"/pyproject\.toml|/(uv|poetry|pdm)\.lock|(requirements|constraints).*\.(txt|in)",
    ".ts": r"/package(-lock)?\.json|/pnpm-lock\.yaml|/(yarn|bun)\.lock",
}
_KINDS = *_FILES, ".go", ".rs"
_HOLDS_THEM = r"(?i)dependenc|^(overrides|resolutions)$"
_ACTS_UNASKED = r"^@types/|^types[-_]|[-_]stubs$|^(flake8|pytest)[-_]"
"""Such a package changes a checker's results as soon as it is installed."""


def replaced(base: Base) -> dict[str, set[str]]:
    """Their names, by the kind of file that uses them."""
    repository, saved = base.repository, _saved(base)
    found = {kind: _submodules(base) | saved.removed_code(repository.top, kind) for kind in _KINDS}
    for kind, form in _FILES.items():
        before = _by_file(form, {*base.changes.values()}, base.text)
        now = _by_file(form, base.changes, text_on_disk)
        # One that no longer parses has installed nothing.
        now |= {path: before.get(path) for path, entries in now.items() if entries is None}
        had, has = (Counter(chain(*filter(None, own.values()))) for own in (before, now))
        found[kind] |= _between(had, has)
        for then, today in _installs(base, saved, kind):
            found[kind] |= _between(then, today)
            if kind in installed.kinds_of(base.copies):  # What an added one causes shows too.
                found[kind] |= _names(today - then)
    return {kind: names for kind, names in found.items() if names}


def copies_for(base: Base) -> Copies:
    """The packages that go with its files, where others are installed today."""
    saved = _saved(base)
    installs = {kind: own for kind in _FILES if (own := _installs(base, saved, kind))}
    if not (copies := saved.copies(base.repository.top, installs)).environments:
        return Copies()
    return copies._replace(has_replaced=any(starmap(_between, chain(*installs.values()))))


def beyond_comparing(base: Base, names: dict[str, set[str]]) -> dict[str, set[str]]:
    """Those of `replaced` that an earlier checkout lacks.

    This is for after a checker's run, which may have installed them.
    """
    saved, left = _saved(base), {}
    copied = [installed.kinds_of(side.copies) for side in base.sides]
    for kind, own in names.items():
        if all(kind in kinds for kinds in copied):
            own = own & _submodules(base)
        same = saved.unchanged(kind)
        modules = {name for name in saved.code if builds.has_saved(base.repository, name)}
        if rest := {name for name in own - modules if _as_installed(kind, name) not in same}:
            left[kind] = rest
    return left


def _saved(base: Base) -> Saved:
    return installed.saved(base.repository) if base.revision.startswith(SNAPSHOT) else Saved()


def _submodules(base: Base) -> set[str]:
    return {path.name for path in base.changes if (path / ".git").exists()}


def _installs(base: Base, saved: Saved, kind: str) -> list[tuple[Counter[str], Counter[str]]]:
    """The packages before and after, of each environment that has changed.

    None, if others' work has come that asks for other packages: today's then go with it.
    """
    found = [(Counter(then), Counter(now)) for then, now in saved.then_and_now(kind) if then != now]
    if not found:
        return []
    with suppress(GitError):  # Its tree may have been removed.
        prompt = base.between(saved.tree, base.tree)
        paths = {*chain(*prompt.changes.items())}
        if _by_file(_FILES[kind], paths, prompt.text) != _by_file(_FILES[kind], paths, base.text):
            return []
    return found


def _as_installed(kind: str, name: str) -> str:
    return name.rpartition("/")[2] if kind == ".ts" else name.replace("_", "-")


def _between(had: Counter[str], has: Counter[str]) -> set[str]:
    new = _names(has) - _names(had)
    acting = {name for name in new if re.search(_ACTS_UNASKED, name)}
    # Types that come with their package bear on no older code.
    return _names(had - has) | {
        name for name in acting if re.sub(_ACTS_UNASKED, "", name) not in new
    }


def _names(entries: Iterable[str]) -> set[str]:
    return {re.split(r"[^\w@/.-]", entry)[0].lower() for entry in entries}


def _by_file(
    form: str, paths: Iterable[Path], text_of: Callable[[Path], str]
) -> dict[Path, set[str] | None]:
    own = (path for path in paths if re.search(f"(?:{form})$", f"{path.parent.name}/{path.name}"))
    return {path: _entries(path.name, text_of(path)) for path in own}


def _entries(name: str, text: str) -> set[str] | None:
    """Each begins with its package's name. None if the text does not parse."""
    if "lock" in name:
        return installed.locked(text)
    if name.endswith((".txt", ".in")):
        return {entry.replace(" ", "") for entry in re.findall(r"(?m)^\w[^#\\\r\n]*", text)}
    try:
        return {
            *_declared((json if name.endswith(".json") else tomllib).loads(text.lstrip("\ufeff")))
        }
    except ValueError:
        return None if text else set()


def _declared(value: object, key: str = "", is_within: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _declared(inner, name, is_within or bool(re.search(_HOLDS_THEM, name)))
    elif is_within and isinstance(value, list):
        yield from (entry.replace(" ", "") for entry in value if isinstance(entry, str))
    elif is_within:
        yield f"{key} {value}"
