"""`requires`: a tool runs only on bytes that have a fresh, clean result of the checks it names."""

import shlex
from pathlib import Path

from segue.checkers import loading
from segue.checkers.accents import config
from segue.checkers.accents.config import NAME as AUDITOR
from segue.checks import memory, report
from segue.checks.checker import Checker
from segue.checks.choose import Chooser
from segue.checks.decoding import is_binary
from segue.checks.sweep import Options, Sweep
from segue.contract import SegueError, ToRun, succeeded
from segue.runtime.files.workspace import Workspace, as_current, current
from segue.runtime.system import disk
from segue.runtime.tool import arguments
from segue.runtime.tool.definition import Tool
from segue.runtime.turn.record import bookkeeping


def enforce(tool: Tool) -> None:
    """Raises unless every file that the current turn has recorded is clean."""
    turn = current()
    project = turn.project
    required, chooser = _required(turn, tool), Chooser(project)
    inputs = [read for read in turn.inputs.values() if not read.consulted]
    if not inputs:
        raise SegueError(
            f"{tool.name} requires {', '.join(tool.requires)}, but this call has no file to check.",
            f"Give it a Path argument, or set `reads` under [tools.{tool.name}] in the settings.",
        )
    named = {turn.locate(path) for path in arguments.paths_in(tool, turn.args)}
    # A replay knows only the checks of its own day, and no check could ever be added to those.
    views = [turn] if turn.access.live else [turn, bookkeeping(project, tool.name, {})]

    def is_needed(checker: Checker, path: Path) -> bool:
        """A named file of an unknown kind may be prose, so the auditor must have read it."""
        if path in named and checker.name == AUDITOR and not config.is_off(project, {}):
            return True
        is_taken = checker.takes(chooser.source(path, turn.shown(path))) is True
        return is_taken and (checker.name == AUDITOR or not is_binary(path))

    paths = [
        project.located(read.path) for read in inputs if read.sha256 and not read.path.endswith("/")
    ]
    for checker in required:
        unclean = [
            path
            for path in paths
            if not any(
                memory.is_clean(view, checker, path, turn.read(path) or b"") for view in views
            )
            and is_needed(checker, path)
        ]
        if unclean:
            raise _refusal(turn, checker, unclean)
    for checker in (checker for checker in required if checker.reads in ("disk", "project")):
        # In a replay, a program can judge only the files that are still as they were recorded.
        present = (path for path in paths if disk.fingerprint(path) == _hash(turn, path))
        if own := [path for path in present if is_needed(checker, path)]:
            _check_again(turn, checker, own)


def _hash(turn: Workspace, path: Path) -> str | None:
    return turn.inputs[turn.project.stored(path)].sha256


def _check_again(turn: Workspace, checker: Checker, paths: list[Path]) -> None:
    """Nobody can list all that a program reads, so only a new run shows that its result holds.

    The run is on record only if the program may have written.
    """
    project, names = turn.project, [turn.shown(path) for path in paths]
    again = bookkeeping(project, "requires", {"checker": checker.name})
    try:
        with as_current(again):
            sweep = Sweep(again, [checker], Options(write=False))
            output = sweep.over_files(Chooser(project), paths)
        for path in filter(again.is_withheld, paths):
            turn.withhold(path)
        waiting = [found for found in output.findings if found.is_open or found.is_pending]
        problems = output.errors + [f"{found.path}:{found.line}: {found.rule}" for found in waiting]
        reason = f"Ran {checker.name} again, and {'it failed' if problems else 'it passed'}."
        if again.item:
            again.finish(again.without_secrets(again.settle_in_place(succeeded(reason))))
    except BaseException:
        again.abandon_in_place()
        raise
    if again.in_place:
        again.in_place.close(is_recorded=True)
    if problems:
        raise SegueError(
            f"{checker.name} no longer passes: {problems[0].rstrip('.')}.",
            "Nothing ran.",
            ToRun("", report.command_line("check", names)),
            result="blocked",
        )


def _required(turn: Workspace, tool: Tool) -> list[Checker]:
    """The project's own code is loaded only if a checker of its own is named."""
    known = {checker.name: checker for checker in loading.within_settings(turn.project, {})}
    if not known.keys() >= set(tool.requires):
        known = {checker.name: checker for checker in loading.every(turn.project, {})}
    if unknown := [name for name in tool.requires if name not in known]:
        raise SegueError(
            f"{tool.name} requires {unknown[0]!r}, which is not among the checkers: "
            f"{', '.join(known)}.",
            f"Correct `requires` under [tools.{tool.name}] in the settings.",
        )
    return [known[name] for name in tool.requires]


def _refusal(turn: Workspace, checker: Checker, paths: list[Path]) -> SegueError:
    first, names = paths[0], [turn.shown(path) for path in paths]
    lead, what, command = "", f"result of {checker.name}", report.command_line("check", names)
    if checker.name == AUDITOR:
        chooser = config.chooser(turn.project)
        source = chooser.source(first, "")
        flags = [] if checker.takes(source) is True else [f"--as={source.format or 'text'}"]
        what, command = "audit", report.command_line("audit", names[:1] if flags else names, *flags)
        if chooser.excludes(first):
            lead = "The settings exclude it from audits: take it out of `exclude`, then"
    remedy = [ToRun(lead, command)]
    if replay := turn.call.replay:
        remedy.append(
            ToRun("Once it is clean,", shlex.join(["replay", replay.of, "--file", names[0]]))
        )
    more = f" (nor have {len(names) - 1:,} more)" if names[1:] else ""
    return SegueError(
        f"{names[0]} has no fresh, clean {what} of these exact bytes{more}.",
        "Nothing ran.",
        *remedy,
        result="blocked",
    )
