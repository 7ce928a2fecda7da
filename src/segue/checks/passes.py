"""Has the checkers judge the copies, and applies their fixes in passes until nothing changes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace as with_fields
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from segue.checks import masking, memory, side_by_side
from segue.checks.checker import Checker, CheckerError, Job, NotInstalled, Overrun, Result, TimedOut
from segue.checks.file import File
from segue.checks.finding import SUPPRESSED, Failure, Finding
from segue.checks.kept import Kept
from segue.checks.repository import SNAPSHOT
from segue.checks.tree import Tree
from segue.checks.word_fixes import respell
from segue.checks.working_copy import WorkingCopy
from segue.runtime.files import scanned
from segue.runtime.files.workspace import Workspace

if TYPE_CHECKING:
    from segue.checks.old import Old

_MOST_ROUNDS = 5


class _Run(NamedTuple):
    checker: Checker
    due: list[WorkingCopy]
    job: Job
    answers: list[Result]


class Passes:
    """A checker that fails is noted in `failures`, and the others go on.

    Checkers of words go after the quick ones, on all files at once: their guards look across files,
    at texts that must not move afterwards. Those of the whole project go last, as they are slow,
    and may add the copies of other files to the list.
    """

    def __init__(
        self,
        turn: Workspace,
        checkers: Sequence[Checker],
        kept: Kept,
        least: float | None = None,
        old: "Old | None" = None,
    ) -> None:
        """`least` is the probability of a standing choice. With `old`, only new findings stand."""
        self._old = old
        self._turn, self._kept, self._least = turn, kept, least
        self._quick = [checker for checker in checkers if checker.reads in ("text", "disk")]
        self._words = [checker for checker in checkers if checker.reads == "words"]
        self._wide = [checker for checker in checkers if checker.reads == "project"]
        if self._quick or self._wide:
            turn.hold_until_recorded()  # Any of them may yet find a secret.
        self._mode: Literal["fix", "report", "preview"] = "report"
        self._runs: Counter[str] = Counter()
        self._seen: dict[str, list[File]] = {}
        """For each checker, the changed files as its last run met them."""
        self._found: dict[Path, dict[str, set[str]]] = defaultdict(dict)
        """The secrets in each file, by the checker that found them."""
        self._first_to_say: dict[File, dict[object, str]] = defaultdict(dict)
        self._secrets: set[str] = set()
        self.failures: list[Failure] = []

    def judge(self, copies: list[WorkingCopy]) -> None:
        """Give each copy its findings, and change no text."""
        self._mode = "report"
        self._judge(self._quick + self._wide + self._words, copies)
        self._respell(copies, write=False)

    def fix(self, copies: list[WorkingCopy]) -> None:
        self._mode = "fix" if self._turn.access.live else "report"
        self._fix(copies)

    def preview(self, copies: list[WorkingCopy]) -> None:
        """After `judge`: `fix`, as far as that can be done with nothing written to disk."""
        self._mode = "preview"
        self._fix(copies)

    def _fix(self, copies: list[WorkingCopy]) -> None:
        self._converge(self._quick, copies)
        for _ in range(_MOST_ROUNDS):
            self._judge(self._words, copies)
            self._respell(copies, write=True)
            before = _changed(copies)
            self._converge(self._quick, copies)
            self._converge(self._quick + self._wide if self._wide else [], copies)
            if _changed(copies) == before:
                return
            for copy in copies:
                for checker in self._words:
                    copy.forget(checker.name)
        self._judge(self._words, copies)
        self._respell(copies, write=False)

    def _respell(self, copies: list[WorkingCopy], write: bool) -> None:
        names, more_passes = {checker.name for checker in self._words}, self._quick + self._wide
        respell(copies, names, self._least, write, bool(more_passes))

    def _converge(self, checkers: Sequence[Checker], copies: list[WorkingCopy]) -> None:
        self._judge(checkers, copies)
        while moved := [copy for copy in copies if checkers and copy.advance()]:
            self._judge(checkers, copies)
            for copy in moved:
                copy.step_back_if_broken()
        self._judge(checkers, copies)

    def _judge(self, checkers: Sequence[Checker], copies: list[WorkingCopy]) -> None:
        """Until each has judged the texts as they stand, which a command may change meanwhile."""
        while due := [checker for checker in checkers if self._unjudged(checker, copies)]:
            readers = list(takewhile(lambda checker: checker.outside.only_reads, due))
            self._run(readers if readers and self._turn.access.live else due[:1], copies)

    def _unjudged(self, checker: Checker, copies: list[WorkingCopy]) -> list[WorkingCopy]:
        own = [copy for copy in copies if checker in copy.checkers or self._screens(checker, copy)]
        unjudged = [copy for copy in own if checker.name not in copy.now.results]
        if checker.reads in ("text", "words"):
            return unjudged
        is_stale = self._seen.get(checker.name, []) != _changed(copies)
        if checker.reads == "project":
            return own if unjudged or is_stale else []
        # An unasked file is here for what the others do to it, so their fixes count too.
        return [
            copy
            for copy in own
            if checker.name not in copy.now.results or (is_stale and not copy.is_asked)
        ]

    def _screens(self, checker: Checker, copy: WorkingCopy) -> bool:
        """Whether it scans a file that nobody named, only so that no report or record quotes it."""
        return (
            checker.outside.scans
            and checker.reads != "project"
            and not (copy.is_asked or checker in copy.checkers)
            and all(failure.checker != checker.name for failure in self.failures)
            and checker.takes(copy.now.file.source) is True
        )

    def _run(self, group: list[Checker], copies: list[WorkingCopy]) -> None:
        """Several run side by side."""
        tree, off_disk = Tree(self._turn, copies), set[Path]()
        if group[0].reads in ("disk", "project"):
            off_disk = tree.lay_out(self.failures) if self._mode == "fix" else tree.off_disk()
        old = self._old if self._turn.access.live else None
        committed, moved_in = (old.committed, old.uncommitted.moved_in) if old else (None, None)
        runs = []
        for checker in group:
            if due := self._unjudged(checker, copies):
                given = [self._given(checker, copy) for copy in due]
                job = Job(given, self._turn, self._mode, off_disk, tree.file_at, committed)
                unasked = {
                    path for copy in due if not copy.is_asked and (path := copy.now.file.path)
                }
                job = job._replace(unasked=unasked, moved_in=moved_in)
                if old:
                    may_stay = partial(old.may_stay, checker)
                    job = job._replace(may_stay=may_stay, is_kept=self._kept.has)
                if old and old.base.revision.startswith(SNAPSHOT):
                    job = job._replace(at_commit=old.at_commit)
                runs.append(_Run(checker, due, job, []))
        if runs[1:]:
            self._turn.changing_in_place().save([])  # Its lock belongs to the thread that takes it.
            outcomes = side_by_side.outcomes([partial(self._ask, run) for run in runs])
        else:
            outcomes = [*map(self._ask, runs)]
        # A checker that fails takes its fixes back, so the others go first.
        for run, error in sorted(zip(runs, outcomes, strict=True), key=lambda pair: bool(pair[1])):
            try:
                if error:
                    raise error
                self._take(run, tree, copies)
            except CheckerError as failure:
                cause, paths = str(failure), [file.path for file in run.job.files if file.path]
                if self._old and isinstance(failure, TimedOut):
                    cause = self._old.timeout_of(run.checker, paths, cause)
                elif self._old and not isinstance(failure, Overrun | NotInstalled):
                    cause = self._old.failure_of(run.checker, paths, cause)
                self.failures += [Failure(cause, checker=run.checker.name)] if cause else []
                for copy in copies:
                    copy.drop(run.checker)

    def _ask(self, run: _Run) -> CheckerError | None:
        try:
            for result in run.checker.check(run.job):
                run.answers.append(result)
                if run.checker.reads in ("text", "words"):  # A program answers for all at once.
                    self._turn.project.progress(min(len(run.answers), len(run.due)), len(run.due))
        except CheckerError as error:
            return error
        return None

    def _take(self, run: _Run, tree: Tree, copies: list[WorkingCopy]) -> None:
        """Give the copies a checker's answers."""
        turn, (checker, due, job, answers), name = self._turn, run, run.checker.name
        due += [tree.copy_at(result.path) for result in answers[len(due) :] if result.path]
        if self._mode == "fix" and checker.reads in ("disk", "project"):
            tree.take_writes(name)
        self._seen[name] = _changed(copies)
        results = []
        for copy, result in zip(due, answers, strict=True):
            self._note_secrets(name, copy, result)
            result = Result(complete=False) if self._screens(checker, copy) else result
            results.append(_listed(checker, copy, self._unrepeated(name, copy, result)))
        answers.clear()
        files = job.files if checker.reads == "words" else [copy.now.file for copy in due]
        # Each run is recorded under a name of its own, so that a replay sees each as it was.
        key = f"{name}:{self._runs[name]}" if self._runs[name] else name
        self._runs[name] += 1
        judged = list(zip(files, results, strict=True))
        results = self._kept.applied(key, judged)
        if self._old and checker.reads != "words":
            results = self._old.without(key, checker, judged, results)
        if checker.guard:
            results = list(checker.guard(turn, list(zip(files, results, strict=True))))
        for copy, result in zip(due, results, strict=True):
            named = [
                finding if finding.checker else replace(finding, checker=name)
                for finding in result.findings
            ]
            copy.forget(name)
            if not (checker in copy.checkers or self._screens(checker, copy)):
                copy.checkers.append(checker)
            # The notes were for the guard, and can hold most of a file's text.
            copy.now.results[name] = result._replace(findings=named, notes=None)

    def _unrepeated(self, checker: str, copy: WorkingCopy, result: Result) -> Result:
        """Without what another checker has said, as when mypy runs for several versions."""
        if len(self._quick + self._wide) < 2:
            return result
        first = self._first_to_say[copy.now.file]
        own = [
            finding
            for finding in result.findings
            if finding.verdict == "SKIP"
            or not finding.span
            or first.setdefault(
                (finding.span, finding.rule, finding.reason, finding.candidates), checker
            )
            == checker
        ]
        return result._replace(
            findings=own, complete=result.complete and len(own) == len(result.findings)
        )

    def _given(self, checker: Checker, copy: WorkingCopy) -> File:
        file = copy.now.file
        if checker.reads != "words" or not file.path:
            return file
        noted = memory.still_open(self._turn, checker.name, file.source)
        return with_fields(file, still_open=noted | copy.still_open)

    def _note_secrets(self, checker: str, copy: WorkingCopy, result: Result) -> None:
        copy.secrets |= result.secrets
        self._secrets |= copy.secrets
        if result.secrets and (path := copy.now.file.path):
            self._found[path].setdefault(checker, set()).update(result.secrets)
            self._turn.withhold(path)

    def protect(self, copies: Sequence[WorkingCopy]) -> None:
        """Have the ledger record each file that holds a secret by its hash alone, from now on."""
        turn, scanners = self._turn, {checker.name for checker in self._quick + self._wide}
        long = frozenset(value for value in self._secrets if len(value) >= scanned.DISTINCTIVE)
        for copy in copies if scanners else ():
            if (path := (file := copy.now.file).path) is None:
                continue
            # Only a scanner that has read the whole file can clear it of what it found before.
            judged, before = copy.judged(), turn.scanners_of(file.source.stored or "")
            marks = {
                name: before[name] for name in before.keys() & scanners if not judged.get(name)
            }
            for name, values in self._found.get(path, {}).items():
                marks[name] = sorted(map(scanned.mark, values))
            if marks != before:
                turn.note_scan(path, marks)
            if long and masking.hidden(file.text, long) != file.text:
                turn.withhold(path)

    def masked(self, failure: Failure) -> Failure:
        known = scanned.found_again(failure.cause, self._turn.known_marks())
        return replace(failure, cause=masking.without(failure.cause, self._secrets | known))


def _changed(copies: Sequence[WorkingCopy]) -> list[File]:
    return [copy.now.file for copy in copies if copy.versions[1:]]


def _listed(checker: Checker, copy: WorkingCopy, result: Result) -> Result:
    """With the words on the lines that were asked for. A word in a secret is none to respell."""
    text, name = copy.now.file.text, checker.name
    lines = copy.now.lines if checker.reads == "words" else None
    found = [
        finding if finding.checker == name else replace(finding, checker=name)
        for finding in result.findings
        if lines is None
        or not finding.span
        or any(first <= finding.line < end for first, end in lines)
    ]
    if not copy.is_asked:  # Nobody asked for this file to be edited.
        found = [
            replace(finding, verdict="REVIEW") if finding.is_pending else finding
            for finding in found
            if not finding.reason.startswith(SUPPRESSED)
        ]
    if secrets := frozenset(copy.secrets):
        outside = (
            finding
            for finding in found
            if not (checker.reads == "words" and masking.touches(finding, text, secrets))
        )
        found = [masking.starred(finding, text, secrets) for finding in outside]
    return result._replace(findings=found)


def outcome(copies: Sequence[WorkingCopy]) -> list[list[Finding]]:
    """Each copy's findings in reading order, with no secret in them."""
    secrets = frozenset(secret for copy in copies for secret in copy.secrets)
    found = []
    for copy in copies:
        text, own = copy.now.file.text, [*copy.now.applied, *copy.findings()]
        if copy.now.applied or len(copy.now.results) > 1:
            own.sort(key=lambda finding: (finding.line, finding.column))
        found.append(
            [masking.masked(finding, text, secrets) for finding in own] if secrets else own
        )
    return found
