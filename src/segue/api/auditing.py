"""Audits as the command line and the hook need them: quick to start, and of bytes or one file."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from segue.api.runtime import Runtime, project_of
from segue.checks.decoding import check_encoding, decode
from segue.contract import Contract
from segue.runtime.files import SIZE_LIMIT
from segue.runtime.history.prune import prune_hook_turns
from segue.runtime.paths import relative
from segue.runtime.queue import dispatch

__all__ = ["SIZE_LIMIT", "audit_written", "call", "check_encoding", "decode", "folder_for"]


def _use_one_thread() -> None:
    """The model's matrices are small: BLAS threads cost more to start than they save."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _given(args: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in args.items() if value is not None and value is not False}


def call(tool: str, args: Mapping[str, Any], progress: Callable[[int, int], None]) -> Contract:
    """One turn, from the current folder. `progress` gets the files done, and their total."""
    _use_one_thread()
    with Runtime() as runtime:
        project_of(runtime).progress = progress
        return runtime.call(tool, _given(args))


def folder_for(cwd: Path, file: Path) -> Path:
    """The folder from which to audit a file that an agent in `cwd` wrote.

    That is the agent's own, where its `segue decide` will run, unless the file belongs to another
    project, whose settings must hold.
    """
    ours, its = (project_of(Runtime(folder)) for folder in (cwd, file.parent))
    if cwd.is_dir() and file.is_relative_to(ours.root):
        return cwd
    is_project = its.settings_file.exists() or (its.root / ".git").exists()
    return its.root if is_project or not cwd.is_dir() else cwd


def audit_written(folder: Path, file: Path, args: Mapping[str, Any]) -> Contract | None:
    """Audit a file that nobody chose by name. None if an audit of its project would pass it by."""
    _use_one_thread()
    from segue.checks import unread
    from segue.tools import checkers
    from segue.tools.accents import config

    with Runtime(folder) as runtime:
        project = project_of(runtime)
        project.refresh()
        chooser = config.chooser(project)
        source, loaded = chooser.source(file, file.name), checkers.built_in(project, {})
        taken = [each.takes(source) for each in loaded]
        if True not in taken and (any(taken) or not unread.suspicion(file, source, loaded)):
            return None
        # An agent that works inside a nested checkout has that one for its project.
        ways = (each for each in (folder, *folder.parents) if file.is_relative_to(each))
        tops = (each for each in ways if each == project.root or (each / ".git").exists())
        if not chooser.reaches(file, next(tops, file.parent)):
            return None
        # `Runtime.call` would first settle crashed turns, which can import the project's agents.
        # A hook runs with no permission prompt, so it must not run code that the agent can write.
        given = {"paths": [relative(file, folder)], **_given(args)}
        prune_hook_turns(project)
        call = dispatch.new_call(project, "audit", given, None)
        return dispatch.proceed(project, replace(call, by_hook=True))
