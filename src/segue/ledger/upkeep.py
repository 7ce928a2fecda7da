"""Passes over the whole ledger: checking its integrity, and choosing what retention removes."""

from collections.abc import Iterator
from typing import NamedTuple

from segue.contract import count
from segue.ledger import artifacts
from segue.ledger.database import LedgerError
from segue.ledger.records import Turn, digest
from segue.ledger.store import Ledger, withheld_key


class Integrity(NamedTuple):
    """`head` is one hash over every chain's end: kept elsewhere, it exposes a rewritten ledger."""

    records: int
    head: str
    problems: list[str]


def verify(ledger: Ledger) -> Integrity:
    problems: list[str] = []
    ends: dict[int, tuple[int, str]] = {}
    lost: list[tuple[str, str]] = []
    pruned: set[str] = set()
    sound: set[str] = set()
    records = 0
    with ledger.database.snapshot():
        for _, kind, id, run, ref, body, hash in ledger.rows():
            records += 1
            try:
                record = ledger.parse(id, body, hash)
            except LedgerError as error:
                problems.append(error.contract.reason)
                continue
            turn = record.turn
            if (kind, id, run, ref) != (record.kind, turn.id, turn.call.run, record.ref):
                problems.append(f"The index columns of turn {turn.id} were altered.")
            if (record.position - 1, record.previous) != ends.get(record.chain, (0, "")):
                problems.append(f"A record before turn {id} was edited, removed or reordered.")
            ends[record.chain] = record.position, hash
            if turn.tool.name == "prune":
                pruned.update(turn.marks)
            # By the record, which cannot be edited unnoticed, and not by the table of notes.
            sound.update(hash for hash in _contents(turn) if withheld_key(hash) in turn.noted)
            for problem, is_loss in _check_contents(ledger, turn, sound):
                if is_loss:
                    lost.append((id, problem))
                else:
                    problems.append(problem)
        heads = ledger.database.execute("SELECT chain, length, hash FROM chains WHERE length > 0")
    if ends != {chain: (length, hash) for chain, length, hash in heads}:
        problems.append("The latest records were edited, removed or reordered.")
    problems += _lost_ledger(ledger)
    problems += [problem for id, problem in lost if id not in pruned]
    head = digest("".join(ends[chain][1] for chain in sorted(ends)).encode())
    return Integrity(records, head, problems)


def _lost_ledger(ledger: Ledger) -> list[str]:
    """An emptied or deleted ledger is set up anew, and shows only in artifacts older than itself.

    A newer artifact without a record is no damage: a turn writes it just before its commit.
    """
    if not (created := ledger.note("created")):
        return []
    files = (ledger.home / "artifacts").glob("*.json")
    known = {id for (id,) in ledger.database.execute("SELECT id FROM records")}
    times = (artifacts.time_of(file) for file in files if file.stem not in known)
    if not (older := sum(time is not None and time < created for time in times)):
        return []
    lie = count(older, "artifact lies", "artifacts lie")
    return [f"The ledger was emptied or replaced by {created}: {lie} beside it without a record."]


def _check_contents(ledger: Ledger, turn: Turn, sound: set[str]) -> Iterator[tuple[str, bool]]:
    """Each problem, and whether it is a loss that a `prune` would explain."""
    for hash in _contents(turn) - sound:
        try:
            if ledger.find_content(hash) is None:
                yield f"The content {hash[:12]} of turn {turn.id} was removed.", True
            else:
                sound.add(hash)
        except LedgerError:
            yield f"The content {hash[:12]} of turn {turn.id} was altered.", False
    if turn.artifact is None:
        return
    path = artifacts.path_of(ledger.home, turn.id)
    if not path.is_file():
        if ledger.database.embedded:
            yield f"The artifact file of turn {turn.id} was removed.", True
    elif digest(path.read_bytes()) != turn.artifact:
        yield f"The artifact file of turn {turn.id} was edited.", False


def _contents(turn: Turn) -> set[str]:
    files = (hash for file in turn.inputs for hash in (file.sha256, file.left))
    return set(filter(None, [turn.artifact, *files]))


def expired(ledger: Ledger, before: str) -> tuple[list[str], set[str]]:
    """Turns older than `before` in runs with no open work, and the contents only they need.

    The answer holds until the caller's transaction ends.
    """
    ledger.database.lock_contents()
    open_runs = {item.call.run for item in ledger.queue.everything()}
    old: dict[str, None] = {}
    unneeded: set[str] = set()
    needed: set[str] = set()
    for _, _, id, run, _, body, hash in ledger.rows():
        turn = ledger.parse(id, body, hash).turn
        needed.add(hash)  # A long record is itself among the contents.
        if turn.time < before and run not in open_runs:
            old[id] = None
            unneeded |= _contents(turn)
        else:
            needed |= _contents(turn)
        if turn.tool.name == "prune":
            for earlier in turn.marks:
                old.pop(earlier, None)
    stored = {hash for (hash,) in ledger.database.execute("SELECT hash FROM blobs")}
    return list(old), (unneeded - needed) & stored
