"""One agent in each framework, with a scripted model, behind the same two methods.

`start` and `resume` return a `Step`. What a paused run leaves is JSON, or the framework's own
checkpoint file, so that a new process can resume it:

    python -m tests.adapters.agents_under_test FRAMEWORK STATE
"""

import asyncio
import json
import runpy
import sys
import uuid
from typing import NamedTuple


class Step(NamedTuple):
    waiting: list
    """The id of each request on which the run paused."""
    state: str
    told: list
    """The contracts that the model got, if the run ended."""


def functions():
    """Read anew for each run, as a new process would."""
    return runpy.run_path("shop.py")["TOOLS"]


class PydanticAi:
    def __init__(self, **options):
        self.options = options

    def start(self, *calls, same_ids=False):
        return self._run(calls, user_prompt="Go.")

    def resume(self, state):
        from pydantic_ai import DeferredToolResults
        from pydantic_ai.messages import ModelMessagesTypeAdapter

        messages, ids = json.loads(state)
        return self._run(
            (),
            message_history=ModelMessagesTypeAdapter.validate_json(messages),
            deferred_tool_results=DeferredToolResults(approvals=dict.fromkeys(ids, True)),
        )

    def _run(self, calls, **how):
        from pydantic_ai import Agent, DeferredToolRequests
        from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        from segue.adapters.pydantic_ai import gate

        def model(messages, info):
            if len(messages) == 1:
                return ModelResponse([ToolCallPart(*it, f"call_{n}") for n, it in enumerate(calls)])
            parts = [part for each in messages[2:] for part in each.parts]
            return ModelResponse([TextPart(json.dumps([str(each.content) for each in parts]))])

        agent = Agent(
            FunctionModel(model),
            tools=functions(),
            output_type=[str, DeferredToolRequests],
            capabilities=[gate(**self.options)],
        )
        result = asyncio.run(agent.run(**how))
        if isinstance(result.output, str):
            return Step([], "", _contracts(json.loads(result.output)))
        asked = result.output.metadata
        state = json.dumps([result.all_messages_json().decode(), list(asked)])
        return Step([each["id"] for each in asked.values()], state, [])


class LangChain:
    def __init__(self, **options):
        self.options = options

    def start(self, *calls, same_ids=False):
        return self._run(calls, {"messages": [("user", "Go.")]}, {"thread_id": uuid.uuid4().hex})

    def resume(self, state):
        from langgraph.types import Command

        place, interrupts = json.loads(state)
        return self._run((), Command(resume=dict.fromkeys(interrupts, True)), place)

    def _agent(self, calls, saver):
        from langchain.agents import create_agent
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.outputs import ChatGeneration, ChatResult

        from segue.adapters.langchain import gate

        asked = [{"name": a, "args": b, "id": f"call_{n}"} for n, (a, b) in enumerate(calls)]

        class Scripted(BaseChatModel):
            @property
            def _llm_type(self):
                return "scripted"

            def bind_tools(self, tools, **options):
                return self

            def _generate(self, messages, *args, **options):
                reply = AIMessage("", tool_calls=asked if len(messages) == 1 else [])
                return ChatResult(generations=[ChatGeneration(message=reply)])

        return create_agent(Scripted(), gate(functions(), **self.options), checkpointer=saver)

    def _invoke(self, calls, given, config):
        from langgraph.checkpoint.sqlite import SqliteSaver

        with SqliteSaver.from_conn_string("graph.sqlite") as saver:
            agent = self._agent(calls, saver)
            return agent.invoke(given, config), saver.get_tuple(_latest(config))

    def _run(self, calls, given, place):
        result, saved = self._invoke(calls, given, {"configurable": place})
        if interrupts := result.get("__interrupt__"):
            # With the checkpoint's id, resuming twice goes back to the pause each time.
            state = json.dumps([saved.config["configurable"], [each.id for each in interrupts]])
            return Step([each.value["id"] for each in interrupts], state, [])
        told = [each.content for each in result["messages"] if each.type == "tool"]
        return Step([], "", _contracts(told))


class AsyncLangChain(LangChain):
    def _invoke(self, calls, given, config):
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

        async def invoke():
            async with AsyncSqliteSaver.from_conn_string("graph.sqlite") as saver:
                agent = self._agent(calls, saver)
                return await agent.ainvoke(given, config), await saver.aget_tuple(_latest(config))

        return asyncio.run(invoke())


def _latest(config):
    return {"configurable": {"thread_id": config["configurable"]["thread_id"]}}


class OpenAiAgents:
    def __init__(self, **options):
        self.options = options

    def start(self, *calls, same_ids=False):
        from agents.testing import function_call

        run = "call" if same_ids else uuid.uuid4().hex
        asked = [function_call(*each, call_id=f"{run}_{n}") for n, each in enumerate(calls)]
        return asyncio.run(self._run([asked], None))

    def resume(self, state):
        return asyncio.run(self._run([], state))

    async def _run(self, replies, state):
        from agents import Agent, Runner, RunState, function_tool, set_tracing_disabled
        from agents.testing import ScriptedModel, assistant_message

        from segue.adapters.openai_agents import gate, request, resumed

        set_tracing_disabled(True)
        model = ScriptedModel([*replies, [assistant_message("Done.")]])
        tools = gate([function_tool(it, strict_mode=False) for it in functions()], **self.options)
        agent = Agent(name="Shop", model=model, tools=tools)
        given = await resumed(await RunState.from_string(agent, state)) if state else "Go."
        result = await Runner.run(agent, given)
        if result.interruptions:
            waiting = [request(each).id for each in result.interruptions]
            return Step(waiting, result.to_state().to_string(), [])
        told = [each["output"] for each in result.to_input_list() if "output" in each]
        return Step([], "", _contracts(told))


def _contracts(texts):
    return [json.loads(each) if each.startswith('{"version') else each for each in texts]


FRAMEWORKS = {each.__name__: each for each in (PydanticAi, LangChain, AsyncLangChain, OpenAiAgents)}

if __name__ == "__main__":
    print(json.dumps(FRAMEWORKS[sys.argv[1]]().resume(sys.argv[2])))
