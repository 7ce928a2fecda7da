"""Runs a script in the Agents SDK. In variant 1, `needs_approval` is a plain function."""

import asyncio
from functools import partial

from agents import Agent, Runner, RunState, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic import create_model

from segue.adapters.openai_agents import gate, request, resumed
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
    def act(number):
        world.act(call, call.does == "asks")
        is_first = call.does == "retries" and world.effects[number] == 1
        if is_first or call.does in ("fails", "raises"):
            raise Crash(f"No {number}.")
        return f"Did {number}."

    def plain(number: int):
        return act(number), call.does == "is late" and wait_too_long()

    async def awaited(number: int):
        return act(number), call.does == "is late" and await await_too_long()

    if call.does == "nests":
        parameters = create_model("Parameters", number=int)
        return agent_of(script, world, [[inner(call)]]).as_tool(
            call.name, "An agent.", parameters=parameters
        )
    handlers = {"raises": None, "fails": lambda context, error: f"Sorry: {error}"}
    is_handled = call.does == "raises" or (call.does == "fails" and call.number % 2)
    return function_tool(
        awaited if call.is_async or call.does == "is late" else plain,
        name_override=call.name,
        needs_approval=call.does == "asks" and (script.variant == 0 or (lambda *_: True)),
        timeout=LIMIT if call.does == "is late" else None,
        **{"failure_error_function": handlers[call.does]} if is_handled else {},
    )


def agent_of(script, world, replies):
    calls = [call for reply in replies for call in reply]
    sent = []
    for reply in replies:
        sent.append([function_call(c.name, arguments(c), call_id=str(c.number)) for c in reply])
        again = [call for call in reply if call.does == "retries"]
        sent.append([function_call(c.name, arguments(c), call_id=c.name) for c in again])
    tools = [*map(partial(tool_for, script, world), calls)]
    effects = {call.name: script.effects.get(call.name, "external") for call in calls}
    direct = [call.name for call in calls if call.does == "returns directly"]
    return Agent(
        name=f"Agent {calls[0].number}",
        model=ScriptedModel([*filter(None, sent), [assistant_message("Done.")]]),
        tools=gate(tools, effects) if world.person else tools,
        tool_use_behavior={"stop_at_tool_names": direct},
    )


async def finish(script, world, agent):
    given = "Go."
    for _ in range(MOST_PAUSES):
        if script.streams:
            result = Runner.run_streamed(agent, given)
            _ = [event async for event in result.stream_events()]
        else:
            result = await Runner.run(agent, given)
        told = {it["call_id"]: it["output"] for it in result.to_input_list() if "output" in it}
        for call in script.calls:
            if call.does in WRONG and str(call.number) in told:
                world.errors[call.number] = told[str(call.number)]
        if not result.interruptions:
            return result.final_output
        state = await RunState.from_string(agent, result.to_state().to_string())
        for item in result.interruptions if world.person else state.get_interruptions():
            world.questions.add(int(item.name.partition("_")[2]))
            world.approve(request(item).to_dict()) if world.person else state.approve(item)
        given = await resumed(state) if world.person else state
    raise AssertionError("The run never ends.")


def play(script, world):
    set_tracing_disabled(True)
    return asyncio.run(finish(script, world, agent_of(script, world, script.replies)))
