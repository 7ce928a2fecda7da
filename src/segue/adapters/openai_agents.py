"""The OpenAI Agents SDK: `Agent(tools=gate(tools))`. A call that waits is an interruption."""

import copy
import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from segue import extras

extras.require("openai-agents")

from agents import (
    FunctionTool,
    ModelBehaviorError,
    RunContextWrapper,
    RunState,
    Tool,
    ToolApprovalItem,
)
from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.tool import ToolOutputFileContent, ToolOutputImage
from agents.tool import set_function_tool_failure_error_function as on_failure
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from segue.adapters import openai_runs
from segue.adapters.gating import Gate
from segue.adapters.running import Ending, Outcome, WrappedCall
from segue.adapters.wording import for_the_model, for_the_user
from segue.adapters.wrapping import Wrapped
from segue.api import Runtime
from segue.contract import Contract, Effect


def gate(
    tools: Iterable[Tool],
    effects: Mapping[str, Effect] | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    caller: str | Callable[[RunContextWrapper[Any]], str] | None = None,
    context: Callable[[RunContextWrapper[Any]], object] | None = None,
    again: bool = False,
    contracts: bool = True,
) -> list[Tool]:
    """Gated copies of function tools. One that `effects` does not name is external.

    `caller` says whose call it is, and `context` what else its approver should see. With `again`,
    a new call asks anew for what was once denied. Without `contracts`, results stay as they are.
    """
    originals = []
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            raise TypeError(f"{tool.name} is no function tool, so list it outside gate(...).")
        originals.append(tool)
    shared_gate = Gate(
        folder, effects, caller, context, again, contracts, [tool.name for tool in originals]
    )
    return [_copy(tool, shared_gate) for tool in originals]


async def resumed(state: RunState[Any, Any]) -> RunState[Any, Any]:
    """`state`, ready for `Runner.run`: each call that a person has settled in Segue goes on.

    The SDK does not ask a tool again about a call that has paused.
    """
    for item in list(getattr(state._current_step, "interruptions", ())):  # Not their copies.
        owner, _ = state._find_nested_approval_state(item) or (state, item)
        for tool in item.agent.tools:
            gated = getattr(getattr(tool, "on_invoke_tool", None), "__self__", None)
            if not (isinstance(gated, _Gated) and tool.name == item.name and owner._context):
                continue
            if openai_runs.is_rejected(owner._context, item):
                continue
            if not await gated.holds(owner._context, item.arguments, item.call_id or "", item):
                state.approve(item)
    return state


def request(interruption: ToolApprovalItem, folder: str | os.PathLike[str] = ".") -> Contract:
    """The contract that an interruption waits on. The SDK has no place for it in the item."""
    with Runtime(folder) as runtime:
        return openai_runs.request_of(runtime.project, interruption)


def _copy(original: FunctionTool, gate: Gate) -> FunctionTool:
    gated, made = _Gated(original, gate), copy.copy(original)
    made.on_invoke_tool, made.needs_approval = gated.invoke, gated.needs_approval
    made.output_json_schema = made._output_type_adapter = None
    return made


class _Gated:
    def __init__(self, tool: FunctionTool, gate: Gate) -> None:
        self.tool, self.gate = tool, gate
        # By default the SDK turns an exception into a text, which would be recorded as a success.
        self._raising = on_failure(copy.copy(tool), None).on_invoke_tool
        function = getattr(tool, "__wrapped__", tool.on_invoke_tool)
        self.wrapped = Wrapped(tool.name, tool.description, tool.params_json_schema, function)

    async def needs_approval(
        self, run: RunContextWrapper[Any], args: dict[str, Any], id: str
    ) -> bool:
        return await self.holds(run, json.dumps(args), id, openai_runs.item_in_hand(id))

    async def holds(
        self, run: RunContextWrapper[Any], text: str | None, id: str, item: ToolApprovalItem | None
    ) -> bool:
        """Whether the call waits for a person, who is asked if need be. It runs nothing."""
        try:
            args = self._arguments(text := text or "{}")
        except Exception:
            return False  # `invoke` gives the error to the SDK.
        context = ToolContext.from_agent_context(
            run, id, tool_name=self.tool.name, tool_arguments=text
        )
        call = self._call(context, args, await self._own_rule(run, text, id))
        outcome = await self.gate.atake(self.wrapped, call, may_run=False)
        if outcome.waits:
            await openai_runs.note_request(self.gate.project, context, outcome.contract, item)
        return outcome.waits

    async def invoke(self, context: ToolContext[Any], text: str) -> Any:
        try:
            args = self._arguments(text or "{}")
        except Exception as error:
            return await self._handled(context, text, error)
        # The SDK skips `needs_approval` for a call that the program has approved in its own way.
        id = context.tool_call_id
        is_held = openai_runs.was_approved(context) and await self._own_rule(
            context, text or "{}", id
        )
        outcome = await self.gate.atake(self.wrapped, self._call(context, args, is_held))
        if outcome.raised:
            return await self._handled(context, text, outcome.raised)
        if outcome.ending == "suspended" or any(map(_is_media, outcome.parts)):
            return outcome.returned
        if not self._is_read_by_the_program(context):
            return for_the_model(outcome.contract)
        return outcome.returned if outcome.ending else for_the_user(outcome.contract)

    def _arguments(self, text: str) -> dict[str, Any]:
        """Raises what the tool would, so that nobody is asked to approve a call that cannot run."""
        prepare = getattr(self.tool.on_invoke_tool, "prepare_arguments", None)
        if prepare and (prepared := prepare(text, self.tool.name)):
            prepared.owner(text, self.tool.name)
        if not isinstance(args := json.loads(text), dict):
            raise ModelBehaviorError(f"The arguments of {self.tool.name} are not a JSON object.")
        return args

    async def _own_rule(self, run: RunContextWrapper[Any], text: str, id: str) -> bool:
        return (await evaluate_function_tool_approval(self.tool, run, text, id)).outcome != "invoke"

    def _call(self, context: ToolContext[Any], args: dict[str, Any], is_held: bool) -> WrappedCall:
        async def run(chosen: dict[str, Any]) -> Any:
            return await self._raising(context, json.dumps(chosen))

        conversation = openai_runs.conversation_of(context)
        asker = self.gate.asker_in(context, conversation, context.tool_call_id)
        caller = self.gate.caller_in(context)
        return WrappedCall(args, asker, caller, run, partial(_ending, context), is_held=is_held)

    async def _handled(self, context: ToolContext[Any], text: str, error: BaseException) -> Any:
        """What the tool's `failure_error_function` makes of an error, with its span marked."""

        async def fail(context: ToolContext[Any], text: str) -> None:
            raise error

        invoker: Any = copy.copy(self.tool).on_invoke_tool
        invoker = getattr(
            invoker, "_invoke", invoker
        )  # That of an MCP server's tool has a wrapper.
        if not hasattr(invoker, "_invoke_tool_impl"):
            raise error
        invoker._invoke_tool_impl = fail
        return await invoker(context, text)

    def _is_read_by_the_program(self, context: ToolContext[Any]) -> bool:
        """Whether the result may end the run, or goes to code that expects the tool's own."""
        tool, ends = self.tool, getattr(context.agent, "tool_use_behavior", "run_llm_again")
        is_watched = tool.tool_output_guardrails or getattr(context.agent, "hooks", None)
        if is_watched or tool.custom_data_extractor or not self.gate.gives_contracts:
            return True
        if isinstance(ends, dict):
            return not {tool.name, tool.qualified_name}.isdisjoint(
                ends.get("stop_at_tool_names", ())
            )
        return ends != "run_llm_again"


def _ending(context: ToolContext[Any], outcome: Outcome) -> Ending | None:
    """An agent that is used as a tool may have paused."""
    scope = get_agent_tool_state_scope(context)
    nested = context.tool_call and peek_agent_tool_run_result(context.tool_call, scope_id=scope)
    return "suspended" if getattr(nested, "interruptions", None) and not outcome.raised else None


def _is_media(part: Any) -> bool:
    if isinstance(part, dict):
        return part.get("type") in ("image", "file")
    return isinstance(part, ToolOutputImage | ToolOutputFileContent)
