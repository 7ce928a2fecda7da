"""Tells the findings that were there before a change from those that it caused."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import msgspec

from segue.checks import matching
from segue.checks.base import Base
from segue.checks.checker import Checker, CheckerError, Job, Result
from segue.checks.decoding import decode_any, is_binary
from segue.checks.file import File
from segue.checks.finding import UNFORMATTED, Finding, Source
from segue.checks.matching import FAILURE, Mark
from segue.checks.repository import SNAPSHOT
from segue.contract import SegueError
from segue.ledger.records import digest
from segue.runtime.files.workspace import Workspace
from segue.runtime.system.paths import relative

CACHE = "findings"
"""The folder, in Segue's own in the repository, of what checkers found in a snapshot.

That also rests on installed packages, so the hook empties it at each prompt.
"""
WHOLE_FILE = -1
"""In place of a finding's index, for a file's failure."""

_MOST_TEXTS = 10
"""Files that a program is given one by one. For more, a checkout is quicker."""
_MOST_SOURCES = 20
"""Files that are searched for the finding of a moved line."""


class Old:
    """`reconfigured` names the checkers whose settings may differ in the `base`."""

    def __init__(self, turn: Workspace, base: Base) -> None:
        self._turn, self.base = turn, base
        self._marks: dict[tuple[str, Path], list[Mark]] = {}
        self._failed: set[str] = set()
        self.reconfigured: set[str] = set()
        self.doubts: list[str] = []

    def committed(self, path: Path) -> bytes | None:
        return self.base.content(self.base.earlier(path))

    def without(
        self,
        run: str,
        checker: Checker,
        judged: Sequence[tuple[File, Result]],
        results: list[Result],
    ) -> list[Result]:
        """`results` with the old findings only counted. `judged` has them as the checker gave them.

        Only which ones those were is recorded, for a replay.
        """

        def look() -> list[object]:
            known = len(self.doubts)
            return [self._among(checker, judged), self.doubts[known:]]

        indexes, doubts = self._turn.observe(f"old:{run}", look)
        self.doubts += doubts
        rest = []
        for result, old in zip(results, map(set, indexes), strict=True):
            gone = [finding for n, finding in enumerate(result.findings) if n in old]
            if any(finding.stops_its_tool for finding in gone):
                self.doubts.append(f"what an old error keeps {checker.name} from reporting")
            elif any(finding.span is None for finding in gone):
                self.doubts.append(f"{checker.name} fails as it did before, which may hide more")
            if failure := WHOLE_FILE in old and result.failure:
                self.doubts.append(f"{failure.path}: {checker.name} cannot judge it, as before")
                result = result._replace(failure=None, complete=False)
            new = [finding for n, finding in enumerate(result.findings) if n not in old]
            if number := sum(finding.verdict != "SKIP" for finding in gone):
                result = result._replace(counts={**result.counts, "old": number}, complete=False)
            rest.append(result._replace(findings=new))
        return rest

    def _among(self, checker: Checker, judged: Sequence[tuple[File, Result]]) -> list[list[int]]:
        """For each file, the indexes of its old findings."""
        found, new = [set[int]() for _ in judged], []
        for (file, result), old in zip(judged, found, strict=True):
            listed = {n: finding for n, finding in enumerate(result.findings) if _counts(finding)}
            if checker.name not in self.reconfigured:
                old |= {n for n, finding in listed.items() if finding.rule == UNFORMATTED}
            marks = {
                n: matching.mark_of(file, result, listed[n], self._with_old_names)
                for n in listed.keys() - old
            }
            new.append(marks | {WHOLE_FILE: FAILURE} if result.failure else marks)
        if checker.name not in self._failed:
            try:
                self._compare(checker, [file for file, _ in judged], new, found)
            except (CheckerError, SegueError, OSError) as error:
                self._failed.add(checker.name)
                self.doubts.append(
                    f"which findings of {checker.name} are old, so all count as new: "
                    f"on the earlier files, {str(error).rstrip('.')}"
                )
        return [sorted(old) for old in found]

    @cached_property
    def _renames(self) -> list[tuple[str, str]]:
        changes, root = {} if self.base.is_quick else self.base.changes, self._turn.project.root
        return [
            (relative(new, root), relative(old, root)) for new, old in changes.items() if new != old
        ]

    def _with_old_names(self, text: str) -> str:
        for new, old in self._renames if "." in text else ():
            text = text.replace(new, old)
        return text

    def _compare(
        self, checker: Checker, files: list[File], new: list[dict[int, Mark]], old: list[set[int]]
    ) -> None:
        paths = [self.base.earlier(file.path or Path()) for file in files]
        is_of_run = any(mark.output is not None for marks in new for mark in marks.values())
        wanted = [path for path, marks in zip(paths, new, strict=True) if marks or is_of_run]
        self._load(checker, wanted, is_of_run)
        of_runs = [
            mark
            for path in wanted
            for mark in self._marks[checker.name, path]
            if mark.output is not None
        ]
        moved = Counter[tuple[Path, str, str]]()
        for file, path, marks, own in zip(files, paths, new, old, strict=True):
            if not marks:
                continue
            before = self._marks[checker.name, path]
            placed = {n: mark for n, mark in marks.items() if mark.line}
            if placed and before:
                text = decode_any(self.base.content(path) or b"")[0]
                own |= matching.matched(placed, before, text, file.text)
            own |= {
                n
                for n, mark in marks.items()
                if mark.output is not None and matching.is_known_output(mark, of_runs)
            }
            if of_runs and any(
                mark.output is not None and n not in own for n, mark in marks.items()
            ):
                self.doubts.append(
                    f"how much of the failure of {checker.name} is new: it failed before too"
                )
            if FAILURE in before and WHOLE_FILE in marks:
                own.add(WHOLE_FILE)
            elif FAILURE in before:
                self.doubts.append(
                    f"{file.source.path}: it did not parse before, so all its findings count as new"
                )
            if rest := {n: mark for n, mark in placed.items() if n not in own}:
                own |= self._moved(checker, file, path, rest, moved)

    def _moved(
        self,
        checker: Checker,
        file: File,
        path: Path,
        new: dict[int, Mark],
        used: Counter[tuple[Path, str, str]],
    ) -> set[int]:
        """Those that came with their line from another file, which must have lost it.

        After an edit it need not have yet, since the next edit may take it away.
        """
        base, project = self.base, self._turn.project
        lines = {file.lines.text(mark.line).strip()[:200] for mark in new.values()} - {""}
        sources = [
            source
            for source in (base.holding(lines, path) if lines else ())
            if source != path and (base.is_quick or source in base.changes)
            if checker.takes(Source("", "", project.stored(source))) is True
        ][:_MOST_SOURCES]
        self._load(checker, sources, False)
        found = set()
        for source in sources:
            before = decode_any(base.content(source) or b"")[0]
            now = (
                [_text_of(other) for other, old in base.changes.items() if old == source]
                if not base.is_quick
                else []
            )
            known = Counter((mark.said, mark.text) for mark in self._marks[checker.name, source])
            for n, mark in new.items():
                key = source, mark.said, mark.text
                if n not in found and used[key] < known[key[1:]]:
                    lost = matching.lines_like(mark, before) - matching.lines_like(
                        mark, "\n".join(now)
                    )
                    if lost > 0:
                        used[key] += 1
                        found.add(n)
        return found

    def _load(self, checker: Checker, paths: list[Path], is_of_run: bool) -> None:
        """Have `_marks` for these files. What a whole run said comes with one of them."""
        base, name = self.base, checker.name
        due = [path for path in dict.fromkeys(paths) if (name, path) not in self._marks]
        if not (is_of_run and checker.reads == "project"):
            self._marks |= {(name, path): [] for path in due if base.content(path) is None}
            due = [path for path in due if (name, path) not in self._marks]
        if not due:
            return
        is_many = len(due) > _MOST_TEXTS or name in self.reconfigured
        on_disk = checker.outside.needs_checkout or (checker.reads != "text" and is_many)
        config = [
            [digest(own.read_bytes()) for own in checker.outside.config(path)] for path in due
        ]
        key = msgspec.json.encode([base.tree, checker.code, on_disk, [*map(str, due)], config])
        cached = base.repository.own / CACHE / digest(key)
        try:
            marks = msgspec.json.decode(cached.read_bytes(), type=list[list[Mark]])
        except (OSError, msgspec.DecodeError):
            marks = self._in_checkout(checker, due) if on_disk else self._of_texts(checker, due)
            if base.revision.startswith(SNAPSHOT):
                with suppress(OSError):
                    cached.parent.mkdir(parents=True, exist_ok=True)
                    cached.write_bytes(msgspec.json.encode(marks))
        self._marks |= {(name, path): own for path, own in zip(due, marks, strict=True)}

    def _of_texts(self, checker: Checker, paths: list[Path]) -> list[list[Mark]]:
        files = [_file(path, self.base.content(path) or b"") for path in paths]
        job = Job(files, self._turn, "earlier", set(paths), committed=self.base.content)
        return [_marks_of(*pair) for pair in zip(files, checker.check(job), strict=False)]

    def _in_checkout(self, checker: Checker, paths: list[Path]) -> list[list[Mark]]:
        checkout = self.base.checkout

        def file_at(path: Path) -> File | None:
            return (
                _file(path, path.read_bytes()) if path.is_file() and not is_binary(path) else None
            )

        files = [file_at(path) or _file(path, b"") for path in map(checkout.of, paths)]
        job = Job(files, self._turn, "earlier", set(), file_at, Path.read_bytes, checkout)
        results = list(checker.check(job))
        if any(finding.stops_its_tool for result in results for finding in result.findings):
            self.doubts.append(
                f"which findings of {checker.name} are old: an error stopped it before"
            )
        return [
            _marks_of(*pair, checkout.with_real_paths) for pair in zip(files, results, strict=False)
        ]


@contextmanager
def for_options(turn: Workspace, options: Mapping[str, str]) -> Iterator[Old]:
    """For those of a `check` with `--changed`."""
    with Base(turn.project, options["changed"], "quick" in options) as base:
        yield Old(turn, base)


def _counts(finding: Finding) -> bool:
    """A fix of the whole file comes only where the earlier one needed none."""
    return (finding.verdict != "SKIP" or finding.advisory) and not finding.whole


def _file(path: Path, content: bytes) -> File:
    text, encoding = decode_any(content)
    return File(text, Source(path.name, "", encoding=encoding), path)


def _text_of(path: Path) -> str:
    return decode_any(path.read_bytes())[0] if path.is_file() else ""


def _marks_of(file: File, result: Result, real: Callable[[str], str] = str) -> list[Mark]:
    if result.failure:
        return [FAILURE]
    return [
        matching.mark_of(file, result, finding, real)
        for finding in result.findings
        if _counts(finding)
    ]
