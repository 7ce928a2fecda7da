"""How long each hook may take, by the checkers that the settings will have."""

from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import NamedTuple

from segue.checkers.configured import program_for
from segue.checkers.settings import TIMEOUT, CheckSettings
from segue.contract import SegueError
from segue.runtime.settings import Settings

_PROMPT, _MOST = 60, 24 * 3600
_RUNS_AT_AN_EDIT, _RUNS_AT_THE_STOP = 2, 3


class Limits(NamedTuple):
    """In seconds."""

    prompt: int
    edit: int
    stop: int


def of(root: Path, settings: Settings) -> Limits:
    """Each has one more `TIMEOUT`, for the accent audit and any `@checker` that has no table."""
    edit = stop = TIMEOUT
    for name, entry in settings.section("checks", dict[str, CheckSettings]).items():
        seconds, is_quick = entry.timeout or TIMEOUT, entry.when != "stop"
        with suppress(SegueError):  # It is an `@checker`'s table, or one that `check` will refuse.
            program = program_for(root, name, entry)
            seconds, is_quick = entry.timeout or program.preset.timeout, program.when == "edit"
        stop += _RUNS_AT_THE_STOP * seconds
        if is_quick:
            edit += _RUNS_AT_AN_EDIT * seconds
    return Limits(_PROMPT, min(ceil(edit), _MOST), min(ceil(stop), _MOST))
