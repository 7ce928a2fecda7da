"""Which files are checked, and that none passes in silence."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue import Runtime
from segue.checks import patterns
from segue.cli import main, sarif
from tests.support import DAMAGED, FIXED, commit, git, output, read, write

COMMENT = f"// {DAMAGED}"
LOST = "Voce nao tem permissao para abrir as configuracoes.\n"


@pytest.fixture
def audit(project):
    def run(*paths, folder=".", **args):
        with Runtime(folder) as runtime:
            return runtime.call("audit", {"paths": paths or ["."], **args})

    return run


@pytest.fixture
def hook(project, capfd, monkeypatch):
    def run(path, cwd="."):
        event = {"cwd": str(project / cwd), "tool_input": {"file_path": str(project / path)}}
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        assert main(["hook"]) == 0
        return capfd.readouterr().out

    return run


@pytest.fixture(params=["audit", "hook"])
def fixed(request):
    """Writes these files, has them audited one way or the other, and says which were fixed."""

    def run(*names):
        for name in names:
            write(name, COMMENT)
        if request.param == "audit":
            assert request.getfixturevalue("audit")().result != "failed"
        for name in names if request.param == "hook" else ():
            request.getfixturevalue("hook")(name)
        return [name for name in names if read(name) != COMMENT]

    request.getfixturevalue("project")
    return run


def skipped(contract):
    findings = output(contract)["findings"]
    return {finding["path"]: finding["rule"] for finding in findings if not finding["word"]}


@pytest.mark.parametrize("in_git", [True, False])
def test_only_the_projects_own_ignore_files_count(fixed, project, in_git):
    write(project.parent / ".gitignore", "*\n")
    write(".gitignore", "built/\n*.txt\n")
    write("docs/.gitignore", "!b.txt\n")
    if in_git:
        git("init")
    assert fixed("a.md", "built/a.md", "docs/a.txt", "docs/b.txt") == ["a.md", "docs/b.txt"]


def test_a_project_that_a_repository_above_it_ignores_is_read(fixed, project):
    git("init", cwd=project.parent)
    write(project.parent / ".gitignore", "*\n")
    assert fixed("a.md") == ["a.md"]


def test_a_tracked_file_counts_though_a_pattern_matches_it(fixed):
    git("init")
    write("notes/[old].md", "")
    write("gone.md", "")
    commit()
    Path("gone.md").unlink()
    write(".git/info/exclude", "notes/\n")
    assert fixed("notes/[old].md", "notes/o.md") == ["notes/[old].md"]


def test_listing_files_runs_no_command_that_the_repository_names(fixed):
    git("init")
    commit()
    git("config", "core.fsmonitor", "touch ran")
    assert (fixed("a.md"), Path("ran").exists()) == (["a.md"], False)


def test_another_checkout_is_left_to_whoever_works_in_it(fixed, hook):
    git("init")
    commit()
    git("worktree", "add", ".claude/worktrees/other")
    git("init", "clone")
    inside = ".claude/worktrees/other"
    assert fixed("a.md", f"{inside}/a.md", "clone/a.md") == ["a.md"]
    assert "accents restored" in hook(f"{inside}/a.md", cwd=inside)


@pytest.mark.parametrize("in_git", [True, False])
def test_a_folder_that_is_ignored_is_read_when_it_is_named(audit, in_git):
    if in_git:
        git("init")
    write(".gitignore", "built/\ndraft.md\n")
    write("built/a.md", DAMAGED)
    write("docs/draft.md", DAMAGED)
    contract = audit("built", "docs")
    assert (read("built/a.md"), read("docs/draft.md")) == (FIXED, DAMAGED)
    assert contract.unverified == ["docs: the folder holds no file that can be checked"]


def test_a_folder_with_nothing_to_read_says_so(audit):
    write("pictures/a.png", "\0")
    contract = audit("pictures")
    assert (contract.result, contract.exit_code) == ("partial", 0)
    assert contract.reason == "Nothing to read in pictures."


@pytest.mark.parametrize("in_git", [True, False])
def test_a_name_that_is_not_utf_8_is_reported_and_stops_nothing(audit, in_git):
    if in_git:
        git("init")
    write(os.fsdecode(b"caf\xe9.md"), DAMAGED)
    write(os.fsdecode(b"caf\xe9.png"), "")
    write("a.md", DAMAGED)
    contract = audit()
    assert (contract.result, read("a.md")) == ("partial", FIXED)
    assert contract.unverified == [
        "caf\\xe9.md: not read. The file's name is not UTF-8; rename it."
    ]


def test_exclude_has_gitignores_rules(fixed):
    write("segue.toml", '[audit]\nexclude = ["docs/*.md", "!docs/keep.md", "./old", "**/x/**"]')
    names = "docs/sub/b.md", "docs/keep.md", "docs/old/a.md", "docs/a.md", "old/a.md", "y/x/z/a.md"
    assert fixed(*names) == list(names[:3])


PARTS = ["a", "b", "*", "**", "/", "/", "?", "[ab]", "[!a]", "[a-c]", "\\*", ".", " "]
NAMES = [
    f"{folder}{name}" for folder in ("", "a/", "b/", "a/b/") for name in ("c", "ab", "*", "a.b")
]


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from(["", "", "!"]), st.lists(st.sampled_from(PARTS), max_size=5)),
        max_size=3,
    )
)
def test_patterns_match_as_gits_do(project, drawn):
    lines = [sign + "".join(parts) for sign, parts in drawn]
    if not Path(".git").exists():
        git("init")
        for name in NAMES:
            write(name, "")
    Path(".git/info/exclude").write_text("\n".join(lines))
    listed = subprocess.check_output(["git", "ls-files", "-zo", "--exclude-standard"], text=True)
    parsed = patterns.parse(lines)
    assert {name for name in NAMES if not patterns.covers(parsed, name)} == {
        *listed.split("\0")
    } & {*NAMES}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("lines", "path", "covered"),
    [
        (["a", "!a/b"], "a/b", True),
        (["a/**", "!a/b"], "a/b", False),
        (["/**", "!a"], "a/b", True),
        (["a[!x]b"], "a/b", False),
        (["***/b"], "x/y/b", True),
        (["b"], "line\nbreak/b", True),
        (["cafe\u0301"], "caf\xe9/a", True),
        (["caf\xe9"], "cafe\u0301/a", True),
        (["[a", "a\\", "[z-b]", "[[:alpha:]]", "b"], "b", True),
        (["[a"], "[a", False),
        (["[a-Z]*.md"], "a.md", True),
        (["app/[user-id]"], "app/s/p.md", True),
        (["[\\]].md"], "].md", True),
        (["[]a].md"], "a.md", True),
        (["[a\\-z].md"], "b.md", False),
        (["[a/b].md"], "a.md", True),
        (["docs\\/a.md"], "docs/a.md", True),
        (["a\0[b]"], "ab", False),
    ],
)
def test_patterns_at_the_edges(lines, path, covered):
    assert patterns.covers(patterns.parse(lines), path) == covered


def test_pathspec_is_imported_only_for_a_pattern(project):
    write(".gitattributes", "* text=auto\n")
    write(".gitignore", "# Nothing yet.\n")
    write("a.md", DAMAGED)
    script = """if True:
        import sys, segue
        segue.Runtime(".").call("audit", {"paths": ["."]})
        print("pathspec" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
    write(".gitattributes", "api/** linguist-generated\n")
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


def test_files_that_nobody_writes_by_hand_are_skipped_with_their_reason(audit):
    write(".gitattributes", "api/** linguist-generated=true\nvendor/ours/** -linguist-vendored\n")
    write("lib/.gitattributes", "*.js text linguist-vendored\nown.js !linguist-vendored\n")
    rules = {
        "api/a.ts": "generated",
        "lib/sub/a.js": "vendored",
        "public/vendor/a.js": "vendored",
        "src/a.generated.ts": "generated",
        "shop/migrations/0001.js": "migration",
    }
    own = ["vendor/ours/a.js", "lib/own.js", "docs/migrations/guide.md", "src/vendors.js"]
    for name in [*rules, *own]:
        write(name, COMMENT)
    assert skipped(audit()).items() >= rules.items()
    assert [name for name in [*rules, *own] if read(name) != COMMENT] == own
    assert audit("api/a.ts").changed == []
    assert audit("api/a.ts", format="typescript").data["fixed"] == 2


@pytest.mark.parametrize(
    ("name", "head", "generated"),
    [
        ("a.ts", "/* eslint-disable */\n/**\n * Do not edit this file.\n */\n", True),
        ("a.js", "\ufeff#!/bin/node\r\n// @generated\r\n", True),
        ("a.js", "// Arquivo gerado automaticamente.\n", True),
        ("a.md", "---\nid: a\n---\n<!-- DO NOT EDIT -->\n\n", True),
        ("a.md", "# DO NOT EDIT\n\n", False),
        ("a.js", 'const banner = "DO NOT EDIT";\n', False),
        ("a.js", "// The ids are generated by the server.\n", False),
    ],
)
def test_a_notice_counts_in_the_comments_that_open_a_file(audit, name, head, generated):
    write(name, head + COMMENT)
    assert (skipped(audit(name)).get(name) == "generated") == generated


def test_unknown_kinds_that_lack_accents_are_named_by_kind(audit, hook):
    for name in ("a.xyz", "b.xyz", "c.abc", "vendor/d.abc"):
        write(name, LOST)
    write("right.xyz", FIXED)
    write("english.xyz", "The video and the menu are in this area of the site.\n")
    contract = audit()
    assert (contract.result, contract.next, contract.data["unread"]) == ("partial", "continue", 3)
    assert [fact.partition(":")[0] for fact in contract.unverified] == ["a.xyz, b.xyz", "c.abc"]
    strict = audit(strict=True)
    assert (strict.exit_code, "segue audit --strict ." in strict.instruction) == (10, True)
    assert audit("right.xyz", strict=True).result == "success"
    assert ("a.xyz: not read" in hook("a.xyz"), hook("right.xyz")) == (True, "")


def test_a_decide_does_not_forget_what_was_not_read(audit):
    write("a.xyz", LOST)
    write("a.md", "Eu moro em Sao Paulo com meu gato.\n")
    with Runtime() as runtime:
        decided = runtime.call("decide", {"turn": audit(strict=True).id, "accept_rest": True})
    assert (decided.result, decided.exit_code, decided.data["review"]) == ("partial", 10, 0)


@pytest.mark.parametrize(("setting", "exit"), [("review", 10), ("skip", 0)])
def test_strings_in_code_are_asked_about_or_skipped_as_the_settings_say(audit, setting, exit):
    write("segue.toml", f'audit.strings = "{setting}"')
    code = 'throw new Error("Voce nao tem saldo para sacar.");\n'
    write("a.js", COMMENT + code)
    contract = audit("a.js")
    assert (contract.exit_code, read("a.js")) == (exit, f"// {FIXED}{code}")
    assert [finding["rule"] for finding in output(contract)["findings"]][-2:] == [
        "string",
        "string",
    ]


def test_an_ascii_file_gets_a_named_encoding_only_if_its_format_allows(audit):
    write("pt-BR.json", '{"a": "Voce nao veio."}')
    write("a.html", '<meta charset="utf-8"><p>Voce nao veio.</p>')
    write("a.txt", DAMAGED)
    audit(encoding="cp1252")
    assert json.loads(Path("pt-BR.json").read_bytes()) == {"a": "Você não veio."}
    assert "Você" in read("a.html")
    assert Path("a.txt").read_bytes() == FIXED.encode("cp1252")


def test_sarif_keeps_the_most_severe_results_within_the_limit(project, capfd, monkeypatch):
    monkeypatch.setattr(sarif, "LIMIT", 2)
    write("a.md", f"Eu moro em Sao Paulo com meu gato.\n\n{DAMAGED}")
    main(["audit", "--check", "--format", "sarif", "a.md"])
    printed = capfd.readouterr()
    (run,) = json.loads(printed.out)["runs"]
    assert [result["level"] for result in run["results"]] == ["error", "error"]
    (notice,) = run["invocations"][0]["toolExecutionNotifications"]
    assert "leaves out the 1 least severe of 3" in notice["message"]["text"]
    assert notice["message"]["text"] in printed.err


def test_publish_names_the_audit_that_clears_a_generated_file(audit):
    write("generated/a.md", FIXED)
    audit("generated/a.md")
    with Runtime() as runtime:
        refused = runtime.call("publish", {"path": "generated/a.md", "remote": "site.git"})
    assert refused.instruction.endswith("segue audit --as=markdown generated/a.md")


def test_a_submodule_that_is_not_fetched_is_no_fault(project, cli):
    git("init", "--quiet")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendored")
    Path("vendored").mkdir()
    write("a.md", "Bom dia.")
    assert cli("audit", ".", "--strict", exit=0)["unverified"] == []
