"""One run of a LangGraph task, as the gated calls in it share it. Start at `Task.of`.

LangGraph resumes a task by running it again from its start, and hands out resume values and the
names of subgraphs in the order in which they are asked for. A `Task` keeps Segue's pause out of all
that: calls that had ended are not made again, and the pause takes no place among the answers.
"""

import asyncio
import inspect
import sys
import threading
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import reduce
from itertools import filterfalse
from typing import Any, Self

import msgspec
from langchain_core.runnables import RunnableConfig
from langgraph._internal import _constants as keys
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt

from segue.adapters.gating import Gate
from segue.adapters.running import Outcome, WrappedCall
from segue.adapters.wording import for_the_program
from segue.adapters.wrapping import Wrapped
from segue.contract import Contract
from segue.ledger.records import digest
from segue.runtime.requests import remember

_MOST_FAILURES = 200
_failures: dict[str, Outcome] = {}
"""By turn, the latest that may have to be repeated: their messages are not in the ledger."""
_mutex = threading.RLock()
_subgraphs: ContextVar[tuple["Task", list[int], Iterator[int]] | None] = ContextVar(
    "subgraphs", default=None
)
"""For the call in hand: the numbers of its subgraphs, and those that it has yet to get again."""


class _Journal(msgspec.Struct):
    """What the last run of a task did, if it has ever paused. Calls go by `Task._name_of`."""

    turns: dict[str, str] = {}
    subgraphs: dict[str, list[int]] = {}
    interrupts: list[str] = []


class Task:
    """It spans the attempts of a retry policy, which are made again too."""

    def __init__(self, gate: Gate, place: dict[str, Any]) -> None:
        self._gate, self._namespace = gate, place[keys.CONFIG_KEY_CHECKPOINT_NS]
        self._key = "task:" + digest(f"{place.get('thread_id')} {self._namespace}".encode())
        scratchpad = place[keys.CONFIG_KEY_SCRATCHPAD]
        self._count_subgraph = scratchpad.subgraph_counter
        self._pending, is_answered = _pending_interrupts(scratchpad, self._namespace)
        self._journal: _Journal | None = None
        self._is_stored = self._repeats_failures = False
        self._made = Counter[str]()
        self._running: set[asyncio.Event] = set()
        self._mutex = threading.Lock()
        # A value without an id goes to whoever asks next, also in a later run: it is never cleared.
        is_old = keys.CONFIG_KEY_RESUME_MAP in place or (self._pending and not is_answered)
        if is_old or any(map(_is_ours, self._pending)):
            scratchpad.get_null_resume(True)

    @classmethod
    def of(cls, gate: Gate, config: RunnableConfig) -> Self | None:
        """None where no run can be resumed."""
        place = config.get("configurable", {})
        scratchpad = place.get(keys.CONFIG_KEY_SCRATCHPAD)
        if not (scratchpad and place.get(keys.CONFIG_KEY_CHECKPOINTER)):
            return None
        with _mutex:
            if not isinstance(task := scratchpad.subgraph_counter, cls):
                object.__setattr__(scratchpad, "subgraph_counter", task := cls(gate, place))
            return task

    def __call__(self) -> int:
        """The scratchpad's count of subgraphs. A call's subgraph gets the number that it had."""
        task, own, again = _subgraphs.get() or (None, [], iter(()))
        if task is not self:
            return int(self._count_subgraph())
        with self._mutex:
            if (number := next(again, None)) is None:
                taken = {n for numbers in self._read().subgraphs.values() for n in numbers}
                own.append(
                    number := next(filterfalse(taken.__contains__, iter(self._count_subgraph, -1)))
                )
            return number

    def take(self, gate: Gate, tool: Wrapped, call: WrappedCall) -> Outcome:
        with self._mutex:
            journal, name = self._read(), self._name_of(tool, call)
            numbers = journal.subgraphs.setdefault(name, [])
            for _ in numbers:
                self._count_subgraph()  # So that a tool that is not gated gets its number too.
        if earlier := self._earlier(gate, journal.turns.get(name)):
            return earlier
        token = _subgraphs.set((self, numbers, iter(tuple(numbers))))
        try:
            asker = msgspec.structs.replace(call.asker, call=f"{name} {self._namespace}")
            outcome = gate.take(tool, replace(call, asker=asker))
        finally:
            _subgraphs.reset(token)
        with self._mutex:
            self._note(journal, name, outcome)
        return outcome

    @asynccontextmanager
    async def beside_others(self) -> AsyncIterator[None]:
        """A pause waits for the other calls: once it ends the run, they might be cancelled."""
        if (outer := _subgraphs.get()) and outer[0] is self:
            yield  # The call that made this one waits in its place.
            return
        self._running.add(ended := asyncio.Event())
        try:
            try:
                yield
            finally:
                self._running.remove(ended)
                ended.set()
        except GraphInterrupt:
            while self._running:
                await next(iter(self._running)).wait()
            raise

    def _name_of(self, tool: Wrapped, call: WrappedCall) -> str:
        """A call that is made once more in the same run of the task, as by a retry, is another."""
        what = digest(msgspec.json.encode([tool.name, call.asker.call, call.args], order="sorted"))
        self._made[what] += 1
        return f"{what[:16]}.{self._made[what]}"

    def _read(self) -> _Journal:
        if self._journal is None:
            stored = self._gate.project.ledger.note(self._key)
            journal, self._is_stored = msgspec.convert(stored or {}, _Journal), bool(stored)
            # If an error ended the last run, and not its pause, the program now tries again.
            self._repeats_failures = any(asked.id in journal.interrupts for asked in self._pending)
            self._journal = msgspec.structs.replace(journal, interrupts=[])
            self._save(self._journal)
        return self._journal

    def _save(self, journal: _Journal) -> None:
        if self._is_stored:
            remember(self._gate.project, {self._key: msgspec.to_builtins(journal)})

    def _note(self, journal: _Journal, name: str, outcome: Outcome) -> None:
        if outcome.waits or isinstance(outcome.raised, GraphInterrupt):
            raised = outcome.raised or pause(outcome.contract)
            journal.interrupts += [asked.id for asked in raised.args[0]]
            self._is_stored = True
        elif outcome.ending != "handed on":
            journal.turns[name] = outcome.contract.id
        if outcome.ending == "failed":
            with _mutex:
                _failures[outcome.contract.id] = outcome
                if len(_failures) > _MOST_FAILURES:
                    del _failures[next(iter(_failures))]
        self._save(journal)

    def _earlier(self, gate: Gate, turn: str | None) -> Outcome | None:
        """How a call ended before the pause, if it did."""
        if not (turn and (contract := gate.recorded(turn))) or contract.result == "blocked":
            return None
        outcome = Outcome()
        outcome.contract = contract
        if contract.result != "failed":
            return outcome
        outcome.raised = _raised_again(contract)
        return _failures.get(turn, outcome) if self._repeats_failures else None


def pause(contract: Contract) -> GraphInterrupt:
    """Its id is none that `interrupt` gives, so a value that is sent to it reaches no question."""
    id = digest(f"request {contract.id}".encode())[:32]
    return GraphInterrupt((Interrupt(for_the_program(contract), id),))


def _is_ours(asked: Interrupt) -> bool:
    return isinstance(asked.value, dict) and {"result", "next", "decision"} <= asked.value.keys()


def _pending_interrupts(scratchpad: Any, namespace: str) -> tuple[list[Interrupt], bool]:
    """What the task, or the outermost one around it, last asked, and whether a value followed.

    No public name leads to the checkpoint's writes as this run has them.
    """
    known = inspect.getclosurevars(scratchpad.get_null_resume).nonlocals
    outer = known["parent_scratchpad"]
    pending, is_answered = _pending_interrupts(outer, namespace) if outer else ([], False)
    for task, channel, value in () if pending else known["pending_writes"]:
        if channel == keys.INTERRUPT and task in namespace:
            pending, is_answered = [*pending, *value], False
        elif (task, channel) == (keys.NULL_TASK_ID, keys.RESUME):
            is_answered = True
    return pending, is_answered


def _raised_again(contract: Contract) -> BaseException | None:
    """An exception of the recorded type, for a process that does not have the one raised."""
    with suppress(LookupError, AttributeError, TypeError):
        module, name = contract.output["raised"]
        kind: Any = reduce(getattr, name.split("."), sys.modules[module])
        if issubclass(kind, Exception):
            error: Exception = kind.__new__(kind)
            error.args = (f"{contract.reason} That was before the run paused.",)
            return error
    return None
