"""Runs checkers on the files as they were before a change."""

from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from segue.checks import repeats
from segue.checks.base import Base
from segue.checks.checker import Checker, CheckerError, Job, Result
from segue.checks.decoding import decode_any, is_binary
from segue.checks.file import File
from segue.checks.finding import Finding, Source
from segue.checks.marks import FAILURE, Mark, mark_of
from segue.checks.package_copies import Copies
from segue.checks.repository import SNAPSHOT
from segue.ledger.records import digest
from segue.runtime.files.workspace import Workspace

if TYPE_CHECKING:
    from segue.checks.checkout import Checkout

CACHE = "findings"
"""The folder, in Segue's own in the repository, of what checkers found in a snapshot.

That also rests on installed packages, so the hook empties it at each prompt.
"""
STOPPED = "which findings of {} are old: an error stopped it before"
_MOST_TEXTS = 10
"""Files that a program is given one by one. For more, a checkout is quicker."""


class _Found(msgspec.Struct, array_like=True):
    marks: list[list[Mark]]
    has_stopped: bool
    """Whether an error kept the checker from judging the rest."""
    has_today_s_packages: bool = False

    @property
    def failed_runs(self) -> list[Mark]:
        return [mark for own in self.marks for mark in own if mark.output is not None]

    @property
    def facts(self) -> set[str]:
        return {fact for own in self.marks for mark in own for fact in mark.output or [mark.gist]}


class Earlier:
    """`marks` are by checker and path. The other two are those of `old.Old`."""

    def __init__(
        self, turn: Workspace, base: Base, reconfigured: Set[str], doubts: list[str]
    ) -> None:
        self._turn, self._base, self._reconfigured, self._doubts = turn, base, reconfigured, doubts
        self.marks: dict[tuple[str, Path], list[Mark]] = {}
        self.stopped: set[str] = set()
        """The checkers that an error kept from judging all."""
        self._with_today_s_packages: set[str] = set()

    def load(self, checker: Checker, paths: list[Path], is_of_run: bool = False) -> None:
        """Have `marks` for these files. What a whole run said comes with one of them."""
        base, name = self._base, checker.name
        due = [path for path in dict.fromkeys(paths) if (name, path) not in self.marks]
        if not (is_of_run and checker.reads == "project"):
            self.marks |= {(name, path): [] for path in due if self._is_new(checker, path)}
            due = [path for path in due if (name, path) not in self.marks]
        if not due:
            return
        is_many = len(due) > _MOST_TEXTS or name in self._reconfigured
        on_disk = checker.outside.needs_checkout or (
            checker.reads != "text"
            and (is_many or (not base.is_quick and base.had_another_mode(due)))
        )
        config = [
            [digest(own.read_bytes()) for own in checker.outside.config(path)] for path in due
        ]
        paths = [*due, *sorted(base.copies.environments if on_disk else ())]
        key = msgspec.json.encode([base.tree, checker.code, on_disk, [*map(str, paths)], config])
        cached = base.repository.own / CACHE / digest(key)
        try:
            found = msgspec.json.decode(cached.read_bytes(), type=_Found)
        except (OSError, msgspec.DecodeError):
            found = self._on_disk(checker, due) if on_disk else self._of_texts(checker, due)
            if base.revision.startswith(SNAPSHOT):
                with suppress(OSError):
                    cached.parent.mkdir(parents=True, exist_ok=True)
                    cached.write_bytes(msgspec.json.encode(found))
        if found.has_today_s_packages:
            self._with_today_s_packages.add(name)
        if found.has_stopped:
            self.stopped.add(name)
            self._doubts.append(STOPPED.format(name))
        self.marks |= {(name, path): own for path, own in zip(due, found.marks, strict=True)}

    def _is_new(self, checker: Checker, path: Path) -> bool:
        """One that git ignores is in no tree, yet a checker may follow an import into it."""
        if (base := self._base).content(path) is not None:
            return False
        is_followed = checker.reads == "project" and not base.is_quick and path.exists()
        return not is_followed or path in base.changes

    def failed_runs(self, checker: Checker, paths: list[Path]) -> list[Mark]:
        """Those among the marks that were loaded for these files."""
        marks = (mark for path in paths for mark in self.marks[checker.name, path])
        return [mark for mark in marks if mark.output is not None]

    def again(self, checker: Checker, paths: list[Path]) -> list[Mark]:
        """The failures of a second run on the same files."""
        copies = Copies() if checker.name in self._with_today_s_packages else self._base.copies
        return self._in_checkout(checker, paths, copies).failed_runs

    def today(
        self, checker: Checker, paths: list[Path], renamed: Callable[[str], str]
    ) -> list[Mark]:
        """The failed runs on today's files, in a checkout like that of the earlier ones."""
        checkout = self._base.today(self._base.now)
        judged = judged_in(checkout, self._turn, checker, paths)
        found = _found(judged, len(paths), lambda text: renamed(checkout.with_real_paths(text)))
        return found.failed_runs

    def _of_texts(self, checker: Checker, paths: list[Path]) -> _Found:
        files = [_file(path, self._base.content(path) or b"") for path in paths]
        job = Job(files, self._turn, "earlier", set(paths), committed=self._base.content)
        return _found([*zip(files, checker.check(job), strict=False)], len(files))

    def _on_disk(self, checker: Checker, paths: list[Path]) -> _Found:
        """With the earlier packages, unless today's only word the same failures otherwise."""
        if not (copies := self._base.copies).has_replaced:
            return self._beside_additions(checker, paths, copies)
        older = self._in_checkout(checker, paths, copies)
        if any(run.failures for run in older.failed_runs):
            with suppress(CheckerError):
                newer = self._with_today_s(checker, paths)
                if repeats.are_no_worse(newer.failed_runs, older.failed_runs):
                    return newer
        return older

    def _beside_additions(self, checker: Checker, paths: list[Path], copies: Copies) -> _Found:
        """With today's packages, unless the added ones only make a run fail more.

        What one reveals in code that imports it, or behind a failure that it mends, is old.
        """
        newer = self._with_today_s(checker, paths)
        if copies.environments and newer.failed_runs:
            with suppress(CheckerError):
                older = self._in_checkout(checker, paths, copies)
                runs = newer.failed_runs, older.failed_runs
                if older.facts <= newer.facts and not repeats.are_no_worse(*runs):
                    return older
        return newer

    def _with_today_s(self, checker: Checker, paths: list[Path]) -> _Found:
        found = self._in_checkout(checker, paths, Copies())
        return _Found(found.marks, found.has_stopped, has_today_s_packages=True)

    def _in_checkout(self, checker: Checker, paths: list[Path], copies: Copies) -> _Found:
        checkout = self._base.checkout_with(copies)
        judged = judged_in(checkout, self._turn, checker, paths)
        return _found(judged, len(paths), checkout.with_real_paths)


def judged_in(
    checkout: "Checkout", turn: Workspace, checker: Checker, paths: Sequence[Path]
) -> list[tuple[File, Result]]:
    """The checkout's versions of these files, and then any others that have findings."""

    def file_at(path: Path) -> File | None:
        own = checkout.behind(path)
        return _file(path, own.read_bytes()) if own.is_file() and not is_binary(own) else None

    def file_of(path: Path) -> File:
        return file_at(path) or _file(path, b"")

    files = [file_of(checkout.of(path)) for path in paths]
    results = [
        *checker.check(Job(files, turn, "earlier", set(), file_at, Path.read_bytes, checkout))
    ]
    others = [file_of(result.path) for result in results if result.path]
    return [*zip([*files, *others], results, strict=True)]


def judged_if_there(
    checkout: "Checkout", turn: Workspace, checker: Checker, paths: Sequence[Path]
) -> list[tuple[File, Result]]:
    if checker.reads != "project":
        paths = [path for path in paths if checkout.of(path).exists()]
    return judged_in(checkout, turn, checker, paths) if paths else []


def _found(
    judged: list[tuple[File, Result]], given: int, real: Callable[[str], str] = str
) -> _Found:
    marks = [_marks_of(*pair, real) for pair in judged[:given]]
    findings = (finding for _, result in judged for finding in result.findings)
    return _Found(marks, any(finding.stops_its_tool for finding in findings))


def is_compared(finding: Finding) -> bool:
    """A fix of the whole file comes only where the earlier one needed none."""
    return (finding.verdict != "SKIP" or finding.advisory) and not finding.whole


def _file(path: Path, content: bytes) -> File:
    text, encoding = decode_any(content)
    return File(text, Source(path.name, "", encoding=encoding), path)


def _marks_of(file: File, result: Result, real: Callable[[str], str]) -> list[Mark]:
    if result.failure:
        return [FAILURE]
    return [
        mark_of(file, result, finding, real) for finding in result.findings if is_compared(finding)
    ]
