"""LangGraph runs a paused task again, and counts its questions and subgraphs as they come."""

import asyncio
import time
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from segue import Runtime
from segue.adapters import graph_task
from segue.adapters.langchain import gate
from segue.contract import SegueError

THREAD, GO = {"configurable": {"thread_id": "1"}}, {"messages": ["Go."]}
done = []


class State(MessagesState):
    note: str


@pytest.fixture(autouse=True)
def person(project):
    done.clear()
    with Runtime() as runtime:
        yield runtime


def graph(tools, saver=InMemorySaver, **options):
    calls = [{"name": it.name, "args": {}, "id": it.name} for it in tools]
    made = StateGraph(State).add_node(
        "model", lambda _: {"messages": [AIMessage("", tool_calls=calls)]}
    )
    made.add_node("tools", ToolNode(tools, **options)).add_edge(START, "model")
    return made.add_edge("model", "tools").compile(saver and saver())


def asked(result):
    (only,) = result["__interrupt__"]
    return only.value


@tool
def pay():
    """Pay."""
    done.append("pay")


@tool
def flaky():
    """Fail the first time."""
    done.append("flaky")
    if done.count("flaky") == 1:
        raise ConnectionError("Down.")


def test_a_siblings_update_and_artifact_outlive_the_pause(person):
    @tool
    def note(id: Annotated[str, InjectedToolCallId]):
        """Note."""
        done.append("note")
        return Command(
            update={"note": "kept", "messages": [ToolMessage("Noted.", tool_call_id=id)]}
        )

    @tool(response_format="content_and_artifact")
    def find():
        """Find."""
        done.append("find")
        return "Found.", {"rows": {1, 2}}

    agent = graph(gate([pay, note, find], {"note": "local", "find": "none"}))
    person.approve(asked(agent.invoke(GO, THREAD))["id"])
    state = agent.invoke(Command(resume=True), THREAD)
    assert (state["note"], state["messages"][-1].artifact) == ("kept", {"rows": {1, 2}})
    assert sorted(done) == ["find", "note", "pay"]


def test_a_siblings_error_is_raised_in_a_new_process_and_can_then_be_retried(person):
    agent = graph(gate([pay, flaky], {"flaky": "local"}))
    person.approve(asked(agent.invoke(GO, THREAD))["id"])
    graph_task._failures.clear()
    with pytest.raises(ConnectionError, match="before the run paused"):
        agent.invoke(Command(resume=True), THREAD)
    agent.invoke(None, THREAD)
    assert sorted(done) == ["flaky", "flaky", "pay"]


def test_an_error_that_hid_the_pause_is_not_repeated():
    agent = graph(gate([flaky, pay], {"flaky": "local"}))
    with pytest.raises(ConnectionError):
        agent.invoke(GO, THREAD)
    assert asked(agent.invoke(None, THREAD))["tool"] == "pay"


def test_an_async_pause_waits_for_a_slow_sibling(person):
    @tool
    async def slow():
        """Take a while."""
        done.append("began")
        await asyncio.sleep(0.5)

    agent = graph(gate([pay, slow], {"slow": "local"}))
    person.approve(asked(asyncio.run(agent.ainvoke(GO, THREAD)))["id"])
    asyncio.run(agent.ainvoke(Command(resume=True), THREAD))
    assert done == ["began", "pay"]


def test_each_subagent_goes_on_from_its_own_pause(person):
    def subagent(name, inner, delay):
        @tool(name)
        def run():
            """Delegate."""
            time.sleep(delay)
            return graph(inner, None).invoke(GO)["messages"][-1].name

        return run

    @tool
    def look():
        """Look."""

    tools = [subagent("first", [look], 0), subagent("second", gate([pay]), 0.3)]
    agent = graph(gate(tools, {"first": "none", "second": "none"}))
    person.approve(asked(agent.invoke(GO, THREAD))["id"])
    state = agent.invoke(Command(resume=True), THREAD)
    assert ('"pay"' in state["messages"][-1].content, done) == (True, ["pay"])


@pytest.mark.parametrize("is_gated", [True, False])
def test_a_siblings_question_gets_its_own_answer(person, is_gated):
    @tool
    def ask():
        """Ask."""
        time.sleep(0.1)
        done.append(interrupt("Which?"))

    agent = graph(gate([pay]) + (gate([ask], {"ask": "none"}) if is_gated else [ask]))
    person.approve(asked(agent.invoke(GO, THREAD))["id"])
    assert asked(agent.invoke(Command(resume=True), THREAD)) == "Which?"
    agent.invoke(Command(resume="This."), THREAD)
    assert done == ["pay", "This."]


def test_an_approval_can_be_revoked_while_its_tool_asks(person):
    @tool
    def cancel():
        """Cancel."""
        done.append(interrupt("For a fee?"))

    agent = graph(gate([cancel]))
    person.approve(request := asked(agent.invoke(GO, THREAD))["id"])
    assert asked(agent.invoke(Command(resume=True), THREAD)) == "For a fee?"
    assert asked(agent.invoke(None, THREAD)) == "For a fee?"
    assert person.deny(request).result == "success"
    told = agent.invoke(Command(resume="Yes."), THREAD)["messages"][-1]
    assert (told.status, done) == ("error", [])


@pytest.mark.parametrize("again", [False, True])
def test_a_denial_holds_for_the_rest_of_its_conversation(person, again):
    agent = graph(gate([pay], again=again))
    person.deny(asked(agent.invoke(GO, THREAD))["id"])
    agent.invoke(Command(resume=True), THREAD)
    assert ("__interrupt__" in agent.invoke(GO, THREAD), done) == (again, [])


def test_no_handler_of_errors_hides_that_the_gate_is_out_of_order(person, project):
    agent = graph(gate([pay]), handle_tool_errors=True)
    person.approve(asked(agent.invoke(GO, THREAD))["id"])
    (project / "segue.toml").write_text("[")
    with pytest.raises(SegueError, match=r"segue\.toml"):
        agent.invoke(Command(resume=True), THREAD)
    (project / "segue.toml").write_text("")
    agent.invoke(Command(resume=True), THREAD)
    assert done == ["pay"]


def test_a_denied_direct_result_is_a_sentence(person):
    agent = graph(gate([pay.model_copy(update={"return_direct": True})]))
    person.deny(asked(agent.invoke(GO, THREAD))["id"])
    told = agent.invoke(Command(resume=True), THREAD)["messages"][-1]
    assert told.content.startswith("This very call was denied.")
