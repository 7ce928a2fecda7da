"""The OpenAI Agents SDK: `Agent(tools=gate(tools))`. A call that waits is an interruption."""

import copy
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from segue import extras

extras.require("openai-agents")

from agents import FunctionTool, RunContextWrapper, RunState, Tool, ToolApprovalItem
from agents.function_schema import function_schema
from agents.tool import ToolOutputFileContent, ToolOutputImage
from agents.tool import set_function_tool_failure_error_function as on_failure
from agents.tool_context import ToolContext

from segue.adapters import shared
from segue.adapters.gating import Gate, Wrapped, WrappedCall, request_of
from segue.contract import Contract, Effect, SegueError

Caller = str | Callable[[RunContextWrapper[Any]], str] | None


def gate(
    tools: Iterable[Tool],
    effects: Mapping[str, Effect] | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    caller: Caller = None,
    again: bool = False,
) -> list[Tool]:
    """Gated copies of function tools. One that `effects` does not name is external.

    `caller` says whose call it is. With `again`, a new call asks anew for what was once denied.
    """
    originals = []
    for each in tools:
        if not isinstance(each, FunctionTool):
            raise TypeError(f"{each.name} is no function tool, so list it outside gate(...).")
        originals.append(each)
    shared_gate = Gate(folder, effects, again, [each.name for each in originals])
    return [_copy(each, shared_gate, caller) for each in originals]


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
    return request_of(folder, interruption.call_id or "")


def _copy(original: FunctionTool, gate: Gate, caller: Caller) -> FunctionTool:
    # By default the SDK turns an exception into a text, which would be recorded as a success.
    raising = on_failure(copy.copy(original), None)
    function = getattr(original, "__wrapped__", original.on_invoke_tool)
    wrapped = Wrapped(original.name, original.description, original.params_json_schema, function)
    validate: Callable[[dict[str, Any]], object] = dict
    if hasattr(original, "__wrapped__"):
        schema = function_schema(function, name_override=original.name, strict_json_schema=False)
        validate = schema.params_pydantic_model.model_validate
    gated, made = _Gated(raising, wrapped, gate, caller, validate), copy.copy(original)
    made.on_invoke_tool, made.output_json_schema = gated.invoke, None
    made.needs_approval = gated.waits
    return made


@dataclass(frozen=True)
class _Gated:
    tool: FunctionTool
    wrapped: Wrapped
    gate: Gate
    caller: Caller
    validate: Callable[[dict[str, Any]], object]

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
            return shared.for_the_model(error.contract)
        outcome = await self.gate.atake(self._call(context, args))
        parts = outcome.returned if isinstance(outcome.returned, list) else [outcome.returned]
        if any(map(_is_media, parts)):
            return outcome.returned
        return shared.for_the_model(outcome.contract)

    def _call(self, context: ToolContext[Any], args: dict[str, Any]) -> WrappedCall:
        async def run(chosen: dict[str, Any]) -> Any:
            return await self.tool.on_invoke_tool(context, json.dumps(chosen))

        id, caller = context.tool_call_id, shared.whose(self.caller, context)
        return WrappedCall(self.wrapped, args, id, caller, self.validate, run, shared.plain)


def _is_media(part: Any) -> bool:
    if isinstance(part, dict):
        return part.get("type") in ("image", "file")
    return isinstance(part, ToolOutputImage | ToolOutputFileContent)
