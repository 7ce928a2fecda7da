"""Takes the calls of another framework's agent as turns, for the adapters.

A framework resumes a run by making its pending call again, perhaps twice and perhaps in another
process. A note ties that call to its run in the ledger, so that once it has run, it gets the
recorded result and no second request.
"""

import inspect
import os
import weakref
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

import msgspec

from segue.api import Runtime
from segue.contract import Contract, Effect, SegueError, jsonable
from segue.ledger.records import Call, Item, Turn, digest
from segue.runtime.files.workspace import Overtaken, as_current
from segue.runtime.queue import dispatch
from segue.runtime.queue.claims import polling
from segue.runtime.requests import answered, identified, remember
from segue.runtime.sources.toolbox import RESERVED
from segue.runtime.system.asynchronous import in_thread
from segue.runtime.tool import callables, names
from segue.runtime.tool.definition import Parameter, Tool, tool_of
from segue.runtime.turn import gate
from segue.runtime.turn.decisions import (
    Answer,
    decision_on,
)
from segue.runtime.turn.prepare import prepare
from segue.runtime.turn.record import OpenTurn
from segue.tools import open_project
from segue.tools.model import telling

Json = dict[str, Any]

_PATH_FORMATS = ("path", "file-path", "directory-path")


@dataclass(frozen=True)
class Wrapped:
    """A framework's tool. `function` is the user's own, whose code an approval covers."""

    name: str
    description: str | None
    schema: Json
    function: Callable[..., Any] | None


@dataclass(frozen=True)
class WrappedCall:
    """One call of it. Its functions get the arguments as approved, which may differ from `args`."""

    tool: Wrapped
    args: Json
    id: str | None
    """The same each time that the framework makes this call again, and for no other call."""
    caller: str | None
    validate: Callable[[Json], object]
    """Raises if the tool cannot take these arguments."""
    run: Callable[[Json], Any]
    plain: Callable[[Any], Any]
    """What is recorded of the value that `run` returned."""


@dataclass
class Outcome:
    """`returned` and `raised` are the tool's own, if it ran just now."""

    contract: Contract = field(init=False)
    returned: Any = None
    raised: Exception | None = None

    @property
    def waits(self) -> bool:
        return self.contract.decision in ("approval", "outcome")


_IN_HAND: ContextVar[tuple[WrappedCall, Outcome]] = ContextVar("in_hand")


class Gate:
    """It opens the project for itself, since no worker can run a tool without the framework's run.

    `known` has the tools' names, if they are known beforehand.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        effects: Mapping[str, Effect] | None,
        again: bool,
        known: Collection[str] | None = None,
    ) -> None:
        self._effects, self._again = dict(effects or {}), again
        for name, effect in self._effects.items():
            if effect not in get_args(Effect):
                raise ValueError(f'The effect of {name} must be "none", "local" or "external".')
            if known is not None and name not in known:
                raise ValueError(f"`effects` names {name!r}, but the tools are: {list(known)}")
        self._project = open_project(Path(folder))
        self._known: dict[str, tuple[object, Tool]] = {}
        weakref.finalize(self, self._project.close)

    def take(self, call: WrappedCall) -> Outcome:
        """Run the call if the gate lets it, or else say why not."""
        return self._answer(call, may_run=True)

    async def atake(self, call: WrappedCall) -> Outcome:
        return await in_thread(lambda: self.take(call))

    async def apauses(self, call: WrappedCall) -> bool:
        """Whether the call waits for a person, who is asked if need be. It runs nothing."""
        return (await in_thread(lambda: self._answer(call, may_run=False))).waits

    def is_external(self, wrapped: Wrapped) -> bool:
        return self._tool(wrapped).effect == "external"

    def _answer(self, call: WrappedCall, may_run: bool) -> Outcome:
        token = _IN_HAND.set((call, outcome := Outcome()))
        try:
            contract = answered(self._project, lambda: self._proceed(call, may_run))
        finally:
            _IN_HAND.reset(token)
        outcome.contract = identified(contract, call.tool.name)
        return outcome

    def _proceed(self, wrapped: WrappedCall, may_run: bool) -> Contract:
        project, tool = self._project, self._tool(wrapped.tool)
        call = dispatch.new_call(project, tool.name, wrapped.args, None)
        call = dispatch.made_by(call, wrapped.caller, again=False)
        try:
            wrapped.validate(call.args)
        except Exception as error:  # Nobody should be asked to approve a call that cannot run.
            cause = f"The arguments of {wrapped.tool.name} are wrong: {error}"
            raise SegueError(cause, "Correct them, and call again.", next="retry") from None
        if tool.effect != "external":
            if not may_run:
                return _MAY_RUN
            done = self._to_its_end(dispatch.proceed(project, call))
            turn = project.ledger.find(done.id) if done.result == "failed" else None
            return telling.forgiving(turn) if turn else done
        key = wrapped.id and f"wrapped:{digest(f'{wrapped.id}:{call.origin}'.encode())}"
        run = key and project.ledger.note(key)
        contract = self._resume(run, tool, may_run) if run else None
        if contract is None:
            call = msgspec.structs.replace(call, again=self._again and not run)
            begun = project.ledger.queue.begun_by(call.origin)
            ready = next((each.call for each in begun if each.state == "ready"), call)
            if not may_run and self._is_approved(ready, tool):
                return _MAY_RUN
            contract = dispatch.proceed(project, call)
        contract = self._to_its_end(contract) if may_run else contract
        if key and (turn := project.ledger.find(contract.id)):
            remember(project, {key: turn.call.run, _request_key(wrapped.id or ""): turn.id})
        return contract

    def _resume(self, run: str, tool: Tool, may_run: bool) -> Contract | None:
        """Go on with a call that was made before. None if its request is gone unanswered."""
        project = self._project
        for _ in polling(project):
            last, item = self._standing(run, tool.name)
            if item is None:
                return self._recorded(last)
            if item.state == "ready" and not may_run and self._is_approved(item.call, tool):
                return _MAY_RUN
            if item.state == "waiting" and not dispatch.worth_retaking(project, item):
                return last.contract
            # Otherwise the same run was resumed elsewhere too, and that result is this one's.
            if item.state != "running":
                with suppress(Overtaken):
                    return dispatch.take_up(project, item)
        raise Overtaken

    def _standing(self, run: str, name: str) -> tuple[Turn, Item | None]:
        ledger = self._project.ledger
        with ledger.snapshot():
            turns = ledger.latest(ledger.total(run), 0, run)
            last = next(each for each in turns if each.tool.name == name and not each.call.replay)
            return last, ledger.queue.get(last.id)

    def _recorded(self, last: Turn) -> Contract | None:
        contract = last.contract
        if contract.decision == "outcome":
            decision = decision_on(self._project.ledger, last.id)
            return decision.record.contract if isinstance(decision, Answer) else None
        if not last.approval:
            return None
        told = f"This call already ran at {last.time[:19]}Z, so it was not run again."
        return replace(contract, reason=f"{contract.reason} {told}")

    def _to_its_end(self, contract: Contract) -> Contract:
        """Take the attempts that a `retry` has queued: no worker can."""
        while contract.next == "retry" and self._project.ledger.queue.get(contract.id):
            contract = dispatch.resume(self._project, contract.id)
        return contract

    def _is_approved(self, call: Call, tool: Tool) -> bool:
        turn = OpenTurn(self._project, call)
        with as_current(turn):
            prepare(turn, tool)
        return gate.is_covered(turn)

    def _tool(self, wrapped: Wrapped) -> Tool:
        """It is hashed once, as the code that this process runs stays what it was."""
        what = wrapped.function or (wrapped.description, wrapped.schema)
        known = self._known.get(wrapped.name)
        if known is None or known[0] != what:
            known = self._known[wrapped.name] = what, _tool(wrapped, self._effects)
            self._project.toolbox.add(known[1])
        return self._project.toolbox.get(known[1].name)


_MAY_RUN = Contract(result="success", next="continue", reason="The call needs nobody's decision.")


def request_of(folder: str | os.PathLike[str], call_id: str) -> Contract:
    """The latest contract of the call that has this id in its framework."""
    with Runtime(folder) as runtime:
        ledger = runtime.project.ledger
        if (id := ledger.note(_request_key(call_id))) is None:
            raise LookupError(f"The call {call_id!r} made no request in {Path(folder).resolve()}.")
        return ledger.turn(id).contract


def _request_key(call_id: str) -> str:
    return f"wrapped-request:{call_id}"


def _tool(wrapped: Wrapped, effects: Mapping[str, Effect]) -> Tool:
    """The framework checks the arguments, so only paths and secrets are typed here."""
    name = names.safe(wrapped.name)[:58]
    marked = tool_of(wrapped.function) if wrapped.function else None
    kinds = {key: _path_kind(it) for key, it in wrapped.schema.get("properties", {}).items()}
    parameters = {key: Parameter(kind | None, None) for key, kind in kinds.items() if kind}
    parameters |= {
        key: it for key, it in (marked.parameters if marked else {}).items() if it.secret
    }
    stated = effects.get(wrapped.name), marked and marked.declared
    declared = [each for each in get_args(Effect) if each in stated]
    told = msgspec.json.encode([wrapped.description, wrapped.schema], order="sorted")
    return Tool(
        name=f"agent_{name}" if name in RESERVED else name,
        description=wrapped.description or "",
        function=_run,
        parameters=parameters,
        takes_any=True,
        declared=declared[-1] if declared else None,
        sha256=callables.code_hash(wrapped.function) if wrapped.function else digest(told),
        timeout=marked.timeout if marked else None,
        idempotent=bool(marked and marked.idempotent),
    )


def _path_kind(schema: Any) -> Any:
    """`Path` or a list of them, if that is what the schema describes; else None."""
    if not isinstance(schema, dict):
        return None
    kinds = [each for each in schema.get("anyOf", []) if each != {"type": "null"}]
    if len(kinds) == 1:
        return _path_kind(kinds[0])
    if schema.get("format") in _PATH_FORMATS:
        return Path
    return list[Path] if _path_kind(schema.get("items")) is Path else None


def _run(**args: Any) -> Any:
    call, outcome = _IN_HAND.get()
    outcome.returned = outcome.raised = None

    async def finish(running: Awaitable[Any]) -> Any:
        try:
            outcome.returned = await running
        except Exception as error:
            outcome.raised = error
            raise
        return _as_result(call.plain(outcome.returned))

    try:
        returned = call.run(jsonable(args))
    except Exception as error:
        outcome.raised = error
        raise
    if inspect.isawaitable(returned):
        return finish(returned)
    outcome.returned = returned
    return _as_result(call.plain(returned))


def _as_result(value: Any) -> Any:
    """A page of some API may have the keys `result` and `next` too, and is no contract."""
    return (
        {"value": value}
        if isinstance(value, dict) and {"result", "next"} <= value.keys()
        else value
    )
