"""Adopts one version of a replayed turn, and makes the others stale."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from segue.contract import Contract, SegueError, count
from segue.ledger.records import Turn
from segue.runtime import freshness, states
from segue.runtime.history.undo import hash_on_reading
from segue.runtime.project import Project
from segue.runtime.queue import routing
from segue.runtime.turn import snapshot
from segue.runtime.turn.record import bookkeeping
from segue.runtime.workspace import Workspace


def versions(project: Project, turn: Turn) -> list[Turn]:
    """A turn's first version, and its replays."""
    first = turn.call.replay.of if turn.call.replay else turn.id
    return [project.ledger.turn(first), *project.ledger.filed_under(f"replay:{first}")]


def pick(project: Project, id: str) -> Contract:
    ledger = project.ledger
    picked = ledger.turn(id)
    first, *replays = versions(project, picked)
    if not replays:
        raise SegueError(f"Turn {id} has only one version.", f"To make another: segue replay {id}")
    if picked.contract.decision == "approval":
        raise SegueError(f"Turn {id} only asks for an approval.", picked.contract.instruction)
    if (picks := ledger.filed_under(f"pick:{first.id}")) and picks[-1].args["turn"] == id:
        return Contract(result="success", next="continue", reason=f"Turn {id} is already picked.")
    others = [
        each
        for version in (first, *replays)
        if version.id != id
        for each in _with_descendants(project, version)
    ]
    turn = bookkeeping(project, "pick", {"turn": id}, picked.call.run)
    turn.write_all(_adopted_files(turn, picked, first, others, picks))
    turn.mark(stale := [each.id for each in others])
    notes = {freshness.superseded_key(each): turn.id for each in stale}
    for key, value in {**picked.noted, **notes, freshness.superseded_key(id): None}.items():
        turn.remember(key, value)
    with ledger.transaction():
        for other in stale:
            item = ledger.queue.get(other)
            if item and item.state != "running" and item.decision != "outcome":
                states.WITHDRAW.apply(ledger, item)
        following = None
        # The first version's flow has gone on from it once already, unless a pick undid that.
        if not ledger.queue.get(id) and (picks or picked.call.replay):
            adopted = replace(
                picked, call=replace(picked.call, replay=None, origin=first.call.origin)
            )
            if following := routing.ROUTES[picked.contract.next](project, adopted):
                states.add(ledger, following)
        contract = Contract(
            result="success",
            next="continue",
            reason=f"Picked turn {id}; {count(len(others), 'turn is', 'turns are')} now stale.",
            changed=[f"{path}: {how}" for path, how in snapshot.changes(turn).items()]
            + [f"turn {each.id} ({each.tool.name}) is stale" for each in others],
            unverified=[
                f"the external effect of turn {each.id} stands" for each in others if each.approval
            ],
            instruction="To go on from it, run: segue work --drain" if following else "",
            data={"turn": id, "stale": stale},
        )
        return turn.finish(contract, f"pick:{first.id}")


def resting_on(project: Project, turn: Turn) -> list[Turn]:
    """The turns whose call has `turn` in its `rests_on`, oldest first."""
    return list(map(project.ledger.turn, project.ledger.note(freshness.resting_key(turn.id)) or []))


def _with_descendants(project: Project, turn: Turn) -> Iterator[Turn]:
    pending, seen = [turn], set()
    while pending:
        if (found := pending.pop()).id in seen:
            continue
        seen.add(found.id)
        yield found
        pending += project.ledger.filed_under(f"after:{found.id}") + resting_on(project, found)
        if found is not turn:
            pending += project.ledger.filed_under(f"replay:{found.id}")


def _adopted_files(
    turn: Workspace, picked: Turn, first: Turn, others: list[Turn], picks: list[Turn]
) -> dict[Path, bytes | None]:
    """The files as `picked` left them. Only bytes that the ledger holds may be overwritten."""
    known = {(each.path, each.sha256) for each in picked.inputs}
    # A file that a replay added or swapped may still be as the first version found it.
    found = {each.path: each.sha256 for each in first.inputs}
    known |= {(each.path, found.get(each.path)) for each in picked.inputs}
    known |= {
        (each.path, each.left)
        for other in (*others, *picks)
        for each in other.inputs
        if each.left != each.sha256
    }
    # What only another version edited goes back to how that version found it.
    wanted = {
        each.path: each.sha256
        for other in reversed(others)
        for each in other.inputs
        if each.left != each.sha256
        and (other.call.after, other.call.rests_on) == (picked.call.after, picked.call.rests_on)
        and not other.approval
        and not each.consulted
    }
    # So does a file that only an earlier pick brought in.
    for earlier in picks:
        wanted = {e.path: e.sha256 for e in earlier.inputs if e.left != e.sha256} | wanted
    optional = set(wanted)
    for each in picked.inputs:
        if not each.consulted or each.left != each.sha256:
            wanted[each.path] = each.left
            optional.discard(each.path)
    writes, reasons = {}, []
    for stored, target in wanted.items():
        path = turn.project.located(stored)
        if stored.endswith("/") or (now := hash_on_reading(turn, path)) == target:
            continue
        if (stored, now) in known:
            writes[path] = turn.content(target)
        elif stored not in optional:
            reasons.append(f"{turn.shown(path)} {'changed' if now else 'is gone'}")
    if reasons:
        remedy = (
            f"Nothing was written. To use today's files, run: segue replay {picked.id} --file PATH"
        )
        raise freshness.stale(picked, reasons, remedy)
    return writes
