"""What an upgrade of a package breaks is never taken for an old failure."""

import json
import shutil
from pathlib import Path

import pytest

from segue.checks import outside_code
from segue.checks.base import Base
from segue.checks.dependencies import replaced
from tests.checkers.support import check, commit, lay_out, read
from tests.hook.agent import OLD, TESTS, findings, shell, started

pytestmark = pytest.mark.usefixtures("project")

_PINNED = {"requirements.txt": "lib==1.0\nruff==0.1\n"}


def test_a_test_that_an_upgrade_breaks_sends_the_agent_back_and_fails_in_ci(runtime, monkeypatch):
    lay_out({"../site/lib.py": "def pay(): ...\n"})
    monkeypatch.setenv("PYTHONPATH", str(runtime.project.root.parent / "site"))
    agent = started(_PINNED | {"test_a.py": "from lib import pay\ndef test_a(): pay()\n"}, TESTS)
    lay_out({"../site/lib.py": "", "requirements.txt": "lib==2.0\nruff==0.1\n"})
    assert "cannot import name 'pay'" in (told := agent.stop()) and "older" not in told
    lay_out({"../site/lib.py": "def pay(amount): ...\n"})
    assert "may be older" in (told := agent.stop()) and "has replaced lib" in told
    assert agent.stop() == "" and "do not pass" in agent.to_person
    assert check(runtime, changed="HEAD").exit_code == 10


@pytest.mark.parametrize(("is_its_own", "version"), [(False, "2.0"), (False, "1.0"), (True, "2.0")])
def test_an_install_that_changes_no_file_is_checked_if_it_writes_in_place(
    monkeypatch, is_its_own, version
):
    site = ".venv/lib/python3/site-packages"
    note = "direct_url.json" if is_its_own else "METADATA"
    files = {f"{site}/lib.py": "def pay(): ...\n", f"{site}/lib-1.0.dist-info/{note}": ""}
    files |= {".venv/pyvenv.cfg": "", ".gitignore": ".venv\n__pycache__\n"}
    monkeypatch.setenv("PYTHONPATH", str(Path(site).absolute()))
    agent = started(files | {"test_a.py": "from lib import pay\ndef test_a(): pay()\n"}, TESTS)
    Path(site, "lib-1.0.dist-info").rename(Path(site, f"lib-{version}.dist-info"))
    lay_out({f"{site}/lib.py": ""})
    told = agent.stop()
    assert ("cannot import name 'pay'" in told) == (version == "2.0" and not is_its_own)
    assert "failed before" not in told


def test_an_install_since_the_last_prompt_is_no_part_of_a_change_against_a_commit(runtime):
    site = ".venv/lib/python3/site-packages"
    files = {f"{site}/lib-1.0.dist-info/METADATA": "", ".venv/pyvenv.cfg": ""}
    files |= {".gitignore": ".venv\n__pycache__\n", "test_a.py": "def test_a(): assert 0\n"}
    started(files, TESTS)
    Path(site, "lib-1.0.dist-info").rename(Path(site, "lib-2.0.dist-info"))
    lay_out({"a.py": "a = 1\n"})
    assert not check(runtime, changed="HEAD").output.findings


@pytest.mark.parametrize(
    ("checker", "pins", "told"),
    [
        ("mypy", "lib==2.0\nruff==0.1\n", 8),
        ("mypy", "lib==1.0\nmore==1.0\nruff==0.1\n", 0),
        ("mypy", "lib==1.0\nruff==0.2\n", 0),
        ("ruff", "lib==2.0\nruff==0.1\n", 0),
        ("ruff", "lib==1.0\nruff==0.2\n", 8),
    ],
)
def test_a_checker_answers_for_the_packages_that_it_uses_but_not_on_a_person_s_lines(
    checker, pins, told
):
    (agent := started(_PINNED | {"a.py": OLD}, f"[checks.{checker}]")).stop()
    lay_out({"a.py": f"{OLD}print(theirs)\n"})
    agent.prompted().edit("requirements.txt", pins)
    assert sum("may be older" in line for line in findings(agent.stop())) == told


def _package(version, **dependencies):
    return json.dumps({"version": version, "devDependencies": dependencies})


def _project(*dependencies, version=1):
    return f'[project]\nversion = "{version}.0"\ndependencies = {json.dumps(dependencies)}\n'


@pytest.mark.parametrize(
    ("name", "before", "now", "gone"),
    [
        ("package.json", _package("1.0", a="^1"), _package("1.1", a="^1", b="^1"), {}),
        ("web/package.json", _package("1", a="^1"), _package("1", a="^2"), {".ts": {"a"}}),
        ("package.json", "\ufeff" + _package("1", a="^1"), _package("1"), {".ts": {"a"}}),
        ("pyproject.toml", _project("a >= 1"), _project("a>=1", "b", version=2), {}),
        ("pyproject.toml", _project("A", "b[c]"), _project("A>=2"), {".py": {"a", "b"}}),
        ("pyproject.toml", _project("a"), _project("a") + "typo", {}),
        ("package.json", _package("1", a="^1"), "", {".ts": {"a"}}),
        ("requirements/dev.txt", "a==1  # Why.\nb\n", "b\r\na==1\r\n", {}),
        ("requirements/dev.txt", "a==1\n", "a==2\n", {".py": {"a"}}),
        ("requirements.txt", "a\n", "a\ntypes-a\nb\ntypes-b\n", {".py": {"types-a"}}),
        ("pnpm-lock.yaml", "  a-b@1.2.3:\n", "  a-b@1.2.4:\n", {".ts": {"a-b"}}),
        ("uv.lock", 'version = "1.0"\n"/a-1.2.tar.gz"', 'version = "1.1"\n"/a-1.2.tar.gz"', {}),
        ("uv.lock", '"/a-1.2.tar.gz"', '"/a-1.3.tar.gz"', {".py": {"a"}}),
    ],
)
def test_a_package_is_replaced_only_if_its_entry_is_gone(runtime, name, before, now, gone):
    commit({name: before})
    lay_out({name: now})
    with Base(runtime.project, "HEAD") as base:
        assert replaced(base) == gone


def test_a_test_that_a_newer_submodule_breaks_sends_the_agent_back():
    agent = started({}, '[checks.tests]\ncommand = ["grep", "1", "lib/a"]\noutput = "exit"')
    shell("git clone -q . lib; echo 1 > lib/a; git -C lib add a; git -C lib commit -qm One")
    shell("git add lib; git commit -qm Lib")
    agent.prompted()
    shell("echo 2 > lib/a; git -C lib commit -qam Two")
    assert "exited with 1" in agent.stop()


def test_a_test_that_misses_a_removed_package_is_not_called_perhaps_older():
    agent = started(_PINNED | {"test_a.py": "import lib\n"}, TESTS)
    agent.edit("requirements.txt", "ruff==0.1\n")
    assert "No module named 'lib'" in (told := agent.stop()) and "older" not in told
    assert agent.stop()


def test_an_old_failure_is_perhaps_older_if_the_earlier_code_misses_a_removed_package():
    test = "def test_a(): assert 0\n"
    agent = started(_PINNED | {"test_a.py": f"import lib\n{test}"}, TESTS)
    lay_out({"requirements.txt": "ruff==0.1\n", "test_a.py": test})
    assert "may be older" in agent.stop() and agent.stop() == ""


def test_a_generated_module_that_the_agent_removes_is_no_old_failure():
    lay_out({"made.py": ""})
    agent = started(
        {".gitignore": "made.py\n", "test_a.py": "import made\ndef test_a(): ...\n"}, TESTS
    )
    shell("git clean -fX made.py")
    assert "No module named 'made'" in (told := agent.stop()) and "as before" not in told


@pytest.mark.parametrize("breaks", [False, True])
def test_a_person_s_failing_test_is_not_put_down_to_an_upgrade(runtime, monkeypatch, breaks):
    lay_out({"../site/lib.py": "def pay(): ...\n"})
    monkeypatch.setenv("PYTHONPATH", str(runtime.project.root.parent / "site"))
    test = "import lib\n\ndef test_a(): lib.pay()\n"
    (agent := started(_PINNED | {"test_a.py": test}, TESTS)).stop()
    lay_out({"test_a.py": f"{test}\ndef test_theirs(): assert 0\n"})
    agent.prompted().edit("requirements.txt", "lib==2.0\nruff==0.1\n")
    lay_out({"../site/lib.py": "" if breaks else "def pay(): pass\n"})
    told = agent.stop()
    assert "no attribute 'pay'" in told if breaks else not told and "lib" in agent.to_person


@pytest.mark.parametrize("version", ["1.2", "1.3"])
def test_a_new_bound_that_the_installed_package_meets_replaces_nothing(version):
    site = ".venv/lib/python3/site-packages"
    files = {f"{site}/a_lib-1.2.dist-info/METADATA": "", ".venv/pyvenv.cfg": ""}
    files |= {".gitignore": ".venv\n__pycache__\n", "test_a.py": "def test_a(): assert 0\n"}
    agent = started(files | {"pyproject.toml": _project("A_lib>=1.0")}, TESTS)
    agent.edit("pyproject.toml", _project("A_lib>=1.1"))
    Path(site, "a_lib-1.2.dist-info").rename(Path(site, f"a_lib-{version}.dist-info"))
    shutil.rmtree("../cache")
    assert ("may be older" in agent.stop()) == (version == "1.3")


@pytest.mark.parametrize(
    ("is_editable", "changed", "is_told"),
    [(True, "entry_points.txt", True), (True, "RECORD", False), (False, "RECORD", True)],
)
def test_what_a_new_install_of_the_project_itself_breaks_is_not_old(
    monkeypatch, is_editable, changed, is_told
):
    site = ".venv/lib/python3/site-packages"
    origin = json.dumps({"dir_info": {"editable": is_editable}})
    files = {
        f"{site}/own.py": "def pay(): ...\n",
        f"{site}/own-1.dist-info/direct_url.json": origin,
    }
    files |= {".venv/pyvenv.cfg": "", ".gitignore": ".venv\n__pycache__\n"}
    monkeypatch.setenv("PYTHONPATH", str(Path(site).absolute()))
    agent = started(files | {"test_a.py": "from own import pay\ndef test_a(): pay()\n"}, TESTS)
    lay_out({f"{site}/own.py": "", f"{site}/own-1.dist-info/{changed}": "Other"})
    assert ("cannot import name 'pay'" in agent.stop()) == is_told


def test_findings_that_may_be_older_do_not_crowd_out_a_failed_test():
    old = "".join(f"print(old{n})\n" for n in range(90))
    files = _PINNED | {"a.py": old, "test_a.py": "def test_a(): ...\n"}
    agent = started(files, f"{TESTS}[checks.ruff]")
    lay_out({"requirements.txt": "lib==1.0\nruff==0.2\n", "test_a.py": "def test_a(): assert 0\n"})
    assert "assert 0" in (told := agent.stop()).partition("may be older")[0] and len(told) < 4000


_CARGO_TESTS = '[checks.tests]\ncommand = ["cargo", "test"]\noutput = "exit"\n'


def _crate(folder, code, more="", version="1.0.0"):
    name = Path(folder).name.partition("-")[0] or "app"
    manifest = f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n{more}'
    return {f"{folder}/Cargo.toml": manifest, f"{folder}/src/lib.rs": code}


@pytest.mark.parametrize("edits_too", [False, True])
@pytest.mark.parametrize("ten", [10, 11])
def test_an_update_of_an_ignored_lock_file_is_compared_with_the_one_at_the_prompt(
    needs, monkeypatch, tmp_path, ten, edits_too
):
    def publish(version, value):
        folder = f"{tmp_path}/vendor/lib-{version}"
        lay_out(_crate(folder, f"pub const TEN: u8 = {value};\n", version=version))
        lay_out({f"{folder}/.cargo-checksum.json": '{"files": {}}'})

    needs("cargo")
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    source = f'source.crates-io.replace-with = "v"\nsource.v.directory = "{tmp_path}/vendor"\n'
    publish("1.0.0", 10)
    code = "#[test]\nfn ten() { assert_eq!(lib::TEN, 10) }\n#[test]\nfn old() { panic!() }\n"
    lay_out(_crate(".", code, '[dependencies]\nlib = "1"\n') | {".cargo/config.toml": source})
    shell("cargo generate-lockfile")
    agent = started({".gitignore": "target\nCargo.lock\n"}, _CARGO_TESTS)
    publish("1.2.0", ten)
    shell("cargo update" + " && echo >>src/lib.rs" * edits_too)
    told = agent.stop()
    assert "left: 11" in told and "older" not in told if ten == 11 else not told


_CLIPPY = '[checks.clippy]\ncommand = ["cargo", "clippy", "--", "-Dwarnings"]\n'
_OLD_RETURN = "pub fn two() -> u8 {\n    return lib::TWO;\n}\n"


def _beside_two_crates():
    inner = '[dependencies]\nbase = { path = "../../base" }\n'
    lay_out(_crate("../libs/lib", "pub use base::TWO;\n", inner))
    lay_out(_crate("../base", "pub const TWO: u8 = 2;\n"))
    lay_out(_crate(".", _OLD_RETURN, '[dependencies]\nlib = { path = "../libs/lib" }\n'))
    shell("cargo generate-lockfile")
    return started({".gitignore": "target\n"}, _CLIPPY)


def test_old_findings_are_found_with_the_code_beside_the_repository(runtime, needs):
    needs("cargo")
    agent = _beside_two_crates()
    lay_out({"src/lib.rs": f"{_OLD_RETURN}pub fn fine() {{}}\n"})
    assert agent.stop() == agent.to_person == ""
    assert check(runtime, changed="HEAD").exit_code == 0
    assert _OLD_RETURN in read("src/lib.rs")


def test_a_change_beside_the_repository_is_compared_with_a_copy_from_the_prompt(needs):
    needs("cargo")
    agent = _beside_two_crates()
    lay_out({"../base/src/lib.rs": "pub const TWO: u8 = 2;\npub const TEN: u8 = 10;\n"})
    assert agent.stop() == agent.to_person == ""
    agent.prompted()
    lay_out({"../base/src/lib.rs": "pub const TWO: u16 = 2;\n"})
    assert "E0308" in (told := agent.stop()) and "older" not in told and "before" not in told


def test_the_unchanged_code_next_to_such_a_change_is_there_too(needs):
    needs("cargo")
    lay_out(_crate("../libs/lib", "pub const TWO: u8 = 2;\n") | _crate("../libs/other", ""))
    both = 'lib = { path = "../libs/lib" }\nother = { path = "../libs/other" }\n'
    lay_out(_crate(".", _OLD_RETURN, f"[dependencies]\n{both}"))
    shell("cargo generate-lockfile")
    agent = started({".gitignore": "target\n"}, _CLIPPY)
    shell("echo 'pub const TEN: u8 = 10;' >> ../libs/lib/src/lib.rs")
    assert agent.stop() == agent.to_person == ""


def test_a_checker_that_a_change_beside_the_repository_stops_did_not_fail_before(monkeypatch):
    monkeypatch.setattr(outside_code, "_MOST_FILES", 0)
    lay_out({"../shared/ruff.toml": ""})
    reads = '[checks.own]\ncommand = ["cat", "../shared/ruff.toml"]\noutput = "text"'
    agent = started({"ruff.toml": 'extend = "../shared/ruff.toml"\n', "a.py": ""}, reads)
    shell("rm ../shared/ruff.toml; echo 'a = 1' > a.py")
    assert "shared/ruff.toml" in (told := agent.stop()) and "before" not in told


def test_with_no_such_copy_nothing_is_old_and_no_unchanged_line_is_fixed(needs, monkeypatch):
    needs("cargo")
    monkeypatch.setattr(outside_code, "_MOST_FILES", 1)
    agent = _beside_two_crates()
    lay_out({"../base/src/lib.rs": "#[deprecated]\npub const TWO: u8 = 2;\n"})
    lay_out({"../libs/lib/src/lib.rs": "#![allow(deprecated)]\npub use base::TWO;\n"})
    lay_out({"src/lib.rs": f"{_OLD_RETURN}pub fn one() -> u8 {{\n    return 1;\n}}\n"})
    assert "deprecated" in (told := agent.stop()) and "all count as new" in told
    assert read("src/lib.rs") == f"{_OLD_RETURN}pub fn one() -> u8 {{\n    1\n}}\n"


@pytest.mark.parametrize(
    ("name", "text", "is_named"),
    [
        ("go.mod", "replace lib => ../lib\n", True),
        ("go.work", "use (\n\t.\n\t../lib\n)\n", True),
        ("tsconfig.json", '{"extends": "../lib"}', True),
        ("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["../lib"]', True),
        ("tsconfig.json", '{"compilerOptions": {"outDir": "../lib"}}', False),
        ("Cargo.toml", 'path = "../"\npath = "../gone"', False),
    ],
)
def test_only_a_source_outside_the_repository_is_named(name, text, is_named):
    lay_out({name: text, "../lib/a": ""})
    top = Path.cwd()
    assert outside_code.named_by(top, [top / name], Path) == (
        {top.parent / "lib"} if is_named else set()
    )
