"""A check of files: read them, have `passes` judge and fix them, and write what changed."""

import errno
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from segue.checks import edits, memory, unread
from segue.checks.checker import Checker, Result, Skip
from segue.checks.choose import Chooser
from segue.checks.decoding import DecodingError, decode, decode_any, is_binary
from segue.checks.effects import Effects
from segue.checks.file import File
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
from segue.checks.listing import ignored_among
from segue.checks.masking import hidden
from segue.checks.passes import Passes, outcome
from segue.checks.patch import hunks, patch
from segue.checks.questions import with_groups
from segue.checks.staged import is_staged
from segue.checks.working_copy import Ranges, Version, WorkingCopy
from segue.runtime.files.workspace import Workspace
from segue.runtime.system import disk
from segue.runtime.system.paths import leads_into, relative

if TYPE_CHECKING:
    from segue.checks.old import Old


_LEADS_OUT = "It is a link that leads out of the project. To check it, name it."
_MOST_REWORDED = 20
"""Each may cost a walk of the project."""


class Options(NamedTuple):
    write: bool = True
    diff: bool = False
    review_all: bool = False
    encoding: str | None = None
    changed: str | None = None
    accept_above: float | None = None
    quick: bool = False


class Sweep:
    """A file or a checker that fails is noted in `failures`, and the others go on."""

    def __init__(
        self,
        turn: Workspace,
        checkers: Sequence[Checker],
        options: Options,
        old: "Old | None" = None,
    ) -> None:
        self._turn, self._checkers, self._options, self._old = turn, checkers, options, old
        self._passes = Passes(turn, checkers, Kept(turn), options.accept_above, old)
        self._skipped: list[Finding] = []
        self._unread: list[Unread] = []
        self.failures: list[Failure] = []
        self.counts: Counter[str] = Counter()

    def over_text(self, text: str, format: str) -> Output:
        copies = []
        if len(text) > disk.SIZE_LIMIT:
            self.failures.append(Failure("The text is over the limit of 50 MB; split it"))
        else:
            file = File(text, Source("-", format), review_all=self._options.review_all)
            takers = [checker for checker in self._checkers if checker.takes(file.source) is True]
            copies.append(WorkingCopy([Version(file, {})], takers))
        output, texts = self._run(copies)
        self._asks(output)
        return replace(output, text=texts.get("-", text))

    def over_files(self, chooser: Chooser, paths: Sequence[Path]) -> Output:
        turn, revision = self._turn, self._options.changed
        changed = self._changed(revision, paths) if revision and not self._options.quick else None
        effects = Effects(turn, self._checkers, None if self._options.quick else self._old)
        copies, met_paths, gone = [], [], effects.deleted_among(paths)
        links: dict[Path, list[Checker]] = {}
        for path, source, rule in chooser.choose(turn, paths):
            try:
                if rule != "bad-name" and turn.access.is_missing(path):
                    if any(other.is_relative_to(path) for other in gone):
                        continue
                    raise OSError(errno.ENOENT, "there is no such file or folder; check the path")
                if changed is not None and os.path.realpath(path) not in changed:
                    continue
                lines = changed[os.path.realpath(path)] if changed else None
                met_paths.append(path)
                if rule == "symlink" and (takers := effects.following(path, source)):
                    if leads_into(path, turn.project.root):
                        links[path.resolve()] = takers
                    else:  # It may lead to a private file, which a check would record.
                        self._unread.append(Unread(source.path, _LEADS_OUT))
                elif rule:
                    self._skip(path, source, rule)
                elif copy := self._read(path, source, lines, self._options.encoding):
                    copies.append(copy)
            except OSError as error:
                self.failures.append(Failure(error.strerror or str(error), source.path))
            except DecodingError as error:
                self.failures.append(Failure(error.cause, source.path, error.line))
        copies += effects.besides(copies, links)
        if not self._options.quick and (changed is not None or turn.project.root not in paths):
            unmet = effects.changed_among(paths, changed or ())
            others = effects.affected([*dict.fromkeys(met_paths + unmet)], gone, copies)
            effects.note_broken_links(chooser, gone + unmet)
            copies += others
            if others:
                self._reword_skips(effects, paths if changed is None else met_paths)
        output, _ = self._run(copies)
        by_path, asks = grouped(output.findings), self._asks(output)
        for source in output.sources:
            memory.remember(turn, source, by_path[source.path], self._checkers, asks)
        met = [copy.now.file.source.path for copy in copies]
        met += [failure.path for failure in self.failures] + [gap.path for gap in self._unread]
        folders = {turn.folder / name.rpartition("/")[0] for name in met}
        empty = [
            turn.shown(named)
            for named in paths
            if turn.is_folder(named) and not any(walked.is_relative_to(named) for walked in folders)
        ]
        doubts = list(dict.fromkeys(self._old.doubts if self._old else ()))
        return replace(output, empty=[] if revision else empty, staged=is_staged(), doubts=doubts)

    def _reword_skips(self, effects: Effects, paths: Sequence[Path]) -> None:
        """A named configuration file is of no unknown kind."""
        named = {self._turn.shown(path): path for path in paths}
        for index, skip in enumerate(self._skipped[:_MOST_REWORDED]):
            path = named.get(skip.path)
            if path and skip.rule == "unknown-kind" and effects.has_any(path):
                self._skipped[index] = skipped_file(skip.path, "affects-others")

    def _changed(self, revision: str, named: Sequence[Path]) -> dict[str, Ranges | None]:
        """The files that differ, each with the lines on which words count."""
        turn, old = self._turn, self._old

        def look() -> Mapping[str, Ranges | None]:
            if old is None:
                from segue.checks.base import lines_since

                return lines_since(turn.project, turn.folder, revision)
            lines = old.base.lines()
            # No revision has a file that git ignores, so one that is named is new throughout.
            root = turn.project.root
            files = [str(path) for path in named if path.is_file() and root in path.parents]
            new = dict.fromkeys(ignored_among(root, files, with_tracked=False) if files else ())
            old.base.also_new += map(Path, new)
            return {name: lines.get(name, []) for name in map(str, old.base.touched())} | new

        changed: dict[str, Ranges | None] = turn.observe(f"changed:{revision}", look)
        return changed

    def over_sources(self, sources: Sequence[Source], text: str) -> Output:
        """Check again what an earlier sweep did, leaving no note. `text` is that of no file."""
        copies = []
        for source in sources:
            path = self._turn.project.located(source.stored) if source.stored else None
            if path is None:
                version = Version(File(text, source, review_all=True), {})
                copies.append(WorkingCopy([version], [*self._checkers]))
                continue
            with suppress(OSError, DecodingError):  # Its entries are then reported as edited.
                copies += filter(None, [self._read(path, source, None, source.encoding)])
        return self._run(copies)[0]

    def _asks(self, output: Output) -> bool:
        """Whether this turn takes over the question. One that only reports queues nothing."""
        waits = any(finding.is_open or finding.is_pending for finding in output.findings)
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
    ) -> WorkingCopy | None:
        """None if no checker takes the file."""
        checkers, results, why = [], {}, Skip("unknown-kind", "")
        for checker in self._checkers:
            if lines == [] and checker.reads == "words":  # It has only moved, or come by a merge.
                continue
            if (taken := checker.takes(source)) is True:
                checkers.append(checker)
            elif isinstance(taken, Skip) and taken.rule != "unknown-kind":
                why, skip = taken, skipped_file(source.path, taken.rule, taken.reason)
                results[checker.name] = Result([replace(skip, checker=checker.name)])
        if lines == [] and not checkers:
            return None
        if why.doubt and (cause := unread.doubt(path, source, self._checkers)):
            self._unread.append(Unread(source.path, cause))
        if not checkers and not why.clean:
            self._skip(path, source, why.rule, why.reason)
            return None
        is_prose = any(checker.reads == "words" for checker in checkers)
        if checkers and not is_prose and is_binary(path):
            self._skip(path, source, "binary")  # A checker of all files meets images too.
            return None
        if (content := self._turn.read(path)) is None:
            raise OSError(errno.ENOENT, "there is no such file; check the path")
        text, encoding = (
            decode(content, encoding, source.format) if is_prose else decode_any(content)
        )
        source = replace(source, encoding=encoding, whole=lines is None)
        file = File(text, source, path, review_all=self._options.review_all)
        if not source.format and (cause := unread.suspicion(path, source, self._checkers)):
            self._unread.append(Unread(source.path, cause))
        secrets = {*self._turn.secrets_in(path)}
        is_asked = not (self._old and self._old.has_new_conflict(path, text))
        version = Version(file, results, lines)
        return WorkingCopy([version], checkers, secrets=secrets, is_asked=is_asked)

    def _run(self, copies: list[WorkingCopy]) -> tuple[Output, dict[str, str]]:
        """The output, and the texts that were fixed."""
        turn, options = self._turn, self._options
        (self._passes.fix if options.write else self._passes.judge)(copies)
        diff = self._diff(copies) if options.diff else None
        self._passes.protect(copies)
        unwritten = self._write(copies)
        # In a file that cannot be written, the fixes stay pending.
        for copy in unwritten:
            del copy.versions[1:]
        self._passes.judge([copy for copy in unwritten if copy.is_writable])
        sources = [source for copy in copies if (source := self._judged(copy))]
        failures = dict.fromkeys([*self._passes.failures, *self.failures])
        self.failures = [*map(self._passes.masked, failures)]
        # A guard saw neither of these as they now are, so its places in them are wrong.
        unseen = [
            copy
            for copy in copies
            if copy.is_changed and all(checker.reads != "words" for checker in copy.checkers)
        ]
        moved = {copy.now.file.source.path for copy in (*unwritten, *unseen)}
        findings = self._skipped + [
            edits.unplaced(finding, moved) if moved else finding
            for own in outcome(copies)
            for finding in own
        ]
        # Each step copies the findings, of which there may be very many, so the older ones go.
        for version in (version for copy in copies for version in copy.versions):
            version.results.clear()
        findings = numbered(findings)
        findings = with_groups(findings)
        errors = [str(failure) for failure in self.failures]
        fixed = {path for copy in copies if copy.is_changed and (path := copy.now.file.path)}
        codes = {
            checker.name: (checker.outside.code_after(fixed) if fixed else None) or checker.code
            for checker in self._checkers
        }
        files = [(copy.now.file.path, checker) for copy in copies for checker in copy.checkers]
        config = {
            marker for path, checker in files if path for marker in checker.outside.config(path)
        }
        output = Output(findings, sources, [], errors, None, diff, {}, self.failures, codes)
        output = replace(
            output, unread=self._unread, config=sorted(map(turn.project.stored, config))
        )
        return output, {
            copy.now.file.source.path: copy.now.file.text for copy in copies if copy.is_changed
        }

    def _judged(self, copy: WorkingCopy) -> Source | None:
        """Take in a file's failures and counts. None if no checker could judge it."""
        judged, words = (
            copy.judged(),
            {checker.name for checker in copy.checkers if checker.reads == "words"},
        )
        for name, result in copy.now.results.items():
            if (failure := result.failure) and name in words and judged:
                # Our own parser's doubt is no fault of a file that the project's tools have read.
                cause = f"The {name} cannot parse it: {failure.cause}"
                self._unread.append(Unread(failure.path, cause, failure.line))
            elif failure:
                self.failures.append(failure)
            else:
                self.counts.update(result.counts)
                self._unread += result.unread
        return replace(copy.now.file.source, checkers=judged) if judged else None

    def _diff(self, copies: list[WorkingCopy]) -> str:
        copies = [copy.copy() for copy in copies]
        self._passes.preview(copies)
        secrets = frozenset(secret for copy in copies for secret in copy.secrets)
        # A patch can't reach above the folder in which it is applied.
        folder, paths = self._turn.folder, [copy.now.file.path for copy in copies]
        inside = all(path.is_relative_to(folder) for path in paths if path)
        base, patches = folder if inside else self._turn.project.root, []
        for copy in (copy for copy in copies if copy.is_changed):
            old, (new, *_, own) = copy.versions[0].file, copy.now
            is_narrow = not any("\n" in old.text[edit.start : edit.end] for edit in own)
            changes = own if len(copy.versions) == 2 and is_narrow else hunks(old.text, new.text)
            patches.append(patch(relative(old.path, base) if old.path else "-", old.text, changes))
        return hidden("".join(patches), secrets)

    def _write(self, copies: list[WorkingCopy]) -> list[WorkingCopy]:
        """Returns those that stayed as they were."""
        changed = {copy.now.file.path: copy for copy in copies if copy.is_changed}
        contents: dict[Path, bytes | None] = {}
        failed = {}
        for path, copy in changed.items():
            text, encoding = copy.now.file.text, copy.now.file.source.encoding
            try:
                contents |= {path: text.encode(encoding)} if path else {}
            except UnicodeError:
                failed[path] = f"{encoding} lacks the characters of its fixes; save it as UTF-8"
        for path, error in self._turn.write(contents).items():
            failed[path] = error.strerror or str(error)
        for path, cause in failed.items():
            self.failures.append(Failure(cause, changed[path].now.file.source.path, writing=True))
        return [changed[path] for path in failed]
