"""The packages that a project's files ask for, and whether an install has only followed those."""

import json
import operator
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Protocol

from segue.checks import installed
from segue.checks.repository import Repository
from segue.runtime.system.git import GitError

FILES = {
    ".py": r"/pyproject\.toml|/(uv|poetry|pdm)\.lock|(requirements|constraints).*\.(txt|in)",
    ".ts": r"/package(-lock)?\.json|/pnpm-lock\.yaml|/(yarn|bun)\.lock",
}
"""By the kind of file that uses the packages."""
_HOLDS_THEM = r"(?i)dependenc|^(overrides|resolutions)$"
_MOST_FILES = 50
_LAST_COMMITS = 10
_NAME = r"[\w@/.-]*"
_RELEASE = r"\d{1,18}((\.\d{1,18})+|$)"
_BOUND = r"([<>=!~^]{0,3}) ?v?(\d{1,18}(?:\.\d{1,18})*)([.\w*+-]*)"
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Files(Protocol):
    """Those of an earlier tree, as a `Base` has them."""

    @property
    def repository(self) -> Repository: ...
    @property
    def tree(self) -> str: ...
    def text(self, path: Path) -> str: ...


class Declared:
    """In the files from before a change.

    An install is given by the packages `then` and `now`. Its results are each a `bare_name`.
    """

    def __init__(self, base: Files, kind: str) -> None:
        names = base.repository.names("ls-tree", "-rz", "--name-only", base.tree)
        own = (name for name in names if re.search(f"(?:{FILES[kind]})$", f"/{name}"))
        outermost = sorted(own, key=lambda name: name.count("/"))[:_MOST_FILES]
        files = by_file(kind, map(base.repository.top.joinpath, outermost), base.text)
        self._base, self._manifests = base, [str(path) for path in files if not is_lock(path)]
        self._locks = [_releases(own) for path, own in files.items() if own and is_lock(path)]
        self._lists = [own for path, own in files.items() if own and not is_lock(path)]
        self.names = {*map(bare_name, chain(*self._lists))}

    def locked(self, then: Set[str], now: Set[str]) -> set[str]:
        """Those that it has brought as a lock file has them, in place of none of that file's."""
        had, has, found = _releases(then), _releases(now), set[str]()
        for locked in self._locks:
            named, left = ({name for name, _ in own} for own in (locked, locked & (had - has)))
            if _are_most([release in locked for release in had & has if release[0] in named]):
                found |= {name for name, _ in locked & (has - had)} - left
        return found

    def met(self, then: Set[str], now: Set[str]) -> set[str]:
        """Those for which it has met a demand that was not met, and has broken none."""
        had, has = _versions(then), _versions(now)
        stayed = has.keys() - {*map(plain_name, then ^ now)}
        followed = (
            own
            for own in self._lists
            if _are_most([_is_met(demand, has) for demand in own if plain_name(demand) in stayed])
        )
        demands = [*chain(*followed)]
        was, now_is = ({one for one in demands if _is_met(one, own)} for own in (had, has))
        return {*map(bare_name, now_is - was)} - {*map(bare_name, was - now_is)}

    def dropped(self, then: Set[str], now: Set[str]) -> set[str]:
        """Those that it has removed, and that the files named until lately."""
        gone = {*map(bare_name, then)} - {*map(bare_name, now)} - self.names
        if not (gone and self._manifests):
            return set()
        git, diffs = self._base.repository.git, b""
        with suppress(GitError):  # There may be no commit.
            diffs += git("diff-tree", "-pU0", "HEAD", self._base.tree, "--", *self._manifests)
            diffs += git("log", "-pU0", "--format=", f"-{_LAST_COMMITS}", "--", *self._manifests)
        removed = re.findall(r"(?m)^-(?!--).*", diffs.decode(errors="replace"))
        return gone & {bare_name(word) for line in removed for word in re.findall(_NAME, line[1:])}


def _are_most(met: list[bool]) -> bool:
    """If not, a file is for another environment, such as one with the lowest versions."""
    return 3 * sum(met) >= 2 * len(met)


def is_lock(path: Path) -> bool:
    return "lock" in path.name


def name_of(entry: str) -> str:
    return re.split(r"[^\w@/.-]", entry)[0].lower()


def plain_name(entry: str) -> str:
    return re.sub(r"[_.]", "-", name_of(entry))


def bare_name(entry: str) -> str:
    """With no scope, as a lock file has it."""
    return plain_name(entry).rpartition("/")[2]


def by_file(
    kind: str, paths: Iterable[Path], text_of: Callable[[Path], str]
) -> dict[Path, set[str] | None]:
    form = f"(?:{FILES[kind]})$"
    own = (path for path in paths if re.search(form, f"{path.parent.name}/{path.name}"))
    return {path: _entries(path, text_of(path)) for path in own}


def _releases(packages: Iterable[str]) -> set[tuple[str, str]]:
    """As a lock file has them, with only the numbers."""
    pairs = ((bare_name(entry), re.match(_RELEASE, entry.split(" ")[1])) for entry in packages)
    return {(name, numbers[0]) for name, numbers in pairs if numbers}


def _versions(packages: Iterable[str]) -> dict[str, str]:
    """Of several with one name, the one that the project's own code finds."""
    ordered = sorted(packages, key=lambda entry: entry.endswith(installed.IMPORTABLE))
    return {plain_name(entry): entry.split(" ")[1] for entry in ordered}


def _is_met(demand: str, versions: Mapping[str, str]) -> bool:
    if (version := versions.get(plain_name(demand))) is None:
        return False
    ranges = re.sub(rf"^{_NAME}(\[.*?\])?|;.*", "", demand)
    if re.search(r"[:/@]", ranges) or not (numbers := re.match(_RELEASE, version)):
        return True  # A folder or an address has no version to compare.
    return any(
        all(_is_within(numbers[0], *bound) for bound in re.findall(_BOUND, one))
        for one in ranges.split("||")
    )


def _is_within(version: str, sign: str, bound: str, rest: str) -> bool:
    """By the rules of both Python and npm, as far as they are about numbers."""
    has, asked = ([*map(int, text.split("."))] for text in (version, bound))
    full = [[*own, *[0] * 9][:9] for own in (has, asked)]
    if sign in _ORDERS:
        return bool(_ORDERS[sign](*full))
    is_exact = sign in ("==", "===", "!=") and "*" not in rest
    fixed = {
        "^": next((n for n, part in enumerate(asked, 1) if part), len(asked)),
        "~": min(2, len(asked)),
        "~=": len(asked) - 1,
    }.get(sign, 9 if is_exact else len(asked))
    return (full[0][:fixed] == full[1][:fixed] and full[0] >= full[1]) != (sign == "!=")


def _entries(path: Path, text: str) -> set[str] | None:
    """Each begins with its package's name. None if the text does not parse."""
    if is_lock(path):
        return installed.locked(text)
    if path.suffix in (".txt", ".in"):
        return {entry.replace(" ", "") for entry in re.findall(r"(?m)^\w[^#\\\r\n]*", text)}
    try:
        return {
            *_declared((json if path.suffix == ".json" else tomllib).loads(text.lstrip("\ufeff")))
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
