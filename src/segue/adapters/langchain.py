"""LangChain and LangGraph: `tools=gate(tools)`. A call that waits is an `interrupt`."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from segue import extras

extras.require("langchain")

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, tool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from segue.adapters.gating import Gate
from segue.adapters.wording import for_the_model, for_the_program
from segue.adapters.wrapping import Outcome, Wrapped, WrappedCall, plain
from segue.contract import Effect, SegueError


def gate(
    tools: Iterable[BaseTool | Callable[..., Any]],
    effects: Mapping[str, Effect] | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    caller: str | Callable[[RunnableConfig], str] | None = None,
    again: bool = False,
) -> list[BaseTool]:
    """Gated copies of `tools`. One that `effects` does not name is external.

    `caller` says whose call it is. With `again`, a new call asks anew for what was once denied.
    """
    originals = [given if isinstance(given, BaseTool) else tool(given) for given in tools]
    shared_gate = Gate(folder, effects, caller, again, [original.name for original in originals])
    copies = []
    for original in originals:
        gated = _Gated(original, shared_gate)
        # A copy, not a wrapper: LangGraph reads what to inject from the tool's class and function.
        copies.append(original.model_copy(update={"run": gated.run, "arun": gated.arun}))
    return copies


class _Gated:
    """The two methods through which every way of invoking a tool passes."""

    def __init__(self, tool: BaseTool, gate: Gate) -> None:
        self.tool, self.gate = tool, gate
        schema = convert_to_openai_function(tool)["parameters"]
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
        self.wrapped = Wrapped(tool.name, tool.description, schema, function)

    def run(self, tool_input: str | dict[str, Any], **options: Any) -> Any:
        call = self._call(self.tool.run, tool_input, options)
        while _pauses(outcome := self.gate.take(call), options):
            interrupt(for_the_program(outcome.contract))
        return self._message(outcome, options)

    async def arun(self, tool_input: str | dict[str, Any], **options: Any) -> Any:
        call = self._call(self.tool.arun, tool_input, options)
        while _pauses(outcome := await self.gate.atake(call), options):
            interrupt(for_the_program(outcome.contract))
        return self._message(outcome, options)

    def _call(
        self, run: Callable[..., Any], given: str | dict[str, Any], options: dict[str, Any]
    ) -> WrappedCall:
        offered = self.wrapped.schema.get("properties", {})
        if isinstance(given, str):
            given = {next(iter(offered), "input"): given}
        # The graph's state and store are neither the model's choice nor JSON.
        hidden = self.tool._filter_injected_args(given).keys() ^ given.keys()
        injected = {name: given[name] for name in hidden if name not in offered}
        args = plain({name: given[name] for name in given if name not in injected})
        config, id = ensure_config(options.get("config")), options.get("tool_call_id")
        place = config.get("configurable", {})
        return WrappedCall(
            self.wrapped,
            args,
            # Some models number their calls from 1 in each reply, so the step is part of it.
            id and f"{id} {place.get('thread_id')} {_step(config)}",
            self.gate.caller_in(config),
            partial(_validate, self.tool),
            lambda chosen: run(chosen | injected, **options),
            _recorded,
        )

    def _message(self, outcome: Outcome, options: dict[str, Any]) -> Any:
        if isinstance(outcome.raised, GraphBubbleUp):
            raise outcome.raised
        returned, id = outcome.returned, options.get("tool_call_id")
        if _is_for_the_framework(outcome):
            return returned
        text = for_the_model(outcome.contract)
        if id is None:
            return text
        status = "error" if outcome.contract.result in ("blocked", "failed") else "success"
        artifact = getattr(returned, "artifact", None)
        name = self.tool.name
        return ToolMessage(text, tool_call_id=id, name=name, status=status, artifact=artifact)


def _step(config: RunnableConfig) -> object:
    """Where in its graph the call is made. It is the same whenever that checkpoint is resumed."""
    return config.get("metadata", {}).get("langgraph_checkpoint_ns")


def _pauses(outcome: Outcome, options: dict[str, Any]) -> bool:
    """Outside a graph there is no run to pause, so the model is told that the call waits."""
    return outcome.waits and _step(ensure_config(options.get("config"))) is not None


def _validate(tool: BaseTool, args: dict[str, Any]) -> None:
    schema = tool.tool_call_schema
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        schema.model_validate(args)


def _recorded(returned: Any) -> Any:
    if not isinstance(returned, ToolMessage):
        return plain(returned)
    if returned.status == "error":  # The tool handled its own exception, which is no success.
        raise SegueError(f"{returned.name} failed: {returned.text}")
    return plain(returned.content)


def _is_for_the_framework(outcome: Outcome) -> bool:
    """An update of the graph's state, or content such as an image, which a contract would lose."""
    if isinstance(returned := outcome.returned, ToolMessage):
        blocks = returned.content if isinstance(returned.content, list) else []
        return any(isinstance(block, dict) and block.get("type") != "text" for block in blocks)
    return any(isinstance(part, Command) for part in outcome.parts)
