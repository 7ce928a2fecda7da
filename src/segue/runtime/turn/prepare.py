"""All that comes before the gate: the checks on earlier turns, the arguments, and the files."""

from typing import Any

from segue.contract import SegueError
from segue.runtime.files import freshness, snapshot
from segue.runtime.tool import arguments
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import request, scope
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import distinct, same


def prepare(turn: OpenTurn, tool: Tool) -> list[str]:
    """Fix what the call would run on, and return how it goes beyond the scope before it.

    Raises if the call cannot go on as it is.
    """
    turn.bind(tool)
    data, conflicts = _earlier_data(turn)
    given = _given(turn, tool)
    unsettled = {
        name: conflicts[name] for name in tool.parameters if name in conflicts.keys() - given
    }
    args = _offered(turn, tool, data, given, unsettled) | given
    turn.set_args(arguments.storable(tool, args), arguments.storable(tool, turn.call.args))
    _check_fresh(turn)
    for earlier in turn.parents:
        scope.check_open(turn.project, earlier, tool)
    arguments.check(tool, args)
    if missing := list(dict.fromkeys([*unsettled, *arguments.missing(tool, args)])):
        raise request.for_input(turn, tool, missing, unsettled)
    if turn.access.live and not turn.folder.is_dir():
        raise SegueError(f"The call's folder, {turn.folder}, is gone.", "Make the call anew.")
    turn.set_args(arguments.with_defaults(tool, args))
    widenings = [how for past in turn.parents for how in scope.widenings(past, tool, turn.args)]
    turn.protect(arguments.secret_variables(tool, turn.args).values())
    if not tool.reads_own_files:
        snapshot.record(turn, arguments.paths_in(tool, turn.args))
        snapshot.record_reads(turn, tool.reads)
    if tool.upstream and turn.args.get(tool.upstream) is None:
        upstream = dict(pair for past in turn.parents for pair in past.contract.data.items())
        turn.set_args(turn.args | ({tool.upstream: upstream} if upstream else {}))
    if tool.requires:
        turn.project.enforce_requires(tool)
    if tool.prepare:
        turn.set_args(tool.prepare(turn.args))
    if turn.inputs:
        _check_fresh(turn)  # Again, on the bytes in hand: an edit may have come between.
    return widenings


def overridden(turn: OpenTurn) -> list[str]:
    """Say of each argument that a step's data put in the place of a different, earlier value."""
    flow = turn.call.flow
    return [
        f"which {name} was meant: {turn.tool.name} took {name} from {tool}, over an earlier value"
        for name, tool in (flow.overrides.items() if flow else ())
        if flow and name in turn.args.keys() - turn.call.args
        if same(turn.args[name], flow.data[name])
    ]


def _earlier_data(turn: OpenTurn) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """What earlier turns offer by name, and the names on whose values they disagree."""
    if flow := turn.call.flow:
        return flow.args | flow.data, flow.conflicts
    values = distinct(pair for past in turn.parents for pair in past.contract.data.items())
    data = {name: given[0] for name, given in values.items()}
    return data, {name: given for name, given in values.items() if len(given) > 1}


def _given(turn: OpenTurn, tool: Tool) -> dict[str, Any]:
    flow = turn.call.flow
    answers = flow.answers.get(tool.name, {}) if flow and turn.access.live else {}
    return answers | turn.call.args


def _offered(
    turn: OpenTurn,
    tool: Tool,
    data: dict[str, Any],
    given: dict[str, Any],
    unsettled: dict[str, list[Any]],
) -> dict[str, Any]:
    """The parameters that earlier data and pins fill. A value that was stated beats its pin."""
    stated = (turn.call.flow.args if turn.call.flow else {}) | given
    for earlier in turn.parents:
        pins = scope.pinned(earlier.contract.scope, tool.name, stated) or {}
        data = data | {name: stated.get(name, pin) for name, pin in pins.items()}
    return {name: data[name] for name in tool.parameters if name in data and name not in unsettled}


def _check_fresh(turn: OpenTurn) -> None:
    if not (turn.access.live and turn.parents):
        return
    seen = {file.path: file.sha256 for file in turn.inputs.values()}
    in_flow = bool(turn.call.flow)
    for earlier in turn.parents:
        if reasons := freshness.why_stale(turn.project, earlier, seen, in_flow, turn.call):
            remedy = f"Nothing ran. Call {earlier.tool.name} again, and continue from the new turn."
            raise freshness.stale(earlier, reasons, remedy)
