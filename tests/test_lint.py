"""The rules of `make lint` can fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

TYPE_ONLY = "import typing\nif typing.TYPE_CHECKING:\n    import segue.prose.formats.markdown"


@pytest.mark.parametrize(
    ("file", "code", "rule"),
    [
        ("chat/calls.py", "rows = project.ledger.queue; rows.remove_item(item)", "only read"),
        ("hook/reply.py", "project.ledger.database.execute('DELETE FROM items')", "only read"),
        ("hook/precheck.py", "import sqlite3", "changes the queue or the ledger"),
        ("web/app.py", "from segue.runtime.turn import states", "changes the queue or the ledger"),
        ("prose/passage.py", TYPE_ONLY, "only for types"),
    ],
)
def test_a_rule_is_broken_by(tmp_path, file, code, rule):
    only_code = shutil.ignore_patterns("__pycache__", "*.bin", "*.marisa")
    for folder in ("src", "lint"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=only_code)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with (tmp_path / "src/segue" / file).open("a") as source:
        source.write(f"\n{code}\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    env = os.environ | {"PYTHONPATH": str(tmp_path / "src"), "COLUMNS": "200"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert f"{rule} BROKEN" in done.stdout
