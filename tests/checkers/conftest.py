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
        pytest.skip("eslint, prettier and secretlint need: npm install, in tests/checkers/programs")
    (project / "node_modules").symlink_to(PROGRAMS)
