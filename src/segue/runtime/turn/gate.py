"""The gate: a call passes only by using up an approval of exactly what it will do."""

from typing import Any

import msgspec

from segue.ledger.records import Item, Turn, digest
from segue.runtime import freshness
from segue.runtime.project import Project
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import is_number, quoted, same, timestamp

BOUNDED = "bounded"


def call_digest(folder: str, args: dict[str, Any]) -> str:
    return digest(msgspec.json.encode([folder, args], order="sorted"))


def last_approved_key(tool: str) -> str:
    return f"approved:{tool}"


def passes(turn: OpenTurn) -> bool:
    """Whether an approval covers the call. If so, it is used up, and the intent is committed."""
    for item in _offers(turn):
        # The records decide, as an edit to the queue's rows would go unnoticed.
        asked = turn.ledger.turn(item.id)
        approval = (turn.ledger.filed_under(f"settles:{item.id}") or [asked])[-1]
        if (approval.id, approval.tool.name) != (item.approval, "approve"):
            continue
        if objections(turn, asked, approval) or freshness.why_stale(turn.project, asked):
            continue
        if item is turn.item or (turn.call.after in (None, item.call.after) and turn.adopt(item)):
            turn.use(approval.id)
            return True
    return False


def _offers(turn: OpenTurn) -> list[Item]:
    """Approved items that this call may use. A step of a flow or a chat has only its own."""
    if turn.item or turn.call.replay or turn.call.flow or turn.call.rests_on:
        return [turn.item] if turn.item and turn.item.approval else []
    return [
        item
        for covers in (call_digest(turn.call.folder, turn.args), BOUNDED)
        for item in turn.ledger.queue.approved(turn.tool.name, covers)
        if item.state == "ready" and not item.call.replay
    ]


def objections(turn: OpenTurn, asked: Turn, approval: Turn) -> list[str]:
    """Why `approval`, given for the turn `asked`, does not cover this call."""
    terms = approval.contract.data
    found = differences(turn.project, asked, turn.as_turn(asked.contract), terms["max"])
    if terms["expires"] and terms["expires"] <= timestamp():
        found.append(f"the approval expired at {terms['expires']}")
    return found


def differences(project: Project, then: Turn, now: Turn, bounds: dict[str, float]) -> list[str]:
    """What `now` would do that is not what `then` asked for."""
    found = []
    if then.tool != now.tool:
        found.append(f"the code of {now.tool.name} changed")
    if then.call.folder != now.call.folder:
        found.append(f"the folder changed from {then.call.folder} to {now.call.folder}")
    for name in then.args | now.args:
        was, given = then.args.get(name), now.args.get(name)
        if name in bounds:
            if not (is_number(given) and given <= bounds[name]):
                found.append(f"{name} is {quoted(given, 80)}, over the bound of {bounds[name]:g}")
        elif not same(was, given) or (name in then.args) != (name in now.args):
            found.append(f"{name} changed from {quoted(was, 80)} to {quoted(given, 80)}")
    before = {each.path: each.sha256 for each in then.inputs}
    after = {each.path: each.sha256 for each in now.inputs}
    changed = [path for path in after if before.get(path, after[path]) != after[path]]
    found += [f"the content of {project.shown(project.located(path))} changed" for path in changed]
    if not found and before != after:
        found.append("the set of files changed")
    return found
