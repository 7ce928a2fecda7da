"""Has the checkers judge the copies, and applies their fixes in memory until nothing changes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace as with_fields

from msgspec.structs import replace

from segue.checks import edits, masking, memory
from segue.checks.checker import Checker, CheckerError, File, Result
from segue.checks.finding import Failure, Finding, grouped
from segue.checks.kept import Kept, identity
from segue.checks.working_copy import WorkingCopy
from segue.runtime.files.workspace import Workspace

_MOST_ROUNDS = 5


class Passes:
    """A checker that fails is noted in `failures`, and the others go on.

    Contextual checkers go last, on all files at once: their guards look across files, at texts
    that must not move afterwards.
    """

    def __init__(
        self, turn: Workspace, checkers: Sequence[Checker], kept: Kept, least: float | None = None
    ) -> None:
        """`least` is the probability of a standing choice."""
        self._turn, self._kept, self._least = turn, kept, least
        plain = (each for each in checkers if not each.contextual)
        self._plain = sorted(plain, key=lambda each: not each.scans)  # Secrets are known first.
        self._contextual = [each for each in checkers if each.contextual]
        self._runs: Counter[str] = Counter()
        self.failures: list[Failure] = []

    def judge(self, copies: Sequence[WorkingCopy]) -> None:
        """Give each copy its findings, and change no text."""
        self._judge(self._plain + self._contextual, copies)
        self._respell(copies, write=False)

    def fix(self, copies: Sequence[WorkingCopy]) -> None:
        self._converge(copies)
        for _ in range(_MOST_ROUNDS):
            self._judge(self._contextual, copies)
            self._respell(copies, write=True)
            if not self._converge(copies):
                return
            for copy in copies:
                for checker in self._contextual:
                    copy.forget(checker.name)
        self.judge(copies)

    def _converge(self, copies: Sequence[WorkingCopy]) -> bool:
        """Apply the other checkers' fixes. Returns whether any text changed."""
        before = [each.now.file for each in copies]
        self._judge(self._plain, copies)
        while moved := [each for each in copies if self._plain and each.advance()]:
            self._judge(self._plain, copies)
            for copy in moved:
                copy.step_back_if_broken()
        return any(each.now.file is not file for each, file in zip(copies, before, strict=True))

    def _judge(self, checkers: Sequence[Checker], copies: Sequence[WorkingCopy]) -> None:
        for checker in checkers:
            own = [each for each in copies if checker in each.checkers]
            try:
                self._run(checker, [each for each in own if checker.name not in each.now.results])
            except CheckerError as error:
                self.failures.append(Failure(str(error), checker=checker.name))
                for copy in own:
                    copy.drop(checker)
                    copy.is_withheld |= checker.scans
                self._judge(checkers, copies)  # A copy may have gone back to an earlier text.
                return

    def _run(self, checker: Checker, copies: list[WorkingCopy]) -> None:
        turn, name = self._turn, checker.name
        given = [self._given(checker, each) for each in copies]
        results: list[Result] = []
        for copy, result in zip(copies, checker.check(given) if given else (), strict=True):
            copy.secrets |= result.secrets
            copy.is_withheld |= bool(result.secrets) or bool(result.failure and checker.scans)
            results.append(result._replace(findings=_listed(name, copy, result)))
            turn.project.progress(len(results), len(copies))
        if not given:
            return
        # Each run is recorded under a name of its own, so that a replay sees each as it was.
        run = f"{name}:{self._runs[name]}" if self._runs[name] else name
        self._runs[name] += 1
        results = self._kept.applied(run, list(zip(given, results, strict=True)))
        for guard in checker.guards:
            results = list(guard(turn, list(zip(given, results, strict=True))))
        for copy, result in zip(copies, results, strict=True):
            named = [replace(it, checker=name) if not it.checker else it for it in result.findings]
            # The notes were for the guards, and can hold most of a file's text.
            copy.now.results[name] = result._replace(findings=named, notes=None)

    def _given(self, checker: Checker, copy: WorkingCopy) -> File:
        file = copy.now.file
        if not checker.contextual or not file.path:
            return file
        noted = memory.still_open(self._turn, checker.name, file.source)
        return with_fields(file, still_open=noted | copy.still_open)

    def _respell(self, copies: Sequence[WorkingCopy], write: bool) -> None:
        """Plan the contextual checkers' fixes and standing choices and, with `write`, make them."""
        names = {each.name for each in self._contextual}
        plan, findings = edits.Plan(), list[Finding]()
        for copy in copies:
            for name in names & copy.now.results.keys():
                findings += (self._planned(it, plan) for it in copy.now.results[name].findings)
        new: dict[str, str] = {}
        by_path = grouped(each for copy in copies for each in copy.now.applied)
        if write and plan.edits:
            choices = [
                it.candidates[0].text if it.is_pending or _is_accepted(it) else None
                for it in findings
            ]
            old = {each.now.file.source.path: each.now.file.text for each in copies}
            earlier = [each for copy in copies for each in copy.now.applied]
            choices += [None] * len(earlier)
            new, moved = edits.apply_in_order(old, [*findings, *earlier], choices, plan)
            findings = moved[: len(findings)]
            by_path = grouped(moved[len(findings) :])
        own = grouped(findings)
        for copy in copies:
            path = copy.now.file.source.path
            results = {
                name: result._replace(findings=[it for it in own[path] if it.checker == name])
                for name, result in copy.now.results.items()
                if name in names
            }
            if path in new:
                copy.push(new[path], plan, by_path[path], results)
            else:
                copy.now.results.update(results)
            if self._plain:
                copy.still_open |= {identity(each) for each in own[path] if each.is_open}

    def _planned(self, finding: Finding, plan: edits.Plan) -> Finding:
        """Put a FIX in the plan, or an entry that the standing choice covers."""
        best = finding.candidates[0] if finding.candidates else None
        if best and finding.is_pending and not plan.add(finding, best.text):
            reason = f"{finding.reason} Its fix overlaps another."
            return replace(finding, verdict="REVIEW", reason=reason, held=True)
        if not (best and finding.is_open and self._least is not None and best.p >= self._least):
            return finding
        checker = next(each for each in self._contextual if each.name == finding.checker)
        asks = finding.is_held or finding.places or finding.rule in checker.always_asks
        if asks or not plan.add(finding, best.text):
            return finding
        kept = best.text if best.text == finding.word else None
        return replace(finding, accepted_above=self._least, chosen=kept)


def _is_accepted(finding: Finding) -> bool:
    return finding.is_open and finding.accepted_above is not None


def _listed(checker: str, copy: WorkingCopy, result: Result) -> list[Finding]:
    """Those on the lines that were asked for. A word within a secret is none to respell."""
    lines, text = copy.now.lines, copy.now.file.text
    found = [
        each if each.checker == checker else replace(each, checker=checker)
        for each in result.findings
        if lines is None or each.span is None or any(_lies_on(each, *it) for it in lines)
    ]
    if not (secrets := frozenset(copy.secrets)):
        return found
    outside = (it for it in found if not (it.spelling and masking.touches(it, text, secrets)))
    return [masking.starred(each, text, secrets) for each in outside]


def _lies_on(finding: Finding, first: int, end: int) -> bool:
    """For one of several lines, such as a formatter's hunk, any of them will do."""
    last, column = finding.end or (finding.line, 0)
    return finding.line < end and first <= max(finding.line, last - (column == 1))


def outcome(copies: Sequence[WorkingCopy]) -> list[list[Finding]]:
    """Each copy's findings in reading order, with no secret in them."""
    secrets = frozenset(secret for each in copies for secret in each.secrets)
    found = []
    for copy in copies:
        text, own = copy.now.file.text, [*copy.now.applied, *copy.findings()]
        if copy.now.applied or len(copy.now.results) > 1:
            own.sort(key=lambda each: (each.line, each.column))
        found.append([masking.masked(each, text, secrets) for each in own] if secrets else own)
    return found


def protect(turn: Workspace, copies: Sequence[WorkingCopy]) -> None:
    """Have the ledger record each file that holds a secret by its hash alone, before and after."""
    long = frozenset(it for each in copies for it in each.secrets if len(it) >= masking.DISTINCTIVE)
    for copy in copies:
        file = copy.now.file
        shares = long and masking.hidden(file.text, long) != file.text
        if file.path and (copy.is_withheld or shares):
            turn.withhold(file.path)
