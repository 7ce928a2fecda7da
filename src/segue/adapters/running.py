"""Runs one call of a framework's tool inside a turn, and words how it ended.

What a tool raises goes back to its framework, which decides who may read the message. So the record
has only the exception's type and where it was raised.
"""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Literal

from pydantic_core import from_json, to_json

from segue.contract import Contract, SegueError, jsonable
from segue.ledger.records import Asker
from segue.runtime.files.workspace import current
from segue.runtime.system.timeouts import TimedOut
from segue.runtime.tool import outcomes
from segue.runtime.tool.definition import Source, Tool

Json = dict[str, Any]
Ending = Literal["finished", "failed", "timed out", "suspended", "interrupted", "handed on"]
"""A `suspended` tool asked a question, and runs again with the answer, as it would without Segue.
One that was `interrupted` by the pause of a call within it would not, so that needs a new approval.
After `handed on`, its framework does the rest."""

BEGINS_ANEW = "begins_anew"

_NOT_THE_TOOLS = TimedOut, asyncio.CancelledError, KeyboardInterrupt, SegueError
"""The runtime words these itself."""


def plain(value: Any) -> Any:
    """A framework's value as the ledger can hold it."""
    if isinstance(value, Contract):
        return value
    text = to_json(
        _unread(value), serialize_unknown=True, bytes_mode="base64", inf_nan_mode="strings"
    )
    return from_json(text)


def _unread(value: Any) -> Any:
    """With a name in place of each iterator, such as a cursor: to record it would use it up."""
    if isinstance(value, Iterator):
        return f"<{type(value).__name__}>"
    if is_dataclass(value) and not isinstance(value, type):
        value = {member.name: getattr(value, member.name) for member in fields(value)}
    if isinstance(value, dict):
        return {key: _unread(inner) for key, inner in value.items()}
    return [*map(_unread, value)] if isinstance(value, list | tuple) else value


@dataclass
class Outcome:
    """`returned` and `raised` are the tool's own, and it has an `ending`, if it ran just now."""

    contract: Contract = field(init=False)
    returned: Any = None
    raised: BaseException | None = None
    ending: Ending | None = None
    requests: list[str] = field(default_factory=list)
    """Those that were made within the call, by an agent that the tool ran."""

    @property
    def waits(self) -> bool:
        return self.contract.decision in ("approval", "outcome") and self.raised is None

    @property
    def parts(self) -> list[Any]:
        return self.returned if isinstance(self.returned, list) else [self.returned]


@dataclass(frozen=True)
class WrappedCall:
    """One call. Its functions get the arguments as approved, which may differ from `args`."""

    args: Json
    asker: Asker
    """The same each time that the framework makes this call again, and for no other call."""
    caller: str | None
    run: Callable[[Json], Any]
    ending: Callable[[Outcome], Ending | None] = lambda outcome: None
    """How it ended, unless that is plain from whether it raised."""
    recorded: Callable[[Any], Any] = plain
    """What is recorded of the value that `run` returned."""
    kept: Callable[[Any], Any] = lambda returned: None
    """The turn's output, if the framework will need more than that to repeat the result."""
    is_held: bool = False
    """Whether the framework itself would have a person approve it."""
    is_new: bool = False
    """Whether it is known not to be an earlier call that had the same id."""


IN_HAND: ContextVar[tuple[WrappedCall, Outcome]] = ContextVar("in_hand")
"""The call that the runtime is taking, since a tool's function gets only its arguments."""


def grounds(args: Json) -> str:
    return "its framework holds it for a person" if IN_HAND.get()[0].is_held else ""


def is_approved() -> bool:
    """For `WrappedCall.run`: whether a person has approved this execution."""
    return bool(current().approval)


def run(**args: Any) -> Any:
    call, outcome = IN_HAND.get()
    outcome.returned = outcome.raised = outcome.ending = None

    def end(returned: Any = None, raised: BaseException | None = None) -> Any:
        outcome.returned, outcome.raised = returned, raised
        outcome.ending = call.ending(outcome) or ("finished" if raised is None else "failed")
        return _as_result(call.recorded(returned)) if outcome.ending == "finished" else None

    async def finish(running: Awaitable[Any]) -> Any:
        try:
            returned = await running
        except _NOT_THE_TOOLS:
            raise
        except BaseException as error:
            return end(raised=error)
        return end(returned)

    try:
        returned = call.run(jsonable(args))
    except _NOT_THE_TOOLS:
        raise
    except BaseException as error:
        return end(raised=error)
    return finish(returned) if inspect.isawaitable(returned) else end(returned)


def _as_result(value: Any) -> Any:
    """A page of some API may have the keys `result` and `next` too, and is no contract."""
    if isinstance(value, dict) and {"result", "next"} <= value.keys():
        return {"value": value}
    return value


class _Runner(Source):
    def list(self) -> Sequence[Tool]:
        return []

    def call(self, tool: Tool, args: Json) -> Contract:
        contract = outcomes.run(tool, args, tool.timeout)
        call, outcome = IN_HAND.get()
        match outcome.ending:
            case "failed":
                return _failure(tool, outcome.raised)
            case "timed out":
                return outcomes.died(tool, f"{tool.name} overran its framework's time limit.")
            case "suspended":
                current().suspend()
                return _unfinished(f"{tool.name} paused to ask a question of its own.")
            case "interrupted":
                reason = f"{tool.name} paused for a call within it, and must begin anew."
                return replace(_unfinished(reason), data={BEGINS_ANEW: True})
            case "handed on":
                return _unfinished(f"{tool.name} handed the call on to its framework.")
        if open_ones := [*filter(current().ledger.queue.get, dict.fromkeys(outcome.requests))]:
            waits = f"A call that it made waits as turn {open_ones[0]}, and has not run."
            contract = replace(contract, result="partial", reason=f"{contract.reason} {waits}")
        kept = call.kept(outcome.returned) if outcome.ending else None
        return contract if kept is None else replace(contract, output=kept)


RUNNER = _Runner()


def _failure(tool: Tool, error: BaseException | None) -> Contract:
    if error is None:
        return outcomes.failed(tool, f"{tool.name} reported an error.")
    kind = type(error)
    frames = traceback.extract_tb(error.__traceback__)
    output = {
        "raised": [kind.__module__, kind.__qualname__],
        "traceback": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
    }
    contract = outcomes.failed(tool, f"{tool.name} raised {kind.__name__}.")
    return replace(contract, data={"error": kind.__name__}, output=output)


def _unfinished(reason: str) -> Contract:
    doubt = "what it did until then, and how the call ends"
    return Contract(result="partial", next="stop", reason=reason, unverified=[doubt])
