"""The gate: a call passes only by using up an approval of exactly what it will do."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from segue.ledger.records import Asker, Input, Item, Turn, digest
from segue.runtime.files import freshness
from segue.runtime.project import Project
from segue.runtime.turn import bounds, connections
from segue.runtime.turn.decisions import Approval, decision_on
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import quoted, same

BOUNDED = "bounded"
HOME = "home"
"""The key under which an approval records `home_of` its project."""


def call_digest(folder: str, args: dict[str, Any]) -> str:
    return digest(msgspec.json.encode([folder, args], order="sorted"))


def home_of(project: Project) -> list[Any] | None:
    """Where an embedded ledger is, and two numbers that a rename keeps and a copy cannot.

    All copies of a project share a PostgreSQL ledger, which lets an approval be used only once.
    """
    if not project.ledger.database.embedded:
        return None
    status = (project.home / ".gitignore").stat()
    return [str(project.home), status.st_ino, status.st_ctime_ns]


def passes(turn: OpenTurn) -> bool:
    """Whether an approval covers the call. If so, it is used up, and the intent is committed."""
    for item, approval in _covering(turn):
        if item is turn.item or (turn.call.parents in ([], item.call.parents) and turn.adopt(item)):
            turn.use(approval.id)
            return True
    return False


def is_covered(turn: OpenTurn) -> bool:
    """Whether an approval covers the call. Nothing is used up."""
    return any(_covering(turn))


def _covering(turn: OpenTurn) -> Iterator[tuple[Item, Approval]]:
    for item in _offers(turn):
        # The records decide, as an edit to the queue's rows would go unnoticed.
        asked, approval = turn.ledger.turn(item.id), decision_on(turn.ledger, item.id)
        if not isinstance(approval, Approval) or approval.id != item.approval:
            continue
        if not (objections(turn, asked, approval) or freshness.why_stale(turn.project, asked)):
            yield item, approval


def _offers(turn: OpenTurn) -> list[Item]:
    """Approved items that this call may use. A step of a flow or a chat has only its own."""
    if turn.item or turn.call.replay or turn.call.flow or turn.call.rests_on:
        return [turn.item] if turn.item and turn.item.approval else []
    return [
        item
        for covers in (call_digest(turn.call.folder, turn.args), BOUNDED)
        for name in {turn.call.queue_name, replace(turn.call, connection=None).queue_name}
        for item in turn.ledger.queue.approved(name, covers)
        if item.state == "ready" and not item.call.replay
    ]


def objections(turn: OpenTurn, asked: Turn, approval: Approval) -> list[str]:
    """Why `approval`, given for the turn `asked`, does not cover this call."""
    if approval.corrected:
        inputs = [Input(path, hash, hash) for path, hash in approval.files.items()]
        asked = replace(asked, args=approval.args, inputs=inputs)
    found = differences(turn.project, asked, turn.as_turn(asked.contract), approval.max)
    if approval.has_expired:
        found.append(f"the approval expired at {approval.expires}")
    given, present = approval.record.recalled.get(HOME), home_of(turn.project)
    if given and present and _is_copy(given, present):
        found.append("the project was copied, and the call may have run in the original")
    return found


def _is_copy(given: list[Any], present: list[Any]) -> bool:
    # A file system's snapshot keeps the numbers too, but then the original is still in its place.
    original, home = Path(given[0]), Path(present[0])
    if given[1:] != present[1:]:
        return True
    with suppress(OSError):
        return not original.samefile(home) and (original / ".gitignore").stat().st_ino == given[1]
    return False


def differences(project: Project, then: Turn, now: Turn, limits: dict[str, float]) -> list[str]:
    """What `now` would do that is not what `then` asked for."""
    found = bounds.exceeded(now.args, limits)
    if then.call.caller != now.call.caller:
        found.append("the caller is another")
    found += _other_asker(then.call.asker, now.call.asker)
    if connections.is_lost(then.call, now.call):
        found.append("the connection to its server is another, without the state of that one")
    if then.tool.plain != now.tool.plain:
        found.append(f"the code of {now.tool.name} changed")
    if then.call.folder != now.call.folder:
        found.append(f"the folder changed from {then.call.folder} to {now.call.folder}")
    old, new = bounds.without_bounded(then.args, limits), bounds.without_bounded(now.args, limits)
    for name in old | new:
        if not same(old.get(name), new.get(name)) or (name in old) != (name in new):
            was, given = quoted(then.args.get(name), 80), quoted(now.args.get(name), 80)
            found.append(f"{name} changed from {was} to {given}")
    before = {file.path: file.sha256 for file in then.inputs}
    after = {file.path: file.sha256 for file in now.inputs}
    changed = [path for path in after if before.get(path, after[path]) != after[path]]
    found += [f"the content of {project.shown_stored(path)} changed" for path in changed]
    if not found and before != after:
        found.append("the set of files changed")
    return found


def _other_asker(then: Asker, now: Asker) -> list[str]:
    if then.conversation != now.conversation:
        return ["the conversation is another"]
    if not same(then.context, now.context):
        return [f"the context changed from {quoted(then.context, 80)} to {quoted(now.context, 80)}"]
    return [] if then.call == now.call else ["the agent made the call anew"]
