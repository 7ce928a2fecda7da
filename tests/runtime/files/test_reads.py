"""Files that a tool really reads: its `reads`, lists of paths, and real paths."""

import json
import sys
from pathlib import Path

import pytest

from segue import Runtime
from segue.runtime.system import patterns
from segue.runtime.system.disk import names_in
from segue.runtime.turn.record import OpenTurn
from tests.support import drop_in, effects, write


@pytest.fixture
def runtime(project):
    write("src/app.py", "one")
    write("src/deep/more.py", "two")
    drop_in("""
        @tool(effect="none", reads=["src/**"])
        def tests():
            Path("src/__pycache__").mkdir(exist_ok=True)
            Path("src/__pycache__/app.pyc").write_text(str(time.time()))
            return Path("src/app.py").read_text()

        @tool(effect="external")
        def deploy(notes: Path | None = None): mark(notes and notes.read_text())

        @tool(effect="external", in_place=True)
        def ship(file: Path):
            mark(sorted(path.name for path in file.parent.glob("*.py")))
            file.write_text("shipped")
    """)
    with Runtime() as opened:
        yield opened


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda: write("src/deep/more.py", "edited"), "src/deep/more.py changed"),
        (lambda: write("src/new/file.txt", ""), "src/** changed"),
        (lambda: Path("src/app.py").unlink(), "src/app.py is gone"),
    ],
)
def test_a_contract_goes_stale_with_what_its_tool_reads(runtime, edit, reason):
    passed = runtime.call("tests")
    write("README.md", "not read")
    assert (passed.unverified, runtime.show(passed.id).data["stale"]) == ([], [])
    runtime.approve(runtime.call("deploy", after=passed.id).id)
    edit()
    assert reason in runtime.call("deploy", after=passed.id).reason
    runtime.work(drain=True)
    assert effects() == []


def test_a_replay_sees_them_as_they_were(runtime):
    passed = runtime.call("tests")
    write("src/app.py", "edited")
    assert runtime.replay(passed.id).summary == "one"
    assert Path("src/app.py").read_text() == "edited"


def test_an_approval_covers_the_reads_of_settings(project, runtime):
    write("segue.toml", 'tools.deploy.reads = ["src", "absent.toml", "*.none"]')
    args = {"notes": str(write("notes.md", "notes"))}
    runtime.approve(runtime.call("deploy", args).id)
    write("absent.toml", "")
    runtime.approve(runtime.call("deploy", args).id)
    assert effects() == []
    done = runtime.call("deploy", args)
    assert (done.changed, done.unverified) == ([], ["*.none, which deploy reads, matches no file"])
    assert (effects(), Path("src/app.py").read_text()) == (["notes"], "one")


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("**/*.py", [".hid.py", "[id]/b.py", "a.py", "sub/c.py"]),
        ("*.py", [".hid.py", "a.py"]),
        ("s?b/*", ["sub/c.py", "sub/c.pyi"]),
        ("[id]/*.py", ["b.py"]),
        ("[i?]/*", ["[id]/b.py"]),
        ("[as]*", []),
        ("*", [".hid.py", "a.py"]),
        ("node_modules/**", ["d.py"]),
        ("missing/**", []),
    ],
)
def test_patterns(tmp_path, pattern, names):
    folder = tmp_path / "what?"
    for name in [
        "a.py",
        ".hid.py",
        "[id]/b.py",
        "sub/c.py",
        "sub/c.pyi",
        "node_modules/d.py",
        "v/pyvenv.cfg",
        "v/e.py",
    ]:
        write(folder / name, "")
    (folder / "loop").symlink_to(folder)
    assert names_in(patterns.listing(folder / pattern) or b"") == names


def test_a_tool_can_ask_for_real_paths(runtime):
    write("src/neighbour.py", "")
    runtime.approve(runtime.call("ship", {"file": "src/app.py"}).id)
    assert runtime.call("ship", {"file": "src/app.py"}).changed == ["src/app.py: modified"]
    assert effects() == ["['app.py', 'neighbour.py']"]


def test_real_files_are_checked_just_before_the_call(runtime, monkeypatch):
    runtime.approve(runtime.call("ship", {"file": "src/app.py"}).id)
    commit = OpenTurn.commit_intent
    monkeypatch.setattr(
        OpenTurn, "commit_intent", lambda turn: (commit(turn), write("src/app.py", "late"))
    )
    assert (
        "src/app.py is not what was approved" in runtime.call("ship", {"file": "src/app.py"}).reason
    )
    assert effects() == []


def test_a_command_takes_a_list_of_paths(runtime):
    command = [sys.executable, "-c", "import sys; print(sys.argv[1:])", "{files}", "-i={files}"]
    write(
        "segue.toml",
        f'[tools.lint]\ncommand = {json.dumps(command)}\neffect = "none"\n'
        'parameters.files = "paths"',
    )
    linted = runtime.call("lint", {"files": ["a b.py", "-x"]})
    assert linted.summary.strip() == "['a b.py', './-x', '-i=a b.py', '-i=-x']"
    write("a b.py", "")
    assert runtime.show(linted.id).data["stale"] == ["a b.py appeared"]
