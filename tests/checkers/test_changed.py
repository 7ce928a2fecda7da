"""`check --changed` lists the findings that a change caused, and counts the others."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checkers.support import (
    check,
    commit,
    decide,
    findings,
    lay_out,
    open_entries,
    places,
    read,
    rewriter,
    script,
    settings,
)
from tests.support import git

RUFF = {"ruff.toml": 'lint.select = ["F", "E501"]\n'}
LONG = f"x = {'1 + ' * 30}1\n"


def caused(runtime, *paths, **args):
    return check(runtime, *paths, changed="HEAD", **args)


@pytest.mark.parametrize("name", ["ruff", "flake8"])
@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("import os\nprint(os)\nprint(old)\n", "print(os)\nprint(old)\n", [1]),
        ("print(old)\n", "print(old)\nx = 1\nprint(old)\n", [3]),
        ("x = 1\nprint(old)\n", "print(old)\ny = 1\nx = 1\nprint(old)\n", [1]),
        ("print(old)\n", "print(old, 1)\n", []),
        ("print(old)\n", "print(new)\n", [1]),
        (
            "def a():\n    return old[1]\n",
            "def a():\n    return 1\n\n\ndef b():\n    return old[2]\n",
            [6],
        ),
        ("first = old.one\n", "first = 'one'\nprint(2, old)\n", [2]),
        ("print(old)\nx = 1\ny = 2\n", "x = 1\ny = 2\nprint(old)\n", []),
        ("print(old)\nx = 1\ny = 2\n", "x = 1\ny = 2\nprint(old, 1)\n", [3]),
        ("print(old, 'a')\nx = 1\ny = 2\n", 'x = 1\ny = 2\nprint(\n    old,\n    "a",\n)\n', []),
        ("print(\n    old,\n    1,\n)\nx = 1\ny = 2\n", "x = 1\ny = 2\nprint(old, 1)\n", []),
        ("def a():\n    b = 1\n", "def c():\n    d = 1\n", []),
        ("def a(b):\n    return b, old\n", "def name(c):\n    return b, old\n", [2]),
        (LONG, LONG.replace("x", "longer"), []),
        ("\ufeffx = 1\r\nprint(old)\r\n", "\ufeffprint(new)\r\nx = 1\r\nprint(old)\r\n", [1]),
    ],
)
def test_findings_are_compared_and_not_lines(runtime, name, old, new, lines):
    settings(f"[checks.{name}]")
    commit(RUFF | {"a.py": old})
    lay_out({"a.py": new})
    assert places(caused(runtime)) == [f"a.py:{line}:F821" for line in lines]


def test_old_findings_are_counted_and_never_fixed_even_after_a_decision(runtime):
    settings("[checks.ruff]")
    commit(RUFF | {"a.py": "import os\n\nprint(f'old')\n"})
    lay_out({"a.py": "import os\nimport sys\n\nprint(f'old')\nprint(f'new')\n"})
    contract = caused(runtime)
    assert (places(contract), contract.data["old"]) == (["a.py:2:F401"], 2)
    assert decide(runtime, contract, r1="fix").exit_code == 0
    assert read("a.py") == "import os\n\nprint(f'old')\nprint('new')\n"
    assert runtime.replay(contract.id).data["old"] == 2


def test_a_kept_old_finding_excuses_no_new_one(runtime):
    settings("[checks.ruff]")
    commit(RUFF | {"a.py": LONG})
    decide(runtime, check(runtime), r1="keep")
    lay_out({"a.py": f"{LONG}y = 1\n{LONG}"})
    assert places(caused(runtime)) == ["a.py:3:E501"]


def test_a_stricter_configuration_causes_findings_in_files_that_nobody_touched(runtime):
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["F"]\n', "a.py": f"{LONG}print(old)\n"})
    lay_out(RUFF)
    assert places(caused(runtime)) == ["a.py:1:E501"]


def test_if_the_earlier_run_fails_all_findings_are_new_and_the_contract_says_so(runtime):
    source = "print('a.txt:1: no') if Path('needed').exists() else None; sys.exit(1)"
    script("lint", source, "text")
    commit({"a.txt": "One.\n"})
    lay_out({"a.txt": "One.\nTwo.\n", "needed": ""})
    contract = caused(runtime)
    assert places(contract) == ["a.txt:1:finding"]
    assert "all count as new" in "".join(contract.unverified)


def test_the_earlier_run_writes_nothing_to_the_project(runtime):
    writes = "Path('a.txt').read_text() == 'One.' and Path('dist/out').write_text('Earlier.')"
    script("build", f"{writes}; sys.exit('a.txt:1: no')", "text")
    commit({"a.txt": "One.", ".gitignore": "dist\n.segue\n", "dist/out": "Built."})
    os.utime("dist/out", (0, 0))
    lay_out({"a.txt": "One.\nTwo.\n"})
    status = git("status", "--porcelain"), git("count-objects")
    assert (caused(runtime).data["old"], read("dist/out")) == (1, "Built.")
    assert (git("status", "--porcelain"), git("count-objects")) == status


def test_a_command_that_might_install_leaves_the_real_environment(runtime):
    lay_out({"run.sh": "mkdir -p .venv; pwd > .venv/installed; echo a.txt:1: no; exit 1"})
    settings('[checks.all]\ncommand = ["sh", "run.sh"]\noutput = "text"\nscope = "project"')
    commit({"a.txt": "One.\n", ".venv/pyvenv.cfg": ""})
    lay_out({"a.txt": "One.\nTwo.\n"})
    assert (caused(runtime).data["old"], read(".venv/installed")) == (1, f"{Path.cwd()}\n")


@pytest.mark.parametrize(("value", "old"), [("0  # Still.", 1), ("[]", 0)])
def test_a_script_runs_the_earlier_code_with_the_project_s_packages(runtime, value, old):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    (site,) = Path(".venv").glob("lib/*/site-packages")
    runner = f"#!{Path.cwd()}/.venv/bin/python -B\nimport a, sys, lent\nlent.run(sys.prefix, a.one)"
    installs = "def run(prefix, one): open(prefix + '/ran', 'a').write('x'); assert one, one"
    lay_out({".venv/bin/runner": runner, f"{site}/lent.py": installs})
    lay_out({f"{site}/a.pth": f"{Path.cwd()}/src\n", "run.sh": ".venv/bin/runner"})
    Path(".venv/bin/runner").chmod(0o755)
    settings('[checks.tests]\ncommand = ["sh", "run.sh"]\noutput = "exit"\nscope = "project"')
    commit({"src/a.py": "one = 0\n", ".gitignore": ".venv\n.segue\n"})
    lay_out({"src/a.py": f"one = {value}\n"})
    assert (caused(runtime).data.get("old", 0), read(".venv/ran")) == (old, "x")


def test_a_change_in_one_package_is_followed_into_another(runtime, needs):
    needs("tsc")
    Path("node_modules").unlink()
    settings("[checks.tsc]")
    config = json.dumps({"compilerOptions": {"types": [], "lib": ["es5"]}})
    commit(
        {f"{name}/tsconfig.json": config for name in "ab"}
        | {
            "a/index.ts": "export const n = 1;\n",
            "b/index.ts": 'import { n } from "@own/a";\nexport const m: number = n;\nold();\n',
        }
    )
    Path("node_modules/@own").mkdir(parents=True)
    Path("node_modules/@own/a").symlink_to("../../a")
    lay_out({"a/index.ts": 'export const n = "1";\n'})
    assert places(caused(runtime)) == ["b/index.ts:2:TS2322"]


def test_a_commit_is_not_held_up_by_an_untracked_file(runtime, monkeypatch):
    settings("[checks.ruff]")
    commit(RUFF | {"a.py": ""})
    lay_out({"a.py": "print(staged)\n", "scratch.py": "print(other)\n"})
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert places(caused(runtime)) == ["a.py:1:F821"]


def test_what_an_unfinished_merge_brings_is_old(runtime):
    settings("[checks.ruff]")
    commit(RUFF | {"a.py": "x = 1\n"})
    git("switch", "--quiet", "--create", "other")
    commit({"a.py": "print(f'a', theirs)\n"})
    git("switch", "--quiet", "-")
    git("merge", "--no-ff", "--no-commit", "other")
    assert (caused(runtime).exit_code, read("a.py")) == (0, "print(f'a', theirs)\n")


@pytest.mark.parametrize(
    ("before", "now", "is_new"),
    [
        ("caught 2 unhandled errors in it", "caught 1 unhandled error in it", False),
        ("no\nok  \ta\t0.2s", "no\nok  \ta\t(cached)\n?   \tb\t[no test files]", False),
        ("thread 'a' (12) panicked", "thread 'a' (13) panicked", False),
        ("2 failed, 1 passed", "1 failed, 2 passed", False),
        ("duration_ms: 1.5\n# pass 1\n# fail 2", "duration_ms: 2.5\n# pass 2\n# fail 1", False),
        ("    # One.\nE   assert 0", "    # Two.\nE   assert 0", False),
        ("  1| // One.\nFAIL a", "  2| // Two.\nFAIL a", False),
        ("    # One.\nE   assert 0", "    # One.\nE   assert 1 == 2", True),
        ("⎯[1/2]⎯\nTests  2 failed (2)", "⎯[1/1]⎯\nTests  1 failed | 4 passed (5)", False),
        ("FAILED a.py::b - assert None is <plu...", "FAILED a.py::b - assert Non...", False),
        ("E   assert {'a', 'b'} == 1", "E   assert {'b', 'a'} == 1", False),
        ("E   assert {'a', 'b'} == 1", "E   assert {'a', 'c'} == 1", True),
        ("2 failed, 3 passed, 1 error in 1.2s", "2 failed, 4 passed in 1.1s", False),
        ("1 failed in 1.2s", "1 failed, 1 xfailed in 1.1s", False),
        ("at /a/pytest-1/test_old0", "at /a/pytest-2/test_new0", False),
        ("a.py:1: in f\nE   no", "a.py:1: in f\na.py:5: in helper\nE   no", False),
        ("no\n== end ==", "no\n== warnings summary ==\na.py::b\n  Old.\n== end ==", False),
        ("== end ==\nno", "== warnings summary ==\n== end ==\nno\nFAILED b", True),
        ("1a2\n> a\n> b\n\n", "1a2\n> a\n> c\n\n", True),
        ("1 failed, 2 passed", "2 failed, 1 passed", True),
        ("late by 1s", "late by 1s\nlate by 2s", True),
        ("old\n" * 60, "new\n" + "old\n" * 60, True),
    ],
)
def test_a_failed_run_is_old_if_it_says_no_more_than_before(runtime, before, now, is_new):
    script("tests", "sys.exit(Path('a.txt').read_text())", "exit")
    commit({"a.txt": before})
    lay_out({"a.txt": now})
    contract = caused(runtime)
    assert bool(places(contract)) == is_new
    assert ("before" if is_new else "old failures") in "".join(contract.unverified)


def test_an_error_that_stopped_the_earlier_run_is_named(runtime):
    settings("[checks.mypy]")
    commit({"a.py": "def half(\n", "b.py": 'old: int = ""\n'})
    lay_out({"b.py": 'old: int = ""\nmore = 1\n'})
    assert caused(runtime).data["old"] and "stopped it" not in "".join(caused(runtime).unverified)
    assert "mypy skips" in "".join(caused(runtime).unverified)
    lay_out({"a.py": ""})
    assert "an error stopped it before" in "".join(caused(runtime).unverified)


def test_a_finding_that_goes_to_another_file_and_is_reformatted_stays_old(runtime):
    settings("[checks.ruff]")
    commit(RUFF | {"a.py": "x = 1\nprint(old, 'a')\n", "b.py": "y = 1\n"})
    lay_out({"a.py": "x = 1\n", "b.py": 'y = 1\nprint(\n    old,\n    "a",\n)\nprint(old, "a")\n'})
    assert places(caused(runtime)) == ["b.py:6:F821"]


def test_a_name_given_anew_in_one_file_makes_no_message_of_another_new(runtime):
    settings("[checks.mypy]")
    made = "class Box:\n    pass\n\n\ndef make() -> Box:\n    return Box()\n"
    commit({"a.py": made, "b.py": "from a import make\n\nn: int = make()\n"})
    lay_out({"a.py": made.replace("Box", "Crate")})
    contract = caused(runtime)
    assert (places(contract), contract.data["old"]) == ([], 1)


@pytest.mark.parametrize("name", ["a.py", "b.py"])
@pytest.mark.parametrize(("body", "is_new"), [("other(a)", True), ("parse(a, b, c)", False)])
def test_a_short_line_is_old_elsewhere_only_with_the_code_around_it(runtime, name, body, is_new):
    def guarded(function, body, caught=""):
        return f"def {function}():\n    try:\n        {body}\n    except{caught}:\n        pass\n"

    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["E7"]', "a.py": guarded("one", "parse(a, b, c)")})
    files = {"a.py": guarded("one", "parse(a, b, c)", " OSError"), "b.py": ""}
    files[name] += "x = 1\n" * 5 + guarded("two", body)
    lay_out(files)
    assert bool(places(caused(runtime))) == is_new


GUARDED = """def port_of(text):
    try:
        return int(text) + 1
    except:
        return text == None
"""


@pytest.mark.parametrize(
    ("files", "new"),
    [
        ({"a.py": "", "b.py": GUARDED.replace("text", "value").replace("port_of", "parse")}, []),
        (
            {
                "a.py": "def load():\n    try:\n        open()\n    except:\n        pass\n",
                "b.py": GUARDED,
            },
            ["a.py:4:E722"],
        ),
    ],
)
def test_moved_code_stays_old_under_new_names_and_beside_a_like_finding(runtime, files, new):
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["E7"]', "a.py": GUARDED})
    lay_out(files)
    assert places(caused(runtime)) == new


def test_packages_that_were_committed_are_no_part_of_the_earlier_run(runtime):
    settings('[checks.mypy]\ncommand = ["mypy", "{files}"]')
    commit({"env/pyvenv.cfg": "", "env/a.py": "", "a.py": 'n: int = ""\n'})
    lay_out({"a.py": 'n: int = ""\nm = 1\n'})
    contract = caused(runtime)
    assert (places(contract), contract.unverified) == ([], [])


@pytest.mark.parametrize("output", ["text", "exit"])
def test_a_bare_name_or_file_name_in_a_message_may_be_given_anew(runtime, output):
    source = "(file,) = Path('d').glob('*.txt'); name = file.read_text()[7:].partition(' ')[0]\n"
    source += "sys.exit(f'{file}:1: arg {name} of {file.name} is wrong')"
    script("vet", source, output, 'scope = "project"')
    rest = "The rest is the same.\n" * 9
    commit({"d/old.txt": f"func f(n int)\n{rest}"})
    Path("d/old.txt").unlink()
    lay_out({"d/new.txt": f"func f(id int)\n{rest}"})
    contract = caused(runtime)
    assert (places(contract), contract.data["old"]) == ([], 1)


def test_an_old_failure_inside_an_installed_package_stays_old(runtime):
    settings('[checks.tests]\ncommand = ["pytest", "-q"]\noutput = "exit"\nscope = "project"')
    packages = Path(".venv/lib/site-packages").absolute()
    lay_out({".venv/pyvenv.cfg": "", f"{packages}/shop.py": "def pay():\n    raise KeyError\n"})
    test = (
        f"import sys\nsys.path.append('{packages}')\nimport shop\ndef test_a():\n    shop.pay()\n"
    )
    commit({"test_a.py": test, ".gitignore": ".venv\n.segue\n__pycache__\n.*_cache\n"})
    lay_out({"app.py": "A = 1\n"})
    done = check(runtime, changed="HEAD")
    assert (done.exit_code, done.data["old"]) == (0, 1)


def test_a_new_failure_is_named_though_an_old_one_ends_the_output(runtime):
    script("tests", "sys.exit(Path('a.txt').read_text())", "exit")
    old = "FAIL old\n" + "detail\n" * 50 + " ✓ fine\n" * 50
    commit({"a.txt": old})
    lay_out({"a.txt": f"FAIL new\n{old}"})
    (entry,) = open_entries(caused(runtime))
    assert entry["new_output"] == "FAIL new" and "✓" not in entry["context"]


def test_a_package_that_came_or_went_brings_in_its_files(runtime):
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["INP"]', "shop/__init__.py": "", "shop/a.py": "x = 1\n"})
    Path("shop/__init__.py").unlink()
    assert places(caused(runtime)) == ["shop/a.py:1:INP001"]


def test_what_a_change_of_mode_causes_is_new(runtime):
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["EXE"]', "a.py": "x = 1\n"})
    Path("a.py").chmod(0o755)
    assert places(caused(runtime)) == ["a.py:1:EXE002"]


@pytest.mark.parametrize(
    "table",
    ["[checks.ruff]", '[checks.mypy]\ncommand = ["mypy", "{files}"]'],
)
def test_a_file_that_moves_in_from_where_it_was_not_checked_has_no_old_finding(runtime, table):
    settings(f'{table}\nexclude_regex = "^old/"')
    commit({"a.py": "", "old/b.py": "print(nmae)\n"})
    git("mv", "old/b.py", "c.py")
    assert [entry["path"] for entry in open_entries(check(runtime, changed="HEAD"))] == ["c.py"]


def test_a_file_that_a_new_import_brings_into_a_check_has_no_old_finding(runtime):
    settings('[checks.mypy]\ncommand = ["mypy", "{files}"]\nexclude_regex = "^b"')
    commit({"a.py": "", "b.py": "print(nmae)\n"})
    lay_out({"a.py": "import b\n"})
    assert places(check(runtime, changed="HEAD")) == ["b.py:1:name-defined"]


def test_an_unformatted_file_is_new_once_its_formatter_reaches_it(runtime, needs):
    needs("cargo")
    settings("[checks.rustfmt]")
    crate = {"Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n', "src/z.rs": "fn  z(){}\n"}
    commit(crate | {"src/lib.rs": "mod y;\n", "src/y.rs": "fn  y(){}\n"})
    lay_out({"src/lib.rs": "mod y;\nmod z;\n", "src/y.rs": "fn  y(){}\nfn  x(){}\n"})
    assert places(check(runtime, changed="HEAD")) == ["src/z.rs:1:unformatted"]


def test_a_file_that_was_formatted_since_the_revision_is_kept_in_format(runtime):
    settings("[checks.ruff-format]")
    commit({"a.py": "x=1\n"})
    commit({"a.py": "x = 1\n"})
    lay_out({"a.py": "x = 1\ny=2\n"})
    check(runtime, changed="HEAD~1")
    assert read("a.py") == "x = 1\ny = 2\n"


def test_an_unformatted_file_is_new_once_it_moves_to_where_it_is_checked(runtime):
    settings('[checks.black]\nexclude_regex = "^old/"')
    commit({"old/b.py": "a  = 1\n"})
    git("mv", "old/b.py", "b.py")
    assert places(check(runtime, changed="HEAD")) == ["b.py:1:unformatted"]


def test_a_named_file_that_git_ignores_is_a_part_of_the_change(runtime):
    settings("[checks.mypy]")
    commit({".gitignore": "b.py\n.mypy_cache\n", "a.py": ""})
    lay_out({"b.py": "print(nmae)\n"})
    assert places(check(runtime, "b.py", changed="HEAD")) == ["b.py:1:name-defined"]


def test_a_change_to_editorconfig_brings_in_the_files_of_any_command(runtime):
    rewriter("pad", "text.ljust(len(Path('.editorconfig').read_text()))")
    commit({".editorconfig": "", "a.txt": "a"})
    lay_out({".editorconfig": "[*]\n"})
    assert [entry["path"] for entry in open_entries(check(runtime, changed="HEAD"))] == ["a.txt"]


@pytest.mark.parametrize("cache", [".mypy_cache", "../shared-cache"])
def test_mypy_s_cache_does_not_make_the_loss_of_a_module_old(runtime, monkeypatch, cache):
    monkeypatch.setenv("MYPY_CACHE_DIR", str(Path(cache).absolute()))
    settings('[checks.mypy]\ncommand = ["mypy", "."]')
    commit({"shop/__init__.py": "", "shop/base.py": "", "shop/a.py": "from shop import base\n"})
    assert check(runtime).exit_code == 0
    Path("shop/base.py").unlink()
    assert places(check(runtime, changed="HEAD")) == ["shop/a.py:1:attr-defined"]


def test_mypy_s_findings_stay_old_in_a_module_that_moves_under_its_name(runtime):
    settings('[checks.mypy]\ncommand = ["mypy", "."]')
    commit({"one/a.py": 'count: int = ""\n'})
    assert check(runtime).exit_code == 10
    git("mv", "one", "two")
    assert check(runtime, changed="HEAD").exit_code == 0


def test_what_a_named_file_that_git_ignores_breaks_is_new(runtime):
    settings('[checks.mypy]\ncommand = ["mypy", "."]')
    commit({".gitignore": "made.py\n.*_cache\n.segue\n", "a.py": "from made import one\n"})
    lay_out({"made.py": "two = 2\n"})
    assert places(check(runtime, "made.py", changed="HEAD")) == ["a.py:1:attr-defined"]


@pytest.mark.parametrize(
    ("old", "new", "column"),
    [
        ('X = [f"person"]', 'X = [f"agent", f"person"]', 6),
        ("X = [f'person']", 'X = [f"person", f"agent"]', 17),
        ("def z(a, person=[]): ...", "def z(a, agent=[], person=[]): ...", 16),
    ],
)
def test_of_like_findings_on_one_line_the_old_one_is_known_by_its_code(runtime, old, new, column):
    settings("[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["F541", "B006"]', "a.py": old})
    lay_out({"a.py": new})
    contract = caused(runtime, check=True)
    listed = findings(contract, "FIX") + findings(contract, "REVIEW")
    assert [finding["column"] for finding in listed] == [column]


def test_a_name_may_be_given_anew_though_another_function_has_it(runtime):
    settings("[checks.ruff]")
    other = "\n\ndef g(value):\n    return value\n"
    commit(RUFF | {"a.py": "def f():\n    v = 1\n" + other})
    lay_out({"a.py": "def f():\n    value = 1\n" + other})
    contract = caused(runtime)
    assert (places(contract), contract.data["old"]) == ([], 1)


def test_mypy_s_cache_does_not_go_on_missing_a_module_that_is_back(runtime):
    settings("[checks.mypy]")
    commit({"shop/__init__.py": "", "shop/a.py": "", "b.py": "from shop import a\n"})
    assert places(check(runtime)) == []
    git("mv", "shop/a.py", "shop/c.py")
    assert places(check(runtime)) == ["b.py:1:attr-defined"]
    git("mv", "shop/c.py", "shop/a.py")
    assert places(check(runtime)) == []


def test_a_finding_stays_old_on_a_short_line_whose_words_change_places(runtime):
    settings("audit.languages = []\n[checks.ruff]")
    commit({"ruff.toml": 'lint.select = ["B015"]\n', "a.py": "v1 = 1\n1 > v1\n"})
    lay_out({"a.py": "v1 = 1\nv1 < 1\n"})
    assert check(runtime, changed="HEAD").exit_code == 0


def test_an_old_error_in_a_package_s_types_stays_old(runtime, needs):
    needs("tsc")
    Path("node_modules").unlink()
    settings("[checks.tsc]")
    types = {"node_modules/lib/index.d.ts": "export const a: Missing;\n"}
    commit(types | {"tsconfig.json": "{}", "a.ts": "export { a } from 'lib';\n"})
    lay_out({"b.ts": "export const b = 1;\n"})
    contract = check(runtime, changed="HEAD")
    assert not contract.output.findings and contract.data["old"] == 1


def test_an_ignored_file_that_is_named_has_no_old_findings(runtime, needs):
    needs("mypy")
    settings("[checks.mypy]")
    commit(
        {".gitignore": "made.py\n.*_cache\n", "a.py": "import made\n", "made.py": "a: str = 1\n"}
    )
    assert check(runtime, "made.py", changed="HEAD").output.findings
