"""LangGraph runs a paused task again, and counts its questions and subgraphs as they come."""

import asyncio
import time
from contextlib import nullcontext
from itertools import chain, repeat
from pathlib import Path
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
from tests.support import write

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
        done.append("ended")

    agent = graph(gate([pay, slow], {"slow": "local"}))
    person.approve(asked(asyncio.run(agent.ainvoke(GO, THREAD)))["id"])
    asyncio.run(agent.ainvoke(Command(resume=True), THREAD))
    assert done == ["began", "ended", "pay"]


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


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize("is_async", [False, True])
def test_each_question_gets_its_own_answer_in_whatever_order_they_come(person, by_id, is_async):
    def asker(name, delays):
        @tool(name)
        def run():
            """Ask twice."""
            time.sleep(next(delays))
            done.append((name, interrupt(f"{name}1"), interrupt(f"{name}2")))

        return run

    def confirm(state):
        result = ToolNode(tools).invoke(state)
        done.append(interrupt("All?"))
        return result

    delays = [chain([0], repeat(0.2)), chain([0.2], repeat(0)), chain([0.2] * 5, repeat(0))]
    tools = gate(map(asker, "abc", delays), {"a": "local", "b": "none"})
    calls = [{"name": name, "args": {}, "id": name} for name in "abc"]
    agent = StateGraph(State).add_node(confirm).add_edge(START, "confirm").compile(InMemorySaver())
    invoke = (lambda *args: asyncio.run(agent.ainvoke(*args))) if is_async else agent.invoke
    result, questions = invoke({"messages": [AIMessage("", tool_calls=calls)]}, THREAD), []
    while "__interrupt__" in result and len(questions) < 9:
        if isinstance(answer := asked(result), dict):
            person.approve(answer["id"])
        else:
            questions.append(answer)
        answer = {result["__interrupt__"][0].id: answer} if by_id else str(answer)
        result = invoke(Command(resume=answer), THREAD)
    assert sorted(questions) == ["All?", "a1", "a2", "b1", "b2", "c1", "c2"]
    assert (sorted(done[:3]), done[3:]) == ([(n, f"{n}1", f"{n}2") for n in "abc"], ["All?"])


def test_a_filter_of_results_still_finds_what_begins_a_line():
    @tool
    def card():
        """Look a card up."""
        return "Card:\n4111"

    assert (
        graph(gate([card], {"card": "none"})).invoke(GO, THREAD)["messages"][-1].content
        == "Card:\n4111"
    )


def test_a_node_gets_the_tools_own_result_and_the_tool_its_own_path(person):
    @tool
    def neighbours(path: Path):
        """List a file's folder."""
        return sorted(it.name for it in path.parent.iterdir())

    write("docs/a.txt", ""), write("docs/b.txt", "")
    (gated,) = gate([neighbours])
    made = StateGraph(State).add_node(
        "list", lambda _: {"note": gated.invoke({"path": "docs/a.txt"})}
    )
    agent = made.add_edge(START, "list").compile(InMemorySaver())
    person.approve(asked(agent.invoke(GO, THREAD))["id"])
    assert agent.invoke(Command(resume=True), THREAD)["note"] == ["a.txt", "b.txt"]


@pytest.mark.parametrize("decision", ["approve", "deny"])
def test_a_node_meets_its_timeout_again_and_a_denial_as_an_error(person, decision):
    @tool
    async def quote():
        """Take too long."""
        await asyncio.sleep(9)

    async def buy(state):
        try:
            await asyncio.wait_for(slow.ainvoke({}), 0.5)
        except TimeoutError:
            await paying.ainvoke({})

    slow, paying = gate([quote, pay], {"quote": "none"})
    agent = StateGraph(State).add_node(buy).add_edge(START, "buy").compile(InMemorySaver())
    getattr(person, decision)(asked(asyncio.run(agent.ainvoke(GO, THREAD)))["id"])
    with pytest.raises(SegueError, match="denied") if decision == "deny" else nullcontext():
        asyncio.run(agent.ainvoke(Command(resume=True), THREAD))
    assert done == ["pay"] * (decision == "approve")


@pytest.mark.parametrize("effect", ["none", "local"])
def test_a_nodes_cursor_is_not_used_up_and_never_comes_back_as_nothing(person, effect):
    @tool
    def unpaid():
        """List the bills."""
        return {"rows": iter("a")}

    finding, paying = gate([unpaid, pay], {"unpaid": effect})

    def settle(state):
        for _ in finding.invoke({})["rows"]:
            paying.invoke({})

    agent = StateGraph(State).add_node(settle).add_edge(START, "settle").compile(InMemorySaver())
    person.approve(asked(agent.invoke(GO, THREAD))["id"])
    with (
        pytest.raises(SegueError, match="cannot be restored")
        if effect == "local"
        else nullcontext()
    ):
        agent.invoke(Command(resume=True), THREAD)
    assert done == ["pay"] * (effect == "none")


def test_a_tool_that_a_pause_within_it_interrupts_needs_a_new_approval(person):
    (inner,) = gate([pay])

    @tool
    def order():
        """Charge a fee, then pay."""
        done.append("fee")
        inner.invoke({})

    agent = graph(gate([order]))
    person.approve(asked(agent.invoke(GO, THREAD))["id"])
    person.approve(asked(agent.invoke(Command(resume=True), THREAD))["id"])
    anew = asked(agent.invoke(Command(resume=True), THREAD))
    assert ("must begin anew" in anew["reason"], done) == (True, ["fee"])
    person.approve(anew["id"])
    agent.invoke(Command(resume=True), THREAD)
    assert done == ["fee", "fee", "pay"]
