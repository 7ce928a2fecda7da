"""Takes the calls of another framework's agent as turns, for the adapters.

A framework resumes a run by making its pending call again, perhaps twice and perhaps in another
process. A note ties that call to its run in the ledger, so that once it has run, it gets the
recorded result and no second request.
"""

import os
import weakref
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import msgspec

from segue.adapters.wrapping import IN_HAND, Outcome, Wrapped, WrappedCall, as_tool
from segue.contract import Contract, Effect, SegueError, succeeded
from segue.ledger.records import Call, Item, Turn, digest
from segue.runtime.files.workspace import Overtaken, as_current
from segue.runtime.queue import dispatch
from segue.runtime.queue.claims import polling
from segue.runtime.requests import answered, identified, remember
from segue.runtime.system.asynchronous import in_thread
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import gate
from segue.runtime.turn.decisions import Answer, decision_on
from segue.runtime.turn.prepare import prepare
from segue.runtime.turn.record import OpenTurn
from segue.tools import open_project
from segue.tools.model import telling

_MAY_RUN = succeeded("The call needs nobody's decision.")


class Gate:
    """It opens a project of its own, since only the framework's run can call these tools.

    `known` has the tools' names, if they are known beforehand.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        effects: Mapping[str, Effect] | None,
        caller: str | Callable[[Any], str] | None,
        again: bool,
        known: Collection[str] | None = None,
    ) -> None:
        self._effects, self._caller, self._again = dict(effects or {}), caller, again
        for name, effect in self._effects.items():
            if effect not in get_args(Effect):
                raise ValueError(f'The effect of {name} must be "none", "local" or "external".')
            if known is not None and name not in known:
                raise ValueError(f"`effects` names {name!r}, but the tools are: {list(known)}")
        self._project = open_project(Path(folder))
        self._known: dict[str, tuple[object, Tool]] = {}
        weakref.finalize(self, self._project.close)

    def caller_in(self, context: object) -> str | None:
        return self._caller(context) if callable(self._caller) else self._caller

    async def atake(self, call: WrappedCall) -> Outcome:
        return await in_thread(lambda: self.take(call))

    async def apauses(self, call: WrappedCall) -> bool:
        """Whether the call waits for a person, who is asked if need be. It runs nothing."""
        return (await in_thread(lambda: self.take(call, may_run=False))).waits

    def is_external(self, wrapped: Wrapped) -> bool:
        return self._tool(wrapped).effect == "external"

    def take(self, call: WrappedCall, may_run: bool = True) -> Outcome:
        """Run the call if the gate lets it, or else say why not."""
        token = IN_HAND.set((call, outcome := Outcome()))
        try:
            contract = answered(self._project, lambda: self._proceed(call, may_run))
        finally:
            IN_HAND.reset(token)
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
            ready = next((item.call for item in begun if item.state == "ready"), call)
            if not may_run and self._is_approved(ready, tool):
                return _MAY_RUN
            contract = dispatch.proceed(project, call)
        contract = self._to_its_end(contract) if may_run else contract
        if key and (turn := project.ledger.find(contract.id)):
            remember(project, {key: turn.call.run, request_key(wrapped.id or ""): turn.id})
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
            # If it is running, the same run was resumed elsewhere too: wait for that result.
            if item.state != "running":
                with suppress(Overtaken):
                    return dispatch.take_up(project, item)
        raise Overtaken

    def _standing(self, run: str, name: str) -> tuple[Turn, Item | None]:
        ledger = self._project.ledger
        with ledger.snapshot():
            turns = ledger.latest(ledger.total(run), 0, run)
            last = next(turn for turn in turns if turn.tool.name == name and not turn.call.replay)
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
        """It is hashed only once, since an edit does not change the code that is loaded."""
        what = wrapped.function or (wrapped.description, wrapped.schema)
        known = self._known.get(wrapped.name)
        if known is None or known[0] != what:
            known = self._known[wrapped.name] = what, as_tool(wrapped, self._effects)
            self._project.toolbox.add(known[1])
        return self._project.toolbox.get(known[1].name)


def request_key(call_id: str) -> str:
    """The note that names the latest turn of the call that has this id in its framework."""
    return f"wrapped-request:{call_id}"
