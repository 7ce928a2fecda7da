"""What an agent has installed since a prompt, beyond what the project's files asked for."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, starmap
from typing import NamedTuple

from segue.checks import installed
from segue.checks.declared import FILES, Declared, Files, bare_name, name_of
from segue.checks.installed import Saved
from segue.checks.package_copies import Copies

_ACTS_UNASKED = r"^@types/|^types[-_]|[-_]stubs$|^(flake8|pytest)[-_]"
"""Such a package changes a checker's results as soon as it is installed."""


class Installs(NamedTuple):
    own: list[tuple[Counter[str], Counter[str]]]
    """The packages before and after, of each environment that has changed.

    There are none if the environment was behind the earlier files, and has caught up with them.
    """
    has_renewed_lock: bool = False
    """Whether it has followed another file than the lock file."""
    besides: frozenset[str] = frozenset()
    """The packages of those files that were replaced along with that, and not as they ask."""


def copies_for(base: Files) -> Copies:
    """The packages that go with its files, where others are installed today."""
    saved = installed.saved(base.repository)
    installs = {kind: own for kind in FILES if (own := installs_since(base, saved, kind).own)}
    if not (copies := saved.copies(base.repository.top, installs)).environments:
        return Copies()
    return copies._replace(has_replaced=any(starmap(replaced_between, chain(*installs.values()))))


def installs_since(base: Files, saved: Saved, kind: str) -> Installs:
    if not (pairs := [(then, now) for then, now in saved.then_and_now(kind) if then != now]):
        return Installs([])
    declared = Declared(base, kind)
    locked, met, dropped = (
        set[str]().union(*starmap(look, pairs))
        for look in (declared.locked, declared.met, declared.dropped)
    )
    own = [(Counter(then), Counter(now)) for then, now in pairs]
    asked, replaced = locked | met | dropped, set[str]().union(*starmap(replaced_between, own))
    # A library that was asked for may have come only because an upgrade needs it.
    if not asked or (replaced and asked.isdisjoint(map(bare_name, replaced))):
        return Installs(own)
    besides = frozenset(name for name in replaced if bare_name(name) in declared.names - asked)
    return Installs([], not locked, besides)


def replaced_between(had: Counter[str], has: Counter[str]) -> set[str]:
    new = names_of(has) - names_of(had)
    acting = {name for name in new if re.search(_ACTS_UNASKED, name)}
    # Types that come with their package bear on no older code.
    return names_of(had - has) | {
        name for name in acting if re.sub(_ACTS_UNASKED, "", name) not in new
    }


def names_of(entries: Iterable[str]) -> set[str]:
    return set(map(name_of, entries))
