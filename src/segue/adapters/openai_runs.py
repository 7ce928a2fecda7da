"""Which conversation a call of the OpenAI Agents SDK is from, and which request it has made.

The SDK names neither, and some models give the same ids to the calls of every run.
"""

import copy
import inspect
from typing import Any

from agents import RunContextWrapper, ToolApprovalItem
from agents.run_context import _ApprovalRecord
from agents.tool_context import ToolContext
from agents.util._approvals import parse_function_tool_arguments

from segue.contract import Contract, SegueError
from segue.ledger.store import fresh_id
from segue.runtime.project import Project
from segue.runtime.requests import change_note, identified
from segue.runtime.system.asynchronous import in_thread

_CONVERSATION = "segue conversation"
"""No tool has this name. A run's approvals are the one part of its context that is always saved."""


def conversation_of(context: RunContextWrapper[Any]) -> str:
    record = context._approvals.setdefault(
        _CONVERSATION, _ApprovalRecord([fresh_id() + fresh_id()])
    )
    return record.approved[0]


def was_approved(context: ToolContext[Any]) -> bool:
    """Whether the SDK may hold an approval of this call, or of all calls of some tool."""
    records = context._approvals.values()
    return any(it.default_decision or context.tool_call_id in it.approved for it in records)


def is_rejected(run: RunContextWrapper[Any], item: ToolApprovalItem) -> bool:
    """The program's own "no" stands, whatever Segue holds."""
    name, id = item.name or "", item.call_id or ""
    return run.get_approval_status(name, id, existing_pending=item) is False


def item_in_hand(call_id: str) -> ToolApprovalItem | None:
    """For `needs_approval`: the interruption that the SDK has made ready, and does not pass on."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "_maybe_execute_tool_approval":
            item = frame.f_locals.get("current_approval_item")
            return item if item and item.call_id == call_id else None
    return None


async def note_request(
    project: Project, context: ToolContext[Any], asked: Contract, item: ToolApprovalItem | None
) -> None:
    def with_this(known: dict[str, str] | None) -> dict[str, str]:
        others = {run: id for run, id in (known or {}).items() if project.ledger.queue.get(id)}
        return others | {conversation: asked.id}

    conversation = conversation_of(context)
    if item and item.tool_origin:  # The SDK copies its items, but shares their origins.
        item.tool_origin = copy.copy(item.tool_origin)
        vars(item.tool_origin)[_CONVERSATION] = conversation
    await in_thread(lambda: change_note(project, _key(context.tool_call_id), with_this))


def request_of(project: Project, item: ToolApprovalItem) -> Contract:
    known = project.ledger.note(_key(item.call_id or "")) or {}
    if conversation := getattr(item.tool_origin, _CONVERSATION, None):
        known = {run: id for run, id in known.items() if run == conversation}
    if len(known) > 1:
        raise SegueError(
            f"Several runs wait on a call {item.call_id!r}.",
            "Use the interruptions of the run's result, or those of `await resumed(state)`.",
        )
    if known:
        return project.ledger.turn(*known.values()).contract
    if not _has_arguments(item):  # The SDK then pauses without asking the tool.
        error = SegueError("The call's arguments are no JSON object.", "Resume the run.")
        return identified(error.contract, item.name or "")
    raise LookupError(f"The call {item.call_id!r} made no request in {project.root}.")


def _has_arguments(item: ToolApprovalItem) -> bool:
    return parse_function_tool_arguments(item.arguments) is not None


def _key(call_id: str) -> str:
    """The note with each conversation's open request for a call that has this id."""
    return f"requests:{call_id}"
