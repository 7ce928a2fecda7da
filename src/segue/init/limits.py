"""How long each hook may take, by the checkers that the settings will have."""

from math import ceil
from typing import NamedTuple

from segue.checkers import presets
from segue.checkers.settings import TIMEOUT, CheckSettings
from segue.runtime.settings import Settings

_PROMPT, _MOST = 60, 24 * 3600
_RUNS_AT_AN_EDIT, _RUNS_AT_THE_STOP = 2, 3


class Limits(NamedTuple):
    """In seconds."""

    prompt: int
    edit: int
    stop: int


def of(settings: Settings) -> Limits:
    """Each has one more `TIMEOUT`, for the accent audit and any `@checker` that has no table."""
    edit = stop = TIMEOUT
    for name, entry in settings.section("checks", dict[str, CheckSettings]).items():
        seconds, scope = entry.timeout, entry.scope
        if not entry.output and (entry.preset or name) in presets.names():
            preset = presets.load(entry.preset or name)
            seconds, scope = seconds or preset.timeout, scope or preset.scope
        stop += _RUNS_AT_THE_STOP * (seconds or TIMEOUT)
        if scope != "project":
            edit += _RUNS_AT_AN_EDIT * (seconds or TIMEOUT)
    return Limits(_PROMPT, min(ceil(edit), _MOST), min(ceil(stop), _MOST))
