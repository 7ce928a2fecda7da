"""What a `decide` stores of an audit with very many findings."""

import json
from itertools import product
from pathlib import Path

import pytest

from segue import Runtime
from segue.checks.lineage import output_of
from segue.hook.reply import reply
from tests.support import output, write

TERMS = ["zor" + "".join(each) for each in product("bdfgklmnptvxz", repeat=3)]
PAGE = "Ele mora em Sao Paulo, e nao leu a pagina do Zorq.\n\n" + "\n\n".join(
    f"Ele não sabe usar o {term} que você comprou." for term in TERMS
)


@pytest.fixture
def runtime(project):
    write("page.md", PAGE)
    with Runtime() as opened:
        yield opened


def whole(runtime, contract):
    ledger = runtime.project.ledger
    return output_of(ledger, ledger.turn(contract.id)).findings


def test_each_decide_stores_only_the_skips_that_changed_and_loses_none(runtime):
    audit = runtime.call("audit", {"paths": ["page.md"]})
    first = runtime.call("decide", {"turn": audit.id, "choices": {"r1": "São"}})
    second = runtime.call("decide", {"turn": first.id, "accept_rest": True})
    assert second.result == "success"
    for each in (first, second):
        assert output(each)["skips_in"] == audit.id
        assert [it["word"] for it in output(each)["findings"]] == ["Sao", "nao", "pagina", "Zorq"]
    versions = [json.loads(Path(it.artifact).read_bytes())["version"] for it in (audit, second)]
    assert versions == [1, 2]
    before, after = whole(runtime, audit), whole(runtime, second)
    assert len(after) > 2000
    assert after[4:] == before[4:]
    assert after[3].context == "Ele mora em São Paulo, e não leu a página do Zorq."
    assert runtime.replay(second.id).output == second.output


def test_a_decide_that_adds_a_finding_stores_them_all(runtime):
    audit = runtime.call("audit", {"paths": ["page.md"]})
    first = runtime.call("decide", {"turn": audit.id, "choices": {"r1": "São"}})
    added = runtime.call("decide", {"turn": first.id, "spelt": {"r2@23": "é"}})
    assert output(added)["skips_in"] is None
    assert len(output(added)["findings"]) == len(output(audit)["findings"]) + 1
    last = runtime.call("decide", {"turn": added.id, "accept_rest": True})
    assert (last.result, output(last)["skips_in"]) == ("success", added.id)


def test_nothing_rests_on_the_artifact_of_a_hook(runtime):
    reply({"tool_input": {"file_path": "page.md"}}, {}, served=runtime.project)
    (audit,) = runtime.project.ledger.latest(1)
    done = runtime.call("decide", {"turn": audit.id, "accept_rest": True})
    assert (output(done)["skips_in"], len(output(done)["findings"]) > 2000) == (None, True)
