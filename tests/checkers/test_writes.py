"""A command may write. What it wrote is on record, or is put back."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from segue import Runtime
from tests.checkers.support import (
    check,
    commit,
    decide,
    lay_out,
    places,
    read,
    rewriter,
    script,
    settings,
    stored,
)
from tests.support import write

IMPORTS = {"a.py": "import os\nprint(nmae)\n", "b.py": "import sys\n"}


@pytest.fixture
def fixing_linter():
    command = '["ruff", "check", "--no-cache", "--output-format=sarif", "."]'
    settings(f'[checks.lint]\ncommand = {command}\noutput = "sarif"\nfiles = ["*.py"]')
    lay_out(IMPORTS | {"ruff.toml": 'fix = true\nlint.select = ["F"]\n'})


def texts():
    return {name: read(name) for name in IMPORTS}


def test_a_report_writes_nothing_though_the_linter_fixes(runtime, fixing_linter):
    contract = check(runtime, "a.py", check=True)
    assert (texts(), contract.changed, contract.data["pending"]) == (IMPORTS, [], 1)
    assert places(contract) == ["a.py:2:F821"]


def test_what_a_linter_wrote_is_in_changed_and_can_be_undone(store, fixing_linter):
    with Runtime() as runtime:
        contract = check(runtime, "a.py")
        assert texts() == {"a.py": "print(nmae)\n", "b.py": ""}
        assert contract.changed == ["a.py: 1 fix applied", "b.py: modified"]
        assert places(contract) == ["a.py:1:F821"]
        assert (runtime.undo(contract.id).result, texts()) == ("success", IMPORTS)
        assert runtime.verify().result == "success"
    assert not any(Path(".segue/originals").iterdir())


@pytest.mark.parametrize("only_report", [False, True])
def test_a_file_that_a_command_creates_is_noticed(runtime, only_report):
    script("make", "Path('new.txt').write_text('Made.')", "exit")
    write("a.txt", "One.\n")
    contract = check(runtime, "a.txt", check=only_report)
    expected = (False, []) if only_report else (True, ["new.txt: created"])
    assert (Path("new.txt").exists(), contract.changed) == expected


def test_the_bytes_that_putting_back_displaces_are_kept(runtime):
    script("slow", "Path('b.txt').write_text('Saved by an editor.')", "exit")
    lay_out({"a.txt": "One.\n", "b.txt": "Two.\n"})
    contract = check(runtime, "a.txt", check=True)
    (copy,) = re.findall(
        r"b\.txt was written .* copy it from (\S+)", "\n".join(contract.unverified)
    )
    assert (read("b.txt"), read(copy)) == ("Two.\n", "Saved by an editor.")
    runtime.prune(older_than=0)
    assert not Path(copy).exists()


def test_a_command_that_fails_has_its_writes_put_back(runtime):
    script("lint", "Path('b.txt').write_text('Half'); sys.exit(3)", "text")
    lay_out({"a.txt": "One.\n", "b.txt": "Two.\n"})
    contract = check(runtime, "a.txt")
    assert (contract.exit_code, contract.changed, read("b.txt")) == (2, [], "Two.\n")


@pytest.mark.skipif(sys.platform == "win32", reason="It uses signals.")
@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("Path('b.txt').write_text('Half'); time.sleep(60)", "timeout = 1"),
        ("Path('a.txt').write_bytes(b'\\xff'); Path('b.txt').write_text('Half')", ""),
    ],
    ids=["overruns", "writes no text"],
)
def test_the_next_checker_meets_none_of_the_writes_of_one_that_failed(runtime, source, limit):
    script("broken", source, "exit", limit)
    script("next", "pass", "exit")
    lay_out({"a.txt": "One.\n", "b.txt": "Two.\n"})
    contract = check(runtime, "a.txt")
    assert (contract.result, contract.changed) == ("failed", [])
    assert (read("a.txt"), read("b.txt")) == ("One.\n", "Two.\n")


def test_commands_that_write_anew_after_each_other_fail(runtime):
    for name in ("one", "two"):
        script(name, "path = Path('a.txt'); path.write_text(path.read_text() + 'x')", "exit")
    write("a.txt", "One.\n")
    contract = check(runtime, "a.txt")
    assert "anew on every run" in contract.reason and contract.exit_code == 2


def test_what_was_written_before_a_kill_can_be_undone(store):
    source = "Path('b.txt').write_text('Half')\nimport os\nPath('pid').write_text(str(os.getpid()))"
    script("slow", f"{source}\ntime.sleep(60)", "exit")
    lay_out({"a.txt": "One.\n", "b.txt": "Two.\n"})
    process = subprocess.Popen([sys.executable, "-m", "segue", "check", "--check", "a.txt"])
    while not (Path("pid").exists() and read("pid")):
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    process.wait()
    os.kill(int(read("pid")), signal.SIGKILL)
    with Runtime() as runtime:
        runtime.work(drain=True)
        (turn,) = [turn for turn in runtime.project.ledger.latest(5) if turn.contract.changed]
        assert turn.contract.changed == ["b.txt: modified"]
        assert (runtime.undo(turn.id).result, read("b.txt")) == ("success", "Two.\n")
        assert runtime.verify().result == "success"
    assert not any(Path(".segue/originals").iterdir())


def test_a_save_between_two_passes_is_not_overwritten(runtime):
    lay_out({"a.py": 'x = f"a"\n'})
    save = "if 'f\"' not in text: path.write_text('saved = 1\\n')"
    source = (
        f"from segue import checker\n@checker(files='a.py')\ndef editor(path, text):\n    {save}"
    )
    write("agents/editor_agent.py", source)
    settings('[checks.editor]\n[checks.ruff]\nfiles = ["a.py"]')
    contract = check(runtime, "a.py")
    assert (contract.exit_code, contract.changed, read("a.py")) == (2, [], "saved = 1\n")


def test_two_checks_at_once_do_not_undo_each_other(project):
    rewriter("upper", "(time.sleep(0.3), text.upper())[1]", 'fix = ["*"]')
    lay_out({"a.txt": "one\n", "b.txt": "two\n"})
    command = [sys.executable, "-m", "segue", "check"]
    processes = [subprocess.Popen([*command, name]) for name in ("a.txt", "b.txt")]
    assert [process.wait() for process in processes] == [0, 0]
    assert (read("a.txt"), read("b.txt")) == ("ONE\n", "TWO\n")


def test_one_file_that_does_not_parse_fails_alone(runtime):
    command = '["ruff", "format", "--no-cache", "{files}"]'
    settings(f'[audit]\nlanguages = []\n[checks.fmt]\ncommand = {command}\noutput = "rewrite"')
    settings('files = ["*.py"]')
    lay_out({"a.py": "x  = 1\n", "m.py": "def f(\n", "z.py": "y  = 1\n"})
    contract = check(runtime)
    assert (contract.exit_code, contract.data["failed"]) == (2, 1) and "m.py" in contract.reason
    assert (read("a.py"), read("z.py")) == ("x = 1\n", "y = 1\n")


def test_a_file_that_no_checker_reads_is_not_stored(runtime):
    settings(
        f'[checks.tests]\ncommand = ["{Path(sys.executable).as_posix()}", "-V"]\noutput = "exit"'
    )
    commit({"a.txt": "One.\n"})
    Path("film.mp4").write_bytes(b"\0" + os.urandom(3_000_000))
    assert check(runtime).result == "success"
    assert len(stored()) < 1_000_000


@pytest.mark.parametrize(
    ("table", "config"),
    [
        ('[checks.ruff]\ncommand = ["ruff", "--select=F", "--add-noqa"]', {}),
        ("[checks.codespell]", {".codespellrc": "[codespell]\ninteractive = 1\n"}),
    ],
)
def test_a_preset_that_is_made_to_write_is_watched_too(runtime, needs, table, config):
    needs("codespell")
    settings(table)
    lay_out(config | {"a.py": (typed := "import os  # Read teh note.\n")})
    assert (check(runtime, "a.py", check=True).exit_code > 0, read("a.py")) == (True, typed)


def test_golangci_lint_writes_none_of_the_reports_that_it_is_configured_to(runtime, needs):
    needs("golangci-lint", "go")
    settings("[checks.golangci-lint]")
    kinds = [
        "text",
        "tab",
        "html",
        "checkstyle",
        "code-climate",
        "junit-xml",
        "teamcity",
        "sarif",
        "json",
    ]
    formats = {kind: {"path": f"{kind}.out"} for kind in kinds}
    write(".golangci.json", json.dumps({"version": "2", "output": {"formats": formats}}))
    write("go.mod", "module a\n")
    write("a.go", "package a\n\nfunc a() {}\n")
    assert check(runtime, check=True).exit_code == 10
    assert not [*Path().glob("*.out")]


def test_a_command_s_write_to_a_file_that_nobody_named_is_put_back(runtime):
    source = "for n in sys.argv[1:]: Path(n).write_text(Path(n).read_text().upper())"
    script("upper", source, "exit", 'config = ["upper.cfg"]')
    lay_out({"a.txt": "one\n", "upper.cfg": ""})
    contract = check(runtime, "upper.cfg")
    assert (read("a.txt"), places(contract)) == ("one\n", ["a.txt:1:written"])
    assert (decide(runtime, contract, r1="fix").exit_code, read("a.txt")) == (0, "ONE\n")


@pytest.mark.parametrize(
    "config",
    [
        {"pyproject.toml": "[tool.codespell]\nwrite-changes = true\n"},
        {".codespellrc": "[codespell]\r\nwrite-changes =\r\n"},
    ],
)
def test_codespell_that_is_configured_to_write_has_ordinary_fixes(runtime, needs, config):
    needs("codespell")
    settings("audit.languages = []\n[checks.codespell]")
    old = {"a.txt": "We recieve it.\n", ".hidden/b.txt": "Teh one.\n"}
    commit(config | old)
    assert decide(runtime, check(runtime, *config), r1="keep").exit_code == 0
    write("c.txt", "Teh one, teh two.\nAnd wether teh three")
    contract = check(runtime)
    assert (places(contract), contract.changed) == (["c.txt:2:finding"], ["c.txt: 3 fixes applied"])
    assert read("c.txt") == "The one, the two.\nAnd wether the three"
    assert {name: read(name) for name in old} == old and "put back" not in str(contract)


@pytest.mark.parametrize(
    ("level", "left"), [(8, []), (4, ["a.txt:2:finding"]), (0, ["a.txt:2:finding"])]
)
def test_what_codespell_wrote_is_neither_lost_nor_a_finding(runtime, needs, level, left):
    needs("codespell")
    name, flags = (".codespellrc", []) if level else ("own.cfg", ["--config=own.cfg"])
    settings(f"audit.languages = []\n[checks.codespell]\ncommand = {['codespell', *flags]}")
    write(name, f"[codespell]\nwrite-changes =\nquiet-level = {level}\n")
    write("a.txt", "Teh one\nwether\n")
    assert (places(check(runtime, "a.txt")), read("a.txt")) == (left, "The one\nwether\n")


def test_a_program_s_crash_is_told_without_its_calls(runtime, needs):
    needs("codespell")
    settings("[checks.codespell]")
    lay_out({"pyproject.toml": "[tool.codespell]\nskip = \n", "a.txt": "One.\n"})
    reason = check(runtime, "a.txt").reason
    assert "TOMLDecodeError: Invalid value (at line 2" in reason and "File " not in reason
