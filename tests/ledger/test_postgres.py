"""What only the PostgreSQL store has: a URL, several chains, a connection that can be lost."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from segue import Runtime, extras
from segue.ledger.database import LedgerError
from segue.ledger.records import digest
from tests.postgres import sql
from tests.support import wait_for

pytestmark = [
    pytest.mark.usefixtures("store", "tools"),
    pytest.mark.parametrize("store", ["postgres"], indirect=True),
]

OTHER_SESSIONS = (
    "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
)


def refusal(monkeypatch, url):
    monkeypatch.setenv("SEGUE_DATABASE_URL", url)
    with Runtime() as runtime:
        contract = runtime.call("shout", {"path": "a.txt"})
    assert contract.exit_code == 2
    assert Path("a.txt").read_text() == "text of a"
    return f"{contract.reason} {contract.instruction}"


def test_nothing_is_kept_in_an_embedded_ledger(runtime, database):
    taken = runtime.call("read", {"path": "a.txt"})
    assert sql(database, "SELECT id FROM records") == [(taken.id,)]
    assert not list(Path(".segue").glob("*.sqlite3"))


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@{socket}/db",
        "postgresql+psycopg://me:hunter2@{socket}/db",
        "postgresql://me:hunter2%zz@{socket}/db",
        "postgresql://me:x@hunter2@{socket}/db",
        "postgresql://me:hunter2/x@{socket}/db",
        "postgresql://me:hunter2@{socket}/db?nonsense=1",
        "postgresql://{socket}:hunter2/db",
        "password=my hunter2",
    ],
)
def test_a_bad_url_is_refused_without_being_shown(server, monkeypatch, url):
    socket = str(server.folder).replace("/", "%2F")
    said = refusal(monkeypatch, url.format(socket=socket))
    assert "SEGUE_DATABASE_URL is not a valid" in said
    assert "hunter2" not in said


def test_a_missing_server_database_or_role_is_named(server, monkeypatch):
    nowhere = f"postgresql://me:hunter2@/db?host={server.folder}/none"
    for url, cause in [
        (nowhere, f"{server.folder}/none"),
        (server.url("nope", "postgres:hunter2"), 'database "nope" does not exist'),
        (server.url(user="nobody:hunter2"), 'role "nobody" does not exist'),
    ]:
        said = refusal(monkeypatch, url)
        assert cause in said and "SEGUE_DATABASE_URL" in said
        assert "hunter2" not in said


def test_the_missing_extra_is_named(database, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert 'pip install ".[postgres]"' in refusal(monkeypatch, database)


def test_an_encoding_that_cannot_hold_every_text_is_refused(server, monkeypatch):
    name = server.create("ENCODING LATIN1 TEMPLATE template0")
    assert "--encoding UTF8" in refusal(monkeypatch, server.url(name))


def test_a_plain_role_needs_only_a_schema_beside_an_applications_tables(server, monkeypatch):
    name = server.create()
    server.sql("CREATE ROLE plain LOGIN")
    sql(server.url(name), "CREATE TABLE public.items (); CREATE TABLE public.migrations ()")
    assert "permission denied" in refusal(monkeypatch, server.url(name, "plain"))
    sql(server.url(name), "CREATE SCHEMA segue AUTHORIZATION plain")
    with Runtime() as runtime:
        runtime.call("read", {"path": "a.txt"}, enqueue=True)
        assert runtime.work(drain=True).data["turns"] == 1
        assert runtime.prune().exit_code == runtime.verify().exit_code == 0


def test_commits_are_synced_whatever_the_server_says(server, database):
    server.sql(f"ALTER DATABASE {database.rpartition('/')[2]} SET synchronous_commit = off")
    with Runtime() as runtime:
        assert runtime.project.ledger.database.execute("SHOW synchronous_commit") == [("on",)]


def test_an_open_transaction_holds_up_no_unrelated_run(runtime, ledger, cli, database):
    runtime.call("read", {"path": "c.txt"})
    with ledger.transaction():
        runtime.run("mail", {"path": "a.txt"})
        other = cli.start("run", "mail", "--args", {"path": "b.txt"})
        other.communicate(timeout=120)
        assert other.returncode == 10
    assert sql(database, "SELECT length FROM chains ORDER BY chain") == [(3,), (2,)]
    assert runtime.verify().exit_code == 0
    sql(database, "DELETE FROM records WHERE body LIKE '%\"chain\":2,%'")
    assert "removed" in runtime.verify().reason


def test_a_job_is_queued_by_the_transaction_that_records_the_turn(runtime, ledger, database):
    with pytest.raises(ZeroDivisionError), ledger.transaction():
        runtime.call("read", {"path": "a.txt"}, enqueue=True)
        raise ZeroDivisionError
    assert sql(database, "SELECT * FROM procrastinate_jobs") == []
    queued = runtime.run("mail", {"path": "a.txt"}, enqueue=True)
    together = "SELECT j.args, j.xmin = r.xmin FROM procrastinate_jobs j, records r"
    assert sql(database, together) == [({"item": queued.id}, True)]


def test_a_failed_statement_cannot_pass_as_a_commit(ledger):
    with pytest.raises(LedgerError, match="one of its statements"), ledger.transaction():
        ledger.write_notes({"key": 1})
        with pytest.raises(LedgerError):
            ledger.database.execute("SELECT 1 / 0")
    assert ledger.note("key") is None


def test_a_lost_connection_is_made_anew(runtime, ledger, database):
    token = ledger.database.owner()
    sql(database, f"SELECT pg_terminate_backend(pid, 60000) {OTHER_SESSIONS}")
    assert runtime.call("read", {"path": "a.txt"}).result == "success"
    with Runtime() as other:
        assert other.project.ledger.database.is_alive(token)


@pytest.mark.parametrize("committed", [False, True])
def test_a_turn_is_recorded_once_when_its_commit_is_cut_off(
    runtime, ledger, database, monkeypatch, committed
):
    send, cut = ledger.database._send, threading.Event()

    def send_and_lose(statement, values):
        if statement == "COMMIT" and not cut.is_set():
            cut.set()
            if committed:
                send(statement, values)
            sql(database, f"SELECT pg_terminate_backend(pid, 60000) {OTHER_SESSIONS}")
        return send(statement, values)

    monkeypatch.setattr(ledger.database, "_send", send_and_lose)
    assert runtime.run("mail", {"path": "a.txt"}).id
    runtime.work(drain=True)
    assert cut.is_set()
    assert [each["tool"] for each in runtime.log().data["turns"]] == ["send", "read"]
    assert runtime.verify().exit_code == 0


def test_prune_waits_for_a_turn_that_is_storing_the_same_content(runtime, ledger, database):
    runtime.call("read", {"path": "a.txt"})
    time.sleep(0.002)
    with Runtime() as other, ThreadPoolExecutor(1) as pool:
        with ledger.transaction():
            runtime.call("send", {"path": "a.txt"})
            pruned = pool.submit(other.prune, older_than=0)
            waits = f"SELECT 1 {OTHER_SESSIONS} AND wait_event_type = 'Lock'"
            wait_for(lambda: pruned.done() or sql(database, waits))
        assert pruned.result().data["turns"] == 1
    assert ledger.find_content(digest(b"text of a"))
    assert runtime.verify().exit_code == 0
