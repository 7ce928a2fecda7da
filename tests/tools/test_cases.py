"""Small inputs with the exact bytes expected after an audit. The cases are model-written."""

import json
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import output

FILES = [Path(__file__).with_name(name) for name in ("cases.jsonl", "formats.jsonl")]
LINES = [line for file in FILES for line in file.read_bytes().splitlines()]


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["id"])
def test_case(project, case):
    file = project / case["file"]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(case["input"].encode())
    file.chmod(0o755)
    with Runtime() as runtime:
        first = runtime.call("audit", {"path": case["file"]})
        assert first.result != "failed"
        assert file.read_bytes().decode() == case["expected"]
        assert runtime.call("audit", {"path": case["file"]}).changed == []
    assert file.stat().st_mode & 0o777 == 0o755

    def words(verdict):
        return {each["word"] for each in output(first)["findings"] if each["verdict"] == verdict}

    assert words("REVIEW") >= set(case.get("review", ()))
    assert words("SKIP") >= set(case.get("skip", ()))
    assert words("REVIEW").isdisjoint(case.get("quiet", ()))
