"""From what a program reports to findings with verdicts, file by file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace as with_fields
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from segue.checkers import commands, formatting, rewrite, secrets
from segue.checkers.excerpt import end_of
from segue.checkers.gathering import Covered, Said, gather
from segue.checkers.places import Places, moved_back
from segue.checkers.program import Program
from segue.checkers.readers import Diagnostic
from segue.checkers.runs import Runner
from segue.checkers.settings import lists
from segue.checkers.writes import Watch
from segue.checks.checker import CheckerError, Job, Result
from segue.checks.file import WRITTEN, File
from segue.checks.finding import (
    SUPPRESSED,
    WHOLE_RUN,
    Failure,
    Finding,
    Unread,
    Verdict,
    skipped_file,
)
from segue.checks.masking import without
from segue.checks.patch import hunks
from segue.runtime.files import scanned

_BREAKS = re.compile(
    r"(?i)undefined (name|var|func|method|const)|undefined:|is not defined|cannot find|unresolved"
    r"|no-undef|unable to (import|resolve)|(test|assertion)s? ?(fail|error)"
)
"""A message, of any program, which says that the code cannot run."""
_SYNTAX = r"(?i)\b(syntax|pars(e|ing))[ -]error|(^|/)(syntax|parse)error\b|\bSyntaxError: "
"""Within a message, `ParseError` is a name in the code."""


def check(program: Program, covered: Covered, job: Job) -> Iterator[Result]:
    files = {file.path: file for file in job.files if file.path}
    folders: dict[Path | None, list[Path]] = defaultdict(list)
    for path in files:
        folders[program.folder_for(path)].append(path)
    said: dict[Path, Said] = defaultdict(Said)
    markers = " or ".join(program.preset.config)
    is_nowhere = [*folders] == [None] and not any(map(program.folder_for, covered()))
    if is_nowhere and job.mode != "earlier":
        raise CheckerError(
            f"the project has no {markers}. Add one, or correct [checks.{program.name}] "
            "in the settings"
        )
    for path in folders.pop(None, ()):
        cause = f"{program.name} reads it only if a folder above it has {markers}."
        said[path] = Said(is_complete=False, unread=[Unread(files[path].source.path, cause)])
    runners = {Runner(program, folder): paths for folder, paths in folders.items() if folder}
    watch = None
    if job.mode == "earlier" and not job.checkout:
        pass  # It is given texts, and no file.
    elif any(runner.preset.writes or not runner.is_its_own_program() for runner in runners):
        watch = Watch(job, covered)
    elif any(runner.has_flags for runner in runners):  # One may write to the given files.
        watch = Watch(job, list)
    if watch and program.preset.output == "rewrite":
        yield from rewrite.check(runners, watch, job)
        return
    with watch.watching() if watch else nullcontext():
        for runner, paths in runners.items():
            gather(runner, paths, covered, job, said)
    if watch and job.mode == "fix":
        watch.put_back_harm()
    written = _written(program, watch, files | _others(job, said)) if watch else {}
    if watch:
        # It would not have written an unasked file, if Segue had not given it that.
        is_given = all(commands.names_files(runner.command()) for runner in runners)
        unasked = watch.written().keys() & (job.unasked if is_given else ())
        watch.put_back(unasked if job.mode == "fix" else watch.written())
    standing = watch.written() if watch else {}
    for path, file in (files | _others(job, said)).items():
        result = _result(program, job, file, said[path], written.get(path), path in standing)
        output = "".join(diagnostic.output for diagnostic in said[path].unplaced)
        result = result._replace(output=output, quote=partial(_quoted, program, job))
        yield result if path in files else result._replace(path=path)


def _quoted(program: Program, job: Job, output: str) -> str:
    shown = "" if program.is_scanner else end_of(output)
    return without(shown, scanned.found_again(shown, job.turn.known_marks()))


def _others(job: Job, said: dict[Path, Said]) -> dict[Path, File]:
    """The files in which it found something, though it was not given them."""
    paths = sorted(said.keys() - {file.path for file in job.files})
    return {path: file for path in paths if (file := job.file_at(path))}


def _written(program: Program, watch: Watch, files: dict[Path, File]) -> dict[Path, str]:
    """What the command wrote to these files."""
    written = watch.written()
    try:
        return {
            path: rewrite.decoded(program.name, files[path], written[path])
            for path in written.keys() & files
        }
    except ValueError as error:
        watch.put_back(written)
        raise CheckerError(f"{error}, which was put back") from None


def _result(
    program: Program, job: Job, file: File, said: Said, written: str | None, stands: bool
) -> Result:
    runner, path = said.runner, file.source.path
    if said.is_excluded:
        reason = f"The configuration of {program.name} leaves this file out."
        return Result(
            [skipped_file(path, "excluded", reason), *_unplaced(program, job, file, said)]
        )
    if runner and (fatal := runner.fatal([diagnostic for diagnostic, _ in said.found])):
        cause = secrets.scrubbed(f"{program.name} cannot parse it: {fatal.message}")
        return Result(failure=Failure(cause, path, fatal.region.line))
    judged = file if written is None else with_fields(file, text=written)
    found, findings = said.found, list[tuple[Finding, bool]]()
    if runner and runner.preset.format:
        formats = runner.preset.formats
        rest = [pair for pair in found if not lists(formats, pair[0].rule)]
        if any(lists(formats, diagnostic.rule) and not passes for diagnostic, passes in found):
            try:
                finding = formatting.finding(runner, judged, job)
            except ValueError as error:
                return Result(failure=Failure(str(error), path))
            findings += [(finding, False)] if finding else []
        found = rest
    findings += _findings(program, runner, judged, found) if runner else ()
    findings += [(finding, False) for finding in _unplaced(program, job, judged, said)]
    result = secrets.result(judged, findings)
    if judged.text != file.text and not stands:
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
            verdict, message, passes = "SKIP", SUPPRESSED + message, False
        finding = replace(
            file.finding(*span, verdict, rule, message, *fixes),
            severity=diagnostic.severity,
            advisory=passes,
            stops_its_tool=_stops(runner, diagnostic),
            held=bool(fixes) and any(map(places.is_doubtful, diagnostic.fixes)),
        )
        is_secret = program.is_scanner or diagnostic.is_secret or secrets.names_secrets(rule)
        is_lint = not (program.settings.output or runner.preset.output == "sarif")
        is_secret = is_secret or secrets.tells_of_secret(message, quotes_names=is_lint)
        if runner.preset.output == "sarif":
            is_secret = is_secret or secrets.looks_secret(file.text[slice(*span)][:2000])
        is_grave = lists(runner.preset.breaks, rule) or _BREAKS.search(message)
        yield replace(finding, needs_approval=bool(is_grave)), is_secret


def _stops(runner: Runner, diagnostic: Diagnostic) -> bool:
    is_syntax = any(re.search(_SYNTAX, text) for text in (diagnostic.rule, diagnostic.message))
    is_listed = diagnostic.stops or lists(runner.preset.stops, diagnostic.rule)
    return diagnostic.severity == "error" and bool(is_syntax or is_listed)


def _unplaced(program: Program, job: Job, file: File, said: Said) -> Iterator[Finding]:
    for diagnostic in said.unplaced:
        is_plain = not (program.is_scanner or diagnostic.is_secret)
        line, message = diagnostic.region.line, secrets.scrubbed(diagnostic.message, is_plain)
        place = diagnostic.paths and f"{diagnostic.paths[0]}{f':{line}' if line else ''}"
        shown = diagnostic.region.word or f"{place or WHOLE_RUN}: {message}"
        known = scanned.found_again(f"{message} {shown}", job.turn.known_marks())
        entry = file.unplaced(diagnostic.rule, without(message, known), without(shown, known))
        yield replace(
            entry,
            severity=diagnostic.severity,
            stops_its_tool=diagnostic.stops or bool(program.preset.stops),
            needs_approval=not is_plain or diagnostic.rule == "failed",
        )


def _before_the_write(file: File, judged: File, findings: Sequence[Finding]) -> list[Finding]:
    """For a write that was put back: its edit as a FIX to come, and the findings as they lie."""
    changes, moved = hunks(file.text, judged.text), [file.rewritten(judged.text, "FIX", WRITTEN)]
    for finding in findings:
        if finding.span:
            start, end = sorted(moved_back(offset, changes) for offset in finding.span)
            verdict: Verdict = "SKIP" if finding.verdict == "SKIP" else "REVIEW"
            placed = file.finding(start, end, verdict, finding.rule, finding.reason)
            finding = replace(
                placed,
                severity=finding.severity,
                advisory=finding.advisory,
                stops_its_tool=finding.stops_its_tool,
                needs_approval=finding.needs_approval,
            )
        moved.append(finding)
    return moved
