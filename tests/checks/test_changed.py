"""`--changed`, on real git repositories."""

import os
from pathlib import Path

import pytest

from tests.support import DAMAGED, DOUBTFUL, FIXED, commit, git, output, read, write

OLD = "".join(f"Voce nao recebeu {n} avisos.\n\n" for n in range(5))


@pytest.fixture
def history(repository):
    write("old.md", OLD)
    commit()
    return repository


def audit(runtime, revision="HEAD"):
    contract = runtime.call("audit", {"paths": ["."], "changed": revision})
    assert contract.result != "failed", contract.reason
    return contract


def test_with_nothing_changed_nothing_is_audited(history, cli):
    assert cli("audit", "--changed", exit=0)["data"]["files"] == 0
    assert read("old.md") == OLD


def test_a_folder_after_the_flag_is_not_taken_for_a_revision(history, cli):
    write("added.md", DAMAGED)
    cli("audit", "--changed", ".", exit=0)
    assert (read("old.md"), read("added.md")) == (OLD, FIXED)


def test_staged_unstaged_new_and_untracked_lines_count(history, cli):
    write("old.md", f"{DAMAGED}\n{OLD}")
    write("added.md", DAMAGED)
    git("add", ".")
    write("old.md", f"{DAMAGED}\n{OLD}{DAMAGED}")
    write("docs/untracked.md", DAMAGED)
    write(".gitignore", "ignored.md\n")
    write("ignored.md", DAMAGED)
    cli("audit", "--changed", exit=0)
    assert read("old.md") == f"{FIXED}\n{OLD}{FIXED}"
    assert (read("added.md"), read("docs/untracked.md")) == (FIXED, FIXED)
    assert read("ignored.md") == DAMAGED


def test_a_rename_or_a_deletion_changes_no_line(history, runtime):
    write("short.md", f"{DAMAGED}Outra linha.\n{DAMAGED}")
    write("gone.md", "Outro texto.\n")
    commit()
    git("mv", "old.md", "new.md")
    write("new.md", OLD + DAMAGED)
    write("short.md", DAMAGED * 2)
    Path("gone.md").unlink()
    audit(runtime)
    assert (read("new.md"), read("short.md")) == (OLD + FIXED, DAMAGED * 2)


def test_before_the_first_commit_everything_is_new(repository, runtime):
    write("staged.md", DAMAGED)
    git("add", ".")
    write("untracked.md", DAMAGED)
    audit(runtime)
    assert (read("staged.md"), read("untracked.md")) == (FIXED, FIXED)


def test_a_branch_is_compared_from_where_it_forked(history, runtime):
    git("branch", "topic")
    write("old.md", "Tudo novo.\n")
    commit()
    git("switch", "--quiet", "topic")
    write("old.md", OLD + DAMAGED)
    commit()
    audit(runtime, "main")
    assert read("old.md") == OLD + FIXED


def test_in_a_subfolder_only_that_folder_is_audited(history, cli):
    write("docs/a.md", OLD)
    commit()
    git("config", "diff.relative", "true")
    for name in ("old.md", "docs/a.md"):
        write(name, OLD + DAMAGED)
    cli("audit", "--changed", cwd=history / "docs", exit=0)
    assert (read("docs/a.md"), read("old.md")) == (OLD + FIXED, OLD + DAMAGED)


def test_a_users_diff_settings_change_nothing(history, runtime):
    settings = "diff.noprefix=true color.ui=always diff.external=false diff.interHunkContext=20"
    for setting in settings.split():
        git("config", *setting.split("="))
    write("old.md", f"{DAMAGED}\n{OLD}{DAMAGED}")
    audit(runtime)
    assert read("old.md") == f"{FIXED}\n{OLD}{FIXED}"


def test_the_diffs_context_variable_changes_nothing(history, runtime, monkeypatch):
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=9")
    write("old.md", OLD + DAMAGED)
    audit(runtime)
    assert read("old.md") == OLD + FIXED


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_crlf_files_have_the_same_lines(repository, runtime, autocrlf):
    git("config", "core.autocrlf", autocrlf)
    Path("a.md").write_text(OLD, "utf-8", newline="\r\n")
    commit()
    Path("a.md").write_text(OLD + DAMAGED, "utf-8", newline="\r\n")
    audit(runtime)
    assert read("a.md") == (OLD + FIXED).replace("\n", "\r\n")


def test_a_lone_carriage_return_ends_a_line_though_not_for_git(repository, runtime):
    old = f"Um\rdois\r{DAMAGED}{DAMAGED}"
    Path("a.txt").write_bytes(old.encode())
    commit()
    Path("a.txt").write_bytes(f"{old}Fim\r{DAMAGED}".encode())
    audit(runtime)
    assert read("a.txt") == f"{old}Fim\r{FIXED}"


def test_a_file_that_git_takes_for_binary_is_audited_whole(repository, runtime):
    Path("a.md").write_text(DAMAGED, "utf-16")
    commit()
    Path("a.md").write_text(DAMAGED * 2, "utf-16")
    audit(runtime)
    assert Path("a.md").read_text("utf-16") == FIXED * 2


def test_odd_names_and_lines_that_look_like_a_diff_are_read_rightly(repository, runtime):
    names = ["a b.md", "ação.md", 'as "pas".md', "-a.md", "a\tb.md", "a\nb.md", "a\\b.md", "b/a.md"]
    for name in names:
        write(name, OLD)
    commit()
    mimic = "```\n++ b/ação.md\n@@ -1 +1,9 @@\ndiff --git a/x b/x\n```\n"
    for name in names:
        write(name, OLD + mimic + DAMAGED)
    audit(runtime)
    assert [read(name) for name in names] == [OLD + mimic + FIXED] * len(names)


def test_a_name_that_is_not_utf_8_does_not_stop_the_audit_of_another_file(history, cli):
    Path(os.fsdecode(b"a\xe7.bin")).touch()
    write("old.md", OLD + DAMAGED)
    cli("audit", "old.md", "--changed", exit=0)
    assert read("old.md") == OLD + FIXED


def test_only_changed_lines_are_asked_about_and_decided(repository, cli):
    write("a.md", f"{DOUBTFUL}\n")
    commit()
    write("a.md", f"{DOUBTFUL}\nEle nasceu em Sao Carlos.\n")
    audited = cli("audit", "--changed", exit=10)
    assert {each["line"] for each in output(audited)["findings"]} == {3}
    cli("decide", audited["id"], "r1=São", exit=0)
    assert read("a.md") == f"{DOUBTFUL}\nEle nasceu em São Carlos.\n"
    cli("audit", "--changed", exit=0)
    cli("audit", "a.md", exit=10)


@pytest.mark.parametrize("revision", ["nope", "--output=x", "old.md"])
def test_an_unknown_revision_is_named(history, cli, revision):
    assert repr(revision) in cli("audit", f"--changed={revision}", exit=2)["reason"]


def test_outside_git_the_cause_is_named(cli, project, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.parent))
    write("a.md", DAMAGED)
    assert "needs a git repository" in cli("audit", "--changed", exit=2)["reason"]
    assert read("a.md") == DAMAGED
