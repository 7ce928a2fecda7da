"""With real test runners: a test that failed before is old while it fails in the same way."""

import json
import sys

import pytest

from tests.checkers.support import check, commit, lay_out, open_entries, settings
from tests.support import git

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


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        (["pytest"], PYTEST),
        (["pytest", "-q", "-rN", "--tb=short"], PYTEST),
        ([sys.executable, "-m", "unittest"], UNITTEST),
        (["go", "test", "./..."], GO),
        (["go", "test", "-v", "./..."], GO),
        (["cargo", "test"], CARGO),
        (["node", "--test", "--test-reporter=tap"], NODE),
        (["node", "--test", "--test-reporter=spec"], NODE),
    ],
    ids=lambda value: " ".join(value[-3:]) if isinstance(value, list) else "",
)
def test_only_the_same_failure_of_the_same_test_is_old(runtime, needs, command, runner):
    needs(command[0])
    name, head, form, others = runner

    def suite(**values):
        tests = (
            form.replace("NAME", test).replace("VALUE", str(value)).replace("SAID", "x" * value)
            for test, value in values.items()
        )
        return {name: head + "".join(tests)}

    settings(f'[checks.tests]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"')
    ignored = {".gitignore": "target\nCargo.lock\n.*_cache\n__pycache__\n.segue\n"}
    commit(others | ignored | suite(Old=2, Fine=1))
    lay_out(suite(Added=1, Old=2, Fine=1))
    contract = check(runtime, changed="HEAD")
    assert (contract.exit_code, contract.data["old"]) == (0, 1)
    lay_out(suite(Old=1, Fine=2))
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert "Fine" in entry["reason"] + entry["context"]
    lay_out(suite(Old=3, Fine=1))
    assert check(runtime, changed="HEAD").exit_code == 10
    lay_out(suite(Other=3, Fine=1))  # It stands where the old one did, and is no new name for it.
    assert check(runtime, changed="HEAD").exit_code == 10


def test_a_case_that_pytest_numbers_anew_stays_old(runtime):
    def cases(*values):
        mark = f"import pytest\n@pytest.mark.parametrize('items', {values})\n"
        return {"test_a.py": f"{mark}def test_a(items):\n    assert items\n"}

    settings('[checks.tests]\ncommand = ["pytest"]\noutput = "exit"\nscope = "project"')
    commit(cases([1], []) | {".gitignore": ".*_cache\n__pycache__\n.segue\n"})
    lay_out(cases([2], [1], []))
    assert check(runtime, changed="HEAD").exit_code == 0
    lay_out(cases([], [1], []))
    assert check(runtime, changed="HEAD").exit_code == 10


def test_what_a_script_prints_after_an_old_failure_still_counts(runtime):
    command = ["sh", "-c", "pytest -q; cat lint.txt; exit 1"]
    settings(f'[checks.all]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"')
    commit({"test_a.py": "def test_a():\n    assert 0\n", "lint.txt": ""})
    lay_out({"lint.txt": "a.py is too long\n"})
    (entry,) = open_entries(check(runtime, changed="HEAD"))
    assert entry["reason"].endswith("New in its output: a.py is too long")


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
