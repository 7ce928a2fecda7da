"""Random files of each format through the real auditor, with the format's own parser as judge."""

import base64
import json
import random
import re
import shutil
import subprocess
import tomllib
from functools import partial
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import docutils.core
import nbformat
import pytest
import tree_sitter

from segue.prose import format_of
from tests.prose.harness import bare, check, letters
from tests.prose.samples import SAMPLES
from tests.prose.test_audited import SAVED, audit, versions

JUDGES = Path(__file__).with_name("judges")
CLAUSES = [
    "«você» «não» tem «permissão»",
    "a «operação» «não» foi «concluída»",
    "o «usuário» «também» pode sair",
    "«não» foi «possível» abrir o balcão",
]
KEPT = "Voce nao viu a proxima versao do codigo."


def filled(name, seed):
    """The sample, with random sentences and placeholders in its slots."""
    template, extras = SAMPLES[name]
    choose = random.Random(f"{name} {seed}").choice

    def sentence(_slot):
        # The number keeps one file's sentence from being taken for a match of another's.
        first, second, number = choose(CLAUSES), choose(CLAUSES), choose(range(10**6))
        return f"Enfim, {first} {choose(extras)} e {second} {number} vezes."

    return re.sub("¶", sentence, template).replace("¤", KEPT)


def output(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def compilers(tmp_path_factory):
    folder = shutil.copytree(JUDGES, tmp_path_factory.mktemp("compilers"), dirs_exist_ok=True)
    flags = "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"
    output("npm", "install", "--prefix", folder, *flags)
    return folder / "components.mjs"


def java(paths):
    lines = output("java", "-XX:TieredStopAtLevel=1", JUDGES / "Judge.java", *paths).split()
    return [base64.b64decode(line).decode() for line in lines]


def notebook(path):
    found = nbformat.read(path, as_version=4)
    nbformat.validate(found)
    return found


def rst(path):
    settings = {"halt_level": 2}
    return docutils.core.publish_doctree(path.read_text(), settings_overrides=settings).pformat()


def tree(grammar, path):
    """No compiler for these installs here, so the grammar judges the real bytes."""
    language = tree_sitter.Language(import_module(f"tree_sitter_{grammar}").language())
    root = tree_sitter.Parser(language).parse(path.read_bytes()).root_node
    assert not root.has_error
    return str(root)


def each(judge):
    return lambda paths: [*map(judge, paths)]


STRUCTURES = {
    "php": lambda paths: json.loads(output("php", JUDGES / "tokens.php", *paths)),
    "java": java,
    "properties": java,
    "go": each(partial(output, "gofmt", "-e")),
    "kotlin": each(partial(tree, "kotlin")),
    "dart": each(partial(tree, "dart")),
    "csharp": each(partial(tree, "c_sharp")),
    "android": each(lambda path: ElementTree.canonicalize(from_file=path)),
    "resx": each(lambda path: ElementTree.canonicalize(from_file=path)),
    "xcstrings": each(lambda path: json.loads(path.read_text())),
    "toml": each(lambda path: tomllib.loads(path.read_text())),
    "notebook": each(notebook),
    "rst": each(rst),
    # These have no parser outside their platforms. The exact bytes are asserted all the same.
    "strings": each(Path.read_text),
    "blade": each(Path.read_text),
}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path.absolute()


@pytest.mark.parametrize("name", SAMPLES)
def test_an_audit_changes_only_prose_keeps_the_structure_and_settles(runtime, request, name):
    format = format_of(Path(name))
    pairs = [versions(filled(name, seed)) for seed in range(12)]
    audited = [save(Path("audited", str(n), name), pairs[n][0].encode()) for n in range(12)]
    audit(runtime, "audited")
    assert [path.read_text() for path in audited] == [after for _, after in pairs]
    assert audit(runtime, "audited").changed == []
    kept = [save(Path("kept", str(n), name), pairs[n][0].encode()) for n in range(12)]
    if format in STRUCTURES:
        judged = STRUCTURES[format](kept + audited)
    else:
        judged = json.loads(output("node", request.getfixturevalue("compilers"), *kept, *audited))
    plain = [letters(each if isinstance(each, str) else repr(each)) for each in judged]
    assert plain[:12] == plain[12:]


@pytest.mark.parametrize("name", SAMPLES)
def test_any_respelling_of_every_passage_changes_only_its_letters(name):
    for seed in range(4):
        check(bare(versions(filled(name, seed))[0]), format_of(Path(name)), oracle=False)


@pytest.mark.parametrize(("saved", "form"), [*zip(SAVED, ["NFD", "NFC", "NFC"], strict=True)])
def test_a_file_is_fixed_alike_however_it_is_saved(runtime, saved, form):
    for name in SAMPLES:  # One at a time, since their sentences match one another's.
        path = Path(name).with_suffix(Path(name).suffix.upper())
        before, after = map(SAVED[saved], versions(filled(name, 1), form))
        save(path, before)
        audit(runtime, ".")
        assert path.read_bytes() == after, path
        path.unlink()
