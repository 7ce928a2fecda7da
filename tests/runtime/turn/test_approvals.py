"""The checks of the gate that only unusual orders of events reach."""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import segue
from segue import Runtime
from tests.support import drop_in, effects, git, write

AGENT = """
    @tool(effect="none")
    def check(draft: Path): ...

    @tool(effect="local")
    def stamp(draft: Path): mark(draft.read_text())

    @tool(effect="external")
    def announce(): mark("announced")

    @tool(effect="external")
    def deploy(site: Path): mark("deployed")
"""
DRAFT = {"draft": "draft.md"}


@pytest.fixture
def runtime(project):
    drop_in(AGENT)
    write("draft.md", "checked")
    with Runtime(project) as opened:
        yield opened


def test_an_approval_lapses_with_the_turn_that_its_request_rested_on(runtime):
    checked = runtime.call("check", DRAFT)
    runtime.approve(runtime.call("announce", after=checked.id).id)
    write("draft.md", "edited since")
    assert (runtime.call("announce").decision, effects()) == ("approval", [])


def test_a_folder_in_place_of_an_approved_file_is_named_as_a_change(runtime):
    write("site", "one page")
    runtime.approve(runtime.call("deploy", {"site": "site"}).id)
    Path("site").unlink()
    write("site/secrets.env", "oops")
    again = runtime.call("deploy", {"site": "site"})
    assert (again.data["changes"], effects()) == (["the set of files changed"], [])


def test_a_used_approval_whose_row_is_put_back_in_the_queue_runs_nothing(runtime):
    runtime.approve(runtime.call("announce").id)
    with closing(sqlite3.connect(".segue/ledger.sqlite3", isolation_level=None)) as ledger:
        ledger.execute("CREATE TEMP TABLE saved AS SELECT * FROM items")
        runtime.work(drain=True)
        ledger.execute("INSERT INTO items SELECT * FROM saved")
    assert (runtime.work(drain=True).exit_code != 0, effects()) == (True, ["announced"])


def test_an_edit_just_after_a_turn_was_found_fresh_is_noticed(runtime, monkeypatch):
    checked = runtime.call("check", DRAFT)
    file_digest = hashlib.file_digest

    def hash_then_edit(file, algorithm):
        found = file_digest(file, algorithm)
        write("draft.md", "never checked")
        return found

    monkeypatch.setattr(hashlib, "file_digest", hash_then_edit)
    refusal = runtime.call("stamp", DRAFT, after=checked.id)
    assert (refusal.data.get("stale"), effects()) == (["draft.md changed"], [])


def test_an_audit_by_other_code_than_todays_does_not_clear_a_file(runtime, tmp_path):
    older = tmp_path / "older" / "segue"
    shutil.copytree(Path(segue.__file__).parent, older, copy_function=os.symlink)
    module = older / "accents" / "__init__.py"
    source = module.read_text()
    module.unlink()
    module.write_text(f"{source}# An older release.\n")
    git("init", "--bare", "--initial-branch=main", "site.git")
    write("post.md", "Você não recebeu o relatório.\n")
    audit = [sys.executable, "-B", "-m", "segue", "audit", "post.md"]
    subprocess.run(audit, env=os.environ | {"PYTHONPATH": str(older.parent)}, check=True)
    args = {"path": "post.md", "remote": "site.git"}
    assert runtime.call("publish", args).next == "stop"
    runtime.call("audit", {"path": "post.md"})
    assert runtime.call("publish", args).decision == "approval"


PAY = """
    @tool(effect="external")
    def pay(to: str, amount: int): mark(f"{to} {amount}")
"""


def test_a_call_that_uses_an_approval_takes_over_its_item(runtime):
    drop_in(PAY, "pay")
    runtime.approve(runtime.call("pay", {"to": "ana", "amount": 1}).id, max={"amount": 5})
    runtime.call("pay", {"to": "ana", "amount": 2})
    assert (effects(), runtime.queue().data["items"]) == (["ana 2"], [])


def test_an_approval_that_does_not_cover_a_call_hides_none_that_does(runtime):
    drop_in(PAY, "pay")
    for to in ("ana", "rui"):
        runtime.approve(runtime.call("pay", {"to": to, "amount": 1}).id, max={"amount": 5})
    runtime.call("pay", {"to": "rui", "amount": 2})
    assert effects() == ["rui 2"]


def test_a_direct_call_uses_the_approval_of_a_flows_step_and_the_flow_goes_on(runtime):
    drop_in(PAY, "pay")
    write("segue.toml", 'flows.all = ["pay", "stamp"]')
    runtime.approve(runtime.run("all", {"to": "ana", "amount": 1} | DRAFT).id)
    runtime.call("pay", {"amount": 1, "to": "ana"})
    runtime.work(drain=True)
    assert effects() == ["ana 1", "checked"]


@pytest.mark.parametrize("other", ["flow", "replay", "continuation"])
def test_the_approval_of_a_direct_call_serves_no_other_work(runtime, other):
    write("segue.toml", 'flows.all = ["announce"]')
    asked = runtime.call("announce")
    runtime.approve(asked.id)
    attempt = {
        "flow": lambda: runtime.run("all"),
        "replay": lambda: runtime.replay(asked.id),
        "continuation": lambda: runtime.call("announce", after=runtime.call("check", DRAFT).id),
    }[other]()
    assert (attempt.decision, effects()) == ("approval", [])


def test_the_approval_of_a_replay_serves_no_direct_call(runtime):
    runtime.approve(runtime.replay(runtime.call("announce").id).id)
    assert (runtime.call("announce").decision, effects()) == ("approval", [])
