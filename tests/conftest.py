"""A scratch project for each test, and the two ways in: the Python API and the command line."""

import os

import pytest
from hypothesis import HealthCheck, settings

from segue import Runtime
from segue.ledger.opening import open_ledger
from tests import postgres
from tests.scripted import scripted
from tests.support import Cli, git

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project, as the current folder, with the embedded ledger."""
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "segue.toml").touch()
    monkeypatch.chdir(folder)
    for name in list(os.environ):
        if name.startswith(("SEGUE_", "GIT_")) and not name.startswith("SEGUE_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SEGUE_DEBUG", "1")
    monkeypatch.setenv("SEGUE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    return folder


@pytest.fixture
def repository(project):
    git("init", "--quiet", "--initial-branch=main")
    return project


@pytest.fixture(scope="session")
def server():
    """The session's own PostgreSQL server, with the database `ledger` as a template."""
    if reason := postgres.missing():
        pytest.skip(reason)
    with postgres.Server() as started:
        started.sql("CREATE DATABASE ledger")
        open_ledger(started.folder / "home", started.url("ledger")).database.close()
        yield started


@pytest.fixture
def database(server):
    """The URL of an empty PostgreSQL ledger."""
    name = server.create("TEMPLATE ledger")
    yield server.url(name)
    server.drop(name)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, project, monkeypatch):
    """Runs the test once against each store."""
    if request.param == "postgres":
        monkeypatch.setenv("SEGUE_DATABASE_URL", request.getfixturevalue("database"))
    return request.param


@pytest.fixture
def runtime(store, project):
    with Runtime(project) as opened:
        yield opened


@pytest.fixture
def cli(project):
    return Cli(project)


@pytest.fixture
def model(project):
    with scripted() as scripted_model:
        yield scripted_model


def pytest_sessionfinish(session):
    """In CI everything is installed, so a skip is a test that silently stopped running."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("SEGUE_TEST_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
