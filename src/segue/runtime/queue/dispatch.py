"""Begins calls and flows, or resumes them: the same command, repeated, takes up its own item."""

import time
from collections.abc import Mapping
from dataclasses import replace as with_fields
from typing import Any

import msgspec
from msgspec.structs import replace

from segue.contract import Contract, SegueError, jsonable
from segue.ledger.records import Call, Code, FlowPosition, Item, digest
from segue.runtime import arguments, freshness, states
from segue.runtime.confinement import named_turn
from segue.runtime.project import Project
from segue.runtime.queue import repeats
from segue.runtime.queue.take import take
from segue.runtime.turn import precedents
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import check_name
from segue.runtime.workspace import Overtaken


def new_call(project: Project, tool: str, args: Mapping[str, Any], after: str | None) -> Call:
    project.toolbox.get(tool)
    folder, plain = project.stored(project.folder), dereferenced(project, args)
    run = named_turn(project, after).call.run if after else ""
    return Call(tool, plain, folder, run, _origin("call", tool, plain, folder, after), after)


def new_run(project: Project, name: str, args: Mapping[str, Any]) -> Call:
    if name not in project.flows:
        raise SegueError(
            f"There is no flow {name!r}; there are: {', '.join(project.flows)}.",
            "Name one of those, or list the new flow's tools under [flows] in the settings.",
        )
    steps, plain = project.flows[name], dereferenced(project, args)
    tools = [project.toolbox.get(step) for step in steps]
    for tool in tools:
        arguments.check(tool, {key: plain[key] for key in tool.parameters if key in plain})
    known = list(dict.fromkeys(key for tool in tools for key in tool.parameters))
    if unknown := [key for key in plain if key not in known]:
        raise SegueError(
            f"No step of {name} takes {unknown[0]!r}; they take: {', '.join(known) or 'nothing'}.",
            "Correct the arguments, then run the command again.",
        )
    folder = project.stored(project.folder)
    origin = _origin("run", name, plain, folder)
    return Call(steps[0], {}, folder, "", origin, flow=FlowPosition(name, steps, plain))


def made_by(call: Call, caller: str | None, again: bool) -> Call:
    """`call` as one of `caller`, for whom the same command from another is no repeat."""
    if caller:
        check_name("A caller's name", caller)
        call = replace(call, caller=caller, origin=_origin(call.origin, caller))
    return replace(call, again=True) if again else call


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
    arguments.check(project.toolbox.get(call.tool), call.args)
    turn = OpenTurn(project, replace(call, after=None), tool=Code("enqueue"))
    what = call.flow.name if call.flow else call.tool
    contract = Contract(
        result="success",
        next="continue",
        reason=f"Queued {what}.",
        changed=[f"queued {what} as item {turn.id}"],
        instruction="To have it run, run: segue work --drain",
        data={"run": turn.call.run},
    )
    with turn.ledger.transaction():
        contract = turn.record(contract).contract
        # Without an origin, so that the same call made directly is a job of its own.
        queued = states.ready(turn.id, replace(call, run=turn.call.run))
        states.add(turn.ledger, replace(queued, origin=""))
    return contract


def proceed(project: Project, call: Call) -> Contract:
    """Take the call's turn and, in a flow, each next one for as long as they say `continue`."""
    item = None
    begun = project.ledger.queue.begun_by(call.origin)
    if begun:
        found = next((each for each in begun if each.state == "ready"), begun[0])
        if found.state == "running" and (call.flow or found.approval):
            raise SegueError(
                "Another process is running this very call, so nothing was done here.",
                f"To see how it ends, run: segue log --run {found.call.run}",
                result="blocked",
            )
        if found.state == "waiting" and not worth_retaking(project, found, bool(call.flow)):
            return project.ledger.turn(found.id).contract
        if found.state == "ready" or call.flow:
            if (item := states.CLAIM.apply(project.ledger, found)) is None:
                raise Overtaken
            call = found.call if found.state == "ready" else states.asked_anew(found)
        elif found.decision in ("input", "approval"):
            call = found.call  # It holds the answers given so far.
    elif isinstance(instead := repeats.in_place_of(project, call), Contract):
        return instead
    else:
        call = instead
    return _take_on(project, call, item)


def resume(project: Project, id: str) -> Contract:
    """Do a worker's job for the run of one turn, and leave the rest of the queue alone."""
    ledger = project.ledger
    asked = named_turn(project, id)
    run = asked.call.run
    in_run = (
        each
        for state in ("ready", "running", "waiting")
        for each in ledger.queue.in_state(state)
        if each.call.run == run
    )
    if not ledger.queue.get(id) and (denial := precedents.denial_of(ledger, asked)):
        return precedents.refusal(denial, with_fields(asked.contract, changed=[]))
    item = ledger.queue.get(id) or next(in_run, None)
    if item is None or item.state == "running":
        raise SegueError(
            f"Run {run} is running elsewhere." if item else f"Nothing of run {run} is left to do.",
            f"To see where it stands, run: segue log --run {run}",
            result="blocked",
        )
    opener = named_turn(project, item.id)
    if item.state == "waiting" and not worth_retaking(project, item):
        return opener.contract
    return take_up(project, item)


def take_up(project: Project, item: Item) -> Contract:
    """Claim an item once it is due, and take its turn and those that follow."""
    time.sleep(max(0.0, item.due - time.time()))
    if (held := states.CLAIM.apply(project.ledger, item)) is None:
        raise Overtaken
    call = item.call if item.state == "ready" else states.asked_anew(item)
    return _take_on(project, call, held)


def _take_on(project: Project, call: Call, item: Item | None) -> Contract:
    contracts: list[Contract] = []
    while True:
        try:
            contract, item = take(project, call, item, go_on=True)
        except SegueError as error:
            changed = [fact for each in (*contracts, error.contract) for fact in each.changed]
            error.contract = with_fields(error.contract, changed=changed)
            raise
        contracts.append(contract)
        if item is None:
            return _of_run(contracts) if len(contracts) > 1 else contract
        project.refresh()
        call = item.call


def worth_retaking(project: Project, item: Item, in_flow: bool = True) -> bool:
    """Whether taking a waiting item's turn again could end differently."""
    if item.decision == "outcome" or not in_flow:
        return item.decision != "outcome"
    turn = project.ledger.turn(item.id)
    consulted = (each for each in turn.inputs if each.consulted and item.decision != "approval")
    return bool(freshness.why_stale(project, turn)) or any(
        freshness.present_hash(project, each.path) != each.left for each in consulted
    )


def _of_run(contracts: list[Contract]) -> Contract:
    """The last turn's contract, with `changed` complete for all that this command did."""
    changed = [fact for contract in contracts for fact in contract.changed]
    doubts = dict.fromkeys(fact for contract in contracts for fact in contract.unverified)
    steps = " → ".join(f"{contract.tool} ({contract.id})" for contract in contracts)
    last = contracts[-1]
    summary = f"{last.summary}\n\nSteps taken: {steps}".strip()
    return with_fields(last, changed=changed, unverified=list(doubts), summary=summary)
