"""Audits as the command line and the hook need them: quick to start, and of bytes."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from segue.api.runtime import Runtime, project_of
from segue.checks.decoding import check_encoding, decode
from segue.contract import Contract, SegueError
from segue.runtime.system.disk import SIZE_LIMIT

__all__ = ["SIZE_LIMIT", "call", "check_encoding", "decode"]


def use_one_thread() -> None:
    """The model's matrices are small: BLAS threads cost more to start than they save."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def given(args: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in args.items() if value is not None and value is not False}


def call(tool: str, args: Mapping[str, Any], progress: Callable[[int, int], None]) -> Contract:
    """One turn, from the current folder. `progress` gets the files done, and their total."""
    use_one_thread()
    with Runtime() as runtime:
        project = project_of(runtime)
        project.progress = progress
        with suppress(SegueError, OSError):  # The call says what is wrong with the settings.
            project.refresh()
        return runtime.call(project.toolbox.builtin_name(tool), given(args))
