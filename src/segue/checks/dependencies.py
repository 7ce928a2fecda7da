"""The packages that a change has replaced or removed, and the types and plugins that it adds.

In an earlier checkout that has today's packages, what these break would seem to be old. Go and
Cargo fetch what each checkout names, and so have this fault only with a git submodule.
"""

from collections import Counter
from itertools import chain
from pathlib import Path

from segue.checks import builds, installed, outside_code
from segue.checks.base import Base, text_on_disk
from segue.checks.declared import FILES, by_file, is_lock
from segue.checks.installed import Saved
from segue.checks.installs import installs_since, names_of, replaced_between
from segue.checks.repository import SNAPSHOT

_KINDS = *FILES, ".go", ".rs"


def replaced(base: Base) -> dict[str, set[str]]:
    """Their names, by the kind of file that uses them."""
    repository, saved = base.repository, _saved(base)
    apart = _submodules(base) | {*map(str, outside_code.changed_since(saved.outside))}
    found = {kind: apart | saved.replaced_code(repository.top, kind) for kind in _KINDS}
    for kind in FILES:
        installs = installs_since(base, saved, kind)
        changes = {
            new: old
            for new, old in base.changes.items()
            if not (installs.has_renewed_lock and is_lock(new))
        }
        before = by_file(kind, {*changes.values()}, base.text)
        now = by_file(kind, changes, text_on_disk)
        # One that no longer parses has installed nothing.
        now |= {path: before.get(path) for path, entries in now.items() if entries is None}
        had, has = (Counter(chain(*filter(None, own.values()))) for own in (before, now))
        found[kind] |= replaced_between(had, has) | installs.besides
        for then, today in installs.own:
            found[kind] |= replaced_between(then, today)
            if kind in installed.kinds_of(base.copies):  # What an added one causes shows too.
                found[kind] |= names_of(today - then)
    return {kind: names for kind, names in found.items() if names}


def beyond_comparing(base: Base, names: dict[str, set[str]]) -> dict[str, set[str]]:
    """Those of `replaced` that an earlier checkout lacks.

    This is for after a checker's run, which may have installed them.
    """
    saved, left = _saved(base), {}
    copied = [installed.kinds_of(side.copies) for side in base.sides]
    uncopied = _submodules(base) | {
        name
        for name in saved.outside
        if not outside_code.copy_of(base.repository, Path(name)).exists()
    }
    for kind, own in names.items():
        if all(kind in kinds for kinds in copied):
            own = own & uncopied
        own = own - (saved.outside.keys() - uncopied)
        same = saved.unchanged(kind)
        modules = {name for name in saved.code if builds.has_saved(base.repository, name)}
        if rest := {name for name in own - modules if _as_installed(kind, name) not in same}:
            left[kind] = rest
    return left


def _saved(base: Base) -> Saved:
    return installed.saved(base.repository) if base.revision.startswith(SNAPSHOT) else Saved()


def _submodules(base: Base) -> set[str]:
    return {path.name for path in base.changes if (path / ".git").exists()}


def _as_installed(kind: str, name: str) -> str:
    return name.rpartition("/")[2] if kind == ".ts" else name.replace("_", "-")
