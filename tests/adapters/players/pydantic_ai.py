"""Runs a script in Pydantic AI. Variant 0 declares its approvals, and variant 1 raises them."""

import asyncio
from functools import partial

from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, ModelRetry, Tool
from pydantic_ai import RunContext as Context
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from segue.adapters.pydantic_ai import gate
from tests.adapters.scripts import (
    LIMIT,
    MOST_PAUSES,
    WRONG,
    Crash,
    arguments,
    await_too_long,
    inner,
    wait_too_long,
)


def tool_for(script, world, call):
    def act(context, number):
        if call.does == "asks" and script.variant and not context.tool_call_approved:
            raise ApprovalRequired({"why": "large"})
        world.act(call, call.does == "asks")
        if call.does == "retries" and world.effects[number] == 1:
            raise ModelRetry("Once more.")
        if error := {"fails": ToolFailed, "raises": Crash}.get(call.does):
            raise error(f"No {number}.")
        return f"Did {number}."

    def plain(context: Context, number: int):
        return act(context, number), call.does == "is late" and wait_too_long()

    async def awaited(context: Context, number: int):
        if call.does == "nests":
            await finish(script, world, agent_of(script, world, [[inner(call)]]))
        return act(context, number), call.does == "is late" and await await_too_long()

    return Tool(
        awaited if call.is_async or call.does == "nests" else plain,
        name=call.name,
        requires_approval=call.does == "asks" and not script.variant,
        timeout=LIMIT if call.does == "is late" else None,
    )


def agent_of(script, world, replies):
    calls = {call.name: call for reply in replies for call in reply}
    again = [[call for call in reply if call.does == "retries"] for reply in replies]
    sent = [reply for pair in zip(replies, again, strict=True) for reply in pair if reply]

    def model(messages, info):
        for part in (part for sent in messages if sent.kind == "request" for part in sent.parts):
            if (call := calls.get(getattr(part, "tool_name", ""))) and call.does in WRONG:
                world.errors[call.number] = str(part.content)
        rest = sent[sum(message.kind == "response" for message in messages) :]
        asked = enumerate(rest[0] if rest else ())
        parts = [ToolCallPart(call.name, arguments(call), f"call_{n}") for n, call in asked]
        return ModelResponse(parts or [TextPart("Done.")])

    async def stream(messages, info):
        for n, part in enumerate(model(messages, info).parts):
            if isinstance(part, TextPart):
                yield part.content
            else:
                delta = DeltaToolCall(part.tool_name, part.args_as_json_str())
                delta.tool_call_id = part.tool_call_id
                yield {n: delta}

    return Agent(
        FunctionModel(model, stream_function=stream),
        tools=[*map(partial(tool_for, script, world), calls.values())],
        output_type=[str, DeferredToolRequests],
        capabilities=[gate(script.effects)] if world.person else [],
    )


async def finish(script, world, agent):
    how = {"user_prompt": "Go."}
    for _ in range(MOST_PAUSES):
        if script.streams:
            async with agent.run_stream(**how) as result:
                output = await result.get_output()
        else:
            output = (result := await agent.run(**how)).output
        if isinstance(output, str):
            return output
        for part in output.approvals:
            world.questions.add(part.args_as_dict()["number"])
            if world.person:
                world.approve(output.metadata[part.tool_call_id])
        results = output.build_results(approve_all=True)
        how = {"message_history": result.all_messages(), "deferred_tool_results": results}
    raise AssertionError("The run never ends.")


def play(script, world):
    return asyncio.run(finish(script, world, agent_of(script, world, script.replies)))
