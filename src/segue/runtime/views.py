"""Requests that only read: the transcript, one turn, the queue, the tools, the ledger's health."""

import inspect
from typing import Any

from segue.contract import Contract, count, succeeded
from segue.ledger import artifacts, upkeep
from segue.ledger.records import Item, Turn
from segue.ledger.store import withheld_key
from segue.runtime.files import freshness
from segue.runtime.files.confinement import named_turn, reaches
from segue.runtime.flows import positions
from segue.runtime.project import Project
from segue.runtime.queue import notices
from segue.runtime.tool import arguments
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import precedents, withdrawal
from segue.runtime.turn.decisions import decisions_on
from segue.runtime.values import quoted, timestamp

PAGE = 15


def _read(reason: str, lines: list[str], data: dict[str, Any], **fields: Any) -> Contract:
    return succeeded(reason, summary="\n".join(lines), data=data, **fields)


def _brief(text: str, limit: int = 100) -> str:
    line = " ".join(text[: 2 * limit].split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def _reason(project: Project, turn: Turn, limit: int) -> str:
    inside = reaches(project, turn)
    return _brief(turn.contract.reason, limit) if inside else "Outside the served folder."


def _more(command: str, page: int, total: int) -> str:
    return f"For more, run: segue {command} --page {page + 1}" if page * PAGE < total else ""


def log(project: Project, run: str | None, page: int) -> Contract:
    run = run and project.ledger.turn(run).call.run
    total = project.ledger.total(run)
    rows = [
        {
            "id": turn.id,
            "time": turn.time,
            "run": turn.call.run,
            "tool": turn.tool.name,
            "result": turn.contract.result,
            "next": turn.contract.next,
            "reason": _reason(project, turn, 100),
            "replay_of": turn.call.replay and turn.call.replay.of,
        }
        for turn in project.ledger.latest(PAGE, (page - 1) * PAGE, run)
    ]
    lines = [
        "- {id} {time:.19}Z {tool}{mark}: {result}, {next}. {reason}".format(
            **row, mark=f" (replay of {row['replay_of']})" if row["replay_of"] else ""
        )
        for row in rows
    ]
    return _read(
        f"{count(total, 'turn')}{f' in run {run}' if run else ''}, newest first.",
        lines,
        {"total": total, "page": page, "turns": rows},
        instruction=_more(f"log --run {run}" if run else "log", page, total),
    )


def describe_item(project: Project, item: Item) -> dict[str, Any]:
    turn = project.ledger.find(item.id)
    return {
        "id": item.id,
        "run": item.call.run,
        "tool": item.call.tool,
        "caller": item.call.caller or None,
        "conversation": item.call.asker.conversation or None,
        "state": item.state,
        "decision": item.decision if item.state == "waiting" else None,
        "approved": bool(item.approval),
        "since": timestamp(item.since),
        "stale": bool(turn and item.can_lapse and freshness.why_stale(project, turn)),
        "reason": _reason(project, turn, 140) if turn and item.state == "waiting" else "",
    }


def queue(project: Project, page: int) -> Contract:
    withdrawal.clear_page(project, PAGE, (page - 1) * PAGE)
    totals = project.ledger.queue.totals()
    by_state = dict.fromkeys(("waiting", "ready", "running"), 0)
    for (state, _), total in totals.items():
        by_state[state] += total
    rows: list[dict[str, Any]] = []
    skip = (page - 1) * PAGE
    for state, total in by_state.items():
        items = project.ledger.queue.in_state(state, PAGE - len(rows), skip)
        rows += [describe_item(project, item) for item in items]
        skip = max(0, skip - total)
    untold = notices.failures(project)
    rows = [row | {"notice": untold[row["id"]]} if row["id"] in untold else row for row in rows]
    lines = [
        "- {id} {tool} {status} since {since:.19}Z. {reason}".format(
            **row, status=_status(row)
        ).strip()
        for row in rows
    ]
    decisions = {kind: total for (state, kind), total in totals.items() if state == "waiting"}
    hint = "To see an item and how to settle it, run: segue show ID" if decisions else ""
    return _read(
        ", ".join(f"{total:,} {state}" for state, total in by_state.items()) + ".",
        lines,
        {**by_state, "decisions": decisions, "page": page, "items": rows},
        unverified=[f"nobody was told that {id} waits, as {why}" for id, why in untold.items()],
        instruction=_more("queue", page, sum(by_state.values())) or hint,
    )


def _status(row: dict[str, Any]) -> str:
    if not row["decision"]:
        return f"is approved and {row['state']}" if row["approved"] else f"is {row['state']}"
    stale = " (stale)" if row["stale"] else ""
    untold = f" (its notice failed: {row['notice']})" if "notice" in row else ""
    return f"waits for {row['decision']}{stale}{untold}"


def show(project: Project, id: str, with_files: bool) -> Contract:
    ledger = project.ledger
    item = ledger.queue.get(id)
    turn = named_turn(project, id := item.opener if item else id)
    contract = turn.contract
    stale = freshness.why_stale(project, turn)
    path = artifacts.restore(ledger, turn)
    replaced_by = ledger.note(precedents.replaced_key(id))
    facts = {
        "when": turn.time,
        "run": turn.call.run + (f" (flow {turn.call.flow.name})" if turn.call.flow else ""),
        "caller": turn.call.caller,
        "after": ", ".join(turn.call.parents),
        "then": quoted(contract.then, 400) if contract.then else "",
        "replaced by": replaced_by,
        "replay of": turn.call.replay and turn.call.replay.of,
        "code": turn.tool.sha256[:12],
        "arguments": quoted(turn.args, 400),
        "approval": turn.approval,
        "queue": item and _status(describe_item(project, item)),
        "scope": quoted(contract.scope) if contract.scope.allows or contract.scope.denies else "",
    }
    lines = [f"{contract.result}, {contract.next}: {contract.reason}", ""]
    lines += [f"- {name}: {value}" for name, value in facts.items() if value]
    for label, entries in (
        ("stale", stale),
        ("settled", [decision.record.contract.changed[0] for decision in decisions_on(ledger, id)]),
        ("changed", contract.changed),
        ("unverified", contract.unverified),
    ):
        lines += [f"- {label}: {entry}" for entry in entries]
    lines += ["", contract.summary, *(_file_contents(project, turn) if with_files else [])]
    data = {
        "turn": id,
        "run": turn.call.run,
        "after": turn.call.after,
        "also_after": turn.call.also_after,
        "time": turn.time,
        "caller": turn.call.caller or None,
        "conversation": turn.call.asker.conversation or None,
        "context": turn.call.asker.context,
        "replaced_by": replaced_by,
        "stale": stale,
        "state": item.state if item else None,
        "arguments": turn.args,
        "contract": contract.to_dict() | {"summary": ""},
    }
    return _read(
        f"Turn {id} of {turn.tool.name} is " + (f"stale: {stale[0]}." if stale else "fresh."),
        lines,
        data,
        artifact=path and project.shown(path),
        instruction=contract.instruction if item and item.state == "waiting" and not stale else "",
    )


def _file_contents(project: Project, turn: Turn) -> list[str]:
    lines = []
    for file in turn.inputs:
        if file.sha256 and not file.is_folder:
            content = project.ledger.find_content(file.sha256)
            if content is None and not project.ledger.note(withheld_key(file.sha256)):
                project.ledger.content(file.sha256)  # Raises, as it was pruned.
            text = "(It holds a secret.)" if content is None else content.decode(errors="replace")
            lines += ["", f"{quoted(project.shown_stored(file.path))}, as recorded:", ""]
            lines += [f"    {line}" for line in text.splitlines()]
    return lines


def tools(project: Project, name: str | None) -> Contract:
    box = project.toolbox
    if name:
        tool = box.get(name)
        schema = arguments.schema(tool)
        lines = [_tool_line(tool), "", tool.description, "", f"    {quoted(schema)}"]
        return _read(f"The tool {name}.", lines, _tool_row(tool) | {"schema": schema})
    loaded, broken = [box.get(known) for known in box.names()], box.broken()
    lines = [f"- {_tool_line(tool)}: {_tool_row(tool)['description']}" for tool in loaded]
    lines += [f"- flow {flow}: {positions.outline(steps)}" for flow, steps in project.flows.items()]
    return _read(
        f"{count(len(loaded), 'tool')} loaded"
        + (f"; {count(len(broken), 'source is', 'sources are')} broken." if broken else "."),
        lines,
        {"tools": list(map(_tool_row, loaded)), "flows": project.flows, "broken": broken},
        unverified=[f"{source} did not load: {why}" for source, why in broken.items()],
    )


def _tool_line(tool: Tool) -> str:
    names = [
        name if parameter.default is inspect.Parameter.empty else f"{name}?"
        for name, parameter in tool.parameters.items()
    ]
    hint = "; its server's readOnlyHint suggests none" if tool.suggested else ""
    return f"{tool.name}({', '.join(names)}) [{tool.declared or f'undeclared, so external{hint}'}]"


def _tool_row(tool: Tool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": _brief(tool.description.partition("\n\n")[0]),
        "effect": tool.effect,
        "declared": tool.declared is not None,
        "suggested": tool.suggested,
        "kind": tool.kind,
        "file": tool.file and tool.file.name,
    }


def verify(project: Project) -> Contract:
    found = upkeep.verify(project.ledger)
    data = {"records": found.records, "head": found.head, "problems": len(found.problems)}
    if not found.problems:
        return _read(
            f"{count(found.records, 'record')}, all intact.", [f"Head: {found.head}"], data
        )
    return Contract(
        result="failed",
        next="stop",
        reason=f"The ledger has {count(len(found.problems), 'problem')}. {found.problems[0]}",
        summary="\n".join(f"- {problem}" for problem in found.problems),
        instruction=(
            "Restore the ledger from a backup. If only an artifact's file is at fault, "
            "delete it and have it written anew with: segue show ID"
        ),
        data=data,
    )
