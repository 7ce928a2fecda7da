"""Pydantic AI: `Agent(..., capabilities=[gate()])`. A call that waits is a deferred tool call."""

import os
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

from segue import extras

extras.require("pydantic-ai")

from pydantic import BaseModel, RootModel
from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext, exceptions
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, CombinedCapability
from pydantic_ai.messages import (
    ModelResponse,
    ToolCallPart,
    ToolReturn,
    ToolReturnPart,
    is_multi_modal_content,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from segue.adapters import pydantic_outputs
from segue.adapters.gating import Gate
from segue.adapters.running import Ending, Outcome, WrappedCall, is_approved, plain
from segue.adapters.wording import for_the_model, for_the_program
from segue.adapters.wrapping import Wrapped
from segue.contract import Contract, Effect, SegueError

_HELD = "segue_holds"
"""In a tool's metadata: it was declared with `requires_approval`."""
_finished: ContextVar[tuple[str, Any, str]] = ContextVar("finished", default=("", None, ""))
"""The call that has just ended: its id, its value, and its contract."""


def gate(
    effects: Mapping[str, Effect] | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    caller: str | Callable[[RunContext[Any]], str] | None = None,
    context: Callable[[RunContext[Any]], object] | None = None,
    again: bool = False,
    contracts: bool = True,
) -> AbstractCapability[Any]:
    """Gate every tool that the agent runs itself. One that `effects` does not name is external.

    `caller` says whose call it is, and `context` what else its approver should see. With `again`,
    a new call asks anew for what was once denied. Without `contracts`, results stay as they are.
    """
    own = _Capability(Gate(folder, effects, caller, context, again, contracts))
    return CombinedCapability([_Wording(), own]) if contracts else own


@dataclass
class _Wording(AbstractCapability[Any]):
    """Puts the contract in a result's place, once the program's hooks have read the result."""

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="outermost")

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, result: Any, **_: Any
    ) -> Any:
        id, value, told = _finished.get()
        # What a hook has changed, such as by masking, the contract would give away.
        return told if id == call.tool_call_id and plain(result) == value else result


@dataclass
class _Capability(AbstractCapability[Any]):
    gate: Gate
    tools: dict[str, ToolsetTool[Any]] = field(default_factory=dict)
    """Those of the run's present step."""
    waiting: set[str] = field(default_factory=set)
    """The ids of the run's calls that would have been made without the gate."""

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Toolset(toolset, self.gate, self.tools, self.waiting)

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        return replace(self, tools={}, waiting=set())

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        outputs = {tool.name for tool in request_context.model_request_parameters.output_tools}
        names = {call.tool_name for call in response.tool_calls}
        if outputs.isdisjoint(names) or getattr(ctx.agent, "end_strategy", None) == "early":
            return response
        called = (tool for name, tool in self.tools.items() if name in names)
        own = (tool for tool in called if tool.tool_def.kind == "function")
        waits = any(self.gate.effect_of(_wrapped(tool)) == "external" for tool in own)
        return pydantic_outputs.held_back(response, outputs) if waits else response

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        outputs = request_context.model_request_parameters.output_tools
        self.gate.refuse_ungated([tool.name for tool in outputs])
        if output := pydantic_outputs.due(request_context.messages):
            raise exceptions.SkipModelRequest(output)
        return request_context

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        """`run_stream` ends on an output before it knows the calls beside it."""
        parts = (part for message in result.new_messages() for part in message.parts)
        results = (part for part in parts if isinstance(part, ToolReturnPart))
        dropped = self.waiting - {
            part.tool_call_id for part in results if part.outcome != "skipped"
        }
        if dropped and not isinstance(result.output, DeferredToolRequests):
            raise SegueError(
                f"The run ended while the call {min(dropped)} waited, so that did not run.",
                "Use `run` or `run_stream_events`, which pause for it.",
            )
        return result


@dataclass
class _Toolset(WrapperToolset[Any]):
    gate: Gate
    tools: dict[str, ToolsetTool[Any]]
    waiting: set[str]

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        self.tools.update(tools := await super().get_tools(ctx))
        return {name: _ours(tool) for name, tool in tools.items()}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        asked, told = _as_sent(plain(_set_fields(tool_args)), ctx), tool.tool_def

        async def run(args: dict[str, Any]) -> Any:
            # What is unchanged stays as it came: its JSON form may have hidden a secret field.
            changed = {key: value for key, value in args.items() if asked.get(key, ...) != value}
            validate = partial(tool.args_validator.validate_python, context=ctx.validation_context)
            chosen = validate(tool_args | changed) if changed else tool_args
            # `approve_all` has only resumed the run: the approval is a person's, in Segue.
            approved = replace(ctx, tool_call_approved=is_approved())
            return await self.wrapped.call_tool(name, chosen, approved, tool)

        wrapped = _wrapped(tool)
        call = WrappedCall(
            asked,
            self.gate.asker_in(ctx, _conversation(ctx), ctx.tool_call_id or ""),
            self.gate.caller_in(ctx),
            run,
            _ending,
            # If it was deferred, but not by us, then a validator or a hook asked for an approval.
            is_held=ctx.tool_call_approved or _HELD in (told.metadata or {}),
            is_new=not ctx.tool_call_approved,
        )
        outcome, own = await self.gate.atake(wrapped, call), None
        if isinstance(outcome.raised, exceptions.ApprovalRequired):
            own = outcome.raised.metadata
            outcome = await self.gate.atake(wrapped, replace(call, is_held=True, is_new=True))
        elif not outcome.waits:
            self.waiting.discard(call.asker.call)
        elif not call.is_held:
            self.waiting.add(call.asker.call)
        if outcome.waits:
            raise exceptions.ApprovalRequired((own or {}) | for_the_program(outcome.contract))
        if outcome.raised:
            raise outcome.raised
        parts = outcome.parts
        if any(isinstance(part, ToolReturn) or is_multi_modal_content(part) for part in parts):
            return outcome.returned
        if outcome.ending != "finished" or isinstance(outcome.returned, Contract):
            return for_the_model(outcome.contract)
        _finished.set((call.asker.call, plain(outcome.returned), for_the_model(outcome.contract)))
        return outcome.returned


def _ours(tool: ToolsetTool[Any]) -> ToolsetTool[Any]:
    """One that requires approval comes straight to the gate, so its first pause has a request."""
    if (told := tool.tool_def).kind != "unapproved":
        return tool
    metadata = (told.metadata or {}) | {_HELD: True}
    return replace(tool, tool_def=replace(told, kind="function", metadata=metadata))


def _ending(outcome: Outcome) -> Ending | None:
    error = outcome.raised
    if isinstance(error, exceptions.CallDeferred | exceptions.ApprovalRequired):
        return "handed on"
    is_late = isinstance(error, exceptions.ModelRetry) and isinstance(
        error.__context__, TimeoutError
    )
    return "timed out" if is_late else None


def _set_fields(value: Any) -> Any:
    """Each model as the fields that were given, also those that it excludes from its own JSON."""
    if isinstance(value, BaseModel) and not isinstance(value, RootModel):
        aliases = {name: own.alias for name, own in type(value).model_fields.items()}
        given = value.model_fields_set
        value = {aliases.get(name) or name: inner for name, inner in value if name in given}
    if isinstance(value, dict):
        return {key: _set_fields(inner) for key, inner in value.items()}
    return [*map(_set_fields, value)] if isinstance(value, list | tuple) else value


def _as_sent(args: dict[str, Any], ctx: RunContext[Any]) -> dict[str, Any]:
    """Without the defaults that validation added: one such as `uuid4` is new at each resumption."""
    replies = (sent for sent in reversed(ctx.messages) if isinstance(sent, ModelResponse))
    calls = (call for reply in islice(replies, 1) for call in reply.tool_calls)
    call = next((call for call in calls if call.tool_call_id == ctx.tool_call_id), None)
    if call is None or call.tool_name != ctx.tool_name:
        return args
    sent = call.args_as_dict()
    # The fields of a tool's one model are sent as its arguments.
    is_flat = (
        len(args) == 1
        and isinstance(next(iter(args.values())), dict)
        and not args.keys() & sent.keys()
    )
    kept: dict[str, Any] = _only(args, dict.fromkeys(args, sent) if is_flat else sent)
    return kept


def _only(value: Any, sent: Any) -> Any:
    """The parts of `value` that were sent. All of it, where an alias has renamed some."""
    if isinstance(value, dict) and isinstance(sent, dict) and sent.keys() <= value.keys():
        return {key: _only(value[key], sent[key]) for key in value if key in sent}
    if isinstance(value, list) and isinstance(sent, list) and len(value) == len(sent):
        return [*map(_only, value, sent)]
    return value


def _wrapped(tool: ToolsetTool[Any]) -> Wrapped:
    told = tool.tool_def
    return Wrapped(told.name, told.description, told.parameters_json_schema, _function_of(tool))


def _function_of(tool: Any) -> Callable[..., Any] | None:
    """None for a tool that is no function of the user's, such as an MCP server's."""
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return getattr(schema, "function", None)


def _conversation(ctx: RunContext[Any]) -> str:
    """That of the reply which made the call, since a run may be resumed under another."""
    replies = (sent for sent in reversed(ctx.messages) if isinstance(sent, ModelResponse))
    return next((reply.conversation_id for reply in replies), None) or ctx.conversation_id or ""
