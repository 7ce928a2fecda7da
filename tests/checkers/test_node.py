"""The real eslint, prettier and secretlint."""

import json
import subprocess
from pathlib import Path

import pytest

from segue.checkers.configured import program_for
from segue.checkers.settings import CheckSettings
from tests.checkers.support import (
    check,
    commit,
    decide,
    findings,
    open_entries,
    places,
    read,
    rules,
    settings,
)
from tests.support import write

pytestmark = pytest.mark.usefixtures("node_modules")

ESLINT = """\
    export default [
      { ignores: ["old/"] },
      { rules: { "prefer-const": 2, "no-var": 2, "no-unused-vars": 2, "no-debugger": 2 } },
    ];
"""


def test_eslint_fixes_suggests_and_suppresses(runtime):
    settings("[checks.eslint]")
    write("eslint.config.mjs", ESLINT)
    code = (
        '\ufeffconsole.log("😀"); var a = 1; console.log(a);\r\nconst b = 2;\r\n'
        "debugger; // eslint-disable-line\r\n"
    )
    write("a.js", code)
    write("old/b.js", "var a;\n")
    checked = check(runtime, "a.js", "old")
    assert read("a.js") == code.replace("var a", "const a")
    assert rules(checked, "FIX") == ["no-var", "prefer-const"]
    assert {each["column"] for each in findings(checked, "FIX")} >= {19}
    assert rules(checked, "SKIP") == ["excluded", "no-debugger"]
    (entry,) = open_entries(checked)
    assert decide(runtime, checked, **{entry["id"]: "fix"}).exit_code == 0
    assert "const b" not in read("a.js")


def test_eslint_without_a_configuration_says_so(runtime):
    settings("[checks.eslint]")
    write("a.js", "var a;\n")
    contract = check(runtime, "a.js")
    assert contract.exit_code == 2 and "config" in contract.reason


def test_prettier_changes_layout_unasked_and_nothing_else(runtime):
    command = '["prettier", "--write", "{files}"]'
    settings(f'[checks.format]\ncommand = {command}\noutput = "rewrite"\nfiles = ["*.md", "*.css"]')
    write(".prettierrc", '{"useTabs": true}')
    write(".prettierignore", "old.md\n")
    page = "# Title\n\n* one\n* *two*\n\nSome text.\n\n```js\nlet a   = 1\n```\n"
    write("a.md", page)
    write("old.md", page)
    write("a.css", "a{color:red}\n")
    checked = check(runtime)
    assert read("a.md") == page.replace("* one\n* *two*", "- one\n- _two_")
    assert (read("old.md"), read("a.css")) == (page, "a{color:red}\n")
    decided = decide(runtime, checked, **{each["id"]: "fix" for each in open_entries(checked)})
    assert decided.exit_code == 0
    assert "let a = 1;" in read("a.md") and read("a.css") == "a {\n\tcolor: red;\n}\n"


def test_what_secretlint_finds_is_never_recorded(cli):
    command = '["secretlint", "--format", "@secretlint/secretlint-formatter-sarif", "{files}"]'
    settings(f'[checks.scan]\ncommand = {command}\noutput = "sarif"\nfiles = ["*.py"]')
    settings("[checks.ruff]")
    write(
        ".secretlintrc.json", '{"rules": [{"id": "@secretlint/secretlint-rule-preset-recommend"}]}'
    )
    token = "ghp_" + "aB3dE6gH9" * 4
    write(
        "a.py",
        f'import os\nT = f"{token}"  # Voce nao viu a pagina do curso.\nif "{token}" == None: x\n',
    )
    contracts = [cli("check", "a.py", "--diff", "--full", exit=10), cli("check", "a.py", exit=10)]
    kept = [each["id"] for each in open_entries(contracts[1]) if each["checker"] == "scan"]
    keep = "decide", contracts[1]["id"], *(f"{id}=keep" for id in kept)
    cli("approve", (asked := cli(*keep, exit=10))["id"])
    contracts += [cli(*keep), asked]
    contracts += [cli("show", contracts[1]["id"], "--files", "--full"), cli("audit", "a.py")]
    assert len(kept) == 2 and f'T = "{token}"' in read("a.py")
    assert not [each for each in open_entries(contracts[2]) if each["checker"] == "scan"]
    stored = [path.read_bytes() for path in Path().glob(".segue*/**/*") if path.is_file()]
    assert not any(token[8:24].encode() in each for each in [*stored, str(contracts).encode()])
    assert cli("verify", exit=0)


def test_a_warning_is_shown_and_neither_fixed_nor_counted(runtime):
    settings("[checks.eslint]")
    write("eslint.config.mjs", 'export default [{ rules: { "prefer-const": "warn" } }];')
    write("a.js", typed := "let a = 1;\nconsole.log(a);\n")
    contract = check(runtime, "a.js")
    assert (contract.result, read("a.js")) == ("success", typed)
    assert "a.js:1: prefer-const" in contract.summary
    assert [found["severity"] for found in findings(contract, "SKIP")] == ["warning"]
    settings('command = ["eslint", "--max-warnings", "0"]')
    assert (check(runtime, "a.js").exit_code, read("a.js")[:5]) == (0, "const")


def test_typed_eslint_in_ci(runtime, monkeypatch):
    monkeypatch.setenv("CI", "true")
    settings("[checks.eslint]")
    write(
        "eslint.config.mjs",
        """\
        import ts from "typescript-eslint";
        export default [{
          files: ["*.ts"],
          languageOptions: { parser: ts.parser, parserOptions: { project: "./tsconfig.json" } },
          plugins: { ts: ts.plugin },
          rules: { "ts/no-unnecessary-type-assertion": "error" },
        }];
        """,
    )
    write("tsconfig.json", '{"include": ["*.ts"]}')
    write("a.ts", typed := "const price = 5;\nexport const total = price! * 100 + 7;\n")
    assert (check(runtime, "a.ts").exit_code, read("a.ts")) == (0, typed.replace("!", ""))


STRICT = 'export default [{ rules: { "no-undef": "error" } }];'


@pytest.mark.parametrize(
    ("config", "table"),
    [
        ("strict.mjs", 'command = ["eslint", "-c", "strict.mjs", "--fix", "{files}"]'),
        ("packages/a/eslint.config.mjs", ""),
    ],
)
def test_eslint_gets_its_flags_and_its_packages_configuration(runtime, config, table):
    settings(f"[checks.eslint]\n{table}")
    write("eslint.config.mjs", "export default [{}];")
    write(config, STRICT)
    write("packages/a/x.js", "nope();\n")
    assert rules(check(runtime, "packages/a/x.js"), "REVIEW") == ["no-undef"]


def test_eslints_suppressions_are_read_and_a_result_rests_on_them(runtime):
    settings("[checks.eslint]")
    write("eslint.config.mjs", STRICT)
    write("eslint-suppressions.json", '{"x.js": {"no-undef": {"count": 1}}}')
    write("x.js", "nope();\n")
    checked = check(runtime, "x.js")
    assert (checked.exit_code, rules(checked, "SKIP")) == (0, ["no-undef"])
    write("eslint-suppressions.json", "{}")
    assert runtime.show(checked.id).data["stale"]


def test_a_file_that_biome_ignores_passes(runtime):
    settings("[checks.biome]")
    write("biome.json", '{"files": {"includes": ["**", "!old"]}}')
    write("old/a.js", "debugger\n")
    assert check(runtime, "old/a.js").result == "success"


def test_tsc_builds_a_configuration_that_only_refers_to_others(runtime):
    settings("[checks.tsc]")
    write("tsconfig.json", '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}')
    write("tsconfig.app.json", '{"include": ["*.ts"]}')
    write("a.ts", 'export const a: number = "a";\n')
    assert (rules(check(runtime, "a.ts"), "REVIEW"), Path("a.js").exists()) == (["TS2322"], False)


def test_markdownlint_cli2_is_run_where_it_is_configured(runtime):
    settings("[checks.markdownlint]")
    write(".markdownlint-cli2.yaml", "globs: ['**/*.md']\nignores: [old.md]\n")
    for name in ("a.md", "old.md"):
        write(name, "# One\n\n### Three\n")
    assert [entry["path"] for entry in open_entries(check(runtime, "a.md", "old.md"))] == ["a.md"]


def test_markdownlints_fixes_keep_a_files_line_breaks(runtime):
    settings("[checks.markdownlint]")
    Path("a.md").write_bytes("\ufeff#  One\r\nText.\r\n".encode())
    assert (check(runtime, "a.md").exit_code, read("a.md")) == (0, "\ufeff# One\r\n\r\nText.\r\n")


def test_a_replay_does_not_take_todays_file_for_the_recorded_one(runtime):
    settings("[checks.eslint]")
    write("eslint.config.mjs", STRICT)
    write("x.js", "nope();\n")
    checked = check(runtime, "x.js")
    assert runtime.replay(checked.id).data == checked.data
    write("x.js", "\n")
    assert "a replay cannot" in runtime.replay(checked.id).reason


def test_eslint_hears_of_a_deleted_module_and_keeps_the_project_s_cache(runtime):
    rule = "(c) => ({ ImportDeclaration: (node) => fs.existsSync(node.source.value)"
    rule += ' || c.report({ node, message: "Missing." }) })'
    plugins = f"{{ own: {{ rules: {{ missing: {{ create: {rule} }} }} }} }}"
    config = f'export default [{{ plugins: {plugins}, rules: {{ "own/missing": 2 }} }}];'
    settings("[checks.eslint]")
    files = {"a-b.js": "", "c.js": 'import "./a-b.js";\n', ".eslintcache": "[]"}
    commit(files | {"eslint.config.mjs": f'import fs from "fs";\n{config}'})
    Path("a-b.js").unlink()
    assert places(check(runtime, "a-b.js")) == ["c.js:1:own/missing"]
    assert Path(".eslintcache").exists()


def test_eslint_takes_the_extensions_that_its_configuration_names(runtime):
    settings("[checks.eslint]")
    rules = 'rules: { "no-debugger": 2 }'
    write("eslint.config.mjs", f'export default [{{ files: ["**/*.{{es,es6}}"], {rules} }}];')
    write("a.es6", "debugger;\n")
    assert places(check(runtime)) == ["a.es6:1:no-debugger"]


def test_eslint_fixes_a_file_that_only_git_ignores(runtime):
    settings("[checks.eslint]")
    commit({"eslint.config.mjs": ESLINT, ".gitignore": "node_modules\n.segue\ngen\n"})
    write("gen/a.js", "let a = 1;\nexport { a };\n")
    assert (check(runtime, "gen/a.js").exit_code, read("gen/a.js")[:5]) == (0, "const")


def test_a_suggestion_that_is_placed_within_a_code_block_is_not_offered(runtime):
    block = "[{ text: text.slice(8), filename: '0.js' }]"
    processor = f"{{ preprocess: (text) => {block}, postprocess: (all) => all.flat() }}"
    rules = "{ files: ['**/*.js'], rules: { 'use-isnan': 2 } }"
    write(
        "eslint.config.mjs",
        f"export default [{{ files: ['**/*.md'], processor: {processor} }}, {rules}];",
    )
    settings('[checks.eslint]\nfiles = ["*.md", "a.js"]')
    write("a.md", "# Title\nf(a == NaN);\n")
    write("a.js", "f(a == NaN);\n")
    offered = {
        it["path"]: len(it["candidates"]) for it in open_entries(check(runtime, "a.md", "a.js"))
    }
    assert offered == {"a.md": 1, "a.js": 3}


def test_eslint_judges_the_importers_of_a_module_whatever_brings_its_rules(runtime):
    is_there = 'fs.readFileSync(node.source.value, "utf8").includes("export")'
    rule = f"(c) => ({{ ImportDeclaration: (node) => {is_there}"
    rule += ' || c.report({ node, message: "Missing." }) })'
    plugins = f"{{ own: {{ rules: {{ named: {{ create: {rule} }} }} }} }}"
    config = f'export default [{{ plugins: {plugins}, rules: {{ "own/named": 2 }} }}];'
    settings("[checks.eslint]")
    files = {"a.js": "export const a = 1;\n", "b.js": 'import { a } from "./a.js";\n'}
    commit(files | {"eslint.config.mjs": f'import fs from "fs";\n{config}'})
    write("a.js", "const a = 1;\n")
    assert places(check(runtime, "a.js")) == ["b.js:1:own/named"]


@pytest.mark.parametrize(
    ("program", "is_taken"),
    [("prettier2/bin-prettier.js", False), ("prettier/bin/prettier.cjs", True)],
)
def test_prettier_takes_a_script_only_if_its_walk_does(runtime, program, is_taken):
    settings(f'[checks.prettier]\ncommand = ["node", "node_modules/{program}", "src"]')
    write("src/a.js", "run( )\n")
    write("src/cli", "#!/usr/bin/env node\nrun( )\n")
    assert check(runtime, "src").exit_code == 0
    assert ["run();" in read(name) for name in ("src/a.js", "src/cli")] == [True, is_taken]


def test_no_fix_stands_of_a_program_that_breaks_the_file_with_one(runtime):
    fix = '(f) => f.replaceText(node, node.value == 1 ? "null" : "(")'
    report = f'(node) => c.report({{ node, message: "No.", fix: {fix} }})'
    rule = f'(c) => ({{ "Literal[value>0]": {report} }})'
    plugins = f'{{ own: {{ rules: {{ no: {{ meta: {{ fixable: "code" }}, create: {rule} }} }} }} }}'
    settings("[checks.eslint]")
    write(
        "eslint.config.mjs", f'export default [{{ plugins: {plugins}, rules: {{ "own/no": 2 }} }}];'
    )
    write("a.js", typed := "f(1);\nf(2);\n")
    entries = open_entries(check(runtime, "a.js"))
    assert read("a.js") == typed and len(entries) == 2
    assert "would break the file" in entries[0]["reason"]


def test_a_project_that_lost_its_only_configuration_does_not_pass(runtime):
    settings("[checks.tsc]")
    commit({"tsconfig.json": "{}", "a.ts": "export const a = 1;\n"})
    Path("tsconfig.json").unlink()
    contract = check(runtime, "tsconfig.json")
    assert contract.exit_code == 2 and "has no tsconfig.json" in contract.reason


@pytest.mark.parametrize(("name", "text"), [("a.d.ts", ""), ("a.ts", "declare global {}\n")])
def test_global_declarations_bring_in_every_file(runtime, name, text):
    settings("[checks.eslint]")
    commit({"eslint.config.mjs": ESLINT, "b.js": "debugger;\ndebugger; // eslint-disable-line\n"})
    write(name, text)
    contract = check(runtime, name)
    assert places(contract) == ["b.js:1:no-debugger"] and "suppressed" not in contract.summary


def test_a_file_that_its_only_checker_leaves_out_is_not_counted(runtime):
    settings("audit.languages = []\n[checks.eslint]")
    commit({"eslint.config.mjs": ESLINT, "a.js": "", "old/b.js": ""})
    assert check(runtime, "a.js", "old").reason == "Nothing to fix or decide in 1 file."


def test_prettier_is_not_failed_by_a_named_link_or_an_installed_file(runtime):
    settings('[checks.prettier]\ncommand = ["prettier", "src"]')
    for name in ("src/a.js", "src/node_modules/b.js", "c.js"):
        write(name, "run( )\n")
    Path("src/inner.js").symlink_to("a.js")
    Path("src/outer.js").symlink_to("../c.js")
    for name in ("src/node_modules/b.js", "src/outer.js"):
        contract = check(runtime, name)
        assert (contract.exit_code, contract.changed) == (0, []), name
    assert check(runtime, "src/inner.js").exit_code == 0
    assert (read("src/a.js"), Path("src/inner.js").is_symlink()) == ("run();\n", True)


@pytest.fixture
def workspace(runtime):
    settings("[checks.eslint]")
    config = "import { configs } from 'eslint-plugin-pnpm';\n"
    config += "export default [...configs.json, ...configs.yaml];"
    manifest = '{ "name": "a", "dependencies": { "acorn": "catalog:" } }\n'
    commit(
        {
            "eslint.config.mjs": config,
            "package.json": "{}\n",
            "docs/package.json": manifest,
            "pnpm-workspace.yaml": "packages: [docs]\ncatalog:\n  acorn: 8.0.0\n",
        }
    )


def test_what_an_eslint_plugin_writes_under_check_is_put_back(runtime, workspace):
    write("package.json", '{ "dependencies": { "ms": "2.0.0" } }\n')
    before = read("pnpm-workspace.yaml")
    contract = check(runtime, "package.json", check=True)
    assert contract.exit_code == 10 and read("pnpm-workspace.yaml") == before
    assert ".segue/displaced" in " ".join(contract.unverified)


def test_the_manifests_of_a_pnpm_workspace_are_judged_together(runtime, workspace):
    write("docs/package.json", '{ "name": "a" }\n')
    found = places(check(runtime, "docs/package.json", check=True))
    assert found == ["pnpm-workspace.yaml:3:pnpm/yaml-no-unused-catalog-item"]


def test_markdownlint_runs_alone_since_a_nested_configuration_can_make_it_write(project):
    write(".markdownlint.json", "{}")
    write("docs/.markdownlint-cli2.jsonc", '{ "fix": true }')
    assert not program_for(project, "markdownlint", CheckSettings()).only_reads


@pytest.mark.parametrize(("compiler", "name"), [("tsgo", "a.ts"), ("vue-tsc", "a.vue")])
def test_another_compiler_of_typescript_is_read_as_tsc_is(runtime, compiler, name):
    settings(f'[checks.tsc]\ncommand = ["{compiler}"]')
    code = 'const a: number = "";'
    write("tsconfig.json", '{"compilerOptions": {"skipLibCheck": true, "target": "esnext"}}')
    write(name, f'<script lang="ts">{code}</script>' if name == "a.vue" else code)
    assert f"{name}:1:TS2322" in places(check(runtime, name))
    assert not [*Path().glob("*.js")]


@pytest.mark.parametrize("flags", [[], ["--noEmit"]])
@pytest.mark.parametrize("more", ["", ', "noEmit": true', ', "outFile": "b.js", "module": "amd"'])
def test_an_older_tsc_is_asked_for_declarations_if_the_project_writes_them(runtime, flags, more):
    command = ["node_modules/older/node_modules/typescript/bin/tsc", *flags]
    settings(f"[checks.tsc]\ncommand = {json.dumps(command)}")
    write("tsconfig.json", f'{{"compilerOptions": {{"declaration": true, "types": []{more}}}}}')
    write("a.ts", "export const A = class { private x = 1 };\n" if "amd" not in more else "")
    before = {*Path().iterdir()}
    contract = check(runtime, "a.ts")
    assert {*Path().iterdir()} - before <= {Path(".segue")}
    assert contract.exit_code == (10 if subprocess.run(command).returncode else 0)


def test_a_fix_to_a_configuration_leaves_its_own_turn_fresh(runtime):
    settings("[checks.eslint]\n[checks.prettier]")
    write("eslint.config.mjs", 'export default [{rules:{"no-debugger":2}}]')
    write("a.js", "debugger;\n")
    checked = check(runtime)
    assert checked.changed == ["eslint.config.mjs: 1 fix applied"]
    assert decide(runtime, checked, **{open_entries(checked)[0]["id"]: "keep"}).exit_code == 0


def test_a_warning_that_has_become_an_error_is_new(runtime):
    settings("[checks.eslint]")
    config = 'export default [{ rules: { "no-debugger": 1 } }];'
    commit({"eslint.config.mjs": config, "a.js": "debugger;\n"})
    write("eslint.config.mjs", config.replace("1", "2"))
    assert places(check(runtime, changed="HEAD")) == ["a.js:1:no-debugger"]


def test_biome_formats_its_own_configuration_and_obeys_an_override(runtime):
    settings("[checks.biome]")
    override = {"includes": ["src/a.ts"], "formatter": {"indentStyle": "space"}}
    write("biome.json", json.dumps({"files": {"includes": ["**/*.ts"]}, "overrides": [override]}))
    write("src/a.ts", "export function a() { return 1 }\n")
    assert check(runtime).exit_code == 0 and "\n  return" in read("src/a.ts")
    assert subprocess.run(["node_modules/.bin/biome", "check"]).returncode == 0


def test_a_result_rests_on_a_configuration_that_the_command_names_as_its_path(project):
    entry = CheckSettings(command=["tsc", "--build", "web/tsconfig.json"])
    write("web/tsconfig.json", "{}")
    before = program_for(project, "tsc", entry).code()
    write("web/tsconfig.json", '{"files": []}')
    assert program_for(project, "tsc", entry).code() != before


def test_tsgo_is_given_no_cache_that_could_hide_an_error(runtime):
    settings('[checks.tsc]\ncommand = ["tsgo", "--noEmit"]')
    write("tsconfig.json", '{"compilerOptions": {"composite": true, "types": []}}')
    write("a.ts", "export const a = 1;")
    assert check(runtime, "a.ts").exit_code == 0
    assert not [*Path().glob("*.tsbuildinfo")]


@pytest.mark.parametrize(("name", "after"), [("a.md", '"a"\n'), ("a.js", "'a'\n")])
def test_a_fix_of_an_old_eslint_is_applied_only_to_a_script(runtime, name, after):
    """Version 5 prints this, with the range counted from the start of a code block."""
    fix = {"range": [0, 3], "text": "'a'"}
    message = {"ruleId": "quotes", "message": "No.", "line": 1, "column": 1, "fix": fix}
    write("said.json", json.dumps([{"filePath": str(Path(name).resolve()), "messages": [message]}]))
    lines = [
        "#!/bin/sh",
        'for word; do case "$word" in --output-file=*) out="${word#*=}";; esac; done',
        f"""grep -q '"' {name} || {{ echo [] > "$out"; exit; }}""",
        'cp said.json "$out"; exit 1',
    ]
    write("venv/bin/old-eslint", "\n".join(lines))
    Path("venv/bin/old-eslint").chmod(0o755)
    settings(f'[checks.eslint]\ncommand = ["old-eslint"]\nfiles = ["{name}"]')
    write(name, '"a"\n')
    assert (check(runtime, name).exit_code, read(name)) == (10 * (name == "a.md"), after)


@pytest.mark.parametrize("width", [80, 100, 200])
def test_prettier_accepts_the_json_that_init_writes(runtime, needs, width):
    needs("prettier")
    Path("segue.toml").unlink()
    own = '{\n  "own": [\n    "a"\n  ]\n}\n'
    commit({".prettierrc": f'{{ "printWidth": {width} }}\n', ".mcp.json": own})
    runtime.init(checks=True, hosts=["claude", "gemini", "cursor"])
    assert own[:-3] in read(".mcp.json")
    command = [
        "node_modules/.bin/prettier",
        "--check",
        ".claude/*.json",
        ".gemini",
        ".cursor/*.json",
    ]
    done = subprocess.run([*command, "--ignore-unknown"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
