"""With real test runners: a test that failed before is old while it fails in the same way."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

from segue import Runtime
from tests.checkers.support import check, commit, lay_out, open_entries, script, settings
from tests.support import git, write


@pytest.fixture(autouse=True)
def own_pytest(monkeypatch):
    """The machine may have another, with other plugins."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


PYTEST = (
    "test_a.py",
    "import pytest\nimport warnings\n",
    "def test_NAME(tmp_path):\n    print('SAID')\n    warnings.warn('SAID')\n"
    "    assert {'SAID', str(tmp_path)} and 1 == VALUE\n",
    {},
)
UNITTEST = (
    "test_a.py",
    "import unittest\nclass A(unittest.TestCase):\n",
    "    def test_NAME(self):\n        self.assertEqual(1, VALUE, 'SAID')\n",
    {},
)
GO = (
    "a_test.go",
    'package a\nimport "testing"\n',
    'func TestNAME(t *testing.T) {\n\tif 1 != VALUE {\n\t\tt.Error("SAID\\nmore SAID")\n\t}\n}\n',
    {"go.mod": "module a\n"},
)
CARGO = (
    "src/lib.rs",
    "",
    '#[test]\nfn test_NAME() {\n    println!("SAID");\n    assert_eq!(1, VALUE);\n}\n',
    {"Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n[lints.rust]\nwarnings = "allow"\n'},
)
NODE = (
    "a.test.mjs",
    'import test from "node:test";\nimport assert from "node:assert";\n',
    'test("NAME", () => assert.equal(1, VALUE, "SAID"));\n',
    {},
)
_EXPECTS = """it("NAME", () => {
  console.log("SAID");
  require("assert").deepStrictEqual({ a: 1 }, { a: VALUE });
});
"""
JEST = ("a.test.js", "", _EXPECTS, {"package.json": "{}"})
MOCHA = ("test/a.cjs", "", _EXPECTS, {})


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        (["pytest"], PYTEST),
        (["pytest", "-q", "-rN", "--tb=short"], PYTEST),
        ([sys.executable, "-m", "unittest"], UNITTEST),
        (["go", "test", "./..."], GO),
        (["go", "test", "-v", "./..."], GO),
        (["cargo", "test", "--no-fail-fast"], CARGO),
        (["node", "--test", "--test-reporter=tap"], NODE),
        (["node", "--test", "--test-reporter=spec"], NODE),
        (["pytest", "--cov=.", "--durations=3", "-ra"], PYTEST),
        (["pytest", "-n2", "-v"], PYTEST),
        (["jest", "--coverage"], JEST),
        (["vitest", "run", "--globals"], JEST),
        (["vitest", "run", "--globals", "--reporter=default", "--reporter=github-actions"], JEST),
        (["mocha"], MOCHA),
        (["mocha", "--reporter=dot"], MOCHA),
    ],
    ids=lambda value: " ".join(value[-3:]) if isinstance(value, list) else "",
)
def test_only_the_same_failure_of_the_same_test_is_old(runtime, needs, command, runner):
    needs(command[0])
    name, head, form, others = runner

    def suite(file=name, /, **values):
        tests = (
            form.replace("NAME", test).replace("VALUE", str(value)).replace("SAID", "x" * value)
            for test, value in values.items()
        )
        return {file: head + "".join(tests)}

    settings(f'[checks.tests]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"')
    ignored = {".gitignore": "target\nCargo.lock\n.*_cache\n__pycache__\n.segue\n"}
    ignored[".gitignore"] += "node_modules\ncoverage\n.coverage\n"
    commit(others | ignored | suite(Old=2, Fine=1, Mended=4))
    lay_out(suite(Added=1, Mended=1, Old=2, Fine=1))
    contract = check(runtime, changed="HEAD")
    assert (contract.exit_code, contract.data["old"]) == (0, 1)
    lay_out(suite(Old=1, Fine=2))
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "Fine" in entry["new_output"]
    lay_out(suite(Old=2, Fine=3))
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "Fine" in entry["new_output"] and "Old" not in entry["new_output"]
    lay_out(suite(Old=3, Fine=1))
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "Old" in entry["new_output"]
    lay_out(suite(Other=3, Fine=1))  # It stands where the old one did, and is no new name for it.
    assert check(runtime, changed="HEAD").exit_code == 10
    other = "tests/b.rs" if runner is CARGO else re.sub(r"(?<![a-z])a", "b", name)
    lay_out(suite(Fine=1, Added=1, Mended=4) | suite(other, Old=2))
    assert check(runtime, changed="HEAD").exit_code == 0


def test_pytest_s_summary_counts_where_it_is_the_only_report(runtime):
    settings('[checks.tests]\ncommand = ["pytest", "--tb=no"]\noutput = "exit"\nscope = "project"')
    commit({"test_a.py": "def test_a(): int('a')\n", ".gitignore": ".*_cache\n__pycache__\n"})
    lay_out({"test_a.py": "def test_a(): {}['a']\n"})
    assert "KeyError" in open_entries(check(runtime, changed="HEAD"))[0]["new_output"]


def test_an_annotation_for_github_stays_old_when_its_line_moves(runtime):
    command = ["ruff", "check", "--select=F", "--output-format=github"]
    settings(f'[checks.lint]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"')
    commit({"a.py": "print(old)\n"})
    lay_out({"a.py": "x = 1\nprint(old)\n"})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"a.py": "print(new)\nprint(old)\n"})
    assert "`new`" in open_entries(check(runtime, changed="HEAD"))[0]["new_output"]


def test_a_case_that_pytest_numbers_anew_stays_old(runtime):
    def cases(*values, name="said"):
        rows = [(value, "a b") for value in values]
        mark = f"import pytest\n@pytest.mark.parametrize('items, {name}', {rows})\n"
        return {"test_a.py": f"{mark}def test_a(\n    items, {name}\n):\n    assert items\n"}

    settings('[checks.tests]\ncommand = ["pytest"]\noutput = "exit"\nscope = "project"')
    commit(cases([1], []) | {".gitignore": ".*_cache\n__pycache__\n.segue\n"})
    lay_out(cases([2], [1], [], name="told"))
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out(cases([], [1], []))
    assert check(runtime, changed="HEAD").exit_code == 10


def test_what_a_script_prints_after_an_old_failure_still_counts(runtime):
    command = ["sh", "-c", "pytest -q; cat lint.txt; exit 1"]
    settings(f'[checks.all]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"')
    commit({"test_a.py": "def test_a():\n    assert 0\n", "lint.txt": ""})
    lay_out({"lint.txt": "a.py is too long\n"})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert entry["new_output"] == "a.py is too long"


def test_cargo_s_targets_may_come_and_move_around_an_old_failure(runtime, needs):
    needs("cargo")
    command = ["cargo", "test", "--no-fail-fast"]
    settings(f'[checks.tests]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"')
    failing = "#[test]\nfn old() {\n    assert_eq!(1, 2);\n}\n"
    files = {"src/lib.rs": "", "tests/a.rs": failing, ".gitignore": "target\n.segue\n"}
    commit(CARGO[-1] | files)
    git("mv", "tests/a.rs", "tests/b.rs")
    lay_out({"tests/z.rs": "#[test]\nfn fine() {}\n"})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"tests/z.rs": failing})
    assert check(runtime, changed="HEAD").exit_code == 10
    lay_out({"tests/z.rs": "#[test]\nfn dies() {\n    std::process::abort();\n}\n"})
    assert check(runtime, changed="HEAD").exit_code == 10
    lay_out({"tests/z.rs": "#[test]\nfn exits() {\n    std::process::exit(101);\n}\n"})
    assert check(runtime, changed="HEAD").exit_code == 10


def test_the_calls_on_the_way_to_an_old_panic_may_change(runtime, needs):
    needs("go")
    settings('[checks.tests]\ncommand = ["go", "test"]\noutput = "exit"\nscope = "project"')
    test = GO[1] + "func TestA(t *testing.T) { must() }\n"
    commit(GO[-1] | {GO[0]: test + 'func must() { panic("no") }\n'})
    lay_out({GO[0]: test + 'func must() { fail() }\nfunc fail() { panic("no") }\n'})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({GO[0]: test + 'func must() { panic("never") }\n'})
    assert check(runtime, changed="HEAD").exit_code == 10


def test_what_is_new_in_an_output_holds_no_secret(runtime):
    script("tests", "sys.exit(Path('a.txt').read_text())", "exit")
    commit({"a.txt": "old\n"})
    lay_out({"a.txt": "password=hunter2000\nold\n"})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert entry["new_output"] == "password=[secret]"


def test_what_a_go_test_logs_counts_only_if_it_fails(runtime, needs):
    needs("go")
    settings('[checks.tests]\ncommand = ["go", "test", "-v"]\noutput = "exit"\nscope = "project"')
    old = GO[1] + 'func TestOld(t *testing.T) { t.Error("no") }\n'
    commit(GO[-1] | {GO[0]: old})
    more = 'func TestA(t *testing.T) { t.Log("fine") }\nfunc TestB(t *testing.T) { t.Skip("no") }\n'
    lay_out({GO[0]: old + more})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({GO[0]: old + more.replace("t.Skip", "t.Error").replace('"no"', '"why"')})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "why" in entry["new_output"] and "fine" not in entry["new_output"] + entry["context"]


def test_an_old_failure_may_get_a_new_title_and_its_package_a_new_version(runtime, needs):
    def package(version, title, value):
        test = MOCHA[2].replace("NAME", title).replace("VALUE", value)
        about = {"name": "a", "version": version, "scripts": {"test": "mocha"}}
        return {"package.json": json.dumps(about), MOCHA[0]: test}

    needs("mocha")
    settings('[checks.tests]\ncommand = ["npm", "test"]\noutput = "exit"\nscope = "project"')
    commit(package("1.0.0", "adds up", "2") | {".gitignore": "node_modules\n.segue\n"})
    lay_out(package("1.1.0", "sums (a, b)", "2"))
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out(package("1.1.0", "sums (a, b)", "3"))
    assert check(runtime, changed="HEAD").exit_code == 10


def test_a_compiler_s_warning_does_not_make_an_old_failure_new(runtime, needs):
    needs("cargo")
    settings('[checks.tests]\ncommand = ["cargo", "test"]\noutput = "exit"\nscope = "project"')
    failing = "#[test]\nfn old() {\n    assert_eq!(1, 2);\n}\n"
    package = '[package]\nname = "a"\nedition = "2021"\n'
    commit({"Cargo.toml": package, "src/lib.rs": failing, ".gitignore": "target\n.segue\n"})
    lay_out({"src/lib.rs": f"{failing}fn unused() {{\n    let mut a = 1;\n}}\n"})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"src/lib.rs": f"#![deny(warnings)]\n{failing}fn unused() {{}}\n"})
    assert check(runtime, changed="HEAD").exit_code == 10


def test_more_equal_members_do_not_make_an_old_failure_new(runtime, needs):
    def test(size, value):
        members = json.dumps({f"m{n}": n for n in range(size)} | {"a": value})
        return {"a.test.js": f'it("a", () => expect({members}).toMatchObject({{ a: 0 }}));\n'}

    needs("vitest")
    command = '["vitest", "run", "--globals"]'
    settings(f'[checks.tests]\ncommand = {command}\noutput = "exit"\nscope = "project"')
    commit(test(30, 1) | {".gitignore": "node_modules\n.segue\n"})
    lay_out(test(31, 1))
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out(test(31, 2))
    assert check(runtime, changed="HEAD").exit_code == 10


def test_pnpm_installs_nothing_for_the_earlier_run(runtime):
    source = "import os\nasks = os.environ.get('pnpm_config_verify_deps_before_run') != 'false'\n"
    source += "sys.exit('no' if asks or Path('b.txt').exists() else 0)"
    script("tests", source, "exit", 'scope = "project"')
    commit({"a.txt": ""})
    lay_out({"b.txt": ""})
    assert check(runtime, changed="HEAD").exit_code == 10


def test_an_old_failing_doctest_may_move_down(runtime):
    command = '["pytest", "--doctest-modules", "a.py"]'
    settings(f'[checks.tests]\ncommand = {command}\noutput = "exit"\nscope = "project"')
    source = 'def f():\n    """\n    >>> 1\n    2\n    """\n'
    commit({"a.py": source, ".gitignore": ".*_cache\n__pycache__\n.segue\n"})
    lay_out({"a.py": f"# A note.\n{source}"})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"a.py": source.replace(">>> 1", ">>> 3")})
    assert check(runtime, changed="HEAD").exit_code == 10


def test_go_s_package_may_move_with_an_old_compile_error_but_break_no_other(runtime, needs):
    needs("go")
    command = '["go", "test", "./..."]'
    settings(f'[checks.tests]\ncommand = {command}\noutput = "exit"\nscope = "project"')
    commit(GO[-1] | {"old/b.go": 'package b\n\nfunc B() int { return "x" }\n'})
    git("mv", "old", "new")
    user = 'package c\n\nimport b "a/new"\n\nvar C = b.B()\n'
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"c/c.go": user})
    assert check(runtime, changed="HEAD").exit_code == 10
    lay_out({"d/d.go": "package d\n\nvar D = nmae\n"})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "nmae" in entry["new_output"]


@pytest.mark.parametrize("case", ["Case %d", "Test[%d]:"])
def test_a_failed_case_of_a_table_may_get_another_number_only_if_its_file_has_changed(
    runtime, needs, case
):
    needs("go")
    test = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {\n'
    test += "\tfor i, n := range []int{ROWS} {\n\t\tif n == bad {\n"
    test += f'\t\t\tt.Errorf("{case} failed", i)\n\t\t}}\n\t}}\n}}\n'
    settings('[checks.tests]\ncommand = ["go", "test"]\noutput = "exit"\nscope = "project"')
    rows, code = test.replace("ROWS", "1, 2"), "package a\nconst bad = 2\n"
    commit({"go.mod": "module a\n", "a.go": code, "a_test.go": rows})
    lay_out({"a_test.go": test.replace("ROWS", "0, 1, 2")})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"a_test.go": rows, "a.go": code.replace("2", "1")})
    assert check(runtime, changed="HEAD").exit_code == 10


@pytest.mark.parametrize("value", [1, 2])
def test_a_coverage_table_is_shown_only_if_no_test_failed(runtime, value):
    command = json.dumps([sys.executable, "-m", "pytest", "--cov=.", "--cov-fail-under=100"])
    settings(f'[checks.tests]\ncommand = {command}\noutput = "exit"\nscope = "project"')
    lay_out({"test_a.py": f"def test_a():\n    assert {value} == 1\ndef unused():\n    return 1\n"})
    (entry,) = open_entries(check(runtime))
    assert ("Stmts" in entry["context"], "assert 2" in entry["context"]) == (value == 1, value == 2)


@pytest.mark.parametrize("command", [["make", "test"], ["npm", "test"]])
def test_mending_one_of_two_old_failures_changes_only_the_exit_code(runtime, needs, command):
    needs("mocha")
    name, _, form, _ = MOCHA
    one, two = (form.replace("NAME", test) for test in ("One", "Two"))
    settings(f'[checks.tests]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"')
    runs = {"Makefile": ".PHONY: test\ntest:\n\t@mocha\n"}
    runs["package.json"] = '{"scripts": {"test": "make test"}}'
    commit(runs | {name: (one + two).replace("VALUE", "2")})
    lay_out({name: one.replace("VALUE", "1") + two.replace("VALUE", "2")})
    contract = check(runtime, changed="HEAD")
    assert (contract.exit_code, contract.data["old"]) == (0, 1)


@pytest.mark.parametrize(("level", "code"), [("Warning", 0), ("Error", 1)])
def test_a_warning_in_the_unix_format_passes_as_it_does_for_its_program(runtime, level, code):
    said = f"echo 'a.js:1:1: No. [{level}/eslint(no-debugger)]'; exit {code}"
    settings(f'[checks.lint]\ncommand = {json.dumps(["sh", "-c", said])}\noutput = "text"')
    lay_out({"a.js": "debugger;\n"})
    assert check(runtime, "a.js").exit_code == 10 * code


@pytest.mark.parametrize(("flag", "code"), [("--quick", 0), ("--deny-warnings", 10)])
def test_an_old_error_of_oxlint_s_does_not_make_a_new_warning_fail(runtime, flag, code):
    program = '#!/bin/sh\ngrep -Hn . "$2" | sed "s|:\\([EW].*\\)|:1: No. [\\1/x]|"; exit 1\n'
    write("node_modules/.bin/oxlint", program).chmod(0o755)
    settings(f'[checks.lint]\ncommand = ["oxlint", "{flag}", "{{files}}"]\noutput = "text"')
    commit({"a.js": "Error\n"})
    lay_out({"a.js": "Error\nWarning\n"})
    assert check(runtime, changed="HEAD").exit_code == code


def test_a_doctest_of_rust_is_known_by_its_rank_among_those_of_its_item(runtime, needs):
    needs("cargo")
    settings('[checks.tests]\ncommand = ["cargo", "test"]\noutput = "exit"\nscope = "project"')
    docs = ("//! ```\n//! assert_eq!(1, {});\n//! ```\n" * 2).format
    commit(CARGO[3] | {".gitignore": "target\nCargo.lock\n.segue\n", "src/lib.rs": docs(1, 2)})
    lay_out({"src/lib.rs": f"//! More.\n{docs(1, 2)}"})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"src/lib.rs": docs(2, 1)})
    assert check(runtime, changed="HEAD").exit_code == 10


def test_the_earlier_run_of_a_project_in_a_gopath_is_of_the_earlier_code(
    project, needs, monkeypatch
):
    needs("go")
    (folder := project / "go/src/example.org/a").mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GOPATH", str(project / "go"))
    monkeypatch.setenv("GO111MODULE", "off")
    test = 'package a\nimport "testing"\nfunc TestA(t *testing.T) { if n != 1 { t.Fail() } }\n'
    table = '[checks.tests]\ncommand = ["go", "test", "example.org/a"]\noutput = "exit"'
    commit({"segue.toml": table, "a.go": "package a\nconst n = 1\n", "a_test.go": test})
    lay_out({"a.go": "package a\nconst n = 2\n"})
    with Runtime() as runtime:
        (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "before" not in entry["reason"]


def test_a_test_that_needs_the_names_of_the_project_s_folders_passed_before(runtime, project):
    line = f"pwd | grep -q {project.parent.name}/{project.name} && grep -q 1 a.txt"
    settings(f'[checks.tests]\ncommand = {json.dumps(["sh", "-c", line])}\noutput = "exit"')
    commit({"a.txt": "1"})
    lay_out({"a.txt": "2"})
    assert check(runtime, changed="HEAD").exit_code == 10


@pytest.mark.parametrize(
    "form",
    [
        "a.js\n  ✖  {n}:7  {said}  no-unused-vars\n",
        "a.js\n  {n}:7  error  {said}\n",
        "  × {said}\n   ╭─[a.js:{n}:7]\n {n} │ const a = {n};\n",
        "  ✘ [fail]: size\n\n   {n}: test('size', t => {{\n\n  {said}\n",
    ],
)
def test_an_old_failure_may_move_where_its_line_s_number_stands_alone(runtime, form):
    script("tests", "sys.exit(Path('a.txt').read_text('utf-8'))", "exit")
    commit({"a.txt": form.format(n=99, said="It is wrong.")})
    lay_out({"a.txt": form.format(n=100, said="It is wrong.")})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"a.txt": form.format(n=100, said="It is worse.")})
    assert check(runtime, changed="HEAD").exit_code == 10


_TWICE = {
    "py": "import unittest\nfrom a import N\nclass A(unittest.TestCase):\n    def test_a(self):\n"
    "        self.assertTrue(N > 0)\n        self.assertTrue(N > 1)\n",
    "js": 'const N = require("../a.js");\nit("a", () => {\n'
    '  if (N < 1) throw Error("no");\n  if (N < 2) throw Error("no");\n});\n',
    "go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) {\n'
    '\tif N < 1 {\n\t\tt.Fatal("no")\n\t}\n\tif N < 2 {\n\t\tt.Fatal("no")\n\t}\n}\n',
}


def _runs(command):
    settings(f'[checks.t]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"')


@pytest.mark.parametrize(
    ("command", "test", "code"),
    [
        (["pytest"], "test_a.py", "N = {}"),
        ([sys.executable, "-Bm", "unittest"], "test_a.py", "N = {}"),
        (["go", "test", "./..."], "a_test.go", "package a\nconst N = {}"),
        (["mocha"], "test/b.js", "module.exports = {}"),
        (["jest"], "test/b.test.js", "module.exports = {}"),
        (["vitest", "run", "--globals"], "test/b.test.js", "module.exports = {}"),
    ],
    ids=lambda value: value[0][-6:] if isinstance(value, list) else "",
)
def test_a_test_that_now_fails_at_an_earlier_line_is_new(runtime, needs, command, test, code):
    needs(command[0])
    _runs(command)
    name = f"a.{(kind := test[-2:])}"
    commit({test: _TWICE[kind], name: code.format(1), "go.mod": "module a\n", "package.json": "{}"})
    lay_out({name: code.format("(1)")})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({name: code.format(0)})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert test in entry["new_output"]
    lay_out({test: f"\n{_TWICE[kind]}"})  # The failure is now at the number of the old one's line.
    assert check(runtime, changed="HEAD").exit_code == 10
    lay_out({name: code.format(1)})
    assert check(runtime, changed="HEAD").exit_code == 0


def test_a_failed_test_stays_old_in_a_further_suite(runtime, needs):
    needs("mocha")
    _runs(["mocha"])
    test = 'it("takes null", () => null.a);'
    commit({"test/a.js": f'describe("first", () => {{ {test} }});\n'})
    nested = f'describe("other one", () => {{ describe("when null", () => {{ {test} }}); }});\n'
    lay_out({"test/a.js": "", "test/known.js": nested})
    assert check(runtime, changed="HEAD").exit_code == 0


def test_tests_that_fail_and_then_hang_say_what_failed(runtime, needs):
    needs("mocha")
    settings('[checks.t]\ncommand = ["mocha"]\noutput = "exit"\nscope = "project"\ntimeout = 8')
    tests = 'describe("fine", () => it("passes", () => {}));\n'
    tests += 'it("leaks", () => { setInterval(() => {}, 99); throw Error("the cause"); });\n'
    commit({"test/a.js": tests})
    said = check(runtime).reason
    assert "timed out" in said and "the cause" in said and "fine" not in said
    assert "It may hang" in said


def test_a_finding_that_stops_go_s_tests_stays_old_in_a_file_that_is_split_off(runtime, needs):
    needs("go")
    _runs(["go", "test", "./..."])
    rest = "package a\n" + "".join(f"const C{n} = {n}\n" for n in range(40))
    bad = 'func F() {\n\tfmt.Printf("%s", 1)\n}\n'
    head = 'package a\nimport "fmt"\n'
    commit({"go.mod": "module a\n", "a_test.go": "package a\n", "a.go": head + rest[10:] + bad})
    lay_out({"a.go": rest, "b.go": head + bad})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"b.go": head + bad + bad.replace("F()", "G()")})
    assert check(runtime, changed="HEAD").exit_code == 10


def test_coverage_that_has_fallen_comes_with_the_rows_of_the_changed_files(runtime):
    _runs([sys.executable, "-m", "pytest", "--cov=.", "--cov-fail-under=100"])
    files = {"test_a.py": "import a, b\ndef test_a(): ...\n", ".gitignore": ".*\n__pycache__\n"}
    commit(files | {"a.py": "", "b.py": "def f():\n    return 1\n"})
    lay_out({"a.py": "def f():\n    print()\n    return 1\n"})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "a.py" in entry["new_output"] and "b.py" not in entry["new_output"]


def test_the_times_of_go_s_benchmarks_make_no_failure_new(runtime, needs):
    needs("go")
    _runs(["go", "test", "-bench", ".", "-benchtime", "1x", "./..."])
    bench = 'package a\nimport "testing"\nfunc BenchmarkA(b *testing.B) {}\n'
    commit({"go.mod": "module a\n", "a_test.go": bench, "b/b.go": "package b\nvar b = c\n"})
    lay_out({"a_test.go": f"{bench}func BenchmarkB(b *testing.B) {{}}\n"})
    assert check(runtime, changed="HEAD").exit_code == 0


@pytest.mark.parametrize("code", ["a = 1\n", "a: str = 1\n"])
def test_a_type_checker_s_summary_makes_no_failure_new(runtime, needs, code):
    needs("mypy", "pytest")
    _runs(["sh", "-c", "mypy .; pytest -q"])
    test = "def test_a():\n    assert 0\n"
    commit({"test_a.py": test, "a.py": code, ".gitignore": ".*\n__pycache__\n"})
    lay_out({"b.py": ""})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"a.py": ""})
    assert check(runtime, changed="HEAD").exit_code == 0


def test_a_token_that_differs_in_each_run_makes_no_failure_new(runtime):
    script = "import secrets as s; exit('bad: 1' + s.token_hex(12) + s.token_urlsafe(600))"
    _runs([sys.executable, "-c", script])
    commit({"a.py": ""})
    lay_out({"a.py": "a = 1\n"})
    assert check(runtime, changed="HEAD").exit_code == 0


def test_a_long_report_names_its_first_test_and_none_of_go_s_own_calls(runtime, needs):
    needs("go")
    settings('[checks.tests]\ncommand = ["go", "test"]\noutput = "exit"\nscope = "project"')
    long = f't.Error("{"word " * 60}")\n' * 12
    tests = (
        f"func TestFirst(t *testing.T) {{\n{long}}}\nfunc TestLast(t *testing.T) {{ panic(1) }}\n"
    )
    lay_out({"go.mod": "module a\n", "a_test.go": GO[1] + tests})
    (entry,) = open_entries(check(runtime))
    assert entry["context"].startswith("--- FAIL: TestFirst")
    assert "a.TestLast(" in entry["context"] and "tRunner" not in entry["context"]


@pytest.mark.parametrize(("name", "is_new"), [("a", False), ("b", True)])
def test_an_old_failure_may_be_wrapped_or_cut_by_the_length_of_its_path(runtime, name, is_new):
    room = len(f"no file {runtime.project.root}/a")
    said = "'no file ' + str(Path(Path('name.txt').read_text()[0]).absolute())"
    script(
        "tests",
        f"sys.exit(said.replace(' ', '\\n') if (said := {said})[{room}:] else said)",
        "exit",
    )
    commit({"name.txt": "a"})
    lay_out({"name.txt": f"{name}\n"})
    assert bool(open_entries(check(runtime, changed="HEAD"))) == is_new


def test_a_failure_s_random_words_are_old_but_another_test_s_new_words_are_not(runtime):
    test = (
        "import a, random\ndef test_a():\n"
        "    raise OSError(''.join(random.sample('abcdefghij', 9)))\n"
        "def test_b():\n    raise OSError(a.said)\n"
    )
    _runs(["pytest", "-q"])
    commit({"a.py": "said = 'one'\n", "test_a.py": test, ".gitignore": ".*\n__pycache__\n"})
    lay_out({"a.py": "said = ('one')\n"})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"a.py": "said = 'other'\n"})
    assert "other" in open_entries(check(runtime, changed="HEAD"))[0]["new_output"]


def test_an_edited_assertion_stays_old_beside_a_mended_test(runtime):
    test = "import a\ndef test_a():\n    assert a.n\ndef test_b():\n    assert 0 == 1\n"
    _runs(["pytest", "-q"])
    commit({"a.py": "n = 0\n", "test_a.py": test, ".gitignore": ".*\n__pycache__\n"})
    lay_out({"a.py": "n = 1 + 1\n", "test_a.py": test.replace("== 1", "== (1)")})
    assert check(runtime, changed="HEAD").exit_code == 0


def test_an_old_failure_may_show_only_the_start_of_its_path(runtime):
    room = len(tempfile.gettempdir()) + 12
    script("tests", f"sys.exit(f'no file {{str(Path.cwd())[:{room}]}}…')", "exit")
    commit({"a.txt": "a"})
    lay_out({"a.txt": "b"})
    assert check(runtime, changed="HEAD").exit_code == 0


@pytest.mark.parametrize("command", [["vitest", "run", "--globals"], ["jest"], ["mocha"]])
def test_a_suite_s_new_title_may_be_short_or_a_word_of_the_failure(runtime, needs, command):
    def suite(title):
        test = (
            f'describe("{title}", () => {{\n  it("a", () => {{ throw Error("no rc9") }});\n}});\n'
        )
        return {"test/a.test.js": test, "package.json": "{}"}

    needs(command[0])
    _runs(command)
    commit(suite("rc"))
    lay_out(suite("rc9"))
    assert check(runtime, changed="HEAD").exit_code == 0


@pytest.mark.parametrize(("old", "new"), [("p.a", "p.b"), ("p.a", "p.q.a"), ("a", "b")])
def test_an_old_failure_may_name_a_class_whose_module_has_moved(runtime, old, new):
    def files(module):
        test = f"from {module} import A\ndef test_a():\n    assert A().n\n"
        return {f"{module.replace('.', '/')}.py": "class A:\n    n = 0\n", "test_a.py": test}

    _runs(["pytest", "-q"])
    packages = {"p/__init__.py": "", "p/q/__init__.py": "", ".gitignore": ".*\n__pycache__\n"}
    commit(files(old) | packages)
    git("rm", next(iter(files(old))))
    lay_out(files(new))
    assert check(runtime, changed="HEAD").exit_code == 0


def test_coverage_counts_after_pytest_s_warnings_and_beside_a_number_that_varies(runtime):
    said = "== warnings summary ==\n-- coverage: platform linux --\n"
    said += "FAIL Required test coverage of 100% not reached. Total coverage: {}%\n== 1 passed =="
    script(
        "tests", "import os; sys.exit(f'{os.getpid()}\\n' + Path('said.txt').read_text())", "exit"
    )
    commit({"said.txt": said.format(99.77)})
    lay_out({"said.txt": said.format(99.33)})
    assert "99.33" in open_entries(check(runtime, changed="HEAD"))[0]["new_output"]


def test_rust_s_warnings_do_not_push_its_error_out_of_the_excerpt(runtime, needs):
    needs("cargo")
    _runs(["cargo", "test"])
    warned = "".join(f"pub fn f{n}() {{ (if (true) {{}}) }}\n" for n in range(9))
    code = f'pub const A: &str = include_str!("gone");\n{warned}'
    lay_out({"Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n', "src/lib.rs": code})
    assert "couldn't read" in open_entries(check(runtime))[0]["context"]


def test_coverage_may_fall_by_less_than_a_whole_point(runtime):
    _runs([sys.executable, "-m", "pytest", "-q", "--cov=a", "--cov-fail-under=100"])
    code = "a = 1\n" * 300 + "def f():\n    return 1\n"
    files = {"test_a.py": "import a\ndef test_a(): ...\n", ".gitignore": ".*\n__pycache__\n"}
    commit(files | {"a.py": code})
    lay_out({"a.py": f"{code}def g():\n    return 1\n"})
    contract = check(runtime, changed="HEAD")
    assert contract.exit_code == 10, (contract.summary, contract.unverified)
    assert "Total coverage: 99.34" in open_entries(contract)[0]["new_output"]


@pytest.mark.parametrize(("title", "code"), [("a bare link", 0), ("a", 10)])
def test_a_case_with_a_title_may_get_another_number(runtime, title, code):
    command = json.dumps([sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider"])
    settings(f'[checks.tests]\ncommand = {command}\noutput = "exit"\nscope = "project"')
    test = f"import pytest\n@pytest.mark.parametrize('line,title', [(LINE, {title!r})])\n"
    test += "def test_a(line, title):\n    assert not title\n"
    commit({"test_a.py": test.replace("LINE", "1")})
    lay_out({"test_a.py": test.replace("LINE", "8")})
    assert check(runtime, changed="HEAD").exit_code == code


def test_the_names_of_many_failed_tests_do_not_push_their_error_out_of_the_excerpt(runtime):
    command = json.dumps([sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider"])
    settings(f'[checks.tests]\ncommand = {command}\noutput = "exit"\nscope = "project"')
    test = "import pytest\n@pytest.mark.parametrize('n', range(60))\ndef test_a(n):\n    n.nope\n"
    lay_out({"test_a.py": test})
    (entry,) = open_entries(check(runtime))
    assert "E       AttributeError" in entry["context"] and "60 failed" in entry["context"]


def _tests(*command):
    _runs(command)
    return {".gitignore": ".*_cache\n__pycache__\n.segue\nnode_modules\n"}


@pytest.mark.parametrize(("said", "code"), [("Loaded 3 plans", 0), ("Could not load a plan", 10)])
def test_a_runner_s_new_line_outside_its_reports_counts_only_if_it_tells_of_a_failure(
    runtime, said, code
):
    commit(_tests("pytest") | {"test_a.py": "def test_a():\n    assert 0\n"})
    write("conftest.py", f"def pytest_report_header():\n    return {said!r}\n")
    assert check(runtime, changed="HEAD").exit_code == code


def test_tests_that_vitest_expects_to_fail_make_no_failure_new(runtime, needs):
    needs("vitest")
    old = 'it("a", () => expect(1).toBe(2));\nit.fails("b", () => expect(1).toBe(2));\n'
    commit(_tests("vitest", "run", "--globals") | {"a.test.js": old})
    write("a.test.js", f'{old}it("c", () => {{}});\nit.todo("d");\n')
    assert check(runtime, changed="HEAD").exit_code == 0


@pytest.mark.parametrize(("rows", "code"), [("1, 2", 0), ("1, 2, 3", 10)])
@pytest.mark.parametrize("flag", ["-cover", "-v"])
def test_an_old_failure_of_go_s_may_become_a_subtest_beside_a_new_package(
    runtime, needs, rows, code, flag
):
    needs("go")
    test = GO[1] + "func TestA(t *testing.T) {\nfor _, n := range []int{%s} {\n%s\n}}\n"
    body = 'if n > 1 { t.Errorf("%d is wrong", n) }'
    files = {"go.mod": "module a\n", "a_test.go": test % ("1, 2", body)}
    commit(_tests("go", "test", flag, "./...") | files)
    write("a_test.go", test % (rows, f't.Run("row", func(t *testing.T) {{\n{body}\n}})'))
    write("cmd/main.go", "package main\nfunc main() { println() }\n")
    assert check(runtime, changed="HEAD").exit_code == code


@pytest.mark.parametrize(("rows", "code"), [("1, 2", 0), ("1, 2, 3", 10)])
def test_an_old_failure_of_pytest_s_may_become_a_case(runtime, rows, code):
    commit(
        _tests("pytest")
        | {"test_a.py": "def test_a():\n    for n in 1, 2:\n        assert n < 2\n"}
    )
    mark = f"import pytest\n@pytest.mark.parametrize('n', [{rows}])\n"
    write("test_a.py", f"{mark}def test_a(n):\n    assert n < 2\n")
    assert check(runtime, changed="HEAD").exit_code == code


def test_pytest_s_new_lines_have_their_test_s_name_and_only_the_code_that_failed(runtime):
    code = "def f(x):\n    aside = 1\n    raise %s(x)\n"
    tests = "import a\ndef test_old():\n    a.f(1)\ndef test_next():\n    before = 1\n    %s\n"
    commit(_tests("pytest") | {"a.py": code % "KeyError", "test_a.py": tests % "pass"})
    lay_out({"a.py": code % "IndexError", "test_a.py": tests % "a.f(2)"})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "_ test_old _" in (said := entry["new_output"]) and "a.f(2)" in said
    assert not re.search("aside|before|_ _ _", said)


def test_another_test_of_the_same_suite_of_mocha_s_is_surely_new(runtime, needs):
    needs("mocha")
    tests = "".join(f'it("takes {name}", () => f("{name}"));\n' for name in ("one", "two"))
    suite = f'const f = require("../a.cjs");\ndescribe("f", () => {{\n{tests}}});\n'
    code = 'module.exports = (x) => { if (x == "%s") throw new Error("Bad"); };\n'
    commit(_tests("mocha") | {"a.cjs": code % "one", "test/a.cjs": suite})
    write("a.cjs", code % "two")
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "older" not in entry["reason"] and re.search(
        r"takes two:\s+Error: Bad", entry["new_output"]
    )


@pytest.mark.parametrize("new", ["one", "three"])
def test_a_new_failure_of_mocha_s_has_its_own_suite_and_no_other(runtime, needs, new):
    needs("mocha")
    tests = "".join(f'it("takes {name}", () => f("{name}"));\n' for name in ("one", "two", "three"))
    suite = f'const f = require("../a.cjs");\ndescribe("pay", () => {{\n{tests}}});\n'
    code = 'module.exports = (x) => { if (/%s/.test(x)) throw new Error("Bad " + x); };\n'
    commit(_tests("mocha") | {"a.cjs": code % "two", "test/a.cjs": suite})
    write("a.cjs", code % f"two|{new}")
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert re.match(rf" *\d\) pay\s+takes {new}:\s+Error: Bad {new}", entry["new_output"])
    assert entry["new_output"].count(") pay") == 1


def test_an_old_case_of_pytest_s_is_not_listed_beside_one_that_differs_only_in_its_number(runtime):
    mark = "import a, pytest\n@pytest.mark.parametrize('row', [[1], [2]])\n"
    test = f"{mark}def test_a(row):\n    assert a.f(*row) == row\n"
    commit(_tests("pytest") | {"a.py": "def f(n): return [max(n, 2)]\n", "test_a.py": test})
    write("a.py", "def f(n): return [2 * n]\n")
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert entry["new_output"].count("row1") == 2 and "row0" not in entry["new_output"]


def test_pytest_s_warnings_do_not_push_its_error_out_of_the_excerpt(runtime):
    warns = "    for n in range(30):\n        warnings.warn(f'Old {n}')\n"
    commit(_tests("pytest", "-rN"))
    write("test_a.py", f"import warnings\ndef test_a():\n{warns}    int('x')\n")
    (entry,) = open_entries(check(runtime))
    assert "invalid literal" in entry["context"] and "Old 29" not in entry["context"]


def test_a_changed_line_outside_a_runner_s_reports_counts(runtime):
    test = "import a\ndef test_a():\n    print('Got', a.said)\n    assert 0\n"
    commit(_tests("pytest", "-qs") | {"a.py": "said = 'one'\n", "test_a.py": test})
    write("a.py", "said = 'three'\n")
    assert check(runtime, changed="HEAD").exit_code == 10


@pytest.mark.parametrize("command", [["jest"], ["vitest", "run", "--globals"]])
def test_an_old_failure_may_get_its_first_suite(runtime, needs, command):
    needs(command[0])
    tests = 'it("old", () => expect(1).toBe(2));\nit("fine", () => {});\n'
    commit(_tests(*command) | {"a.test.js": tests, "package.json": "{}"})
    write("a.test.js", f'describe("group", () => {{\n{tests}}});\n')
    assert check(runtime, changed="HEAD").exit_code == 0


@pytest.mark.parametrize("is_copied", [False, True])
def test_an_old_failure_may_move_into_a_new_class(runtime, is_copied):
    commit(_tests("pytest") | {"test_a.py": (old := "def test_old():\n    assert 1 == 2\n")})
    within = "class TestA:\n    def test_old(self):\n        assert 1 == 2\n"
    write("test_a.py", old * is_copied + within)
    assert check(runtime, changed="HEAD").exit_code == 10 * is_copied


def test_an_added_line_in_the_report_of_an_old_failure_counts(runtime):
    test = "import a\ndef test_a():\n    raise ValueError(a.said)\n"
    commit(_tests("pytest") | {"a.py": "said = 'one'\n", "test_a.py": test})
    write("a.py", "said = 'one\\ntwo'\n")
    assert check(runtime, changed="HEAD").exit_code == 10


def test_another_subtest_of_go_s_with_the_same_message_is_new(runtime, needs):
    needs("go")
    row = 't.Run(n, func(t *testing.T) { if n == Bad { t.Error("no") } })'
    test = f'func TestA(t *testing.T) {{ for _, n := range []string{{"a", "b"}} {{ {row} }} }}\n'
    files = {"go.mod": "module a\n", "a_test.go": GO[1] + test}
    commit(_tests("go", "test") | files | {"a.go": 'package a\nconst Bad = "a"\n'})
    write("a.go", 'package a\nconst Bad = "b"\n')
    assert check(runtime, changed="HEAD").exit_code == 10


def test_a_new_case_is_listed_though_it_has_the_id_of_an_old_one(runtime):
    test = (
        "import pytest\n@pytest.mark.parametrize('row', %s)\ndef test_a(row): assert row == [0]\n"
    )
    commit(_tests("pytest") | {"test_a.py": test % [[1]]})
    write("test_a.py", test % [[2], [1]])
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "_ test_a[row0] _" in entry["new_output"]
    assert "FAILED test_a.py::test_a[row1]" not in entry["new_output"]  # It is the old one.


@pytest.mark.parametrize("ignored", ["", "made\n"])
def test_the_earlier_run_has_the_project_s_empty_folders(runtime, ignored):
    test = "import os\ndef test_a():\n    assert os.listdir('made/here') == 1\n"
    commit({".gitignore": _tests("pytest")[".gitignore"] + ignored, "test_a.py": test})
    Path("made/here").mkdir(parents=True)
    os.utime("made/here", (0, 0))
    write("a.py", "")
    assert check(runtime, changed="HEAD").exit_code == 0


@pytest.mark.parametrize("row", ["", "x"])
def test_a_row_between_two_old_failures_of_a_go_table_counts_only_if_it_fails(runtime, needs, row):
    needs("go")
    body = 'if s != "" { t.Errorf("#%v. Got %s", n, s) }'
    test = (
        GO[1] + f"func TestA(t *testing.T) {{ for n, s := range []string{{ROWS}} {{ {body} }} }}\n"
    )
    files = {"go.mod": "module a\n", "a_test.go": test.replace("ROWS", '"a", "b"')}
    commit(_tests("go", "test") | files)
    write("a_test.go", test.replace("ROWS", f'"a", "{row}", "b"'))
    entries = open_entries(check(runtime, changed="HEAD"))
    assert [
        re.findall(r"older|#\d.*", entry["reason"] + entry["new_output"]) for entry in entries
    ] == ([["#1. Got x"]] if row else [])


@pytest.mark.parametrize(("wrong", "may_be_old"), [("a", False), ("c", True)])
def test_only_a_failure_after_the_one_that_ended_the_run_may_be_older(runtime, wrong, may_be_old):
    tests = "import a\n" + "".join(f"def test_{n}(): assert a.bad != '{n}'\n" for n in "abc")
    commit(_tests("pytest", "-x") | {"a.py": "bad = 'b'\n", "test_a.py": tests})
    write("a.py", f"bad = '{wrong}'  # Now.\n")
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert ("may be older" in entry["reason"]) == may_be_old


@pytest.mark.parametrize(("is_right", "code"), [("1 == 1", 0), ("false", 10)])
def test_a_failure_s_random_word_hides_no_further_assertion(runtime, needs, is_right, code):
    needs("go")
    head = 'package a\nimport ("testing"; "crypto/rand")\nfunc TestA(t *testing.T) {\n'
    word = "b := make([]byte, 9); rand.Read(b); for n := range b { b[n] = 'a' + b[n] % 26 }\n"
    test = 'if !Right { t.Error("wrong") }\nt.Error("got", string(b))\n}\n'
    files = {"go.mod": "module a\n", "a_test.go": head + word + test}
    commit(_tests("go", "test") | files | {"a.go": "package a\nconst Right = true\n"})
    write("a.go", f"package a\nconst Right = {is_right}\n")
    assert check(runtime, changed="HEAD").exit_code == code


def test_the_long_values_within_an_assertion_do_not_push_it_out_of_the_excerpt(runtime):
    commit(_tests("pytest", "-rN", "-vv"))
    node = "class A:\n    a = property(lambda own: A())\n    __repr__ = lambda own: 'word ' * 90\n"
    write("test_a.py", f"{node}def test_a():\n    assert A().a.a.a.a.a.a.a is None, 'The cause'\n")
    (entry,) = open_entries(check(runtime))
    assert "AssertionError: The cause" in entry["context"]


def test_an_error_that_many_tests_share_leaves_room_for_the_name_of_another(runtime):
    lines = ["Error: shared"] * 12 + ["Error: another", "Error: last"] + ["A path"] * 45
    commit(_tests(sys.executable, "said.py"))
    write("said.py", f"raise SystemExit({chr(10).join([*lines, 'Error: last'])!r})\n")
    (entry,) = open_entries(check(runtime))
    assert re.findall(r"Error: (\w+)", entry["context"]) == ["shared", "another", "last"]


_PANICS = {
    "go": (
        ["go", "test", "./..."],
        {"go.mod": "module a\n", "a_test.go": GO[1] + "func TestA(t *testing.T) { run() }\n"},
        "a.go",
        'package a\nconst n = N\nfunc must(ok bool) { if !ok { panic("no") } }\n'
        "func run() {\n\tmust(n > 0)\n\tmust(n > 1)\n}\n",
    ),
    "cargo": (
        ["cargo", "test", "--offline"],
        {"Cargo.toml": '[package]\nname = "a"\nversion = "1.0.0"\n', ".gitignore": "target\n"},
        "src/lib.rs",
        "#[test]\nfn a() {\n    let n: u8 = N;\n"
        "    n.checked_sub(1).unwrap();\n    n.checked_sub(2).unwrap();\n}\n",
    ),
}


@pytest.mark.parametrize("tool", _PANICS)
def test_a_panic_with_the_same_words_at_another_place_is_new(runtime, needs, tool):
    needs(tool)
    command, files, name, code = _PANICS[tool]
    _runs(command)
    commit(files | {name: code.replace("N", "1")})
    lay_out({name: "\n" + code.replace("N", "1")})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({name: "\n" + code.replace("N", "0")})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert f"{name}:" in entry["new_output"]


@pytest.mark.parametrize("name", ["in/a.go", "testing.go"])
def test_an_edit_to_a_file_of_the_same_name_moves_no_old_panic(runtime, needs, name):
    needs("go")
    command, files, own, code = _PANICS["go"]
    _runs(command)
    other = "package a\n" + "".join(f"const _ = {n}\n" for n in range(3000))
    commit(files | {own: code.replace("N", "1"), name: other})
    lay_out({name: f"\n{other}"})
    assert check(runtime, changed="HEAD").exit_code == 0


def test_where_go_s_other_routines_wait_is_no_part_of_an_old_panic(runtime, needs):
    needs("go")
    _runs(["go", "test", "-timeout=1s"])
    waits = "\tif n > 0 {\n\t\ttime.Sleep(time.Hour)\n\t}\n\ttime.Sleep(time.Minute)\n"
    code = f'package a\nimport "time"\nconst n = N\nfunc run() {{\n{waits}}}\n'
    commit(_PANICS["go"][1] | {"a.go": code.replace("N", "1")})
    lay_out({"a.go": code.replace("N", "0")})
    assert check(runtime, changed="HEAD").exit_code == 0


def test_the_marks_of_passed_tests_may_run_into_an_old_crash(runtime):
    test = "def test_z():\n    import os\n    os.getcwd = None\n    assert 0\n"
    commit(_tests("pytest", "-q") | {"test_a.py": test})
    write("test_a.py", f"def test_a(): pass\n{test}")
    assert check(runtime, changed="HEAD").exit_code == 0


def test_a_seed_that_varies_hides_no_other_place(runtime):
    _runs([sys.executable, "-Bm", "unittest"])
    test = f"import time\nprint('Drawn:', time.time_ns() % 999983, 'x')\n{_TWICE['py']}"
    commit({"test_a.py": test, "a.py": "N = 1\n"})
    lay_out({"a.py": "N = (1)\n"})
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out({"a.py": "N = 0\n"})
    assert check(runtime, changed="HEAD").exit_code == 10


@pytest.mark.parametrize(("folder", "code"), [("/go/pkg/mod/b", 0), ("/code/b", 10)])
def test_an_upgrade_may_move_the_lines_of_a_library_in_an_old_panic(runtime, folder, code):
    _runs(["sh", "-c", "cat said; exit 1"])
    said = f"panic: no\n\ngoroutine 1 [running]:\nb.Run()\n\t{folder}/b.go:{{}} +0x1\n"
    commit({"said": said.format(7)})
    lay_out({"said": said.format(9)})
    assert check(runtime, changed="HEAD").exit_code == code


_LOGS = 'process.stderr.write("[error] no plan at a.js:3\\n")'


@pytest.mark.parametrize(
    ("command", "body", "code"),
    [
        (["vitest", "run", "--globals"], _LOGS, 0),
        (["vitest", "run", "--globals"], f'{_LOGS}; Promise.reject(Error("late"))', 10),
        (["jest"], _LOGS, 0),
        (["mocha", "a.test.js"], _LOGS, 0),
    ],
)
def test_a_test_that_passes_may_log_an_error(runtime, needs, command, body, code):
    needs(command[0])
    old = 'it("a", () => { throw Error("old") });\n'
    commit(_tests(*command) | {"a.test.js": old, "package.json": "{}"})
    write("a.test.js", f'{old}it("b", () => {{ {body} }});\n')
    assert check(runtime, changed="HEAD").exit_code == code


@pytest.mark.parametrize("command", [[sys.executable, "-Bm", "unittest"], ["pytest", "-qs"]])
def test_a_test_of_python_s_that_passes_may_print_an_error(runtime, command):
    commit(_tests(*command) | {"test_a.py": _TWICE["py"], "a.py": "N = 1\n"})
    write("test_a.py", f"{_TWICE['py']}    def test_b(self):\n        print('It failed: a.py:3')\n")
    assert check(runtime, changed="HEAD").exit_code == 0


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ("node says.js && mocha a.test.js && true", 0),
        ("npm run says && CI=1 jest", 0),
        ("node says.js; A=$?; true && mocha a.test.js && exit $A", 10),
        ("sh all.sh", 10),
    ],
)
def test_a_script_may_log_more_only_if_it_ends_at_its_first_failure(runtime, needs, steps, code):
    needs("npm", "mocha", "jest")
    scripts = {"test": steps, "says": "node says.js"}
    files = {"package.json": json.dumps({"scripts": scripts}), "says.js": ""}
    files |= {"a.test.js": 'it("a", () => { throw Error("old") });\n'}
    commit(_tests("npm", "test") | files | {"all.sh": "node says.js\nmocha a.test.js\n"})
    write("says.js", _LOGS)
    assert check(runtime, changed="HEAD").exit_code == code


_SEEDED = """import sys, time, unittest
print("seed:", time.time_ns(), file=sys.stderr)
class A(unittest.TestCase):
    def test_old(self):
        for got, wanted in [ROWS(5, 6)]:
            self.assertEqual(got, wanted)
"""


def test_a_seed_that_varies_excuses_no_other_number(runtime):
    _runs([sys.executable, "-Bm", "unittest"])
    commit({"test_a.py": _SEEDED.replace("ROWS", "")})
    write("test_a.py", _SEEDED.replace("ROWS", "(7, 7), "))
    assert check(runtime, changed="HEAD").exit_code == 0
    write("test_a.py", _SEEDED.replace("ROWS", "(7, 8), "))
    (finding,) = check(runtime, changed="HEAD").output.findings
    assert "7 != 8" in finding.new_output and "seed" not in finding.new_output


def test_a_seed_that_varies_makes_no_log_new(runtime):
    _runs([sys.executable, "-Bm", "unittest"])
    commit({"test_a.py": (old := _SEEDED.replace("ROWS", ""))})
    write("test_a.py", f"{old}    def test_new(self):\n        print('hello')\n")
    assert check(runtime, changed="HEAD").exit_code == 0


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ('for f in src/*; do echo "$f -> out/${f#src/}"; done; echo stale', 0),
        ('for f in src/*; do echo "Reading $f..."; done; echo stale', 0),
        ("ls src/*.txt", 10),
        ("ls src/[abn]*.txt; echo stale", 10),
        ("ls src/*.md; echo stale", 10),
        ('for f in src/*.txt; do echo "Missing: $f"; done; echo stale', 10),
        ('for f in src/*.txt; do echo "✖ $f"; done; echo stale', 10),
        ('for f in src/*.txt; do echo "$f has tabs"; done; echo stale', 10),
        ("ls src/[ab].txt; grep -l new src/c.txt; ls src/new.txt 2>/dev/null; echo stale", 10),
    ],
)
def test_a_script_may_name_a_new_file_as_it_names_all(runtime, script, code):
    _runs(["sh", "-c", f"{script}; exit 1"])
    commit({f"src/{name}": name for name in ("a.txt", "b.txt", "c.txt", "a.md")})
    lay_out({"src/new.txt": "", "src/c.txt": "new"} | ({"src/new.md": ""} if code else {}))
    assert check(runtime, changed="HEAD").exit_code == code


def test_coverage_that_varies_a_little_may_still_fall(runtime):
    said = "Coverage failure: total of $(cat share).0$$ is less than fail-under=100"
    _runs(["sh", "-c", f'echo "{said}"; exit 1'])
    commit({"share": "90"})
    write("share", "50")
    assert check(runtime, changed="HEAD").exit_code == 10


@pytest.mark.parametrize("runner", [["pytest", "-q"], ["unittest"]])
def test_a_run_that_now_dies_in_silence_is_new(runtime, runner):
    _runs([sys.executable, "-Bm", *runner])
    test = "import os, unittest\nclass A(unittest.TestCase):\n    def test_a(self): assert 0\n"
    commit({"test_a.py": test})
    write("test_a.py", f"{test}    def test_b(self): os._exit(1)\n")
    assert check(runtime, changed="HEAD").exit_code == 10


def test_a_script_s_old_failure_stays_old_once_its_tests_are_mended(runtime):
    _runs(["sh", "-c", f"{sys.executable} -Bm pytest -q; echo stale; exit 1"])
    commit({"test_a.py": "def test_a(): assert 0\n"})
    write("test_a.py", "def test_a(): pass\n")
    assert check(runtime, changed="HEAD").exit_code == 0
