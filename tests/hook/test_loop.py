"""With `--checks`, an agent hears of what its own change caused, and of nothing else."""

import json
import shutil
import sys
from contextlib import chdir, closing
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

from segue import Runtime
from segue.hook.reply import reply
from segue.hook.session import Session
from segue.tools import open_project
from tests.checkers.support import check, commit, lay_out, places, read, script, settings, stored
from tests.hook.agent import OLD, RUFF, Agent, findings, shell, started
from tests.support import DAMAGED, FIXED, git

pytestmark = pytest.mark.usefixtures("project")

TYPED = {"a.py": "def f(x: int) -> int:\n    return x\n", "b.py": "from a import f\n\nf(1)\n"}
MINE = "a.py:1: F821 Undefined name `mine`"
TESTS = f"""[checks.tests]
command = {json.dumps([sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", "test_a.py"])}
output = "exit"
scope = "project"
"""
REWRITES = 'command = ["ruff", "format", "{files}"]\noutput = "rewrite"\nfiles = ["*.py"]'
ALL_TESTS = TESTS.replace("test_a.py", ".")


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


def test_a_person_s_work_is_neither_blamed_nor_fixed():
    agent = started({"a.py": "x = 1\n"}, "[checks.ruff]\n[checks.ruff-format]")
    theirs = "print(f'a',  theirs)\n"
    lay_out({"a.py": theirs, "new.py": theirs})
    agent.prompted()
    assert agent.edit("a.py", f"y = 2\n{theirs}") + agent.stop() == ""
    assert (read("a.py"), read("new.py")) == (f"y = 2\n{theirs}", theirs)
    assert git("status", "--porcelain").split() == ["M", "a.py", "??", "new.py"]


def test_a_person_s_file_that_git_no_longer_ignores_stays_theirs():
    agent = started({".gitignore": "scratch*\n"})
    theirs = dict.fromkeys(["scratch.py", "scratches/a.py"], "print(f'a', theirs)\n")
    lay_out(theirs)
    agent.prompted()
    shell("echo > .gitignore; sleep 0.02; echo 'print(mine)' > scratches/b.py")
    assert findings(agent.stop()) == [MINE.replace("a.py", "scratches/b.py")]
    assert {name: read(name) for name in theirs} == theirs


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


@pytest.mark.parametrize(
    "moves",
    [
        "git commit -qam Mine",
        "git commit -qa --amend --no-edit",
        "git switch -qc new; git commit -qam Mine",
        "git switch -q other",
        "git commit -qam Mine; git merge -q --no-edit other",
        "git commit -qam Mine; git rebase -q other",
        "git merge -q --ff-only other; git commit -qam Mine",
        "git reset -q --soft HEAD~",
        "git merge -q --no-ff --no-commit other",
        "git mv b.py c.py",
        "mkdir lib; mv b.py lib/c.py; echo 'x = 1' >> lib/c.py",
        "tail -n 3 b.py > c.py; sed -i 6,8d b.py",
    ],
)
def test_git_and_moves_hide_nothing_new_and_make_nothing_old_new(moves):
    agent = started({"a.py": ""})
    commit({"b.py": OLD})
    shell("git switch -qc other; echo 'print(theirs)' > d.py; git add .; git commit -qm Theirs")
    shell("git switch -q -")
    agent.prompted()
    shell(f"echo 'print(mine)' > a.py; {moves}")
    assert findings(agent.stop()) == [MINE]


@pytest.mark.parametrize("back", ["pop", "apply"])
def test_a_stash_keeps_each_one_s_work_apart(back):
    agent = started({"a.py": "", "b.py": "print(f'old')\n"})
    theirs = {"b.py": "print(f'b', theirs)\n", "new.py": "print(f'new', theirs)\n"}
    lay_out(theirs)
    agent.prompted()
    shell("echo 'print(mine)' > a.py; git stash -qu")
    assert agent.stop() + agent.to_person == ""
    agent.prompted()
    shell(f"git stash {back} -q")
    assert findings(agent.stop()) == [MINE]
    assert {name: read(name) for name in theirs} == theirs


def test_a_commit_left_on_another_branch_is_checked_when_it_comes_back():
    agent = started({"a.py": ""})
    lay_out({"theirs.py": "print(theirs)\n"})
    agent.prompted()
    shell("git switch -qc new; echo 'print(mine)' > a.py")
    shell("git add .; git commit -qm Mine; git switch -q -")
    assert agent.stop() == ""
    agent.prompted()
    shell("git merge -q new")
    assert findings(agent.stop()) == [MINE]


@pytest.mark.parametrize(
    "moves", ["git rebase -q other", "git switch -qc new; git rebase -q other", "git merge other"]
)
def test_both_sides_of_a_file_stay_old_when_they_meet(moves):
    agent = started({"a.py": "", "b.py": OLD})
    shell("git switch -qc other; echo 'print(theirs)' >> b.py; git commit -qam Theirs")
    shell("git switch -q -; sed -i '1i print(ours)' b.py; git commit -qam Ours")
    agent.prompted()
    shell(f"{moves}; echo 'print(mine)' > a.py")
    assert findings(agent.stop()) == [MINE]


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


def test_the_state_folder_holds_none_of_a_person_s_files_and_may_be_removed():
    agent = started({"a.py": ""})
    lay_out({"notes.txt": "private-notes\n"})
    agent.prompted().edit("a.py", "print(mine)\n")
    assert b"private-notes" not in stored()
    shutil.rmtree(".segue")
    assert findings(agent.stop()) == [MINE]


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


@pytest.mark.parametrize(("command", "is_denied"), [("approve a1", True), ("check init", False)])
def test_cursor_is_refused_a_person_s_command(command, is_denied):
    event = {"hook_event_name": "beforeShellExecution", "command": f"cd a && segue {command}"}
    assert ('"permission":"deny"' in reply(event, {})) == is_denied


def test_mending_a_person_s_unfinished_work_brings_no_blame_for_what_it_hid():
    agent = started(
        {"a.py": "print(old)\n", "b.py": 'n: int = ""\n'}, "[checks.ruff]\n[checks.mypy]"
    )
    lay_out({"a.py": "print(old)\nprint(1\n"})
    assert findings(agent.prompted().edit("a.py", "print(old)\nprint(mine)\n")) == [
        MINE.replace(":1:", ":2:")
    ]
    lay_out({"c.py": "print(f'a')\n"})  # Its fix has the checkers run again.
    for _ in range(2):
        told = agent.stop()
        assert "`mine`" in told and "`old`" not in told and "b.py" not in told


def test_a_person_s_uncommitted_lines_stay_theirs_though_an_error_hid_them():
    agent = started({"a.py": "", "b.py": ""}, "[checks.ruff]\n[checks.mypy]")
    theirs = "print(f'person', theirs)\n"
    lay_out({"a.py": f"{theirs}print(1\n", "b.py": 'n: int = ""\n'})
    told = agent.prompted().edit("a.py", f"{theirs}print(mine)\n") + agent.stop()
    assert "`mine`" in told and "theirs" not in told and "b.py" not in told
    assert read("a.py").startswith(theirs)


def test_mending_a_person_s_syntax_error_does_not_format_their_lines():
    agent = started({"a.py": "x = 1\n"}, "[checks.ruff-format]")
    lay_out({"a.py": "x  = 1\nprint(x\n"})
    agent.prompted().edit("a.py", "x  = 1\nprint(x)\n")
    assert (agent.stop(), read("a.py")) == ("", "x  = 1\nprint(x)\n")


def test_a_person_s_file_that_does_not_parse_hides_nothing_from_a_command_that_is_given_files():
    agent = started({"a.py": ""}, '[checks.mypy]\ncommand = ["mypy", "{files}"]')
    lay_out({"scratch.py": "def wip(:\n"})
    agent.prompted().edit("a.py", 'n: int = ""\n')
    told = agent.stop()
    assert "a.py:1: assignment" in told and "scratch.py" not in told


def test_no_fix_edits_a_person_s_uncommitted_line_though_the_agent_caused_its_finding():
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["UP004"]', "a.py": "object = int\n"})
    typed = "class Theirs(object):\n    pass\n"
    lay_out({"a.py": f"object = int\n{typed}"})
    agent = Agent().prompted()
    agent.edit("a.py", f"{typed}class Mine(object):\n    pass\n")
    (told,) = findings(agent.stop())[:1]
    assert told.startswith("a.py:1: UP004") and "uncommitted work" in told
    assert read("a.py") == f"{typed}class Mine:\n    pass\n"


def test_a_person_is_told_that_the_agent_s_commit_lacks_the_fixes():
    agent = started({"a.py": "x = 1\n"}, "[checks.ruff-format]")
    agent.edit("a.py", "x  = 2\n")
    git("commit", "-qam", "Two")
    assert agent.stop() == "" and "in no commit yet" in agent.to_person


@pytest.mark.parametrize("theirs", ["a  = 'theirs'\nb = 2\n", "a  = 'theirs'\n"])
def test_the_agent_s_lines_are_formatted_beside_a_person_s_unformatted_work(theirs):
    agent = started({"a.py": "a = 1\nb = 2\n"}, "[checks.ruff-format]")
    lay_out({"a.py": theirs})
    agent.prompted().edit("a.py", f"{theirs}c  = 'mine'\n")
    assert (agent.stop(), read("a.py")) == ("", f'{theirs}c = "mine"\n')


def test_no_part_of_a_layout_is_applied_that_would_change_the_meaning():
    agent = started({"a.py": "a = 1\n"}, "[checks.ruff-format]")
    theirs = "if a:\n  b = 1\n"
    lay_out({"a.py": theirs})
    agent.prompted().edit("a.py", mine := f"{theirs}\n  c = 2\n")
    assert (agent.stop(), read("a.py")) == ("", mine)


@pytest.mark.parametrize(
    ("left", "moved"), [("", "b  = 'theirs'\n"), ("b  = 'theirs'\n", 'b = "theirs"\n')]
)
def test_a_person_s_lines_stay_theirs_in_another_file_but_a_copy_is_the_agent_s(left, moved):
    agent = started({"a.py": "a = 1\n"}, "[checks.ruff-format]")
    lay_out({"a.py": "a = 1\nb  = 'theirs'\n"})
    agent.prompted().edit("new.py", "b  = 'theirs'\nc  = 'mine'\n")
    agent.edit("a.py", f"a = 1\n{left}")
    assert (agent.stop(), read("new.py")) == ("", f'{moved}c = "mine"\n')


def test_no_fix_edits_a_person_s_line_that_the_agent_has_moved():
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["UP004"]', "a.py": "object = int\n"})
    lay_out({"a.py": "object = int\nclass Theirs(object): ...\n"})
    Agent().prompted()
    lay_out({"a.py": "object = int\n", "b.py": "class Theirs(object): ...\n"})
    assert "uncommitted work" in Agent().stop()
    assert read("b.py") == "class Theirs(object): ...\n"


@pytest.mark.parametrize("mine", ["c  = 3\n", "c = 3\n"])
@pytest.mark.parametrize("theirs", ["b  = 2\n", "if a: b = 2\n"])
@pytest.mark.parametrize("output", ['preset = "ruff-format"', REWRITES])
def test_a_line_is_laid_out_without_the_person_s_next_to_it(mine, theirs, output):
    agent = started({"a.py": "a = 1\n"}, f"[checks.tidy]\n{output}")
    lay_out({"a.py": f"a = 1\n{theirs}"})
    agent.prompted().edit("a.py", f"a = 1\n{theirs}{mine}")
    assert (agent.stop(), read("a.py")) == ("", f"a = 1\n{theirs}c = 3\n")


def test_a_block_to_rewrite_that_has_grown_is_new_and_offers_no_fix_of_a_person_s_line():
    agent = started({"a.py": "a = 1\n"}, f"[checks.tidy]\n{REWRITES}")
    lay_out({"a.py": "a = 1\nb  = [\n  2]\n"})
    agent.prompted().edit("a.py", typed := "a = 1\nb  = [\n  1,\n  2]\n")
    (told,) = findings(agent.stop())
    assert (told[:15], read("a.py")) == ("a.py:2: layout ", typed)


def test_no_part_of_a_rewrite_is_applied_that_needs_the_person_s_part():
    agent = started({"a.py": "a = 1\n"}, f"[checks.tidy]\n{REWRITES}")
    lay_out({"a.py": (theirs := "if a:\n  b = 1\n")})
    agent.prompted().edit("a.py", mine := f"{theirs}  c = 2\n")
    assert (findings(agent.stop())[0][:15], read("a.py")) == ("a.py:3: rewrite", mine)


def _two_branches(files, theirs, ours, checks):
    agent = started(files, checks)
    shell("git switch -qc other")
    commit(theirs)
    shell("git switch -q -")
    commit(ours)
    return agent.prompted()


@pytest.mark.parametrize(
    "join",
    [
        "git merge -q --no-edit other",
        "git merge -q --no-commit other",
        "git rebase -q other",
        "git merge -q --no-edit other; echo 'x = 1' > new.py",
    ],
)
def test_what_a_merge_breaks_is_new_and_what_either_side_had_is_not(join):
    agent = _two_branches(
        {"a.py": "def one() -> None: ...\n"},
        {"a.py": "def two() -> None: ...\n", "b.py": "print(theirs)\n"},
        {"c.py": "import a\na.one()\nprint(ours)\n"},
        "[checks.ruff]\n[checks.mypy]",
    )
    shell(join)
    assert findings(agent.stop()) == ['c.py:2: attr-defined Module has no attribute "one"']


def test_a_merge_that_is_being_committed_answers_for_what_it_breaks():
    rest = "x = 1\n" * 5
    _two_branches(
        {"a.py": f"import os\n{rest}"},
        {"a.py": f"print(theirs)\n{rest}"},
        {"a.py": f"import os\n{rest}print(os)\nprint(ours)\n"},
        "[checks.ruff]",
    )
    shell("git merge -q --no-commit other")
    with Runtime() as runtime:
        assert places(check(runtime, changed="HEAD")) == ["a.py:7:F821"]


@pytest.mark.parametrize("value", [1, 2])
def test_a_merge_may_bring_the_failed_tests_of_both_sides(value):
    failing = "def test_{}():\n    assert 1 == 2\n".format
    using = "import a\ndef test_used():\n    assert a.N == 1\n"
    agent = _two_branches(
        {"a.py": "N = 1\n", ".gitignore": "__pycache__\n"},
        {"a.py": f"N = {value}\n", "test_b.py": failing("theirs")},
        {"test_c.py": failing("ours"), "test_d.py": using},
        ALL_TESTS,
    )
    shell("git merge -q --no-edit other")
    told = agent.stop()
    assert "test_ours" not in told and "test_theirs" not in told
    assert ("test_used" in told, bool(told)) == (value == 2, value == 2)


def test_the_files_that_a_merge_brings_are_neither_fixed_nor_blamed():
    settings("[checks.ruff]\n[checks.ruff-format]")
    commit(RUFF | {"b.py": ""})
    theirs = {
        "c.py": b"import os\nx  = f'a'\n",
        "d.py": b"print(\n",
        "pt.md": "Esta informacao nao é para você, e também não é nossa.\n".encode(),
        "latin.md": "Esta informação não é sua.\n".encode("latin-1"),
        "bad.json": b'{"a": "nao',
    }
    shell("git switch -qc other")
    for name, content in theirs.items():
        Path(name).write_bytes(content)
    shell("git add .; git commit -qm Theirs; git switch -q -")
    commit({"b.py": "x = 1\n"})
    agent = Agent().prompted()
    shell("git merge -q --no-edit other")
    assert agent.stop() == ""
    assert {name: Path(name).read_bytes() for name in theirs} == theirs


def test_a_conflict_that_the_agent_resolves_leaves_the_findings_of_both_sides_old():
    agent = _two_branches(
        {"a.py": "print(\n    0\n)\n"},
        {"a.py": "print(\n    1\n)\n", "b.py": 'theirs: int = ""\n'},
        {"a.py": "print(\n    2\n)\n", "c.py": 'ours: int = ""\n'},
        "[checks.mypy]",
    )
    shell("git merge -q other || echo 'print(3)' > a.py; git commit -qam Both")
    assert agent.stop() + agent.to_person == ""


def test_a_person_is_told_of_an_ignored_file_that_the_agent_wrote():
    agent = started({".gitignore": "types\n"})
    agent.edit("types/a.py", "print(mine)\n")
    agent.edit("types/a.log", "")
    assert agent.stop() == ""
    assert agent.to_person.endswith("git ignores what the agent wrote there: types/a.py")
    assert agent.prompted().stop() + agent.to_person == ""


def test_a_new_test_is_shown_with_its_message_though_an_old_one_had_the_same():
    tests = "import a\ndef test_old():\n    int(a.old)\ndef test_new():\n    int(a.new)\n"
    agent = started({"a.py": "old, new = 'x', 1\n", "test_a.py": tests}, TESTS)
    agent.edit("a.py", "old, new = 1, 'x'  # Swapped.\n")
    assert "E       ValueError: invalid literal" in agent.stop()


@pytest.mark.parametrize("when", ["now", "earlier"])
@pytest.mark.parametrize("moves", ["true", "git merge -q other"])
@pytest.mark.parametrize("back", ["apply", "pop"])
def test_a_person_s_work_stays_theirs_however_it_leaves_a_stash(when, moves, back):
    """After the merge it conflicts, and so git keeps the stash."""
    agent = started({"a.py": "x = 1\n"})
    shell("git switch -qc other; echo 'print(upstream)' >> a.py; git commit -qam Theirs")
    shell("git switch -q -; echo \"print(f'a', theirs)\" >> a.py")
    agent.prompted()
    shell("git stash -q")
    if when == "earlier":
        assert agent.stop() == ""
        agent.prompted()
    shell(f"{moves}; git stash {back} -q || sed -i '/^[<=>]/d' a.py")
    text = f"print(mine)\n{read('a.py')}"
    assert findings(agent.edit("a.py", text)) == findings(agent.stop()) == [MINE]
    assert read("a.py") == text


def test_a_stash_hides_nothing_that_the_agent_committed_and_blames_it_for_nothing_old():
    agent = started({"a.py": "", "b.py": "print(old)\n"})
    lay_out({"b.py": "print(1)\n"})
    agent.prompted()
    shell("echo 'print(mine)' > a.py; git commit -qm Mine a.py; echo >> a.py; git stash -q")
    assert findings(agent.stop()) == [MINE]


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


@pytest.mark.parametrize("is_later", [False, True])
def test_the_agent_s_commit_in_a_worktree_is_checked_when_it_comes_back(is_later):
    agent = started({"a.py": ""})
    shell("git worktree add -qb theirs ../theirs")
    agent.prompted()
    shell("cd ../theirs; echo 'print(theirs)' > b.py; git add .; git commit -qm Theirs")
    shell("git worktree add -qb new ../new; cd ../new; echo 'print(mine)' > a.py")
    shell("git -C ../new commit -qam Mine; git worktree remove ../new")
    if is_later:
        assert agent.stop() == ""
        agent.prompted()
    shell("git merge -q new; git merge -q --no-edit theirs; git branch -qd new")
    assert findings(agent.stop()) == [MINE]


@pytest.mark.parametrize("place", ["inner/tree", "../beside"])
@pytest.mark.parametrize("is_served", [False, True])
def test_an_edit_in_a_worktree_is_checked_at_the_stop(place, is_served):
    agent = started({"a.py": "", "b.py": OLD})
    shell(f"git worktree add -q {place}; echo 'print(mine)' > {place}/a.py")
    event = {"session_id": "one", "tool_input": {"file_path": f"{place}/a.py"}}
    with closing(open_project(Path.cwd())) as served:
        reply(event, {}, True, served if is_served else None)
    assert agent.stop().splitlines()[::2] == [f'In "{Path(place).resolve()}":', MINE]
    shell(f"echo > {place}/a.py")
    assert agent.stop() == ""
    agent.prompted()
    shell(f"echo 'print(theirs)' > {place}/a.py")
    assert agent.stop() == ""
    agent.prompted().edit(f"{place}/a.py", "print(theirs)\nx = 1\n")
    assert agent.stop() == ""
    shell(f"git worktree remove -f {place}")
    assert agent.prompted().stop() + agent.to_person == ""
    assert not Path(place).exists()


def test_a_worktree_has_the_node_packages_of_the_checkout_around_it(monkeypatch):
    started({"a.py": "x = 1\n"}, '[checks.tests]\ncommand = ["runner"]\noutput = "exit"')
    lay_out({"node_modules/.bin/runner": "#!/bin/sh\ngrep -q 1 a.py\n"})
    Path("node_modules/.bin/runner").chmod(0o755)
    shell("git worktree add -q inner")
    monkeypatch.chdir("inner")
    (agent := Agent().prompted()).edit("a.py", "x = 2\n")
    assert findings(agent.stop())[0] == "tests: `runner` exited with 1."


def test_a_finding_that_a_mended_error_had_hidden_is_told_once_as_perhaps_older():
    agent = started({"a.py": "print(\n", "b.py": 'n: int = ""\n'}, "[checks.mypy]")
    agent.edit("a.py", "print()\n")
    assert "may be older than the change" in agent.stop()
    assert agent.stop() == "" and "b.py:1" in agent.to_person


def test_a_worktree_that_the_agent_has_entered_and_left_is_checked_at_the_stop():
    agent = started({"a.py": ""})
    shell("git worktree add -q ../beside")
    with chdir("../beside"):
        agent.edit("a.py", "print(mine)\n")
    assert agent.stop().splitlines()[2:] == [MINE]
