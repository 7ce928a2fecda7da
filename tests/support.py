"""What tests share besides fixtures."""

import json
import re
import shutil
import subprocess
import sys
import textwrap
import time
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).parent.parent
SEGUE = str(Path(sys.executable).with_name("segue"))
SCHEMA = json.loads(files("segue").joinpath("contract.schema.json").read_text())
_VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)

DAMAGED = "Voce nao recebeu nenhum aviso.\n"
FIXED = "Você não recebeu nenhum aviso.\n"
# A capitalised word in mid-sentence is asked about, whatever the model makes of it.
DOUBTFUL = "Eu moro em Sao Paulo com meu gato.\n"

HEADER = """\
import os, time
from pathlib import Path
from segue import Allow, Contract, Scope, Secret, tool

def mark(line):
    with open("effects.log", "a") as log:
        log.write(f"{line}\\n")

"""


class Cli:
    """The installed command, in a process of its own."""

    def __init__(self, folder):
        self.folder = folder

    def raw(self, *words, input=None, cwd=None):
        command = [SEGUE, *map(_word, words)]
        return subprocess.run(command, input=input, capture_output=True, cwd=cwd or self.folder)

    def start(self, *words):
        command = [SEGUE, *map(_word, words), "--json"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, cwd=self.folder)

    def __call__(self, *words, exit=None, cwd=None):
        """The contract, once it is seen to keep the schema, the bound and the exit code's rule."""
        done = self.raw(*words, "--json", cwd=cwd)
        assert b"Traceback" not in done.stderr, done.stderr.decode()
        contract = json.loads(done.stdout)
        _VALIDATOR.validate(contract)
        assert "--full" in words or len(done.stdout.decode()) <= 8000
        pending = 0 if contract["next"] == "continue" else 10
        assert done.returncode == (2 if contract["result"] == "failed" else pending)
        assert exit in (None, done.returncode), contract
        return contract


def _word(word):
    return json.dumps(word) if isinstance(word, dict) else str(word)


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(textwrap.dedent(text).encode())
    return path


def drop_in(source, name="test"):
    """Write an agent into the current project. Its tools can `mark` that they ran."""
    return write(f"agents/{name}_agent.py", HEADER + textwrap.dedent(source))


def effects():
    """What tools have marked, in order."""
    log = Path("effects.log")
    return log.read_text().splitlines() if log.exists() else []


def output(contract):
    """The full output, from the artifact's file."""
    path = contract["artifact"] if isinstance(contract, dict) else contract.artifact
    return json.loads(Path(path).read_bytes())["output"]


def git(*args, cwd="."):
    done = subprocess.run(["git", *args], cwd=cwd, capture_output=True, text=True, check=True)
    return done.stdout


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def documented(title):
    """The block that docs/integrations.md gives for a file, so that it is the one tested."""
    page = (ROOT / "docs/integrations.md").read_text(encoding="utf-8")
    return re.search(rf'(?s)```\w+ title="{re.escape(title)}"\n(.*?)```', page)[1]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def read(path):
    return Path(path).read_bytes().decode()


def commit(message="Change"):
    git("add", "--all")
    git("commit", "--quiet", "--message", message)
