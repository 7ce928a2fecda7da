"""The real oxlint and oxfmt."""

import json
import subprocess

import pytest

from tests.checkers.support import check, commit, decide, lay_out, places, read, settings
from tests.support import write

OLDER = "node_modules/older/node_modules/oxlint/bin/oxlint"
RULES = {"no-debugger": "error", "import/named": "error"}
CONFIG = {"plugins": ["import"], "ignorePatterns": ["old"], "rules": RULES}


@pytest.fixture(autouse=True)
def installed(runtime, needs):
    needs("oxlint", "oxfmt")
    settings("audit.languages = []")
    commit({".gitignore": "node_modules\n.segue\n", ".oxlintrc.json": json.dumps(CONFIG)})


@pytest.mark.parametrize("program", ["oxlint", OLDER])
def test_a_file_that_oxlint_ignores_passes_and_another_does_not(runtime, program):
    settings(f'[checks.oxlint]\ncommand = ["{program}"]')
    lay_out({"old/a.js": "debugger;\n", "a,b%.vue": "<p>é😀</p>\n<script>\ndebugger\n</script>\n"})
    assert check(runtime, "old/a.js").exit_code == 0
    assert places(check(runtime, "a,b%.vue")) == ["a,b%.vue:3:no-debugger"]


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_finding_has_its_line_however_the_file_is_saved(runtime, start, end):
    settings("[checks.oxlint]")
    lay_out({"a.js": f'{start}run("✔✔✔✔✔✔✔");{end}debugger;{end}run();{end}'})
    assert places(check(runtime, "a.js")) == ["a.js:2:no-debugger"]


def test_a_removed_export_is_found_in_its_importer_and_the_old_finding_is_not(runtime):
    settings("[checks.oxlint]")
    user = 'import { a } from "./lib.js";\na();\ndebugger;\n'
    commit({"lib.js": "export function a() {}\n", "user.js": user})
    lay_out({"lib.js": "export function b() {}\n"})
    assert places(contract := check(runtime, changed="HEAD")) == ["user.js:1:import/named"]
    assert not decide(runtime, contract, r1="keep").changed


@pytest.mark.parametrize(
    ("flags", "options", "code"),
    [([], {}, 0), (["--deny-warnings"], {}, 10), ([], {"denyWarnings": True}, 10)],
)
def test_a_new_warning_beside_an_old_error_counts_only_if_it_is_denied(
    runtime, flags, options, code
):
    settings(f"[checks.oxlint]\ncommand = {json.dumps(['oxlint', *flags])}")
    commit({".oxlintrc.json": json.dumps(CONFIG | {"options": options}), "a.js": "debugger;\n"})
    lay_out({"a.js": "debugger;\nconst unused = 1;\n"})
    assert check(runtime, changed="HEAD").exit_code == code


def test_a_syntax_error_cannot_be_kept_and_an_unused_directive_can(runtime):
    flag = "--report-unused-disable-directives-severity=error"
    settings(f'[checks.oxlint]\ncommand = ["oxlint", "{flag}"]')
    lay_out({"a.ts": "let = = 3;\n", "b.js": "// oxlint-disable-next-line no-debugger\nrun();\n"})
    assert places(contract := check(runtime)) == ["a.ts:1:syntax", "b.js:1:unused-directive"]
    assert "cannot be kept" in decide(runtime, contract, r1="keep").reason
    assert decide(runtime, contract, r2="keep").changed


@pytest.mark.parametrize("name", ["oxlint", "oxfmt"])
def test_a_tracked_file_that_git_ignores_is_left_as_the_project_s_command_leaves_it(runtime, name):
    settings(f"[checks.{name}]")
    commit({"dist/a.js": "run();\n"})
    commit({".gitignore": "node_modules\n.segue\ndist\n"})
    lay_out({"dist/a.js": "debugger ;\n"})
    assert b"dist" not in subprocess.run([name], capture_output=True).stdout
    assert check(runtime, changed="HEAD").exit_code == 0
    assert read("dist/a.js") == "debugger ;\n"


def test_oxfmt_obeys_an_inner_configuration_and_names_a_syntax_error(runtime):
    settings("[checks.oxfmt]")
    lay_out({"in/.oxfmtrc.json": '{ "semi": false }\n', "in/a.js": "run( );\n", "b.js": "run( )\n"})
    assert check(runtime, "in/a.js", "b.js").exit_code == 0
    assert (read("in/a.js"), read("b.js")) == ("run()\n", "run();\n")
    lay_out({"b.js": "let = = 3;\n"})
    assert "Unexpected token" in check(runtime, "b.js").reason


@pytest.mark.parametrize("broken", ["b.yml", "b.json", "[b].ts"])
def test_a_file_to_format_hides_no_syntax_error_in_another(runtime, broken):
    settings("[checks.oxfmt]")
    lay_out({"a.js": "run( )\n", broken: "[1\n"})
    contract = check(runtime, "a.js", broken)
    assert [failure.path for failure in contract.output.failures] == [broken]
    assert read("a.js") == "run();\n"


def test_a_formatter_s_error_that_names_no_file_is_not_hidden_by_another_file(runtime):
    program = '#!/bin/sh\nnode_modules/.bin/oxfmt "$@" 2>/dev/null\n'
    write("../quiet/oxfmt", program).chmod(0o755)
    settings('[checks.oxfmt]\ncommand = ["../quiet/oxfmt"]')
    lay_out({"a.js": "run( )\n", "b.json": "[1\n"})
    assert check(runtime, "a.js", "b.json").exit_code == 2
