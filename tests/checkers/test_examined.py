"""The audit's kept results: the same as fresh ones, and of no harm when lost or stolen."""

import random
import shutil
from pathlib import Path

import pytest

from segue import Runtime
from segue.checkers.accents import checker, config, examined
from segue.checkers.accents.examine import examine
from segue.runtime.system import cache
from tests.support import git, output, read, write

LINES = [
    "Voce nao sabe o que ela esta fazendo.",
    "A secretaria continua fechada, e a casa e bonita.",
    "Ele não sabe que esta casa é a sua.",
    "# Introducao ao codigo",
    "Veja [a página](a.md#introducao-ao-codigo) e [a outra](#introducao-ao-codigo).",
    "The rest of this page is in English, as you can see.",
    "O numero da fabrica nao e publico.",
    'erro = "Operacao nao permitida"',
    'if erro == "Operacao nao permitida": pass',
]
NAMES = ["a.md", "b.md", "en/a.md", "c.txt", "d.py", "e.properties", "messages.properties"]
SETTINGS = [
    "",
    'ignore = ["voce"]',
    'words = ["fabrica"]',
    "always_ask = []",
    'languages = ["es"]',
    'strings = "review"',
    'dictionary = "../own.dic"',
]


@pytest.fixture
def examined_files(project, monkeypatch):
    """The names of the files that were examined. Even a small audit keeps its results."""
    names = []

    def watched(file, policy):
        names.append(file.source.path)
        return examine(file, policy)

    monkeypatch.setattr(examined, "_WORTH_KEEPING", 0)
    monkeypatch.setattr(checker, "examine", watched)
    return names


def audit(path=".", **flags):
    with Runtime() as runtime:
        return output(runtime.call("audit", {"path": path, "check": True} | flags))


def entries():
    return sorted(Path(".segue/cache").iterdir())


@pytest.mark.parametrize("seed", range(4))
def test_a_kept_result_is_the_one_that_a_fresh_run_gives(
    project, examined_files, monkeypatch, seed
):
    """Two projects take the same steps, and only one of them keeps results."""
    chance, twins = random.Random(seed), {"keeps": 0, "fresh": 10**9}
    counts = dict.fromkeys(twins, 0)

    def text():
        return "".join(f"{line}\n\n" for line in chance.choices(LINES, k=chance.randint(1, 4)))

    files = {name: text() for name in chance.sample(NAMES, 5)} | {"segue.toml": ""}
    write("own.aff", "SET UTF-8\n")
    write("own.dic", "1\nvocê\n")
    for _ in range(25):
        name, flags = chance.choice(sorted(files.keys() - {"segue.toml"})), {}
        match chance.choice(["edit", "add", "rename", "set", "dictionary", "flags", "nothing"]):
            case "edit":
                files[name] = text()
            case "add":
                files[name] += text()
            case "rename":
                moved = files.pop(name)
                files[chance.choice(NAMES)] = moved
            case "set":
                files["segue.toml"] = f"[audit]\n{chance.choice(SETTINGS)}\n"
            case "dictionary":
                files["segue.toml"] = f"[audit]\n{SETTINGS[-1]}\n"
                write(project / "own.dic", f"1\n{chance.choice(['não', 'número', 'você'])}\n")
            case "flags":
                flags = chance.choice([{"review_all": True}, {"check": False}])
        outputs = []
        for twin, worth in twins.items():
            for name in NAMES:
                (project / twin / name).unlink(missing_ok=True)
            for name, content in files.items():
                write(project / twin / name, content)
            monkeypatch.chdir(project / twin)
            monkeypatch.setattr(examined, "_WORTH_KEEPING", worth)
            examined_files.clear()
            outputs.append(audit(**flags))
            counts[twin] += len(examined_files)
        assert outputs[0] == outputs[1]
        files = {name: read(name) for name in files}
    assert counts["keeps"] < 0.8 * counts["fresh"]


def test_only_an_edited_file_is_examined_again_though_questions_are_open(examined_files):
    write("a.md", LINES[0])
    write("b.md", LINES[1])
    assert {found["path"] for found in audit()["findings"] if found["verdict"] == "REVIEW"} == {
        "a.md",
        "b.md",
    }
    write("b.md", LINES[2])
    audit()
    assert examined_files == ["a.md", "b.md", "b.md"]


def test_an_open_question_is_asked_of_its_twin_as_in_a_fresh_run(examined_files):
    """The model's doubt about a sentence depends on the paragraph around it."""
    twin, sound = "Ela sabe que esta casa fica perto.", "Você não vê a lição, é fácil. " * 8
    write("a.md", f"{'Voce nao ve a licao tambem. ' * 8}{twin}\n\n{sound}{twin}\n")
    assert "still-open" not in {found["rule"] for found in audit()["findings"]}
    assert "still-open" in {found["rule"] for found in audit()["findings"]}


def test_other_code_has_results_of_its_own(examined_files, monkeypatch):
    write("a.md", LINES[0])
    audit()
    monkeypatch.setattr(config, "CODE", "another")
    audit()
    assert examined_files == ["a.md", "a.md"]


def test_a_commit_message_follows_the_settings_of_git(repository, examined_files):
    write("COMMIT_EDITMSG", "Corrige\n\n; Voce nao sabe o que fazer.\n")
    assert audit("COMMIT_EDITMSG")["findings"]
    git("config", "core.commentChar", ";")
    assert "FIX" not in {found["verdict"] for found in audit("COMMIT_EDITMSG")["findings"]}


@pytest.mark.parametrize("damage", ["cut", "flipped", "swapped", "no folder"])
def test_a_damaged_cache_only_costs_time(examined_files, damage):
    write("a.md", LINES[0])
    write("b.md", LINES[1])
    before = audit()
    contents = [entry.read_bytes() for entry in entries()]
    for entry, own, other in zip(entries(), contents, reversed(contents), strict=True):
        flipped = own[:-1] + bytes([own[-1] ^ 1])
        entry.write_bytes({"cut": own[:50], "flipped": flipped}.get(damage, other))
    if damage == "no folder":
        shutil.rmtree(".segue/cache")
        write(".segue/cache", "")
    assert audit() == before
    assert examined_files == ["a.md", "b.md"] * 2


def test_the_cache_holds_no_text_of_a_file(examined_files):
    write("a.md", "Voce nao sabe que a senha e abracadabra.")
    assert any("abracadabra" in found["context"] for found in audit()["findings"])
    (entry,) = entries()
    assert b"abracadabra" not in entry.read_bytes()


def test_the_cache_is_bounded_and_prune_empties_it(examined_files, monkeypatch, cli):
    monkeypatch.setattr(cache, "_LIMIT", 3 * 4096)
    for number in range(5):
        write(f"{number}.md", LINES[0])
    audit()
    assert len(entries()) == 3
    cli("prune", exit=0)
    assert not entries()
