"""The checkers that `init` takes from a project, and whether it leaves the audit on."""

import json
import os
import re
import tomllib
from pathlib import Path

import pytest

from segue import Runtime
from segue.checkers import presets
from segue.init.known import KNOWN
from tests.support import DAMAGED, FIXED, SEGUE, git, read, write

HOOKS, WORKFLOW = ".pre-commit-config.yaml", ".github/workflows/ci.yml"
ROOTED = {"folder": "."}
GO_TEST = {"go-vet": ROOTED | {"command": KNOWN.tools["go-vet"].stands_for.command.split()}}
PYTHON = ["*.py", "*.pyi", "*.ipynb"]


@pytest.fixture(autouse=True)
def repository(project, tmp_path, monkeypatch):
    """With every preset's program installed. `init` runs none, so empty files will do."""
    Path("segue.toml").unlink()
    git("init", "--quiet")
    for program in {presets.load(name).command[0] for name in presets.names()}:
        write(tmp_path / "programs" / program, "").chmod(0o755)
    for program in ("markdownlint-cli2", "tsgo", "vue-tsc"):
        write(tmp_path / "programs" / program, "").chmod(0o755)
    folders = Path(SEGUE).parent, tmp_path / "programs", os.defpath
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))


def init(files, **flags):
    """The settings, and what was left. A second run must change nothing."""
    for name, text in files.items():
        write(name, text)
    with Runtime() as runtime:
        done = runtime.init(**{"hosts": ["claude"], "checks": True} | flags)
        assert done.result != "failed", done.reason
        assert runtime.init(**{"hosts": ["claude"], "checks": True} | flags).changed == []
    return tomllib.loads(read("segue.toml")), "\n".join(done.unverified)


def package(*scripts, **more):
    return json.dumps({"scripts": {f"s{n}": line for n, line in enumerate(scripts)}, **more})


def hooks(*entries, top="", repo="https://example.com/hooks"):
    return f"{top}\nrepos:\n- repo: {repo}\n  hooks: {json.dumps(entries)}\n"


def steps(*entries, **job):
    return json.dumps({"jobs": {"lint": {"steps": entries, **job}}})


@pytest.mark.parametrize(
    ("script", "checks"),
    [
        ("npx prettier@3 --check .", {"prettier": {}}),
        (
            "prettier -w 'src/**/*.{ts,md}'",
            {"prettier": {"files": ["/src/**/*.ts", "/src/**/*.md"]}},
        ),
        ("prettier -c src/**/*.ts", {"prettier": {"files": ["/src/*/*.ts"]}}),
        ("prettier -c '**/*.ts' '!src/x/**'", {"prettier": {"files": ["*.ts", "!/src/x/**"]}}),
        (
            "prettier --write . && prettier --check src",
            {"prettier": {"command": ["prettier", "src"]}},
        ),
        (
            "eslint --cache src 2>&1; eslint --fix=1 --version",
            {"eslint": {"command": ["eslint", "src"]}},
        ),
        (
            "NODE_OPTIONS=--x pnpm exec eslint -f json --max-warnings 0 .",
            {"eslint": ROOTED | {"command": ["eslint", "--max-warnings", "0"]}},
        ),
        (
            "prettier --ignore-path src/a.ts --check .",
            {"prettier": {"command": ["prettier", "--ignore-path", "src/a.ts"]}},
        ),
        ("ruff check src src/a.py", {"ruff": {"command": ["ruff", "check", "src", "src/a.py"]}}),
        (
            "ruff check src; ruff check --force-exclude .",
            {"ruff": {"command": ["ruff", "check", "--force-exclude"]}},
        ),
        (
            "ruff check src build",
            {
                "ruff": {
                    "files": [
                        *(f"/src/**/{kind}" for kind in (*PYTHON, "pyproject.toml")),
                        "/build",
                    ]
                }
            },
        ),
        ("biome ci .", {"biome": {}}),
        ("oxlint . --fix && oxfmt; oxlint . && oxfmt --check", {"oxlint": {}, "oxfmt": {}}),
        ("oxfmt --check src", {"oxfmt": {"command": ["oxfmt", "src"]}}),
        (
            "oxlint -f github -D correctness --deny-warnings",
            {"oxlint": {"command": ["oxlint", "-D", "correctness", "--deny-warnings"]}},
        ),
        ("biome lint src; biome format .; biome check .", {"biome": {}}),
        ("uv run --with ruff ruff format --check", {"ruff-format": {}}),
        ("python -m black -l 99 --check .", {"black": ROOTED | {"command": ["black", "-l", "99"]}}),
        ("mypy src", {"mypy": ROOTED | {"command": ["mypy", "src"]}}),
        ("(cd src && flake8); isort -c .", {"flake8": {"folder": "src"}, "isort": ROOTED}),
        ("go fmt ./...", {"gofmt": ROOTED}),
        ("cargo fmt --all -- --check", {"rustfmt": {}}),
        ('test -z "$(gofmt -s -l .)"', {"gofmt": ROOTED | {"command": ["gofmt", "-l", "-s"]}}),
        ("pip install ruff mypy; echo black . # isort .", None),
        ("flake8 --exit-zero; mypy || true", None),
    ],
)
def test_a_command_becomes_the_shortest_table(script, checks):
    files = {"package.json": package(script), "src/a.ts": "", "src/x/b.ts": "", "src/a.py": ""}
    assert init(files)[0].get("checks") == checks


@pytest.mark.parametrize(
    "script",
    [
        "prettier --check $FILES",
        "git ls-files '*.ts' | xargs prettier --check",
        "find . -name '*.ts' -exec prettier -c {} +",
        "cd missing && prettier --check .",
        "prettier --check ../other",
        "prettier --check 'src/!(a).ts'",
        "pnpm -r exec prettier --check .",
        "semgrep --config auto",
        "cargo +nightly fmt",
        "cargo clippy --target wasm32-wasip2",
    ],
)
def test_a_command_that_is_not_certain_is_named_and_never_guessed(script):
    configured = {".prettierrc": "{}"} if "prettier" in script else {}
    settings, left = init({"package.json": package(script)} | configured)
    assert "checks" not in settings and "is not certain" in left


@pytest.mark.parametrize("call", ["scripts/check", "bash -e ./scripts/check"])
def test_a_shell_script_that_the_project_calls_is_read(call):
    script = """#!/bin/sh -e
export PREFIX=""
if [ -d venv ]; then
    export PREFIX="venv/bin/"
fi
SOURCES="src tests"
OTHER=src
OTHER=tests
${PREFIX}ruff check $SOURCES
black --check "$OTHER"
scripts/check
"""
    files = {WORKFLOW: steps({"run": call}), "scripts/check": script}
    settings, left = init(files | {"src/a.py": "", "tests/b.py": ""})
    assert settings["checks"] == {"ruff": {"command": ["ruff", "check", "src", "tests"]}}
    assert "black --check $OTHER" in left


def test_a_hook_means_what_its_own_repository_says():
    repo = "https://example.com/jumanjihouse/pre-commit-hooks"
    settings, left = init({HOOKS: hooks({"id": "shellcheck"}, {"id": "markdownlint"}, repo=repo)})
    assert settings["checks"] == {"shellcheck": {"command": ["shellcheck", "-e", "SC1091"]}}
    assert "mdl" in left


def test_an_unknown_action_that_seems_to_check_is_named():
    used = {"uses": "actions/checkout@v5"}, {"uses": "someone/action-sh-checker@v1"}
    assert init({WORKFLOW: steps(*used)})[1].startswith("action:action-sh-checker (used here")


def test_workspaces_share_a_table_where_segue_finds_their_folders():
    root = {"scripts": {"e": "eslint .", "ci": "npm run e -- --max-warnings 0"}}
    files = {"package.json": json.dumps(root), "pnpm-workspace.yaml": "packages: [apps/*]"}
    for folder, script in {
        "apps/a": "tsc --noEmit",
        "apps/b": "tsc --noEmit",
        "demo": "tsc",
    }.items():
        files[f"{folder}/package.json"] = package(script, "prettier -c src")
        files |= {f"{folder}/tsconfig.json": "{}", f"{folder}/src/a.ts": ""}
    assert init(files)[0]["checks"] == {
        "eslint": ROOTED,
        "eslint-2": ROOTED | {"preset": "eslint", "command": ["eslint", "--max-warnings", "0"]},
        "prettier": {"folder": "apps/a", "command": ["prettier", "src"]},
        "prettier-b": {"preset": "prettier", "folder": "apps/b", "command": ["prettier", "src"]},
        "tsc": {"files_regex": "^(apps/a|apps/b)/"},
    }


def test_pre_commit_gives_its_flags_and_files():
    text = hooks(
        {"id": "ruff-format", "exclude": "(?x)^(\n  gen/  # Made.\n)", "files": "a"},
        {"id": "mypy"},
        {"id": "black", "stages": ["manual"]},
        {"id": "yamllint"},
        top="exclude: ^docs/\nfiles: ^(src|gen|docs)/",
    )
    settings, left = init({HOOKS: text, "pyproject.toml": "[tool.ruff]\n"})
    formatter, mypy = settings["checks"].values()
    assert mypy["command"][1:] == ["--ignore-missing-imports", "--scripts-are-modules", "{files}"]
    assert (formatter["command"], formatter["files"]) == (
        ["ruff", "format", "--force-exclude", "{files}"],
        PYTHON,
    )
    assert re.match(r"yamllint \(.*`output` as text", left)
    names = ["src/a.py", "src/b.py", "gen/a.py", "docs/a.py", "a.py"]
    for name in names:
        write(name, "x=1\n")
    write("segue.toml", read("segue.toml").replace("[checks.mypy]", "[checks.mypy]\nfiles = []"))
    with Runtime() as runtime:
        runtime.call("check", {"paths": ["."]})
    assert [name for name in names if read(name) == "x = 1\n"] == ["src/a.py"]


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        (
            {HOOKS: hooks({"id": "p", "entry": "npx prettier -w", "types": ["css"]}, repo="local")},
            {"prettier": {"files": ["*.css"]}},
        ),
        (
            {"package.json": package(**{"lint-staged": {"*.md": "prettier --write"}})},
            {"prettier": {"files": ["*.md"]}},
        ),
        (
            {"Makefile": "SH := *.sh\nlint:\n\t@shellcheck \\\n\t  -x $(SH)\n\t-mypy\n"},
            {"shellcheck": {"command": ["shellcheck", "-x"], "files": ["/*.sh"]}},
        ),
        ({"justfile": 'at := "."\nlint:\n    ruff check {{ at }}\n'}, {"ruff": {}}),
        ({"tox.ini": "[testenv]\ncommands =\n  flake8 {posargs:.}\n"}, {"flake8": ROOTED}),
        ({"tox.toml": '[env.types]\ncommands = [["mypy"]]\n'}, {"mypy": ROOTED}),
        (
            {WORKFLOW: steps({"run": "cargo clippy --tests"}, env={"RUSTFLAGS": "-D warnings"})},
            {
                "clippy": {
                    "command": ["cargo", "clippy", "--tests", "--", "-Dwarnings"],
                    "env": {"RUSTFLAGS": "-D warnings"},
                }
            },
        ),
        (
            {
                WORKFLOW: steps(
                    {"uses": "astral-sh/ruff-action@v3", "with": {"args": "format --check"}},
                    {"uses": "DavidAnson/markdownlint-cli2-action@v20"},
                    {"run": "mypy", "continue-on-error": True},
                )
            },
            {
                "markdownlint": {
                    "command": ["markdownlint-cli2"],
                    "folder": ".",
                    "files": ["/*.md", "/*.markdown"],
                },
                "ruff-format": {},
            },
        ),
        ({"pyproject.toml": "[tool.ruff]\n[tool.mypy]\n"}, {"mypy": ROOTED, "ruff": {}}),
        ({"go.mod": "", "Makefile": "a:\n\tgofmt -l $(SRC)\n"}, GO_TEST | {"gofmt": ROOTED}),
        ({"go.mod": "", "Makefile": "a:\n\tgo test ./...\n"}, GO_TEST),
        ({"go.mod": ""}, {"go-vet": ROOTED, "gofmt": ROOTED}),
        ({"go.mod": "", "Makefile": "a:\n\tgolangci-lint run\n"}, {"golangci-lint": ROOTED}),
        ({"go.mod": "", ".golangci.yml": ""}, {"golangci-lint": ROOTED}),
        ({"Makefile": "a:\n\tbash -ec 'flake8'\n"}, {"flake8": ROOTED}),
        ({".markdownlint.json": "{}"}, {"markdownlint": ROOTED | {"exclude_regex": r"(^|/)\."}}),
        ({"Cargo.toml": ""}, {"clippy": {}}),
        ({"package.json": json.dumps({"devDependencies": {"prettier": "3"}}, indent=2)}, None),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: f"\ufeff{text}".replace("\n", "\r\n")])
def test_each_source_is_read(files, checks, saved):
    assert init({name: saved(text) for name, text in files.items()})[0].get("checks") == checks


@pytest.mark.parametrize("name", [HOOKS, WORKFLOW, "package.json", "tox.ini", "tox.toml"])
@pytest.mark.parametrize("text", ["{[", "[1]\n\0", "[" * 5000], ids=["open", "list", "deep"])
def test_a_malformed_file_is_named(name, text):
    assert f"the tools in {name}" in init({name: text})[1]


def test_a_table_that_exists_stays_and_other_tools_are_named():
    own = '[checks.lint]\ncommand = ["uv", "run", "ruff", "check"]\noutput = "exit"\n'
    files = {"segue.toml": own, "Makefile": "a:\n\truff check\n\truff format\n\tpytest\n"}
    settings, left = init(files, checks=False)
    assert list(settings["checks"]) == ["lint", "ruff-format"] and left.startswith("pytest (used")
    assert init({}, checks=False)[1] == ""
    assert init({})[1].startswith("pytest (")


@pytest.mark.parametrize(
    ("name", "text", "is_on"),
    [
        ("a.md", "Thanks to José Valim, François Léger and João da Silva for it.", False),
        ("a.md", "We met at a café, and it was a naïve idea to go there.", False),
        ("a.md", FIXED, True),
        ("a.md", DAMAGED, True),
        ("a.py", "# Le fichier a déjà été transmis au serveur.", True),
        ("a.txt", "El usuario también perdió la contraseña de su sesión.", True),
        ("locales/pt-BR.json", "{}", True),
    ],
)
def test_the_audit_stays_on_only_with_a_sign_of_its_languages(name, text, is_on):
    assert init({name: text})[0].get("audit") == (None if is_on else {"languages": []})


def test_it_says_how_to_turn_the_audit_on():
    with Runtime() as runtime:
        runtime.init(hosts=["claude"])
        assert "languages" not in read("segue.toml")
        done = runtime.init(checks=True)
        assert done.result == "success" and "segue init --language" in done.instruction
        assert done.instruction.startswith("No checker was found")
    assert init({}, languages=["fr"])[0]["audit"] == {"languages": ["fr"]}


@pytest.mark.parametrize(
    ("files", "ignored_in"),
    [
        ({".prettierrc": "{}"}, ".gitignore"),
        ({".prettierrc": "{}", ".prettierignore": "dist"}, ".prettierignore"),
        ({"biome.json": "{}"}, ".gitignore"),
        ({"eslint.config.js": "import json from '@eslint/json'"}, ".gitignore"),
    ],
)
def test_a_formatter_is_kept_out_of_the_state_folder(files, ignored_in):
    _, left = init(files)
    assert read(ignored_in).splitlines() == [*files.get(ignored_in, "").split(), ".segue/"]
    assert ("Biome will read" in left) == ("biome.json" in files)
    assert ("ESLint will read" in left) == ("eslint.config.js" in files)


def test_no_hook_is_written_beside_those_of_simple_git_hooks():
    _, left = init({"package.json": package(**{"simple-git-hooks": {"pre-commit": "npm test"}})})
    assert "git's hooks belong to another tool" in left and not Path(HOOKS).exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.poe.tasks]\nmypy = "mypy src"\nall = ["mypy"]'),
        ("pyproject.toml", '[tool.poe.tasks.a]\nsequence = [{ cmd = "mypy src" }]'),
        ("pyproject.toml", '[tool.pdm.scripts]\na.cmd = ["mypy", "src"]\nb.composite = ["a"]'),
        ("pyproject.toml", '[tool.hatch.envs.a.scripts]\nb = ["mypy {args:src}", "- flake8"]'),
        ("pyproject.toml", '[tool.taskipy.tasks]\na = { cmd = "mypy src", help = "flake8" }'),
        ("pixi.toml", '[feature.a.tasks]\nb = "mypy src"'),
        ("mise.toml", '[tasks.a]\nrun = ["mypy src"]'),
        ("Taskfile.yml", "tasks: {a: {cmds: [mypy src, {cmd: flake8, ignore_error: true}]}}"),
        (".gitlab-ci.yml", "stages: [flake8]\na: {script: [!reference [b, c], mypy src]}"),
        ("noxfile.py", "def a(s):\n s.install('flake8')\n s.run('mypy', 'src', *s.posargs)"),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_task_runner_s_commands_are_read(name, text, saved):
    settings, _ = init({"src/a.py": "", name: saved(text)})
    assert settings["checks"] == {"mypy": ROOTED | {"command": ["mypy", "src"]}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.poe.tasks]\na = "flake8 ${where}"'),
        ("Taskfile.yml", "tasks: {a: {cmds: ['flake8 {{.WHERE}}']}}"),
        ("lefthook.yml", "pre-commit: {commands: {a: {run: 'flake8 {staged_files}'}}}"),
        ("noxfile.py", "def a(s):\n s.chdir('src')\n s.run('flake8')"),
        ("pyproject.toml", '[dependency-groups]\ndev = ["Flake8>=7", { include-group = "a" }]'),
        ("pyproject.toml", '[tool.poetry.group.a.dependencies]\nflake8 = "*"'),
        ("lib/pyproject.toml", '[dependency-groups]\ndev = ["flake8"]'),
        ("requirements/dev.txt", "-r a.txt\nflake8==7.0\n"),
        ("tasks.py", "def a(c):\n    c.run('python -m flake8 src')\n    print('black box')"),
        ("Makefile", "a:\n\tnpx --yes -- bash -c 'flake8'\n"),
        (WORKFLOW, "jobs: {a: {uses: some/one/.github/workflows/flake8.yml@main}}"),
        ("Jenkinsfile", "steps { sh 'flake8 .' }"),
        (".circleci/config.yml", "steps:\n  - run: flake8\n"),
    ],
)
def test_a_tool_whose_command_cannot_be_read_is_named(name, text):
    settings, left = init({"src/a.py": "", name: text})
    assert "checks" not in settings
    assert "flake8" in left
    assert "black" not in left


def test_a_dependency_that_has_a_table_is_not_named():
    text = '[dependency-groups]\ndev = ["ruff"]\n[tool.poe.tasks]\na = "ruff format --check"'
    settings, left = init({"pyproject.toml": text})
    assert settings["checks"] == {"ruff-format": {}}
    assert "ruff" not in left


def test_an_unknown_tool_is_known_by_its_name():
    left = init({"Makefile": "a:\n\trstcheck docs\n\tpip-audit\n\tcheck-manifest\n\tcheck\n"})[1]
    assert left.startswith("rstcheck, pip-audit, check-manifest (")


def test_any_other_program_is_named_too():
    left = init(
        {"package.json": package("rm -r a && npx size-limit", "npm run s0", "bnt; node a.js")}
    )[1]
    assert left.startswith("size-limit, bnt, a.js (run here, and unknown)")


def test_a_script_of_the_project_s_that_checks_is_named_and_its_words_are_not():
    files = {
        "Makefile": "a:\n\tsh scripts/all\n",
        "scripts/all": "greet\n${BIN}python scripts/copy.py --check\n",
        "scripts/copy.py": "only = '--check' in sys.argv\nfile_check (only)\n",
    }
    left = init(files)[1]
    assert left.startswith("copy.py (run here, and unknown)")
    assert not any(word in left for word in ("greet", "--check in", "file_check"))


def test_a_command_stays_at_the_root_if_a_configuration_below_would_move_it():
    init({"Makefile": "a:\n\tmypy\n\truff check\n"})
    assert tomllib.loads(read("segue.toml"))["checks"] == {"mypy": {"folder": "."}, "ruff": {}}


def test_so_is_any_other_subcommand_or_action():
    uses = [{"uses": name} for name in ("actions/setup-go@v5", "some/cargo-deny-action@v2")]
    run = {"run": "cargo install a; cargo +nightly doc; go mod verify; go version"}
    left = init({WORKFLOW: steps(*uses, run)})[1]
    assert left.startswith("action:cargo-deny-action, cargo doc, go mod (run here, and unknown)")


def test_the_shell_s_patterns_stay_in_a_command_and_a_hook_s_do_not():
    files = {"setup.sh": "", "bin/run": "", "src/a.py": "", "setup.cfg": "[flake8]\n"}
    files["Makefile"] = "a:\n\tshellcheck setup.sh bin/*\n"
    files["package.json"] = package(**{"lint-staged": {"src/*.py": "ruff check"}})
    checks = init(files)[0]["checks"]
    assert checks["shellcheck"] == {"command": ["shellcheck", "setup.sh", "bin/*"]}
    assert checks["ruff"]["files"] == ["/src/*.py"]
    assert "flake8" not in checks


@pytest.mark.parametrize("run", ["mypy", "pyright"])
def test_a_type_checker_that_is_only_configured_gives_way_to_one_that_is_run(run):
    files = {"pyproject.toml": "[tool.mypy]\n[tool.pyright]\n", "Makefile": f"a:\n\t{run}\n"}
    assert [*init(files)[0]["checks"]] == [run]


@pytest.mark.parametrize("run", ["stubtest shop", "python -m mypy.stubtest shop"])
def test_mypy_s_settings_may_be_those_of_stubtest(run):
    written, left = init({"setup.cfg": "[mypy]\n", "Makefile": f"a:\n\t{run}\n"})
    assert "mypy" not in written.get("checks", {})
    assert "mypy (configured, but no command was found)" in left


def test_a_linter_that_the_project_s_checks_leave_out_is_only_named():
    makefile = "a:\n\tmypy src\n#\truff check src\n"
    settings, left = init({"pyproject.toml": "[tool.ruff]\n", "Makefile": makefile})
    assert [*settings["checks"]] == ["mypy"]
    assert "ruff (configured, but no command was found)" in left


def test_tsc_runs_in_a_workspace_s_packages_and_not_in_their_samples():
    configs = ["tsconfig.json", "libs/a/tsconfig.json", "libs/a/test/b/tsconfig.json"]
    files = dict.fromkeys(configs, "{}") | {"pnpm-workspace.yaml": "packages: [libs/*]"}
    assert [table["folder"] for table in init(files)[0]["checks"].values()] == [".", "libs/a"]


@pytest.mark.parametrize("paths", ["./... ./a/...", "./a/... ./..."])
def test_the_path_that_is_a_default_alone_stays_beside_another(paths):
    checks = init({"go.mod": "", "Makefile": f"a:\n\tgolangci-lint run {paths}\n"})[0]["checks"]
    assert checks["golangci-lint"]["command"] == ["golangci-lint", "run", *paths.split()]


def test_a_link_that_a_command_names_stands_for_its_target():
    Path("a.sh").symlink_to(write("a.zsh", ""))
    settings, _ = init({"Makefile": "a:\n\tshellcheck a.sh\n"})
    assert settings["checks"] == {"shellcheck": {"command": ["shellcheck", "a.zsh"]}}


@pytest.mark.parametrize("other", ["pyright --verifytypes shop", "tsc --emitDeclarationOnly"])
def test_a_second_command_that_a_preset_cannot_run_is_named(other):
    assert f"`{other}`" in init({"Makefile": f"a:\n\tpyright\n\ttsc\n\t{other}\n"})[1]


@pytest.mark.parametrize(
    ("rev", "has_markdown"),
    [("v0.16.4", False), ("v0.16.10", True), ("9aef", False), ("9aef  # frozen: v0.17.0", True)],
)
def test_a_hook_takes_the_kinds_of_file_of_its_version(rev, has_markdown):
    settings, _ = init({HOOKS: hooks({"id": "ruff-format"}) + f"  rev: {rev}\n"})
    assert ("*.md" in settings["checks"]["ruff-format"]["files"]) == has_markdown


@pytest.mark.parametrize(("rev", "has_notebooks"), [("v0.4.2", False), ("v0.6.1", True)])
def test_ruff_s_hook_has_not_always_taken_notebooks(rev, has_notebooks):
    settings, _ = init({HOOKS: hooks({"id": "ruff"}) + f"  rev: {rev}\n"})
    assert ("*.ipynb" in settings["checks"]["ruff"]["files"]) == has_notebooks


def test_checks_of_a_package_and_of_the_hooks_themselves_are_named():
    files = {HOOKS: hooks({"id": "check-hooks-apply"}, repo="meta")}
    _, left = init(files | {WORKFLOW: steps({"run": "twine check dist/*"})})
    assert "twine check" in left and "check-hooks-apply" in left


def test_a_command_whose_paths_are_a_variable_after_a_flag_is_named():
    recipes = "ALL = $(shell ls lib)\na:\n\tblack -S $(ALL)\n"
    _, left = init({"Makefile": recipes + "\tblack bin", "bin/a.py": ""})
    assert "`black -S $…` (left out" in left


@pytest.mark.parametrize(
    ("more", "tables"),
    [
        ("a.json", {}),
        ("test/sample/tsconfig.json", {}),
        ("web/tsconfig.json", {"tsc-2": {"preset": "tsc", "files_regex": "^web/"}}),
    ],
)
def test_tsc_runs_at_the_root_and_in_a_part_that_configures_it(more, tables):
    settings, _ = init({"tsconfig.json": "{}", more: "{}", "web/a.ts": ""})
    assert settings["checks"] == {"tsc": ROOTED} | tables


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".travis.yml", "script: flake8 -j2\n"),
        (".travis.yml", "jobs:\n  include:\n  - script: [flake8 -j2]\n"),
        (".circleci/config.yml", "jobs: {a: {steps: [checkout, run: {command: flake8 -j2}]}}"),
        (".drone.yml", "steps:\n- commands: [flake8 -j2]\n"),
        ("azure-pipelines.yml", "jobs:\n- steps:\n  - bash: flake8 -j2\n"),
        (".husky/pre-commit", "flake8 -j2\n"),
    ],
)
def test_more_pipelines_and_hooks_are_read(name, text):
    settings, left = init({name: text})
    assert settings["checks"]["flake8"]["command"] == ["flake8", "-j2"] and "unknown" not in left


def test_nano_staged_says_which_files_are_formatted():
    settings, _ = init({".nano-staged.json": '{"*.{js,md}": "prettier -w"}', ".prettierrc": ""})
    assert settings["checks"]["prettier"]["files"] == ["*.js", "*.md"]


def test_a_guess_is_named_if_a_pipeline_that_is_not_read_runs_it():
    _, left = init({"go.mod": "", "Jenkinsfile": "sh 'gofmt -s -l .'\n"})
    assert "gofmt in Jenkinsfile (how it runs there was not read)" in left


@pytest.mark.parametrize(
    ("more", "table"),
    [
        ({}, {"command": ["cargo", "check", "--workspace"]}),
        ({"clippy.toml": ""}, {}),
        ({"justfile": "a:\n  cargo +nightly clippy\n"}, {}),
    ],
)
def test_clippy_only_compiles_a_project_that_never_runs_it(more, table):
    files = {"Cargo.toml": "", "Makefile": "a:\n\tcargo test\n"}
    assert init(files | more)[0]["checks"] == {"clippy": table}


def test_a_command_that_has_changed_since_its_table_was_written_is_named():
    init({"package.json": package("eslint src"), "src/a.js": ""})
    assert "other words" not in init({})[1]
    _, left = init({"package.json": package("eslint --max-warnings 0 src")})
    assert "`eslint --max-warnings 0 src` (run here with other words" in left


@pytest.mark.parametrize("compiler", ["tsgo", "vue-tsc"])
def test_the_compiler_that_the_project_runs_takes_the_place_of_tsc(compiler):
    settings, _ = init({"tsconfig.json": "{}", "package.json": package(f"{compiler} --noEmit")})
    assert settings["checks"] == {"tsc": ROOTED | {"command": [compiler, "--noEmit"]}}


@pytest.mark.parametrize("linter", ["eslint .", "oxlint"])
def test_tsc_is_only_named_if_the_project_checks_without_it(linter):
    settings, left = init({"tsconfig.json": "{}", "package.json": package(linter)})
    assert "tsc" not in settings.get("checks", {})
    assert "tsc (configured, but no command was found)" in left


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "a:\n\tCI=1 MYPYPATH=stubs mypy\n"},
        {"Makefile": "a:\n\tsh lint.sh\n", "lint.sh": "export MYPYPATH=stubs\nmypy\n"},
        {
            WORKFLOW: steps({"run": "sh lint.sh"}, env={"MYPYPATH": "stubs", "TOKEN": "${{ a }}"}),
            "lint.sh": "mypy\n",
        },
    ],
)
def test_a_table_gets_the_variables_that_change_its_findings(files):
    assert init(files)[0]["checks"] == {"mypy": ROOTED | {"env": {"MYPYPATH": "stubs"}}}
    assert "compare the two" in init({"justfile": "a:\n  MYPYPATH=other mypy\n"})[1]


@pytest.mark.parametrize("variable", ["MYPYPATH=$HERE", "OTHER=1"])
def test_a_command_with_a_variable_that_is_not_understood_is_only_named(variable):
    settings, left = init({"justfile": f"a:\n  {variable} mypy\n"})
    assert "checks" not in settings and "what it checks is not certain" in left


def test_a_guess_runs_only_in_the_modules_that_the_project_builds():
    modules = {f"{folder}go.mod": "" for folder in ("", "cli/", "demo/")}
    sources = {name.replace("go.mod", "a.go"): "" for name in modules}
    recipe = {"Makefile": "a:\n\tgo test ./...\n\tcd cli && go test ./...\n"}
    tables = init(modules | sources | recipe)[0]["checks"].values()
    assert [table.get("folder") or table["files_regex"] for table in tables] == [".", "^cli/"]


@pytest.mark.parametrize(
    ("listed", "table"),
    [
        ("'*.sh' \"t/*.bash\"", {"files": ["*.sh", "/t/**/*.bash"]}),
        ("'bin/**'", {"files_regex": "^bin/"}),
        ("bin '*.sh'", {"files": ["/bin/**/*", "*.sh"]}),
        ("--modified", None),
    ],
)
def test_the_files_that_git_lists_for_a_command_are_its_files(listed, table):
    recipe = f"FILES = $(shell git ls-files {listed})\na:\n\tshellcheck $(FILES)\n"
    settings, _ = init({"Makefile": recipe, "bin/a": "#!/bin/sh\n", "t/b.bash": ""})
    assert settings.get("checks", {}).get("shellcheck") == table


@pytest.mark.parametrize("python", ["python -Im", "python3 -I -m"])
def test_a_module_that_python_runs_with_flags_is_read(python):
    settings, left = init({"Makefile": f"a:\n\t{python} mypy\n\t{python} sphinx -W\n"})
    assert settings["checks"] == {"mypy": ROOTED} and "sphinx" in left


def test_a_tool_with_a_common_name_is_named_if_a_list_of_words_runs_it():
    assert "ty in tasks.py" in init({"tasks.py": 'TOOLS = [("ty", "check")]\n'})[1]


@pytest.mark.parametrize(
    ("files", "order"),
    [
        ({HOOKS: hooks({"id": "ruff-format"}, {"id": "ruff"})}, ["ruff-format", "ruff"]),
        ({"Makefile": "a:\n\tblack .\n\truff check --fix\n"}, ["black", "ruff"]),
        ({"Makefile": "a:\n\tblack --check .\n\truff check\n"}, ["ruff", "black"]),
    ],
)
def test_tables_stand_in_the_order_in_which_the_project_fixes(files, order):
    assert list(init(files)[0]["checks"]) == order


def test_a_command_keeps_its_paths_beside_a_hook_of_the_same_program():
    scripts = package("prettier -w src", **{"nano-staged": {"*.ts": "prettier -w"}})
    assert init({"package.json": scripts, "src/a.ts": ""})[0]["checks"] == {
        "prettier": {"command": ["prettier", "src"]},
        "prettier-2": {"preset": "prettier", "files": ["*.ts", "!/src/**"]},
    }


def test_go_is_compiled_with_each_set_of_tags_that_the_project_tests():
    recipe = "a:\n\tgo test ./...\n\tgo test -tags pure ./...\n\tgo test -tags $(A)\n"
    tables = init({"go.mod": "", "Makefile": recipe})[0]["checks"].values()
    assert [table["command"][-3:-1] for table in tables][1:] == [["-tags", "pure"]]


def test_neither_python_nor_a_label_of_a_case_is_taken_for_a_program():
    case = {"run": "case $A in\n major) lintel ;;\n esac"}
    _, left = init({WORKFLOW: steps(case, {"run": "import os", "shell": "python"})})
    assert left.startswith("lintel (run here")


def test_a_command_that_fixes_counts_if_those_that_check_do_only_a_part_of_it():
    scripts = package("biome lint", "biome format", "biome check --write")
    assert init({"package.json": scripts})[0]["checks"] == {"biome": {}}


@pytest.mark.parametrize(
    "first", ["", '[ "$V" = 1 ] && export RUSTFLAGS=-O\n', "if old; then export RUSTFLAGS=-O; fi\n"]
)
def test_a_crate_is_compiled_with_the_flags_that_it_is_tested_with(first):
    workflow = steps(
        {"run": f"{first}cargo test; cargo fmt --check"}, env={"RUSTFLAGS": "-Dwarnings", "CI": "1"}
    )
    table, _ = init({"Cargo.toml": "", WORKFLOW: workflow})[0]["checks"].values()
    assert table["env"] == {"RUSTFLAGS": "-Dwarnings"}


def test_the_hook_of_codespell_gets_no_pdf():
    assert init({HOOKS: hooks({"id": "codespell"})})[0]["checks"]["codespell"]["files"] == [
        "*",
        "!*.pdf",
    ]


@pytest.mark.parametrize(
    ("script", "table"),
    [
        ("gitleaks dir . -v", {"command": ["gitleaks", "dir"]}),
        ("gitleaks dir src", {"command": ["gitleaks", "dir", "src"]}),
        ("gitleaks detect --source . --no-git", {"command": ["gitleaks", "detect", "--no-git"]}),
        ("gitleaks detect", None),
        ("gitleaks git --staged", None),
    ],
)
def test_gitleaks_gets_a_table_only_where_it_scans_files(script, table):
    settings, left = init({"package.json": package(script), ".gitleaks.toml": "", "src/a": ""})
    assert settings.get("checks", {}).get("gitleaks") == table
    assert (f"`{script}` (left out" in left) == (table is None)


@pytest.mark.parametrize(("needed", "tools"), [([], ["ruff"]), (["isort>=5"], ["ruff", "isort"])])
def test_a_formatter_s_leftover_settings_turn_nothing_on(needed, tools):
    project = f"[dependency-groups]\ndev = {needed}\n[tool.isort]\n"
    settings, left = init({"pyproject.toml": project, WORKFLOW: steps({"run": "ruff check"})})
    assert list(settings["checks"]) == tools
    assert ("isort (configured, but" in left) == (not needed)


def test_a_command_of_tox_keeps_the_flags_on_its_further_lines():
    words = (
        "mypy",
        "--config-file={toxinidir}/tox.ini",
        "--cache-dir={toxworkdir}/c",
        "{tty:--pretty:}",
        ".",
    )
    tox = "[testenv]\ncommands =\n    " + " \\\n        ".join(words)
    table = init({"tox.ini": tox, "a.py": ""})[0]["checks"]["mypy"]
    assert table["command"] == ["mypy", "--config-file=./tox.ini", "."]
