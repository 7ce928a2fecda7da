"""Small projects with the exact bytes expected after an audit. The cases are model-written."""

import json
import sys
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import output

FILES = ("cases.jsonl", "formats.jsonl", "repositories.jsonl")
LINES = [
    line for name in FILES for line in Path(__file__).with_name(name).read_bytes().splitlines()
]


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["id"])
def test_case(project, case):
    siblings, file = case.get("siblings", {}), project / case["file"]
    for name, text in {**siblings, case["file"]: case["input"]}.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(text.encode())
    file.chmod(0o755)
    with Runtime() as runtime:
        first = runtime.call("audit", {"path": "."})
        assert first.result != "failed"
        if case.get("accept") and first.data["review"]:
            runtime.call("decide", {"turn": first.id, "accept_rest": True})
        assert file.read_bytes().decode() == case["expected"]
        assert runtime.call("audit", {"path": "."}).changed == []
    assert file.stat().st_mode & 0o777 == 0o755 or sys.platform == "win32"
    assert {name: (project / name).read_bytes().decode() for name in siblings} == siblings
    assert first.exit_code == case.get("exit", first.exit_code)
    assert case.get("unverified", "") in " ".join(first.unverified)

    def words(verdict):
        return {each["word"] for each in output(first)["findings"] if each["verdict"] == verdict}

    assert words("REVIEW") >= set(case.get("review", ()))
    assert words("SKIP") >= set(case.get("skip", ()))
    assert words("REVIEW").isdisjoint(case.get("quiet", ()))
