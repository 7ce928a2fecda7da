"""One run of a LangGraph task, as the gated calls in it share it. Start at `Task.of`.

LangGraph resumes a task by running it again from its start. A `Task` keeps the calls that had ended
from being made again, and gives the others the same subgraphs and answers as before. For that, it
takes the place of three functions of the task's scratchpad.
"""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial, reduce, wraps
from itertools import filterfalse
from typing import Any, Self

import msgspec
from langchain_core.runnables import RunnableConfig
from langgraph._internal import _constants as keys
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt

from segue.adapters.gating import Gate
from segue.adapters.graph_questions import Asked, Asking, Questions
from segue.adapters.running import Outcome, WrappedCall
from segue.adapters.wording import for_the_program
from segue.adapters.wrapping import Wrapped
from segue.contract import Contract
from segue.ledger.records import digest
from segue.runtime.requests import remember

INEXACT = "not_restored_exactly"
"""In a turn's output: the checkpointer would give back another value, or none."""
_MOST_FAILURES = 200
_failures: dict[str, Outcome] = {}
"""By turn, the latest that may have to be repeated: their messages are not in the ledger."""
_mutex = threading.RLock()


@dataclass
class _Visit:
    """A call that is being made, within the call `outer`."""

    task: "Task"
    outer: "_Visit | None"
    asking: Asking
    subgraphs: list[int]
    subgraphs_again: Iterator[int]


_visit: ContextVar[_Visit | None] = ContextVar("visit", default=None)


class _Journal(msgspec.Struct):
    """What the last run of a task did, if it has ever paused, by the names of its calls."""

    turns: dict[str, str] = {}
    subgraphs: dict[str, list[int]] = {}
    interrupts: list[str] = []
    asked: Asked = msgspec.field(default_factory=Asked)


class Task:
    """It spans the attempts of a retry policy, which are made again too."""

    def __init__(self, gate: Gate, place: dict[str, Any]) -> None:
        self._gate, self._namespace = gate, place[keys.CONFIG_KEY_CHECKPOINT_NS]
        self._key = "task:" + digest(f"{place.get('thread_id')} {self._namespace}".encode())
        scratchpad = place[keys.CONFIG_KEY_SCRATCHPAD]
        self._count_subgraph = scratchpad.subgraph_counter
        self._questions = Questions(place, lambda: getattr(self._in_hand(), "asking", None))
        self._count_question: object = None
        self._journal: _Journal | None = None
        self._is_stored = self._repeats_failures = False
        self._made = Counter[str]()
        self._running = 0
        self._mutex = threading.Condition()

        @wraps(scratchpad.get_null_resume)
        def without_id(consume: bool = False) -> Any:
            with self._mutex:
                self._read()
                return self._questions.without_id(consume)

        object.__setattr__(scratchpad, "get_null_resume", without_id)
        object.__setattr__(scratchpad, "subgraph_counter", self)

    @classmethod
    def of(cls, gate: Gate, config: RunnableConfig) -> Self | None:
        """None where no run can be resumed."""
        place = config.get("configurable", {})
        scratchpad = place.get(keys.CONFIG_KEY_SCRATCHPAD)
        if not (scratchpad and place.get(keys.CONFIG_KEY_CHECKPOINTER)):
            return None
        with _mutex:
            if not isinstance(task := scratchpad.subgraph_counter, cls):
                task = cls(gate, place)
            if (
                scratchpad.interrupt_counter is not task._count_question
            ):  # Each attempt has its own.
                task._count_question = partial(task._question, scratchpad.interrupt_counter)
                object.__setattr__(scratchpad, "interrupt_counter", task._count_question)
                task._questions.begin_attempt()
            return task

    def __call__(self) -> int:
        """The scratchpad's count of subgraphs. A call's subgraph gets the number that it had."""
        if not (visit := self._in_hand()):
            return int(self._count_subgraph())
        with self._mutex:
            if (number := next(visit.subgraphs_again, None)) is None:
                taken = {n for numbers in self._read().subgraphs.values() for n in numbers}
                number = next(filterfalse(taken.__contains__, iter(self._count_subgraph, -1)))
                visit.subgraphs.append(number)
            return number

    def expect(self) -> None:
        """Count a call in at once, though it is taken in a thread that has yet to start."""
        with self._mutex:
            self._running += not self._in_hand()

    def take(self, gate: Gate, tool: Wrapped, call: WrappedCall) -> Outcome:
        """A pause waits for the other calls: once it ends an async run, they would be cancelled."""
        if self._in_hand():
            return self._take(gate, tool, call)  # The call that made this one waits in its place.
        try:
            outcome = self._take(gate, tool, call)
        finally:
            with self._mutex:
                self._running -= 1
                self._mutex.notify_all()
        if outcome.waits or isinstance(outcome.raised, GraphInterrupt):
            with self._mutex:
                self._mutex.wait_for(lambda: not self._running)
        return outcome

    def _take(self, gate: Gate, tool: Wrapped, call: WrappedCall) -> Outcome:
        told = msgspec.json.encode([tool.name, call.asker.call, call.args], order="sorted")
        what = digest(told)[:16]
        with self._mutex:
            self._made[what] += 1  # Made once more in one run, as by a retry, it is another call.
            journal, name = self._read(), f"{what}.{self._made[what]}"
            numbers = journal.subgraphs.setdefault(name, [])
            for _ in numbers:
                self._count_subgraph()  # So that a tool that is not gated gets its number too.
            asking = self._questions.begin(what)
        earlier = self._earlier(gate, journal.turns.get(name))
        is_inexact = (
            earlier and isinstance(output := earlier.contract.output, dict) and INEXACT in output
        )
        # A read is made again, rather than give its node another value than before.
        if earlier and not (is_inexact and gate.effect_of(tool) == "none"):
            return earlier
        token = _visit.set(_Visit(self, _visit.get(), asking, numbers, iter(tuple(numbers))))
        try:
            asker = msgspec.structs.replace(call.asker, call=f"{name} {self._namespace}")
            outcome = gate.take(tool, replace(call, asker=asker))
        finally:
            _visit.reset(token)
        with self._mutex:
            outcome.raised = self._questions.end(asking, outcome.raised)
            self._note(journal, name, outcome)
        return outcome

    def _in_hand(self) -> _Visit | None:
        visit = _visit.get()
        while visit and visit.task is not self:
            visit = visit.outer
        return visit

    def _question(self, count: Callable[[], int]) -> int:
        with self._mutex:
            self._read()
            return self._questions.number(count)

    def _read(self) -> _Journal:
        if self._journal is None:
            stored = self._gate.project.ledger.note(self._key)
            journal, self._is_stored = msgspec.convert(stored or {}, _Journal), bool(stored)
            # If an error ended the last run, and not its pause, the program now tries again.
            self._repeats_failures = not {it.id for it in self._questions.pending}.isdisjoint(
                journal.interrupts
            )
            self._journal = msgspec.structs.replace(journal, interrupts=[])
            self._questions.take_in(journal.asked)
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
        elif outcome.ending in ("finished", "failed"):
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
