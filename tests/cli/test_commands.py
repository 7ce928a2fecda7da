"""The installed command: its flags, streams and exit codes."""

import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from segue.cli.parser import names, parse
from tests.support import SEGUE, drop_in, effects, output, write

TYPED = "Voce nao viu que a pagina esta vazia?\n"
RIGHT = "Você não viu que a página está vazia?\n"


@pytest.mark.parametrize("name", names())
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([name, "--help"])
    assert f"usage: segue {name}" in capsys.readouterr().out


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["adit"],
        ["audit"],
        ["audit", "--nope", "a.md"],
        ["call", "audit", "--args", "[1]"],
        ["call", "audit", "--args", "[" * 100_000],
        ["decide", "nosuch", "r1"],
        ["decide", "nosuch", "--from", "missing.json"],
        ["approve", "nosuch", "--expires", "soon"],
        ["show", "nosuch"],
    ],
    ids=lambda words: " ".join(words)[:40],
)
def test_a_usage_error_is_a_failed_contract_with_a_remedy(cli, words):
    assert cli(*words, exit=2)["instruction"]


def test_audit_decide_audit(cli, store):
    write("a.md", TYPED)
    audited = cli("audit", "a.md", exit=10)
    found = [each for each in output(audited)["findings"] if each["verdict"] == "REVIEW"]
    first, *rest = [(each["id"], each["candidates"][0]["text"]) for each in found]
    cli("decide", audited["id"], "=".join(first), exit=10)
    Path("choices.json").write_text(json.dumps(dict(rest)), "utf-16")
    cli("decide", audited["id"], "--from", "choices.json", exit=0)
    cli("audit", "--check", "a.md", exit=0)
    assert Path("a.md").read_text() == RIGHT


def test_the_instruction_repeats_the_audit_as_it_was_asked_for(cli):
    Path("-a b.xyz").write_bytes("Voce nao vê.".encode("cp1252"))
    checked = cli("audit", "./-a b.xyz", "--check", "--as", "text", "--encoding", "cp1252")
    words = shlex.split(checked["instruction"].rpartition("run: segue")[2])
    assert cli(*words)["changed"] == ["-a b.xyz: 2 accents restored"]


def test_the_artifact_opens_from_the_callers_folder(cli, project):
    write("docs/a.md", RIGHT)
    contract = cli("audit", "a.md", cwd="docs")
    assert (project / "docs" / contract["artifact"]).is_file()


def test_the_filter_sends_text_out_and_the_contract_to_standard_error(cli):
    done = cli.raw("audit", "-", "--json", input=b"Voce nao respondeu.\r\n")
    assert (done.stdout.decode(), done.returncode) == ("Você não respondeu.\r\n", 0)
    assert json.loads(done.stderr)["data"]["fixed"] == 2


def test_a_filter_that_fails_loses_no_text(cli):
    done = cli.raw("audit", "-", input=b"Voce v\xea")
    assert (done.stdout, done.returncode, b"--encoding" in done.stderr) == (b"Voce v\xea", 2, True)


def test_long_output_is_cut_and_names_the_command_for_the_rest(cli):
    # Each `esta` stands before another word, so that no group answers two of them.
    write("a.md", "".join(f"Voce nao viu que ela esta {n} dias fora?\n\n" for n in range(400)))
    audited = cli("audit", "a.md", exit=10)
    assert f"segue show {audited['id']} --full" in audited["summary"]
    assert "r400 " in cli("show", audited["id"], "--full")["summary"]
    assert len(cli.raw("audit", "a.md").stdout.decode()) < 8000


def test_colour_is_for_terminals(cli):
    reader, writer = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run([SEGUE, "log"], stdout=writer, env=environment | {"TERM": "xterm"})
    assert b"\x1b[" in os.read(reader, 999)
    assert b"\x1b[" not in cli.raw("log").stdout
    os.close(reader)
    os.close(writer)


def test_output_is_utf_8_whatever_the_locale(cli, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    write("a.md", TYPED)
    assert "página" in cli.raw("audit", "a.md").stdout.decode()


def test_commands_that_record_exit_0_and_a_drain_10_while_items_wait(cli, store):
    drop_in('@tool(effect="external")\ndef buy(price: float): mark(price)')
    cli("call", "buy", "--enqueue", exit=0)
    cli("work", "--drain", exit=10)
    cli("answer", cli("queue", exit=0)["data"]["items"][0]["id"], "--args", {"price": 9}, exit=0)
    asked = cli("work", "--drain", exit=10) and cli("queue")["data"]["items"][0]["id"]
    cli("approve", asked, "--max", "price=10", "--expires", "1h", "--by", "me", exit=0)
    cli("work", "--drain", exit=0)
    assert effects() == ["9.0"]
    cli("verify", exit=0)


def test_an_audit_imports_no_agent_and_nothing_heavy(project):
    drop_in('mark("imported")')
    write("a.md", TYPED)
    code = "import sys, segue.cli; segue.cli.main(['audit', 'a.md']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"asyncio", "pydantic", "mcp", "starlette", "psycopg", "yaml", "tree_sitter"}
    assert ("segue.accents" in loaded, heavy & set(loaded), effects()) == (True, set(), [])
