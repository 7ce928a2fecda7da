"""What only version 2 of the ledger stores. test_released.py covers the rest of that folder."""

import json
import shutil
from pathlib import Path

import pytest

from segue import Runtime
from segue.runtime.history.prune import prune_hook_turns
from tests.compatibility.record_v2 import long_text
from tests.support import write

RELEASE = Path(__file__).with_name("v2")
IDS = json.loads((RELEASE / "turns.json").read_bytes())["ids"]


@pytest.fixture
def old(project, store):
    shutil.copytree(RELEASE / "project", project, dirs_exist_ok=True)
    Path("state").rename(".segue")
    with Runtime() as runtime:
        assert store == "sqlite" or runtime.move().result == "success"
        yield runtime


def test_contents_and_records_that_were_packed_against_others_read_back(old):
    database = old.project.ledger.database
    assert database.execute("SELECT 1 FROM blobs WHERE depth > 2")
    assert database.execute("SELECT 1 FROM records WHERE body = ''")
    assert old.show(IDS["longer"]).data["caller"] == "editor"
    assert old.undo(IDS["longer"]).result == "success"
    assert Path("long.md").read_text("utf-8") == long_text(61)


def test_only_the_hooks_turn_is_pruned_unasked(old):
    write("segue.toml", "retention.hook_days = 0")
    old.project.refresh()
    old.project.ledger.database.execute("UPDATE leases SET since = 1")
    prune_hook_turns(old.project)
    assert [name for name, id in IDS.items() if old.show(id).artifact is None] == ["hook"]
    assert old.verify().result == "success"
