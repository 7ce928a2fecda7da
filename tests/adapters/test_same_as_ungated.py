"""Once each request is approved, a gated agent does what the ungated one does."""

import os

import pytest

from segue import Runtime
from tests.adapters.players import langgraph, openai_agents, pydantic_ai
from tests.adapters.scripts import World, script
from tests.support import wait_for

SEEDS = range(int(os.environ.get("SEGUE_TEST_SEEDS", "12")))


def played(player, script, person=None):
    world = World(person)
    try:
        world.end = player.play(script, world)
    except AssertionError:
        raise
    except Exception as error:
        world.end = type(error), str(error).partition("(elapsed")[0]
    return world


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "player", [pydantic_ai, langgraph, openai_agents], ids=lambda it: it.__name__.split(".")[-1]
)
def test_the_effects_questions_and_errors_are_the_same(project, store, player, seed):
    calls = script(seed)
    bare = played(player, calls)
    with Runtime() as person:
        gated = played(player, calls, person)
        # A call that its framework has given up on may still be recording its turn.
        wait_for(lambda: all(item["state"] != "running" for item in person.queue().data["items"]))
        left = [item["decision"] for item in person.queue().data["items"]]
        assert person.verify().result == "success"
    assert (gated.end, gated.errors, gated.unapproved) == (bare.end, bare.errors, [])
    if player is langgraph and not calls.variant:
        # A tool's own question has a `ToolNode` repeat its other calls, unless they are gated.
        retried = {call.number for call in calls.calls if call.does == "retries"}
        bare.effects = {number: 1 + (number in retried) for number in bare.effects}
    assert gated.effects == bare.effects
    # Pydantic AI and the Agents SDK ask only for approvals, and the gate's are among those.
    paid = {number for number in gated.approved if player is not langgraph}
    assert gated.questions == bare.questions | paid
    assert set(left) <= {"outcome"}
    assert bool(left) <= any(call.does == "is late" for call in calls.calls)
