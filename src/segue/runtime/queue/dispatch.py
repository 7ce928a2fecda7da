"""Begins calls and flows, or resumes them: the same command, repeated, takes up its own item."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from segue.contract import Contract, SegueError, ToRun, jsonable, stamped, succeeded
from segue.ledger.records import Asker, Call, Code, FlowPosition, Item, digest
from segue.runtime.files import freshness
from segue.runtime.files.confinement import named_turn
from segue.runtime.files.workspace import Overtaken
from segue.runtime.flows import bound, halts, joins, picks, positions, routing
from segue.runtime.project import Project
from segue.runtime.queue import runs, settle
from segue.runtime.tool import arguments
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import connections, precedents, states
from segue.runtime.turn.record import OpenTurn, bookkeeping
from segue.runtime.values import check_name, same


def new_call(
    project: Project,
    tool: str,
    args: Mapping[str, Any],
    after: str | Sequence[str] | None = None,
    kind: str = "",
) -> Call:
    """With `kind="builtin"`, the call is for Segue's own tool, whatever tools the project has."""
    found = project.toolbox.get(tool, kind)
    tool, kind = found.name, kind or project.toolbox.kind_of(found)
    folder, plain = project.stored(project.folder), dereferenced(project, args)
    ids = list(dict.fromkeys(filter(None, [after] if isinstance(after, str) else after or ())))
    parents = [named_turn(project, id) for id in ids]
    first, run = (ids[0], parents[0].call.run) if ids else (None, "")
    origin = _origin("call", tool, plain, folder, first, *ids[1:])
    return Call(tool, plain, folder, run, origin, first, also_after=ids[1:], kind=kind)


def literal_call(project: Project, tool: Tool, args: Mapping[str, Any]) -> Call:
    """A call whose arguments stand only for themselves, with no reference to a turn's data."""
    folder, plain = project.stored(project.folder), as_json(args)
    origin = _origin("call", tool.name, plain, folder, None)
    return Call(tool.name, plain, folder, "", origin, kind=project.toolbox.kind_of(tool))


def new_run(project: Project, name: str, args: Mapping[str, Any]) -> Call:
    """The first step of a flow, or a tool as a flow of one step.

    A flow that begins with a fork has the step -1: a turn of the runtime's own will open it.
    """
    box, steps = project.toolbox, project.flows.get(name) or [name]
    if name not in project.flows and not box.find(name):
        raise SegueError(
            f"There is no flow {name!r}, and no such tool. Flows: {', '.join(project.flows)}.",
            ToRun("To see the flows and tools, and what did not load,", "tools"),
        )
    tools = [box.get(step) for step in positions.tools_of(steps)]
    plain = dereferenced(project, args)
    for tool in tools:
        arguments.check(tool, {key: plain[key] for key in tool.parameters if key in plain})
    known = list(dict.fromkeys(key for tool in tools for key in tool.parameters))
    unknown = [key for key in plain if key not in known]
    own = plain if name not in project.flows and tools[0].takes_any else {}
    if unknown and name not in project.flows:
        # The rest may be for steps that the tool will name.
        taken = set(own)
        for other in filter(None, map(box.find, box.names())):
            taken |= other.parameters.keys()
            secret = {key for key, parameter in other.parameters.items() if parameter.secret}
            arguments.check(other, {key: plain[key] for key in unknown if key in secret})
        unknown = [key for key in unknown if key not in taken]
    if unknown:
        raise SegueError(
            f"No step of {name} takes {unknown[0]!r}; they take: {', '.join(known) or 'nothing'}.",
            "Correct the arguments, then run the command again.",
        )
    folder = project.stored(project.folder)
    kinds, first = box.kinds(positions.tools_of(steps)), 0 if isinstance(steps[0], str) else -1
    position = FlowPosition(name, steps, plain, first, kinds=kinds)
    origin, kind = _origin("run", name, plain, folder), box.kind_of(tools[0])
    return Call(tools[0].name, own, folder, "", origin, flow=position, kind=kind)


def made_by(call: Call, caller: str | None, again: bool) -> Call:
    """`call` as one of `caller`, for whom the same command from another is no repeat."""
    if caller:
        check_name("A caller's name", caller)
        call = replace(call, caller=caller, origin=_origin(call.origin, caller))
    return replace(call, again=True) if again else call


def asked_by(call: Call, asker: Asker) -> Call:
    """`call` as made at that place, for which the same command from another is no repeat."""
    if asker == Asker():
        return call
    return replace(call, asker=asker, origin=_origin(call.origin, asker))


def as_json(args: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return dict(jsonable(dict(args)))
    except (TypeError, ValueError, RecursionError) as error:
        raise SegueError(f"The arguments are not JSON: {error}.", "Give JSON values.") from None


def dereferenced(project: Project, args: Mapping[str, Any]) -> dict[str, Any]:
    """Replace each `{"$data": "TURN"}` or `{"$data": "TURN.KEY"}` by that turn's data."""
    plain = as_json(args)
    for name, value in plain.items():
        if isinstance(value, dict) and value.keys() == {"$data"}:
            id, _, key = str(value["$data"]).partition(".")
            data = named_turn(project, id).contract.data
            if key and key not in data:
                raise SegueError(
                    f"The data of turn {id} has no {key!r}; it has: {list(data)}.",
                    "Correct the reference, then make the call again.",
                )
            plain[name] = data[key] if key else data
    return plain


def _origin(*command: object) -> str:
    return digest(msgspec.json.encode(command, order="sorted"))


def enqueue(project: Project, call: Call) -> Contract:
    arguments.check(project.toolbox.get(call.tool, call.kind), call.args)
    with project.ledger.transaction():
        if resumed := halts.resume(project.ledger, call):
            run = resumed[0].call.run
            turn = bookkeeping(project, "enqueue", {}, run)
            return turn.finish(_queued(f"the rest of run {run}", resumed, run))
        return _open(project, call)[0]


def _open(project: Project, call: Call) -> tuple[Contract, Call]:
    """Record that a call or a flow is queued."""
    turn = OpenTurn(project, replace(call, after=None, also_after=[]), tool=Code("enqueue"))
    call = replace(call, run=turn.call.run)
    if call.flow and call.flow.step < 0:
        items = routing.stage_after(call.flow, call, turn.id, [])
    else:
        # Without an origin, so that the same call made directly is a job of its own.
        items = [replace(states.ready(turn.id, call), origin="")]
    with turn.ledger.transaction():
        for item in items:
            states.add(turn.ledger, item)
        what = call.flow.name if call.flow else call.tool
        return turn.finish(_queued(what, items, call.run)), call


def _queued(what: str, items: list[Item], run: str) -> Contract:
    return succeeded(
        f"Queued {what}.",
        changed=[f"queued {what} as item {item.id}" for item in items],
        instruction="To have it run, run: segue work --drain",
        data={"run": run},
    )


def proceed(project: Project, call: Call) -> Contract:
    """Take the call's turn and, in a flow, each next one for as long as they say `continue`."""
    ledger = project.ledger
    resumed = halts.resume(ledger, call)
    if begun := resumed or connections.begun_here(project, call.origin):
        return (_repeat_run if call.flow else _repeat_call)(project, call, begun)
    if step := _named_step(project, call):
        return runs.drive(project, step.call, step, go_on=False)
    instead = picks.in_place_of(project, call)
    if isinstance(instead, Contract):
        return instead
    if instead or (call.flow and call.flow.step < 0):
        with ledger.transaction():
            ledger.database.lock(call.origin)
            if connections.begun_here(project, call.origin):
                raise Overtaken
            if instead:
                joins.lock(ledger, call := instead.call)
                for item in routing.next_steps(project, instead):
                    call = states.add(ledger, item).call
            else:
                call = _open(project, call)[1]
        return _go_on(project, call)
    return runs.drive(project, call, None)


def _named_step(project: Project, call: Call) -> Item | None:
    """Claim the queued step that `call` asks for, so that it does not run once more."""
    if not (call.after and project.ledger.turn(call.after).contract.then):
        return None
    for item in project.ledger.queue.in_state("ready"):
        step = item.call
        wanted = (step.tool, step.parents, step.caller) == (call.tool, call.parents, call.caller)
        args = step.args | call.args
        if wanted and all(same(value, args[name]) for name, value in step.args.items()):
            return states.CLAIM.apply(project.ledger, item, call=replace(step, args=args))
    return None


def _next_of(begun: list[Item]) -> Item:
    return next((item for item in begun if item.state == "ready"), begun[0])


def _repeat_call(project: Project, call: Call, begun: list[Item]) -> Contract:
    found = _next_of(begun)
    if found.state == "running" and found.approval:
        raise runs.running_elsewhere(found.call)
    if found.state == "ready":
        return _claim_and_take(project, found)
    if found.state == "waiting" and found.decision == "outcome":
        return project.ledger.turn(found.id).contract
    # An item that waits holds the answers given so far.
    has_answers = found.decision in ("input", "approval")
    return runs.drive(project, found.call if has_answers else call, None)


def _repeat_run(project: Project, call: Call, begun: list[Item]) -> Contract:
    run = _next_of(begun).call
    items = [item for item in begun if item.call.run == run.run]
    if all(item.state == "running" for item in items):
        raise runs.running_elsewhere(run)
    waiting = [item for item in items if item.state == "waiting"]
    retaken = [item for item in waiting if worth_retaking(project, item)]
    at_bound = [item for item in waiting if item.decision == bound.DECISION and item not in retaken]
    for item in at_bound:
        settle.pass_bound(project, item)
    for item in retaken[1:]:
        states.RETAKE.apply(project.ledger, item, call=states.asked_anew(item))
    if first := next(iter(retaken or [item for item in items if item.state == "ready"]), None):
        return _claim_and_take(project, first)
    return _go_on(project, run) if at_bound else runs.standing(project, run)


def _go_on(project: Project, call: Call) -> Contract:
    """Take the steps that were just queued for the run of `call`, unless workers are quicker."""
    item = runs.claim_next(project, call)
    return runs.drive(project, item.call, item) if item else runs.standing(project, call)


def _claim_and_take(project: Project, item: Item) -> Contract:
    if (held := states.CLAIM.apply(project.ledger, item)) is None:
        if item.call.forks:
            return _go_on(project, item.call)
        raise Overtaken
    call = item.call if item.state == "ready" else states.asked_anew(item)
    return runs.drive(project, call, held)


def resume(project: Project, id: str) -> Contract:
    """Do a worker's job for the run of one turn, and leave the rest of the queue alone."""
    ledger = project.ledger
    asked = named_turn(project, id)
    run = asked.call.run
    items = (
        item for state in ("ready", "running", "waiting") for item in ledger.queue.in_state(state)
    )
    in_run = (item for item in items if item.call.run == run)
    if not ledger.queue.get(id) and (denial := precedents.denial_of(ledger, asked)):
        return precedents.refusal(denial, stamped(asked.contract, changed=[]))
    item = ledger.queue.get(id) or next(in_run, None)
    if item is None or item.state == "running":
        raise SegueError(
            f"Run {run} is running elsewhere." if item else f"Nothing of run {run} is left to do.",
            ToRun("To see where it stands,", f"log --run {run}"),
            result="blocked",
        )
    opener = named_turn(project, item.opener)
    if item.state == "waiting" and not worth_retaking(project, item):
        return opener.contract
    if connections.is_elsewhere(project, item.call):
        raise SegueError(
            f"Turn {item.opener} needs the connection that it was asked on, in another process.",
            "Have the client that asked go on, or call again.",
            result="blocked",
        )
    return take_up(project, item)


def take_up(project: Project, item: Item) -> Contract:
    """Claim an item once it is due, and take its turn and those that follow."""
    time.sleep(max(0.0, item.due - time.time()))
    return _claim_and_take(project, item)


def worth_retaking(project: Project, item: Item) -> bool:
    """Whether taking a waiting item's turn again could end differently."""
    if item.decision == "outcome":
        return False
    turn = project.ledger.turn(item.id)
    consulted = (file for file in turn.inputs if file.consulted and item.decision != "approval")
    return bool(freshness.why_stale(project, turn)) or any(
        freshness.present_hash(project, file.path) != file.left for file in consulted
    )
