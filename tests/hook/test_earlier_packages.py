"""After an install, the old findings are those of the packages at the prompt."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from segue.checks import outside_code, package_copies
from segue.checks.base import Base
from segue.checks.declared import Declared
from tests.checkers.support import commit, lay_out
from tests.hook.agent import Agent, findings, shell, started

pytestmark = pytest.mark.usefixtures("project")

_PAYS = "def pay() -> int:\n    return 1\n"
_NEEDS_MORE = "def pay(amount: int) -> int:\n    return amount\n"
_FILES = {
    ".gitignore": ".venv\nnode_modules\n__pycache__\n.*_cache\n",
    "test_a.py": "import lib\n\ndef test_a() -> None:\n    lib.pay()\n\ndef test_old(): assert 0\n",
}
_PYTEST = "-m", "pytest", "-q", "-pno:cacheprovider"


def _tests(*command):
    return f'[checks.tests]\ncommand = {json.dumps(command)}\noutput = "exit"\nscope = "project"\n'


_TESTS = _tests(".venv/bin/python", *_PYTEST)


def _environment(folder=".venv"):
    """It has `lib`, and sees the tools of these tests."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = Path(folder).glob("lib/*/site-packages")
    (site / "tools.pth").write_text(sysconfig.get_path("purelib"))
    _pip("1.0", _PAYS, folder)
    return Path(folder).resolve()


def _pip(version, code, folder=".venv", name="lib", program=""):
    info, wheel = f"{name}-{version}.dist-info", f"../{name}-{version}-py3-none-any.whl"
    files = {
        f"{name}/__init__.py": code,
        f"{name}/py.typed": "",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": program and f"[console_scripts]\n{program} = {name}:main\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    shell(f"{folder}/bin/python -m pip install -q --no-index --no-compile -f .. {name}=={version}")


@pytest.mark.parametrize("route", ["own", "absolute", "script", "active", "outside"])
def test_what_an_upgrade_breaks_is_surely_new_and_the_rest_stays_old(monkeypatch, route):
    real = _environment("../outside" if route == "outside" else ".venv")
    if route in ("active", "outside"):
        monkeypatch.setenv("VIRTUAL_ENV", str(real))
        monkeypatch.setenv("PATH", f"{real}/bin{os.pathsep}{os.environ['PATH']}")
    checks = {
        "own": _TESTS,
        "absolute": _tests(f"{real}/bin/python", *_PYTEST),
        "script": _tests("sh", "-c", " ".join([f"{real}/bin/python", *_PYTEST])),
        "active": _tests("sh", "-c", " ".join(["python", *_PYTEST])),
        "outside": _tests("python", *_PYTEST),
    }
    agent = started(_FILES, checks[route])
    _pip("1.1", f"{_PAYS}more = 1\n", real)
    assert agent.stop() == "" and "replaced" not in agent.to_person
    agent.prompted()
    _pip("2.0", _NEEDS_MORE, real)
    told = agent.stop()
    assert "pay() missing 1" in told and "older" not in told and "test_old" not in told
    assert agent.stop()


def test_a_type_checker_tells_only_what_an_upgrade_adds_even_on_a_person_s_line():
    _environment()
    files = _FILES | {"test_a.py": "import lib\n\nold: str = lib.pay()\n"}
    checks = '[checks.mypy]\ncommand = [".venv/bin/python", "-m", "mypy", "."]'
    (agent := started(files, checks)).stop()
    lay_out({"b.py": "import lib\n\nlib.pay() + 1\n"})
    agent.prompted()
    _pip("2.0", "def pay() -> bytes:\n    return b''\n")
    (told,) = findings(agent.stop())
    assert told.startswith("b.py:3") and "older" not in told


@pytest.mark.parametrize(
    ("now", "told"),
    [
        ("a.py:1: warning: Other words", 0),
        ("a.py:2: warning: New", 1),
        ("a.py:1: error: Some thing", 1),
    ],
)
def test_a_finding_that_a_newer_checker_words_otherwise_stays_old(now, told):
    code = "def main():\n    print({!r})\n    return 1\n"
    _environment()
    _pip("1.0", code.format("a.py:1: warning: Some thing"), name="fussy", program="fussy")
    checks = '[checks.fussy]\ncommand = ["fussy", "{files}"]\noutput = "text"\nfiles = ["a.py"]'
    agent = started(_FILES | {"a.py": "a = 1\nb = 2\n"}, checks)
    _pip("2.0", code.format(now), name="fussy", program="fussy")
    assert len(findings(agent.stop())) == told


def test_a_checker_that_came_with_the_upgrade_judges_the_earlier_files_too():
    _environment()
    agent = started(_FILES | {"a.py": "a = 1\n"}, _TESTS)
    _pip("1.1", _PAYS)
    _pip("1.0", "def main():\n    return 'An old fault'\n", name="fussy", program="fussy")
    lay_out({"segue.toml": f"audit.languages = []\n{_tests('fussy')}"})
    assert agent.stop() == ""


def test_packages_that_are_installed_for_another_s_commit_are_no_upgrade():
    _environment()
    agent = started(_FILES | {"requirements.txt": "lib==1.0\n"}, _TESTS)
    agent.stop()
    shell("git switch -qc theirs; echo lib==2.0 > requirements.txt")
    shell("GIT_COMMITTER_DATE=2020-01-01T00:00 git commit -qam Upgrade; git switch -q -")
    agent = Agent("two").prompted()
    shell("git switch -q theirs")
    _pip("2.0", _NEEDS_MORE)
    agent.edit("b.py", "b = 1\n")
    assert agent.stop() == ""


def test_an_upgrade_behind_a_person_s_unfinished_work_is_judged_with_today_s_packages():
    _environment()
    (agent := started(_FILES, _TESTS)).stop()
    lay_out({"test_theirs.py": "def test_b(:\n"})
    agent.prompted()
    _pip("2.0", _NEEDS_MORE)
    assert "pay() missing 1" in agent.stop()


def _npm(version, code):
    package = {"name": "@all/lib", "version": version}
    lay_out({"../lib/package.json": json.dumps(package), "../lib/index.js": code})
    flags = "--offline --no-audit --cache ../npm"
    shell(f"cd ../lib; npm pack {flags}")
    shell(f"npm install {flags} --no-save ../lib/all-lib-{version}.tgz")


@pytest.mark.parametrize("breaks", [False, True])
def test_an_upgrade_by_npm_is_compared_with_a_workspace_s_earlier_code(breaks):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed; see .ci/run")
    test = "const test = require('node:test')\ntest('old', () => { throw Error('Old') })\n"
    test += "test('a', () => { require('own').pay(require('@all/lib').pay()) })\n"
    lay_out({"package.json": '{"workspaces": ["own"]}', "own/package.json": '{"name": "own"}'})
    _npm("1.0.0", "exports.pay = () => 1")
    files = {"a.test.js": test, "own/index.js": "exports.pay = () => 1"}
    agent = started(files, _tests("node", "--test", "a.test.js"))
    _npm("1.1.0", "" if breaks else "exports.pay = () => 2")
    told = agent.stop()
    assert "pay is not a function" in told and "older" not in told if breaks else not told
    agent.edit("own/index.js", "exports.pay = () => { throw Error('Mine') }")
    _npm("1.2.0", "exports.pay = () => 2")
    assert "Mine" in agent.stop()


def test_packages_that_cannot_be_linked_leave_what_may_be_older(monkeypatch):
    monkeypatch.setattr(package_copies, "_MOST_SECONDS", 0)
    _environment()
    agent = started(_FILES, _TESTS)
    _pip("2.0", _NEEDS_MORE)
    assert "may be older" in (told := agent.stop()) and "has replaced lib" in told


def test_only_the_last_packages_of_a_project_in_use_are_kept():
    _environment()
    agent = started(_FILES, "[checks.ruff]")
    (unused := Path("../cache/packages/unused")).mkdir()
    os.utime(unused, (0, 0))
    _pip("2.0", _NEEDS_MORE)
    agent.stop()
    (copy,) = Path("../cache").rglob("lib/__init__.py")
    assert copy.samefile(*Path(".venv").rglob("lib/__init__.py")) and not unused.exists()


def test_only_what_a_removed_ignored_module_causes_is_new():
    lay_out({"made.py": "version = 1\n"})
    files = {".gitignore": "made.py\n.*_cache\n", "a.py": "import made\n\nold: str = 1\n"}
    agent = started(files, "[checks.mypy]")
    shell("git clean -fX made.py")
    (told,) = (line for line in findings(agent.stop()) if line.startswith("a.py"))
    assert told.startswith("a.py:1") and "older" not in told


def test_a_package_that_the_project_no_longer_finds_is_removed_though_another_still_uses_it():
    if not shutil.which("node"):
        pytest.skip("node is not installed; see .ci/run")
    store = "node_modules/.pnpm/lib@1.0.0/node_modules/lib"
    lay_out({f"{store}/package.json": '{"version": "1.0.0"}', f"{store}/index.js": ""})
    lay_out({"node_modules/.pnpm/lock.yaml": "  lib@1.0.0:\n"})
    Path("node_modules/lib").symlink_to(store.partition("/")[2])
    agent = started({"a.js": "require('lib')"}, _tests("node", "a.js"))
    Path("node_modules/lib").unlink()
    assert "Cannot find module 'lib'" in (told := agent.stop()) and "before" not in told


@pytest.mark.parametrize(
    ("now", "is_told"),
    [
        ("FAIL: one\n  at a.test.js:1\nNewer words\n1 failed, 2 passed", False),
        ("FAIL: two\n  at a.test.js:2\n1 failed, 2 passed", True),
        ("FAIL: one\nFAIL: two\n2 failed, 2 passed", True),
        ("FAIL: one\nCrashed\n1 failed, 1 passed", True),
    ],
)
def test_a_newer_runner_may_word_the_same_failures_otherwise(now, is_told):
    code = "def main():\n    return {!r}\n"
    _environment()
    before = code.format("FAIL: one\n  at a.test.js:1\n1 failed, 2 passed")
    _pip("1.0", before, name="runner", program="runner")
    agent = started(_FILES, _tests("runner"))
    _pip("2.0", code.format(now), name="runner", program="runner")
    assert bool(agent.stop()) == is_told


@pytest.mark.parametrize("was_missing", [False, True])
def test_what_an_added_package_breaks_is_new_unless_the_project_lacked_it(was_missing):
    _environment()
    load = "import extra" if was_missing else "__import__('pytest').importorskip('extra')"
    test = f"def test_a():\n    {load}\n    assert 0\n\ndef test_old(): assert 0\n"
    agent = started(_FILES | {"test_a.py": test}, _TESTS)
    _pip("1.0", "", name="extra")
    told = agent.stop()
    assert not told if was_missing else "test_a" in told and "test_old" not in told


def test_a_checker_that_ran_only_once_the_agent_installed_it_has_old_findings():
    _environment()
    checks = '[checks.fussy]\ncommand = [".venv/bin/python", "-c", "import fussy"]\noutput = "text"'
    agent = started(_FILES | {"a.py": "a = 1\n"}, f'{checks}\nscope = "project"')
    _pip("1.0", "print('a.py:1: error: Old')\nraise SystemExit(1)", name="fussy")
    agent.edit("a.py", "a = 1\nb = 2\n")
    assert agent.stop() == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [("requirements.txt", "lib>=1.5\n"), ("uv.lock", '"/lib-2.0-py3-none-any.whl"')],
)
def test_an_install_of_what_a_person_has_asked_for_is_no_upgrade(name, text):
    _environment()
    (agent := started(_FILES, _TESTS)).stop()
    lay_out({name: text})
    agent.prompted().edit("b.py", "b = 1\n")
    _pip("2.0", _NEEDS_MORE)
    assert agent.stop() == ""


@pytest.mark.parametrize("own", ["", "other==2\n"])
def test_the_lock_file_that_such_an_install_renews_is_no_upgrade_but_a_further_one_is(own):
    _environment()
    files = {"requirements.txt": "lib==2.0\nother==1\n", "uv.lock": '"/lib-1.0.tar.gz"'}
    agent = started(_FILES | files, _TESTS)
    _pip("2.0", _NEEDS_MORE)
    lay_out(
        {"uv.lock": '"/lib-2.0.tar.gz"'} | ({"requirements.txt": f"lib==2.0\n{own}"} if own else {})
    )
    told = agent.stop()
    assert "may be older" in told if own else not told


@pytest.mark.parametrize(
    ("demand", "then", "now", "is_asked_for"),
    [
        ("A_b[c]>=1.10,<2;python_version>'3'", "1.9", "1.10", True),
        ("a-b>=1", "1.9", "2.0", False),
        ("a-b==1.2", "1.2.1", "1.2.0", True),
        ("a-b==1.*", "2.0", "1.7", True),
        ("a-b~=1.4.2", "1.5", "1.4.9", True),
        ("a-b!=1.2", "1.2", "1.3", True),
        ("a-b", None, "1.0", True),
        ("a-b", "1.0", None, False),
        ("other", "1.0", None, False),
        ("^0.3.1", "0.4.0", "0.3.2", True),
        ("^8.1.0", "8.2.0", "9.0.0", False),
        ("^8.1.0 || ^9", "7.0.0", "9.1.0", True),
        ("~1.2.3", "1.3.0", "1.2.4", True),
        ("1.x", "2.0.0", "1.5.0", True),
        ("npm:other@2", "1.0.0", "2.0.0", False),
    ],
)
def test_an_install_is_asked_for_if_it_meets_a_demand(runtime, demand, then, now, is_asked_for):
    if is_python := demand.startswith(("a", "A", "other")):
        commit({"pyproject.toml": f"project.dependencies = {json.dumps([demand])}"})
    else:
        commit({"package.json": json.dumps({"dependencies": {"a-b": demand}})})
    with Base(runtime.project, "HEAD") as base:
        declared = Declared(base, ".py" if is_python else ".ts")
    packages = ({f"a-b {version}"} if version else set() for version in (then, now))
    assert bool(declared.met(*packages)) == is_asked_for


@pytest.mark.parametrize("lock", ['"/lib-1.0.tar.gz" "/other-1.0.tar.gz"', '"/other-1.0.tar.gz"'])
def test_the_removal_of_a_package_that_no_list_names_is_the_agent_s(lock):
    _environment()
    agent = started(_FILES | {"requirements.txt": "other\n", "uv.lock": lock}, _TESTS)
    shell(".venv/bin/python -m pip uninstall -qy lib")
    assert "No module named 'lib'" in (told := agent.stop()) and "older" not in told


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_removal_of_a_package_that_a_person_has_dropped_is_old(is_committed):
    _environment()
    (agent := started(_FILES | {"requirements.txt": "lib==1.0\npytest\n"}, _TESTS)).stop()
    (commit if is_committed else lay_out)({"requirements.txt": "pytest\n"})
    agent.prompted().edit("b.py", "b = 1\n")
    shell(".venv/bin/python -m pip uninstall -qy lib")
    assert agent.stop() == ""


@pytest.mark.parametrize("asks", [{"requirements-dev.txt": "extra\n"}, {"uv.lock": "/extra-1.0."}])
@pytest.mark.parametrize("breaks", [False, True])
def test_a_missing_library_that_comes_with_an_upgrade_does_not_excuse_that(asks, breaks):
    _environment()
    agent = started(_FILES | asks | {"requirements.txt": "lib\n"}, _TESTS)
    _pip("1.0", "", name="extra")
    _pip("2.0", _NEEDS_MORE if breaks else _PAYS)
    lay_out({} if breaks else {"requirements.txt": "lib>=2\n"})
    told = agent.stop()
    assert "pay() missing 1" in told and "older" not in told if breaks else not told


@pytest.mark.parametrize("listed", ["lib\n", ""])
def test_an_install_that_catches_up_excuses_only_the_packages_that_no_list_names(listed):
    _environment()
    _pip("1.0", "", name="other")
    agent = started(_FILES | {"requirements.txt": f"other>=2\n{listed}"}, _TESTS)
    _pip("2.0", "", name="other")
    _pip("2.0", _NEEDS_MORE)
    told = agent.stop()
    assert "pay() missing 1" in told and "may be older" in told if listed else not told


def test_a_demand_is_not_met_at_the_cost_of_another_for_that_package(runtime):
    commit({"requirements.txt": "a<2\n", "requirements-next.txt": "a>=2\n"})
    with Base(runtime.project, "HEAD") as base:
        assert not Declared(base, ".py").met({"a 1.0"}, {"a 2.0"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements-min.txt", "lib==0.5\nother==0.5\n"),
        ("uv.lock", '"/lib-0.5.tar.gz" "/other-0.5.tar.gz"'),
        ("uv.lock", '"/lib-0.5.tar.gz" "/lib-1.0.tar.gz"'),
    ],
)
def test_a_version_that_only_another_environment_asks_for_is_the_agent_s(name, text):
    _environment()
    _pip("1.0", "", name="other")
    agent = started(_FILES | {name: text}, _TESTS)
    _pip("0.5", _NEEDS_MORE)
    assert "pay() missing 1" in (told := agent.stop()) and "older" not in told


@pytest.mark.parametrize("where", ["package", "ignored"])
def test_an_old_error_in_a_file_that_git_ignores_stays_old(where):
    _environment()
    if where == "package":
        _pip("1.1", "def pay(:\n")
    else:
        lay_out({"made.py": "old: str = 1\n"})
    files = {".gitignore": f"{_FILES['.gitignore']}made.py\n", "a.py": "import lib\n"}
    files["a.py"] += "import made\n" if where == "ignored" else ""
    agent = started(files, '[checks.mypy]\ncommand = [".venv/bin/python", "-m", "mypy", "a.py"]')
    agent.edit("a.py", f"{files['a.py']}a = 1\n")
    assert agent.stop() == ""


def test_earlier_packages_with_which_a_checker_crashes_make_no_finding_old():
    _environment()
    checks = '[checks.fussy]\ncommand = [".venv/bin/python", "-c", "import fussy"]\noutput = "text"'
    _pip("1.0", "raise SystemExit(3)", name="fussy")
    agent = started(_FILES | {"a.py": "a = 1\n"}, f'{checks}\nscope = "project"')
    _pip("2.0", "print('a.py:1: error: Some')\nraise SystemExit(1)", name="fussy")
    assert "all count as new" in agent.stop()


def test_a_newer_submodule_has_no_copy_though_the_packages_have():
    _environment()
    checks = '[checks.mypy]\ncommand = [".venv/bin/python", "-m", "mypy", "a.py"]'
    agent = started(_FILES | {"a.py": "from sub import one\n"}, checks)
    shell("git init -q sub; cd sub; echo one = 1 > __init__.py; git add .; git commit -qm One")
    shell("git add sub; git commit -qm Sub")
    agent.stop()
    agent.prompted()
    shell("echo two = 2 > sub/__init__.py; git -C sub commit -qam Two")
    _pip("1.1", _PAYS)
    assert 'no attribute "one"' in agent.stop()


@pytest.mark.parametrize("tracked", [".venv/pyvenv.cfg", "node_modules/lib/NOTES"])
def test_an_environment_serves_the_earlier_files_though_git_tracks_a_file_in_it(tracked):
    _environment()
    lay_out({"node_modules/lib/NOTES": "", "node_modules/lib/run": ""})
    lay_out(dict.fromkeys(("node_modules/big", ".venv/lib/big"), "0" * 2**25))  # Too large to copy.
    script = " ".join(["ls node_modules/lib/run node_modules/big && .venv/bin/python", *_PYTEST])
    started(_FILES, _tests("sh", "-c", script))
    shell(f"git add -f {tracked}; git commit -qm Slip")
    agent = Agent("two").prompted()
    agent.edit("b.py", "b = 1\n")
    assert agent.stop() == ""


def test_a_type_error_that_shows_once_its_import_is_installed_is_old():
    _environment()
    files = _FILES | {"a.py": "import extra\n\nold: str = extra.pay()\n"}
    command = [".venv/bin/python", "-m", "mypy", "--ignore-missing-imports", "a.py"]
    agent = started(files, f"[checks.mypy]\ncommand = {json.dumps(command)}")
    _pip("1.0", _PAYS, name="extra")
    assert agent.stop() == ""


def test_an_environment_beside_code_outside_the_repository_is_left_whole(monkeypatch):
    real = _environment("../shared/env")
    monkeypatch.setenv("VIRTUAL_ENV", str(real))
    lay_out({"../shared/code/more.py": ""})
    files = _FILES | {"pytest.ini": "[pytest]\npythonpath = ../shared/code\n"}
    agent = started(files, _tests(f"{real}/bin/python", *_PYTEST))
    _pip("2.0", _NEEDS_MORE, real)
    assert "pay() missing 1" in agent.stop()
    assert [*real.glob("lib/*/site-packages/lib-2.0.dist-info")]


def test_the_earlier_packages_do_not_stand_in_for_outside_code_that_has_no_copy(monkeypatch):
    monkeypatch.setattr(outside_code, "_MOST_FILES", 0)
    _environment()
    lay_out({"../shared/more.py": "ONE = 1\n"})
    files = {"mypy.ini": "[mypy]\nmypy_path = ../shared\n", "a.py": "import more\n"}
    agent = started(_FILES | files, '[checks.mypy]\ncommand = [".venv/bin/python", "-m", "mypy"]')
    Path("../shared/more.py").unlink()
    _pip("2.0", _PAYS)
    assert "a.py:1: import-not-found" in agent.stop()
