"""Enforces a contract's `next` and `scope` on the call that continues from it."""

from collections.abc import Mapping
from typing import Any

from segue.contract import BUILT_IN, Scope, SegueError, ToRun
from segue.ledger.records import Code, Turn
from segue.runtime.project import Project
from segue.runtime.tool.definition import Tool
from segue.runtime.values import quoted, same


def accepted_key(turn: str) -> str:
    return f"accepted:{turn}"


def pinned(scope: Scope, tool: str, args: Mapping[str, Any]) -> dict[str, Any] | None:
    """The pins for `tool` that lie closest to `args`; None if the scope does not name it."""
    # A turn that loaded no agent names a built-in tool without the prefix that it may have.
    options = [call.args for call in scope.allows if tool in (call.tool, BUILT_IN + call.tool)]
    return min(options, key=lambda pins: len(_departures(pins, args)), default=None)


def _departures(pins: Mapping[str, Any], args: Mapping[str, Any]) -> list[str]:
    return [name for name in pins if name in args and not same(pins[name], args[name])]


def denials(scope: Scope, tool: Code) -> set[str]:
    """The entries of `denies` that rule a tool out. A built-in one is denied by either name."""
    names = {tool.name, f"effect:{tool.effect}"}
    if tool.kind == "builtin":
        names |= {tool.plain.name, BUILT_IN + tool.plain.name}
    return names & set(scope.denies)


def check_open(project: Project, earlier: Turn, tool: Tool) -> None:
    """Refuse a transition that `earlier` rules out. No approval lifts this."""
    contract = earlier.contract
    named = pinned(contract.scope, tool.name, {}) is not None
    if denied := denials(contract.scope, tool.code):
        cause = f"The scope of turn {earlier.id} denies {min(denied)}"
    elif contract.next == "stop":
        cause = f"Turn {earlier.id} says `stop`"
    elif (
        contract.next == "continue"
        or named
        or tool.name == earlier.tool.name
        or project.ledger.note(accepted_key(earlier.id))
    ):
        return
    else:
        cause = f"Turn {earlier.id} says `{contract.next}`, not `continue`"
    raise SegueError(
        f"{cause}, so {tool.name} did not run.",
        ToRun("To see what may follow it,", f"show {earlier.id}"),
        result="blocked",
    )


def widenings(earlier: Turn, tool: Tool, args: Mapping[str, Any]) -> list[str]:
    """How the call goes beyond what `earlier` supports. Any of these takes it to the gate."""
    scope = earlier.contract.scope
    pins = pinned(scope, tool.name, args)
    if pins is None:
        names = ", ".join(sorted({allowed.tool for allowed in scope.allows}))
        return [f"turn {earlier.id} supports only {names}, not {tool.name}"] if names else []
    return [
        f"{name} was pinned to {quoted(pins[name], 80)} and is {quoted(args.get(name), 80)}"
        for name in pins
        if not same(pins[name], args.get(name))
    ]
