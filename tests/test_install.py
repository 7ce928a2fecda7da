"""The wheel, installed without extras into a new environment outside the checkout."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support import ROOT, write


def check_licences(archive):
    """NOTICE, the metadata and the texts in the wheel all name the same licences."""

    def read(ending):
        (name,) = (name for name in archive.namelist() if name.endswith(ending))
        return archive.read(name).decode()

    def named(text):
        return set(re.findall(r"\b(?:L?GPL|MPL|CC-BY(?:-SA)?)-\d\.\d", text.replace(" ", "-")))

    notice = read("/NOTICE")
    stated = named(" ".join(re.findall(r"(?m)^Licence:.*(?:\n.+)*", notice)))
    declared = named(re.search("License-Expression:.*", read("/METADATA"))[0])
    assert declared <= stated and declared
    assert all(len(read(f"/licenses/{each}.txt")) > 7000 for each in stated | {"GPL-3.0"})
    headings = " ".join(re.findall(r"(?m)^(.+)\n-{5,}$", notice)).replace(",", " ").split()
    for name in archive.namelist():
        if (data := name.partition("/languages/")[2]) and not data.endswith(".py"):
            assert {data, Path(data).name} & set(headings), f"NOTICE lacks {data}"


def test_the_wheel_works_alone_and_names_each_missing_extra(project, tmp_path, monkeypatch):
    def pip(*words):
        subprocess.run([sys.executable, "-m", "pip", "--quiet", *words], check=True)

    def segue(*words):
        done = subprocess.run([tmp_path / "env/bin/segue", *words, "--json"], capture_output=True)
        return json.loads(done.stdout or done.stderr)

    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("segue-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        sizes = {Path(each.filename).name: each.file_size for each in archive.infolist()}
        check_licences(archive)
    assert sizes.keys() >= {"LICENSE", "NOTICE", "py.typed", "contract.schema.json"}
    assert sizes.keys() >= {"known.toml", "ruff.preset.toml"}
    assert wheel.stat().st_size <= 35_000_000
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    pip("--python", tmp_path / "env/bin/python", "install", "--no-compile", wheel)

    write("a.md", "Voce nao respondeu.")
    assert segue("audit", "a.md")["changed"] == ["a.md: 2 accents restored"]
    assert segue("tools")["unverified"] == []
    write("segue.toml", '[model]\nname = "openai:any"')
    for words, extra in (["mcp"], "mcp"), (["ui"], "ui"), (["chat", "Olá"], "model"):
        assert f'pip install ".[{extra}]"' in segue(*words)["instruction"]
    monkeypatch.setenv("SEGUE_DATABASE_URL", "postgresql:///unused")
    assert 'pip install ".[postgres]"' in segue("log")["instruction"]
