"""What the ledger remembers of a file between checks: its open entries, and if it was clean."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from segue.checks.checker import Checker
from segue.checks.finding import JUDGED_RIGHT, Finding, Source
from segue.checks.kept import identity
from segue.ledger.records import digest
from segue.runtime.files import freshness
from segue.runtime.files.workspace import Workspace


def _note(turn: Workspace, checker: str, stored: str | None) -> dict[str, Any]:
    return turn.recall(f"{checker}:{stored}") or {}


def _code(turn: Workspace, checker: Checker, path: Path) -> str:
    """The checker's code, with the configuration that holds for this file alone."""
    own = (digest(turn.read(marker) or b"") for marker in checker.outside.config(path))
    return " ".join([checker.code, *own])


def still_open(turn: Workspace, checker: str, source: Source) -> frozenset[str]:
    """The `identity` of each entry that the checker's last turn on this file left open."""
    return frozenset(_note(turn, checker, source.stored).get("open", ()))


def remember(
    turn: Workspace,
    source: Source,
    findings: Sequence[Finding],
    checkers: Sequence[Checker],
    asks: bool = True,
) -> None:
    """Note how this turn leaves a file that it read, for each checker that judged it.

    A turn that `asks` nobody, as in CI, leaves an earlier turn's open question in the queue.
    """
    path = turn.project.located(source.stored or "")
    codes = {
        checker.name: _code(turn, checker, path)
        for checker in checkers
        if checker.name in source.checkers
    }
    for checker, complete in source.checkers.items():
        before = _note(turn, checker, source.stored)
        own = [finding for finding in findings if finding.checker == checker]
        open = {
            identity(finding) for finding in own if finding.is_open and finding.rule != JUDGED_RIGHT
        }
        if not source.whole:
            closed = {
                identity(finding)
                for finding in own
                if finding.verdict == "REVIEW" and finding.chosen
            }
            open |= set(before.get("open", ())) - closed
        waits = any(finding.is_open or finding.is_pending for finding in own)
        clean = (
            turn.inputs[turn.project.stored(path)].left
            if source.whole and complete and not waits
            else None
        )
        note = {"turn": turn.id, "clean": clean, "open": sorted(open), "code": codes[checker]}
        if asker := before.get("asker") or before.get("turn"):
            if asks:
                turn.outdates.add(asker)
            else:
                note["asker"] = asker
        turn.remember(f"{checker}:{source.stored}", note)


def is_clean(turn: Workspace, checker: Checker, path: Path, content: bytes) -> bool:
    """Whether this checker, with today's code, last found these very bytes clean."""
    note = _note(turn, checker.name, turn.project.stored(path))
    return (
        note.get("clean") == digest(content)
        and note["code"] == _code(turn, checker, path)
        and not turn.recall(freshness.superseded_key(note["turn"]))
    )
