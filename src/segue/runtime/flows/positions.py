"""A flow's shape and a call's place in it, as plain values: what comes next, and with what data.

A *stage* is the steps that run side by side; most stages have one. A stage of several is a *fork*,
whose *branches* end at a *join*. Steps that a result names come before the flow's next stage.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from segue.contract import Step
from segue.ledger.records import FlowPosition, Fork, Turn
from segue.runtime.values import distinct, same

Steps = Sequence[str | Sequence[str]]


def _stages(steps: Steps) -> list[Sequence[str]]:
    return [[step] if isinstance(step, str) else step for step in steps]


def tools_of(steps: Steps) -> list[str]:
    return [tool for stage in _stages(steps) for tool in stage]


def outline(steps: Steps) -> str:
    """`draft → style + facts → publish`."""
    return " → ".join(" + ".join(stage) for stage in _stages(steps))


def after(flow: FlowPosition, turn: Turn) -> FlowPosition:
    """The position once it has taken in a turn's data, and the steps that the turn names."""
    new, known = turn.contract.data, {**flow.args, **flow.data}
    changed = [name for name in new if name in known and not same(known[name], new[name])]
    overrides = {name: tool for name, tool in flow.overrides.items() if name not in changed}
    if not flow.named:  # A named step is there to revise what came before.
        overrides |= dict.fromkeys(changed, turn.tool.name)
    named = [step if isinstance(step, list) else [step] for step in turn.contract.then if step]
    return replace(
        flow,
        data=flow.data | new,
        given=sorted({*flow.given, *new}) if flow.forks else [],
        conflicts={name: values for name, values in flow.conflicts.items() if name not in new},
        overrides=overrides,
        pending=named + flow.pending,
    )


def next_stage(flow: FlowPosition) -> tuple[list[Step], FlowPosition]:
    """The steps to take now, and their position. There are none at the end of a branch or flow."""
    if flow.pending:
        return flow.pending[0], replace(flow, pending=flow.pending[1:], named=True)
    if flow.forks or flow.step + 1 == len(flow.steps):
        return [], flow
    (stage,) = _stages([flow.steps[flow.step + 1]])
    return [Step(tool) for tool in stage], replace(flow, step=flow.step + 1, named=False)


def branches(flow: FlowPosition, id: str, width: int) -> list[FlowPosition]:
    """The position at the start of each branch of a new fork."""
    forks = (Fork(id, branch, width, flow.pending, flow.given) for branch in range(width))
    return [replace(flow, pending=[], given=[], forks=[*flow.forks, fork]) for fork in forks]


def joined(ends: list[FlowPosition]) -> FlowPosition:
    """The position after a join, from the position at which each of its branches ended."""
    first, answers = ends[0], dict[str, dict[str, Any]]()
    *outer, fork = first.forks
    given = [(name, end) for end in ends for name in end.given]
    values = distinct(
        (name, value)
        for name, end in given
        for value in end.conflicts.get(name) or [end.data[name]]
    )
    conflicts = {name: offered for name, offered in values.items() if len(offered) > 1}
    for end in ends:
        for tool, args in end.answers.items():
            # An answer to an earlier disagreement does not settle this one.
            kept = {name: value for name, value in args.items() if name not in conflicts}
            answers[tool] = answers.get(tool, {}) | kept
    overrides = {name: end.overrides[name] for name, end in given if name in end.overrides}
    return replace(
        first,
        data=first.data | {name: offered[0] for name, offered in values.items()},
        given=sorted({*fork.given, *values}) if outer else [],
        conflicts=_without(first.conflicts, values) | conflicts,
        overrides=_without(first.overrides, values) | overrides,
        answers=answers,
        restarts=max(end.restarts for end in ends),
        pending=fork.pending,
        forks=outer,
    )


def _without(entries: dict[str, Any], names: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if name not in names}
