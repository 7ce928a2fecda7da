"""The real ruff."""

import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from segue.checkers.readers import Printed, ruff
from tests.checkers.support import (
    check,
    commit,
    decide,
    findings,
    open_entries,
    places,
    read,
    rules,
    settings,
)
from tests.support import git, output, write

RUFF = Path(sys.executable).with_name("ruff")
CODE = 'import os\n\nname = f"a"\nif name == None:\n    print(missing)\n'


@pytest.fixture(autouse=True)
def configured(project):
    settings("[checks.ruff]")
    write("ruff.toml", 'fix = true\n[lint]\nselect = ["E", "F", "I", "UP"]\n')


def ids(contract):
    return {each["rule"]: each["id"] for each in open_entries(contract)}


def test_a_safe_fix_is_applied_and_the_rest_is_handed_back(cli):
    write("a.py", f"{CODE}import re  # noqa: E402, F401, I001\n")
    contract = cli("check", "a.py", exit=10)
    assert read("a.py").startswith(CODE.replace('f"a"', '"a"'))
    assert contract["changed"] == ["a.py: 1 fix applied"]
    assert rules(contract, "REVIEW") == ["E711", "F401", "F821"]
    assert {"E402", "F401"} <= set(rules(contract, "SKIP"))
    assert "+if name is None:" in contract["summary"]
    assert not Path(".ruff_cache").exists()


def test_entries_are_fixed_kept_or_edited_and_a_kept_one_may_move(runtime):
    write("a.py", CODE)
    checked = check(runtime)
    found = ids(checked)
    assert decide(runtime, checked, **{found["F821"]: "fix"}).result == "failed"
    decided = decide(runtime, checked, **{found["E711"]: "fix", found["F401"]: "keep"})
    assert ids(decided) == {"F821": found["F821"]}
    write("a.py", "# A new first line.\n" + read("a.py").replace("missing", "name"))
    again = check(runtime)
    assert (again.exit_code, rules(again, "SKIP")) == (0, ["kept"])
    assert "import os" in read("a.py") and "is None" in read("a.py")


def test_taking_the_rest_applies_no_unsafe_fix(runtime):
    write("a.py", "import os\n")
    runtime.call("decide", {"turn": check(runtime).id, "accept_rest": True})
    assert read("a.py") == "import os\n"


def test_settings_move_any_rule(runtime):
    settings('fix = ["F401", "E7*"]\nreview = ["F541"]\nskip = ["F821"]')
    write("a.py", CODE)
    contract = check(runtime)
    assert (rules(contract, "REVIEW"), rules(contract, "SKIP")) == (["F541"], ["F821"])
    assert "import os" not in read("a.py") and "is None" in read("a.py")


SAMPLES = {
    "overlapping": "import sys, os\nfrom typing import List, Set\n\nx: Set[List[int]] = None\n",
    "a-whole-block": "def f():\n    import os\n    import re\n\n\ndef g():\n    a = 1\n    b = 2\n",
    "emoji-tabs-crlf": '\ufeffif 1:\r\n\tx = ["😀😀\té", f"b", 1 == None]\r\n',
}


@pytest.mark.parametrize("code", SAMPLES.values(), ids=SAMPLES)
def test_fixing_every_entry_gives_the_bytes_that_ruff_does(runtime, code):
    for name in ("a.py", "b.py"):
        write(name, code)
    subprocess.run([RUFF, "check", "-qn", "--fix", "--unsafe-fixes", "b.py"], capture_output=True)
    contract = check(runtime, "a.py")
    for _ in range(3):
        if fixable := [each["id"] for each in open_entries(contract) if each["candidates"][1:]]:
            contract = decide(runtime, contract, **dict.fromkeys(fixable, "fix"))
    assert read("a.py") == read("b.py") != code


def test_columns_count_code_points(runtime):
    write("a.py", SAMPLES["emoji-tabs-crlf"])
    (fix,) = findings(check(runtime, check=True), "FIX")
    assert (fix["line"], fix["column"], fix["word"]) == (2, 15, 'f"b"')


def test_the_diff_is_of_all_passes_and_nothing_is_written(runtime):
    write("a.py", code := SAMPLES["overlapping"])
    git("init", "--quiet")
    write("a.patch", check(runtime, "a.py", diff=True).output.diff)
    assert read("a.py") == code
    checked = check(runtime, "a.py")
    fixed = read("a.py")
    runtime.undo(checked.id)
    assert read("a.py") == code
    git("apply", "a.patch")
    assert read("a.py") == fixed


def test_only_changed_lines_are_fixed(runtime):
    write("a.py", 'old = f"a"\n')
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message=First")
    write("a.py", 'new = "%s" % (f"b",)\nold = f"a"\n')
    check(runtime, changed="HEAD")
    assert 'f"b"' not in read("a.py") and 'old = f"a"' in read("a.py")


def test_the_configuration_of_each_folder_holds(runtime):
    write("ruff.toml", 'extend-exclude = ["old"]\n[lint.per-file-ignores]\n"tests/*" = ["F401"]\n')
    write("own/ruff.toml", '[lint]\nignore = ["F401"]\n')
    for folder in ("old", "tests", "own", "src"):
        write(f"{folder}/a.py", "import os\n")
    contract = check(runtime)
    assert [each["path"] for each in open_entries(contract)] == ["src/a.py"]
    assert "excluded" in rules(contract, "SKIP")


@pytest.mark.parametrize("name", ["ruff.toml", "src/ruff.toml", "segue.toml"])
def test_a_result_rests_on_the_configuration(runtime, name):
    write("src/ruff.toml", "")
    write("src/a.py", "import os\n")
    checked = check(runtime)
    write(name, read(name) + ('skip = ["E9"]\n' if name == "segue.toml" else "# Edited.\n"))
    assert runtime.show(checked.id).data["stale"]
    assert decide(runtime, checked, r1="fix").result == "blocked"


def test_a_result_rests_on_the_installed_version(runtime):
    own = write(".venv/bin/ruff", f'#!/bin/sh\nexec "{RUFF}" "$@"\n')
    own.chmod(0o755)
    write("a.py", "import os\n")
    checked = check(runtime, "a.py")
    write(own, f"{read(own)}# Another version.\n")
    assert runtime.show(checked.id).data["stale"]


def test_a_file_that_does_not_parse_fails_alone(runtime):
    write("a.py", 'x = f"a"\n')
    write("b.py", "x = 1\ndef (:\n")
    contract = check(runtime)
    assert (contract.exit_code, read("a.py")) == (2, 'x = "a"\n')
    assert any(each.startswith("b.py: line 2: ruff") for each in contract.unverified)


def test_the_auditor_and_ruff_fix_one_string(runtime):
    write("a.py", 'raise ValueError(f"Voce nao tem permissao para sair.")\n')
    assert check(runtime).exit_code == 0
    assert read("a.py") == 'raise ValueError("Você não tem permissão para sair.")\n'


def test_the_hook_runs_it_only_when_told_to(cli, project):
    write("a.py", CODE)
    event = json.dumps({"cwd": str(project), "tool_input": {"file_path": "a.py"}}).encode()
    assert (cli.raw("hook", input=event).stdout, read("a.py")) == (b"", CODE)
    assert b"F821" in cli.raw("hook", "--checks", input=event).stdout
    assert read("a.py") == CODE


def test_findings_come_out_as_sarif(cli):
    write("a.py", CODE)
    done = cli.raw("check", "a.py", "--check", "--format", "sarif")
    found = {each["ruleId"] for each in json.loads(done.stdout)["runs"][0]["results"]}
    assert (done.returncode, found) == (10, {"F401", "F541", "E711", "F821"})


def test_keeping_one_name_of_an_import_refuses_the_fix_of_the_other(runtime):
    write("ruff.toml", 'lint.select = ["F"]')
    write("a.py", typed := "from typing import Dict, List\n")
    checked = check(runtime)
    assert "'List', which is kept" in decide(runtime, checked, r1="fix", r2="keep").reason
    decide(runtime, checked, r2="keep")
    assert decide(runtime, check(runtime), r1="fix").exit_code == 2
    settings('fix = ["F401"]')
    assert (check(runtime).exit_code, read("a.py")) == (10, typed)


KEPT_IN_FORMAT_2 = (
    '{"version":1,"path":"a.py","key":"ba6d70bcf0b363f6","word":"ruff:E722","near":"    except:"}'
)
BARE = "    try:\n        {}()\n    except:\n        pass\n"


@pytest.mark.parametrize(
    ("later", "lines"),
    [
        ("def f():\n{kept}def g():\n{new}", [9]),
        ("def g():\n{new}def f():\n{kept}", [4]),
        ("def f():\n{new}{kept}", [4]),
        ("def f():\n{kept}{kept}", [8]),
        ("def g():\n{new}", [4]),
        ("# Moved.\ndef f():\n    print()\n{kept}", []),
    ],
)
def test_keep_covers_one_place(runtime, later, lines):
    write("ruff.toml", 'lint.select = ["E722"]')
    write("a.py", f"def f():\n{BARE.format('one')}")
    decide(runtime, check(runtime), r1="keep")
    write("a.py", later.format(kept=BARE.format("one"), new=BARE.format("two")))
    assert [entry["line"] for entry in open_entries(check(runtime))] == lines


def test_like_findings_can_each_be_kept(runtime):
    write("ruff.toml", 'lint.select = ["E722"]')
    write("a.py", "def f():\n" + BARE.format("one") * 5)
    assert decide(runtime, check(runtime), g1="keep").exit_code == 0
    assert check(runtime).exit_code == 0


def test_a_choice_kept_in_format_2_still_holds(runtime):
    write("ruff.toml", 'lint.select = ["E722"]')
    write("a.py", f"def f():\n{BARE.format('one')}")
    write(".segue-decisions/kept.jsonl", KEPT_IN_FORMAT_2)
    assert (check(runtime).exit_code, rules(check(runtime), "SKIP")) == (0, ["kept"])


def test_a_notebook_is_linted(runtime):
    cells = [new_markdown_cell("print(nmae)"), new_code_cell("x = 1\nprint(nmae)")]
    nbformat.write(new_notebook(cells=cells), "n.ipynb")
    (entry,) = open_entries(check(runtime, "n.ipynb"))
    assert entry["reason"].startswith("Cell 2, line 2:")
    assert "x = 1" in read("n.ipynb").splitlines()[entry["line"] - 2]


def test_a_rule_without_a_code_is_a_finding():
    found = {"filename": "a.py", "code": None, "name": "new-rule", "message": "No."}
    assert [diagnostic.rule for diagnostic in ruff.read(Printed(json.dumps([found]), ""))] == [
        "new-rule"
    ]


def test_a_replay_judges_the_recorded_text(runtime):
    write("a.py", CODE)
    checked = check(runtime, "a.py")
    write("a.py", "x = 1\n")
    replayed = runtime.replay(checked.id)
    assert (replayed.data, read("a.py")) == (checked.data, "x = 1\n")


def test_a_file_that_git_ignores_is_not_fixed_unasked_and_counts_once_it_is_not(runtime):
    commit({".gitignore": ".segue\ngen/\n", "gen/a.py": "print(f'a')\n"})
    assert places(check(runtime, "gen/a.py")) == ["gen/a.py:1:F541"]
    write(".gitignore", ".segue\n")
    assert places(check(runtime, ".gitignore")) == ["gen/a.py:1:F541"]


def test_the_report_says_why_a_file_or_a_finding_was_left(runtime):
    commit({"a.py": "import os  # noqa: F401\n", "b.xyz": ""})
    assert '"a.py:1" (ruff: suppressed)' in check(runtime, "a.py").summary
    unread = check(runtime, "b.xyz")
    assert unread.reason == "No file was checked." and "(no checker takes it)" in unread.summary
    write("ruff.toml", "line-length = 90\n")
    left = {
        each["path"]: each["rule"]
        for each in output(check(runtime, ".gitignore", "b.xyz"))["findings"]
    }
    assert (left[".gitignore"], left["b.xyz"]) == ("affects-others", "unknown-kind")


def test_a_failed_run_is_not_listed_under_a_file(runtime):
    settings('[checks.tests]\ncommand = ["false"]\noutput = "exit"\nscope = "project"')
    write("a.py", "print(nmae)\n")
    assert "To decide, " in (summary := check(runtime, "a.py").summary) and "a.py:1: [" in summary


@pytest.mark.parametrize(("flags", "code"), [("", 0), (', "--no-fix-only"', 10)])
def test_what_ruff_does_not_fix_passes_if_it_is_told_only_to_fix(runtime, flags, code):
    write("segue.toml", f'[checks.ruff]\ncommand = ["ruff"{flags}]\n')
    write("ruff.toml", 'fix-only = true\nlint.select = ["F"]\n')
    write("a.py", "print(nmae, f'a')\n")
    assert (check(runtime, "a.py").exit_code, read("a.py")) == (code, "print(nmae, 'a')\n")
