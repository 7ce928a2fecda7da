"""Every page's examples run, top to bottom, in a folder of their own.

- A block with `title="PATH"` is written to that path.
- In a `console` block, each `$ command` runs in one bash, and must print the lines after it.
  There, `...` matches anything, and a turn's id stands for the real one from then on.
- A `python` block runs; `json` and `toml` blocks must parse.
- An `sh` block (an install, a server) cannot run here; its subject has tests of its own.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import tomllib
from pathlib import Path

import pytest

from tests.support import ROOT, SEGUE

PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in (
        "README.md",
        "CHANGELOG.md",
        "CONTRIBUTING.md",
        "docs/**/*.md",
        "examples/*/README.md",
        "skills/**/*.md",
    )
    for path in ROOT.glob(pattern)
)
PATH = f"{Path(SEGUE).parent}{os.pathsep}{os.environ['PATH']}"
BLOCK = re.compile(r"^( *)(`{3,})(\w*)([^\n]*)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
ID = re.compile(r"\b((?=[a-z]*\d)[a-z][a-z0-9]{5}(?:[a-z0-9]{2})?)\b")


class Shell:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self.bash = subprocess.Popen(["bash"], env=os.environ | {"PATH": PATH}, **pipes)
        self.ids = {}

    def check(self, command, shown):
        command = ID.sub(lambda id: self.ids.get(id[0], id[0]), command)
        script = f"{{ {command}\n}} </dev/null 2>&1; last=$?; printf '\\n\\0%d\\n' $last"
        print(f"{script}; (exit $last)", file=self.bash.stdin, flush=True)
        printed = ""
        while not (line := self.bash.stdout.readline()).startswith("\0"):
            assert line, f"bash ended at: {command}"
            printed += line
        if not shown.strip():
            assert int(line[1:]) in (0, 10), f"$ {command}\n{printed}"
            return
        found = re.fullmatch(self.pattern(shown.strip()), printed.strip(), re.DOTALL)
        assert found, f"$ {command}\n{printed}\nbut the page shows:\n{shown}"
        self.ids |= found.groupdict()

    def pattern(self, shown):
        seen = set()

        def piece(text):
            if text.strip() == "...":
                return ".*?"
            if not ID.fullmatch(text) or text in self.ids:
                return re.escape(self.ids.get(text, text))
            known, _ = text in seen, seen.add(text)
            return f"(?P={text})" if known else f"(?P<{text}>[a-z0-9]+)"

        pieces = re.split(rf"(\n?\.\.\.)|{ID.pattern}", shown)
        return "".join(map(piece, filter(None, pieces)))


@pytest.fixture
def shell(project):
    opened = Shell()
    with opened.bash:
        yield opened


@pytest.mark.parametrize("page", PAGES)
def test_examples_run_as_shown(project, request, monkeypatch, page):
    if page == "docs/postgres.md":
        monkeypatch.setenv("PGHOST", str(request.getfixturevalue("server").folder))
        monkeypatch.setenv("PGPORT", "5432")
        monkeypatch.setenv("PGUSER", "postgres")
    shell = request.getfixturevalue("shell")
    if page.startswith("examples/"):
        shutil.copytree((ROOT / page).parent, project, dirs_exist_ok=True)
    for _, _, language, info, body in BLOCK.findall((ROOT / page).read_text("utf-8")):
        body = textwrap.dedent(body)
        if language in ("json", "toml"):
            (json if language == "json" else tomllib).loads(body)
        if title := re.search(r'title="(.+?)"', info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(body, "utf-8")
        elif language == "python":
            subprocess.run(
                [sys.executable, "-c", body], env=os.environ | {"PATH": PATH}, check=True
            )
        elif language == "console":
            assert body.startswith("$ ")
            for command, shown in COMMAND.findall(body):
                shell.check(command, shown)


@pytest.mark.parametrize("shown", ["one", "one ... three", "k7m2x9 k7m2x9"])
def test_output_that_differs_from_the_page_is_caught(shell, shown):
    with pytest.raises(AssertionError, match="but the page shows"):
        shell.check("echo one two", shown)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub("`.*?`", "", BLOCK.sub("", (ROOT / page).read_text("utf-8")))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs


def test_the_demo_publishes_two_articles_and_leaves_one_waiting(project):
    printed = subprocess.check_output([sys.executable, ROOT / "examples/demo.py"], text=True)
    assert "Você não precisa de um quintal. A varanda já é suficiente" in printed
    published = re.findall(r"^Publish (.*)", printed, re.MULTILINE)
    assert (sorted(published), "1 waiting" in printed) == (["bicicleta.md", "cafe.md"], True)
