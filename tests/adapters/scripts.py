"""Seeded scripts of tool calls, and what a run of one did. `players` runs them."""

import asyncio
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

EFFECTS = {"read": "none", "edit": "local", "pay": "external"}
WRONG = "fails", "bad arguments", "is late"
MOST_PAUSES = 20
LIMIT = 1.0
"""Seconds that a framework gives a tool which then takes too long."""


class Call(NamedTuple):
    """`number` is its one argument. Each call has a tool of its own."""

    number: int
    kind: str
    does: str
    is_async: bool

    @property
    def name(self):
        return f"{self.kind}_{self.number}"


class Script(NamedTuple):
    replies: list
    is_async: bool
    streams: bool
    variant: int
    """Which of its framework's ways to build an agent is used."""

    @property
    def calls(self):
        return [call for reply in self.replies for call in reply]

    @property
    def effects(self):
        return {call.name: EFFECTS[call.kind] for call in self.calls}


def script(seed):
    """A call that ends the run is alone in its reply, as is one that takes too long."""
    rng, numbers = random.Random(seed), iter(range(100))

    def call(does):
        return Call(next(numbers), rng.choice([*EFFECTS, "pay"]), does, rng.random() < 0.5)

    usual = ["works", "works", "fails", "retries", "bad arguments"]
    replies = []
    for _ in range(rng.randint(1, 2)):
        reply = [call(rng.choice(usual)) for _ in range(rng.randint(1, 3))]
        reply += [call(rng.choice(["asks", "asks", "nests"]))] if rng.random() < 0.7 else []
        rng.shuffle(reply)
        replies.append(reply)
    if last := [None, "raises", "returns directly", None, "raises", "is late"][seed % 6]:
        replies.append([call(last)])
    is_async = rng.random() < 0.5 or last == "is late"  # LangGraph times only an async run.
    return Script(replies, is_async, rng.random() < 0.4, rng.randrange(2))


class Crash(Exception):
    pass


@dataclass
class World:
    """What a run did. `person` is None in the run without Segue."""

    person: object = None
    effects: Counter = field(default_factory=Counter)
    questions: set = field(default_factory=set)
    errors: dict = field(default_factory=dict)
    """What the model was told of the calls that went wrong, by number."""
    end: object = None
    approved: Counter = field(default_factory=Counter)
    unapproved: list = field(default_factory=list)

    def act(self, call, is_held=False):
        self.effects[call.number] += 1
        is_gated = self.person and (is_held or call.kind == "pay")
        if is_gated and self.effects[call.number] > self.approved[call.number]:
            self.unapproved.append(call)

    def approve(self, request):
        """Returns the number of the call that asked."""
        assert self.person.approve(request["id"]).result == "success", request
        self.approved[number := request["data"]["args"]["number"]] += 1
        return number


def wait_too_long():
    time.sleep(LIMIT + 0.2)


async def await_too_long():
    await asyncio.sleep(LIMIT + 5)


def arguments(call):
    return {"number": "none" if call.does == "bad arguments" else call.number}


def inner(call):
    """The one call of the agent that `call` runs."""
    return Call(call.number + 100, "pay", "works", call.is_async)
