"""The packages that a change has replaced or removed, and the types and plugins that it adds.

In an earlier checkout that has today's packages, what these break would seem to be old. Go and
Cargo fetch what each checkout names, and so have this fault only with a git submodule.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, starmap
from typing import NamedTuple

from segue.checks import builds, installed
from segue.checks.base import Base, text_on_disk
from segue.checks.declared import FILES, Declared, by_file, is_lock, name_of
from segue.checks.installed import Saved
from segue.checks.package_copies import Copies
from segue.checks.repository import SNAPSHOT

_KINDS = *FILES, ".go", ".rs"
_ACTS_UNASKED = r"^@types/|^types[-_]|[-_]stubs$|^(flake8|pytest)[-_]"
"""Such a package changes a checker's results as soon as it is installed."""


class _Installs(NamedTuple):
    own: list[tuple[Counter[str], Counter[str]]]
    """The packages before and after, of each environment that has changed.

    There are none if the earlier files asked for what is installed today.
    """
    has_renewed_lock: bool = False
    """Whether they did so outside their lock file."""


def replaced(base: Base) -> dict[str, set[str]]:
    """Their names, by the kind of file that uses them."""
    repository, saved = base.repository, _saved(base)
    found = {kind: _submodules(base) | saved.removed_code(repository.top, kind) for kind in _KINDS}
    for kind in FILES:
        installs = _installs(base, saved, kind)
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
        found[kind] |= _between(had, has)
        for then, today in installs.own:
            found[kind] |= _between(then, today)
            if kind in installed.kinds_of(base.copies):  # What an added one causes shows too.
                found[kind] |= _names(today - then)
    return {kind: names for kind, names in found.items() if names}


def copies_for(base: Base) -> Copies:
    """The packages that go with its files, where others are installed today."""
    saved = _saved(base)
    installs = {kind: own for kind in FILES if (own := _installs(base, saved, kind).own)}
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


def _installs(base: Base, saved: Saved, kind: str) -> _Installs:
    if not (pairs := [(then, now) for then, now in saved.then_and_now(kind) if then != now]):
        return _Installs([])
    declared = Declared(base, kind)
    if any(starmap(declared.is_locked, pairs)):
        return _Installs([])
    if any(starmap(declared.is_asked_for, pairs)):
        return _Installs([], has_renewed_lock=True)
    return _Installs([(Counter(then), Counter(now)) for then, now in pairs])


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
    return set(map(name_of, entries))
