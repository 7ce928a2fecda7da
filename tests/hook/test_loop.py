"""With `--checks`, an agent hears of what its own change caused, and of nothing else."""

import json
import os
import sys
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

from segue import Runtime
from segue.hook.reply import reply
from segue.hook.session import Session
from tests.checkers.support import check, commit, lay_out, places, read, script, settings
from tests.hook.agent import (
    ALL_TESTS,
    MINE,
    OLD,
    RUFF,
    TESTS,
    TYPED,
    Agent,
    findings,
    shell,
    started,
)
from tests.support import DAMAGED, FIXED, git

pytestmark = pytest.mark.usefixtures("project")

JEST_TEST = 'it("a", () => {\n  const around = 1;\n  expect(1 + 1).toBe(3);\n});\n'


def test_only_the_new_finding_is_told_and_only_once():
    agent = started({"a.py": OLD})
    assert agent.edit("a.py", f"x = 1\n{OLD}") == ""
    told = agent.edit("a.py", f"print(mine)\n{OLD}")
    assert findings(told) == [MINE] and len(told) < len(MINE) + 100
    assert agent.edit("a.py", f"print(mine)\n{OLD}x = 1\n") == ""
    assert findings(agent.stop()) == [MINE]
    assert agent.edit("a.py", f"x = 2\n{OLD}") + agent.stop() + agent.to_person == ""


def test_what_a_later_edit_or_a_fix_settles_waits_for_the_stop():
    agent = started({"a.py": "x = 1\n"}, "[checks.ruff]\n[checks.ruff-format]")
    typed = "import os\n\nx  = f'a'\n"
    assert (agent.edit("a.py", typed), read("a.py")) == ("", typed)
    told = agent.stop()
    assert "a.py:1: F401 `os` imported but unused [r1]" in told and "read them again" in told
    assert read("a.py") == 'import os\n\nx = "a"\n'


def test_an_old_finding_that_waits_for_the_stop_is_still_old_there():
    agent = started({"a.py": "import os\nprint(old)\n"})
    assert agent.edit("a.py", "import os\nprint(old)\nx = 1\n") + agent.stop() == ""


def test_mypy_s_cache_does_not_make_a_new_error_old():
    agent = started({"a.py": 'x: int = 100\nold: int = ""\n'}, "[checks.mypy]")
    agent.edit("a.py", 'x: int = "1"\nold: int = ""\n')
    assert [line[:6] for line in findings(agent.stop())] == ["a.py:1"]


def test_fixes_alone_hold_nobody_up_and_are_told_to_both():
    agent = started({"a.py": "print(f'old')\n"})
    agent.edit("a.py", "print(f'old')\nprint(f'new')\n")
    assert (agent.stop(), read("a.py")) == ("", "print(f'old')\nprint('new')\n")
    assert "a.py: 1 fix applied" in agent.to_person
    assert "a.py: 1 fix applied" in agent.prompted().news and not agent.prompted().news


def test_a_broken_caller_keeps_the_agent_from_stopping():
    agent = started(TYPED | {"c.py": 'old: int = ""\n'}, "[checks.mypy]")
    assert agent.edit("a.py", TYPED["a.py"].replace("x: int", "x: int, y: int")) == ""
    assert [line[:15] for line in findings(agent.stop())] == ["b.py:3: call-ar"]
    agent.edit("b.py", TYPED["b.py"].replace("1", "1, 2"))
    assert agent.stop() == ""
    shell("rm a.py")
    assert "b.py:1: import-not-found" in agent.stop()


def test_after_three_refusals_the_person_is_told():
    agent = started({"a.py": ""})
    shell("echo 'print(mine)' > a.py")
    # Some hosts take a refusal for a new prompt.
    assert [bool(said := agent.stop()) and bool(agent.prompted(said)) for _ in range(3)] == [
        True
    ] * 3
    assert agent.stop() == "" and MINE in agent.to_person
    assert agent.stop() + agent.to_person == ""


def test_a_persons_prompt_begins_the_count_of_refusals_anew():
    agent = started({"a.py": ""})
    shell("echo 'print(mine)' > a.py")
    assert all(agent.stop() for _ in range(3))
    assert MINE in agent.prompted().stop()


def test_an_environment_that_git_does_not_ignore_serves_the_earlier_run_too():
    table = '[checks.lint]\ncommand = ["lint"]\noutput = "text"\nscope = "project"'
    agent = started({"a.py": "x = 1\n", ".gitignore": ""}, table)
    program = "#!/bin/sh\n[ -L .venv ] || [ -d .segue ] && echo a.py:1: old\nexit 1\n"
    lay_out({".venv/pyvenv.cfg": "", ".venv/bin/lint": program})
    Path(".venv/bin/lint").chmod(0o755)
    agent.prompted()
    assert agent.edit("a.py", "x = 1\ny = 2\n") + agent.stop() + agent.to_person == ""


def test_an_interrupted_agent_still_answers_for_its_files():
    agent = started({"a.py": "", "b.py": ""})
    agent.edit("a.py", "print(mine)\n")
    agent.edit("b.py", "x = 1\n")
    lay_out({"b.py": "x = 1\nprint(theirs)\n"})
    assert findings(agent.prompted().stop()) == [MINE]


def test_two_agents_each_answer_for_their_own():
    one, other = started({"a.py": "", "b.py": ""}), Agent("other").prompted()
    one.edit("a.py", "print(mine)\n")
    other.edit("b.py", "x = 1\n")
    assert (other.stop(), findings(one.stop())) == ("", [MINE])


def test_a_copy_of_an_old_finding_is_new_unless_the_original_goes():
    agent = started({"a.py": OLD})
    assert agent.edit("b.py", "print(old1)\n") + agent.edit("a.py", f"{OLD}x = 1\n") == ""
    assert findings(agent.stop()) == ["b.py:1: F821 Undefined name `old1`"]
    assert agent.edit("a.py", OLD.replace("print(old1)\n", "")) + agent.stop() == ""


def test_a_test_that_failed_before_hides_no_other():
    tests = "import a\n\ndef test_old(tmp_path):\n    assert a.one == 0\n"
    tests += "\ndef test_two():\n    assert a.two\n"
    Path("link").symlink_to(".")
    agent = started({"a.py": "one = 1\ntwo = 2\n", "test_a.py": tests}, TESTS)
    agent.edit("test_a.py", f"\n{tests}\ndef test_more():\n    pass\n")
    assert agent.stop() == ""
    agent.edit("a.py", "one = 1\ntwo = 0\n")
    new = agent.stop().partition("New in its output:")[2]
    assert "FAILED test_a.py::test_two" in new and "test_old" not in new


def test_what_two_checkers_say_of_one_place_is_told_once():
    files = {"ruff.toml": 'lint.select = ["F", "E711"]', "a.py": ""}
    agent = started(files, "[checks.ruff]\n[checks.flake8]\n[checks.mypy]")
    shell("echo 'print(mine == None)' > a.py")
    assert [line[:12] for line in findings(agent.stop()) if "a.py" in line] == [
        "a.py:1: F821",
        "a.py:1: E711",
    ]


def test_the_earlier_tests_import_no_more_than_today_s():
    tests = TESTS.replace('"-m"', '"-P", "-m"')
    agent = started({"a.py": "", "t/test_a.py": "import a\n"}, tests.replace("test_a.py", "t"))
    agent.edit("a.py", "# A note.\n")
    assert agent.stop() == ""


def test_mending_one_old_test_or_renaming_its_file_is_not_blamed_for_another():
    tests = "def test_a():\n    assert 1 == 3\n\n\ndef test_b():\n    assert 2 == 3\n"
    agent = started({"test_a.py": tests}, TESTS.replace(', "test_a.py"', ""))
    shell("sed -i 's/1 == 3/True/' test_a.py; git mv test_a.py test_b.py")
    assert agent.stop() == ""


def test_the_earlier_tests_run_on_the_earlier_code_of_an_installed_package(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path("src").resolve()))
    files = {"src/a.py": "one = 1\n", "test_a.py": "import a\n\ndef test_a():\n    assert a.one\n"}
    agent = started(files, TESTS)
    agent.edit("src/a.py", "one = False\n")
    assert "FAILED" in agent.stop()


@pytest.mark.parametrize(("table", "limit"), [("timeout = 0.5", None), ("", 0.5)])
def test_a_checker_that_overruns_is_no_pass(table, limit):
    script("slow", "time.sleep(60)", "exit", f'when = "stop"\n{table}')
    commit({"a.txt": ""})
    agent = Agent(limit=limit).prompted()
    assert agent.edit("a.txt", "One.\n") == ""
    assert "slow: it " in agent.stop()
    assert agent.stop() == "" and "slow: it " in agent.to_person


def test_a_file_that_no_longer_parses_is_told_and_one_that_never_did_is_not():
    agent = started({"a.py": "", "template.py": "def {{ name }}():\n"})
    assert "a.py: line 1: ruff cannot parse it" in agent.edit("a.py", "def (:\n")
    assert agent.edit("a.py", "") + agent.edit("template.py", "def {{ other }}():\n") == ""
    assert agent.stop() == "" and "template.py" in agent.to_person


def test_without_a_hook_for_the_prompt_only_the_written_files_count():
    started({"a.py": OLD})
    lay_out({"b.py": "print(theirs)\n"})
    agent = Agent("other")
    assert agent.stop() == ""
    assert findings(agent.edit("a.py", f"print(mine)\n{OLD}")) == findings(agent.stop()) == [MINE]


@pytest.mark.parametrize("has_git", [True, False], ids=["before any commit", "outside git"])
def test_a_project_needs_no_history(has_git):
    settings("[checks.ruff]")
    lay_out(RUFF | {"a.py": OLD})
    shell("git init -q" if has_git else "true")
    agent = Agent().prompted()
    shell("sed -i '1i print(mine)' a.py")
    assert findings(agent.stop()) == [MINE]


def test_the_audit_fixes_at_once_and_also_sees_the_shell():
    settings("[checks.ruff]")
    commit(RUFF | {"old.md": DAMAGED})
    agent = Agent().prompted()
    assert "2 accents restored" in agent.edit("a.md", DAMAGED)
    lay_out({"b.md": DAMAGED})
    assert agent.stop() == ""
    assert [read(name) for name in ("a.md", "b.md", "old.md")] == [FIXED, FIXED, DAMAGED]


def test_a_change_to_the_settings_is_told_to_the_person():
    agent = started({"a.py": ""})
    agent.edit("a.py", "print(mine)\n")
    settings('skip = ["F821"]')
    assert agent.stop() == "" and "changed segue.toml" in agent.to_person
    settings("not toml")
    assert "Bad settings" in agent.stop() and not agent.fire("Stop", stop_hook_active=True)


@pytest.mark.parametrize(
    ("prompt", "stop", "key"),
    [
        ({"hook_event_name": "BeforeAgent"}, {"hook_event_name": "AfterAgent"}, "reason"),
        ({"prompt": "Go on."}, {"stopReason": "end_turn"}, "reason"),
        (
            {"hook_event_name": "beforeSubmitPrompt"},
            {"hook_event_name": "stop"},
            "followup_message",
        ),
    ],
    ids=["gemini", "copilot", "cursor"],
)
def test_each_host_is_sent_back_in_its_own_form(prompt, stop, key):
    started({"a.py": ""})
    assert reply(prompt, {}, True) == ""
    lay_out({"a.py": "print(mine)\n"})
    assert findings(json.loads(reply(stop, {}, True))[key]) == [MINE]


def test_a_notebook_s_edit_is_read():
    agent = started({})
    cell = {"cell_type": "code", "source": ["print(mine)"], "metadata": {}, "outputs": []}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    lay_out({"a.ipynb": json.dumps(notebook)})
    edit = {"tool_name": "NotebookEdit", "tool_input": {"notebook_path": "a.ipynb"}}
    assert "Cell 1, line 1: Undefined name `mine`" in agent.fire("PostToolUse", **edit)


def test_a_project_that_its_repository_ignores_is_checked_all_the_same(project):
    shell(f"cd ..; git init -q; echo {project.name} > .gitignore")
    settings("[checks.ruff]")
    lay_out(RUFF | {"a.py": OLD})
    agent = Agent().prompted()
    shell("sed -i '1i print(mine)' a.py")
    assert findings(agent.stop()) == [MINE]


_LINES = st.lists(st.sampled_from(["print(a)", "print(b)", "a = 1", "import os", ""]), max_size=4)


@hypothesis.settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
@hypothesis.example(["print(f'a')"], "F5")
@hypothesis.example(["import os", "print(a)"], "F8")
@hypothesis.given(_LINES, st.sampled_from(["F", "F4", "F8"]))
def test_kept_results_are_those_of_a_fresh_run(project, lines, rules):
    """The examples share a project, so that each meets what the earlier ones have kept."""
    if not Path(".git").exists():
        started({"lib/a.py": "import os\nprint(a)\nprint(b)\n"})
    lay_out({"lib/a.py": "\n".join(lines), "lib/ruff.toml": f'lint.select = ["{rules}"]'})
    with Runtime() as runtime:
        revision = Session(runtime.project, "one").revision()
        kept = places(check(runtime, "lib/a.py", changed=revision, quick=True))
        shell("mkdir -p .git/segue/findings; mv .git/segue/findings .git/aside")
        assert places(check(runtime, "lib/a.py", changed=revision, quick=True)) == kept
        shell("rm -rf .git/segue/findings; mv .git/aside .git/segue/findings")


@pytest.mark.parametrize(("value", "is_blamed"), [("time.time_ns()", False), ("a.n", True)])
def test_an_old_failure_whose_numbers_vary_from_run_to_run_stays_old(value, is_blamed):
    tests = f"import time, a\n\ndef test_old():\n    n = {value}\n    assert n == 0\n"
    agent = started({"a.py": "n = 1\n", "test_a.py": tests}, TESTS)
    agent.edit("a.py", "n = 2\n")
    assert bool(agent.stop()) == is_blamed


def test_a_name_given_anew_leaves_an_old_failure_old():
    tests = "from a import old_count\n\ndef test_it():\n    assert old_count() == 2\n"
    agent = started({"a.py": "def old_count():\n    return 1\n", "test_a.py": tests}, TESTS)
    shell("sed -i s/old_count/count_items/ a.py test_a.py")
    assert agent.stop() == ""


def test_a_person_is_told_that_the_agent_s_commit_lacks_the_fixes():
    agent = started({"a.py": "x = 1\n"}, "[checks.ruff-format]")
    agent.edit("a.py", "x  = 2\n")
    git("commit", "-qam", "Two")
    assert agent.stop() == "" and "in no commit yet" in agent.to_person


def test_a_person_is_told_of_an_ignored_file_that_the_agent_wrote():
    agent = started({".gitignore": "types\n"})
    agent.edit("types/a.py", "print(mine)\n")
    agent.edit("types/a.log", "")
    assert agent.stop() == ""
    assert agent.to_person.endswith("git ignores what the agent wrote there: types/a.py")
    assert agent.prompted().stop() + agent.to_person == ""


def test_a_person_is_told_of_ignored_code_that_a_shell_made_but_not_of_a_build():
    agent = started({".gitignore": "types\nbuild\n_version.py\n"})
    lay_out(dict.fromkeys(["src/types/a.py", "build/a.py", "src/_version.py"], "print(mine)\n"))
    assert agent.stop() == ""
    assert agent.to_person.endswith("git ignores what the agent wrote there: src/types/a.py")


def test_a_check_that_cannot_begin_is_told_by_its_cause():
    agent = started({})
    lay_out({"a.py": "print(mine)\n", ".segue-decisions/kept.jsonl": "Not JSON\n"})
    assert "kept.jsonl is no decision" in agent.stop()


def test_a_new_test_is_shown_with_its_message_though_an_old_one_had_the_same():
    tests = "import a\ndef test_old():\n    int(a.old)\ndef test_new():\n    int(a.new)\n"
    agent = started({"a.py": "old, new = 'x', 1\n", "test_a.py": tests}, TESTS)
    agent.edit("a.py", "old, new = 1, 'x'  # Swapped.\n")
    assert "E       ValueError: invalid literal" in agent.stop()


def test_a_program_of_node_s_finds_the_project_s_other_programs():
    table = '[checks.tests]\ncommand = ["runner"]\noutput = "exit"\nscope = "project"'
    agent = started({"a.py": "x = 1\n"}, table)
    for name, line in {"runner": "typer 2>/dev/null", "typer": "grep -q 1 a.py"}.items():
        lay_out({f"node_modules/.bin/{name}": f"#!/bin/sh\n{line}\n"})
        Path("node_modules/.bin", name).chmod(0o755)
    assert agent.edit("a.py", "x = 11\n") + agent.stop() + agent.to_person == ""
    agent.edit("a.py", "x = 2\n")
    assert "`runner` exited with 1" in agent.stop()


def test_a_failure_that_a_mended_error_had_hidden_is_told_once_as_perhaps_older():
    agent = started({"a.py": "n = 1\n", "test_a.py": "import a\ndef test(): assert a.n\n"}, TESTS)
    lay_out({"a.py": "n = 0\nprint(\n"})
    agent.prompted().edit("a.py", "n = 0\n")
    assert "may be older than the change" in agent.stop()
    assert agent.stop() == "" and "FAILED test_a.py::test" in agent.to_person


@pytest.mark.parametrize("name", ["a.py", "a.pyi"])
def test_a_black_that_cannot_be_told_its_input_s_name_formats_all_the_same(name):
    agent = _with_a_black_that_refuses("--stdin-filename", name)
    agent.edit(name, "a: int\ndef f(): ...\n")
    assert agent.stop() == ""
    assert read(name) == "a: int\n" + "\n" * (2 if name == "a.py" else 1) + "def f(): ...\n"


def test_a_formatter_s_own_failure_is_no_old_fault_of_the_file():
    agent = _with_a_black_that_refuses("--quiet", "a.py")
    agent.edit("a.py", "a:  int\n")
    assert "cannot format any text" in agent.stop()


def _with_a_black_that_refuses(flag, name):
    refusal = f'case "$*" in *{flag}*) echo "No such option: {flag}" >&2; exit 2;; esac'
    lay_out({"venv/bin/black": f'#!/bin/sh\n{refusal}\n{sys.executable} -m black "$@"\n'})
    Path("venv/bin/black").chmod(0o755)
    return started({name: "a: int\n"}, "[checks.black]")


def test_a_finding_that_a_mended_error_had_hidden_is_told_once_as_perhaps_older():
    agent = started({"a.py": "print(\n", "b.py": 'n: int = ""\n'}, "[checks.mypy]")
    agent.edit("a.py", "print()\n")
    assert "may be older than the change" in agent.stop()
    assert agent.stop() == "" and "b.py:1" in agent.to_person


def test_an_old_error_stays_old_though_the_type_that_it_quotes_has_changed():
    agent = started({"a.py": "n = [1]\n", "b.py": "from a import n\n\nn.x\n"}, "[checks.mypy]")
    agent.edit("a.py", "n = [1.5]\n")
    assert agent.stop() == ""


def test_an_error_about_another_name_of_the_same_line_is_new():
    agent = started({"a.py": "one = 1\n", "b.py": "from a import one, two\n"}, "[checks.mypy]")
    agent.edit("a.py", "two = 1\n")
    assert 'no attribute "one"' in agent.stop()


def test_a_person_is_told_once_of_the_shell_s_edits_in_an_interrupted_turn():
    agent = started({"a.py": "", "b.py": "", "c.py": ""})
    agent.edit("a.py", "x = 1\n")
    lay_out({"b.py": "print(whose)\n"})
    assert agent.prompted().stop() == "" and agent.to_person.endswith("may be yours: b.py")
    lay_out({"c.py": "print(theirs)\n"})
    assert agent.prompted().stop() + agent.to_person == ""


def test_a_missing_snapshot_fails_and_is_not_written(needs, monkeypatch):
    needs("vitest")
    monkeypatch.delenv("CI", raising=False)
    tests = '[checks.tests]\ncommand = ["vitest", "run", "--globals"]\noutput = "exit"'
    agent = started({"package.json": "{}"}, tests)
    agent.edit("a.test.js", 'it("is", () => expect("wrong").toMatchSnapshot());\n')
    assert "Snapshot" in agent.stop() and not Path("__snapshots__").exists()


@pytest.mark.parametrize(
    ("command", "name", "test"),
    [
        (["pytest", "-q"], "test_a.py", "def test_a():\n    around = 1\n    assert 1 + 1 == 3\n"),
        (["vitest", "run", "--globals"], "a.test.js", JEST_TEST),
        (["jest"], "a.test.js", JEST_TEST),
    ],
)
def test_of_a_failed_test_s_code_only_the_line_that_failed_is_shown(needs, command, name, test):
    needs(command[0])
    tests = f'[checks.tests]\ncommand = {json.dumps(command)}\noutput = "exit"'
    (agent := started({"package.json": "{}"}, tests)).edit(name, test)
    assert "1 + 1" in (told := agent.stop()) and "around" not in told and "100%" not in told
    assert "failed before" not in told  # It did only for having no test.
    agent.prompted().edit(name.replace("a.", "b."), test.replace("1 + 1", "2 + 2"))
    assert "2 + 2" in (told := agent.stop()) and "around" not in told


@pytest.mark.parametrize(("more", "is_new"), [("a += 1;", False), ("if (!a) a = 2;", True)])
def test_coverage_that_was_too_low_is_new_only_if_it_falls(needs, more, is_new):
    needs("jest")
    config = {"jest": {"coverageThreshold": {"global": {"statements": 100}}}}
    code = "let a = 1;\na += 1;\nif (!a) a = 3;\n"
    test = 'it("old", () => expect(require("./a")).toBe(0));'
    files = {"package.json": json.dumps(config), "a.js": code, "a.test.js": test}
    command = '["jest", "--coverage", "--coverageReporters=text"]'
    agent = started(files, f'[checks.tests]\ncommand = {command}\noutput = "exit"')
    agent.edit("a.js", code + more)
    told = agent.stop()
    assert (bool(told), "threshold" in told, "●" in told) == (is_new, is_new, False)


@pytest.mark.parametrize("command", ['["sh", "-c", "no-runner"]', '["make", "-s"]'])
def test_a_script_whose_program_is_missing_has_no_old_failure(needs, command):
    needs("make")
    tests = f'[checks.tests]\ncommand = {command}\noutput = "exit"'
    (agent := started({"Makefile": "all:\n\tno-runner\n"}, tests)).edit("a.py", "")
    assert "needs no-runner, which is not installed" in agent.stop()


def test_an_old_error_about_a_class_named_parse_error_hides_nothing():
    agent = started({"a.py": "class ParseError: ...\n\nParseError(1)\n"}, "[checks.mypy]")
    agent.edit("b.py", "")
    assert agent.stop() + agent.to_person == ""


@pytest.mark.parametrize("build", ["rm -r dist", "echo 2 > dist/a"])
def test_what_a_new_build_breaks_is_new(build):
    tests = '[checks.tests]\ncommand = ["grep", "-qs", "1", "dist/a"]\noutput = "exit"'
    agent = started({".gitignore": "dist\n", "a.txt": ""}, tests)
    lay_out({"dist/a": "1"})
    os.utime("dist/a", (0, 10**9))
    os.utime("a.txt", (0, 0))
    agent.prompted()
    shell(f"mv a.txt b.txt; {build}")
    assert "exited with" in (told := agent.stop()) and "before" not in told


def test_a_person_is_told_that_tests_do_not_even_load():
    agent = started({"test_a.py": "import unbuilt\n"}, TESTS)
    agent.edit("a.py", "")
    assert agent.stop() == "" and agent.to_person.endswith("do not build or load, as before")


@pytest.mark.parametrize(("lint", "may_be_old"), [("", True), ("Bad layout.\n", False)])
def test_a_failure_that_a_script_s_first_step_had_hidden_may_be_older(lint, may_be_old):
    tests = '[checks.tests]\ncommand = ["sh", "-c", "cat said.txt; false"]\noutput = "exit"'
    agent = started({"said.txt": "Bad layout.\n"}, tests)
    agent.edit("said.txt", f"{lint}FAIL sum\n")
    assert "FAIL sum" in (told := agent.stop()) and ("may be older" in told) == may_be_old


@pytest.mark.parametrize("limit", ["", 'files = ["*.py"]'])
def test_the_tests_run_at_the_root_and_not_beside_a_file_with_their_runner_s_name(needs, limit):
    needs("pytest")
    checks = '[checks.tests]\ncommand = ["pytest", "-pno:cacheprovider"]\noutput = "exit"\n'
    files = {"test_a.py": "def test_a(): ...\n", "data/pytest.toml": "", "data/b.py": ""}
    files |= {"tox.ini": "[pytest]\n"} if limit else {}
    agent = started(files, f'{checks}scope = "project"\n{limit}')
    agent.edit("data/b.py", "b = 1\n")
    assert (agent.stop(), agent.to_person) == ("", "")


@pytest.mark.parametrize("ci", ["", "true"])
@pytest.mark.parametrize(("more", "may_be_old"), [("", True), ("def test_b(): assert 0\n", False)])
def test_a_test_that_reaches_its_next_fault_is_told_as_perhaps_older(
    more, may_be_old, ci, monkeypatch
):
    monkeypatch.setenv("CI", ci) if ci else monkeypatch.delenv("CI", raising=False)
    test = "import a\ndef test_a():\n    assert a.one == 1\n    assert a.two == 2\n"
    agent = started({"a.py": "one = two = 0\n", "test_a.py": test}, TESTS)
    lay_out({"a.py": "one, two = 1, 0\n", "test_a.py": test + more})
    assert "0 == 2" in (told := agent.stop()) and ("may be older" in told) == may_be_old


def test_a_figure_that_changes_outside_any_test_is_told_once():
    checks = '[checks.size]\ncommand = ["sh", "-c", "wc -c a.py; false"]\noutput = "exit"'
    agent = started({"a.py": "one = 111\n"}, checks)
    agent.edit("a.py", "one = 1\n")
    assert "8 a.py" in agent.stop()
    assert agent.stop() == "" and "8 a.py" in agent.to_person


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("data/node_modules/p/a", "echo 2 > data/node_modules/p/a"),
        ("data/site-packages/a", "echo 2 > data/site-packages/a"),
        ("link", "ln -sf two link"),
        ("z.bin", r"printf '2\0' > z.bin"),
        ("one", "rm one"),
    ],
)
def test_the_tests_run_for_a_changed_file_that_no_checker_reads(name, change):
    files = ["data/node_modules/p/a", "data/site-packages/a", "one"]
    test = f"def test_a():\n    assert open({name!r}).read(1) == '1'\n"
    Path("link").symlink_to("one")
    started(dict.fromkeys(files, "1") | {"two": "2", "z.bin": "1\0", "test_a.py": test}, TESTS)
    shell("git add -f data; git commit -qm Data")
    agent = Agent("two").prompted()
    shell(change)
    assert "test_a" in agent.stop()


@pytest.mark.parametrize("change", ["rm src/b.py", "ln -s none.py src/c.py"])
def test_a_link_that_leads_nowhere_is_told_as_a_command_may_fail_on_it(change):
    lay_out({"src/a.py": "", "src/b.py": ""})
    Path("src/link.py").symlink_to("b.py")
    agent = started({}, '[checks.flake8]\ncommand = ["flake8", "src"]')
    shell(change)
    assert agent.stop() == "" and "links that now lead nowhere: src/" in agent.to_person
    agent.prompted()
    shell("rm ruff.toml")
    assert agent.stop() + agent.to_person == ""


def test_an_unhandled_error_of_vitest_s_is_not_told_under_an_old_failure(needs):
    needs("vitest")
    tests = '[checks.tests]\ncommand = ["vitest", "run", "--globals"]\noutput = "exit"'
    old = 'it("failed before", () => expect(1).toBe(2));\n'
    agent = started({"package.json": "{}", "a.test.js": old}, tests)
    agent.edit("b.test.js", 'it("b", () => { Promise.reject(new Error("unseen")) });\n')
    assert "unseen" in (told := agent.stop()) and "> failed before" not in told


def test_tests_with_no_scope_are_of_the_whole_project():
    test = "def test_old():\n    assert 0\ndef test_data():\n    open('data.txt').close()\n"
    agent = started({"test_a.py": test, "data.txt": ""}, TESTS.replace('scope = "project"', ""))
    assert agent.edit("new.py", "") + agent.stop() == ""
    agent.prompted()
    shell("rm data.txt")
    assert "test_data" in agent.stop()


def test_a_style_file_that_is_named_after_a_program_is_its_configuration():
    Path("node_modules/.bin").mkdir(parents=True)
    (program := Path("node_modules/.bin/tidy")).write_text(
        '#!/bin/sh\n! grep -Hnf .style.tidy "$@"'
    )
    program.chmod(0o755)
    checks = '[checks.tidy]\ncommand = ["tidy", "{files}"]\noutput = "text"\nfiles = ["*.txt"]'
    agent = started({"a.txt": " bad\n", ".style.tidy": "other\n"}, checks)
    lay_out({".style.tidy": "bad\n"})
    assert "a.txt:1" in agent.stop()


def test_a_mistake_in_a_new_function_is_new_though_the_same_was_mended_in_another():
    wrong, rest = (
        "def NAME(x: int) -> str:\n    return x\n",
        "".join(f"n{n} = 1\n" for n in range(9)),
    )
    agent = started({"a.py": (old := wrong.replace("NAME", "label") + rest)}, "[checks.mypy]")
    agent.edit("a.py", old.replace("return x", "return 'a b'") + wrong.replace("NAME", "width"))
    assert "a.py:13: return-value" in agent.stop()


def test_an_old_failure_whose_numbers_vary_is_not_listed_beside_a_new_one():
    test = "import os\n\ndef test_old(): assert os.getpid() == 0\n\ndef test_a(): assert {}\n"
    agent = started({"test_a.py": test.format(1)}, TESTS)
    agent.edit("test_a.py", test.format(0))
    assert "test_a" in (told := agent.stop()) and "test_old" not in told


def test_an_old_failure_that_quotes_its_module_stays_old_in_a_renamed_file():
    agent = started({"test_a.py": "def test_a():\n    assert not __name__\n"}, ALL_TESTS)
    shell("git mv test_a.py test_b.py")
    assert agent.stop() == ""


def test_a_suite_that_no_longer_loads_is_surely_new_and_its_error_is_named(needs):
    needs("mocha")
    test = "it('old', () => { throw Error('Old') })\n"
    checks = '[checks.tests]\ncommand = ["mocha", "--bail", "a.js"]\noutput = "exit"'
    agent = started({"a.js": test}, checks)
    crash = "console.error('Error: No varry\\n' + 'A path\\n'.repeat(60)); process.exit(1)\n"
    agent.edit("a.js", crash + test)
    assert "Error: No varry" in (told := agent.stop()) and "older" not in told


def test_a_longer_report_of_a_test_that_failed_before_sends_the_agent_back_only_once():
    test = "import a\ndef test_old():\n    a.run()\n    assert 0\n"
    agent = started({"a.py": "def run(): print('one')\n", "test_a.py": test}, TESTS)
    lay_out({"a.py": "def run(): print('one\\ntwo')\n"})
    assert "may be older" in (told := agent.stop()) and "> two" in told
    assert agent.stop() == ""


def test_a_long_message_is_told_once_for_many_files():
    files = {f"{name}.py": 'a = "x"\n' for name in "abc"}
    agent = started(files, "[checks.ruff-format]")
    lay_out({"ruff.toml": 'format.quote-style = "single"\n'})
    told = agent.stop()
    assert told.count("would change it") == 1 and told.count("unformatted, as above [r") == 2


@pytest.mark.parametrize(
    ("before", "after", "is_told"),
    [
        ("ruff check", "ruff check --select=ALL", True),
        ("ruff check", "ruff check\n\tmypy .", True),
        ("ruff check", "ruff check\n\truff check --fix\n\techo done", False),
        ("ruff check --select=ALL", "ruff check --select=ALL\n\techo done", False),
    ],
)
def test_a_person_is_told_of_a_new_command_that_no_table_has(before, after, is_told):
    agent = started({"a.py": "", "Makefile": f"lint:\n\t{before}\n"}, "[checks.ruff]")
    lay_out({"Makefile": f"lint:\n\t{after}\n"})
    assert agent.stop() == ""
    assert (f"has it: `{after.split(chr(9))[-1]}`" in agent.to_person) == is_told
    assert bool(agent.to_person) == is_told
