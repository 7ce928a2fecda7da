"""Adopts one version of a replayed turn, and makes the others stale."""

from collections.abc import Callable, Iterator
from functools import partial

from segue.contract import Contract, SegueError, ToRun, count, succeeded
from segue.ledger.records import Turn
from segue.runtime.files import freshness, linesets, snapshot
from segue.runtime.flows import routing
from segue.runtime.flows.picks import as_part_of, picked_key
from segue.runtime.history.undo import hash_on_reading
from segue.runtime.project import Project
from segue.runtime.turn.record import bookkeeping


def versions(project: Project, turn: Turn) -> list[Turn]:
    """A turn's first version, and its replays."""
    ledger = project.ledger
    return [ledger.turn(turn.first_version), *ledger.filed_under(f"replay:{turn.first_version}")]


def last_picked(project: Project, first_version: str) -> str | None:
    """Which version of a turn was picked last, if any was."""
    picks = project.ledger.filed_under(f"pick:{first_version}")
    return picks[-1].args["turn"] if picks else None


def is_unfinished(turn: Turn) -> bool:
    """Whether its tool failed or never ran, so that its files may be half written."""
    return turn.contract.result in ("failed", "blocked")


def changes_by_picking(project: Project, picked: Turn) -> dict[str, str]:
    """What picking a version would do to each file now: create, modify or delete it."""
    first, others, picks = _rivals(project, picked)
    on_disk = partial(freshness.present_hash, project)
    targets, _ = _adopted_files(project, on_disk, picked, first, others, picks)
    return {
        project.shown_stored(stored): (
            "delete" if target is None else "modify" if on_disk(stored) else "create"
        )
        for stored, target in targets.items()
    }


def pick(project: Project, id: str, even_if_failed: bool) -> Contract:
    ledger = project.ledger
    picked = ledger.turn(id)
    first, others, picks = _rivals(project, picked)
    if not others:
        raise SegueError(
            f"Turn {id} has only one version.", ToRun("To make another,", f"replay {id}")
        )
    if picked.contract.decision == "approval":
        raise SegueError(f"Turn {id} only asks for an approval.", picked.contract.instruction)
    if picks and picks[-1].args["turn"] == id and not ledger.filed_under(f"undo:{picks[-1].id}"):
        return succeeded(f"Turn {id} is already picked.")
    if is_unfinished(picked) and not even_if_failed:
        raise SegueError(
            f"Turn {id} did not finish, so it was not picked: {picked.contract.reason}",
            "Correct that, and replay it.",
            ToRun("To adopt its files as they are,", f"pick {id} --even-if-failed"),
            result="blocked",
        )
    turn = bookkeeping(project, "pick", {"turn": id}, picked.call.run)
    on_disk = partial(hash_on_reading, turn)
    targets, edited = _adopted_files(project, on_disk, picked, first, others, picks)
    if edited:
        remedy = ToRun("Nothing was written. To use today's files,", f"replay {id} --file PATH")
        raise freshness.stale(picked, edited, remedy)
    contents = {project.located(path): turn.content(hash) for path, hash in targets.items()}
    # As with files, the lines of a later turn stay, and a replay's are there only after a pick.
    before = [first, *picks]
    sets = linesets.write(turn, linesets.redone(project, [picked], before), contents)
    if first.call.origin and (targets or not picked.call.replay):
        held = {"pick": turn.id, "turn": id} if picked.call.replay else None
        turn.remember(picked_key(first.call.origin), held)
    turn.mark(stale := [other.id for other in others])
    notes = {freshness.superseded_key(other): turn.id for other in stale}
    for key, value in {**picked.noted, **notes, freshness.superseded_key(id): None}.items():
        turn.remember(key, value)
    doubts = [
        f"the external effect of turn {other.id} stands" for other in others if other.approval
    ]
    if is_unfinished(picked):
        doubts.insert(0, f"turn {id} did not finish: {picked.contract.reason}")
    with ledger.transaction():
        # The first version's flow has gone on from it once already, unless a pick undid that.
        go_on = not ledger.queue.get(id) and bool(picks or picked.call.replay)
        adopted = as_part_of(first.call.origin, picked)
        following = routing.reroute(project, adopted, stale, go_on)
        contract = succeeded(
            f"Picked turn {id}; {count(len(others), 'turn is', 'turns are')} now stale.",
            changed=snapshot.change_facts(turn)
            + linesets.facts(turn, sets)
            + [f"turn {other.id} ({other.tool.name}) is stale" for other in others],
            unverified=doubts,
            instruction="To go on from it, run: segue work --drain" if following else "",
            data={"turn": id, "stale": stale},
        )
        return turn.finish(contract, f"pick:{first.id}")


def resting_on(project: Project, turn: Turn) -> list[Turn]:
    """The turns whose call has `turn` in its `rests_on`, oldest first."""
    return list(map(project.ledger.turn, project.ledger.note(freshness.resting_key(turn.id)) or []))


def _rivals(project: Project, picked: Turn) -> tuple[Turn, list[Turn], list[Turn]]:
    """The first version; the other versions, with all that rests on them; and earlier picks."""
    every = versions(project, picked)
    rivals = (version for version in every if version.id != picked.id)
    others = [turn for version in rivals for turn in _with_descendants(project, version)]
    return every[0], others, project.ledger.filed_under(f"pick:{every[0].id}")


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
    project: Project,
    hash_of: Callable[[str], str | None],
    picked: Turn,
    first: Turn,
    others: list[Turn],
    picks: list[Turn],
) -> tuple[dict[str, str | None], list[str]]:
    """The hash to give each file that is not as `picked` left it, and what stands in the way.

    Only bytes that the ledger holds may be overwritten.
    """
    known = {(file.path, file.sha256) for file in picked.inputs}
    # A file that a replay added or swapped may still be as the first version found it.
    found = {file.path: file.sha256 for file in first.inputs}
    known |= {(file.path, found.get(file.path)) for file in picked.inputs}
    known |= {(file.path, file.left) for other in (*others, *picks) for file in other.edits}
    # What only another version edited goes back to how that version found it.
    wanted: dict[str, str | None] = {}
    for other in reversed(others):
        place = other.call.after, other.call.rests_on
        if place == (picked.call.after, picked.call.rests_on) and not other.approval:
            wanted |= {file.path: file.sha256 for file in other.edits if not file.consulted}
    # So does a file that only an earlier pick brought in.
    for earlier in picks:
        wanted = {file.path: file.sha256 for file in earlier.edits} | wanted
    optional = set(wanted)
    for file in picked.inputs:
        if not file.consulted or file.is_edited:
            wanted[file.path] = file.left
            optional.discard(file.path)
    targets, edited = {}, []
    for stored, target in wanted.items():
        if stored.endswith("/") or (now := hash_of(stored)) == target:
            continue
        if (stored, now) in known:
            targets[stored] = target
        elif stored not in optional:
            edited.append(f"{project.shown_stored(stored)} {'changed' if now else 'is gone'}")
    return targets, edited
