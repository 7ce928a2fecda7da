"""What a tool asks of its own framework still works under the gate."""

import asyncio
import json
from typing import Annotated

import pytest

from segue import Runtime


def test_langgraph_injects_state_and_takes_a_command(project):
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.tools import InjectedToolCallId, tool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import InjectedState, ToolNode, ToolRuntime
    from langgraph.types import Command

    from segue.adapters.langchain import gate

    @tool
    def count(
        word: str,
        state: Annotated[dict, InjectedState],
        id: Annotated[str, InjectedToolCallId],
        runtime: ToolRuntime,
    ):
        """Count."""
        text = f"{word} {len(state['messages'])} {runtime.tool_call_id}"
        return Command(update={"messages": [ToolMessage(text, tool_call_id=id)]})

    node = ToolNode(gate([count], {"count": "local"}))
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    asked = AIMessage("", tool_calls=[{"name": "count", "args": {"word": "a"}, "id": "one"}])
    assert graph.invoke({"messages": [asked]})["messages"][-1].content == "a 1 one"
    with Runtime() as runtime:
        assert runtime.show(runtime.log().data["turns"][0]["id"]).data["arguments"] == {"word": "a"}


def test_a_langchain_tool_outside_a_graph_says_that_it_waits(project):
    from langchain_core.tools import tool

    from segue.adapters.langchain import gate

    @tool
    async def send(to: str):
        """Send."""
        return to

    (gated,) = gate([send])
    asked = json.loads(asyncio.run(gated.ainvoke("ana")))
    assert (asked["decision"], "segue" in asked["instruction"]) == ("approval", False)
    with Runtime() as runtime:
        runtime.approve(asked["id"])
    assert json.loads(asyncio.run(gated.ainvoke({"to": "ana"})))["summary"] == "ana"
    with pytest.raises(ValueError, match="names 'sned'"):
        gate([send], {"sned": "none"})


def test_pydantic_ai_gives_its_context_and_hears_a_retry(project):
    from pydantic_ai import Agent, ModelRetry, RunContext
    from pydantic_ai.models.test import TestModel

    from segue.adapters.pydantic_ai import gate

    agent = Agent(TestModel(), deps_type=str, capabilities=[gate({"greet": "none"})])

    @agent.tool
    async def greet(ctx: RunContext[str]) -> str:
        if not ctx.retry:
            raise ModelRetry("Once more.")
        return f"Hello, {ctx.deps}."

    assert "Hello, Ana." in asyncio.run(agent.run("Go.", deps="Ana")).output


def test_a_dictionary_is_only_data_whatever_its_keys(project):
    from pydantic_ai import Agent
    from pydantic_ai.models.test import TestModel

    from segue.adapters.pydantic_ai import gate

    def page():
        return {"result": [1], "next": "/2"}

    agent = Agent(TestModel(), tools=[page], capabilities=[gate({"page": "none"})])
    told = json.loads(json.loads(asyncio.run(agent.run("Go.")).output)["page"])
    assert (told["result"], told["data"]) == ("success", {"value": page()})


def test_the_agents_sdks_own_approval_does_not_open_the_gate(project):
    from agents import Agent, Runner, WebSearchTool, function_tool, set_tracing_disabled
    from agents.testing import ScriptedModel, assistant_message, function_call

    from segue.adapters.openai_agents import gate

    set_tracing_disabled(True)
    sent = []

    @function_tool
    def send(to: str):
        sent.append(to)

    async def scenario():
        script = [[function_call("send", {"to": "ana"}, call_id="1")], [assistant_message("No.")]]
        agent = Agent(name="a", model=ScriptedModel(script), tools=gate([send]))
        paused = await Runner.run(agent, "Go.")
        (state := paused.to_state()).approve(paused.interruptions[0])
        return (await Runner.run(agent, state)).to_input_list()

    assert ('"blocked"' in str(asyncio.run(scenario())), sent) == (True, [])
    with pytest.raises(TypeError, match="no function tool"):
        gate([WebSearchTool()])
