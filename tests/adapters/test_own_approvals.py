"""What Pydantic AI or the Agents SDK would hold for a person is a request. Their errors stay."""

import asyncio
from typing import Annotated
from uuid import UUID, uuid4

import pytest
from agents import (
    Agent,
    RunConfig,
    Runner,
    RunState,
    ToolGuardrailFunctionOutput,
    function_tool,
    set_tracing_disabled,
    tool_output_guardrail,
)
from agents.testing import ScriptedModel, assistant_message, function_call
from agents.tracing import get_trace_provider
from pydantic import BaseModel, Field
from pydantic_ai import Agent as PydanticAgent
from pydantic_ai import ApprovalRequired, DeferredToolRequests, RunContext, Tool, ToolOutput
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.models.test import TestModel

from segue import Runtime
from segue.adapters import openai_agents, pydantic_ai
from segue.adapters.openai_agents import request, resumed
from segue.contract import SegueError

done = []


@pytest.fixture(autouse=True)
def person(project):
    done.clear()
    set_tracing_disabled(True)
    with Runtime() as runtime:
        yield runtime


def refund(context: RunContext):
    done.append(context.tool_call_approved)


def large(context: RunContext):
    if not context.tool_call_approved:
        raise ApprovalRequired({"why": "large"})


def pydantic_agent(tool, effect, times=1):
    def model(messages, info):
        is_over = len(messages) > 2 * times
        return ModelResponse([TextPart("Done.") if is_over else ToolCallPart("refund", {}, "1")])

    gate = pydantic_ai.gate({"refund": effect})
    outputs = [str, DeferredToolRequests]
    return PydanticAgent(
        FunctionModel(model), tools=[tool], capabilities=[gate], output_type=outputs
    )


def resume(agent, paused):
    results = paused.output.build_results(approve_all=True)
    return asyncio.run(
        agent.run(message_history=paused.all_messages(), deferred_tool_results=results)
    )


@pytest.mark.parametrize("how", [{"requires_approval": True}, {"args_validator": large}])
def test_approve_all_approves_nothing(person, how):
    agent = pydantic_agent(Tool(refund, **how), "local")
    paused = resume(agent, resume(agent, asyncio.run(agent.run("Go."))))
    assert done == []
    person.approve(paused.output.metadata["1"]["id"])
    assert (resume(agent, paused).output, resume(agent, paused).output, done) == (
        "Done.",
        "Done.",
        [True],
    )


def test_a_tools_own_metadata_stays_beside_the_request():
    paused = asyncio.run(pydantic_agent(Tool(large, name="refund"), "none").run("Go."))
    assert (paused.output.metadata["1"]["why"], paused.output.metadata["1"]["next"]) == (
        "large",
        "review",
    )


def test_a_later_call_with_the_same_id_is_another(person):
    agent = pydantic_agent(refund, "external", times=2)
    paused = asyncio.run(agent.run("Go."))
    for _ in range(2):
        person.approve(paused.output.metadata["1"]["id"])
        paused = resume(agent, paused)
    assert (paused.output, len(done)) == ("Done.", 2)


def test_its_time_limit_leaves_an_unknown_outcome(person):
    async def slow():
        await asyncio.sleep(9)

    agent = pydantic_agent(Tool(slow, name="refund", timeout=0.1), "external")
    paused = asyncio.run(agent.run("Go."))
    person.approve(paused.output.metadata["1"]["id"])
    assert "Timed out" in str(resume(agent, paused).all_messages())
    assert person.queue().data["decisions"] == {"outcome": 1}


def test_a_default_that_is_new_each_time_asks_once(person):
    def refund(key: Annotated[UUID, Field(default_factory=uuid4)]):
        done.append(key)

    paused = asyncio.run((agent := pydantic_agent(refund, "external")).run("Go."))
    person.approve(paused.output.metadata["1"]["id"])
    assert (resume(agent, paused).output, len(done)) == ("Done.", 1)


def test_a_field_that_its_model_excludes_is_shown(person):
    class Wire(BaseModel):
        to: str = Field(exclude=True)
        key: UUID = Field(default_factory=uuid4)

    def wire(order: Wire):
        done.append(order.to)

    outputs = [str, DeferredToolRequests]
    agent = PydanticAgent(
        TestModel(), tools=[wire], capabilities=[pydantic_ai.gate()], output_type=outputs
    )
    (asked,) = (paused := asyncio.run(agent.run("Go."))).output.metadata.values()
    person.approve(asked["id"])
    resume(agent, paused)
    assert (asked["data"]["args"], done) == ({"order": {"to": "a"}}, ["a"])


def test_a_tool_whose_own_agent_waits_is_no_success():
    async def delegate():
        await pydantic_agent(refund, "external").run("Go.")

    ended = asyncio.run(pydantic_agent(Tool(delegate, name="refund"), "none").run("Go."))
    assert '"result":"partial"' in ended.all_messages()[2].parts[0].content


@pytest.mark.parametrize("masks", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_hook_reads_the_tools_own_result_and_its_change_stands(masks, order):
    class Masking(AbstractCapability):
        async def after_tool_execute(self, ctx, *, result, **_):
            result["card"] = "****" if masks else result["card"]
            return result

    def card():
        return {"card": "4111"}

    both = [Masking(), pydantic_ai.gate({"card": "none"})][::order]
    told = asyncio.run(
        PydanticAgent(TestModel(), tools=[card], capabilities=both).run("Go.")
    ).output
    assert ("4111" in told, "success" in told) == (not masks, not masks)


def test_an_output_function_cannot_be_declared_external():
    output, gate = ToolOutput(wipe, name="wipe"), pydantic_ai.gate({"wipe": "external"})
    with pytest.raises(SegueError, match="output function"):
        asyncio.run(PydanticAgent(TestModel(), output_type=output, capabilities=[gate]).run("Go."))
    assert done == []


def test_an_infinite_number_stays_one():
    def cap(amount: float | None):
        done.append(amount)

    def model(messages, info):
        return ModelResponse([TextPart(".") if done else ToolCallPart("cap", {"amount": "inf"})])

    gate = pydantic_ai.gate({"cap": "none"})
    asyncio.run(PydanticAgent(FunctionModel(model), tools=[cap], capabilities=[gate]).run("Go."))
    assert done == [float("inf")]


def agent_with_an_output():
    def model(messages, info):
        output = ToolCallPart(info.output_tools[0].name, {"response": len(messages)})
        return ModelResponse(
            [output] if messages[1:] else [ToolCallPart("refund", {}, "1"), output]
        )

    async def stream(messages, info):
        for n, part in enumerate(model(messages, info).parts):
            yield {n: DeltaToolCall(part.tool_name, part.args_as_json_str(), tool_call_id=str(n))}

    return PydanticAgent(
        FunctionModel(model, stream_function=stream),
        tools=[refund],
        capabilities=[pydantic_ai.gate()],
        output_type=[int, DeferredToolRequests],
    )


@pytest.mark.parametrize(("decision", "output"), [("approve", 1), ("deny", 3)])
def test_an_output_beside_a_call_waits_for_it(person, decision, output):
    paused = asyncio.run((agent := agent_with_an_output()).run("Go."))
    getattr(person, decision)(paused.output.metadata["1"]["id"])
    assert (resume(agent, paused).output, len(done)) == (output, decision == "approve")


def test_a_stream_that_ends_past_a_waiting_call_says_so():
    async def streamed():
        async with agent_with_an_output().run_stream("Go.") as result:
            await result.get_output()

    with pytest.raises(SegueError, match="while the call 0 waited"):
        asyncio.run(streamed())


def sdk_agent(tool, effect, arguments="{}", **options):
    script = [[function_call(tool.name, arguments, call_id="1")], [assistant_message("Done.")]]
    tools = openai_agents.gate([tool], {tool.name: effect})
    return Agent(name="a", model=ScriptedModel(script), tools=tools, **options)


def wipe(force: bool = False):
    done.append(force)
    return {"wiped": 3}


def run(agent, given="Go.", **options):
    async def finish():
        is_settled = options.pop("resumes", False)
        return await Runner.run(agent, await resumed(given) if is_settled else given, **options)

    return asyncio.run(finish())


@pytest.mark.parametrize("always", [False, True])
def test_the_sdks_approval_does_not_answer_its_own_rule(person, always):
    tool = function_tool(wipe, needs_approval=lambda context, args, id: args["force"] is True)
    agent = sdk_agent(tool, "local", '{"force": "true"}')
    paused = run(agent)
    assert "holds it" in request(paused.interruptions[0]).reason
    person.deny(request(paused.interruptions[0]).id)
    (state := paused.to_state()).approve(paused.interruptions[0], always_approve=always)
    assert (run(agent, state).final_output, done) == ("Done.", [])


def test_a_standing_approval_of_the_sdks_does_not_skip_the_rule(person):
    script = [[function_call("wipe", {}, call_id=id)] for id in "12"] + [
        [assistant_message("Done.")]
    ]
    tools = openai_agents.gate([function_tool(wipe, needs_approval=True)], {"wipe": "local"})
    paused = run(agent := Agent(name="a", model=ScriptedModel(script), tools=tools))
    (state := paused.to_state()).approve(paused.interruptions[0], always_approve=True)
    assert (run(agent, state).final_output, done) == ("Done.", [])


def test_the_programs_own_rejection_stands(person):
    paused = run(agent := sdk_agent(function_tool(wipe), "external"))
    person.approve(request(paused.interruptions[0]).id)
    (state := paused.to_state()).reject(paused.interruptions[0])
    assert (run(agent, state, resumes=True).final_output, done) == ("Done.", [])


def test_runs_with_the_same_call_id_have_their_own_requests():
    agents = [sdk_agent(function_tool(wipe), "external") for _ in range(2)]
    first, second = map(run, agents)
    ids = [request(paused.interruptions[0]).id for paused in (first, second)]
    assert len(set(ids)) == 2
    state = asyncio.run(RunState.from_string(agents[0], first.to_state().to_string()))
    with pytest.raises(SegueError, match="Several runs"):
        request(state.get_interruptions()[0])
    assert request(run(agents[0], state, resumes=True).interruptions[0]).id == ids[0]


@pytest.mark.parametrize("arguments", ["{", "[]"])
def test_arguments_that_are_no_json_go_back_to_the_model(arguments):
    paused = run(agent := sdk_agent(function_tool(wipe), "external", arguments))
    assert request(paused.interruptions[0]).result == "failed"
    assert (run(agent, paused.to_state(), resumes=True).final_output, done) == ("Done.", [])


def test_a_guardrail_reads_the_tools_own_result():
    @tool_output_guardrail
    def few(data):
        done.append(data.output["wiped"])
        return ToolGuardrailFunctionOutput.allow()

    run(sdk_agent(function_tool(wipe, tool_output_guardrails=[few]), "local"))
    assert done == [False, 3]


def test_a_direct_result_is_the_same_when_resumed_twice(person):
    agent = sdk_agent(function_tool(wipe), "external", tool_use_behavior="stop_on_first_tool")
    paused = run(agent)
    person.approve(request(paused.interruptions[0]).id)
    ends = [run(agent, paused.to_state(), resumes=True).final_output for _ in range(2)]
    assert (ends, done) == ([str({"wiped": 3})] * 2, [False])


def test_a_failed_tools_span_is_an_error(monkeypatch):
    class Errors:
        def on_span_end(self, span):
            done.extend([span.span_data.type] if span.error else [])

        def __getattr__(self, name):
            return lambda *args: None

    def fail():
        raise KeyError

    monkeypatch.setattr(get_trace_provider(), "_multi_processor", Errors())
    set_tracing_disabled(False)
    run(sdk_agent(function_tool(fail), "none"), run_config=RunConfig())
    set_tracing_disabled(True)
    assert done == ["function"]
