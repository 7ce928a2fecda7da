"""The OpenAI Agents SDK: `Agent(tools=gate(tools))`. A call that waits is an interruption."""

import copy
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from segue import extras

extras.require("openai-agents")

from agents import FunctionTool, RunContextWrapper, RunState, Tool, ToolApprovalItem
from agents.function_schema import function_schema
from agents.tool import ToolOutputFileContent, ToolOutputImage
from agents.tool import set_function_tool_failure_error_function as on_failure
from agents.tool_context import ToolContext

from segue.adapters.gating import Gate, request_key
from segue.adapters.wording import for_the_model
from segue.adapters.wrapping import Wrapped, WrappedCall
from segue.api import Runtime
from segue.contract import Contract, Effect, SegueError


def gate(
    tools: Iterable[Tool],
    effects: Mapping[str, Effect] | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    caller: str | Callable[[RunContextWrapper[Any]], str] | None = None,
    again: bool = False,
) -> list[Tool]:
    """Gated copies of function tools. One that `effects` does not name is external.

    `caller` says whose call it is. With `again`, a new call asks anew for what was once denied.
    """
    originals = []
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            raise TypeError(f"{tool.name} is no function tool, so list it outside gate(...).")
        originals.append(tool)
    shared_gate = Gate(folder, effects, caller, again, [tool.name for tool in originals])
    return [_copy(tool, shared_gate) for tool in originals]


async def resumed(state: RunState[Any, Any]) -> RunState[Any, Any]:
    """`state`, ready for `Runner.run`: each call that a person has settled in Segue goes on.

    The SDK does not ask a tool again about a call that has paused.
    """
    for item in state.get_interruptions():
        for tool in item.agent.tools:
            gated = getattr(getattr(tool, "on_invoke_tool", None), "__self__", None)
            if isinstance(gated, _Gated) and tool.name == item.name and state._context:
                args = json.loads(item.arguments or "{}")
                if not await gated.waits(state._context, args, item.call_id or ""):
                    state.approve(item)
    return state


def request(interruption: ToolApprovalItem, folder: str | os.PathLike[str] = ".") -> Contract:
    """The contract that an interruption waits on. The SDK has no place for it in the item."""
    call_id = interruption.call_id or ""
    with Runtime(folder) as runtime:
        if (id := runtime.project.ledger.note(request_key(call_id))) is None:
            raise LookupError(f"The call {call_id!r} made no request in {Path(folder).resolve()}.")
        return runtime.project.ledger.turn(id).contract


def _copy(original: FunctionTool, gate: Gate) -> FunctionTool:
    gated, made = _Gated(original, gate), copy.copy(original)
    made.on_invoke_tool, made.output_json_schema = gated.invoke, None
    made.needs_approval = gated.waits
    return made


class _Gated:
    def __init__(self, tool: FunctionTool, gate: Gate) -> None:
        # By default the SDK turns an exception into a text, which would be recorded as a success.
        self.tool, self.gate = on_failure(copy.copy(tool), None), gate
        function = getattr(tool, "__wrapped__", tool.on_invoke_tool)
        self.wrapped = Wrapped(tool.name, tool.description, tool.params_json_schema, function)
        self.validate: Callable[[dict[str, Any]], object] = dict
        if hasattr(tool, "__wrapped__"):
            schema = function_schema(function, name_override=tool.name, strict_json_schema=False)
            self.validate = schema.params_pydantic_model.model_validate

    async def waits(self, context: RunContextWrapper[Any], args: dict[str, Any], id: str) -> bool:
        """The SDK asks this before it invokes a tool."""
        own = ToolContext.from_agent_context(
            context, id, tool_name=self.tool.name, tool_arguments=json.dumps(args)
        )
        if await self.gate.apauses(self._call(own, args)):
            return True
        # The tool's own rule still holds, where Segue asks nobody.
        asks = self.tool.needs_approval
        if not asks or self.gate.is_external(self.wrapped):
            return False
        return await asks(context, args, id) if callable(asks) else True

    async def invoke(self, context: ToolContext[Any], text: str) -> Any:
        try:
            args = json.loads(text or "{}")
        except (ValueError, RecursionError):
            args = None
        if not isinstance(args, dict):
            error = SegueError("The arguments are not a JSON object.", "Send them again.")
            return for_the_model(error.contract)
        outcome = await self.gate.atake(self._call(context, args))
        if any(map(_is_media, outcome.parts)):
            return outcome.returned
        return for_the_model(outcome.contract)

    def _call(self, context: ToolContext[Any], args: dict[str, Any]) -> WrappedCall:
        async def run(chosen: dict[str, Any]) -> Any:
            return await self.tool.on_invoke_tool(context, json.dumps(chosen))

        id, caller = context.tool_call_id, self.gate.caller_in(context)
        return WrappedCall(self.wrapped, args, id, caller, self.validate, run)


def _is_media(part: Any) -> bool:
    if isinstance(part, dict):
        return part.get("type") in ("image", "file")
    return isinstance(part, ToolOutputImage | ToolOutputFileContent)
