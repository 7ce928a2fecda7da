"""The gate: a call passes only by using up an approval of exactly what it will do."""

import re
import time
from typing import Any

import msgspec
from msgspec.structs import replace

from segue.contract import Contract, Scope
from segue.ledger.records import Item, Turn, digest
from segue.runtime import freshness
from segue.runtime.project import Project
from segue.runtime.tool import Tool
from segue.runtime.values import is_number, quoted, same
from segue.runtime.workspace import Workspace, timestamp

BOUNDED = "bounded"
_PREVIEW = 1500


def call_digest(folder: str, args: dict[str, Any]) -> str:
    return digest(msgspec.json.encode([folder, args], order="sorted"))


def last_approved_key(tool: str) -> str:
    return f"approved:{tool}"


def pass_through(here: Workspace, tool: Tool, widenings: list[str]) -> Contract | None:
    """Use up an approval and commit the intent, or else return the request for one."""
    for item in _offers(here):
        # The chain has the last word: the queue's rows are not protected as its records are.
        asked = here.ledger.turn(item.id)
        approval = (here.ledger.filed_under(f"settles:{item.id}") or [asked])[-1]
        if (approval.id, approval.tool.name) != (item.approval, "approve"):
            continue
        if _objections(here, asked, approval) or freshness.why_stale(here.project, asked):
            continue
        if item is not here.item and not _adopt(here, item):
            continue
        here.approval = approval.id
        try:
            here.commit_intent()
        except BaseException:
            here.approval = None
            raise
        return None
    return _request(here, tool, widenings)


def _offers(here: Workspace) -> list[Item]:
    """Approved items that this call may use. Work that is part of more has only its own."""
    if here.item or here.call.replay or here.call.flow or here.call.rests_on:
        return [here.item] if here.item and here.item.approval else []
    return [
        item
        for covers in (call_digest(here.call.folder, here.args), BOUNDED)
        for item in here.ledger.queue.approved(here.tool.name, covers)
        if item.state == "ready" and not item.call.replay
    ]


def _adopt(here: Workspace, item: Item) -> bool:
    """Take the place of an approved item, so that its run goes on from this call."""
    if here.call.after not in (None, item.call.after):
        return False
    if (held := here.ledger.queue.claim(item)) is None:
        return False
    here.item = held
    here.call = replace(item.call, args=here.call.args)
    here.parent = here.ledger.turn(item.call.after) if item.call.after else None
    return True


def _objections(here: Workspace, asked: Turn, approval: Turn) -> list[str]:
    """Why `approval`, given for the turn `asked`, does not cover this call."""
    terms = approval.contract.data
    found = differences(here.project, asked, here.as_turn(asked.contract), terms["max"])
    if terms["expires"] and terms["expires"] <= timestamp(time.time()):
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


def _since_last_approval(here: Workspace) -> tuple[str | None, list[str]]:
    """The approved request that this call most resembles, and how the two differ."""
    ledger = here.ledger
    own = (here.item.approval if here.item else None) or here.call.last_approved
    exact = ledger.queue.approved(here.tool.name, call_digest(here.call.folder, here.args))
    recent = [item.approval for item in exact] + (
        ledger.note(last_approved_key(here.tool.name)) or []
    )
    nearest: tuple[str | None, list[str]] = None, []
    for candidates in ([own], recent):
        for id in filter(None, candidates):
            approval = ledger.turn(id)
            asked = ledger.turn(approval.args["turn"])
            if asked.tool.name == here.tool.name and not _is_finished_business(here, asked, id):
                found = _objections(here, asked, approval)
                if nearest[0] is None or len(found) < len(nearest[1]):
                    nearest = asked.id, found
        if nearest[0]:
            break
    return nearest


def _is_finished_business(here: Workspace, asked: Turn, approval: str) -> bool:
    """Whether an approval was used, on other files. A list of changes from it would mislead."""
    paths = {each.path for each in asked.inputs}
    elsewhere = bool(paths) and paths.isdisjoint(here.inputs)
    return elsewhere and bool(here.ledger.filed_under(f"used:{approval}"))


def _request(here: Workspace, tool: Tool, widenings: list[str]) -> Contract:
    earlier, changes = _since_last_approval(here)
    if widenings:
        reason = f"{tool.name} needs an approval, as its scope changed: {'; '.join(widenings[:5])}."
    elif tool.declared is None:
        reason = f"{tool.name} declares no effect, so it counts as external and needs an approval."
    else:
        reason = f"{tool.name} has an external effect, and needs an approval."
    if changes:
        reason += f" Since turn {earlier} was approved, {'; '.join(changes[:5])}."
    instruction = (
        f"Nothing ran. Ask a person to check this and run: segue approve {here.id} "
        f"(or: segue deny {here.id}). Once they have, run: segue work --drain"
    )
    if tool.declared is None:
        instruction += (
            f". If the tool only reads, they can lift its gate for good with: "
            f"segue declare {tool.name} --effect none"
        )
    inputs = {here.shown(here.project.located(each.path)): each for each in here.inputs.values()}
    lines = [f"Will run `{tool.name}` (effect: {tool.effect}, code {tool.sha256[:12]}) with:", ""]
    lines += [line for each in here.args.items() for line in _argument(*each)] or ["    {}"]
    for path, each in inputs.items():
        if not each.path.endswith("/"):
            lines += ["", *_preview(path, here.content(each.sha256), here.id)]
    return Contract(
        result="blocked",
        next="review",
        decision="approval",
        reason=reason,
        unverified=here.parent.contract.unverified if here.parent else [],
        scope=Scope(denies=["effect:external"]),
        summary="\n".join(lines),
        instruction=instruction,
        data={
            "args": here.args,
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
