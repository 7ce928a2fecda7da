"""What a conversation's model is told of a turn, and how it reads the rest of a long one."""

from collections.abc import Collection
from dataclasses import replace
from typing import Annotated, Any

from msgspec import Meta

from segue import render
from segue.contract import Contract, succeeded
from segue.ledger.records import Turn
from segue.runtime.project import Project
from segue.runtime.tool.definition import Parameter, Tool

_ALWAYS = ("id", "tool", "result", "next", "reason", "summary", "instruction", "data")


def is_failed_read(turn: Turn) -> bool:
    """Whether a call failed and can have changed nothing, so that another may be tried.

    A Python tool that returns `stop` itself means it. One that raises has `data.error`.
    """
    contract, tool = turn.contract, turn.tool
    if (contract.result, contract.next) != ("failed", "stop") or contract.changed:
        return False
    if tool.kind in ("agent", "program") and "error" not in contract.data:
        return False
    return tool.effect == "none" or (tool.kind == "builtin" and not turn.approval)


def forgiving(turn: Turn) -> Contract:
    """The turn's contract. That of a failed read says `retry`, since the model may go on."""
    if not is_failed_read(turn):
        return turn.contract
    remedy = "Nothing was changed. Correct the call, or try another tool."
    return replace(turn.contract, next="retry", instruction=remedy)


def told(project: Project, turn: Turn, tools: Collection[str]) -> dict[str, Any]:
    rest = f'call {reader(project).name} with {{"turn": "{turn.id}"}}'
    fields = render.bounded(render.for_model(forgiving(turn), tools), rest=rest)
    # Empty fields are left out: a small model tends to copy a long record, not answer from it.
    fields["scope"] = fields["scope"] if any(fields["scope"].values()) else None
    return {
        name: value
        for name, value in fields.items()
        if name in _ALWAYS or (value and name not in ("version", "artifact"))
    }


def reader(project: Project) -> Tool:
    """The conversation's own tool. It gives way to a tool of the project's that has its name."""
    name = "show"
    while project.toolbox.find(name):
        name += "_"
    return Tool(
        name=name,
        description="Read a result that was shortened, a part at a time. `turn` is its `id`.",
        function=_part,
        parameters={"turn": Parameter(str), "offset": Parameter(Annotated[int, Meta(ge=0)], 0)},
        declared="none",
        sha256="",
    )


def _part(name: str, contract: Contract, offset: int) -> Contract:
    fields = contract.to_dict()
    summary = contract.summary
    data = {f"data.{key}": value for key, value in contract.data.items() if value != summary}
    whole = {key: fields[key] for key in ("reason", "changed", "unverified", "summary")} | data
    text = "\n\n".join(
        f"{key}:\n{value if isinstance(value, str) else render.as_json(value)}"
        for key, value in whole.items()
        if value or key in data
    )
    part = render.piece(text, offset)
    end = min(offset, len(text)) + len(part)
    more = f'For more, call {name} with {{"turn": "{contract.id}", "offset": {end}}}'
    return succeeded(
        f"Characters {end - len(part)} to {end} of the {len(text)} of turn {contract.id}.",
        summary=part,
        instruction=more if end < len(text) else "",
    )
