"""A project pays for the accent engine only where it is on."""

import json
import subprocess
import sys

import pytest

from tests.support import write

WATCHED = """
import json, sys
from segue.cli import main

opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
sys.argv[0] = "segue"
main()
with open("seen.json", "w") as seen:
    json.dump([[*sys.modules], opened], seen)
"""
TABLES = {f"segue.prose{part}" for part in ("", ".formats", ".languages", ".passage", ".words")}


def engine_used(project, languages, words):
    """The engine's modules that a command imports, and its files that it opens."""
    write("ruff.toml", 'lint.select = ["F"]\n')
    write("segue.toml", f"[audit]\nlanguages = {languages}\n[checks.ruff]\n")
    event = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Write",
        "cwd": str(project),
        "tool_input": {"file_path": str(write("a.py", "print(missing)\n").resolve())},
    }
    command = [sys.executable, "-c", WATCHED, *words]
    ran = subprocess.run(command, input=json.dumps(event), capture_output=True, encoding="utf-8")
    assert "missing" in ran.stdout + ran.stderr
    modules, opened = json.loads((project / "seen.json").read_text())
    engine = ("segue.accents", "segue.prose", "marisa_trie", "numpy")
    return (
        {name for name in modules if name.startswith(engine)} - TABLES,
        [path for path in opened if path.endswith("weights.bin")],
    )


@pytest.mark.parametrize("words", [["check", "a.py"], ["hook", "--checks"]], ids=" ".join)
def test_the_engine_is_neither_imported_nor_hashed_where_it_is_off(project, words):
    assert engine_used(project, "[]", words) == (set(), [])


def test_it_is_where_it_is_on(project):
    modules, opened = engine_used(project, '["pt-BR"]', ["check", "a.py"])
    assert "segue.accents" in modules
    assert opened
