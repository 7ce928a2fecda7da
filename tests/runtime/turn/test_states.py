"""The table of an item's states is the only way to change the queue."""

import re

import pytest

from segue.ledger.records import Call
from segue.runtime.turn import states
from tests.support import ROOT


def test_no_other_module_changes_an_item():
    source = ROOT / "src/segue"
    changing = {
        path.relative_to(source).as_posix()
        for path in source.rglob("*.py")
        if re.search(r"\.(add|change|remove)_item\(", path.read_text("utf-8"))
    }
    assert changing == {
        "runtime/turn/states.py",
        "ledger/move.py",
    }  # A move copies rows as they are.


def test_a_transition_needs_its_state_and_the_latest_revision(runtime):
    ledger = runtime.project.ledger
    item = states.add(ledger, states.ready("a", Call("audit", {}, ".", "a")))
    with pytest.raises(AssertionError):
        states.FINISH.apply(ledger, item)
    held = states.CLAIM.apply(ledger, item)
    assert states.CLAIM.apply(ledger, item) is states.WITHDRAW.apply(ledger, item) is None
    assert states.FINISH.apply(ledger, held)
    assert ledger.queue.everything() == []
