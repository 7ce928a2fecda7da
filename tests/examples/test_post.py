"""The post example ends with one publication, wherever its worker is killed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, wait_for

STEPS = ["compose", *["style", "facts", "edit", "revise"] * 2, "style", "facts", "edit"]

# A worker that is killed in its first turn: just before the commit that records it, with all of
# that transaction's statements sent, or else just after it.
DYING = """
import os, signal, sys
from segue import Runtime
from segue.runtime.queue import take

commit = take._commit

def die(turn, *rest):
    if sys.argv[1] == "before":
        with turn.ledger.transaction():
            commit(turn, *rest)
            os.kill(os.getpid(), signal.SIGKILL)
    commit(turn, *rest)
    os.kill(os.getpid(), signal.SIGKILL)

take._commit = die
Runtime().work(drain=True)
"""


@pytest.fixture
def kill(runtime, project):
    shutil.copytree(ROOT / "examples/post", project, dirs_exist_ok=True)

    def worker(when):
        assert subprocess.run([sys.executable, "-c", DYING, when]).returncode == -9
        wait_for(lambda: not runtime.queue().data["running"])

    return worker


def test_a_kill_at_every_turn_loses_no_step_and_doubles_none(runtime, kill):
    run = runtime.run("post", {"post": "post.md"}, enqueue=True).id
    for _ in [*STEPS, "release"]:
        kill("before")
        kill("after")
    (request,) = runtime.queue().data["items"]
    runtime.approve(request["id"])
    kill("before")
    (question,) = runtime.queue().data["items"]
    assert question["decision"] == "outcome"
    runtime.answer(question["id"], {"happened": True})
    assert runtime.work(drain=True).data == {"turns": 0, "failed": 0, "waiting": 0, "ready": 0}
    assert Path("released.txt").read_text() == "Recife was founded in 1537. It is warm.\n"
    turns = [row for page in (1, 2) for row in runtime.log(run=run, page=page).data["turns"]]
    done = [row["tool"] for row in turns if row["next"] == "continue" and row["tool"] in STEPS]
    assert sorted(done) == sorted(STEPS)
    assert runtime.verify().exit_code == 0
