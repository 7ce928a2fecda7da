"""A formatter's output is a FIX only where the project keeps a file in its format."""

import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue import Runtime
from segue.checks.patch import edited, hunks
from tests.checkers.support import (
    check,
    commit,
    decide,
    lay_out,
    open_entries,
    places,
    read,
    script,
    settings,
)
from tests.support import git, write

TIDY, LOOSE = "x = 1\n\n\ndef f():\n    return 2\n", "x  = 1\n\n\ndef f():\n    return  2\n"


@pytest.fixture
def formatter():
    settings("[audit]\nlanguages = []\n[checks.ruff-format]")


@pytest.mark.parametrize("committed", [TIDY, "def f(\n", None])
@pytest.mark.parametrize("changed", [None, "HEAD"])
def test_a_file_in_the_format_is_fixed(runtime, formatter, committed, changed):
    commit({"a.py": committed} if committed else {})
    write("a.py", LOOSE)
    assert (check(runtime, changed=changed).exit_code, read("a.py")) == (0, TIDY)


@pytest.mark.parametrize("renamed", [False, True])
def test_a_file_that_was_committed_unformatted_is_one_question(runtime, formatter, renamed):
    commit({"old.py" if renamed else "a.py": LOOSE})
    if renamed:
        git("mv", "old.py", "a.py")
    write("a.py", typed := f"{LOOSE}\n\ny  = 3\n")
    asked = check(runtime)
    assert (places(asked), read("a.py")) == (["a.py:1:unformatted"], typed)
    kept = decide(runtime, asked, r1="keep")
    write("a.py", f"z  = 0\n{typed}")
    assert check(runtime).exit_code == 0
    runtime.undo(kept.id)
    assert decide(runtime, check(runtime), r1="fix").exit_code == 0
    assert read("a.py") == f"z = 0\n{TIDY}\n\ny = 3\n"


def test_a_template_that_prettier_would_break_is_left(runtime, needs):
    settings("[checks.prettier]")
    commit({"svc.yaml": (chart := "name: {{ .Release.Name }}\n")})
    assert (check(runtime, "svc.yaml").exit_code, read("svc.yaml")) == (10, chart)


def test_one_file_that_does_not_parse_fails_alone(runtime, formatter):
    lay_out({"a.py": LOOSE, "z.py": "def f(\n"})
    contract = check(runtime)
    assert (contract.exit_code, read("a.py")) == (2, TIDY) and contract.reason.startswith("z.py")


def test_a_linter_goes_before_the_formatter_and_a_diff_has_both(runtime, formatter):
    settings('[checks.ruff]\ncommand = ["ruff", "--select=F"]')
    write("a.py", typed := "x  = f'a'\n")
    assert '+x = "a"' in check(runtime, diff=True).output.diff and read("a.py") == typed
    assert (check(runtime).exit_code, read("a.py")) == (0, 'x = "a"\n')


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "x  = 1\r\ny = 2\r\n"),
        ("a.py", "\ufeffx  = 1\n"),
        (unicodedata.normalize("NFD", "my é.py"), "x  = 1\n"),
        ("-a.py", "x  = 1\n"),
        ("{file}.py", "x  = 1\n"),
    ],
)
@pytest.mark.parametrize("preset", ["black", "ruff-format"])
def test_a_file_as_people_save_it(runtime, needs, preset, name, text):
    needs("black")
    settings(f"[audit]\nlanguages = []\n[checks.{preset}]")
    lay_out({name: text})
    assert check(runtime).exit_code == 0
    assert read(name).lstrip("\ufeff") == text.lstrip("\ufeff").replace("  ", " ")


def test_layout_loses_no_digit(runtime):
    command = json.dumps([sys.executable, "-m", "json.tool", "{file}", "{file}"])
    settings(f'[checks.fmt]\ncommand = {command}\noutput = "rewrite"\nfiles = ["*.json"]')
    write("a.json", typed := '{"amount": 1234567.123456789012345678}\n')
    assert (check(runtime, "a.json").exit_code, Path("a.json").read_text()) == (10, typed)


@given(st.data())
def test_hunks_make_the_one_text_of_the_other(data):
    texts = st.lists(st.sampled_from(["one\n", "two\n", "\n", "}\n" * 70, "end"])).map("".join)
    old, new = data.draw(texts), data.draw(texts)
    assert edited(old, hunks(old, new)) == new


def test_a_long_file_has_a_hunk_for_each_change():
    old = [f"value_{number} = 1\n" for number in range(30_000)]
    new = [
        line.replace("= 1", "= 2") if number % 10 == 0 else line for number, line in enumerate(old)
    ]
    new[15_005:15_005] = [f"more_{number} = 1\n" for number in range(200)]
    assert len(hunks("".join(old), "".join(new))) == 3001


def test_a_file_that_a_formatter_rejects_and_does_not_change_is_no_pass(runtime):
    wrapper = "import sys; print(sys.stdin.read(), end='') if '-' in sys.argv else sys.exit('a.py')"
    write("wrapper.py", wrapper)
    settings(f"[checks.black]\ncommand = {json.dumps([sys.executable, 'wrapper.py', '{files}'])}")
    write("a.py", "x = 1\n")
    assert "does not accept it, yet changes nothing" in check(runtime, "a.py").reason


@pytest.mark.parametrize("at_the_root", [True, False])
@pytest.mark.parametrize(
    ("name", "nested", "text"),
    [
        ("black", "line-length = 9", "x = [1, 2, 3]\n"),
        ("isort", "force_single_line = true", "from os import path, sep\n"),
    ],
)
def test_a_nested_configuration_holds_only_where_the_project_names_its_folder(
    runtime, needs, name, nested, text, at_the_root
):
    needs(name)
    settings(f'[checks.{name}]\nfolder = "."')
    lay_out({"pyproject.toml": f"[tool.{name}]\n" if at_the_root else "", "z.py": ""})
    lay_out({"demo/pyproject.toml": f"[tool.{name}]\n{nested}\n", "demo/a.py": text})
    assert (check(runtime, "demo/a.py").exit_code, read("demo/a.py")) == (0, text)
    settings('files_regex = "^demo/"')
    with Runtime() as later:
        assert check(later, "demo/a.py").changed


def test_black_walks_only_the_folders_that_the_project_names(runtime, needs):
    needs("black")
    settings('[checks.black]\nfiles = ["/src/*.py"]\ntimeout = 20')
    lay_out({"src/a.py": "x  = 1\n", "env/b.py": ""})
    os.mkfifo("env/.gitignore")  # A walk that came here would never end.
    assert (check(runtime, "src/a.py").exit_code, read("src/a.py")) == (0, "x = 1\n")


@pytest.mark.parametrize("config", ["", 'output-format = "github"'])
def test_ruff_formats_a_file_with_a_bom(runtime, config):
    settings("[checks.ruff-format]")
    lay_out({"ruff.toml": config, "a.py": "\ufeffimport os\r\nX  = os.sep # one\n"})
    assert check(runtime, "a.py").exit_code == 0 and "X = os.sep  # one" in read("a.py")


def test_a_fix_in_a_file_that_came_in_for_one_checker_is_judged_by_them_all(runtime):
    settings("[checks.ruff]\n[checks.black]")
    commit({"ruff.toml": "lint.select = []"})
    commit({"a.py": "import os\n\nX = 1\n"})
    lay_out({"ruff.toml": 'lint.select = ["F401"]'})
    assert decide(runtime, check(runtime, "ruff.toml"), r1="fix").exit_code == 0
    assert read("a.py") == "X = 1\n"


def test_a_rewriter_may_fail_for_having_edited(runtime):
    source = "file = Path(sys.argv[1]); old = file.read_text(); file.write_text(old.upper())\n"
    script("loud", source + "sys.exit(old != old.upper())", "rewrite", 'fix = ["*"]')
    write("a.txt", "one\n")
    assert (check(runtime, "a.txt").exit_code, read("a.txt")) == (0, "ONE\n")


def test_a_file_that_one_chose_to_format_is_formatted_again_after_later_fixes(runtime):
    settings("[checks.ruff]\n[checks.ruff-format]")
    call = "print(aaaaaaaaaa, bbbbbbbbbb)\n"
    commit({"ruff.toml": 'line-length = 26\nlint.select = ["COM812"]\n', "a.py": call})
    decided = decide(runtime, check(runtime), r1="fix")
    assert (decided.exit_code, read("a.py")) == (0, "print(\n    aaaaaaaaaa,\n    bbbbbbbbbb,\n)\n")


def test_a_formatter_that_stands_first_in_the_settings_goes_first(runtime):
    settings("[checks.ruff-format]\n[checks.ruff]")
    write("ruff.toml", 'lint.select = ["T201", "RUF100"]\n')
    write("a.py", "print(1,\n      2)  # noqa: T201\n")
    assert (check(runtime).exit_code, read("a.py")) == (0, "print(1, 2)  # noqa: T201\n")


@pytest.mark.parametrize("paths", [["src", "tests"], ["tests", "src"], ["src"], ["."]])
@pytest.mark.parametrize("named", ["tests/a.py", "src/a.py", "src/pyproject.toml"])
@pytest.mark.parametrize("program", ["isort", "black"])
def test_one_configuration_holds_for_a_run_as_in_the_bare_program(runtime, program, paths, named):
    settings(f"[checks.{program}]\ncommand = {json.dumps([program, *paths])}")
    nested = "[tool.isort]\nforce_single_line = true\n[tool.black]\nline-length = 20\n"
    code = "from os import path, sep\n"
    commit({"src/pyproject.toml": nested, "src/a.py": code, "tests/a.py": code})
    done = subprocess.run([sys.executable, "-m", program, "--check", *paths], capture_output=True)
    refused = {name for name in ("src/a.py", "tests/a.py") if name.encode() in done.stderr}
    found = {entry["path"] for entry in open_entries(check(runtime, named))}
    assert found == (refused if named.endswith(".toml") else refused & {named})


@pytest.mark.parametrize("inner", ["", "[tool.black]\nline-length = 20\n"])
@pytest.mark.parametrize("named", [".", "in/a.py"])
def test_black_as_a_hook_has_one_configuration_whichever_files_are_named(
    runtime, needs, inner, named
):
    needs("black")
    settings('[checks.black]\ncommand = ["black", "{files}"]\nfolder = "."')
    commit({"pyproject.toml": "[tool.black]\nline-length = 100\n", "in/pyproject.toml": inner})
    commit({"b.py": "", "in/a.py": ""})
    write("in/a.py", f'print(\n    "{"a" * 85}"\n)\n')
    assert (check(runtime, named).exit_code, read("in/a.py")) == (0, f'print("{"a" * 85}")\n')
