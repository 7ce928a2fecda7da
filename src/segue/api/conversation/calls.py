"""One call that the model asked for: refused, or taken through the runtime as far as it goes."""

import time
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from segue.api.conversation import transcript
from segue.api.conversation.branch import Branch
from segue.contract import Contract, SegueError
from segue.ledger import LedgerError
from segue.ledger.records import Call, Item, Turn
from segue.runtime import arguments, states
from segue.runtime.project import Project
from segue.runtime.queue import dispatch
from segue.runtime.queue.recovery import recover
from segue.runtime.queue.take import take
from segue.runtime.queue.worker import POLL
from segue.runtime.turn import scope
from segue.runtime.turn.record import OpenTurn, bookkeeping
from segue.runtime.values import quoted
from segue.runtime.workspace import Overtaken
from segue.tools import model

REFUSE = "refuse"


def offered(project: Project) -> list[str]:
    """Approving, denying, answering and declaring are no tools, so no model is offered them."""
    return [name for name in project.toolbox.names() if name != model.NAME]


def make(project: Project, reply: Turn, index: int, branch: Branch) -> Contract:
    asked = reply.contract.data["calls"][index]
    try:
        args, parent = _checked(project, asked["tool"], asked["args"], branch)
    except LedgerError:
        raise
    except SegueError as error:
        return refuse(project, reply, index, error.contract)
    call = replace(_call(reply, index, asked["tool"], args), after=parent and parent.id)
    return take(project, call).contract


def _checked(
    project: Project, name: str, given: Any, branch: Branch
) -> tuple[dict[str, Any], Turn | None]:
    """A mistake of the model's is refused here, where it closes nothing and can be corrected."""
    if name not in offered(project):
        raise SegueError(
            f"There is no tool {quoted(name, 80)}.",
            "Call one of the tools on offer. Only a person can approve, deny or answer.",
        )
    tool = project.toolbox.get(name)
    parent = branch.parent_for(project, tool)
    if not isinstance(given, dict):
        raise SegueError(f"The arguments of {name} are not a JSON object.", "Send them again.")
    arguments.check(tool, args := dispatch.dereferenced(project, given))
    pins = parent and scope.pinned(parent.contract.scope, name, args)
    known = {**(parent.contract.data if parent else {}), **(pins or {}), **args}
    if missing := arguments.missing(tool, known):
        raise SegueError(
            f"{name} needs: {', '.join(missing)}.",
            "Call it again with these. Ask the person for what you do not know.",
        )
    return args, parent


def refuse(project: Project, reply: Turn, index: int, why: Contract) -> Contract:
    """Record that a call was not made. The turn bears no name of the model's choosing."""
    name = reply.contract.data["calls"][index]["tool"]
    turn = OpenTurn(project, _call(reply, index, REFUSE, {"tool": name}))
    # `stop` would tell the model that the branch is closed; its `instruction` says if it is.
    refusal = Contract(
        result="blocked", next="retry", reason=why.reason, instruction=why.instruction
    )
    return turn.record(refusal).contract


def _call(reply: Turn, index: int, tool: str, args: dict[str, Any]) -> Call:
    origin = transcript.origin_of(reply, index)
    return Call(tool, args, reply.call.folder, reply.call.run, origin, rests_on=[reply.id])


def follow(project: Project, reply: Turn, index: int) -> Iterator[Contract]:
    """Take the call's queued attempts (retries, or one that is approved) until it ends or waits."""
    queue = project.ledger.queue
    while items := queue.begun_by(transcript.origin_of(reply, index)):
        item = items[0]
        if item.state == "waiting":
            return
        if item.state == "running" or item.due > time.time():
            time.sleep(POLL)
            recover(project)
        elif held := states.CLAIM.apply(project.ledger, item):
            yield take(project, held.call, held).contract


def waiting(project: Project, turn: Turn) -> Item | None:
    item = project.ledger.queue.get(turn.id)
    return item if item and item.state == "waiting" else None


def ask_again(project: Project, item: Item) -> Contract:
    """The tool may have been declared harmless since, or the request may have gone stale."""
    return take(project, item.call).contract


def withdraw(project: Project, item: Item) -> Contract:
    turn = bookkeeping(project, "withdraw", {"turn": item.id}, item.call.run)
    reason = f"Turn {item.id} no longer waits: the person wrote again in place of settling it."
    with project.ledger.transaction():
        if not states.WITHDRAW.apply(project.ledger, item):
            raise Overtaken
        contract = Contract(result="success", next="continue", reason=reason, changed=[reason])
        return turn.record(contract, f"settles:{item.id}").contract
