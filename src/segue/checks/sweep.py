"""One pass over files: read them, have every checker judge them, and write the fixes."""

import errno
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace as with_fields
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from segue.checks import edits, memory, unread
from segue.checks.checker import Checker, CheckerError, File, Result, Skip
from segue.checks.choose import Chooser
from segue.checks.decoding import DecodingError, decode
from segue.checks.finding import (
    Failure,
    Finding,
    Output,
    Source,
    Unread,
    grouped,
    numbered,
    skipped_file,
)
from segue.checks.kept import Kept
from segue.checks.patch import patch
from segue.checks.questions import with_groups
from segue.runtime import files
from segue.runtime.paths import relative
from segue.runtime.workspace import Workspace

Ranges = Sequence[tuple[int, int]]


class Options(NamedTuple):
    write: bool = True
    diff: bool = False
    review_all: bool = False
    encoding: str | None = None
    changed: str | None = None
    accept_above: float | None = None


class _Entry(NamedTuple):
    """A file that was read. `results` fills up by checker, and `lines` limits the findings."""

    file: File
    checkers: list[Checker]
    results: dict[str, Result]
    lines: Ranges | None = None


class Sweep:
    """A file or a checker that fails is noted in `failures`, and the others go on."""

    def __init__(self, turn: Workspace, checkers: Sequence[Checker], options: Options) -> None:
        self._turn, self._checkers, self._options = turn, checkers, options
        self._kept = Kept(turn)
        self._skipped: list[Finding] = []
        self._unread: list[Unread] = []
        self.failures: list[Failure] = []
        self.counts: Counter[str] = Counter()

    def over_text(self, text: str, format: str) -> Output:
        entries = []
        if len(text) > files.SIZE_LIMIT:
            self.failures.append(Failure("The text is over the limit of 50 MB; split it"))
        else:
            file = File(text, Source("-", format), review_all=self._options.review_all)
            takers = [each for each in self._checkers if each.takes(file.source) is True]
            entries.append(_Entry(file, takers, {}))
        output, texts = self._run(entries)
        self._asks(output)
        return replace(output, text=texts.get("-", text))

    def over_files(self, chooser: Chooser, paths: Sequence[Path]) -> Output:
        turn, revision = self._turn, self._options.changed
        changed = None
        if revision:
            from segue.checks.changed import changed_lines

            changed = turn.observe(
                f"changed:{revision}", lambda: changed_lines(turn.folder, revision)
            )
        entries = []
        for path, source, rule in chooser.choose(turn, paths):
            try:
                if rule != "bad-name" and turn.access.is_missing(path):
                    raise OSError(errno.ENOENT, "there is no such file or folder; check the path")
                if changed is not None and os.path.realpath(path) not in changed:
                    continue
                lines = changed and changed[os.path.realpath(path)]
                if rule:
                    self._skip(path, source, rule)
                elif entry := self._read(path, source, lines, self._options.encoding):
                    entries.append(entry)
            except OSError as error:
                self.failures.append(Failure(error.strerror or str(error), source.path))
            except DecodingError as error:
                self.failures.append(Failure(error.cause, source.path, error.line))
        output, _ = self._run(entries)
        by_path, asks = grouped(output.findings), self._asks(output)
        for source in output.sources:
            content = turn.read(turn.project.located(source.stored or "")) or b""
            memory.remember(turn, source, content, by_path[source.path], output.checkers, asks)
        met = [each.file.source.path for each in entries]
        met += [each.path for each in self.failures] + [each.path for each in self._unread]
        folders = {turn.folder / name.rpartition("/")[0] for name in met}
        empty = [
            turn.shown(named)
            for named in paths
            if turn.is_folder(named) and not any(each.is_relative_to(named) for each in folders)
        ]
        # pre-commit sets the first of these, and git the second for any hook of a commit.
        staged = "PRE_COMMIT" in os.environ or "GIT_INDEX_FILE" in os.environ
        return replace(output, empty=[] if revision else empty, staged=staged)

    def over_sources(self, sources: Sequence[Source], text: str) -> Output:
        """Check again what an earlier sweep did, leaving no note. `text` is that of no file."""
        entries = []
        for source in sources:
            path = self._turn.project.located(source.stored) if source.stored else None
            if path is None:
                entries.append(_Entry(File(text, source, review_all=True), [*self._checkers], {}))
                continue
            with suppress(OSError, DecodingError):  # Its entries are then reported as edited.
                entries += filter(None, [self._read(path, source, None, source.encoding)])
        return self._run(entries)[0]

    def _asks(self, output: Output) -> bool:
        """Whether this turn takes over the question. One that only reports queues nothing."""
        waits = any(each.is_open or each.is_pending for each in output.findings)
        if self._options.write or not waits or self._turn.call.flow:
            return True
        self._turn.stay_out_of_queue()
        return False

    def _skip(self, path: Path, source: Source, rule: str, reason: str = "") -> None:
        self._skipped.append(skipped_file(source.path, rule, reason))
        if cause := unread.of_skipped(path, source, rule, self._checkers):
            self._unread.append(Unread(source.path, cause))

    def _read(
        self, path: Path, source: Source, lines: Ranges | None, encoding: str | None
    ) -> _Entry | None:
        """None if no checker takes the file."""
        checkers, results, why = [], {}, Skip("unknown-kind", "")
        for checker in self._checkers:
            if isinstance(taken := checker.takes(source), Skip):
                why, skip = taken, skipped_file(source.path, taken.rule, taken.reason)
                results[checker.name] = Result([replace(skip, checker=checker.name)])
            elif taken:
                checkers.append(checker)
        if why.suspect and (cause := unread.doubt(path, source, self._checkers)):
            self._unread.append(Unread(source.path, cause))
        if not checkers and not why.clean:
            self._skip(path, source, why.rule, why.reason)
            return None
        if (content := self._turn.read(path)) is None:
            raise OSError(errno.ENOENT, "there is no such file; check the path")
        text, encoding = decode(content if checkers else b"", encoding, source.format)
        source = replace(source, encoding=encoding, whole=lines is None)
        file = File(text, source, path, review_all=self._options.review_all)
        return _Entry(file, checkers, results, lines=lines)

    def _run(self, entries: list[_Entry]) -> tuple[Output, dict[str, str]]:
        """The output, and the texts that were fixed."""
        for checker in self._checkers:
            self._judge(checker, [each for each in entries if checker in each.checkers])
        findings, sources = [*self._skipped], []
        for entry in entries:
            judged = {name: each for name, each in entry.results.items() if not each.failure}
            self.failures += [each.failure for each in entry.results.values() if each.failure]
            own = [finding for result in judged.values() for finding in result.findings]
            findings += sorted(own, key=_position) if len(judged) > 1 else own
            for result in judged.values():
                self.counts.update(result.counts)
                self._unread += result.unread
            if judged:
                complete = {name: each.complete for name, each in judged.items()}
                sources.append(replace(entry.file.source, checkers=complete))
        given = {entry.file.source.path: entry.file for entry in entries}
        plan = edits.Plan()
        findings = numbered(_planned(each, plan) for each in findings)
        if (least := self._options.accept_above) is not None:
            findings = [self._accepted(each, least, plan) for each in findings]
        diff = self._diff(given, plan) if self._options.diff else None
        texts: dict[str, str] = {}
        if self._options.write:
            texts, findings = self._fix(given, findings, plan)
        findings = with_groups(findings, self._checkers)
        errors = [str(each) for each in self.failures]
        codes = {each.name: each.code for each in self._checkers}
        output = Output(findings, sources, [], errors, None, diff, {}, self.failures, codes)
        return replace(output, unread=self._unread), texts

    def _judge(self, checker: Checker, entries: list[_Entry]) -> None:
        turn, name = self._turn, checker.name
        given = [
            with_fields(file, still_open=memory.still_open(turn, name, file.source))
            if file.path
            else file
            for file, *_ in entries
        ]
        results: list[Result] = []
        try:
            for entry, result in zip(entries, checker.check(given) if given else (), strict=True):
                findings = [
                    each if each.checker == name else replace(each, checker=name)
                    for each in result.findings
                    if entry.lines is None
                    or each.span is None
                    or any(first <= each.line < end for first, end in entry.lines)
                ]
                results.append(result._replace(findings=findings))
                turn.project.progress(len(results), len(entries))
            results = self._kept.applied(name, list(zip(given, results, strict=True)))
            for guard in checker.guards:
                results = list(guard(turn, list(zip(given, results, strict=True))))
        except CheckerError as error:
            self.failures.append(Failure(str(error), checker=name))
            return
        for entry, result in zip(entries, results, strict=True):
            own = [it if it.checker else replace(it, checker=name) for it in result.findings]
            entry.results[name] = result._replace(findings=own)

    def _accepted(self, finding: Finding, least: float, plan: edits.Plan) -> Finding:
        """Put an entry in the plan, if the standing choice covers it."""
        if not finding.is_open or finding.is_held or finding.places or not finding.spelling:
            return finding
        checker = next(each for each in self._checkers if each.name == finding.checker)
        best = finding.candidates[0]
        if (
            best.p < least
            or finding.rule in checker.always_asks
            or not plan.add(finding, best.text)
        ):
            return finding
        kept = best.text if best.text == finding.word else None
        return replace(finding, accepted_above=least, chosen=kept)

    def _diff(self, given: dict[str, File], plan: edits.Plan) -> str:
        # A patch can't reach above the folder in which it is applied.
        folder = self._turn.folder
        inside = all(each.path.is_relative_to(folder) for each in given.values() if each.path)
        base = folder if inside else self._turn.project.root
        return "".join(
            patch(relative(file.path, base) if file.path else name, file.text, plan.edits[name])
            for name, file in given.items()
            if plan.edits.get(name)
        )

    def _fix(
        self, given: dict[str, File], findings: list[Finding], plan: edits.Plan
    ) -> tuple[dict[str, str], list[Finding]]:
        """Write the fixes. In a file that cannot be written, they stay pending."""
        old = {name: file.text for name, file in given.items()}
        contents: dict[Path, bytes | None] = {}
        failed = {}
        for name, text in plan.texts(old).items():
            path, encoding = given[name].path, given[name].source.encoding
            try:
                contents |= {path: text.encode(encoding)} if path else {}
            except UnicodeError:
                failed[name] = f"{encoding} lacks the characters of its fixes; save it as UTF-8"
        for path, error in self._turn.write(contents).items():
            failed[self._turn.shown(path)] = error.strerror or str(error)
        for name, cause in failed.items():
            self.failures.append(Failure(cause, name, writing=True))
            del plan.edits[name]
        chosen = {
            each.id: each.candidates[0].text
            for each in findings
            if each.is_pending or (each.is_open and each.accepted_above is not None)
            if each.path not in failed
        }
        return edits.apply(old, findings, chosen, plan)


def _position(finding: Finding) -> tuple[int, int]:
    return finding.line, finding.column


def _planned(finding: Finding, plan: edits.Plan) -> Finding:
    """Put a FIX in the plan, or else hand it back."""
    if finding.verdict != "FIX":
        return finding
    if not finding.places and plan.add(finding, finding.candidates[0].text):
        return finding
    reason = f"{finding.reason} Its fix overlaps another, or reaches into another file."
    return replace(finding, verdict="REVIEW", reason=reason, held=True)
