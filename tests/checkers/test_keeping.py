"""An agent cannot wave its own error through: keeping it is a person's to approve."""

import pytest

from tests.checkers.support import check, decide, lay_out, read, result, scanner, script, settings


@pytest.fixture(params=["undefined name", "secret", "failed test"])
def grave(request):
    if request.param == "undefined name":
        settings("[checks.ruff]")
    elif request.param == "secret":
        scanner("secrets", [result("token")])
    else:
        script("tests", "sys.exit('1 failed')", "exit")
    lay_out(
        {"ruff.toml": 'lint.select = ["F"]', "a.py": "print(nmae)\n", "a.txt": "bad = 12345678\n"}
    )


def test_it_is_kept_only_once_a_person_approves(runtime, grave):
    checked = check(runtime)
    assert "[r1 keep (if a person approves)]" in checked.summary
    asked = decide(runtime, checked, r1="KEEP")
    assert (asked.result, asked.decision, asked.changed) == ("blocked", "approval", [])
    assert "it would keep a." in asked.reason and "12345678" not in asked.reason
    assert check(runtime, check=True).exit_code == 10
    runtime.approve(asked.id)
    assert runtime.work(drain=True).result == "success"
    after = check(runtime)
    assert after.exit_code == 0 and after.reason.endswith("; 1 finding kept.")


def test_a_group_or_a_fix_beside_it_is_no_way_round(runtime):
    settings("[checks.ruff]")
    lay_out({"ruff.toml": 'lint.select = ["F"]', "a.py": (typed := "import os\nprint(a, b)\n")})
    checked = check(runtime)
    assert decide(runtime, checked, g1="keep").decision == "approval"
    assert "Decide the fixes first" in decide(runtime, checked, r1="fix", r2="keep").instruction
    assert decide(runtime, checked, r1="keep").data["review"] == 2
    assert read("a.py") == typed


def test_what_is_kept_does_not_fail_the_same_tool_in_the_file_of_decisions(runtime):
    settings("[checks.codespell]")
    lay_out({"a.txt": "Read teh note.\n"})
    decide(runtime, check(runtime, "a.txt"), r1="keep")
    assert check(runtime, "a.txt", ".segue-decisions/kept.jsonl").exit_code == 0
