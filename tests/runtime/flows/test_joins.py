"""Steps side by side, and the step that waits for them all."""

import json

import pytest

from segue.runtime.turn import states
from tests.support import drop_in, effects, wait_for, write

AGENT = """
    import json

    HOME = Path(__file__).parents[1]

    def told(name):
        with (HOME / "effects.log").open("a") as log:  # A replay runs in another folder.
            print(name, file=log)
        plan = json.loads((HOME / "plan.json").read_text()).get(name, {})
        return Contract(**{"result": "success", "next": "continue", "reason": "Done."} | plan)

    @tool(effect="none")
    def begin(source: Path | None = None): return told("begin")

    @tool(effect="none")
    def left(page: Path | None = None): return told("left")

    @tool(effect="none")
    def right(): return told("right")

    @tool(effect="none")
    def end(n: int = 0): mark(f"end {n}")

    @tool(effect="external")
    def send(): mark("sent")

    @tool(effect="external")
    def vanish(): os._exit(0)

    @tool(effect="local")
    def stamp(source: Path):
        mark("stamp")
        source.write_text(source.read_text() + "!")

    @tool(effect="none")
    def meet(name: str, other: str):
        Path(name).touch()
        while not Path(other).exists():
            time.sleep(0.01)
"""
FAILS = {"result": "failed", "next": "stop"}
REVIEW = {"next": "review"}


def plan(steps=("begin", ["left", "right"], "end"), **results):
    write("segue.toml", f"flows.f = {json.dumps(steps)}")
    write("plan.json", json.dumps(results))


def waiting(runtime):
    return {item["tool"]: item["id"] for item in runtime.queue().data["items"]}


@pytest.fixture(autouse=True)
def agent(project):
    drop_in(AGENT)
    write("a.txt", "one")
    plan()


@pytest.mark.parametrize("enqueue", [False, True])
@pytest.mark.parametrize("first", [["begin"], []])
def test_the_next_step_waits_for_all_and_gets_their_data(runtime, first, enqueue):
    plan([*first, ["left", "right"], "end"], left={"data": {"n": 4}})
    done = runtime.run("f", enqueue=enqueue)
    assert (runtime.work(drain=True) if enqueue else done).exit_code == 0
    assert (sorted(effects()[:-1]), effects()[-1]) == ([*first, "left", "right"], "end 4")


def test_two_workers_take_two_branches_at_once(runtime, cli):
    pair = [{"tool": "meet", "args": {"name": a, "other": b}} for a, b in ("xy", "yx")]
    plan(["begin", "end"], begin={"then": [pair]})
    runtime.run("f", enqueue=True)
    workers = [cli.start("work") for _ in range(2)]
    try:
        wait_for(lambda: "end 0" in effects())
    finally:
        for worker in workers:
            worker.terminate()
            worker.communicate()
    assert (effects(), waiting(runtime)) == (["begin", "end 0"], {})


def test_a_branchs_named_steps_come_before_the_join(runtime):
    inner = [[{"tool": "right"}, {"tool": "send"}]]
    plan([["left", "begin"], "end"], left={"then": inner}, right={"data": {"n": 3}})
    asked = runtime.run("f")
    assert (asked.decision, sorted(effects())) == ("approval", ["begin", "left", "right"])
    runtime.approve(asked.id)
    assert (runtime.run("f").exit_code, effects()[3:]) == (0, ["sent", "end 3"])


def test_one_that_waits_does_not_hold_up_its_sibling(runtime):
    plan(left=REVIEW)
    held = runtime.run("f")
    assert (held.tool, held.exit_code, effects()) == ("left", 10, ["begin", "left", "right"])
    assert runtime.run("f").id == held.id
    runtime.approve(held.id)
    assert (runtime.work(drain=True).exit_code, effects()[3:]) == (0, ["end 0"])


@pytest.mark.parametrize("stopper", ["left", "right"])
def test_one_that_stops_closes_the_join_and_says_which(runtime, stopper):
    plan(**{"left": REVIEW, "right": REVIEW} | {stopper: {"next": "stop"}})
    stopped = runtime.run("f")
    assert (stopped.tool, stopped.exit_code) == (stopper, 10)
    assert f"{stopper} closes the join" in stopped.reason
    assert (waiting(runtime), effects()) == ({}, ["begin", "left", "right"])


def test_a_failed_branch_resumes_without_its_finished_sibling(runtime):
    plan(["begin", ["send", "left", "right"], "end"], left=FAILS)
    assert (runtime.run("f").exit_code, waiting(runtime)) == (2, {})
    plan(["begin", ["send", "left", "right"], "end"])
    runtime.approve(runtime.run("f").id)
    assert runtime.run("f").exit_code == 0
    assert effects() == ["begin", "left", "right", "left", "sent", "end 0"]


def test_a_denial_in_a_branch_closes_the_join(runtime):
    plan(["begin", ["send", "left"], "end"], left=REVIEW)
    runtime.run("f")
    runtime.deny(waiting(runtime)["send"], reason="not that")
    assert waiting(runtime) == {}
    assert ("not that" in runtime.run("f").reason, waiting(runtime)) == (True, {})
    assert "end 0" not in effects()


def test_an_unknown_outcome_still_waits_when_its_join_closes(runtime):
    plan(["begin", ["vanish", "left"], "end"], left=REVIEW)
    runtime.run("f")
    runtime.approve(waiting(runtime)["vanish"])
    runtime.work(drain=True)
    unknown = waiting(runtime)["vanish"]
    runtime.deny(waiting(runtime)["left"])
    assert waiting(runtime) == {"vanish": unknown}
    assert runtime.queue().data["decisions"] == {"outcome": 1}


@pytest.mark.parametrize("which", ["left", "right"])
def test_the_next_step_obeys_every_scope(runtime, which):
    plan(**{which: {"scope": {"denies": ["end"]}}})
    assert "denies end" in runtime.run("f").reason
    plan(**{which: {"scope": {"allows": [{"tool": "end", "args": {"n": 1}}]}}})
    assert runtime.run("f", {"n": 2}).decision == "approval"
    assert (runtime.run("f").exit_code, effects()[-1]) == (0, "end 1")


def test_values_that_disagree_are_asked_about(runtime):
    plan(left={"data": {"n": 1, "x": 1}}, right={"data": {"n": 2, "x": 2}})
    asked = runtime.run("f")
    assert (asked.next, asked.data["conflicts"]) == ("ask", {"n": [1, 2]})
    runtime.answer(asked.id, {"n": 2})
    assert (runtime.run("f").exit_code, effects()[3:]) == (0, ["end 2"])
    plan(left={"data": {"n": 1, "x": 1}}, right={"data": {"n": 1, "x": 2}})
    assert runtime.run("f").exit_code == 0


def test_in_a_plain_list_the_later_value_wins_and_says_so(runtime):
    plan(["left", "right", "end"], left={"data": {"n": 1}}, right={"data": {"n": 2}})
    (doubt,) = runtime.run("f").unverified
    assert (effects()[-1], "n from right" in doubt) == ("end 2", True)
    plan(["left", "right", "end"], left={"data": {"n": 2}}, right={"data": {"n": 2}})
    assert runtime.run("f").unverified == []


def test_only_the_stale_branch_is_taken_again(runtime):
    plan(["begin", ["right", "left"], "send"])
    asked = runtime.run("f", {"page": "a.txt"})
    write("a.txt", "two")
    assert runtime.approve(asked.id).data["stale"] == ["a.txt changed"]
    runtime.approve(runtime.run("f", {"page": "a.txt"}).id)
    runtime.work(drain=True)
    assert effects() == ["begin", "right", "left", "left", "sent"]


@pytest.mark.parametrize("by_worker", [False, True])
def test_a_stale_fork_is_taken_again_once(runtime, by_worker):
    plan(left=REVIEW, right=REVIEW)
    runtime.run("f", {"source": "a.txt"})
    write("a.txt", "two")
    plan()
    done = runtime.work(drain=True) if by_worker else runtime.run("f", {"source": "a.txt"})
    assert (done.exit_code, waiting(runtime)) == (0, {})
    assert sorted(effects()[3:]) == ["begin", "end 0", "left", "right"]


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        (["stamp", "right"], ["stamp", "right"]),
        (["right", "stamp"], ["right", "stamp"]),
        (["stamp", "stamp"], ["stamp", "stamp"]),
        (["left", "stamp"], ["left", "stamp", "left"]),
    ],
)
def test_a_siblings_edit_repeats_only_a_check_of_that_file(runtime, stage, expected):
    plan(["begin", stage, "send"])
    args = {"source": "a.txt"} | ({"page": "a.txt"} if "left" in stage else {})
    assert runtime.approve(runtime.run("f", args).id).exit_code == 0
    assert (runtime.run("f", args).exit_code, effects()) == (0, ["begin", *expected, "sent"])


def test_a_pick_in_one_branch_joins_again_with_the_other(runtime):
    plan([["left", "right"], "end", "send"], left={"data": {"n": 1}})
    runtime.run("f")
    left = next(row["id"] for row in runtime.log().data["turns"] if row["tool"] == "left")
    plan([["left", "right"], "end", "send"], left={"data": {"n": 2}})
    assert len(runtime.pick(runtime.replay(left).id).data["stale"]) == 3
    assert runtime.work(drain=True).data["waiting"] == 1
    assert effects() == ["left", "right", "end 1", "left", "end 2"]


def test_picking_a_good_version_of_the_step_that_stopped_opens_the_join(runtime):
    plan(["begin", ["send", "left"], "end"], left=FAILS)
    failed = runtime.run("f")
    plan(["begin", ["send", "left"], "end"])
    assert runtime.pick(runtime.replay(failed.id).id).exit_code == 0
    runtime.approve(runtime.run("f").id)
    assert runtime.run("f").exit_code == 0
    assert effects() == ["begin", "left", "left", "sent", "end 0"]


def test_a_call_can_rest_on_several_turns(runtime, cli):
    plan(left={"data": {"n": 1}}, right={"data": {"n": 2}}, begin={"scope": {"denies": ["end"]}})
    right, begin = runtime.call("right").id, runtime.call("begin").id
    left = runtime.call("left", {"page": "a.txt"}).id
    assert "denies end" in runtime.call("end", after=[left, begin]).reason
    assert cli("call", "end", "--after", right, "--after", left)["data"]["missing"] == ["n"]
    done = runtime.call("end", {"n": 3}, after=[right, left])
    write("a.txt", "two")
    assert runtime.show(done.id).data["stale"] == ["a.txt changed"]
    assert "is stale" in runtime.call("end", {"n": 3}, after=[right, left]).reason


@pytest.mark.parametrize("steps", [["begin", []], [["left", ["right"]]], [["left", "nosuch"]]])
def test_a_malformed_flow_runs_nothing(runtime, steps):
    plan(steps)
    assert (runtime.run("f").exit_code, effects()) == (2, [])


def test_a_run_whose_branch_was_withdrawn_is_no_success(runtime):
    plan(left=REVIEW, right=REVIEW)
    runtime.run("f")
    ledger, ids = runtime.project.ledger, waiting(runtime)
    states.WITHDRAW.apply(ledger, ledger.queue.get(ids["left"]))
    plan()
    states.RETAKE.apply(ledger, ledger.queue.get(ids["right"]))
    assert (runtime.run("f").exit_code, "end 0" in effects()) == (10, False)


@pytest.mark.parametrize("by", ["edit", "pick"])
def test_a_join_waits_again_for_a_branch_that_is_being_redone(runtime, by):
    steps = [["left", "right"], "end", "send"]
    plan(steps)
    runtime.run("f", {"page": "a.txt"})
    ids = {row["tool"]: row["id"] for row in runtime.log().data["turns"]}
    plan(steps, left=REVIEW)
    if by == "edit":
        write("a.txt", "two")
        runtime.work(drain=True)
    else:
        runtime.pick(runtime.replay(ids["left"]).id)
    assert runtime.pick(runtime.replay(ids["right"]).id).exit_code == 0
    assert list(waiting(runtime)) == ["left"]
    runtime.approve(waiting(runtime)["left"])
    runtime.work(drain=True)
    assert (list(waiting(runtime)), effects().count("end 0")) == (["send"], 2)
