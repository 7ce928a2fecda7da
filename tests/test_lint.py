"""The rules of `make lint` can fail, and the pages for contributors describe the real layout."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support import ROOT, read

TYPE_ONLY = "import typing\nif typing.TYPE_CHECKING:\n    import segue.prose.formats.markdown"


@pytest.mark.parametrize(
    ("file", "code", "rule"),
    [
        ("chat/calls.py", "rows = project.ledger.queue; rows.remove_item(item)", "only read"),
        ("hook/reply.py", "project.ledger.database.execute('DELETE FROM items')", "only read"),
        ("hook/precheck.py", "import sqlite3", "changes the queue or the ledger"),
        ("web/app.py", "from segue.runtime.turn import states", "changes the queue or the ledger"),
        ("web/app.py", "from segue.ledger import artifacts", "changes the queue or the ledger"),
        ("prose/passage.py", TYPE_ONLY, "that is only for types"),
        ("prose/passage.py", "from segue.prose import FORMATS", "that is only for types"),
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


def test_the_architecture_page_has_the_layers_that_are_linted():
    rules = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["importlinter"]["contracts"]
    page = read(ROOT / "docs/architecture.md")
    for rule in (rule for rule in rules if rule["type"] == "layers"):
        folder = rule["containers"][0].replace(".", "/")
        table = page.partition(f"| in `src/{folder}/`")[2].partition("\n\n")[0]
        rows = [re.findall(r"`(\w+)", row.split("|")[1]) for row in table.splitlines()[2:]]
        assert [" | ".join(row) for row in rows] == rule["layers"]
        for name in (name for row in rows for name in row):
            tests = ROOT / folder.replace("segue", "tests") / name
            assert tests.is_dir() == (ROOT / "src" / folder / name).is_dir(), name


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_each_file_that_a_contributor_is_sent_to_exists(page):
    paths = re.findall(r"`(\w+/[\w/]+\.py)`", read(ROOT / page))
    assert paths
    for path in (path for path in paths if "NAME" not in path):
        assert (ROOT / path).is_file() or (ROOT / "src/segue" / path).is_file(), path
