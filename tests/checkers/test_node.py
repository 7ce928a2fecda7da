"""The real eslint, prettier and secretlint."""

from pathlib import Path

import pytest

from tests.checkers.support import check, decide, findings, open_entries, read, rules, settings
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
    contracts.append(cli("decide", contracts[1]["id"], *(f"{id}=keep" for id in kept)))
    contracts += [cli("show", contracts[1]["id"], "--files", "--full"), cli("audit", "a.py")]
    assert len(kept) == 2 and f'T = "{token}"' in read("a.py")
    assert not [each for each in open_entries(contracts[2]) if each["checker"] == "scan"]
    stored = [path.read_bytes() for path in Path().glob(".segue*/**/*") if path.is_file()]
    assert not any(token[8:24].encode() in each for each in [*stored, str(contracts).encode()])
    assert cli("verify", exit=0)
