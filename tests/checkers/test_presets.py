"""Each preset's real program, on its sample, with Segue and without."""

import subprocess
import sys
from pathlib import Path

import pytest

from segue.checkers import presets
from tests.checkers.support import check, commit, decide, lay_out, open_entries, places, settings
from tests.support import write


def bare(command):
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True)


def contents(files):
    return {name: Path(name).read_bytes() for name in files}


@pytest.mark.parametrize("name", presets.names())
def test_a_preset_finds_and_fixes_what_the_bare_program_does(runtime, needs, name):
    preset = presets.load(name)
    sample = preset.sample
    needs(preset.command[0])
    settings(f"audit.languages = []\n[checks.{name}]")
    write(".gitignore", "node_modules\n.*_cache\ntarget\n.segue\n")
    lay_out(sample.files)
    typed = contents(sample.files)
    assert bare(sample.check).returncode

    assert check(runtime, check=True).exit_code == 10
    assert contents(sample.files) == typed
    contract = check(runtime)
    assert (places(contract), contract.exit_code) == (sample.entries, 10 if sample.entries else 0)
    fixed, after = contents(sample.files), bare(sample.check)
    assert bool(after.returncode) == bool(sample.entries)
    for path, line, _ in (entry.split(":", 2) for entry in sample.entries):
        assert path in after.stdout + after.stderr and line in after.stdout + after.stderr
    changed = {fact.partition(":")[0] for fact in contract.changed}
    assert changed == {path for path in typed if fixed[path] != typed[path]}

    assert runtime.undo(contract.id).result == "success"
    assert contents(sample.files) == typed
    bare(sample.fix)
    assert contents(sample.files) == fixed


CRATE = {
    "Cargo.toml": '[package]\nname = "m"\nedition = "2021"\n',
    "src/lib.rs": "pub fn f(v: &Vec<i32>) -> usize {\n    v.len()\n}\n",
    "src/main.rs": "fn main() {\n    nowhere();\n}\n",
}


@pytest.mark.parametrize("folder", [".", "member"])
def test_clippy_heeds_a_new_configuration_and_only_warns_about_it(runtime, needs, folder):
    needs("cargo")
    settings('[checks.clippy]\ncommand = ["cargo", "clippy", "--", "-D", "warnings"]')
    manifest = '[package]\nname = "m"\nedition = "2021"\nrust-version = "1.70"\n'
    commit(
        {
            "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["member"]\n',
            "member/Cargo.toml": manifest,
            "member/src/lib.rs": "pub fn f(_a: u8, _b: u8) {}\n",
        }
    )
    assert check(runtime).exit_code == 0
    lay_out({f"{folder}/clippy.toml": "too-many-arguments-threshold = 1\n"})
    assert places(check(runtime)) == ["member/src/lib.rs:1:clippy::too_many_arguments"]
    lay_out({f"{folder}/clippy.toml": 'msrv = "1.60"\nblacklisted-names = ["zzz"]\n'})
    assert check(runtime).exit_code == 0


def test_a_broken_lock_file_fails_clippy(runtime, needs):
    needs("cargo")
    settings("[checks.clippy]")
    commit({"Cargo.toml": CRATE["Cargo.toml"], "src/lib.rs": "", "Cargo.lock": "<<<<<<< HEAD\n"})
    assert "Cargo.lock" in check(runtime, "Cargo.lock").reason


@pytest.mark.parametrize("table", ["", 'folder = "app"'])
@pytest.mark.parametrize("asked", [{"changed": "HEAD"}, {"paths": ["lib/a.go"]}])
def test_a_change_is_judged_in_a_module_that_imports_it(runtime, needs, monkeypatch, table, asked):
    needs("go")
    monkeypatch.setenv("GOPROXY", "off")
    settings(f"[checks.go-vet]\n{table}")
    module = "module app\ngo 1.18\nrequire lib v0.0.0\nreplace lib => ../lib\n"
    commit(
        {
            "lib/go.mod": "module lib\ngo 1.18\n",
            "lib/a.go": "package lib\n\nconst A = 1\n",
            "app/go.mod": module,
            "app/b.go": 'package app\n\nimport "lib"\n\nconst B = lib.A\n',
        }
    )
    lay_out({"lib/a.go": "package lib\n\nconst C = 1\n"})
    assert [entry["path"] for entry in open_entries(check(runtime, **asked))] == ["app/b.go"]


def test_a_denied_lint_hides_no_error_in_what_depends_on_it(runtime, needs):
    needs("cargo")
    settings('[checks.clippy]\ncommand = ["cargo", "clippy", "--", "-D", "warnings"]')
    lay_out(CRATE)
    found = ["src/lib.rs:1:clippy::ptr_arg", "src/main.rs:2:E0425"]
    assert places(contract := check(runtime, "src/lib.rs")) == found
    assert "cannot be kept" in decide(runtime, contract, r2="keep").reason
    assert decide(runtime, contract, r1="keep").changed


def test_a_new_module_is_formatted_with_the_file_that_declares_it(runtime, needs):
    needs("cargo")
    settings("[checks.rustfmt]")
    lay_out(CRATE | {"src/lib.rs": "pub mod new;\n", "src/new.rs": "pub const  A:i32=1;\n"})
    assert places(check(runtime, "src/lib.rs")) == ["src/new.rs:1:format"]


def test_a_script_is_judged_with_those_that_it_sources_and_that_source_it(runtime, needs):
    needs("shellcheck")
    settings("[checks.shellcheck]")
    lay_out({"lib.sh": "#!/bin/sh\nexport one=1\n", "a.sh": '#!/bin/sh\n. ./lib.sh\necho "$one"\n'})
    assert check(runtime, "a.sh").exit_code == 0
    write("lib.sh", "#!/bin/sh\nexport two=2\n")
    assert places(check(runtime, "lib.sh")) == ["a.sh:3:SC2154"]


def test_a_finding_cached_in_another_copy_is_placed_in_this_one(
    runtime, needs, tmp_path, monkeypatch
):
    needs("golangci-lint")
    monkeypatch.setenv("GOLANGCI_LINT_CACHE", str(tmp_path / "cache"))
    sample = presets.load("golangci-lint").sample
    lay_out({str(tmp_path / "other" / name): text for name, text in sample.files.items()})
    assert bare(f"cd {tmp_path}/other && {sample.check}").returncode
    settings("[checks.golangci-lint]")
    lay_out(sample.files)
    assert places(check(runtime)) == sample.entries


@pytest.mark.parametrize(
    ("name", "files", "found"),
    [
        (
            "tsc",
            {
                "d.json": '{"b": 1}',
                "a.ts": 'import * as d from "./d.json";\nexport const a = d.a;\n',
                "tsconfig.json": '{"compilerOptions": {"resolveJsonModule": true}}',
            },
            "a.ts:2:TS2339",
        ),
        (
            "prettier",
            {".editorconfig": "[*]\nindent_style = tab\n", "a.js": "{\n  run();\n}\n"},
            "a.js:2:format",
        ),
        (
            "eslint",
            {
                "save.ts": "export async function save() {}\n",
                "a.ts": 'import { save } from "./save";\nsave();\n',
                "tsconfig.json": '{"compilerOptions": {"target": "es2020"}}',
                "eslint.config.mjs": """import ts from "typescript-eslint";
                    export default [ts.configs.base, {
                      files: ["*.ts"], languageOptions: {parserOptions: {projectService: true}},
                      rules: {"@typescript-eslint/no-floating-promises": 2}}];""",
            },
            "a.ts:2:@typescript-eslint/no-floating-promises",
        ),
    ],
)
def test_a_file_is_checked_with_those_that_it_affects(runtime, needs, name, files, found):
    settings(f"[checks.{name}]")
    lay_out(files)
    assert places(check(runtime, next(iter(files)))) == [found]


@pytest.mark.parametrize(("command", "changed"), [("", 0), ('command = ["gofmt", "-d", "."]', 1)])
def test_gofmt_takes_test_data_only_as_the_project_does(runtime, needs, command, changed):
    needs("gofmt")
    settings(f"[checks.gofmt]\n{command}")
    lay_out({"testdata/a.go": "package a\nfunc  F(){}\n"})
    assert len(check(runtime).changed) == changed


def test_a_decision_checks_the_files_that_its_fix_affects(runtime, needs):
    needs("shellcheck")
    lay_out({"quit.py": "import sys\nopen(sys.argv[1], 'w').write('#!/bin/sh\\ntrue\\n')\n"})
    trim = f'command = [{sys.executable!r}, "quit.py", "{{file}}"]\noutput = "rewrite"'
    lint = 'command = ["shellcheck", "-x"]'
    settings(f'[checks.shellcheck]\n{lint}\n[checks.trim]\n{trim}\nfiles = ["lib.sh"]')
    commit({"lib.sh": "#!/bin/sh\nexport one=1\n", "a.sh": '#!/bin/sh\n. ./lib.sh\necho "$one"\n'})
    decided = decide(runtime, check(runtime, "lib.sh"), r1="fix")
    assert decided.exit_code == 10 and "SC2154" in decided.summary


def test_go_fmt_leaves_what_its_pattern_does_not_reach(runtime, needs):
    needs("gofmt")
    settings('[checks.gofmt]\nfolder = "."')
    names = ["a.go", "in/a.go", "_old.go", "_samples/a.go", ".hidden/a.go", "tools/in/a.go"]
    lay_out(dict.fromkeys(names, "package  a\n"))
    lay_out({"go.mod": "module a\n", "tools/go.mod": "module b\n"})
    assert check(runtime, ".").exit_code == 0
    assert [name for name in names if Path(name).read_text() == "package a\n"] == names[:2]


def test_a_compiler_s_error_that_has_no_place_cannot_be_kept(runtime, needs, tmp_path_factory):
    needs("go")
    settings("[checks.go-vet]")
    lay_out({"go.mod": "module a\n", "b.go": "package a\n"})
    outside = write(tmp_path_factory.mktemp("outside") / "q.go", 'package a\nvar Q int = "a"\n')
    Path("a.go").symlink_to(outside)
    assert "cannot be kept" in decide(runtime, check(runtime, "b.go"), r1="keep").reason


def test_a_finding_in_the_source_of_generated_go_is_an_entry(runtime, needs):
    needs("go")
    settings("[checks.go-vet]")
    code = 'package a\nimport "fmt"\n//line parser.y:10\nfunc F() { fmt.Printf("%d", "a") }\n'
    lay_out({"go.mod": "module a\n", "a.go": code})
    assert check(runtime, "a.go").exit_code == 10


@pytest.mark.parametrize("named", ["a/run.py", "b/run.py"])
def test_mypy_stops_at_a_module_that_the_named_file_repeats(runtime, named):
    settings('[checks.mypy]\ncommand = ["mypy", "{files}"]')
    lay_out(dict.fromkeys(["a/run.py", "b/run.py"], 'n: int = ""\n'))
    assert [place.rpartition(":")[2] for place in places(check(runtime, named))] == ["finding"]


def test_an_analyser_s_finding_is_kept_and_hides_no_other(runtime, needs):
    needs("go")
    settings("[checks.go-vet]")
    code = 'package a\n\nimport "fmt"\n\nfunc F() { fmt.Printf("%d", "a") }\n'
    commit({"go.mod": "module a\n", "a.go": code})
    assert decide(runtime, check(runtime, "a.go"), r1="keep").exit_code == 0
    write("b.go", code.replace("F()", "G()"))
    assert places(check(runtime, "b.go")) == ["b.go:5:printf"]
    write("x.c", "int x;\n")
    assert check(runtime, "x.c").exit_code != 0  # A C file may break its package.


def test_a_variable_of_the_settings_overrides_the_flags_that_cargo_is_configured_with(
    runtime, needs
):
    needs("cargo")
    settings('[checks.clippy]\nenv = { RUSTFLAGS = "-Dwarnings" }')
    commit(
        {
            "Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n',
            ".cargo/config.toml": 'build.rustflags = ["-Adead_code"]\n',
            "src/lib.rs": "fn unused() {}\n",
        }
    )
    assert places(check(runtime)) == ["src/lib.rs:1:dead_code"]


def test_a_variable_that_no_program_could_get_is_refused(runtime):
    settings('[checks.ruff]\nenv = { "A=" = "b" }')
    assert "a name in `env`" in check(runtime).reason


def test_each_compiler_error_that_golangci_lint_bundles_has_its_own_place(runtime, needs):
    needs("golangci-lint", "go")
    settings("[checks.golangci-lint]")
    code = "package b\n\nvar A = one\nvar B = two\n"
    lay_out({"go.mod": "module a\n", "b/a.go": "package b\n", "b/z.go": code})
    assert places(check(runtime, "b/z.go")) == ["b/z.go:3:typecheck", "b/z.go:4:typecheck"]


@pytest.mark.parametrize(
    ("embedded", "added"),
    [("d/*.txt", "d/b.txt"), ("*.txt", "b.txt"), ("a.txt", "vendor/modules.txt")],
)
def test_a_new_file_of_any_kind_that_go_reads_is_judged(runtime, needs, embedded, added):
    needs("go")
    settings("[checks.go-vet]")
    code = f'package a\n\nimport _ "embed"\n\n//go:embed {embedded}\nvar Text string\n'
    commit({"go.mod": "module a\ngo 1.21\n", "e.go": code, "a.txt": "", "d/a.txt": ""})
    commit({"main/m.go": 'package main\n\nimport _ "a"\n\nfunc main() {}\n'})  # So it is compiled.
    assert check(runtime).exit_code == 0
    write(added, "# example.com/b v1.0.0\n## explicit\nexample.com/b\n")
    assert check(runtime, added).exit_code and check(runtime, changed="HEAD").exit_code


def test_a_fix_of_clippy_s_that_does_not_compile_is_held(runtime, needs):
    needs("cargo")
    settings('[checks.clippy]\ncommand = ["cargo", "clippy", "--", "-D", "warnings"]')
    code = "pub fn f() -> i32 {\n    let a = 1;\n    i32::from(a).pow(2)\n}\n"
    commit({"Cargo.toml": CRATE["Cargo.toml"], "src/lib.rs": code})
    contract = check(runtime)
    assert (Path("src/lib.rs").read_text(), contract.changed) == (code, [])
    assert places(contract) == ["src/lib.rs:3:clippy::useless_conversion"]
    assert "would break the file" in contract.summary


@pytest.mark.parametrize("workspace", ["", "[workspace]\n"])
@pytest.mark.parametrize("flag", ['"--manifest-path", "in/', '"--manifest-path=in/'])
def test_the_findings_of_a_named_manifest_lie_in_its_folder(runtime, needs, flag, workspace):
    needs("cargo")
    settings(
        f'[checks.clippy]\ncommand = ["cargo", "clippy", {flag}Cargo.toml", "--", "-Dwarnings"]'
    )
    manifest = CRATE["Cargo.toml"]
    commit({"Cargo.toml": manifest, "src/lib.rs": "", "in/Cargo.toml": manifest + workspace})
    lay_out({"in/src/lib.rs": CRATE["src/lib.rs"]})
    assert places(check(runtime, "in/src/lib.rs")) == ["in/src/lib.rs:1:clippy::ptr_arg"]


@pytest.mark.parametrize("asked", [{"changed": "HEAD"}, {"paths": ["setup.cfg"]}])
def test_settings_that_leave_a_shared_file_affect_all_files(runtime, needs, asked):
    needs("flake8")
    settings("[checks.flake8]")
    commit({"setup.cfg": "[flake8]\nbuiltins = known\n", "a.py": "print(known)\n"})
    lay_out({"setup.cfg": "[other]\n"})
    assert places(check(runtime, **asked)) == ["a.py:1:F821"]


@pytest.mark.parametrize(
    ("command", "is_fixed"),
    [
        ("golangci-lint run --config .golangci.yml", True),
        ("env golangci-lint run", True),
        ("golangci-lint run -c other.yml", False),
        ("sh lint.sh", False),
    ],
)
def test_golangci_lint_formats_only_by_the_settings_of_its_run(runtime, needs, command, is_fixed):
    needs("golangci-lint", "go")
    settings(f"[checks.golangci-lint]\ncommand = {command.split()}")
    own = 'version: "2"\nformatters: {enable: [gofmt]}\n'
    lay_out({".golangci.yml": own, "other.yml": own, "lint.sh": 'golangci-lint run "$@"'})
    lay_out({"go.mod": "module a\n", "a.go": "package a\n\nvar A  = 1\n"})
    contract = check(runtime)
    assert (bool(contract.changed), contract.exit_code) == (is_fixed, 0 if is_fixed else 10)
