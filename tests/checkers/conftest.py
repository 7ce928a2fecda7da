import os
import shutil
import sys
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import ROOT

PROGRAMS = ROOT / "tests/checkers/programs/node_modules"


@pytest.fixture
def runtime(project):
    with Runtime(project) as opened:
        yield opened


@pytest.fixture
def node_modules(project):
    if not PROGRAMS.is_dir():
        pytest.skip("the programs from npm need: npm install, in tests/checkers/programs")
    (project / "node_modules").symlink_to(PROGRAMS)


@pytest.fixture
def needs(monkeypatch, node_modules, tmp_path_factory):
    """Skips the test unless the programs are installed, here or where `.ci/run` puts them."""
    own = [Path(sys.executable).parent, PROGRAMS / ".bin", ROOT / "build/tools/bin"]
    search = [*map(str, own), os.environ["PATH"], str(ROOT / "build/semgrep/bin")]
    monkeypatch.setenv("PATH", os.pathsep.join(search))
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp() / "go"))

    def need(*programs):
        if missing := [name for name in programs if not shutil.which(name)]:
            pytest.skip(f"{missing[0]} is not installed; see .ci/run")

    return need
