"""Keeps a repeated command from overwriting the files that a `pick` gave its earlier run."""

from collections.abc import Iterator

from msgspec.structs import replace

from segue.contract import Contract, stamped
from segue.ledger.records import Call, Turn
from segue.runtime.files import freshness
from segue.runtime.flows import routing
from segue.runtime.project import Project


def picked_key(origin: str) -> str:
    return f"picked:{origin}"


def as_part_of(origin: str, turn: Turn) -> Turn:
    """A replay, as if the command `origin` had taken it."""
    return replace(turn, call=replace(turn.call, replay=None, origin=origin))


def in_place_of(project: Project, call: Call) -> Turn | Contract | None:
    """What a command with no open work amounts to: as a rule None, for the call itself.

    While a version that was picked for it is fresh, a flow goes on from the turn returned. If no
    step is left, the answer is the last one's contract.
    """
    ledger = project.ledger
    held = ledger.note(picked_key(call.origin)) if call.origin else None
    if not held or call.again or ledger.filed_under(f"undo:{held['pick']}"):
        return None
    picked = as_part_of(call.origin, ledger.turn(held["turn"]))
    for step in reversed(list(_until_an_effect(project, picked))):
        following = step.contract.next == "continue" and routing.goes_on(step)
        if freshness.why_stale(project, step, spare_created=following):
            continue
        if following:
            return step
        reason = f"Nothing ran, as turn {picked.id} was picked and still holds (--again overrides)."
        return stamped(step.contract, reason=f"{reason} {step.contract.reason}", changed=[])
    return None


def _until_an_effect(project: Project, step: Turn) -> Iterator[Turn]:
    """A step and those after it, which may have edited its files. An effect is asked for anew."""
    while step.tool.effect != "external":
        yield step
        later = project.ledger.filed_under(f"after:{step.id}")
        if not (own := [turn for turn in later if turn.call.origin == step.call.origin]):
            return
        step = own[-1]
