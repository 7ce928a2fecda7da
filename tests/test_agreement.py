"""benchmarks/agreement.py on a tiny project, and proof that it can find a disagreement."""

import subprocess
import sys

import pytest

from tests.support import ROOT, git

SOURCE = "import os\n\nHOME = os.getcwd()\n"


@pytest.fixture
def ruff_project(repository):
    (repository / "segue.toml").unlink()
    (repository / "ruff.toml").write_text('lint.select = ["F"]\n')
    (repository / "app.py").write_text(SOURCE)
    (repository / ".gitignore").write_text(".claude\n")
    git("add", ".")
    git("commit", "--quiet", "--message=Begin")
    return repository


def agreement(*own):
    """Breaks the layout, then adds an unused import, then an undefined name."""
    command = [sys.executable, ROOT / "benchmarks/agreement.py", ".", "--breakages=3"]
    command += [f"--own={words}" for words in (f"{sys.executable} -m ruff check -n", *own)]
    return subprocess.run(command, capture_output=True, text=True)


def test_segue_agrees_with_ruff_and_the_checkout_is_left_as_it_was(ruff_project):
    before = sorted(ruff_project.iterdir())
    done = agreement()
    assert done.returncode == 0, done.stdout + done.stderr
    assert "own failed 2, " in done.stdout and "both passed 1, disagreed 0" in done.stdout
    assert sorted(ruff_project.iterdir()) == before
    assert (ruff_project / "app.py").read_text() == SOURCE


def test_a_command_that_segue_does_not_know_gives_a_disagreement(ruff_project):
    done = agreement("grep 'HOME = ' app.py")
    assert done.returncode == 1
    assert "| layout | app.py:3 | `grep 'HOME = ' app.py` fails | exit 0" in done.stdout
    assert "disagreed 1" in done.stdout


def test_uncommitted_changes_are_refused(ruff_project):
    (ruff_project / "app.py").write_text("import sys\n")
    assert "uncommitted changes" in agreement().stderr
    assert (ruff_project / "app.py").read_text() == "import sys\n"
