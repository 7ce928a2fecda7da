"""All that comes before the gate: the checks on earlier turns, the arguments, and the files."""

from typing import Any

from segue.contract import SegueError
from segue.runtime import arguments, freshness
from segue.runtime.tool import Tool
from segue.runtime.turn import request, scope, snapshot
from segue.runtime.turn.record import OpenTurn


def prepare(turn: OpenTurn, tool: Tool) -> list[str]:
    """Fix what the call would run on, and return how it goes beyond the scope before it.

    Raises if the call cannot go on as it is.
    """
    project, earlier = turn.project, turn.parent
    turn.bind(tool.code)
    args = _filled(turn, tool)
    turn.set_args(arguments.storable(tool, args), arguments.storable(tool, turn.call.args))
    if earlier:
        _check_fresh(turn)
        scope.check_open(project, earlier, tool)
    arguments.check(tool, args)
    if missing := arguments.missing(tool, args):
        raise request.for_input(turn, tool, missing)
    if turn.access.live and not turn.folder.is_dir():
        raise SegueError(f"The call's folder, {turn.folder}, is gone.", "Make the call anew.")
    turn.set_args(arguments.with_defaults(tool, args))
    widenings = scope.widenings(earlier, tool, turn.args) if earlier else []
    turn.protect(arguments.secret_variables(tool, turn.args).values())
    if not tool.reads_own_files:
        snapshot.record(turn, arguments.paths_in(tool, turn.args))
        snapshot.record_reads(turn, tool.reads)
    if tool.upstream and earlier and earlier.contract.data and turn.args.get(tool.upstream) is None:
        turn.set_args(turn.args | {tool.upstream: earlier.contract.data})
    if tool.prepare:
        turn.set_args(tool.prepare(turn.args))
    if turn.inputs:
        _check_fresh(turn)  # Again, on the bytes in hand: an edit may have come between.
    return widenings


def _filled(turn: OpenTurn, tool: Tool) -> dict[str, Any]:
    """The call's own arguments, over those that the run and the turn before it offer by name."""
    call, flow = turn.call, turn.call.flow
    answers = flow.answers.get(tool.name, {}) if flow and turn.access.live else {}
    given = {**answers, **call.args}
    offered = {**flow.args, **flow.data} if flow else {}
    if turn.parent:
        contract = turn.parent.contract
        stated = {**(flow.args if flow else {}), **given}
        pins = scope.pinned(contract.scope, tool.name, stated) or {}
        offered |= contract.data | {name: stated.get(name, pin) for name, pin in pins.items()}
    return {name: offered[name] for name in tool.parameters if name in offered} | given


def _check_fresh(turn: OpenTurn) -> None:
    if not (turn.access.live and (earlier := turn.parent)):
        return
    seen = {each.path: each.sha256 for each in turn.inputs.values()}
    if reasons := freshness.why_stale(turn.project, earlier, seen, bool(turn.call.flow)):
        remedy = f"Nothing ran. Call {earlier.tool.name} again, and continue from the new turn."
        raise freshness.stale(earlier, reasons, remedy)
