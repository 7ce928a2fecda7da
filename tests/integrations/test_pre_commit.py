"""The hooks, installed by the real pre-commit from a git URL, with the documented settings."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import DAMAGED, DOUBTFUL, FIXED, documented, git, read, write

CONFIG = ".pre-commit-config.yaml"


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


def pre_commit(*words):
    return run(sys.executable, "-m", "pre_commit", *words)


def try_commit(message):
    git("add", "--all")
    return run("git", "commit", "--message", message)


def last_message():
    return git("log", "-1", "--format=%B").strip()


# One test, because pre-commit takes most of its time to install Segue.
def test_commits_are_audited(repository, release, cli, tmp_path, monkeypatch):
    pytest.importorskip("pre_commit")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    write(CONFIG, re.sub(r"repo: \S+", f"repo: {release.as_uri()}", documented(CONFIG)))
    code, said = pre_commit("install", "--install-hooks")
    assert code == 0, said
    a_fix_stops_the_commit_until_it_is_staged()
    a_review_stops_the_commit_until_it_is_decided(cli)
    the_printed_decide_works_with_unstaged_changes_back(cli)
    a_message_is_fixed_on_its_way_in()
    a_review_in_a_message_is_decided_once(cli)
    changed_keeps_to_the_staged_lines()
    parallel_runs_share_one_ledger(cli, monkeypatch)


def a_fix_stops_the_commit_until_it_is_staged():
    write("-a b.md", DAMAGED)
    write("main.zig", f"// {DAMAGED}")
    code, said = try_commit("Add a page")
    assert (code, read("-a b.md"), read("main.zig")) == (1, FIXED, f"// {DAMAGED}")
    assert "2 accents restored" in said
    assert try_commit("Add a page")[0] == 0


def a_review_stops_the_commit_until_it_is_decided(cli):
    write("b.md", DOUBTFUL)
    code, said = try_commit("Add another")
    assert code == 1
    cli("decide", re.search(r"segue decide (\w+)", said)[1], "r1=São", exit=0)
    assert try_commit("Add another")[0] == 0
    assert "São Paulo" in git("show", "HEAD:b.md")


def the_printed_decide_works_with_unstaged_changes_back(cli):
    write("e.md", DOUBTFUL)
    git("add", "e.md")
    write("e.md", f"{FIXED}\n{DOUBTFUL}")
    code, said = run("git", "commit", "--message", "Add part of a page")
    assert (code, "Restored changes" in said) == (1, True)
    cli("decide", re.search(r"segue decide (\w+)", said)[1], "r1=São", exit=0)
    assert read("e.md") == f"{FIXED}\n{DOUBTFUL.replace('Sao', 'São')}"
    assert try_commit("Add a third")[0] == 0


def a_message_is_fixed_on_its_way_in():
    write("c.md", FIXED)
    trailer = "Reviewed-by: Joao Nao <voce@example.com>"
    code, said = try_commit(f"fix(sessao): o login nao funciona para voce\n\n{trailer}")
    assert code == 0
    assert "2 accents restored" in said
    assert last_message() == f"fix(sessao): o login não funciona para você\n\n{trailer}"


def a_review_in_a_message_is_decided_once(cli):
    write("d.md", FIXED)
    code, said = try_commit("Corrige o frete de Sao Paulo para todos os clientes")
    assert code == 1
    cli("decide", re.search(r"segue decide (\w+)", said)[1], "r1=São", exit=0)
    git("commit", "--file", ".git/COMMIT_EDITMSG")
    assert last_message() == "Corrige o frete de São Paulo para todos os clientes"


def changed_keeps_to_the_staged_lines():
    plain = read(CONFIG)
    write(CONFIG, plain.replace("id: segue\n", "id: segue\n        args: [--changed=HEAD, --]\n"))
    write("old.md", DAMAGED)
    git("add", "--all")
    git("commit", "--no-verify", "--message=Add an old page")
    write("old.md", f"{DAMAGED}\n{DAMAGED}")
    assert try_commit("Extend it")[0] == 1
    assert read("old.md") == f"{DAMAGED}\n{FIXED}"
    write(CONFIG, plain)


def parallel_runs_share_one_ledger(cli, monkeypatch):
    parallel = "id: segue\n        require_serial: false\n"
    write(CONFIG, read(CONFIG).replace("id: segue\n", parallel))
    monkeypatch.delenv("PRE_COMMIT_NO_CONCURRENCY", raising=False)
    monkeypatch.setenv("SEGUE_HOME", str(Path("fresh-ledger").resolve()))
    paths = [write(f"many/{n}.md", DAMAGED) for n in range(16)]
    _, said = pre_commit("run", "segue", "--verbose", "--files", *paths)
    assert [read(path) for path in paths] == [FIXED] * 16
    turns = re.findall(r"\[audit (\w+)\]", said)
    assert sum(len(cli("undo", turn, exit=0)["changed"]) for turn in turns) == 16
    assert [read(path) for path in paths] == [DAMAGED] * 16
    cli("verify", exit=0)


def test_many_audits_may_create_the_ledger_at_once(cli):
    """pre-commit runs only as many at a time as the machine has cores."""
    paths = [write(f"{n}.md", DAMAGED) for n in range(6)]
    for process in [cli.start("audit", path) for path in paths]:
        said, _ = process.communicate()
        assert process.returncode == 0, said
    assert [read(path) for path in paths] == [FIXED] * 6
    cli("verify", exit=0)
