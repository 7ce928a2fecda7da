"""`requires` with real programs: every file that the call gets, and today's configuration."""

import pytest

from tests.checkers.support import check, commit, lay_out, script, settings
from tests.support import drop_in, effects, write


@pytest.fixture(autouse=True)
def ship(project):
    drop_in('@tool(effect="local")\ndef ship(path: Path) -> None:\n    mark("shipped")')


def ships(runtime, path):
    before = len(effects())
    contract = runtime.call("ship", {"path": path})
    assert (contract.result == "success") == (len(effects()) > before)
    return contract.result == "success"


@pytest.mark.parametrize("name", ["ruff", "ruff-format"])
def test_a_folder_that_git_ignores_is_covered(runtime, name):
    settings(f'[checks.{name}]\n[tools.ship]\nrequires = ["{name}"]')
    commit({".gitignore": "out\n", "out/a.py": "print( nmae)\n"})
    assert not ships(runtime, "out")
    assert check(runtime, "out/a.py", check=True).exit_code == 10
    assert not ships(runtime, "out")
    write("out/a.py", "print(1)\n")
    check(runtime, "out/a.py")
    assert ships(runtime, "out")


def test_a_result_rests_on_the_configuration_that_was_extended(runtime):
    settings('[checks.ruff]\n[tools.ship]\nrequires = ["ruff"]')
    lay_out({"ruff.toml": 'extend = "cfg/base.toml"\n', "a.py": "import os\n"})
    write("cfg/base.toml", 'lint.select = ["E"]\n')
    checked = check(runtime, "a.py")
    assert ships(runtime, "a.py")
    write("cfg/base.toml", 'lint.select = ["F"]\n')
    assert runtime.show(checked.id).data["stale"] and not ships(runtime, "a.py")


def test_the_check_runs_again_since_a_program_may_read_anything(runtime):
    script("lint", "sys.exit(Path('strict').exists())", "exit")
    settings('[tools.ship]\nrequires = ["lint"]')
    write("a.txt", "One.\n")
    check(runtime, "a.txt")
    assert ships(runtime, "a.txt")
    write("strict", "")
    assert not ships(runtime, "a.txt")
    assert runtime.verify().result == "success" and not runtime.project.ledger.queue.in_state(
        "running"
    )
