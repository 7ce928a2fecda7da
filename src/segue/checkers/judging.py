"""From what a program reports to findings with verdicts, file by file."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from dataclasses import replace as with_fields
from pathlib import Path

from msgspec.structs import replace

from segue.checkers import commands, formatting, rewrite, secrets
from segue.checkers.places import Places, moved_back
from segue.checkers.program import Program
from segue.checkers.readers import Diagnostic
from segue.checkers.runs import Run, Runner
from segue.checkers.settings import lists
from segue.checkers.writes import Watch
from segue.checks.checker import WRITTEN, CheckerError, File, Job, Result
from segue.checks.finding import Failure, Finding, Unread, Verdict, skipped_file
from segue.checks.masking import without
from segue.checks.patch import hunks
from segue.runtime.files import scanned

Covered = Callable[[], list[Path]]
"""Lists the project's files that the checker takes."""


@dataclass
class _Said:
    """What was reported of one file. Each diagnostic has whether its program lets it pass."""

    runner: Runner | None = None
    found: list[tuple[Diagnostic, bool]] = field(default_factory=list)
    unplaced: list[Diagnostic] = field(default_factory=list)
    is_excluded: bool = False
    is_complete: bool = True
    unread: list[Unread] = field(default_factory=list)


def check(program: Program, covered: Covered, job: Job) -> Iterator[Result]:
    files = {file.path: file for file in job.files if file.path}
    folders: dict[Path | None, list[Path]] = defaultdict(list)
    for path in files:
        folders[program.folder_for(path)].append(path)
    said: dict[Path, _Said] = defaultdict(_Said)
    for path in folders.pop(None, ()):
        markers = " or ".join(program.preset.config)
        cause = f"{program.name} reads it only if a folder above it has {markers}."
        said[path] = _Said(is_complete=False, unread=[Unread(files[path].source.path, cause)])
    runners = {Runner(program, folder): paths for folder, paths in folders.items() if folder}
    may_write = program.settings.command or any(runner.preset.writes for runner in runners)
    watch = Watch(job, covered) if may_write and runners else None
    if watch and program.preset.output == "rewrite":
        yield from rewrite.check(runners, watch, job)
        return
    with watch.watching() if watch else nullcontext():
        for runner, paths in runners.items():
            _gather(runner, paths, covered, job, said)
    written = _written(program, watch, job, files | _others(job, said)) if watch else {}
    for path, file in (files | _others(job, said)).items():
        result = _result(program, job, file, said[path], written.get(path))
        yield result if path in files else result._replace(path=path)


def _others(job: Job, said: dict[Path, _Said]) -> dict[Path, File]:
    """The files in which it found something, though it was not given them."""
    paths = sorted(said.keys() - {file.path for file in job.files})
    return {path: file for path in paths if (file := job.file_at(path))}


def _written(program: Program, watch: Watch, job: Job, files: dict[Path, File]) -> dict[Path, str]:
    """What the command wrote to these files. Its writes stand only in a check that fixes."""
    written = watch.written()
    try:
        texts = {
            path: rewrite.decoded(program.name, files[path], written[path])
            for path in written.keys() & files
        }
    except ValueError as error:
        watch.put_back(written)
        raise CheckerError(f"{error}, which was put back") from None
    if job.mode != "fix":
        watch.put_back(written)
    return texts


def _gather(
    runner: Runner, paths: list[Path], covered: Covered, job: Job, said: dict[Path, _Said]
) -> None:
    """Run the program for these files of its folder, and note in `said` what it reports."""
    program, files = runner.program, {file.path: file for file in job.files}
    is_wide = (program.settings.scope or runner.preset.scope) == "project"
    off_disk = [path for path in (job.off_disk if is_wide else paths) if path in job.off_disk]
    for path in paths:
        said[path].runner = runner
    runs = []
    if off_disk and runner.preset.stdin:
        runs += [runner.run_on_text(files[path], path) for path in off_disk]
    elif off_disk and runner.preset.format:
        found = Diagnostic([], runner.preset.formats[0], "")
        runs += [Run([path], {path: [found]}, True, None) for path in off_disk]
    elif off_disk and job.mode != "preview":
        raise rewrite.off_disk(job)
    elif is_wide and off_disk:
        return
    on_disk = [path for path in paths if path not in job.off_disk]
    if is_wide and commands.names_files(runner.command()):
        own = (path for path in covered() if program.folder_for(path) == runner.folder)
        on_disk = [*dict.fromkeys([*on_disk, *own])]
    runs += [_run(runner, batch, files) for batch in runner.batches(on_disk)]
    if runner.walks():
        for path in _left_out(runner, runs, covered, job):
            said[path].is_excluded = True
    for run in runs:
        _note(runner, run, is_wide, job, said)


def _run(runner: Runner, paths: list[Path], files: dict[Path | None, File]) -> Run:
    """With what the program was told to leave, about which it is silent until it is asked."""
    run, preset = runner.run(paths), runner.preset
    if preset.listing and (silent := [path for path in paths if path not in run.found]):
        listed = runner.listed(silent)
        read = {path for path in silent if path.resolve() in listed}
        run = run._replace(read=read | {path for path in run.found if path})
    comment, flag = preset.unsuppressed or ("", "")
    if flag and (
        some := [it for it in paths if it in files and re.search(comment, files[it].text)]
    ):
        for path, found in runner.run(some, flag).found.items():
            known = {(diagnostic.rule, diagnostic.region) for diagnostic in run.found[path]}
            hidden = (it for it in found if (it.rule, it.region) not in known)
            run.found[path] += [diagnostic._replace(state="suppressed") for diagnostic in hidden]
    return run


def _left_out(runner: Runner, runs: list[Run], covered: Covered, job: Job) -> set[Path]:
    """The files that have findings when they are named, and none when the program walks."""
    faulty = {
        path
        for run in runs
        for path in run.paths
        if any(diagnostic.state == "found" for diagnostic in run.found.get(path, ()))
    }
    # A file that git ignores was named on purpose, and a walk cannot see a text that is off disk.
    faulty = faulty and (faulty & set(covered())) - job.off_disk
    return faulty and faulty - runner.reported_in_a_walk(sorted(faulty))


def _note(runner: Runner, run: Run, is_wide: bool, job: Job, said: dict[Path, _Said]) -> None:
    asked = {file.path for file in job.files}
    own = [path for path in run.paths if path in asked] or [it for it in asked if it]
    passes, in_run = _lets_pass(runner, run), set(run.paths)
    # A command that fails on just these files fails because of them, wherever it says so.
    blames_others = not run.has_passed and commands.names_files(runner.program.command)
    for given in own if run.read is not None else ():
        said[given].is_excluded |= given not in (run.read or ())
    for path, found in run.found.items():
        counts = path is None or path in asked or is_wide or blames_others
        if not counts and path and runner.program.settings.output:
            name = runner.program.name
            cause = f"{name} reported a finding in it, but it was not among the files to check."
            said[own[0]].unread.append(Unread(job.turn.shown(path), cause))
        elif not counts or (path in asked and path not in in_run and not is_wide):
            continue
        elif path and (path in asked or _may_enter(job, path)):
            said[path].runner = runner
            said[path].found += [(diagnostic, passes(diagnostic)) for diagnostic in found]
        elif unplaced := [it for it in found if it.state == "found" and not passes(it)]:
            said[own[0]].unplaced += unplaced
            for other in own[1:]:
                said[other].is_complete = False


def _may_enter(job: Job, path: Path) -> bool:
    return path.is_relative_to(job.turn.project.root) and job.file_at(path) is not None


def _lets_pass(runner: Runner, run: Run) -> Callable[[Diagnostic], bool]:
    """Tells whether a diagnostic of this run is one that the program only shows."""
    preset, is_custom = runner.preset, runner.program.settings.output
    severities = {it.severity for own in run.found.values() for it in own if it.state == "found"}
    if preset.output in ("sarif", "names") or (runner.program.is_scanner and is_custom):
        return lambda diagnostic: False  # A scanner's exit code is a matter of its flags.
    if run.has_passed:
        return lambda diagnostic: not is_custom or diagnostic.severity != "error"
    if is_custom:
        return lambda diagnostic: diagnostic.severity == "note" and severities != {"note"}
    strict = preset.fails_on_warnings and re.search(
        preset.fails_on_warnings, " ".join(runner.words)
    )
    return lambda diagnostic: (
        diagnostic.severity != "error" and "error" in severities and not strict
    )


def _result(program: Program, job: Job, file: File, said: _Said, written: str | None) -> Result:
    runner, path = said.runner, file.source.path
    if said.is_excluded:
        reason = f"The configuration of {program.name} leaves this file out."
        return Result([skipped_file(path, "excluded", reason), *_unplaced(job, file, said)])
    if runner and (fatal := runner.fatal([diagnostic for diagnostic, _ in said.found])):
        cause = secrets.scrubbed(f"{program.name} cannot parse it: {fatal.message}")
        return Result(failure=Failure(cause, path, fatal.region.line))
    judged = file if written is None else with_fields(file, text=written)
    found, findings = said.found, list[tuple[Finding, bool]]()
    if runner and runner.preset.format:
        formats = runner.preset.formats
        rest = [pair for pair in found if not lists(formats, pair[0].rule)]
        if any(lists(formats, it.rule) and not passes for it, passes in found):
            try:
                finding = formatting.finding(runner, judged, file.path not in job.off_disk)
            except ValueError as error:
                return Result(failure=Failure(str(error), path))
            findings += [(finding, False)] if finding else []
        found = rest
    findings += _findings(program, runner, judged, found) if runner else ()
    findings += [(finding, False) for finding in _unplaced(job, judged, said)]
    result = secrets.result(judged, findings)
    if judged.text != file.text and job.mode != "fix":
        result = result._replace(findings=_before_the_write(file, judged, result.findings))
    return result._replace(complete=said.is_complete, unread=said.unread)


def _findings(
    program: Program, runner: Runner, file: File, found: Iterable[tuple[Diagnostic, bool]]
) -> Iterator[tuple[Finding, bool]]:
    """Each with whether it is about a secret."""
    places, seen = Places(file), set()
    for diagnostic, passes in found:
        rule, message, region = diagnostic.rule, diagnostic.message, diagnostic.region
        if diagnostic.cell:
            span, fixes = places.in_cell(diagnostic.cell, region.line or 1), []
            message = f"Cell {diagnostic.cell}, line {region.line}: {message}"
        else:
            fixes = [edits for fix in diagnostic.fixes if (edits := places.edits(fix))]
            span = places.span(region)
        if (key := (span, rule, message, diagnostic.state)) in seen:
            continue  # A file may be compiled for several targets.
        seen.add(key)
        is_certain = diagnostic.is_safe and len(fixes) == 1 and not lists(runner.preset.asks, rule)
        verdict: Verdict = "FIX" if is_certain else "REVIEW"
        if diagnostic.state == "suppressed":
            verdict, message, passes = "SKIP", f"Suppressed: {message}", False
        finding = replace(
            file.finding(*span, verdict, rule, message, *fixes),
            severity=diagnostic.severity,
            advisory=passes,
            held=bool(fixes) and any(map(places.is_doubtful, diagnostic.fixes)),
        )
        is_secret = program.is_scanner or diagnostic.is_secret or secrets.names_secrets(rule)
        if program.settings.output or runner.preset.output == "sarif":
            is_secret = is_secret or secrets.tells_of_secret(message)
        if runner.preset.output == "sarif":
            is_secret = is_secret or secrets.looks_secret(file.text[slice(*span)][:2000])
        yield finding, is_secret


def _unplaced(job: Job, file: File, said: _Said) -> Iterator[Finding]:
    for diagnostic in said.unplaced:
        line, message = diagnostic.region.line, secrets.scrubbed(diagnostic.message, True)
        place = diagnostic.paths and f"{diagnostic.paths[0]}{f':{line}' if line else ''}"
        shown = diagnostic.region.word or f"{place or 'The whole run'}: {message}"
        known = scanned.found_again(f"{message} {shown}", job.turn.known_marks())
        entry = file.unplaced(diagnostic.rule, without(message, known), without(shown, known))
        yield replace(entry, severity=diagnostic.severity)


def _before_the_write(file: File, judged: File, findings: Sequence[Finding]) -> list[Finding]:
    """For a write that was put back: its edit as a FIX to come, and the findings as they lie."""
    changes, moved = hunks(file.text, judged.text), [file.rewritten(judged.text, "FIX", WRITTEN)]
    for finding in findings:
        if finding.span:
            start, end = sorted(moved_back(offset, changes) for offset in finding.span)
            verdict: Verdict = "SKIP" if finding.verdict == "SKIP" else "REVIEW"
            placed = file.finding(start, end, verdict, finding.rule, finding.reason)
            finding = replace(placed, severity=finding.severity, advisory=finding.advisory)
        moved.append(finding)
    return moved
