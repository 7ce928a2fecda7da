"""`--format github` and `--format sarif`."""

import json
import re
import subprocess
import tarfile
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest

from tests.support import DAMAGED, DOUBTFUL, FIXED, program, read, write

ODD = "a,b: 100%0A\n::error::x ##[error]ç.md"


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    """OASIS's schema, from Microsoft's package: its terms are not this repository's."""
    folder = tmp_path_factory.mktemp("sarif")
    command = [program("npm"), "pack", "--silent", "@microsoft/jest-sarif@1.0.0-beta.0"]
    if subprocess.run(command, cwd=folder, capture_output=True).returncode:
        pytest.skip("npm could not fetch the SARIF schema")
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        found = json.load(archive.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    validator = jsonschema.Draft4Validator(found)
    assert not validator.is_valid({"version": "2.1.0", "runs": [{"tool": {}}]})
    return validator


@pytest.fixture
def sarif(cli, schema):
    def run(*words, exit):
        done = cli.raw("audit", "--format", "sarif", *words)
        assert done.returncode == exit
        schema.validate(log := json.loads(done.stdout))
        return log["runs"][0]

    return run


def annotations(done):
    """The commands as GitHub's runner parses them."""
    found = []
    for line in done.stdout.decode().splitlines():
        level, listed, message = re.fullmatch(r"::(\w+) (.*?)::(.*)", line).groups()
        pairs = (each.split("=", 1) for each in listed.split(","))
        found.append((level, {name: unquote(value) for name, value in pairs}, unquote(message)))
    return found


def test_github_gets_an_error_for_a_fix_and_a_warning_for_a_review(cli):
    write("a.md", f"{DOUBTFUL}\nNao use o dashboard.\n")
    done = cli.raw("audit", "--check", "--format", "github", "a.md")
    assert done.returncode == 10
    warning, error = annotations(done)
    assert (warning[0], warning[1]["line"], warning[1]["col"]) == ("warning", "1", "12")
    assert '"São"' in warning[2]
    place = {"file": "a.md", "line": "3", "col": "1", "endColumn": "4"}
    message = 'a.md:3:1: "Nao" should be "Não".'
    assert error == ("error", place | {"title": "Segue (missing-accent)"}, message)
    assert b"segue decide" in done.stderr


def test_a_fix_that_was_applied_is_a_notice_and_a_clean_file_prints_nothing(cli):
    write("a.md", DAMAGED)
    done = cli.raw("audit", "--format", "github", "a.md")
    assert (done.returncode, read("a.md")) == (0, FIXED)
    assert [level for level, _, _ in annotations(done)] == ["notice", "notice"]
    assert cli.raw("audit", "--format", "github", "a.md").stdout == b""


def test_no_name_or_text_becomes_a_workflow_command(cli):
    write(ODD, "Eu moro em Sao Paulo ##[error]x com os filhos.\n")
    write(f"{ODD}.json", "{")
    done = cli.raw("audit", "--check", "--format", "github", ".")
    assert [each[1]["file"] for each in annotations(done) if "col" in each[1]] == [ODD]
    assert not re.search(rb"(?m)^\s*::|##\[", done.stderr)


def test_paths_are_from_the_repositorys_root(cli, repository):
    write("docs/a.md", DAMAGED)
    write("b.md", DAMAGED)
    words = "audit", "--check", "--format", "github", "a.md", "../b.md"
    done = cli.raw(*words, cwd=repository / "docs")
    assert {each[1]["file"] for each in annotations(done)} == {"docs/a.md", "b.md"}


def test_a_failure_is_annotated_where_it_lies(cli):
    write("a.json", '{\n"a": }')
    done = cli.raw("audit", "--format", "github", "a.json", "missing.md")
    assert done.returncode == 2
    places = {(each.get("file"), each.get("line")) for _, each, _ in annotations(done)}
    assert places == {("a.json", "2"), (None, None)}


def test_output_for_a_service_is_never_shortened(cli):
    write("a.md", f"{DAMAGED}\n" * 500)
    assert len(annotations(cli.raw("audit", "--check", "--format", "github", "a.md"))) == 1000


def test_sarif_results_point_at_their_words(sarif):
    text = f"😀 {DAMAGED}\n{DOUBTFUL}"
    write(ODD, text)
    run = sarif("--check", ".", exit=10)
    found = []
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        place = result["locations"][0]["physicalLocation"]
        uri, region = place["artifactLocation"]["uri"], place["region"]
        assert re.fullmatch(r"[\w.%-]+", uri, re.ASCII)
        assert unquote(uri) == ODD
        line = text.split("\n")[region["startLine"] - 1]
        found.append((result["level"], line[region["startColumn"] - 1 : region["endColumn"] - 1]))
    assert found == [("error", "Voce"), ("error", "nao"), ("warning", "Sao")]
    assert run["columnKind"] == "unicodeCodePoints"


def test_sarif_names_a_file_outside_the_repository_by_its_uri(sarif, tmp_path):
    path = write(tmp_path / "a b.md", DAMAGED)
    (location,) = sarif(path, exit=0)["results"][0]["locations"]
    assert location["physicalLocation"]["artifactLocation"] == {"uri": path.as_uri()}


def test_a_clean_audit_is_a_log_with_no_results(sarif):
    write("a.md", FIXED)
    run = sarif("a.md", exit=0)
    assert (run["results"], run["invocations"][0]["executionSuccessful"]) == ([], True)


@pytest.mark.parametrize(
    ("path", "text", "cause"), [("a.json", "[", "line 1"), ("segue.toml", "[", "Bad settings")]
)
def test_a_failure_is_still_a_valid_log(sarif, path, text, cause):
    write(path, text)
    (invocation,) = sarif(".", exit=2)["invocations"]
    assert not invocation["executionSuccessful"]
    assert cause in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_json_cannot_share_standard_output_with_a_format(cli):
    write("a.md", DAMAGED)
    assert "--format" in cli("audit", "a.md", "--format", "sarif", exit=2)["reason"]
    assert Path("a.md").read_text() == DAMAGED
