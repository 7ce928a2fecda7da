"""The asynchronous methods: where a tool runs, and what a cancellation leaves."""

import asyncio
import inspect
import threading
from contextvars import ContextVar

import pytest

from segue import Runtime, tool
from segue.api import COMMANDS
from tests.support import write

WHO = ContextVar("who")


def run(scenario):
    return asyncio.run(asyncio.wait_for(scenario, 60))


async def cancel(task, started):
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


@pytest.mark.parametrize("name", [*COMMANDS, "resume", "decision", "close"])
def test_every_method_has_an_asynchronous_twin(name):
    twin = getattr(Runtime, f"a{name}")
    assert inspect.iscoroutinefunction(twin)
    assert inspect.signature(twin) == inspect.signature(getattr(Runtime, name))


def test_async_tools_run_together_on_the_callers_loop_and_in_its_context(project, store):
    async def scenario():
        loop, together = asyncio.get_running_loop(), asyncio.Barrier(40)

        @tool(effect="none")
        async def meet(n: int):
            await together.wait()
            return [asyncio.get_running_loop() is loop, WHO.get(), n]

        WHO.set("ana")
        async with Runtime(tools=[meet]) as runtime:
            done = await asyncio.gather(*(runtime.acall("meet", {"n": n}) for n in range(40)))
            assert [each.data["value"] for each in done] == [[True, "ana", n] for n in range(40)]
            assert (await runtime.averify()).result == "success"

    run(scenario())


@pytest.mark.parametrize("steps", ['["slow", "slow"]', '[["slow", "slow"]]'])
def test_a_plain_tool_leaves_the_loop_free_and_is_recorded_though_cancelled(project, steps):
    async def scenario():
        loop, started, release = asyncio.get_running_loop(), asyncio.Event(), threading.Event()

        @tool(effect="local")
        def slow():
            loop.call_soon_threadsafe(started.set)
            return release.wait(30)

        write("segue.toml", f"flows.twice = {steps}")
        async with Runtime(tools=[slow]) as runtime:
            task = asyncio.create_task(runtime.arun("twice"))
            await started.wait()
            task.cancel()
            await asyncio.sleep(0)
            release.set()
            with pytest.raises(asyncio.CancelledError):
                await task
            (turn,) = [each for each in runtime.log().data["turns"] if each["tool"] == "slow"]
            assert (turn["result"], runtime.queue().data["ready"]) == ("success", 1)
            assert (await runtime.arun("twice")).data == {"value": True}

    run(scenario())


@pytest.mark.parametrize("effect", ["none", "external"])
def test_a_cancelled_async_tool_is_recorded_and_an_effect_goes_to_review(project, effect):
    async def scenario():
        started, cleaned = asyncio.Event(), []

        @tool(effect=effect)
        async def pay():
            try:
                started.set()
                await asyncio.Event().wait()
            finally:
                cleaned.append(True)

        async with Runtime(tools=[pay]) as runtime:
            if effect == "external":
                await runtime.aapprove((await runtime.acall("pay")).id)
            await cancel(asyncio.create_task(runtime.acall("pay")), started)
            last = runtime.log().data["turns"][0]
            assert (last["result"], "was cancelled" in last["reason"]) == ("failed", True)
            assert runtime.queue().data["decisions"] == ({} if effect == "none" else {"outcome": 1})
            if effect == "external":
                assert (await runtime.acall("pay")).decision == "outcome"
            assert cleaned == [True]

    run(scenario())


def test_a_tool_that_finishes_despite_a_cancellation_is_a_success(project):
    async def scenario():
        started = asyncio.Event()

        @tool(effect="local")
        async def stubborn():
            started.set()
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                return "finished"

        async with Runtime(tools=[stubborn]) as runtime:
            await cancel(asyncio.create_task(runtime.acall("stubborn")), started)
            assert runtime.log().data["turns"][0]["result"] == "success"

    run(scenario())


def test_a_time_limit_cancels_the_tool_and_an_exit_spares_the_loop(project):
    async def scenario():
        stopped = asyncio.Event()

        @tool(effect="none", timeout=0.2)
        async def hang():
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

        @tool(effect="none")
        async def leave():
            raise SystemExit(3)

        async with Runtime(tools=[hang, leave]) as runtime:
            assert "timed out" in (await runtime.acall("hang")).reason
            await stopped.wait()
            assert "SystemExit" in (await runtime.acall("leave")).reason

    run(scenario())


def test_an_async_tool_can_make_requests_of_either_kind(project):
    @tool(effect="none")
    async def inner():
        return 1

    @tool(effect="none")
    async def outer():
        return runtime.call("inner").data["value"] + (await runtime.acall("inner")).data["value"]

    with Runtime(tools=[inner, outer]) as runtime:
        assert run(runtime.acall("outer")).data == {"value": 2}


def test_cancelling_a_worker_stops_it_and_no_later_one(project):
    async def scenario():
        loop, took = asyncio.get_running_loop(), asyncio.Event()
        async with Runtime(tools=[tool(effect="none", name="idle")(lambda: None)]) as runtime:
            await runtime.acall("idle", enqueue=True)
            working = runtime.awork(on_turn=lambda turn: loop.call_soon_threadsafe(took.set))
            await cancel(asyncio.create_task(working), took)
            await runtime.acall("idle", enqueue=True)
            assert (await runtime.awork(drain=True)).data["turns"] == 1

    run(scenario())


def test_a_program_awaits_the_decision(project, store):
    from pathlib import Path

    @tool(effect="external")
    def send(path: Path, to: str):
        return to

    async def decided(to, act):
        asked = await runtime.acall("send", {"path": "a.md", "to": to})
        assert (await runtime.adecision(asked.id, timeout=0)).id == asked.id
        waiting = asyncio.create_task(runtime.adecision(asked.id, timeout=50))
        await asyncio.to_thread(act, asked.id)
        return await waiting

    async def scenario():
        approved = await decided("ana", person.approve)
        assert (approved.tool, approved.next) == ("approve", "continue")
        assert (await runtime.aresume(approved.data["turn"])).summary == "ana"
        denied = await decided("rui", lambda id: person.deny(id, by="eva", reason="too soon"))
        assert (denied.result, denied.next) == ("blocked", "stop")
        assert "eva" in denied.reason and "too soon" in denied.reason
        assert "stale" in (await decided("bia", lambda id: write("a.md", "new"))).reason
        assert "never waited" in (await runtime.adecision(approved.id)).reason
        asked = await runtime.acall("send", {"path": "a.md", "to": "leo"})
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(runtime.adecision(asked.id), 0.05)

    write("a.md", "old")
    with Runtime(tools=[send]) as runtime, Runtime() as person:
        run(scenario())
