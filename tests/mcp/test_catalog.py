"""What is served, under which names, and how changes are announced."""

import json
import re
import threading

import jsonschema
import pytest

from segue.mcp.catalog import Catalog
from tests.mcp.host import CLEAN, SEND, VERSIONS, connect, in_process
from tests.support import SCHEMA, drop_in, effects, wait_for, write


def hints(tool):
    given = tool.annotations
    return given.read_only_hint, given.destructive_hint, given.open_world_hint


def test_every_tool_has_a_description_a_sound_schema_and_a_name_that_providers_take(host):
    write("segue.toml", '[flows]\n"revisão final" = ["audit"]\n"" = ["audit"]')
    tools = host.tools()
    assert {"audit", "decide", "article", "queue", "show", "replay", "compare"} <= tools.keys()
    assert "model" not in tools
    for name, tool in tools.items():
        assert re.fullmatch(r"[\w-]{1,64}", name, re.ASCII)
        assert tool.description
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
    assert host("revis_o_final", text=CLEAN)["next"] == "continue"


def test_annotations_follow_the_effect(host):
    drop_in("""
        @tool(effect="none")
        def look() -> None: ...

        @tool(effect="none")
        def raised() -> None: ...

        @tool(effect="external", idempotent=True)
        def put() -> None: ...
    """)
    settings = """
        tools.raised.effect = "external"
        tools.undeclared.command = ["true"]
        flows = {reading = ["look"], editing = ["look", "audit"], unsure = ["look", "absent"]}
    """
    write("segue.toml", settings)
    tools = host.tools()
    for names, expected in (
        ("queue show compare log tools", (True, False, False)),
        ("look reading", (True, False, None)),
        ("answer", (False, False, False)),
        ("audit decide", (False, True, False)),
        ("draft editing replay", (False, True, None)),
        ("put raised undeclared publish article unsure work", (False, True, True)),
    ):
        assert {hints(tools[name]) for name in names.split()} == {expected}
    assert tools["put"].annotations.idempotent_hint
    assert not tools["publish"].annotations.idempotent_hint


def test_a_flow_takes_what_its_steps_take(host):
    schema = host.tools()["article"].input_schema
    assert {"path", "remote", "branch", "review_all"} <= schema["properties"].keys()
    assert "required" not in schema


def test_the_list_is_small_and_the_contracts_schema_is_a_resource(host):
    tools = [each.model_dump(by_alias=True, exclude_none=True) for each in host.tools().values()]
    assert len(json.dumps(tools)) <= 16_000
    assert host.read("segue://contract.schema.json") == SCHEMA


def test_a_parameter_is_served_under_a_name_that_hosts_accept(host):
    drop_in("""
        from dataclasses import dataclass

        @dataclass
        class Item:
            preço: int

        @tool(effect="none")
        def ship(endereço: str, endereco: str, itens: list[Item], 名: dict | None = None):
            return [endereço, endereco, itens[0].preço, 名]
    """)
    write("segue.toml", 'flows.shipping = ["ship"]')
    args = {"endereco_2": "a", "endereco": "b", "itens": [{"preco": 3}], "__": {"preco": 1}}
    for name in ("ship", "shipping"):
        schema = host.tools()[name].input_schema
        assert json.dumps(schema, ensure_ascii=False).isascii()
        jsonschema.validate(args, schema)
        assert host(name, **args)["data"]["value"] == ["a", "b", 3, {"preco": 1}]
    assert host("ship", endereço="c", endereco="b", itens=[{"preço": 3}])["data"]["value"][0] == "c"


@pytest.mark.parametrize("version", VERSIONS)
def test_each_change_to_the_list_is_announced_once_without_a_request(project, version):
    with connect(in_process(project), version) as host:
        host.tools()

        def announced(number):
            wait_for(lambda: len(host.announcements) >= number)
            return host.tools()

        def replace(path, text):
            write("staged", text).replace(path)

        agent = drop_in(SEND)
        assert announced(1)["send"].description.startswith("Send a greeting.")
        replace(agent, agent.read_text().replace("a greeting", "a farewell"))
        assert announced(2)["send"].description.startswith("Send a farewell.")
        replace("segue.toml", 'flows.notify = ["audit", "send"]')
        assert "notify" in announced(3)
        agent.unlink()
        assert "send" not in announced(4)
        assert len(host.announcements) == 4


def test_a_change_is_announced_though_the_server_first_looks_after_it(project, monkeypatch):
    refresh, has_changed = Catalog.refresh, threading.Event()

    def late(catalog, always=False):
        assert always or has_changed.wait(30)
        refresh(catalog, always)

    monkeypatch.setattr(Catalog, "refresh", late)
    with connect(in_process(project), "2025-06-18") as host:
        assert "send" not in host.tools()
        drop_in(SEND)
        has_changed.set()
        wait_for(lambda: host.announcements)


def test_an_agent_can_be_called_before_it_is_announced(host):
    host.tools()
    drop_in('@tool(effect="none")\ndef double(n: int) -> int: return 2 * n')
    assert host("double", n=21)["data"] == {"value": 42}


def test_a_dropped_in_agent_takes_no_name_of_a_command_or_a_flow(host):
    for name in ("queue", "article", "approve"):
        drop_in(f'@tool(effect="none")\ndef {name}() -> None: mark("{name}")', name)
    write("segue.toml", 'flows = {show = ["queue"], approve = ["article"]}')
    assert host("queue")["data"]["waiting"] == 0
    assert host("article")["next"] == "ask"
    assert host("approve")["result"] == "failed"
    assert effects() == []
    for name in ("agent_queue", "agent_article", "flow_show", "flow_approve"):
        assert host(name)["result"] == "success"
    assert effects() == ["queue", "article", "queue", "article"]
    assert list(host("tools")["data"]["broken"]) == ["agents/approve_agent.py"]


def test_a_dropped_in_agent_keeps_its_name_beside_a_built_in_tool(host):
    drop_in('@tool(effect="none")\ndef audit() -> None: mark("own")')
    assert host("segue_audit", text=CLEAN)["next"] == "continue"
    assert effects() == []
    assert host("audit")["result"] == "success"
    assert effects() == ["own"]


def test_a_faulty_agent_harms_no_other(host):
    drop_in("def broken(:", "broken")
    drop_in('@tool(effect="none")\ndef odd(x: list[int] | set[int]) -> None: ...', "odd")
    drop_in(SEND)
    assert {"send", "odd", "broken"} & host.tools().keys() == {"send"}
    assert host("broken")["reason"] == "There is no tool 'broken'."
    assert "agents/broken_agent.py" in host("tools")["data"]["broken"]


def test_bad_settings_fail_each_call_until_they_are_corrected(project):
    write("segue.toml", "[flows\n")
    with connect(in_process(project)) as host:
        assert "audit" in host.tools()
        for name in ("audit", "queue", "mine"):
            assert "Bad settings" in host(name)["reason"]
        write("segue.toml", 'flows.mine = ["audit"]')
        assert host("mine", text=CLEAN)["next"] == "continue"
