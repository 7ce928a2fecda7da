"""A preset takes the files that its real program takes, and no others."""

import json
import subprocess
from pathlib import Path

import pytest

from segue.init.known import KNOWN
from tests.checkers.support import check, commit, lay_out, open_entries, places, read, settings
from tests.support import ROOT, output

CRATE = '[package]\nname = "a"\nedition = "2021"\n'
pytestmark = pytest.mark.usefixtures("without_audit")


@pytest.fixture
def without_audit(project):
    Path("segue.toml").write_text("audit.languages = []\n")


def untaken(contract):
    found = output(contract)["findings"]
    return {finding["path"] for finding in found if finding["rule"] == "unknown-kind"}


@pytest.mark.parametrize(
    ("preset", "bare"),
    [
        ("prettier", ["prettier", "--list-different", "kinds"]),
        ("oxfmt", ["oxfmt", "--list-different", "kinds"]),
        ("biome", ["biome", "check", "--reporter=github", "--max-diagnostics=none", "kinds"]),
    ],
)
def test_every_kind_that_a_formatter_knows_is_taken(runtime, needs, preset, bare):
    needs("prettier", preset)
    settings(f"[checks.{preset}]")
    names = ["a.grit", "a.jsonld", "a.svg"]
    for language in json.loads(subprocess.check_output(["prettier", "--support-info"]))[
        "languages"
    ]:
        names += [f"a{end}" for end in language.get("extensions", ())]
        names += language.get("filenames", ())
    files = {f"kinds/{number}/{name}": "" for number, name in enumerate(names)}
    commit(files | {"biome.json": "{}\n"})
    left = untaken(check(runtime, "kinds", check=True))
    lay_out(dict.fromkeys(files, "a ((  \n\n\n"))
    done = subprocess.run(bare, capture_output=True, text=True)
    refused = {name for name in files if name in done.stdout + done.stderr}
    assert len(refused) > 40 and refused.isdisjoint(left)


@pytest.mark.parametrize(
    ("preset", "name", "config"),
    [
        ("ruff", "bin/run", {"ruff.toml": 'extend-include = [\n  "*.pyw", # a\n  "bin/run",\n]'}),
        ("ruff", "a.pyw", {"pyproject.toml": '[tool.ruff]\nfix = true\ninclude = ["*.pyw"]'}),
        ("flake8", "a.pyx", {".flake8": "[flake8]\nfilename =\n  *.py,\n  *.pyx\n"}),
    ],
)
def test_a_file_that_the_configuration_adds_is_taken(runtime, preset, name, config):
    settings(f"[checks.{preset}]")
    commit(config | {name: "print(nmae)\n", "a": "print(nmae)\n"})
    assert places(check(runtime)) == [f"{name}:1:F821"]


def test_isort_sorts_cython(runtime):
    settings("[checks.isort]")
    lay_out({"a.pyx": "import sys\nimport os\n"})
    check(runtime)
    assert read("a.pyx") == "import os\nimport sys\n"


@pytest.mark.parametrize(
    ("table", "program", "files"),
    [
        (
            "[checks.clippy]",
            "cargo",
            {"Cargo.toml": CRATE, "src/lib.rs": "", "b/Cargo.toml": "[workspace]", "b/b.rs": "("},
        ),
        (
            '[checks.go-vet]\nfolder = "."',
            "go",
            {"go.mod": "module a", "a.go": "package a", "b/go.mod": "module b", "b/b.go": "("},
        ),
    ],
)
def test_a_module_that_the_program_never_enters_is_not_called_checked(
    runtime, needs, table, program, files
):
    needs(program)
    settings(table)
    commit(files)
    assert not open_entries(checked := check(runtime))
    assert untaken(checked) >= {name for name in files if name.startswith("b/")}


def test_gofmt_leaves_a_folder_that_go_never_builds(runtime, needs):
    needs("go", "gofmt")
    settings("[checks.gofmt]")
    untidy, ignored = "package  a\n", "//go:build ignore\n\npackage  a\n"
    commit({"go.mod": "module a\n"})
    lay_out({"a.go": untidy, "b.go": ignored, "c/c.go": ignored, "d/d.go": untidy})
    assert check(runtime).exit_code == 0
    assert [name for name in ("a.go", "b.go", "c/c.go", "d/d.go") if "  " in read(name)] == [
        "c/c.go"
    ]


@pytest.mark.parametrize("go", ["go", str(ROOT / "build/tools/bin/go")])
@pytest.mark.parametrize(
    "code",
    [
        'import "testing"\nfunc Testfoo(t *testing.T) {}',
        'import "fmt"\nfunc A() { fmt.Printf("%d", "") }',
        "//go:debug panicnil=1\nvar A = 1",
        "func A() { return; A() }",
    ],
)
def test_the_vet_that_init_guesses_agrees_with_go_test(runtime, needs, go, code):
    needs(go)
    command = [go, *KNOWN.tools["go-vet"].stands_for.command.split()[1:]]
    settings(f"[checks.go-vet]\ncommand = {json.dumps(command)}")
    lay_out({"go.mod": "module a\n", "a_test.go": f"package a\n{code}\n"})
    fails = subprocess.run([go, "test"], capture_output=True).returncode
    assert check(runtime).exit_code == (10 if fails else 0)


def test_a_module_in_a_hidden_folder_is_vetted_if_the_settings_say_so(runtime, needs):
    needs("go")
    settings('[checks.go-vet]\nfolder = "_demo"')
    lay_out({"_demo/go.mod": "module a\n", "_demo/a.go": "package a\nvar A = b\n"})
    assert [entry["path"] for entry in open_entries(check(runtime))] == ["_demo/a.go"]


def test_gofmt_with_flags_leaves_what_its_own_walk_does(runtime, needs):
    needs("gofmt")
    settings('[checks.gofmt]\ncommand = ["gofmt", "-l", "-s"]')
    names = [".a.go", "_b.go", ".c/c.go", "testdata/d.go"]
    lay_out(dict.fromkeys(names, "package  a\n") | {".e.go": "func ("})
    assert check(runtime).exit_code == 0
    assert [name for name in names if "  " in read(name)] == [".a.go"]


@pytest.mark.parametrize("text", ["", "x:=1\n"])
def test_gofmt_s_own_error_is_told_for_a_file_with_no_package(runtime, needs, text):
    needs("gofmt")
    settings('[checks.gofmt]\ncommand = ["gofmt", "-l"]')
    lay_out({"a.go": text})
    assert "expected 'package'" in check(runtime, check=True).reason


def test_the_command_that_init_guesses_for_cargo_runs_no_lint_of_clippy(runtime, needs):
    needs("cargo")
    command = KNOWN.tools["clippy"].stands_for.command.split()
    settings(f"[checks.clippy]\ncommand = {json.dumps(command)}")
    code = "#![deny(clippy::all)]\npub fn a() -> u8 { return 1; }\n"
    commit({"Cargo.toml": CRATE, "src/lib.rs": code})
    assert (check(runtime).exit_code, read("src/lib.rs")) == (0, code)
    lay_out({"src/lib.rs": "pub fn a() -> u8 { b }\n"})
    assert places(check(runtime)) == ["src/lib.rs:1:E0425"]
