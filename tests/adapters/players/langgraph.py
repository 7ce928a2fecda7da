"""Runs a script in LangGraph. Variant 0 has one task for a reply's calls, and 1 has one each."""

import asyncio
from functools import partial

from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, RetryPolicy, Send, interrupt

from segue.adapters.langchain import gate
from tests.adapters.scripts import (
    LIMIT,
    MOST_PAUSES,
    WRONG,
    Crash,
    arguments,
    await_too_long,
    inner,
)


def tool_for(script, world, call):
    def act(number: int):
        answers = [interrupt(f"{number}{n}?") for n in "ab" if call.does == "asks"]
        assert answers in ([], [f"{number}a? Yes.", f"{number}b? Yes."])
        world.act(call)
        if call.does == "retries" and world.effects[number] == 1:
            raise ConnectionError("Once more.")
        if call.does == "fails":
            raise (ToolException if number % 2 else KeyError)(f"No {number}.")
        if call.does == "raises":
            raise Crash(f"No {number}.")
        return f"Did {number}."

    def plain(number: int):
        if call.does == "nests":
            nested.invoke({"messages": ["Go."]})
        return act(number)

    async def awaited(number: int):
        if call.does == "nests":
            await nested.ainvoke({"messages": ["Go."]})
        return act(number), call.does == "is late" and await await_too_long()

    nested = call.does == "nests" and graph_of(script, world, [[inner(call)]]).compile()
    return StructuredTool.from_function(
        plain,
        awaited if call.is_async or call.does == "is late" else None,
        call.name,
        "A tool.",
        return_direct=call.does == "returns directly",
        handle_tool_error=True,
    )


def graph_of(script, world, replies):
    calls = {call.name: call for reply in replies for call in reply}

    def model(state):
        for told in (message for message in state["messages"] if message.type == "tool"):
            if calls[told.name].does in WRONG:
                world.errors[calls[told.name].number] = told.status, told.content
            if calls[told.name].does == "returns directly":
                return {"messages": [AIMessage(told.content)]}
        rest = replies[sum(message.type == "ai" for message in state["messages"]) :]
        asked = [
            {"name": call.name, "args": arguments(call), "id": f"call_{n}"}
            for n, call in enumerate(rest[0] if rest else ())
        ]
        return {"messages": [AIMessage("Done.", tool_calls=asked)]}

    def route(state):
        asked = state["messages"][-1].tool_calls
        apart = [Send("tools", [call]) for call in asked]
        return END if not asked else apart if script.variant else "tools"

    def again(request, execute):
        try:
            return execute(request)
        except ConnectionError:
            return execute(request)

    async def await_again(request, execute):
        try:
            return await execute(request)
        except ConnectionError:
            return await execute(request)

    def handle(error: KeyError | ValueError | ToolException):
        return str(error)

    tools = [*map(partial(tool_for, script, world), calls.values())]
    effects = {name: effect for name, effect in script.effects.items() if name in calls}
    retrying = {} if script.variant else {"wrap_tool_call": again, "awrap_tool_call": await_again}
    node = ToolNode(
        gate(tools, effects) if world.person else tools,
        handle_tool_errors=handle if script.variant else (KeyError, ToolException),
        **retrying,
    )
    policy = RetryPolicy(initial_interval=0, jitter=False, retry_on=ConnectionError)
    graph = StateGraph(MessagesState).add_node(model).add_edge(START, "model")
    is_timed = any(call.does == "is late" for call in calls.values())
    graph.add_node("tools", node, retry_policy=policy, timeout=3 * LIMIT if is_timed else None)
    return graph.add_edge("tools", "model").add_conditional_edges("model", route)


def play(script, world):
    agent, thread = (
        graph_of(script, world, script.replies).compile(InMemorySaver()),
        {"thread_id": "1"},
    )
    given, config = {"messages": ["Go."]}, {"configurable": thread}

    async def drain():
        return [part async for part in agent.astream(given, config)]

    for pause in range(MOST_PAUSES):
        if script.is_async:
            asyncio.run(drain() if script.streams else agent.ainvoke(given, config))
        else:
            list(agent.stream(given, config)) if script.streams else agent.invoke(given, config)
        if not (state := agent.get_state(config)).interrupts:
            return state.values["messages"][-1].content
        answers = {}
        for asked in state.interrupts:
            if isinstance(asked.value, str):
                world.questions.add(asked.value)
                answers[asked.id] = f"{asked.value} Yes."
            else:
                world.approve(asked.value)
                answers[asked.id] = True
        # Both ways to resume. Without the gate, LangGraph itself would reuse a value with no id.
        has_no_id = len(answers) == 1 and world.person and pause % 3 != 1
        given = Command(resume=answers.popitem()[1] if has_no_id else answers)
    raise AssertionError("The run never ends.")
