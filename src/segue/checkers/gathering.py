"""Which runs a folder's files need, and what those runs report of each file."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from segue.checkers import commands, includes, rewrite
from segue.checkers.readers import Diagnostic
from segue.checkers.runs import Run, Runner
from segue.checkers.settings import lists
from segue.checks.checker import Job
from segue.checks.file import File
from segue.checks.finding import Unread

Covered = Callable[[], list[Path]]
"""Lists the project's files that the checker takes."""


@dataclass
class Said:
    """What was reported of one file. Each diagnostic has whether its program lets it pass."""

    runner: Runner | None = None
    found: list[tuple[Diagnostic, bool]] = field(default_factory=list)
    unplaced: list[Diagnostic] = field(default_factory=list)
    is_excluded: bool = False
    is_complete: bool = True
    unread: list[Unread] = field(default_factory=list)


def gather(
    runner: Runner, paths: list[Path], covered: Covered, job: Job, said: dict[Path, Said]
) -> None:
    """Run the program for these files of its folder, and note in `said` what it reports."""
    program, files = runner.program, {file.path: file for file in job.files}
    is_wide = (program.settings.scope or runner.preset.scope) == "project"
    off_disk = [path for path in (job.off_disk if is_wide else paths) if path in job.off_disk]
    for path in paths:
        said[path].runner = runner
    runner.keep_settings(paths, covered)
    runs = []
    if off_disk and runner.preset.stdin:
        runs += [runner.run_on_text(files[path], path) for path in off_disk]
    elif off_disk and runner.preset.format and (not is_wide or runner.preset.formats == ["*"]):
        found = Diagnostic([], runner.preset.formats[0], "")
        runs += [Run([path], {path: [found]}, True, None) for path in off_disk]
    elif off_disk and job.mode != "preview":
        raise rewrite.off_disk(job)
    elif is_wide and off_disk:
        return
    on_disk = [path for path in paths if path not in job.off_disk]
    if is_wide and commands.names_files(runner.command()):
        own = (path for path in covered() if program.folder_for(path) == runner.folder)
        # A file in which it finds something today may have been none of its files before.
        given = [] if job.checkout else on_disk
        on_disk = [*filter(Path.exists, dict.fromkeys([*given, *own]))]
    elif on_disk and runner.preset.needs_included and not is_wide:
        on_disk += includes.included(runner.preset.includes, on_disk, covered)
    runs += [_run(runner, batch, files) for batch in runner.batches(on_disk)]
    if is_wide and commands.names_files(runner.program.command):
        runs = [part for run in runs for part in _past_stops(runner, run, files)]
    # The hook's snapshot has a person's own files, whose findings stay old though it left them out.
    if job.mode != "earlier" or (job.checkout and job.checkout.is_commit):
        for path in _left_out(runner, runs, covered, job):
            said[path].is_excluded = True
    for run in runs:
        _note(runner, run, is_wide, job, said)


def _run(runner: Runner, paths: list[Path], files: dict[Path | None, File]) -> Run:
    """With what the program was told to leave, about which it is silent until it is asked."""
    run, preset = runner.run(paths), runner.preset
    if preset.listing and (silent := [path for path in paths if path not in run.found]):
        read = runner.listed(silent, silent)
        run = run._replace(read=read | {path for path in run.found if path})
    comment, flag = preset.unsuppressed or ("", "")
    if flag and (
        some := [path for path in paths if path in files and re.search(comment, files[path].text)]
    ):
        for path, found in runner.run(some, flag).found.items():
            known = {(diagnostic.rule, diagnostic.region) for diagnostic in run.found[path]}
            hidden = (
                diagnostic
                for diagnostic in found
                if (diagnostic.rule, diagnostic.region) not in known
            )
            run.found[path] += [diagnostic._replace(state="suppressed") for diagnostic in hidden]
    return run


def _past_stops(runner: Runner, run: Run, files: dict[Path | None, File]) -> list[Run]:
    """A command that is given files is run again without those that stop it, unless asked for."""
    asked = [f'"{commands.name_from(runner.folder, path)}"' for path in files if path]

    def is_another_s(diagnostic: Diagnostic) -> bool:
        """Of two modules with one name, mypy blames either."""
        is_stop = lists(runner.preset.stops, diagnostic.rule)
        return is_stop and not any(name in diagnostic.message for name in asked)

    stopping = {
        path: found
        for path, found in run.found.items()
        if path in run.paths and path not in files and any(map(is_another_s, found))
    }
    if not (stopping and (rest := [path for path in run.paths if path not in stopping])):
        return [run]
    later = _past_stops(runner, _run(runner, rest, files), files)
    unsaid = {
        path: found for path, found in stopping.items() if all(path not in it.found for it in later)
    }
    return [run._replace(found=dict(unsaid)), *later]


def _left_out(runner: Runner, runs: list[Run], covered: Covered, job: Job) -> set[Path]:
    """The files that have findings when they are named, and none when the program walks."""
    faulty = {
        path
        for run in runs
        for path in run.paths
        if any(diagnostic.state == "found" for diagnostic in run.found.get(path, ()))
        and runner.may_pass_over(path)
    }
    # A file that it leaves only for git's sake was named on purpose. No walk sees a text off disk.
    listed = covered() if faulty else []
    if not runner.preset.obeys_git:
        listed += (path for path in faulty if path.is_relative_to(runner.folder))
    faulty = (faulty & set(listed)) - job.off_disk - runner.program.targets
    return runner.passed_over(faulty, listed) if faulty else set()


def _note(runner: Runner, run: Run, is_wide: bool, job: Job, said: dict[Path, Said]) -> None:
    asked = {file.path for file in job.files}
    own = [path for path in run.paths if path in asked] or [path for path in asked if path]
    passes, in_run = _lets_pass(runner, run), set(run.paths)
    # A command that fails on just these files fails because of them, wherever it says so.
    blames_others = not run.has_passed and commands.names_files(runner.program.command)
    for given in own if run.read is not None else ():
        said[given].is_excluded |= given not in (run.read or ())
    # A checkout reaches the installed packages through links.
    linked = {
        job.checkout.behind(path): path for path in asked if path and job.checkout and is_wide
    }
    for real, found in run.found.items():
        path = real if real is None or real in asked else linked.get(real, real)
        counts = path is None or path in asked or is_wide or blames_others
        if not counts and path and runner.program.settings.output:
            name = runner.program.name
            cause = f"{name} reported a finding in it, but it was not among the files to check."
            said[own[0]].unread.append(Unread(job.turn.shown(path), cause))
        elif not counts or (path in asked and path not in in_run and not is_wide):
            continue
        elif path and (path in asked or _may_enter(runner, job, path)):
            said[path].runner = runner
            said[path].found += [(diagnostic, passes(diagnostic)) for diagnostic in found]
        elif unplaced := [
            diagnostic
            for diagnostic in found
            if diagnostic.state == "found" and not passes(diagnostic)
        ]:
            known = said[own[0]].unplaced  # A compiler repeats one for each target.
            known.extend(diagnostic for diagnostic in unplaced if diagnostic not in known)
            for other in own[1:]:
                said[other].is_complete = False


def _may_enter(runner: Runner, job: Job, path: Path) -> bool:
    return path.is_relative_to(runner.program.root) and job.file_at(path) is not None


def _lets_pass(runner: Runner, run: Run) -> Callable[[Diagnostic], bool]:
    """Tells whether a diagnostic of this run is one that the program only shows."""
    preset, is_custom = runner.preset, runner.program.settings.output
    severities = {
        diagnostic.severity
        for own in run.found.values()
        for diagnostic in own
        if diagnostic.state == "found"
    }
    is_scanner = preset.output == "sarif" or (runner.program.is_scanner and is_custom)
    if preset.lenient:
        return lambda diagnostic: diagnostic.severity == "note"
    if is_scanner or preset.output in ("names", "govet"):
        return lambda diagnostic: False  # Its exit code is a matter of its flags.
    if preset.only_fixes:
        return lambda diagnostic: not diagnostic.fixes
    if run.has_passed:
        return lambda diagnostic: not is_custom or diagnostic.severity != "error"
    if is_custom and not preset.fails_on_warnings:
        return lambda diagnostic: diagnostic.severity == "note" and severities != {"note"}
    strict = preset.fails_on_warnings and re.search(
        preset.fails_on_warnings, " ".join(runner.words)
    )
    return lambda diagnostic: (
        diagnostic.severity != "error" and "error" in severities and not strict
    )
