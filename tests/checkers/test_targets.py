"""A command that names its files and folders, against the real program that gets those."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checkers.support import (
    check,
    commit,
    decide,
    lay_out,
    open_entries,
    read,
    settings,
    stored,
)
from tests.support import git, write

CONFIG = """
[tool.ruff]
exclude = ["tests", "tool.py", "src/made"]
[tool.black]
extend-exclude = "tool.py|made"
[tool.isort]
extend_skip = ["tool.py", "made"]
"""
BROKEN = "import sys, os\nx  = nmae\n"
FILES = ["src/a.py", "src/made/b.py", "tests/c.py", "tool.py", "other.py", "script"]
PROGRAMS = {
    "ruff": ["ruff", "check", "--preview"],
    "ruff-format": ["ruff", "format", "--check", "--preview"],
    "black": ["black", "--check", "-S"],
    "isort": ["isort", "--check", "--atomic"],
}


def passes(command):
    program = Path(sys.executable).with_name(command[0])
    return not subprocess.run([program, *command[1:]], capture_output=True).returncode


def set_up(name, *targets):
    command = [*PROGRAMS[name], *targets]
    settings(f"[checks.{name}]\ncommand = {json.dumps(command)}")
    commit({"pyproject.toml": CONFIG} | dict.fromkeys(FILES, "x = 1\n"))
    return command


@pytest.mark.parametrize("targets", [["src", "tests", "tool.py", "script"], ["."]])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_file_counts_if_the_command_reads_it(runtime, name, targets):
    command = set_up(name, *targets)
    for path in FILES:
        write(path, BROKEN)
        assert (check(runtime, path, check=True).exit_code == 0) == passes(command), path
        git("checkout", path)


def test_a_folder_after_a_flag_is_not_formatted_with_the_named_file(runtime):
    set_up("black", "src")
    write("src/a.py", BROKEN)
    write("src/z.py", BROKEN)
    assert check(runtime, "src/a.py").changed == ["src/a.py: 1 fix applied"]
    assert read("src/z.py") == BROKEN


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("lost", ["tool.py", "tests"])
def test_a_path_that_the_command_names_cannot_go_unnoticed(runtime, name, lost):
    command = set_up(name, "src", "tests", "tool.py")
    shutil.rmtree(lost) if lost == "tests" else Path(lost).unlink()
    for path in (lost, "."):
        assert (check(runtime, path).exit_code == 0) == passes(command), path


def test_a_tracked_file_that_git_ignores_is_left_as_ruff_leaves_it(runtime):
    command = set_up("ruff", ".")
    write(".gitignore", ".segue\nother.py\n")
    write("other.py", BROKEN)
    assert passes(command) and check(runtime).exit_code == 0


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_command_whose_paths_have_all_moved_fails_and_fixes_nothing(runtime, name, is_committed):
    command = set_up(name, "src", "script")
    git("mv", "src", "script", "tests")
    if is_committed:
        git("commit", "-qm", "Move them")
    write("other.py", "import sys, os\nprint( f'a',os,sys)\n")
    contract = check(runtime)
    assert not passes(command)
    assert (contract.exit_code, contract.changed) == (2, [])
    assert is_committed or "its command names script and src, which is gone" in contract.reason


@pytest.mark.parametrize("flags", [[], ["-x"], ["--shell=sh"], ["-s", "sh", "-x"]])
def test_the_loss_of_the_only_file_that_a_command_names_fails_it(runtime, needs, flags):
    needs("shellcheck")
    settings(f"[checks.shellcheck]\ncommand = {json.dumps(['shellcheck', *flags, 'tool'])}")
    commit({"tool": "#!/bin/sh\nls\n"})
    assert check(runtime).exit_code == 0
    Path("tool").unlink()
    for contract in check(runtime), check(runtime, "tool"), check(runtime, changed="HEAD"):
        assert "its command names tool, which is gone" in contract.reason


def test_a_diff_leaves_out_the_lines_that_a_wide_fix_does_not_change(runtime):
    settings('[checks.ruff]\ncommand = ["ruff", "check", "--select=I"]')
    write("a.py", "import abc\nimport ast\nimport csv\nimport sys\nimport os\n")
    assert "-import abc" not in check(runtime, diff=True).output.diff


@pytest.mark.parametrize(
    "change",
    [
        "echo A=1 > bin/.env",
        "echo 'ls $1' > bin/new",
        "echo ls > ./--version.sh",
        "git mv setup.bash other.bash",
        "git rm -rq bin",
        "git rm -q bin/run",
        "mkdir bin/more; cp bin/run bin/more",
        "ln -s nowhere bin/link",
    ],
)
def test_a_pattern_in_a_command_stands_for_what_the_shell_finds(runtime, needs, change):
    needs("shellcheck")
    words = ["shellcheck", "--shell=sh", "setup.bash", "bin/*", "./*.sh"]
    settings(f"[checks.shellcheck]\ncommand = {json.dumps(words)}")
    commit(dict.fromkeys(["setup.bash", "bin/run", "bin/stop", "a.sh"], "ls\n"))
    subprocess.run(change, shell=True, check=True)
    has_passed = not subprocess.run(" ".join(words), shell=True, capture_output=True).returncode
    assert (check(runtime).exit_code == 0) == has_passed
    assert (check(runtime, changed="HEAD").exit_code == 0) == has_passed


def test_a_finding_stays_old_when_its_file_gets_another_name_of_the_pattern(runtime, needs):
    needs("shellcheck")
    settings('[checks.shellcheck]\ncommand = ["shellcheck", "bin/*"]')
    commit({"bin/run": "#!/bin/sh\nls $1\n"})
    git("mv", "bin/run", "bin/start")
    contract = check(runtime, changed="HEAD")
    assert (contract.exit_code, contract.data["old"]) == (0, 1)


@pytest.mark.parametrize("target", ["other.py", "script"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_file_counts_if_the_command_reads_it_through_a_link(runtime, name, target):
    command = set_up(name, "src")
    Path("src/link.py").symlink_to(f"../{target}")
    commit()
    write(target, BROKEN)
    assert not passes(command)
    for path, args in ((".", {}), (target, {}), (".", {"changed": "HEAD"})):
        assert check(runtime, path, check=True, **args).exit_code == 10, (path, args)
    assert (check(runtime).exit_code == 0) == passes(command)
    assert Path("src/link.py").is_symlink()


@pytest.mark.parametrize("key", ["skip", "extend_skip", "skip_glob", "extend_skip_glob"])
def test_isort_sorts_a_skipped_file_that_it_is_given(runtime, key):
    settings('[checks.isort]\ncommand = ["isort", "{files}"]')
    write(".isort.cfg", f"[settings]\n{key}=a.py\n")
    write("a.py", "import sys\nimport os\n")
    assert check(runtime, "a.py").exit_code == 0
    assert read("a.py") == "import os\nimport sys\n"


@pytest.mark.parametrize(
    ("name", "text"), [("ruff.toml", 'extend-exclude = ["a.py"]'), (".gitignore", "a.py")]
)
def test_the_findings_of_a_file_that_is_no_longer_excluded_are_new(runtime, name, text):
    settings('[checks.ruff]\ncommand = ["ruff", "check", "src"]')
    commit({"ruff.toml": "", "src/a.py": "nmae\n"})
    commit({name: text})
    write(name, "")
    contract = check(runtime, changed="HEAD")
    assert contract.exit_code == 10 and "no checker takes it" not in contract.summary


@pytest.mark.parametrize("named", [["src"], ["src", "shared"], ["shared", "src"], ["."]])
def test_a_link_in_a_named_folder_is_followed(runtime, named):
    settings('[checks.flake8]\ncommand = ["flake8", "src"]')
    lay_out({"src/a.py": "", "shared/b.py": "import os\n"})
    Path("src/b.py").symlink_to("../shared/b.py")
    assert [entry["rule"] for entry in open_entries(check(runtime, *named))] == ["F401"]


def test_a_file_behind_a_link_is_fixed_only_if_its_own_folder_is_named(runtime):
    settings("[checks.ruff]")
    lay_out({"src/a.py": "", "shared/b.py": 'a = f""\n'})
    Path("src/b.py").symlink_to("../shared/b.py")
    assert (check(runtime, "src").exit_code, read("shared/b.py")) == (10, 'a = f""\n')
    assert (check(runtime, "src", "shared").exit_code, read("shared/b.py")) == (0, 'a = ""\n')


def test_a_link_out_of_the_project_is_named_and_not_read(runtime, tmp_path):
    settings("[checks.flake8]")
    Path("b.py").symlink_to(write(tmp_path / "key", "private words"))
    assert "b.py: not read" in " ".join(check(runtime).unverified)
    assert b"private words" not in stored()


def test_a_fix_to_a_file_that_a_command_names_leaves_the_turn_fresh(runtime):
    settings('[checks.mypy]\ncommand = ["mypy", "a.py"]\n[checks.ruff]')
    lay_out({"a.py": 'a = f""\n', "b.py": "import os\n"})
    checked = check(runtime)
    assert decide(runtime, checked, **{open_entries(checked)[0]["id"]: "fix"}).exit_code == 0


def test_a_hook_s_program_fixes_an_ignored_file_unasked_only_if_git_tracks_it(runtime):
    settings('[checks.ruff]\ncommand = ["ruff", "check", "{files}"]')
    commit({"a.py": ""})
    lay_out({".gitignore": "*.py\n", "a.py": 'a = f""\n', "b.py": 'a = f""\n'})
    check(runtime, "a.py", "b.py")
    assert (read("a.py"), read("b.py")) == ('a = ""\n', 'a = f""\n')
