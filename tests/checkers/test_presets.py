"""Each preset's real program, on its sample, with Segue and without."""

import subprocess
from pathlib import Path

import pytest

from segue.checkers import presets
from tests.checkers.support import check, lay_out, places, settings
from tests.support import write


def bare(command):
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True)


def contents(files):
    return {name: Path(name).read_bytes() for name in files}


@pytest.mark.parametrize("name", presets.names())
def test_a_preset_finds_and_fixes_what_the_bare_program_does(runtime, needs, name):
    preset = presets.load(name)
    sample = preset.sample
    needs(preset.command[0])
    settings(f"audit.languages = []\n[checks.{name}]")
    write(".gitignore", "node_modules\n.*_cache\ntarget\n.segue\n")
    lay_out(sample.files)
    typed = contents(sample.files)
    assert bare(sample.check).returncode

    assert check(runtime, check=True).exit_code == 10
    assert contents(sample.files) == typed
    contract = check(runtime)
    assert (places(contract), contract.exit_code) == (sample.entries, 10 if sample.entries else 0)
    fixed, after = contents(sample.files), bare(sample.check)
    assert bool(after.returncode) == bool(sample.entries)
    for path, line, _ in (entry.split(":", 2) for entry in sample.entries):
        assert path in after.stdout + after.stderr and line in after.stdout + after.stderr
    changed = {fact.partition(":")[0] for fact in contract.changed}
    assert changed == {path for path in typed if fixed[path] != typed[path]}

    assert runtime.undo(contract.id).result == "success"
    assert contents(sample.files) == typed
    bare(sample.fix)
    assert contents(sample.files) == fixed
