"""Takes the calls of another framework's agent as turns, for the adapters.

A framework resumes a run by making its pending call again, perhaps twice and perhaps in another
process. A note ties that call to its run in the ledger, so that once it has run, it gets the
recorded result and no second request.
"""

import os
import threading
import weakref
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import msgspec

from segue.adapters.running import BEGINS_ANEW, IN_HAND, Outcome, WrappedCall, plain
from segue.adapters.wrapping import Wrapped, as_tool
from segue.contract import Contract, Effect, SegueError, succeeded
from segue.ledger.records import Asker, Call, Item, Turn
from segue.runtime.files.workspace import Overtaken, as_current
from segue.runtime.queue import dispatch, notices
from segue.runtime.queue.claims import polling
from segue.runtime.requests import begin, identified, remember
from segue.runtime.system.asynchronous import in_thread
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import gate, precedents
from segue.runtime.turn.decisions import Answer, Denial, decision_on
from segue.runtime.turn.prepare import prepare
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import quoted
from segue.tools import open_project
from segue.tools.model import telling

LONGEST_CONTEXT = 10_000
_MAY_RUN = succeeded("The call needs nobody's decision.")
_hashing = threading.Lock()
"""Python 3.11 can fail when two threads parse code at once."""


class Gate:
    """It opens a project of its own, since only the framework's run can call these tools.

    `known` has the tools' names, if they are known beforehand. Its methods raise `SegueError` if
    the project cannot be used: told to the model, that would end the run with the call unmade.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        effects: Mapping[str, Effect] | None,
        caller: str | Callable[[Any], str] | None,
        context: Callable[[Any], object] | None,
        again: bool,
        contracts: bool,
        known: Collection[str] | None = None,
    ) -> None:
        self._effects, self._again = dict(effects or {}), again
        self._caller, self._context, self.gives_contracts = caller, context, contracts
        for name, effect in self._effects.items():
            if effect not in get_args(Effect):
                raise ValueError(f'The effect of {name} must be "none", "local" or "external".')
            if known is not None and name not in known:
                raise ValueError(f"`effects` names {name!r}, but the tools are: {list(known)}")
        self.project = open_project(Path(folder))
        self._known: dict[str, tuple[object, Tool]] = {}
        weakref.finalize(self, self.project.close)

    def caller_in(self, run: object) -> str | None:
        caller = self._caller(run) if callable(self._caller) else self._caller
        return None if caller is None else str(caller)

    def asker_in(self, run: object, conversation: str, call: str) -> Asker:
        context = plain(self._context(run)) if self._context else None
        if len(quoted(context)) > LONGEST_CONTEXT:
            raise SegueError(
                f"The `context` of a call is over {LONGEST_CONTEXT:,} characters.",
                "Give only what its approver needs to read.",
            )
        return Asker(conversation, call, context)

    async def atake(self, tool: Wrapped, call: WrappedCall, may_run: bool = True) -> Outcome:
        return await in_thread(lambda: self.take(tool, call, may_run))

    def take(self, tool: Wrapped, call: WrappedCall, may_run: bool = True) -> Outcome:
        """Run the call if the gate lets it, or else say why not. A person is asked if need be."""
        begin(self.project)
        outcome = Outcome()
        outcome.contract = identified(
            self._proceed(self._tool(tool), call, outcome, may_run), tool.name
        )
        if outcome.waits and (outer := IN_HAND.get(None)):
            outer[1].requests.append(outcome.contract.id)
        notices.send(self.project, retry=True)
        return outcome

    def effect_of(self, tool: Wrapped) -> Effect:
        return self._tool(tool).effect

    def refuse_ungated(self, names: Collection[str]) -> None:
        """For functions that the framework calls past the gate."""
        if external := [name for name in names if self._effects.get(name) == "external"]:
            raise SegueError(
                f"{external[0]} is an output function, for which a run cannot pause.",
                "Give it to the agent as a tool.",
            )

    def recorded(self, id: str) -> Contract | None:
        """A turn's contract as the model got it, with its output unless that is pruned."""
        if (turn := self.project.ledger.find(id)) is None:
            return None
        is_kept = self.project.ledger.find_content(turn.artifact or "") is not None
        output = self.project.ledger.output_of(turn) if is_kept else None
        return replace(telling.forgiving(turn), output=output)

    def _proceed(
        self, tool: Tool, wrapped: WrappedCall, outcome: Outcome, may_run: bool
    ) -> Contract:
        project = self.project
        call = dispatch.made_by(
            dispatch.literal_call(project, tool, wrapped.args), wrapped.caller, False
        )
        call = dispatch.asked_by(call, wrapped.asker)
        key = wrapped.asker.call and f"asked:{call.origin}"
        noted = project.ledger.note(key) if key and not wrapped.is_new else None
        run, is_held = noted or (None, wrapped.is_held)
        is_gated = _is_gated(tool, is_held)
        if not (is_gated or may_run):
            return _MAY_RUN
        token = IN_HAND.set((replace(wrapped, is_held=is_held), outcome))
        try:
            contract = self._resume(call, run, tool, may_run) if run or is_gated else None
            if contract is None:
                call = msgspec.structs.replace(call, again=self._again and not run)
                contract = dispatch.proceed(project, call)
            contract = self._to_its_end(contract) if may_run else contract
        finally:
            IN_HAND.reset(token)
        is_noted = key and (is_gated or contract.decision)
        if (is_noted or contract.result == "failed") and (turn := project.ledger.find(contract.id)):
            remember(project, {key: [turn.call.run, is_held]} if is_noted else {})
            return telling.forgiving(turn) if telling.is_failed_read(turn) else contract
        return contract

    def _resume(self, call: Call, run: str | None, tool: Tool, may_run: bool) -> Contract | None:
        """Go on with a call that was made before. None if it was not, or must be asked anew."""
        project, ledger = self.project, self.project.ledger
        for _ in polling(project):
            with ledger.snapshot():
                item = next(iter(ledger.queue.begun_by(call.origin)), None)
                turns = ledger.latest(ledger.total(run), 0, run) if run and not item else []
            if item is None:
                own = [
                    turn for turn in turns if turn.tool.name == tool.name and not turn.call.replay
                ]
                return self._settled(own) if own else None
            if item.state == "ready" and not may_run and self._is_approved(item, tool):
                return _MAY_RUN
            # A person may have declared since that the tool needs no approval.
            is_lifted = item.decision == "approval" and not _is_gated(
                tool, IN_HAND.get()[0].is_held
            )
            if item.state == "waiting" and not (
                is_lifted or dispatch.worth_retaking(project, item)
            ):
                return ledger.turn(item.id).contract
            # If it is running, the same run was resumed elsewhere too: wait for that result.
            if item.state != "running":
                with suppress(Overtaken):
                    return dispatch.take_up(project, item)
        raise Overtaken

    def _settled(self, turns: list[Turn]) -> Contract | None:
        """What became of a call, by its turns from the latest back."""
        last = turns[0]
        asked = next((turn for turn in turns if turn.contract.decision), last)
        decision = decision_on(self.project.ledger, asked.id)
        if isinstance(decision, Denial):
            return precedents.refusal(decision, asked.contract)
        if last.contract.decision == "outcome":
            return decision.record.contract if isinstance(decision, Answer) else None
        if last.contract.result == "partial" and BEGINS_ANEW in last.contract.data:
            return None
        if not last.approval or not (contract := self.recorded(last.id)):
            return None
        told = f"This call already ran at {last.time[:19]}Z, so it was not run again."
        return replace(contract, reason=f"{contract.reason} {told}")

    def _to_its_end(self, contract: Contract) -> Contract:
        """Take the attempts that a `retry` has queued: no worker can."""
        while contract.next == "retry" and self.project.ledger.queue.get(contract.id):
            contract = dispatch.resume(self.project, contract.id)
        return contract

    def _is_approved(self, item: Item, tool: Tool) -> bool:
        turn = OpenTurn(self.project, item.call, item)
        with as_current(turn):
            prepare(turn, tool)
        return gate.is_covered(turn)

    def _tool(self, wrapped: Wrapped) -> Tool:
        """It is hashed only once, since an edit does not change the code that is loaded."""
        what = wrapped.function or (wrapped.description, wrapped.schema)
        with _hashing:
            known = self._known.get(wrapped.name)
            if known is None or known[0] != what:
                known = self._known[wrapped.name] = what, as_tool(wrapped, self._effects)
                self.project.toolbox.add(known[1])
        return self.project.toolbox.get(known[1].name)


def _is_gated(tool: Tool, is_held: bool) -> bool:
    return is_held or tool.effect == "external"
