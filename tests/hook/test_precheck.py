"""The hook passes over a plainly English file, and over none that an audit would act on."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from segue.hook.precheck import needs_no_audit
from tests.support import DAMAGED, DOUBTFUL, write

ENGLISH = "The video and the menu are in this area of the site.\n"


def event(path):
    return json.dumps({"tool_input": {"file_path": path}}).encode()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("notes.md", f"# Usage\n\n{ENGLISH}\nSee [the rest](other.md#getting-started).\n"),
        ("notes.MD", f"\ufeff{ENGLISH}".replace("\n", "\r\n")),
        ("locales/en.json", '{"ok": "OK", "save": "Save the video"}'),
        ("main.py", f"# {ENGLISH}print('Saved the file.')\n"),
        ("main.zig", f"// {ENGLISH}"),
    ],
)
def test_an_english_file_starts_no_runtime_and_leaves_no_record(project, path, text):
    write(path, text)
    command = [sys.executable, "-X", "importtime", "-m", "segue", "hook"]
    done = subprocess.run(command, input=event(path), capture_output=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert "segue.hook.precheck" in imported
    assert not {"numpy", "segue.runtime", "segue.ledger.store"} & imported
    assert done.stdout == b""
    assert not Path(".segue").exists()


@pytest.mark.parametrize(
    ("path", "text", "settings"),
    [
        ("notes.md", f"{ENGLISH * 30}\n{DAMAGED}", ""),
        ("notes.md", f"{ENGLISH}\nO usu\u00c3\u00a1rio saiu.\n", ""),
        ("notes.md", f"{ENGLISH}\nO usu?rio n?o recebeu nenhum aviso.\n", ""),
        ("notes.md", "Su sesion ha caducado, y la configuracion no se pudo guardar aqui.\n", ""),
        ("notes.md", f"{ENGLISH}\nSee [it](guia.md#configuracao-do-usuario).\n", ""),
        ("notes.md", ENGLISH, '[audit]\nwords = ["vídeo"]\n'),
        ("notes.md", "Il a mange la pomme.\n", '[audit]\nlanguages = ["fr"]\n'),
        ("locales/pt-BR.json", json.dumps({"a": ENGLISH}), ""),
        ("page.md", f"---\nlang: pt-BR\n---\n\n{ENGLISH}", ""),
        ("page.html", f"<p>{ENGLISH}</p><script>alert('Nao' ]]</script>", ""),
        ("broken.json", '{"a": "The video', ""),
        ("main.zig", f"// {DAMAGED}", ""),
        ("notes.txt", ENGLISH.replace(" ", "\0"), ""),
    ],
)
def test_any_doubt_is_left_to_the_audit(project, path, text, settings):
    write("segue.toml", settings)
    write(path, text)
    assert not needs_no_audit(event(path))


def test_a_question_is_closed_once_its_file_is_english(cli):
    write("post.md", DOUBTFUL)
    cli.raw("hook", input=event("post.md"))
    assert cli("queue")["data"]["items"]
    write("post.md", ENGLISH)
    assert cli.raw("hook", input=event("post.md")).stdout == b""
    assert not cli("queue")["data"]["items"]
    assert needs_no_audit(event("post.md"))
