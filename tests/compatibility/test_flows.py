"""Runs that release 1.0 left part-way, in `flows-v1`: each goes on from where it stood.

They wait for an input (tea, already bought), an approval (rice) and a review (yacht); salt is
approved.
"""

import shutil
from pathlib import Path

from segue import Runtime


def test_runs_that_were_waiting_go_on(project, store):
    shutil.copytree(Path(__file__).with_name("flows-v1"), project, dirs_exist_ok=True)
    Path("state").rename(".segue")
    with Runtime() as runtime:
        assert store == "sqlite" or runtime.move().result == "success"
        ids = {item["decision"]: item["id"] for item in runtime.queue().data["items"]}
        assert runtime.run("order", {"item": "rice", "shelf": "top"}).id == ids["approval"]
        runtime.answer(ids["input"], {"shelf": "low"})
        assert runtime.run("order", {"item": "tea"}).exit_code == 0
        runtime.approve(ids["approval"])
        runtime.approve(ids["review"])
        assert runtime.work(drain=True).data["waiting"] == 1
        assert runtime.run("order", {"item": "yacht", "shelf": "top"}).decision == "approval"
        assert runtime.run("order", {"item": "tea"}).data["already_ran"]
        assert runtime.verify().exit_code == 0
    assert sorted(Path("done.txt").read_text().splitlines()) == [
        "bought rice for 7",
        "bought salt for 7",
        "filed rice at 7 on top",
        "filed salt at 7 on top",
        "filed tea at 7 on low",
    ]
