import pytest

from tests.support import drop_in, effects, write

VALUE = "correct-horse-battery"


@pytest.fixture(autouse=True)
def never_stored(runtime, project, monkeypatch):
    monkeypatch.setenv("TOKEN", VALUE)
    drop_in("""
        @tool(effect="none")
        def prepare(): pass

        @tool(effect="external")
        def post(token: Secret, fail: bool = False):
            mark(len(token))
            if fail:
                raise ValueError(f"{token} was refused")
            return {"echo": f"Bearer {token}"}
    """)
    write("segue.toml", '[flows]\nboth = ["prepare", "post"]')
    yield
    database = (ledger := runtime.project.ledger).database
    stored = [repr(database.execute(f"SELECT * FROM {t}")) for t in ("records", "blobs", "items")]
    stored += [repr(ledger.content(hash)) for (hash,) in database.execute("SELECT hash FROM blobs")]
    stored += [repr(file.read_bytes()) for file in project.glob(".segue/**/*") if file.is_file()]
    assert VALUE not in "".join(stored)


@pytest.mark.parametrize("fail", [False, True])
def test_the_tool_gets_the_value_and_the_ledger_its_name(runtime, fail):
    args = {"token": "env:TOKEN", "fail": fail}
    runtime.approve(runtime.call("post", args).id)
    contract = runtime.call("post", args)
    assert effects() == [str(len(VALUE))]
    assert "[secret]" in (contract.reason if fail else contract.data["echo"])


def test_a_secret_in_clear_is_refused_on_every_way_in(runtime):
    asked = runtime.call("post")
    for contract in (
        runtime.call("post", {"token": VALUE}),
        runtime.call("post", {"tokne": VALUE}),
        runtime.call("post", {"token": VALUE}, enqueue=True),
        runtime.run("both", {"token": VALUE}),
        runtime.answer(asked.id, {"token": VALUE}),
        runtime.replay(asked.id, {"token": VALUE}),
    ):
        assert contract.result == "failed"
        assert VALUE not in repr(contract)


def test_an_unset_variable_is_named(runtime):
    runtime.approve(runtime.call("post", {"token": "env:UNSET"}).id)
    assert "UNSET, which is unset" in runtime.call("post", {"token": "env:UNSET"}).reason
    assert effects() == []
