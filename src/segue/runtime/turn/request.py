"""The contracts by which a call asks for its missing arguments, or for an approval."""

import re
from typing import Any

from segue.contract import WORK, Advice, Contract, Scope, SegueError, ToRun, advised
from segue.ledger.records import Turn, digest
from segue.runtime.files.confinement import reaches
from segue.runtime.tool import arguments
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import connections, gate, precedents
from segue.runtime.turn.decisions import Approval, Denial, decision_on, read_approval, read_denial
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import quoted, same

_PREVIEW = 1500
_REQUEST = Contract(result="blocked", next="review", decision="approval", reason="")


def for_input(
    turn: OpenTurn, tool: Tool, missing: list[str], conflicts: dict[str, list[Any]]
) -> SegueError:
    choices = "".join(
        f" Earlier steps disagree on {name}: {quoted(values, 200)}."
        for name, values in conflicts.items()
    )
    example = quoted(dict.fromkeys(missing, "..."))
    return SegueError(
        f"{tool.name} needs: {', '.join(missing)}.{choices}",
        ToRun("Fill in and", f"answer {turn.id} --args '{example}'"),
        ToRun("then", WORK),
        result="blocked",
        next="ask",
        data={"missing": missing, "schema": arguments.schema(tool)}
        | ({"conflicts": conflicts} if conflicts else {}),
    )


def _related_approval(turn: OpenTurn, call: Turn) -> tuple[Approval | None, list[str]]:
    """The approval that this call is a version of, if any, and why it does not cover the call."""
    ledger = turn.ledger
    own = (turn.item.approval if turn.item else None) or turn.call.last_approved
    exact = ledger.queue.approved(
        turn.call.queue_name, gate.call_digest(turn.call.folder, turn.args)
    )
    recent = ledger.note(precedents.recent_key("approved", call)) or []
    for ids in ([own], [*(item.approval for item in exact), *recent]):
        related = []
        for approval in (read_approval(ledger, id) for id in ids if id):
            asked = ledger.turn(approval.about)
            if connections.is_elsewhere(turn.project, asked.call):
                continue
            if _whose(asked) == _whose(call) and (approval.id == own or _is_version(turn, asked)):
                related.append((approval, gate.objections(turn, asked, approval)))
        if related:
            return min(related, key=lambda pair: len(pair[1]))
    return None, []


def _whose(turn: Turn) -> tuple[str, str, str]:
    return turn.tool.name, turn.call.caller, turn.call.asker.conversation


def _is_version(turn: OpenTurn, asked: Turn) -> bool:
    """Whether a list of changes since `asked` would help a reader, rather than mislead."""
    if not reaches(turn.project, asked):
        return False
    names = asked.args.keys() | turn.args.keys()
    changed = sum(not same(asked.args.get(name), turn.args.get(name)) for name in names)
    if not changed or any(file.path in turn.inputs for file in asked.own_inputs):
        return True
    is_unused = turn.ledger.queue.get(asked.id) is not None
    return is_unused and (changed == 1 or changed < len(names))


def _earlier_denial(turn: OpenTurn, call: Turn) -> tuple[Denial | None, list[str]]:
    """Of the denials that no approval has followed, the closest, and how this call differs."""
    ledger, found = turn.ledger, []
    ids = [ledger.note(precedents.denied_key(call))]
    ids += ledger.note(precedents.recent_key("denied", call)) or []
    for denial in (read_denial(ledger, id) for id in ids if id):
        if reaches(turn.project, asked := ledger.turn(denial.about)):
            found.append((denial, gate.differences(turn.project, asked, call, {})))
    return min(found, key=lambda pair: len(pair[1]), default=(None, []))


def _earlier_run(turn: OpenTurn, call: Turn, approval: Approval | None) -> str | None:
    if ran := precedents.earlier_run(turn.ledger, call):
        return ran
    # A ledger of version 1 has no such notes, but it lists each tool's latest approvals.
    used = turn.ledger.filed_under(f"used:{approval.id}") if approval else []
    if used and turn.ledger.find(used[0].id):
        return None if gate.differences(turn.project, used[0], call, {}) else used[0].id
    return None


def _replaced(turn: OpenTurn) -> str | None:
    """The unapproved request that this one takes the place of."""
    repeats = connections.begun_here(turn.project, turn.call.origin) if turn.is_direct else []
    ids = [item.id for item in repeats if item.state == "waiting" and turn.call.origin]
    for asked in map(turn.ledger.turn, filter(None, [*ids, turn.call.replaces])):
        is_request = (asked.tool.name, asked.contract.decision) == (turn.tool.name, "approval")
        if is_request and not decision_on(turn.ledger, asked.id):
            return asked.id
    return None


def for_approval(turn: OpenTurn, tool: Tool, widenings: list[str], grounds: str = "") -> Contract:
    call = turn.as_turn(_REQUEST)
    approval, changes = _related_approval(turn, call)
    approved = approval and approval.about
    denial, since_denial = _earlier_denial(turn, call)
    ran = _earlier_run(turn, call, approval)
    if widenings:
        reason = f"{tool.name} needs an approval, as its scope changed: {'; '.join(widenings[:5])}."
    elif grounds:
        reason = f"{tool.name} needs an approval, as {grounds}."
    elif tool.declared is None:
        reason = f"{tool.name} declares no effect, so it counts as external and needs an approval."
    else:
        reason = f"{tool.name} has an external effect, and needs an approval."
    if ran:
        reason = f"{precedents.describe_run(turn.ledger, ran, turn.call)} {reason}"
    if changes:
        reason += f" Since turn {approved} was approved, {'; '.join(changes[:5])}."
    if denial:
        since = "; ".join(since_denial[:5]) or "nothing changed"
        reason += f" Earlier, {denial}. Since then, {since}."
    if tool.kind == "program":
        # An approver's process lacks the tool, and needs this to check corrected arguments.
        turn.observe("schema", lambda: arguments.schema(tool))
    inputs = {turn.shown_stored(file.path): file for file in turn.inputs.values()}
    caller = f" for {quoted(turn.call.caller)}" if turn.call.caller else ""
    what = f"`{tool.name}`{caller} (effect: {tool.effect}, code {tool.sha256[:12]})"
    lines = [f"Will run {what} with:", ""]
    lines += [line for name in turn.args for line in _argument(name, turn.args[name])] or ["    {}"]
    if (asker := turn.call.asker).conversation:
        lines += ["", f"Conversation: {quoted(asker.conversation)}"]
    if asker.context is not None:
        lines += ["", f"Context: {quoted(asker.context)}"]
    for path, file in inputs.items():
        if not file.is_folder:
            lines += ["", *_preview(path, turn.content(file.sha256), turn.id)]
    doubts = (doubt for past in turn.parents for doubt in past.contract.unverified)
    request = Contract(
        result="blocked",
        next="review",
        decision="approval",
        reason=reason,
        unverified=list(dict.fromkeys(doubts)),
        scope=Scope(denies=["effect:external"]),
        summary="\n".join(lines),
        data={
            "args": turn.args,
            "files": {path: file.sha256 for path, file in inputs.items()},
            "last_approved": approved,
            "changes": widenings + changes,
            "already_ran": ran,
            "denied": denial and denial.id,
            "replaces": _replaced(turn),
        },
    )
    return advised(request, *_how_to_approve(turn, tool))


def ask_a_person(id: str) -> ToRun:
    return ToRun("Ask a person to check this and", f"approve {id} (or: segue deny {id})")


def _how_to_approve(turn: OpenTurn, tool: Tool) -> list[Advice]:
    go_on: Advice = ToRun("Once they have,", WORK)
    if turn.call.connection:
        go_on = "Once they have, make the same call again: it waits for this connection."
    advice: list[Advice] = ["Nothing ran.", ask_a_person(turn.id), go_on]
    if tool.declared is None:
        command = f"declare {tool.name} --effect none"
        if tool.suggested:
            command += " (its server says so, by readOnlyHint, which proves nothing)"
        advice.append("If the tool only reads, they can lift its gate for good.")
        advice.append(ToRun("For that, they", command))
    return advice


def _argument(name: str, value: Any) -> list[str]:
    """Text of several lines, such as source code, is shown as lines: nobody reads it as JSON."""
    if not isinstance(value, str) or "\n" not in value or "\r" in value:
        return [f"    {name} = {quoted(value)}"]
    lines = value.removesuffix("\n").split("\n")
    return [f"    {name} =", *(f"      | {line}" for line in lines)]


def _preview(path: str, content: bytes | None, turn: str) -> list[str]:
    if content is None:
        return [f"{quoted(path)} does not exist."]
    heading = f"{quoted(path)}, {len(content):,} bytes, sha256 {digest(content)[:12]}"
    if b"\0" in content:
        return [heading]
    text = content[: 4 * _PREVIEW].decode(errors="replace")
    lines = [f"    {line}" for line in re.split(r"\r\n|\r|\n", text[:_PREVIEW].rstrip())]
    if len(text) > _PREVIEW:
        lines += ["", f"The file goes on. For all of it, run: segue show {turn} --files --full"]
    return [f"{heading}:", "", *lines]
