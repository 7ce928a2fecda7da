"""LangChain and LangGraph: `tools=gate(tools)`. A call that waits interrupts the graph."""

import base64
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

from segue import extras

extras.require("langchain")

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, tool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_SCRATCHPAD
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.types import Command

from segue.adapters.gating import Gate
from segue.adapters.graph_questions import is_ours
from segue.adapters.graph_task import INEXACT, Task, pause
from segue.adapters.running import Ending, Outcome, WrappedCall, plain
from segue.adapters.wording import for_the_model, for_the_user
from segue.adapters.wrapping import Wrapped
from segue.contract import Contract, Effect, SegueError
from segue.ledger.database import LedgerError
from segue.runtime.system.asynchronous import in_thread

_SAVED = "saved_for_langgraph"
"""The key of a turn's output that holds a result as the graph's checkpointer would."""


def gate(
    tools: Iterable[BaseTool | Callable[..., Any]],
    effects: Mapping[str, Effect] | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    caller: str | Callable[[RunnableConfig], str] | None = None,
    context: Callable[[RunnableConfig], object] | None = None,
    again: bool = False,
    contracts: bool = True,
) -> list[BaseTool]:
    """Gated copies of `tools`. One that `effects` does not name is external.

    `caller` says whose call it is, and `context` what else its approver should see. With `again`,
    a new call asks anew for what was once denied. Without `contracts`, results stay as they are.
    """
    originals = [given if isinstance(given, BaseTool) else tool(given) for given in tools]
    names = [original.name for original in originals]
    shared_gate = Gate(folder, effects, caller, context, again, contracts, names)
    copies = []
    for original in originals:
        gated = _Gated(original, shared_gate)
        # A copy, not a wrapper: LangGraph reads what to inject from the tool's class and function.
        copies.append(original.model_copy(update={"run": gated.run, "arun": gated.arun}))
    return copies


class Unavailable(LedgerError, GraphBubbleUp):
    """The gate cannot be used. No handler of a tool's errors takes this, so the run can resume."""


class _Gated:
    """The two methods through which every way of invoking a tool passes."""

    def __init__(self, tool: BaseTool, gate: Gate) -> None:
        self.tool, self.gate = tool, gate
        schema = convert_to_openai_function(tool)["parameters"]
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
        self.wrapped = Wrapped(tool.name, tool.description, schema, function)

    def run(self, tool_input: str | dict[str, Any], **options: Any) -> Any:
        invocation = _Invocation(self, tool_input, options)
        if refusing := invocation.refusing():
            return refusing.run(tool_input, **options)
        return invocation.result(invocation.begin(self.tool.run)())

    async def arun(self, tool_input: str | dict[str, Any], **options: Any) -> Any:
        invocation = _Invocation(self, tool_input, options)
        if refusing := invocation.refusing():
            return await refusing.arun(tool_input, **options)
        return invocation.result(await in_thread(invocation.begin(self.tool.arun)))


class _Invocation:
    def __init__(self, gated: _Gated, given: str | dict[str, Any], options: dict[str, Any]) -> None:
        self._tool, self._gate, self._wrapped = gated.tool, gated.gate, gated.wrapped
        self._given, self._options, self._id = given, options, options.get("tool_call_id")
        self._config = ensure_config(options.get("config"))
        self._place = self._config.get("configurable", {})
        self._is_in_graph = CONFIG_KEY_SCRATCHPAD in self._place
        self._is_for_a_node = self._is_in_graph and self._id is None
        self.task = Task.of(self._gate, self._config)

    def refusing(self) -> BaseTool | None:
        """If the arguments are wrong: a copy that only fails on them, as the tool itself would."""
        given = self._given if isinstance(self._given, str) else dict(self._given)
        try:
            self._tool._to_args_and_kwargs(given, self._id)
        except Exception as error:
            return self._tool.model_copy(update={"_to_args_and_kwargs": partial(_raise, error)})
        return None

    def begin(self, run: Callable[..., Any]) -> Callable[[], Outcome]:
        """The function that takes the call, which blocks."""
        with _past_handlers():
            call = self._call(run)
        take = partial(self.task.take, self._gate) if self.task else self._gate.take
        if self.task:
            self.task.expect()
        return _past_handlers()(partial(take, self._wrapped, call))

    def result(self, outcome: Outcome) -> Any:
        contract = outcome.contract
        if outcome.raised:
            raise outcome.raised
        if outcome.waits and self._is_in_graph:  # Outside one, the model is told that it waits.
            raise pause(contract)
        returned = outcome.returned if outcome.ending else self._restored(contract)
        if self._is_for_a_node and contract.result == "success" and returned is None:
            return None
        if outcome.ending == "failed" or self._is_for_the_framework(returned):
            return returned
        if self._is_for_a_node and contract.result in ("blocked", "failed"):
            raise SegueError(contract.reason)  # A text would pass for the tool's result.
        text = str(for_the_user(contract)) if self._tool.return_direct else for_the_model(contract)
        if self._id is None:
            return text
        status = "error" if contract.result in ("blocked", "failed") else "success"
        artifact = getattr(returned, "artifact", None)
        name = self._tool.name
        return ToolMessage(text, tool_call_id=self._id, name=name, status=status, artifact=artifact)

    def _call(self, run: Callable[..., Any]) -> WrappedCall:
        offered, given = self._wrapped.schema.get("properties", {}), self._given
        if isinstance(given, str):
            given = {next(iter(offered), "input"): given}
        # The graph's state and store are neither the model's choice nor JSON.
        hidden = self._tool._filter_injected_args(given).keys() ^ given.keys()
        injected = {name: given[name] for name in hidden if name not in offered}
        args = plain({name: given[name] for name in given if name not in injected})
        thread = str(self._place.get("thread_id", ""))
        # Where no run is resumed, the model makes an approved call anew, under another id.
        has_id = self.task or (self._is_in_graph and not thread)
        return WrappedCall(
            args,
            self._gate.asker_in(self._config, thread, (self._id or "") if has_id else ""),
            self._gate.caller_in(self._config),
            lambda chosen: run(
                self._given if chosen == args else chosen | injected, **self._options
            ),
            _ending,
            lambda returned: plain(
                returned.content if isinstance(returned, ToolMessage) else returned
            ),
            self._kept,
        )

    def _is_for_the_framework(self, returned: Any) -> bool:
        """What a node or a user reads, an update of the graph's state, or such as an image."""
        if (
            self._tool.return_direct or self._is_for_a_node or not self._gate.gives_contracts
        ) and not isinstance(returned, Contract | None):
            return True
        if isinstance(returned, ToolMessage):
            blocks = returned.content if isinstance(returned.content, list) else []
            return any(isinstance(block, dict) and block.get("type") != "text" for block in blocks)
        parts = returned if isinstance(returned, list) else [returned]
        return any(isinstance(part, Command) for part in parts)

    def _kept(self, returned: Any) -> Any:
        """What a contract cannot stand for, if another call's pause has the task run again."""
        has_artifact = getattr(returned, "artifact", None) is not None
        if not (self.task and (has_artifact or self._is_for_the_framework(returned))):
            return None
        serde = self._place[CONFIG_KEY_CHECKPOINTER].serde
        try:
            kind, content = serde.dumps_typed(returned)
        except TypeError:
            return {INEXACT: True}
        saved = {_SAVED: [kind, base64.b64encode(content).decode()]}
        back = serde.loads_typed((kind, content))
        return saved if repr(back) == repr(returned) else saved | {INEXACT: True}

    def _restored(self, contract: Contract) -> Any:
        output = contract.output if self.task and isinstance(contract.output, dict) else {}
        if _SAVED in output:
            kind, content = output[_SAVED]
            serde = self._place[CONFIG_KEY_CHECKPOINTER].serde
            return serde.loads_typed((kind, base64.b64decode(content)))
        if INEXACT in output:
            raise SegueError(
                f"{self._tool.name} ran before the pause, and its result cannot be restored.",
                "Have it return what the checkpointer can save, or call it in an earlier node.",
            )
        return None


@contextmanager
def _past_handlers() -> Iterator[None]:
    try:
        yield
    except SegueError as error:
        raise Unavailable(error.contract.reason, error.contract.instruction) from error


def _raise(error: Exception, *args: object) -> NoReturn:
    raise error


def _ending(outcome: Outcome) -> Ending | None:
    if isinstance(outcome.raised, GraphInterrupt):
        return "interrupted" if any(map(is_ours, outcome.raised.args[0])) else "suspended"
    if isinstance(outcome.raised, GraphBubbleUp):
        return "handed on"
    # The tool handled its own exception, which is no success.
    is_error = isinstance(outcome.returned, ToolMessage) and outcome.returned.status == "error"
    return "failed" if is_error else None
