"""The contracts by which a call asks for its missing arguments, or for an approval."""

import re
from typing import Any

from segue.contract import Contract, Scope
from segue.ledger.records import Turn, digest
from segue.runtime import arguments
from segue.runtime.tool import Tool
from segue.runtime.turn import gate
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import quoted

_PREVIEW = 1500


def for_input(turn: OpenTurn, tool: Tool, missing: list[str]) -> Contract:
    example = quoted(dict.fromkeys(missing, "..."))
    return Contract(
        result="blocked",
        next="ask",
        reason=f"{tool.name} needs: {', '.join(missing)}.",
        instruction=(
            f"Fill in and run: segue answer {turn.id} --args '{example}', "
            "then run: segue work --drain"
        ),
        data={"missing": missing, "schema": arguments.schema(tool)},
    )


def _since_last_approval(turn: OpenTurn) -> tuple[str | None, list[str]]:
    """The approved request that this call most resembles, and how the two differ."""
    ledger = turn.ledger
    own = (turn.item.approval if turn.item else None) or turn.call.last_approved
    exact = ledger.queue.approved(turn.tool.name, gate.call_digest(turn.call.folder, turn.args))
    recent = [item.approval for item in exact] + (
        ledger.note(gate.last_approved_key(turn.tool.name)) or []
    )
    nearest: tuple[str | None, list[str]] = None, []
    for candidates in ([own], recent):
        for id in filter(None, candidates):
            approval = ledger.turn(id)
            asked = ledger.turn(approval.args["turn"])
            if asked.tool.name == turn.tool.name and not _used_on_other_files(turn, asked, id):
                found = gate.objections(turn, asked, approval)
                if nearest[0] is None or len(found) < len(nearest[1]):
                    nearest = asked.id, found
        if nearest[0]:
            break
    return nearest


def _used_on_other_files(turn: OpenTurn, asked: Turn, approval: str) -> bool:
    """Whether an approval was used, on other files. A list of changes from it would mislead."""
    paths = {each.path for each in asked.inputs}
    elsewhere = bool(paths) and paths.isdisjoint(turn.inputs)
    return elsewhere and bool(turn.ledger.filed_under(f"used:{approval}"))


def for_approval(turn: OpenTurn, tool: Tool, widenings: list[str]) -> Contract:
    earlier, changes = _since_last_approval(turn)
    if widenings:
        reason = f"{tool.name} needs an approval, as its scope changed: {'; '.join(widenings[:5])}."
    elif tool.declared is None:
        reason = f"{tool.name} declares no effect, so it counts as external and needs an approval."
    else:
        reason = f"{tool.name} has an external effect, and needs an approval."
    if changes:
        reason += f" Since turn {earlier} was approved, {'; '.join(changes[:5])}."
    instruction = (
        f"Nothing ran. Ask a person to check this and run: segue approve {turn.id} "
        f"(or: segue deny {turn.id}). Once they have, run: segue work --drain"
    )
    if tool.declared is None:
        instruction += (
            f". If the tool only reads, they can lift its gate for good with: "
            f"segue declare {tool.name} --effect none"
        )
    inputs = {turn.shown(turn.project.located(each.path)): each for each in turn.inputs.values()}
    lines = [f"Will run `{tool.name}` (effect: {tool.effect}, code {tool.sha256[:12]}) with:", ""]
    lines += [line for each in turn.args.items() for line in _argument(*each)] or ["    {}"]
    for path, each in inputs.items():
        if not each.path.endswith("/"):
            lines += ["", *_preview(path, turn.content(each.sha256), turn.id)]
    return Contract(
        result="blocked",
        next="review",
        decision="approval",
        reason=reason,
        unverified=turn.parent.contract.unverified if turn.parent else [],
        scope=Scope(denies=["effect:external"]),
        summary="\n".join(lines),
        instruction=instruction,
        data={
            "args": turn.args,
            "files": {path: each.sha256 for path, each in inputs.items()},
            "last_approved": earlier,
            "changes": widenings + changes,
        },
    )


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
