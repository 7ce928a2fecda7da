"""Any command as a checker: how it is read, and where it runs."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from segue.checkers.readers import Printed, text
from tests.checkers.support import (
    approved,
    check,
    commit,
    decide,
    findings,
    lay_out,
    open_entries,
    places,
    read,
    result,
    scanner,
    script,
    settings,
)
from tests.support import write

CALLER = {
    "a.py": "def f(x: int, y: int) -> int:\n    return x\n",
    "b.py": "from a import f\n\nf(1)\n",
}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a.py:2:7: F821 undefined name", ("a.py", 2, 7, "F821", "error")),
        ("a b.c:3:1: warning: unused [-Wunused]", ("a b.c", 3, 1, "-Wunused", "warning")),
        ("a.py:4: error: Wrong  [arg-type]", ("a.py", 4, None, "arg-type", "error")),
        ("src/a.ts(5,6): error TS2554: Too few.", ("src/a.ts", 5, 6, "TS2554", "error")),
        ("  C:\\a.py:7:8 - warning: Odd (reportOdd)", ("C:\\a.py", 7, 8, "reportOdd", "warning")),
        ("a.md:9 MD032/blanks Lists", ("a.md", 9, None, "MD032/blanks", "error")),
        ("error[E0425]: no value\n --> src/a.rs:1:2", ("src/a.rs", 1, 2, "E0425", "error")),
        ("vet: ./a.go:6:8: expected ')'", ("./a.go", 6, 8, "finding", "error")),
    ],
)
def test_the_usual_forms_of_a_line_are_read(line, expected):
    (found,) = text.read(Printed(f"{line}\n", ""))
    assert (*found.paths, *found.region[:2], found.rule, found.severity) == expected


def test_a_program_that_prints_lines(runtime, needs):
    needs("flake8")
    settings('[checks.style]\ncommand = ["flake8", "{files}"]\noutput = "text"\nfiles = ["*.py"]')
    write("a.py", "x = 1\nprint(y)\n")
    assert places(check(runtime, "a.py")) == ["a.py:2:F821"]


def test_a_pattern_reads_any_other_form(runtime):
    pattern = r"pattern = 'line (?P<line>\d+) of (?P<path>\S+): (?P<message>.*)'"
    script("odd", "print('line 2 of a.txt: No.'); sys.exit(1)", "text", pattern)
    write("a.txt", "one\ntwo\n")
    assert places(check(runtime, "a.txt")) == ["a.txt:2:finding"]


def test_a_failure_that_no_line_explains_is_no_pass(runtime):
    script("odd", "print('12:30:45: something is wrong'); sys.exit(1)", "text")
    write("a.txt", "one\n")
    contract = check(runtime, "a.txt")
    assert contract.exit_code == 2 and "something is wrong" in contract.reason


def test_a_program_that_passes_or_fails(runtime):
    command = json.dumps([sys.executable, "-B", "t.py"])
    settings(f'[checks.tests]\ncommand = {command}\noutput = "exit"\nscope = "project"')
    lay_out({"t.py": "import a\nassert a.N == 1, f'N is {a.N}'\n", "a.py": "N = 2\n"})
    failed = check(runtime, "a.py")
    assert failed.exit_code == 10 and "AssertionError: N is 2" in failed.summary
    assert failed.unverified == ["tests: 1 finding awaits a decision"]
    assert "a.py" not in failed.summary
    decide(runtime, failed, r1="keep")
    write("a.py", "N = 3\n")
    assert check(runtime, "a.py").exit_code == 10
    write("a.py", "N = 1\n")
    assert check(runtime, "a.py").exit_code == 0


def test_a_finding_in_the_caller_is_an_entry_like_any_other(runtime):
    settings("[checks.mypy]")
    lay_out(CALLER)
    checked = check(runtime, "a.py")
    assert places(checked) == ["b.py:3:call-arg"]
    assert approved(runtime, decide(runtime, checked, r1="keep")).exit_code == 0
    assert check(runtime, "a.py").exit_code == 0


def test_changed_lines_hide_no_finding_of_the_whole_project(runtime):
    settings("[checks.mypy]")
    commit(CALLER | {"a.py": "def f(x: int) -> int:\n    return x\n"})
    lay_out(CALLER)
    assert places(check(runtime, changed="HEAD")) == ["b.py:3:call-arg"]


def test_a_decision_that_breaks_or_mends_another_file_says_so(runtime):
    settings('[checks.mypy]\n[checks.ruff]\ncommand = ["ruff", "--select=F401"]')
    lay_out({"a.py": "from os import sep\n", "b.py": "from a import sep\n\nprint(sep)\n"})
    broken = decide(runtime, check(runtime, "a.py"), r1="fix")
    assert (read("a.py"), places(broken)) == ("", ["b.py:1:attr-defined"])
    asked = decide(runtime, broken, **{open_entries(broken)[0]["id"]: "keep"})
    assert approved(runtime, asked).exit_code == 0


def test_a_command_that_fails_on_these_files_is_heard_wherever_it_points(runtime):
    settings('[checks.types]\ncommand = ["mypy", "{files}"]\noutput = "text"\nfiles = ["*.py"]')
    lay_out(CALLER | {"c.py": "import b\n"})
    assert places(check(runtime, "c.py")) == ["b.py:3:call-arg"]


def test_a_fix_in_a_file_that_was_not_named_is_asked_about(runtime):
    found = result("a", "b.txt", fix="ok", startLine=1, startColumn=1, endColumn=4)
    scanner("lint", [found], 'fix = ["a"]\nscope = "project"')
    lay_out({"a.txt": "fine\n", "b.txt": "bad\n"})
    checked = check(runtime, "a.txt")
    assert (places(checked), read("b.txt")) == (["b.txt:1:a"], "bad\n")
    assert (decide(runtime, checked, r1="fix").exit_code, read("b.txt")) == (0, "ok\n")


def test_a_finding_whose_path_does_not_resolve_still_counts(runtime):
    scanner("scan", [result("root", "a.txt/a.txt")])
    write("a.txt", "bad\n")
    contract = check(runtime, "a.txt")
    assert contract.exit_code == 10 and "a.txt/a.txt" in contract.summary


@pytest.mark.parametrize(("level", "code"), [("error", 2), ("warning", 0)])
def test_an_error_notification_fails_the_check(runtime, level, code):
    notice = {"level": level, "message": {"text": "A rule did not load."}}
    scanner("scan", [], invocations=[{"toolExecutionNotifications": [notice]}])
    write("a.txt", "bad\n")
    assert check(runtime, "a.txt").exit_code == code


def test_semgreps_columns_are_bytes(runtime):
    found = result("a", fix="ok", startLine=1, startColumn=8, endColumn=11)
    scanner("Semgrep", [found], 'fix = ["a"]')
    write("a.txt", "é😀 bad!\n")
    assert (check(runtime, "a.txt").exit_code, read("a.txt")) == (0, "é😀 ok!\n")


def test_a_sorter_sees_the_real_packages(runtime, needs):
    needs("isort")
    settings('[checks.sort]\ncommand = ["isort", "{files}"]\noutput = "rewrite"\nfiles = ["*.py"]')
    lay_out({"shop/__init__.py": "", "tests/test_a.py": "import pytest\n\nimport shop\n"})
    contract = check(runtime, "tests/test_a.py")
    assert (contract.result, contract.changed) == ("success", [])


def test_a_launcher_leaves_the_environment_working(runtime, needs, monkeypatch):
    needs("uv")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    settings('[checks.ruff]\ncommand = ["uv", "run", "ruff"]')
    build = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    project = f'[project]\nname = "shop"\nversion = "1"\n{build}'
    lay_out({"pyproject.toml": project, "src/shop/__init__.py": "x = 1\n"})
    subprocess.run(["uv", "sync", "--quiet", "--python", sys.executable], check=True)
    assert check(runtime, "src/shop/__init__.py").exit_code == 0
    subprocess.run([".venv/bin/python", "-c", "import shop"], check=True)


@pytest.mark.parametrize(("setting", "folder"), [("", "web"), ('folder = "."', "project")])
def test_a_command_runs_in_the_folder_that_configures_it(runtime, setting, folder):
    program = write("node_modules/.bin/where", '#!/bin/sh\necho "in $(basename "$PWD")"; exit 1\n')
    program.chmod(0o755)
    settings(f'[checks.here]\ncommand = ["where"]\noutput = "exit"\n{setting}')
    lay_out({"web/.whererc": "", "web/src/a.txt": "One.\n"})
    assert f"in {folder}" in check(runtime, "web/src/a.txt").summary


@pytest.mark.parametrize("name", ["ruff", "black", "ruff-format"])
def test_a_preset_keeps_to_the_folders_that_its_command_names(runtime, name):
    words = {"ruff": ["ruff", "check", "--fix"], "ruff-format": ["ruff", "format"]}.get(
        name, [name]
    )
    settings(f"[checks.{name}]\ncommand = {json.dumps([*words, 'src'])}")
    lay_out({"src/a.py": (code := 'x  = f"a"\n'), "old/a.py": code, "src/z.py": "x = 1\n"})
    assert check(runtime).exit_code == 0
    assert read("src/a.py") != read("old/a.py") == code


def test_a_file_that_is_not_utf_8_is_still_judged(runtime):
    script("lint", "print('a.txt:2: No.'); sys.exit(1)", "text")
    settings("[audit]\nlanguages = []")
    Path("a.txt").write_bytes("é\ná\n".encode("latin-1"))
    assert [entry["context"] for entry in findings(check(runtime, "a.txt"), "REVIEW")] == ["á"]


def test_the_accent_audit_can_be_off(runtime):
    settings("[audit]\nlanguages = []\n[checks.ruff]")
    write("a.py", comment := "# Voce nao viu a pagina.\n")
    assert check(runtime, "a.py").result == "success"
    audit = runtime.call("audit", {"path": "a.py"})
    assert (audit.result, audit.exit_code, read("a.py")) == ("partial", 0, comment)
    runtime.call("audit", {"path": "a.py", "languages": ["pt"]})
    assert "Você" in read("a.py")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("[checks.lint]", "clippy, codespell"),
        ('[checks.ruff]\nfolder = "web"', "no folder web"),
        ('[checks.ruff]\nexclude_regex = "("', "no regular expression"),
        ('[checks.a]\ncommand = ["a"]\noutput = "text"\npattern = "x"', "(?P<path>"),
    ],
)
def test_bad_settings_name_the_cause(runtime, table, cause):
    settings(table)
    assert cause in check(runtime).reason


def test_a_walk_that_breaks_excuses_no_file(runtime):
    program = '#!/bin/sh\ncase "$*" in *a.py*) echo "a.py:1:1: X1 No.";; esac\nexit 1\n'
    write("node_modules/.bin/flake8", program).chmod(0o755)
    settings("[checks.flake8]")
    lay_out({".flake8": "[flake8]\nexclude = old\n", "a.py": "x = 1\n"})
    assert places(check(runtime, "a.py")) == ["a.py:1:X1"]


def test_a_configuration_file_stands_for_the_files_that_it_configures(runtime):
    settings("[checks.ruff]")
    files = {
        "a.py": "print(nmae)\n",
        "lib/b.py": "print(f'b')\n",
        "ruff.toml": 'extend = "base.toml"',
    }
    lay_out(files | {"base.toml": 'lint.select = ["F"]', "lib/ruff.toml": 'lint.select = ["F"]'})
    assert places(check(runtime, "lib/ruff.toml")) == ["lib/b.py:1:F541"]
    assert places(check(runtime, "base.toml")) == ["a.py:1:F821", "lib/b.py:1:F541"]
    assert read("lib/b.py") == files["lib/b.py"]


def test_what_two_tables_both_find_is_one_entry(runtime):
    settings('[checks.ruff]\n[checks.newer]\npreset = "ruff"')
    lay_out({"a.py": "print(nmae)\n", "ruff.toml": 'lint.select = ["F"]'})
    assert places(check(runtime, "a.py")) == ["a.py:1:F821"]


@pytest.mark.parametrize(("words", "found"), [("", []), (', "{files}"', ["tool:2:F821"])])
def test_a_script_counts_if_the_project_gives_the_program_its_files(runtime, words, found):
    settings(f'[checks.flake8]\ncommand = ["flake8"{words}]')
    lay_out({"tool": "#!/usr/bin/env python3\nprint(nmae)\n"})
    Path("tool").chmod(0o755)
    assert places(check(runtime)) == found


def test_code_that_only_the_auditor_cannot_parse_is_no_failure(runtime):
    settings('[checks.all]\ncommand = ["true"]\noutput = "exit"')
    lay_out({"a.py": "new syntax )\n", "b.py": 'print(f"{1.0:=^10}")\n'})
    contract = check(runtime, "a.py", "b.py")
    assert (contract.exit_code, [fact[:6] for fact in contract.unverified]) == (0, ["a.py:1"])


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("mypy", {"a/run.py": "", "b/run.py": ""}),
        ("mypy", {"a.py": "", "mypy.ini": "[mypy]\nplugins = absent\n"}),
        ("go-vet", {"go.mod": "module a\njunk here\n", "a.go": "package a\n"}),
        ("go-vet", {"go.mod": "module a\n", "a.go": "package a\n", "b.go": ""}),
        ("flake8", {"a.py": 'print "a"\n'}),
        ("go-vet", {"go.mod": "module a\n", "a.go": 'package a\n\nvar Z int = "a"\n'}),
        ("tsc", {"a.ts": "", "tsconfig.json": '{"compilerOptions": {"types": ["nope"]}}'}),
    ],
)
def test_an_error_at_which_a_program_stops_cannot_be_kept(runtime, needs, name, files):
    needs(name.removesuffix("-vet"))
    settings(f"audit.languages = []\n[checks.{name}]")
    lay_out(files)
    assert "cannot be kept" in decide(runtime, check(runtime), r1="keep").reason


@pytest.mark.parametrize("named", ["a", "a/__init__.py"])
def test_a_deleted_file_is_checked_by_what_it_breaks(runtime, named):
    settings("[checks.mypy]")
    commit({"a/__init__.py": "", "b.py": "import a\n"})
    Path("a/__init__.py").unlink()
    Path("a").rmdir()
    assert places(check(runtime, named)) == ["b.py:1:import-not-found"]
    assert check(runtime, "mistyped.py").exit_code == 2


def test_a_kept_failure_is_known_again_though_its_time_differs(runtime):
    script("tests", "sys.exit(f'1 failed in {time.time() % 100}s')", "exit")
    write("a.txt", "One.\n")
    approved(runtime, decide(runtime, check(runtime), r1="keep"))
    assert check(runtime).exit_code == 0


def test_presets_run_side_by_side(runtime, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    for name, other in (("flake8", "mypy"), ("mypy", "flake8")):
        waits = f"touch {name}.began; until [ -e {other}.began ]; do sleep 0.01; done"
        write(f"bin/{name}", f"#!/bin/sh\n{waits}\n").chmod(0o755)
        settings(f'[checks.{name}]\ncommand = ["bin/{name}"]\nscope = "project"\ntimeout = 20')
    write("a.py", "")
    assert check(runtime, "a.py").exit_code == 0


@pytest.mark.parametrize("flags", [{}, {"changed": "HEAD"}])
@pytest.mark.parametrize("new", ["zed.py", "zed/sub/__init__.py"])
def test_a_new_module_is_checked_by_the_imports_that_it_reorders(runtime, new, flags):
    settings("[checks.ruff]")
    rules = 'lint.select = ["I", "E7"]'
    commit({"ruff.toml": rules, "a.py": "import yaml\nimport zed\n", "b.py": "1 == None\n"})
    lay_out({new: ""})
    assert places(check(runtime, new, **flags)) == ["a.py:1:I001"]


def test_a_renamed_file_is_checked_by_what_its_old_name_leaves_broken(runtime):
    settings("[checks.mypy]\nfiles = ['*.py']")
    commit({"a.py": "", "b.py": "import a\n", "notes.txt": ""})
    Path("a.py").rename("a.txt")
    assert check(runtime, "notes.txt").exit_code == 0
    assert places(check(runtime, "a.txt")) == ["b.py:1:import-not-found"]


def test_flake8_is_not_sent_through_other_folders_to_confirm_a_finding(runtime):
    settings("[checks.flake8]\ntimeout = 20")
    lay_out({".flake8": "[flake8]\nexclude = a/old\n", "a/old/b.py": "b()\n", "a/c.py": "c()\n"})
    lay_out({".gitignore": "old\n"})
    Path(".venv").mkdir()
    os.mkfifo(".venv/never_ends.py")
    assert places(check(runtime, "a/old/b.py", "a/c.py")) == ["a/c.py:1:F821"]


def test_a_shared_file_that_decides_a_finding_stands_for_the_files_too(runtime):
    settings("[checks.ruff]")
    lay_out({"ruff.toml": 'lint.select = ["UP036"]', "pyproject.toml": '[project]\nname = "a"\n'})
    lay_out({"a.py": "import sys\n\nif sys.version_info < (3, 0):\n    sys.exit()\n"})
    assert places(check(runtime, "pyproject.toml")) == ["a.py:3:UP036"]


@pytest.mark.parametrize(
    "files",
    [
        {".github/workflows/pytest.yml": "on: push\njobs: {}\n"},
        {"pytest.ini": "", "recipes/pytest.toml": ""},
    ],
)
def test_a_file_that_is_only_named_after_the_tests_does_not_move_them(runtime, needs, files):
    settings('[checks.tests]\ncommand = ["pytest", "-q"]\noutput = "exit"\nscope = "project"')
    lay_out({"test_a.py": "def test_it():\n    pass\n", **files})
    assert check(runtime).exit_code == 0


@pytest.mark.parametrize(
    ("table", "files"),
    [
        (
            'command = ["flake8", "--config=lint/rules"]',
            {"lint/rules": "[flake8]\nignore = F821\n"},
        ),
        ("", {"setup.cfg": "[flake8]\nignore = F821\n"}),
    ],
)
def test_a_deleted_configuration_stands_for_the_files_that_it_configured(runtime, table, files):
    settings(f"[checks.flake8]\n{table}")
    commit(files | {"a.py": "print(a)\n"})
    Path(*files).unlink()
    assert check(runtime, *files).exit_code != 0


def test_a_list_of_words_that_a_configuration_names_counts_as_configuration(runtime):
    settings("[checks.codespell]")
    lay_out({".codespellrc": "[codespell]\nignore-words = .words\n", ".words": ""})
    lay_out({"a.txt": "recieve\n"})
    assert [entry["path"] for entry in open_entries(check(runtime, ".words"))] == ["a.txt"]


def test_a_walk_that_fails_only_for_files_that_are_not_covered_still_excuses_one(runtime):
    settings('[checks.black]\nfiles_regex = "^src/"')
    lay_out({"setup.py": "x=1\n", "src/build/a.py": "x=1\n"})
    assert (check(runtime).exit_code, read("src/build/a.py")) == (0, "x=1\n")


def test_a_link_stands_for_the_file_that_a_checker_covers(runtime):
    settings('[checks.flake8]\nfiles = ["/a.py"]')
    lay_out({"a.py": "print(a)\n"})
    Path("b.py").symlink_to("a.py")
    assert check(runtime, "b.py").exit_code == 10


def test_a_command_that_is_given_files_gets_what_pre_commit_calls_python(runtime):
    settings('[checks.flake8]\ncommand = ["flake8", "{files}"]\nfiles = ["*.py"]')
    lay_out(dict.fromkeys(["app.wsgi", "run.cgi", "text"], "#!/usr/bin/env python3\nprint(nmae)\n"))
    Path("run.cgi").chmod(0o755)
    assert places(check(runtime, ".")) == ["app.wsgi:2:F821", "run.cgi:2:F821"]


def test_a_program_of_the_project_s_environment_finds_its_python(runtime):
    venv.create(".venv")
    write(".venv/bin/types", '#!/bin/sh\ntest "$(command -v python)" = "${0%/*}/python"\n')
    Path(".venv/bin/types").chmod(0o755)
    settings('[checks.types]\ncommand = ["types"]\noutput = "exit"\nfiles = ["*.txt"]')
    write("a.txt", "")
    assert check(runtime, "a.txt").exit_code == 0
