"""Any sequence of call, approve, edit, revoke, replay and pick, against a model of the gate.

The model holds the approvals that are unused, each with what its approver saw. An effect must use
one of them up; and a worker must act on one for as long as nothing under it has changed.
"""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from segue import Runtime
from tests.support import drop_in, effects, write

TOOLS = """
@tool(effect="local")
def sign(path: Path, name: str) -> None:
    path.write_text(f"{path.read_text().partition('/')[0]}/{name}")

@tool(effect="external")
def send(path: Path, to: str) -> None:
    mark(f"VERSION {to} {path.read_text()}")
"""

people = st.sampled_from(["ana", "rui"])
choices = st.integers(0, 5)


class Approval(NamedTuple):
    turn: str
    effect: str
    replayed: bool


def recent(things, choice):
    return things[-1 - choice % len(things)]


class Gate(RuleBasedStateMachine):
    def __init__(self, parent, new_database, seen):
        super().__init__()
        os.chdir(tempfile.mkdtemp(dir=parent))
        new_database()
        write("segue.toml", 'flows.letter = ["sign", "send"]')
        write("letter.txt", "one")
        self.edit_code("v1")
        self.runtime = Runtime()
        self.ledger = self.runtime.project.ledger
        self.unused, self.replays, self.checked, self.seen = [], [], 0, seen
        self.call("ana", "run")

    def teardown(self):
        assert self.runtime.verify().result == "success"
        self.runtime.close()

    def waiting(self):
        return [item.id for item in self.ledger.queue.in_state("waiting")]

    def tool_turns(self):
        return [turn for turn in reversed(self.ledger.latest(30)) if turn.tool.kind == "agent"]

    @rule(to=people, how=st.sampled_from(["call", "run", "enqueue"]))
    def call(self, to, how):
        args = {"path": "letter.txt", "to": to}
        if how == "run":
            contract = self.runtime.run("letter", args | {"name": "eva"})
        else:
            contract = self.runtime.call("send", args, enqueue=how == "enqueue")
        assert contract.result != "failed", contract

    @precondition(waiting)
    @rule(choice=choices, act=st.booleans())
    def approve(self, choice, act):
        asked = self.ledger.turn(recent(self.waiting(), choice))
        [file] = asked.inputs
        text = self.ledger.content(file.sha256).decode()
        if self.runtime.approve(asked.id).result == "success":
            effect = f"{self.version} {asked.args['to']} {text}"
            assert asked.tool == self.runtime.project.toolbox.get("send").code
            assert asked.call.replay or Path("letter.txt").read_text() == text
            self.unused.append(Approval(asked.id, effect, bool(asked.call.replay)))
        else:
            assert self.runtime.show(asked.id).data["stale"]
            self.seen.add("stale request")
        if act:
            self.work()

    @rule(text=st.sampled_from(["one", "two", "one/eva"]))
    def edit(self, text):
        write("letter.txt", text)

    @rule(version=st.sampled_from(["v1", "v2"]))
    def edit_code(self, version):
        self.version = version
        drop_in(TOOLS.replace("VERSION", version))

    @precondition(lambda self: self.unused)
    @rule(choice=choices)
    def revoke(self, choice):
        self.unused.remove(approval := recent(self.unused, choice))
        assert self.runtime.deny(approval.turn).result == "success"
        self.seen.add("revoked")

    @rule(choice=choices, who=people)
    def replay(self, choice, who):
        turn, before = recent(self.tool_turns(), choice), Path("letter.txt").read_text()
        again = self.runtime.replay(turn.id, {"to" if turn.tool.name == "send" else "name": who})
        assert again.decision == ("approval" if turn.tool.name == "send" else None), again
        assert Path("letter.txt").read_text() == before
        self.replays += [turn.id, again.id]

    @precondition(lambda self: self.replays)
    @rule(choice=choices)
    def pick(self, choice):
        turn, before = (
            self.ledger.turn(recent(self.replays, choice)),
            Path("letter.txt").read_text(),
        )
        picked = self.runtime.pick(turn.id)
        if picked.data.get("turn"):
            assert Path("letter.txt").read_bytes() == self.ledger.content(turn.inputs[0].left)
            assert all(self.runtime.show(id).data["stale"] for id in picked.data["stale"])
            self.unused = [each for each in self.unused if each.turn not in picked.data["stale"]]
            self.seen.add("picked")
        else:
            assert Path("letter.txt").read_text() == before

    @rule()
    def work(self):
        # Another run's `sign` may edit the letter first, and so rightly stop an effect.
        signs = any(item.call.flow for item in self.ledger.queue.everything())
        text = Path("letter.txt").read_text()
        owed = [each for each in self.unused if not self.runtime.show(each.turn).data["stale"]]
        self.runtime.work(drain=True)
        assert not self.ledger.queue.in_state("ready")
        if not signs or Path("letter.txt").read_text() == text:
            assert {each.effect for each in owed} <= set(effects()[self.checked :])
        self.every_effect_uses_up_an_approval_of_exactly_it()

    @invariant()
    def every_effect_uses_up_an_approval_of_exactly_it(self):
        for effect in effects()[self.checked :]:
            fitting = [each for each in self.unused if each.effect == effect]
            used = [each for each in fitting if not self.ledger.queue.get(each.turn)]
            assert used, f"{effect!r} has no approval among {self.unused}"
            self.unused.remove(used[0])
            self.seen.add("replayed effect" if used[0].replayed else "effect")
            self.checked += 1
        # One whose item was asked anew is void, and stays so even if the edit is taken back.
        held = [each for each in self.unused if self.ledger.queue.get(each.turn)]
        self.seen.update(["voided"] * (held != self.unused))
        self.unused = held


def test_every_effect_is_approved_once_and_exactly(request, store, project, monkeypatch):
    def new_database():
        if store == "postgres":
            server = request.getfixturevalue("server")
            if made:
                server.drop(made.pop())
            made.append(server.create("TEMPLATE ledger"))
            monkeypatch.setenv("SEGUE_DATABASE_URL", server.url(made[0]))

    made, seen = [], set()
    examples = int(os.environ.get("SEGUE_TEST_EXAMPLES", 15))
    run_state_machine_as_test(
        lambda: Gate(project, new_database, seen),
        settings=settings(max_examples=examples, stateful_step_count=30),
    )
    assert seen == {"effect", "replayed effect", "stale request", "revoked", "picked", "voided"}
