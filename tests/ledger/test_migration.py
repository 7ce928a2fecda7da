"""A ledger of version 1 opens whole on either store, and its contents stay as they were."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from segue import Runtime
from segue.ledger import sqlite
from segue.ledger.opening import open_ledger
from tests.support import ROOT

RELEASE = ROOT / "tests/compatibility/v1"
IDS = json.loads((RELEASE / "turns.json").read_bytes())["ids"]
TABLES = "records", "chains", "blobs", "notes", "items"


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, project, monkeypatch):
    """The released project, with its rows in a schema of version 1."""
    shutil.copytree(RELEASE / "project", project, dirs_exist_ok=True)
    Path("state").rename(".segue")
    if request.param == "sqlite":
        yield "sqlite"
        return
    server = request.getfixturevalue("server")
    from segue.ledger import postgres_schema as schema

    url = server.url(name := server.create())
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", {1: schema.MIGRATIONS[1]})
        target = open_ledger(project / ".segue", url).database
    with closing(target), closing(sqlite3.connect(".segue/ledger.sqlite3")) as source:
        for table in TABLES:
            for row in source.execute(f"SELECT * FROM {table}"):
                target.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
        target.execute("SELECT setval('records_seq_seq', 1000)")
    Path(".segue/ledger.sqlite3").unlink()
    monkeypatch.setenv("SEGUE_DATABASE_URL", url)
    yield "postgres"
    server.drop(name)


def test_old_and_new_turns_share_one_ledger(runtime):
    assert runtime.verify().exit_code == 0
    ledger = runtime.project.ledger
    assert ledger.database.execute("SELECT DISTINCT depth, lasting FROM blobs") == [(0, 1)]
    assert runtime.work(drain=True).data["waiting"] == 2
    assert Path("sent.txt").read_text("utf-8").startswith("ana: ")
    assert runtime.replay(IDS["audit"]).result != "failed"
    assert runtime.undo(IDS["audit"]).exit_code == runtime.verify().exit_code == 0
    assert ledger.database.execute("SELECT max(depth) FROM blobs") > [(0,)]


def test_a_migration_that_fails_half_way_changes_nothing(store, monkeypatch):
    with monkeypatch.context() as patch, Runtime() as runtime:
        if store == "sqlite":
            patch.setitem(sqlite.MIGRATIONS, 2, (*sqlite.MIGRATIONS[2], "SELECT broken"))
        else:
            from segue.ledger.postgres_schema import MIGRATIONS

            whole = MIGRATIONS[2]
            patch.setitem(MIGRATIONS, 2, lambda to: (whole(to), to.execute("SELECT broken")))
        assert runtime.log().result == "failed"
    with Runtime() as runtime:
        assert runtime.verify().exit_code == 0
