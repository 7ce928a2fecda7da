"""Pydantic AI: `Agent(..., capabilities=[gate()])`. A call that waits is a deferred tool call."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from segue import extras

extras.require("pydantic-ai")

from pydantic_ai import RunContext, exceptions
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, ToolReturn, is_multi_modal_content
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from segue.adapters.gating import Gate
from segue.adapters.wording import for_the_model, for_the_program
from segue.adapters.wrapping import Wrapped, WrappedCall, plain
from segue.contract import Effect


def gate(
    effects: Mapping[str, Effect] | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    caller: str | Callable[[RunContext[Any]], str] | None = None,
    again: bool = False,
) -> AbstractCapability[Any]:
    """Gate every tool that the agent runs itself. One that `effects` does not name is external.

    `caller` says whose call it is. With `again`, a new call asks anew for what was once denied.
    """
    return _Capability(Gate(folder, effects, caller, again))


@dataclass
class _Capability(AbstractCapability[Any]):
    gate: Gate

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Toolset(toolset, self.gate)


@dataclass
class _Toolset(WrapperToolset[Any]):
    gate: Gate

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        asked = plain(tool_args)

        def validated(args: dict[str, Any]) -> Any:
            # What is unchanged stays as it came: its JSON form may have hidden a secret field.
            changed = {key: value for key, value in args.items() if asked.get(key, ...) != value}
            if not changed:
                return tool_args
            context = ctx.validation_context
            return tool.args_validator.validate_python(tool_args | changed, context=context)

        async def run(args: dict[str, Any]) -> Any:
            return await self.wrapped.call_tool(name, validated(args), ctx, tool)

        told = tool.tool_def
        wrapped = Wrapped(name, told.description, told.parameters_json_schema, _function_of(tool))
        call = WrappedCall(wrapped, asked, _identity(ctx), self.gate.caller_in(ctx), validated, run)
        outcome = await self.gate.atake(call)
        if outcome.waits:
            raise exceptions.ApprovalRequired(for_the_program(outcome.contract))
        if isinstance(outcome.raised, _SIGNALS):
            raise outcome.raised
        parts = outcome.parts
        if any(isinstance(part, ToolReturn) or is_multi_modal_content(part) for part in parts):
            return outcome.returned
        return for_the_model(outcome.contract)


_SIGNALS = exceptions.ModelRetry, exceptions.CallDeferred, exceptions.ApprovalRequired
"""Exceptions by which a tool talks to the framework."""


def _function_of(tool: Any) -> Callable[..., Any] | None:
    """None for a tool that is no function of the user's, such as an MCP server's."""
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return getattr(schema, "function", None)


def _identity(ctx: RunContext[Any]) -> str:
    """Some models number their calls from 1 in each reply, so the reply's time is part of it."""
    replies = (sent for sent in reversed(ctx.messages) if isinstance(sent, ModelResponse))
    return f"{ctx.tool_call_id} {next((reply.timestamp.timestamp() for reply in replies), '')}"
