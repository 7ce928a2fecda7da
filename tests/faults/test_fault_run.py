"""The short version of benchmarks/faults, and proof that it can find fault."""

from contextlib import ExitStack

import pytest

from benchmarks.faults import rounds
from benchmarks.faults.__main__ import first_violation
from benchmarks.faults.broken import BUILDS
from tests import postgres

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def test_nothing_is_lost_doubled_or_unapproved(store, monkeypatch):
    with ExitStack() as stack:
        server = None
        if store == "postgres":  # Its own, because it is crashed.
            server = stack.enter_context(postgres.Server())
            monkeypatch.setenv("SEGUE_DATABASE_URL", server.url())
        report = rounds.run(seed=1, kills=20 if server else 60, server=server)
    assert report.violations == []
    assert report.counts["jobs paid and closed"] > 0
    assert report.counts["server restarts"] == (store == "postgres")


@pytest.mark.parametrize("build", BUILDS)
def test_a_broken_build_is_caught(project, build):
    assert first_violation(build, seed=1)[1]
