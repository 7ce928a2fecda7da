"""Gives each answer to the call in a LangGraph task that asked for it.

LangGraph numbers a task's answers, and hands them out in the order of asking. Under the gate that
order changes from run to run: calls wait, and those that have ended are not made again. So a gated
call owns its answers' numbers, and only one such call has an open question at a time.
"""

import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import msgspec
from langgraph._internal import _constants as keys
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt

from segue.adapters.running import plain
from segue.ledger.records import digest


class Open(msgspec.Struct):
    """A question that waits. `number` is that of its answer, or None if a subgraph asked."""

    call: str
    mark: str
    number: int | None


class Asked(msgspec.Struct):
    """What a task's gated calls have asked, kept from run to run."""

    answers: dict[str, list[int]] = {}
    open: Open | None = None


@dataclass
class Asking:
    """One call, as it runs."""

    name: str
    answers: Iterator[int]
    is_unanswered: bool = False


class Questions:
    """`in_hand` gives the gated call that is asking, if it is one. Use it under the task's lock."""

    def __init__(self, place: dict[str, Any], in_hand: Callable[[], Asking | None]) -> None:
        scratchpad = place[keys.CONFIG_KEY_SCRATCHPAD]
        self._in_hand, self._send = in_hand, place[keys.CONFIG_KEY_SEND]
        self._answers, self._without_id = scratchpad.resume, scratchpad.get_null_resume
        self.pending, is_answered = _pending(scratchpad, place[keys.CONFIG_KEY_CHECKPOINT_NS])
        self._asked, self._made = Asked(), Counter[str]()
        self._answered: Open | None = None
        self._raised: GraphInterrupt | None = None
        # A value without an id goes to whoever asks next, also in a later run: it is never cleared.
        is_old = keys.CONFIG_KEY_RESUME_MAP in place or (self.pending and not is_answered)
        if is_old or any(map(is_ours, self.pending)):
            self._without_id(True)

    def take_in(self, asked: Asked) -> None:
        """Give the value that resumed the task to the call whose question was shown."""
        self._asked, question = asked, asked.open
        if question and any(
            _mark(shown, question.number) == question.mark for shown in self.pending
        ):
            self._answered = question
            if question.number is not None:
                value = self._without_id(True)
                self._answers += [] if value is None else [value]
                asked.answers.setdefault(question.call, []).append(question.number)
        for call, numbers in asked.answers.items():
            asked.answers[call] = sorted({n for n in numbers if n < len(self._answers)})

    def begin_attempt(self) -> None:
        """A retry of the node is given the same answers again."""
        self._made.clear()

    def begin(self, what: str) -> Asking:
        self._made[what] += 1
        name = f"{what}.{self._made[what]}"
        return Asking(name, iter(tuple(self._asked.answers.get(name, ()))))

    def end(self, call: Asking, raised: BaseException | None) -> BaseException | None:
        """What the call raises: if it asks a question, the first that any has asked in this run."""
        is_paused = isinstance(raised, GraphInterrupt)
        # After an error the answer may have been refused by its schema, and is asked for again.
        if self._answered and self._answered.call == call.name and (is_paused or not raised):
            self._asked.open = None if self._asked.open is self._answered else self._asked.open
            self._answered = None
        if any(self._asked.answers.values()):
            # Each `interrupt` saves the answers up to its own, which may drop later ones.
            self._send([(keys.RESUME, self._answers[: self._answered and self._answered.number])])
        if not isinstance(raised, GraphInterrupt) or is_ours(shown := raised.args[0][0]):
            return raised
        if self._raised is None:
            number = len(self._answers) if call.is_unanswered else None
            self._raised, self._asked.open = raised, Open(call.name, _mark(shown, number), number)
        return self._raised

    def number(self, count: Callable[[], int]) -> int:
        """In place of the scratchpad's `count` of questions."""
        if call := self._in_hand():
            number = next(call.answers, sys.maxsize)
            call.is_unanswered = number == sys.maxsize
            return number
        owned = {number for numbers in self._asked.answers.values() for number in numbers}
        return next(filterfalse(owned.__contains__, iter(count, -1)))

    def without_id(self, consume: bool) -> Any:
        """In place of the scratchpad's resume value that has no id."""
        call, owner = self._in_hand(), self._answered and self._answered.call
        is_theirs = (call and call.name) == owner and not (call and call.is_unanswered)
        return self._without_id(consume) if is_theirs else None


def is_ours(asked: Interrupt) -> bool:
    return isinstance(asked.value, dict) and {"result", "next", "decision"} <= asked.value.keys()


def _mark(asked: Interrupt, number: int | None) -> str:
    """The open questions of one task all have the same id, so those go by what they say."""
    if number is None:
        return asked.id
    return digest(msgspec.json.encode(plain(asked.value), order="sorted"))


def _pending(scratchpad: Any, namespace: str) -> tuple[list[Interrupt], bool]:
    """What the task, or the outermost one around it, last asked, and whether a value followed.

    No public name leads to the checkpoint's writes as this run has them.
    """
    known = inspect.getclosurevars(inspect.unwrap(scratchpad.get_null_resume)).nonlocals
    outer = known["parent_scratchpad"]
    pending, is_answered = _pending(outer, namespace) if outer else ([], False)
    for task, channel, value in () if pending else known["pending_writes"]:
        if channel == keys.INTERRUPT and task in namespace:
            pending, is_answered = [*pending, *value], False
        elif (task, channel) == (keys.NULL_TASK_ID, keys.RESUME):
            is_answered = True
    return pending, is_answered
