"""One call that the model asked for: refused, or taken through the runtime as far as it goes."""

from typing import Any

from msgspec.structs import replace

from segue.chat import transcript
from segue.chat.limits import Limits
from segue.contract import Contract, SegueError, ToRun, advice_of, advised
from segue.ledger.database import LedgerError
from segue.ledger.records import Call, Item, Turn
from segue.runtime.files.confinement import named_turn
from segue.runtime.files.workspace import Overtaken
from segue.runtime.project import Project
from segue.runtime.queue import dispatch
from segue.runtime.queue.take import take
from segue.runtime.tool import aliases, arguments
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import precedents, scope, withdrawal
from segue.runtime.turn.decisions import Denial, decisions_on
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import quoted
from segue.tools.model import client, model, telling

REFUSE = "refuse"


def offered(project: Project) -> list[str]:
    """Approving, denying, answering and declaring are no tools, so no model is offered them."""
    names = project.toolbox.names()
    names.remove(project.toolbox.builtin_name(model.NAME))
    if (chosen := client.settings_of(project).tools) is None:
        return names
    if unknown := [name for name in chosen if name not in names]:
        raise SegueError(
            f"`tools` under [model] names {unknown[0]!r}, which is no tool that is loaded.",
            ToRun("Correct the settings. To see what is loaded,", "tools"),
        )
    return list(dict.fromkeys(chosen))


def is_gated(project: Project, reply: Turn, index: int) -> bool:
    """Whether a call is sure to need an approval, so that making it runs nothing."""
    tool = project.toolbox.find(reply.contract.data["calls"][index]["tool"])
    return tool is not None and tool.effect == "external"


def make(project: Project, reply: Turn, index: int, limits: Limits, again: bool) -> Contract:
    """A mistake of the model's is refused, which closes nothing and lets it correct the call."""
    asked = reply.contract.data["calls"][index]
    name = asked["tool"]
    try:
        if name == telling.reader(project).name:
            return _read(project, reply, index)
        if name not in offered(project):
            raise SegueError(
                f"There is no tool {quoted(name, 80)}.",
                "Call one of the tools on offer. Only a person can approve, deny or answer.",
            )
        tool = project.toolbox.get(name)
        parent = limits.parent_for(project, tool)
        args = _arguments(project, tool, asked["args"], parent)
    except LedgerError:
        raise
    except SegueError as error:
        return refuse(project, reply, index, error.contract)
    call = replace(_call(reply, index, name, args), after=parent and parent.id, again=again)
    return take(project, call).contract


def _arguments(project: Project, tool: Tool, given: Any, parent: Turn | None) -> dict[str, Any]:
    name = tool.name
    if not isinstance(given, dict):
        raise SegueError(f"The arguments of {name} are not a JSON object.", "Send them again.")
    args = dispatch.dereferenced(project, aliases.restored(given, arguments.schema(tool)))
    arguments.check(tool, args)
    pins = parent and scope.pinned(parent.contract.scope, name, args)
    known = {**(parent.contract.data if parent else {}), **(pins or {}), **args}
    if missing := arguments.missing(tool, known):
        raise SegueError(
            f"{name} needs: {', '.join(missing)}.",
            "Call it again with these. Ask the person for what you do not know.",
        )
    return args


def _read(project: Project, reply: Turn, index: int) -> Contract:
    """Give a part of a long result. No tool runs for that, so no scope forbids it."""
    reader = telling.reader(project)
    args = _arguments(project, reader, reply.contract.data["calls"][index]["args"], None)
    read = project.ledger.turn(args["turn"])
    if read.call.run != reply.call.run:
        named_turn(project, read.id)
    part = reader.function(reader.name, read.contract, args.get("offset", 0))
    return OpenTurn(project, _call(reply, index, reader.name, args)).record(part).contract


def refuse(project: Project, reply: Turn, index: int, why: Contract) -> Contract:
    """Record that a call was not made. The turn is named `refuse`, whatever the model called."""
    name = reply.contract.data["calls"][index]["tool"]
    turn = OpenTurn(project, _call(reply, index, REFUSE, {"tool": name}))
    # `stop` would tell the model to call nothing more. The `instruction` says so if it must.
    refusal = Contract(result="blocked", next="retry", reason=why.reason)
    return turn.record(advised(refusal, *advice_of(why))).contract


def _call(reply: Turn, index: int, tool: str, args: dict[str, Any]) -> Call:
    origin = transcript.origin_of(reply, index)
    folder, run, caller = reply.call.folder, reply.call.run, reply.call.caller
    return Call(tool, args, folder, run, origin, rests_on=[reply.id], caller=caller, kind="")


def waiting(project: Project, turn: Turn) -> Item | None:
    item = project.ledger.queue.get(turn.id)
    return item if item and item.state == "waiting" else None


def unused_request(project: Project, turn: Turn) -> Item | None:
    """The item of a request that has not run, whether or not it is approved."""
    item = project.ledger.queue.get(turn.id) if turn.contract.decision == "approval" else None
    return item if item and item.state != "running" else None


def refuse_as_denied(project: Project, request: Turn, denial: Denial) -> Contract:
    """Give the call its result, in place of a request that no longer stands."""
    turn = OpenTurn(project, request.call, tool=request.tool)
    return turn.record(precedents.refusal(denial, request.contract)).contract


def withdraw(project: Project, item: Item, why: str) -> Contract:
    if not withdrawal.withdraw(project, item, why):
        raise Overtaken
    return decisions_on(project.ledger, item.id)[-1].record.contract
