"""One turn, from a call to its record.

`take` checks the turn before, fills and checks the arguments, records the files, passes the gate
and runs the tool. It then commits the record, and what it does to the queue, in one transaction.
"""

import time
from copy import copy
from typing import Any, NamedTuple

from msgspec.structs import replace

from segue.contract import Contract, SegueError, stamped
from segue.ledger import LedgerError
from segue.ledger.database import OUTAGE, Interrupted
from segue.ledger.records import Call, Item, Turn
from segue.runtime import arguments, freshness
from segue.runtime.project import Project
from segue.runtime.queue import routing
from segue.runtime.queue.recovery import reclaim
from segue.runtime.tool import Tool
from segue.runtime.turn import gate, scope, snapshot
from segue.runtime.turn.execute import execute
from segue.runtime.values import quoted
from segue.runtime.workspace import CURRENT, Workspace

RESTARTS = 3


class Taken(NamedTuple):
    """`held` is the flow's next step, claimed for a caller that asked to go on with it."""

    contract: Contract
    held: Item | None = None


def take(project: Project, call: Call, item: Item | None = None, go_on: bool = False) -> Taken:
    """Take a turn. `item` is the queue's row for it, which this process must have claimed."""
    here, contract = None, None
    try:
        here = Workspace(project, call, item)
        if earlier_step := _rewound(here):
            here = Workspace(project, earlier_step, item)
        token = CURRENT.set(here)
        try:
            contract = _attempt(here)
        except LedgerError:
            raise
        except SegueError as refusal:
            contract = refusal.contract
        finally:
            CURRENT.reset(token)
        return _commit_patiently(here, routing.complete(here, contract), go_on)
    except BaseException as error:
        if contract and isinstance(error, SegueError):
            # The tool has run though its turn cannot be recorded, and `changed` must say so.
            error.contract = stamped(error.contract, changed=contract.changed)
        if here.item if here else item:
            # The row stays claimed. Looking dead lets recovery settle it, as after a crash.
            project.ledger.database.resign()
        raise


def _rewound(here: Workspace) -> Call | None:
    """In a flow, the first step whose result no longer holds, if there is one."""
    project, call, item, flow = here.project, here.call, here.item, here.call.flow
    if flow is None or here.parent is None or call.replay or flow.restarts >= RESTARTS:
        return None
    first = call
    while first.after and first.flow and first.flow.step:
        earlier = here.parent if first is call else project.ledger.turn(first.after)
        if not freshness.why_stale(project, earlier, spare_created=True):
            break
        first = earlier.call
    if first is call or first.flow is None:
        return None
    return replace(
        first,
        flow=replace(first.flow, answers=flow.answers, restarts=flow.restarts + 1),
        replay=None,
        attempt=1,
        last_approved=(item.approval if item else None) or call.last_approved,
    )


def _attempt(here: Workspace) -> Contract:
    project, earlier = here.project, here.parent
    tool = project.toolbox.get(here.call.tool)
    here.tool = tool.code
    args = _filled(here, tool)
    here.call = replace(here.call, args=arguments.storable(tool, here.call.args))
    here.args = arguments.storable(tool, args)
    if earlier:
        _check_fresh(here, earlier)
        scope.check_open(project, earlier, tool)
    arguments.check(tool, args)
    if missing := arguments.missing(tool, args):
        return _input_request(here, tool, missing)
    if not here.folder.is_dir() and not here.call.replay:
        raise SegueError(f"The call's folder, {here.folder}, is gone.", "Make the call anew.")
    here.args = arguments.with_defaults(tool, args)
    widenings = scope.widenings(earlier, tool, here.args) if earlier else []
    if not tool.reads_own_files:
        snapshot.record(here, arguments.paths_in(tool, here.args))
    if tool.upstream and earlier and earlier.contract.data and here.args.get(tool.upstream) is None:
        here.args = here.args | {tool.upstream: earlier.contract.data}
    if tool.prepare:
        here.args = tool.prepare(here.args)
    if earlier and here.inputs:
        _check_fresh(here, earlier)  # Again, on the bytes in hand: an edit may have come between.
    gated = tool.effect == "external" or bool(widenings)
    # Before an approval is used up, but not before it is asked for: only a worker may have them.
    approved = here.item and here.item.approval
    secrets = arguments.secrets(tool, here.args) if approved or not gated else None
    if gated and (request := gate.pass_through(here, tool, widenings)):
        return request
    return execute(here, tool, secrets or arguments.secrets(tool, here.args))


def _filled(here: Workspace, tool: Tool) -> dict[str, Any]:
    """The call's own arguments, over those that the run and the turn before it offer by name."""
    call, flow = here.call, here.call.flow
    given = {**call.args, **(flow.answers.get(tool.name, {}) if flow else {})}
    if call.replay:
        given = call.args
    offered = {**flow.args, **flow.data} if flow else {}
    if here.parent:
        contract = here.parent.contract
        stated = {**(flow.args if flow else {}), **given}
        pins = scope.pinned(contract.scope, tool.name, stated) or {}
        offered |= contract.data | {name: stated.get(name, pin) for name, pin in pins.items()}
    return {name: offered[name] for name in tool.parameters if name in offered} | given


def _check_fresh(here: Workspace, earlier: Turn) -> None:
    if here.call.replay:
        return
    seen = {each.path: each.sha256 for each in here.inputs.values()}
    if reasons := freshness.why_stale(here.project, earlier, seen, bool(here.call.flow)):
        remedy = f"Nothing ran. Call {earlier.tool.name} again, and continue from the new turn."
        raise freshness.stale(earlier, reasons, remedy)


def _input_request(here: Workspace, tool: Tool, missing: list[str]) -> Contract:
    example = quoted(dict.fromkeys(missing, "..."))
    return Contract(
        result="blocked",
        next="ask",
        reason=f"{tool.name} needs: {', '.join(missing)}.",
        instruction=(
            f"Fill in and run: segue answer {here.id} --args '{example}', "
            "then run: segue work --drain"
        ),
        data={"missing": missing, "schema": arguments.schema(tool)},
    )


def _commit_patiently(here: Workspace, contract: Contract, go_on: bool) -> Taken:
    """The tool has run, and only this process knows how it went: outlast a server's restart."""
    deadline = None
    while True:
        try:
            if deadline and (turn := here.ledger.find(here.id)):
                # Only the commit's answer was lost. Recovery queues a next step that it claimed.
                return Taken(stamped(turn.contract, output=contract.output))
            return _commit(copy(here), contract, go_on)  # Recording empties it of its contents.
        except Interrupted:
            deadline = deadline or time.monotonic() + OUTAGE
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _commit(here: Workspace, contract: Contract, go_on: bool) -> Taken:
    project, ledger, call = here.project, here.ledger, here.call
    with ledger.transaction():
        if call.origin and not here.item:
            ledger.database.lock(call.origin)
        repeats = [] if here.item or not call.origin else ledger.queue.begun_by(call.origin)
        if standing := _same_request(here, contract, repeats):
            return Taken(standing.contract)
        turn = here.record(contract)
        done = stamped(turn.contract, output=contract.output)
        claim = here.item
        if claim and not (ledger.queue.remove(claim) or reclaim(here, claim, contract)):
            return Taken(done)  # It was given up for dead, and the queue has moved on.
        for repeat in repeats:
            if repeat.state == "waiting" and repeat.decision != "outcome":
                ledger.queue.remove(repeat)
        if call.replay and contract.decision not in ("approval", "outcome"):
            return Taken(done)  # A replay is routed when it is picked.
        following = _settle_earlier(here, turn, routing.ROUTES[contract.next](project, turn))
        if following and go_on and call.flow and contract.next == "continue":
            owned = replace(following, state="running", owner=ledger.database.owner())
            return Taken(done, ledger.queue.add(owned))
        if following:
            ledger.queue.add(following)
    return Taken(done)


def _same_request(here: Workspace, contract: Contract, items: list[Item]) -> Turn | None:
    """The turn that already waits for the very approval that `contract` asks for."""
    for item in items if contract.decision == "approval" else ():
        if item.state == "waiting" and item.decision == "approval":
            asked = here.ledger.turn(item.id)
            differs = gate.differences(here.project, asked, here.as_turn(contract), {})
            if not differs and not freshness.why_stale(here.project, asked):
                return asked
    return None


def _settle_earlier(here: Workspace, turn: Turn, following: Item | None) -> Item | None:
    """Close the questions of earlier turns that this one has answered or taken over."""
    queue, earlier, contract = here.ledger.queue, here.parent, turn.contract
    if contract.result in ("blocked", "failed") or turn.call.flow:
        return following
    answered = earlier and scope.pinned(earlier.contract.scope, turn.tool.name, {}) is not None
    for id in sorted(here.outdates | ({earlier.id} if earlier and answered else set())):
        item = queue.get(id)
        if not item or item.state != "waiting" or item.decision in ("approval", "outcome", "input"):
            continue
        if not (earlier and id == earlier.id) and not _covers(turn, here.ledger.turn(id)):
            continue
        if item.call.flow is None:
            queue.remove(item)
        elif item.decision == "review":
            continue
        elif contract.next == "continue":
            # The step is taken again, because only the tool that asked can say that all is well.
            queue.change(item, state="ready", decision="")
        elif following and earlier and id == earlier.id and queue.remove(item):
            following = replace(following, call=item.call, origin=item.origin)
    return following


def _covers(turn: Turn, earlier: Turn) -> bool:
    """Whether `turn` read every file that `earlier` did."""
    return {each.path for each in earlier.inputs if not each.consulted} <= turn.basis.files.keys()
