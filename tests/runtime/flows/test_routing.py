"""What `next` and `scope` do to the work that follows."""

import json
from pathlib import Path

import pytest

from tests.support import drop_in, effects, output, write

STEPS = """
    @tool(effect="none")
    def first(next: str = "continue", scope: dict | None = None, source: Path | None = None):
        mark("first")
        return Contract(
            result="partial", next=next, reason="As told.", scope=scope or {}, data={"n": 1}
        )

    @tool(effect="none")
    def second(n: int, label: str = "plain"):
        mark(f"second {n} {label}")
        return {"m": n + 1}

    @tool(effect="none")
    def third(n: int, m: int, name: str):
        mark(f"third {n} {m} {name}")
"""


@pytest.fixture(autouse=True)
def steps(runtime):
    drop_in(STEPS)
    write("segue.toml", '[flows]\nall = ["first", "second", "third"]')


def waiting(runtime):
    return [(item["tool"], item["decision"]) for item in runtime.queue().data["items"]]


def test_a_flow_fills_parameters_from_the_run_and_from_earlier_data(runtime):
    assert runtime.run("all", {"name": "x", "label": "given"}).exit_code == 0
    assert effects() == ["first", "second 1 given", "third 1 2 x"]
    assert waiting(runtime) == []


def test_ask_names_the_missing_fields_and_resuming_redoes_nothing(runtime):
    asked = runtime.run("all")
    assert (asked.result, asked.next, asked.data["missing"]) == ("blocked", "ask", ["name"])
    assert runtime.run("all").id == asked.id
    assert runtime.answer(asked.id, {"name": 5}).exit_code == 2
    assert runtime.answer(asked.id, {"name": "late"}).exit_code == 0
    assert runtime.run("all").exit_code == 0
    assert effects() == ["first", "second 1 plain", "third 1 2 late"]


def test_an_answer_reaches_only_its_own_item(runtime):
    one, two = (runtime.call("third", {"n": n, "m": 0}) for n in (1, 2))
    runtime.answer(two.id, {"name": "for two"})
    assert runtime.work(drain=True).exit_code == 10
    assert effects() == ["third 2 0 for two"]
    assert [item["id"] for item in runtime.queue().data["items"]] == [one.id]


def test_a_partial_answer_is_kept_and_the_rest_asked_for(runtime):
    runtime.answer(runtime.call("third").id, {"n": 1, "m": 2})
    again = runtime.call("third")
    assert again.data["missing"] == ["name"]
    runtime.answer(again.id, {"name": "x"})
    runtime.work(drain=True)
    assert effects() == ["third 1 2 x"]


def test_review_holds_a_flow_and_keeps_the_artifact_until_it_is_accepted(runtime):
    held = runtime.run("all", {"next": "review", "name": "x"})
    assert (waiting(runtime), output(held)) == ([("first", "review")], {"n": 1})
    assert runtime.work(drain=True).exit_code == 10
    runtime.approve(held.id)
    assert runtime.work(drain=True).exit_code == 0
    assert effects() == ["first", "second 1 plain", "third 1 2 x"]


def test_nothing_continues_from_a_stop(runtime):
    stopped = runtime.run("all", {"next": "stop", "name": "x"})
    assert "says `stop`" in runtime.call("second", after=stopped.id).reason
    assert (effects(), waiting(runtime)) == (["first"], [])


def test_deny_closes_a_waiting_run(runtime):
    runtime.deny(runtime.run("all").id, reason="not needed")
    assert runtime.work(drain=True).data["turns"] == 0


def test_retry_backs_off_and_then_stops_with_the_reason(runtime):
    drop_in(
        """
        @tool(effect="none")
        def flaky():
            mark(time.time())
            return Contract(result="failed", next="retry", reason="The server is busy.")
        """,
        "flaky",
    )
    write("segue.toml", "[tools.flaky]\nattempts = 3\nbackoff = 0.2")
    assert runtime.call("flaky").next == "retry"
    taken = []
    runtime.work(drain=True, on_turn=taken.append)
    assert [each.next for each in taken] == ["retry", "stop"]
    assert taken[-1].reason == "Gave up after 3 attempts: The server is busy."
    one, two, three = map(float, effects())
    assert (two - one >= 0.2, three - two >= 0.4) == (True, True)


def test_only_continue_or_a_named_tool_may_follow(runtime):
    held = runtime.call("first", {"next": "review"})
    assert "says `review`" in runtime.call("second", after=held.id).reason
    held = runtime.call("first", {"next": "review", "scope": {"allows": [{"tool": "second"}]}})
    assert runtime.call("second", after=held.id).exit_code == 0


@pytest.mark.parametrize("denied", ["second", "effect:none"])
def test_no_approval_lifts_a_denial(runtime, denied):
    refusal = runtime.run("all", {"scope": {"denies": [denied]}, "name": "x"})
    assert (refusal.result, refusal.next) == ("blocked", "stop")
    assert f"denies {denied}" in refusal.reason
    assert runtime.approve(refusal.id).exit_code == 2
    assert effects() == ["first"]


def test_pins_fill_arguments_and_a_departure_goes_to_the_gate(runtime):
    scope = {"allows": [{"tool": "second", "args": {"label": "pinned"}}]}
    earlier = runtime.call("first", {"scope": scope})
    assert runtime.call("second", after=earlier.id).exit_code == 0
    wider = runtime.call("second", {"label": "other"}, after=earlier.id)
    assert wider.data["changes"] == ['label was pinned to "pinned" and is "other"']
    unnamed = runtime.call("third", {"m": 1, "name": "x"}, after=earlier.id)
    assert "supports only second" in unnamed.reason
    assert effects() == ["first", "second 1 pinned"]
    runtime.approve(wider.id)
    runtime.work(drain=True)
    assert effects()[2:] == ["second 1 other"]


def test_a_scope_never_stands_in_for_an_approval(runtime):
    drop_in('@tool(effect="external")\ndef send(): mark("sent")', "send")
    earlier = runtime.call("first", {"scope": {"allows": [{"tool": "send"}]}})
    assert runtime.call("send", after=earlier.id).decision == "approval"


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (lambda: write("a.txt", "two"), "a.txt changed"),
        (lambda: Path("a.txt").unlink(), "a.txt is gone"),
        (lambda: drop_in(STEPS + "    # edited"), "the code of first changed"),
    ],
)
def test_staleness_is_inherited_and_says_what_changed(runtime, edit, why):
    write("a.txt", "one")
    later = runtime.call("second", after=runtime.call("first", {"source": "a.txt"}).id)
    assert runtime.show(later.id).data["stale"] == []
    edit()
    assert why in runtime.show(later.id).data["stale"]
    refusal = runtime.call("third", {"n": 1, "name": "x"}, after=later.id)
    assert (refusal.exit_code, why in refusal.reason) == (10, True)
    assert len(effects()) == 2


def test_a_flow_goes_back_to_the_step_that_went_stale(runtime):
    write("a.txt", "one")
    runtime.answer(runtime.run("all", {"source": "a.txt"}).id, {"name": "x"})
    write("a.txt", "two")
    assert runtime.work(drain=True).exit_code == 0
    assert effects() == ["first", "second 1 plain"] * 2 + ["third 1 2 x"]


def test_a_drain_ends_though_two_runs_make_each_other_stale(runtime):
    source = """
        @tool(effect="local")
        def sign(path: Path, name: str) -> None: path.write_text(name)

        @tool(effect="external")
        def post(path: Path) -> None: mark("posted")
    """
    drop_in(source, "letter")
    write("segue.toml", 'flows.letter = ["sign", "post"]')
    write("a.txt", "unsigned")
    for name in ("ana", "rui"):
        runtime.run("letter", {"path": "a.txt", "name": name})
    assert runtime.work(drain=True).data["waiting"] == 2


def test_data_is_passed_by_reference(runtime):
    earlier = runtime.call("first")
    assert runtime.call("second", {"n": {"$data": f"{earlier.id}.n"}}).data == {"m": 2}
    assert "has no 'x'" in runtime.call("second", {"n": {"$data": f"{earlier.id}.x"}}).reason


def test_a_misspelt_flow_step_or_argument_fails_before_anything_runs(runtime):
    assert "no flow 'al'" in runtime.run("al").reason
    assert "takes 'nmae'" in runtime.run("all", {"nmae": "x"}).reason
    write("segue.toml", '[flows]\nall = ["first", "secnod"]')
    assert "no tool 'secnod'" in runtime.run("all").reason
    assert effects() == []


def test_several_workers_drain_around_what_waits(runtime, cli):
    for number in range(20):
        runtime.run("all", {"name": str(number)} if number % 5 else {}, enqueue=True)
    assert effects() == []
    workers = [cli.start("work", "--drain") for _ in range(3)]
    taken = [json.loads(worker.communicate()[0])["data"]["turns"] for worker in workers]
    assert sum(taken) == 60
    finished = sorted(int(line.split()[-1]) for line in effects() if line.startswith("third"))
    assert finished == [number for number in range(20) if number % 5]
    assert waiting(runtime) == [("third", "input")] * 4
    assert runtime.verify().exit_code == 0


def test_the_queue_and_the_log_page(runtime):
    ids = [runtime.call("third", {"n": n}).id for n in range(20)]
    assert runtime.queue().instruction == "For more, run: segue queue --page 2"
    assert [row["id"] for p in (1, 2) for row in runtime.queue(page=p).data["items"]] == ids
    assert [row["id"] for p in (1, 2) for row in runtime.log(page=p).data["turns"]] == ids[::-1]
    assert [row["id"] for row in runtime.log(run=ids[3]).data["turns"]] == [ids[3]]
