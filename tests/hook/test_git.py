"""Commits, merges, stashes and worktrees hide nothing new, and make nothing old new."""

import json
import sys
from contextlib import chdir, closing
from pathlib import Path
from uuid import uuid4

import pytest

from segue import Runtime
from segue.hook.reply import reply
from segue.tools import open_project
from tests.checkers.support import check, commit, lay_out, places, read, settings
from tests.hook.agent import ALL_TESTS, MINE, OLD, RUFF, TESTS, Agent, findings, shell, started
from tests.support import git

pytestmark = pytest.mark.usefixtures("project")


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
    agent.stop()
    lay_out(theirs)
    agent.prompted()
    shell("echo 'print(mine)' > a.py; git stash -qu")
    assert agent.stop() == "" and agent.to_person.endswith(
        "b.py, new.py. To restore it: git stash pop"
    )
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


def _two_branches(files, theirs, ours, checks):
    (agent := started(files, checks)).stop()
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


@pytest.mark.parametrize("command", [["runner"], ["sh", "-c", "runner"]])
def test_a_worktree_has_the_node_packages_of_the_checkout_around_it(monkeypatch, command):
    started({"a.py": "x = 1\n"}, f'[checks.tests]\ncommand = {command}\noutput = "exit"')
    lay_out({"node_modules/.bin/runner": "#!/bin/sh\ngrep -q 1 a.py\n"})
    Path("node_modules/.bin/runner").chmod(0o755)
    shell("git worktree add -q inner; mkdir inner/node_modules; touch inner/node_modules/cache")
    monkeypatch.chdir("inner")
    (agent := Agent().prompted()).edit("a.py", "x = 2\n")
    assert findings(agent.stop()) == [f"tests: `{' '.join(command)}` exited with 1."]


def test_a_worktree_that_the_agent_has_entered_and_left_is_checked_at_the_stop():
    agent = started({"a.py": ""})
    shell("git worktree add -q ../beside")
    with chdir("../beside"):
        agent.edit("a.py", "print(mine)\n")
    assert agent.stop().splitlines()[2:] == [MINE]


@pytest.mark.parametrize("place", ["inner", "../beside"])
def test_a_worktree_s_own_code_is_tested_in_the_main_checkout_s_environment(place, monkeypatch):
    shell(f"{sys.executable} -m venv --without-pip .venv; ln -s python .venv/bin/own-python")
    (site,) = Path(".venv").glob("lib/*/site-packages")
    (site / "a.pth").write_text(f"{Path('src').resolve()}\n")
    tests = '[checks.tests]\ncommand = ["own-python", "-B", "t.py"]\noutput = "exit"'
    files = {".gitignore": ".venv\n", "src/a.py": "one = 1\n", "t.py": "import a\nassert a.one\n"}
    started(files, tests)
    shell(f"git worktree add -q {place}")
    monkeypatch.chdir(place)
    (agent := Agent().prompted()).edit("src/a.py", "one = 0\n")
    assert "AssertionError" in (told := agent.stop()) and "before" not in told
    shell("git commit -qam Broken")
    (agent := Agent("two").prompted()).edit("src/a.py", "one = 0\ntwo = 2\n")
    assert agent.stop() == ""


@pytest.mark.parametrize("is_shallow", [False, True])
def test_a_test_that_asks_git_for_the_version_did_not_fail_before(is_shallow, monkeypatch):
    test = "git describe --tags >/dev/null 2>&1 && git log >/dev/null 2>&1 && grep -q 1 a.py"
    started(
        {"a.py": "x = 1\n"}, f'[checks.tests]\ncommand = ["sh", "-c", "{test}"]\noutput = "exit"'
    )
    shell("git commit -q --allow-empty -m Release; git tag -am One v1")
    if is_shallow:
        shell(f"git clone -q --depth 1 {Path.cwd().as_uri()} ../shallow")
        monkeypatch.chdir("../shallow")
    (agent := Agent().prompted()).edit("a.py", "x = 2\n")
    assert "exited with 1" in (told := agent.stop()) and "before" not in told


def test_a_person_is_told_of_a_new_worktree_that_nothing_has_checked():
    agent = started({"a.py": ""})
    shell("git worktree add -q ../shell; git worktree add -q ../other")
    with chdir("../other"):
        Agent("two").prompted()
    assert agent.stop() == ""
    assert agent.to_person.endswith(f"new worktree: {Path('../shell').resolve()}")


def test_the_commits_of_another_agent_s_new_worktree_stay_that_agent_s():
    agent = started({"a.py": ""})
    shell("git worktree add -q ../other")
    with chdir("../other"):
        Agent("two").prompted()
        shell("echo 'print(theirs)' > a.py; git commit -qam Theirs")
    shell("git merge -q other")
    assert agent.stop() == ""


THEIRS = "print(f'theirs', theirs)\n"


@pytest.mark.parametrize("is_served", [False, True])
@pytest.mark.parametrize(
    ("before", "during"),
    [
        ("git worktree add -q ../w; mv a.py ../w; git checkout -q .", ""),
        ("", "git stash -q; git worktree add -q ../w; git -C ../w stash pop"),
        ("git stash -q", "git worktree add -q ../w; git -C ../w stash pop"),
        ("", "git worktree add -q ../w; cp a.py ../w"),
    ],
)
def test_a_person_s_work_stays_theirs_in_a_worktree(before, during, is_served):
    agent = started({"a.py": "", "b.py": ""})
    lay_out({"a.py": THEIRS})
    shell(before)
    agent.prompted()
    shell(f"{during}\ncd ../w; echo 'print(shell)' > b.py; echo 'print(mine)' >> a.py")
    event = {"session_id": "one", "tool_input": {"file_path": "../w/a.py"}}
    with closing(open_project(Path.cwd())) as served:
        assert "theirs" not in reply(event, {}, True, served if is_served else None)
    shell("git -C ../w commit -qam Mine")
    assert [line[:6] for line in agent.stop().splitlines()[2:]] == ["a.py:2", "b.py:1"]
    assert read("../w/a.py") == f"{THEIRS}print(mine)\n"


def test_a_prompt_leaves_no_file_in_another_worktree():
    agent = started({"a.py": ""})
    shell("git worktree add -q ../w")
    agent.prompted()
    assert git("-C", "../w", "status", "--short", "--ignored") == ""


def test_golangci_lint_does_not_answer_with_the_files_of_a_worktree_that_is_gone(needs):
    needs("golangci-lint", "go")
    code = "package a\n\nfunc save() error { return nil }\n\nfunc Run() { save() } //nolint\n"
    agent = started({"go.mod": "module a\n"}, "[checks.golangci-lint]")
    commit({"a.go": f"{code}\n// {uuid4()}\n"})
    shell("git worktree add -q ../w; (cd ../w; golangci-lint run); git worktree remove ../w")
    assert agent.stop() == ""


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("git diff > ../patch; git checkout -q .", "git apply ../patch"),
        (
            "git switch -qc aside; git commit -qam Aside; git switch -q -",
            "git cherry-pick -n aside",
        ),
    ],
)
def test_a_person_s_work_stays_theirs_when_it_comes_back_in_a_later_turn(away, back):
    agent = started({"a.py": ""})
    lay_out({"a.py": THEIRS})
    agent.prompted()
    shell(away)
    assert agent.stop() + agent.prompted().stop() == ""
    agent.prompted()
    shell(f"{back}; echo 'print(mine)' >> a.py")
    assert findings(agent.stop()) == [MINE.replace(":1:", ":2:")]
    assert read("a.py").startswith(THEIRS)


def test_a_worktree_s_commit_stays_the_agent_s_when_it_is_pushed_and_a_fetched_one_does_not():
    agent = started({"a.py": ""})
    shell("git clone -q . ../remote; git remote add origin ../remote; git fetch -q")
    shell("cd ../remote; echo 'print(theirs)' > b.py; git add .")
    shell("git -C ../remote -c user.name=A -c user.email=a@example.com commit -qm Theirs")
    shell("git pull -q origin $(git branch --show-current); git worktree add -qb fix ../w")
    shell("cd ../w; echo 'print(mine)' > a.py; git commit -qam Mine; git push -q origin fix")
    shell("git worktree remove ../w; git merge -q fix")
    assert findings(agent.stop()) == [MINE]


def test_the_shell_s_work_is_checked_in_a_new_worktree_where_the_agent_stops():
    agent = started({"a.py": "", "b.py": "print(old)\n"})
    shell("git worktree add -q ../w; cd ../w; echo 'print(mine)' > a.py; git commit -qam Mine")
    with chdir("../w"):
        assert [findings(agent.stop()) for _ in range(4)] == [[MINE], [MINE], [MINE], []]
    agent.prompted()
    shell("git merge -q w")
    assert findings(agent.stop()) == [MINE]


@pytest.mark.parametrize("output", ["text", "exit"])
@pytest.mark.parametrize("is_older", [False, True])
def test_what_a_checker_finds_in_a_worktree_inside_the_project_is_old(output, is_older):
    command = ["sh", "-c", "! grep -rn --include=*.py bad . | sed s/:bad/:1:\\ bad/ | grep ."]
    checks = f'[checks.c]\ncommand = {json.dumps(command)}\noutput = "{output}"\nscope = "project"'
    agent = started({"a.py": "bad = 1\n"}, checks)
    shell("git worktree add -q inner")
    (agent.prompted() if is_older else agent).edit("b.py", "b = 1\n")
    assert agent.stop() == ""
    agent.edit("b.py", "bad = 2\n")
    assert "b.py" in (told := agent.stop()) and "inner" not in told


def test_each_side_of_a_merge_has_the_ignored_files_that_were_there_at_the_prompt():
    test = "import a, made\ndef test_a(): ...\n"
    started({".gitignore": "made.py\n", "a.py": "one = 1\n", "test_a.py": test}, TESTS)
    shell("git switch -qc other; echo 'a.one' >> test_a.py; git commit -qam Use; git switch -q -")
    shell("echo 'two = 2' > a.py; git commit -qam Rename; sleep 0.1; touch made.py; sleep 0.1")
    agent = Agent().prompted()
    shell("git merge -q --no-edit other")
    assert "AttributeError" in (told := agent.stop()) and "before" not in told


def test_a_version_that_an_install_writes_anew_is_there_for_the_earlier_run():
    test = "import a, _version\ndef test_a(): assert a.one\n"
    agent = started({".gitignore": "_version.py\n", "a.py": "one = 1\n", "test_a.py": test}, TESTS)
    lay_out({"a.py": "one = 0\n", "_version.py": ""})
    assert "assert 0" in (told := agent.stop()) and "before" not in told


@pytest.mark.parametrize(
    ("then", "is_told"),
    [("true", True), ("git merge -q side", False), ("git cherry-pick -x side", False)],
)
def test_the_person_is_told_of_commits_that_were_left_on_another_branch(then, is_told):
    agent = started({"a.py": ""})
    shell(
        f"git checkout -qb side; echo 'a = 1' > a.py; git commit -qam a; git checkout -q -; {then}"
    )
    assert agent.stop() == "" and agent.to_person.endswith("another branch: side") == is_told
    assert agent.prompted().stop() + agent.to_person == ""


@pytest.mark.parametrize("old", ["", "def test_old(): assert 0\n"])
def test_a_test_that_fails_for_being_in_an_inner_worktree_is_old(monkeypatch, old):
    test = "import a, os\ndef test_place(): assert not os.path.exists('../a.py')\n"
    started({"a.py": "n = 1\n", "test_a.py": f"{test}def test_a(): assert a.n\n{old}"}, TESTS)
    shell("git worktree add -q inner")
    monkeypatch.chdir("inner")
    agent = Agent("two").prompted()
    assert agent.edit("a.py", "n = 2\n") + agent.stop() == "" and "old fail" in agent.to_person
    agent.prompted().edit("a.py", "n = 0 * 1\n")
    assert "test_a" in agent.stop()


@pytest.mark.parametrize(
    ("command", "place", "cwd"),
    [
        ("git checkout -q early", ".", "."),
        ("rm segue.toml", ".", "."),
        ("git worktree add -q inner early", "inner", "inner"),
        ("git worktree add -q inner early", "inner", "."),
        ("git worktree add -q ../beside early", "../beside", "../beside"),
        ("git worktree add -q ../beside early", "../beside", "."),
    ],
)
def test_a_person_is_told_of_work_where_no_settings_name_a_checker(
    monkeypatch, command, place, cwd
):
    started({"a.py": ""}).stop()
    shell("git checkout -qb early; git rm -q segue.toml; git commit -qm Early; git checkout -q -")
    agent, there = Agent().prompted(), Path(place).resolve()
    shell(command)
    monkeypatch.chdir(cwd)
    agent.edit(str(there / "a.py"), "a = 1\n")
    assert agent.stop() == ""
    assert (
        agent.to_person == f"Segue:\nNot verified, as no segue.toml names a checker there: {there}"
    )
    assert Agent("two").prompted().stop() == ""


@pytest.mark.parametrize("then", ["true", "git commit -qam Merge"])
def test_no_formatter_rewrites_the_markers_of_a_conflict(needs, then):
    needs("prettier")
    started({"a.md": "# A\n"}, "[checks.prettier]").stop()
    shell("git checkout -qb side; echo '# B' > a.md; git commit -qam B; git checkout -q -")
    shell("echo '# C' > a.md; git commit -qam C")
    agent = Agent().prompted()
    shell(f"git merge -q side || {then}")
    text = Path("a.md").read_text()
    assert "merge conflict first" in (told := agent.stop()) and "=fix" not in told
    assert Path("a.md").read_text() == text


@pytest.mark.parametrize("merge", ["merge --no-ff -m M", "merge --squash"])
@pytest.mark.parametrize("theirs", ["", "print(theirs)\n"])
def test_the_agent_s_commit_stays_its_own_when_it_is_merged_at_a_remote_and_pulled(merge, theirs):
    (agent := started({"a.py": "", "b.py": ""})).stop()
    shell("git clone -q . ../up; git remote add up ../up")
    lay_out({"a.py": theirs})
    agent.prompted()
    shell(f"""
        git switch -qc feat; echo 'print(mine)' >> a.py; git commit -qam Mine; git push -q up feat
        (cd ../up; echo 'print(other)' > b.py; git commit -qam B; git {merge} feat)
        git -C ../up commit -qm M --allow-empty
        git switch -q -; git branch -qD feat; git pull -q --ff-only up $(git branch --show-current)
    """)
    assert [line.rpartition(" ")[2] for line in findings(agent.stop())] == ["`mine`"]


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("git -C ../w reset -q --hard", "../w"),
        ("git worktree remove -f ../w", "."),
        ("git -C ../w commit -qam W; git worktree remove ../w", None),
        ("git -C ../w stash -q", None),
        ("echo 'b = 1' >> ../w/a.py", None),
    ],
)
def test_a_person_is_told_of_work_that_is_lost_in_another_worktree(command, place):
    (agent := started({"a.py": "a = 1\n"})).stop()
    shell("git worktree add -q ../w; echo 'theirs = 2' >> ../w/a.py")
    agent.prompted()
    shell(command)
    assert not agent.stop() and ("To restore it" in agent.to_person) == bool(place)
    if place:
        shell(agent.to_person.partition("To restore it: ")[2])
        assert read(f"{place}/a.py") == "a = 1\ntheirs = 2\n"
    assert not agent.stop() + agent.to_person


_IN_A_FOLDER = f'{TESTS}folder = "v4"\n[checks.ruff]'


def test_a_checker_whose_folder_is_gone_fails_alone():
    agent = started({"v4/test_a.py": "def test_a(): ...\n"}, _IN_A_FOLDER)
    shell("git mv v4 v5; echo 'print(mine)' > a.py")
    assert "there is no folder v4" in (told := agent.stop()) and MINE in told
    assert "before" not in told


@pytest.mark.parametrize("value", [0, 2])
def test_a_failure_stays_old_when_its_checker_s_folder_is_renamed(value):
    agent = started({"v4/test_a.py": "def test_a(): assert 1 == 0\n"}, _IN_A_FOLDER)
    shell(f"git mv v4 v5; sed -i s/v4/v5/ segue.toml; sed -i s/0/{value}/ v5/test_a.py")
    assert bool(agent.stop()) == bool(value)
