"""benchmarks/agent_loop.py on a tiny repository that has one old finding."""

import subprocess
import sys

from tests.support import ROOT, git

SOURCE = "def old() -> None:\n    print(nowhere)\n"


def test_both_sides_catch_the_planted_error_and_only_the_script_blames_the_old_one(repository):
    (repository / "segue.toml").unlink()
    (repository / "ruff.toml").write_text('lint.select = ["F"]\n')
    for source in (SOURCE, f"LIMIT = 1\n\n\n{SOURCE}"):
        (repository / "app.py").write_text(source)
        git("add", ".")
        git("commit", "--quiet", "--message=Change")
    command = [sys.executable, "-m", "benchmarks.agent_loop", repository, "--verbose"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "| Segue | 1 of 1 | 0 |" in done.stdout
    # In each of two replays: by ruff after the edit, and by ruff and mypy at the stop.
    assert "| plain hook | 1 of 1 | 6 |" in done.stdout
    assert not git("status", "--porcelain", "--ignored")
