"""Deliberately broken builds. A fault run that passed one of them would prove nothing."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from msgspec.structs import replace

from segue.ledger.records import Item
from segue.ledger.sqlite import Sqlite
from segue.runtime.project import Project
from segue.runtime.queue import recovery
from segue.runtime.turn import gate, precedents, states
from segue.runtime.turn.record import OpenTurn

_commit_intent, _differences = OpenTurn.commit_intent, gate.differences


def _run_again(project: Project, item: Item) -> None:
    states.add(project.ledger, replace(states.after_crash(item), reruns=item.reruns + 1))


def _no_local_intent(turn: OpenTurn, in_place: bool = False) -> None:
    if not in_place:
        _commit_intent(turn)


def _content_ignored() -> AbstractContextManager[Any]:
    def but_for_content(*args: Any) -> list[str]:
        return [each for each in _differences(*args) if "content" not in each]

    never_stale = SimpleNamespace(why_stale=lambda *args: [])
    return patch.multiple(gate, differences=but_for_content, freshness=never_stale)


BUILDS: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "an approval is not tied to content": _content_ignored,
    "an interrupted effect is run again": lambda: patch.object(recovery, "_settle", _run_again),
    "a dead worker's item is dropped": lambda: patch.object(recovery, "_settle"),
    "a denial is forgotten": lambda: patch.object(
        precedents, "denied_key", lambda asked: os.urandom(8).hex()
    ),
    "a request hides that the call ran": lambda: patch.object(
        precedents, "earlier_run", return_value=None
    ),
    "a local tool commits no intent": lambda: patch.object(
        OpenTurn, "commit_intent", _no_local_intent
    ),
    "a commit is not atomic": lambda: patch.object(
        Sqlite, "transaction", lambda self: nullcontext()
    ),
}
