"""Files in the brainstem convention, in the shapes in which they occur in public."""

import json
import re
import shlex
from pathlib import Path

import pytest

from segue import Runtime
from segue.runtime import settings
from tests.support import drop_in, effects, output, write

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "description": "Where."},
        "days": {"type": "integer", "minimum": 1},
        "unit": {"type": "string", "enum": ["C", "F"]},
    },
    "required": ["city"],
}
IMPORT = "from agents.basic_agent import BasicAgent"


@pytest.fixture
def store(project):
    """Loading does not depend on the store, so one will do."""


def brainstem(body, imports=IMPORT, name="Weather", schema=None, signature="self, **kwargs"):
    return write(
        f"agents/{name.lower().replace(' ', '_')}_agent.py",
        f"""import json
{imports}

class TheAgent(BasicAgent):
    def __init__(self):
        self.name = {name!r}
        self.metadata = {{"name": self.name, "description": "Tell it.", "parameters": {schema!r}}}
        super().__init__(name=self.name, metadata=self.metadata)

    def perform({signature}):
        return {body}
""",
    )


@pytest.fixture
def declared(runtime):
    write("segue.toml", '[tools.Weather]\neffect = "none"\n')
    return runtime


@pytest.mark.parametrize(
    "imports",
    [
        IMPORT,
        "from basic_agent import BasicAgent",
        "from openrappter.agents.basic_agent import BasicAgent",
        "from .basic_agent import BasicAgent",
        "class BasicAgent:\n def __init__(self, name, metadata): pass\n def perform(self): pass",
    ],
)
def test_each_way_to_get_the_base_class_works_in_a_fresh_process(cli, imports):
    brainstem("'sunny'", imports)
    listed = cli("tools")["data"]
    assert listed["broken"] == {}
    assert [each["name"] for each in listed["tools"] if each["kind"] == "agent"] == ["Weather"]


def test_an_installed_agents_package_is_not_shadowed(cli, tmp_path, monkeypatch):
    write(tmp_path / "site/agents/__init__.py", "Runner = 'the installed one'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    write("segue.toml", '[tools.Weather]\neffect = "none"\n')
    write("agents/__init__.py", "")
    brainstem("Runner", f"{IMPORT}\nfrom agents import Runner")
    assert cli("call", "Weather", exit=0)["summary"] == "the installed one"


def test_a_folders_own_base_class_is_used_and_is_no_agent(cli):
    write("segue.toml", '[tools.Weather]\neffect = "none"\n')
    write("agents/basic_agent.py", "class BasicAgent(dict):\n def own(self): return 'mine'\n")
    brainstem("self.own()")
    assert cli("call", "Weather", exit=0)["summary"] == "mine"
    assert cli("tools")["data"]["broken"] == {}


def test_it_is_gated_until_the_command_in_its_review_item_is_run(cli):
    brainstem("open('effects.log', 'a').write('ran\\n')")
    blocked = cli("call", "Weather", exit=10)
    assert "declares no effect" in blocked["reason"] and effects() == []
    command = re.search(r"segue (declare \S+ --effect none)", blocked["instruction"])[1]
    cli(*shlex.split(command), exit=0)
    cli("call", "Weather", exit=0)
    assert effects() == ["ran"] and cli("queue")["data"]["waiting"] == 0


def test_an_approval_lets_an_undeclared_agent_run_once(runtime):
    brainstem("'sunny'")
    runtime.approve(runtime.call("Weather").id)
    assert runtime.call("Weather").summary == "sunny"
    assert runtime.call("Weather").result == "blocked"


@pytest.mark.parametrize(
    ("returned", "result", "next", "said"),
    [
        ({"status": "success"}, "success", "continue", "finished"),
        ({"status": "ok"}, "success", "continue", "finished"),
        ({"status": "ERROR", "message": "No such city."}, "failed", "stop", "No such city."),
        ({"status": "incomplete", "summary": "2 of 3"}, "partial", "review", "2 of 3"),
        ({"status": "pending"}, "partial", "review", 'unknown status "pending"'),
        ({"error": "timed out"}, "failed", "stop", "timed out"),
        ({"success": False}, "failed", "stop", "failed"),
        ({"temperature": 20, "error": None}, "success", "continue", "finished"),
        ({"result": "fine", "next": "tomorrow"}, "success", "continue", "finished"),
        ([{"status": "error"}], "success", "continue", "finished"),
        ("Error: no city given.", "failed", "stop", "no city given"),
        ("Errors: none", "success", "continue", "finished"),
        (None, "success", "continue", "finished"),
    ],
)
@pytest.mark.parametrize("form", ["json.dumps({!r})", "{!r}"])
def test_the_status_becomes_result_and_next(declared, form, returned, result, next, said):
    brainstem(form.format(returned))
    contract = declared.call("Weather")
    assert (contract.result, contract.next) == (result, next)
    assert said in contract.reason


def test_summary_and_slush_join_the_contract_and_the_rest_is_output(declared):
    returned = {"status": "ok", "summary": "Sol.", "data_slush": {"c": 31}, "hours": [30, 31]}
    brainstem(repr(json.dumps(returned)))
    contract = declared.call("Weather")
    assert (contract.summary, contract.data) == ("Sol.", {"c": 31})
    assert output(contract) == {"hours": [30, 31]}


def test_without_a_summary_the_reader_is_shown_the_rest(declared):
    brainstem("json.dumps({'status': 'ok', 'sky': 'céu', 'wind': float('nan')})")
    assert declared.call("Weather").summary == '{"sky":"céu","wind":null}'


@pytest.mark.parametrize(
    ("signature", "body"),
    [
        ("self, **kwargs", "kwargs['upstream_slush']['c']"),
        ("self, upstream_slush=None", "upstream_slush['c']"),
        ("self", "self.context['upstream_slush']['c']"),
        ("self", "self.get_signal('upstream_slush.c')"),
    ],
)
def test_an_earlier_turns_payload_arrives_as_upstream_slush(runtime, signature, body):
    write(
        "segue.toml",
        """
        tools = {Weather.effect = "none", Poet.effect = "none"}
        flows = {poem = ["Weather", "Poet"]}
        """,
    )
    brainstem("{'data_slush': self.slush_out(c=31)}")
    brainstem(f"{{'data_slush': {{'heard': {body}}}}}", name="Poet", signature=signature)
    first = runtime.call("Weather")
    assert first.data == {"source_agent": "Weather", "c": 31}
    assert runtime.call("Poet", after=first.id).data == {"heard": 31}
    assert runtime.run("poem").data == {"heard": 31}
    assert runtime.call("Poet", {"upstream_slush": {"$data": first.id}}).data == {"heard": 31}


def test_the_schema_is_shown_as_written_and_checked(declared):
    brainstem("{'data_slush': kwargs}", schema=SCHEMA)
    shown = declared.tools("Weather").data["schema"]
    assert shown["required"] == ["city"]
    assert SCHEMA["properties"].items() <= shown["properties"].items()
    assert declared.call("Weather").data["missing"] == ["city"]
    for wrong in ({"days": "two"}, {"unit": "K"}):
        assert declared.call("Weather", {"city": "Natal", **wrong}).result == "failed"
    given = {"city": "Natal", "days": None, "extra": 1}
    assert declared.call("Weather", given).data == {"city": "Natal", "extra": 1}


def test_class_attributes_async_and_helper_classes(runtime):
    write("segue.toml", '[tools.Art_Remix]\neffect = "none"\n')
    write(
        "agents/art_agent.py",
        f"""
        {IMPORT}

        class Base(BasicAgent):
            def perform(self, **kwargs): raise NotImplementedError

        class Client:
            def __init__(self, url): ...
            def perform(self): ...

        class Remix(Base):
            name = "Art Remix"
            metadata = {{"description": "Remix a piece."}}

            async def perform(self, **kwargs):
                return '{{"status": "error", "message": "No paint."}}'

        Alias = Remix
        """,
    )
    assert runtime.tools().data["broken"] == {}
    assert runtime.call("Art_Remix").reason == "Art_Remix failed: No paint."


def test_an_agent_that_imports_another_does_not_define_it_again(runtime):
    brainstem("'sunny'")
    brainstem("Other().perform()", f"{IMPORT}\nfrom weather_agent import TheAgent as Other", "Poet")
    runtime.declare("Poet", "none")
    assert runtime.tools().data["broken"] == {}
    assert runtime.call("Poet").summary == "sunny"


USUAL_BASE = "class BasicAgent:\n    def __init__(self): self.name = 'BasicAgent'"
METADATA = "{'name': 'Tide', 'description': 'Tell it.', 'parameters': {'required': ['port']}}"


@pytest.mark.parametrize(
    ("base", "body"),
    [
        (
            IMPORT,
            f"metadata = {METADATA}\n    def __init__(s): super().__init__(s.name, s.metadata)",
        ),
        (IMPORT, f"def __init__(s): super().__init__(metadata={METADATA}); s.spec = s.to_tool()"),
        (IMPORT, f"def to_tool(s): return {{'type': 'function', 'function': {METADATA}}}"),
        (USUAL_BASE, f"metadata = {METADATA}"),
    ],
)
def test_a_name_in_metadata_alone_and_to_tool(runtime, base, body):
    perform = "def perform(s, port): return s.name and port"
    write("agents/sea_agent.py", f"{base}\nclass Sea(BasicAgent):\n    {body}\n    {perform}")
    runtime.declare("Tide", "none")
    assert runtime.call("Tide").data["missing"] == ["port"]
    assert runtime.call("Tide", {"port": "Natal"}).summary == "Natal"


def test_a_missing_import_is_named(declared):
    brainstem("1", f"{IMPORT}\nimport azure_file_storage")
    assert "imports azure_file_storage, which is not installed" in declared.call("Weather").reason
    brainstem("__import__('azure_file_storage')")
    assert "No module named 'azure_file_storage'" in declared.call("Weather").reason


@pytest.mark.parametrize("schema", [["city"], {"properties": ["city"]}, {"required": "city"}])
def test_malformed_parameters_are_named(runtime, schema):
    brainstem("1", schema=schema)
    assert "not a JSON Schema" in runtime.tools().data["broken"]["agents/weather_agent.py"]


@pytest.mark.parametrize(
    "before",
    [
        "",
        "[tools]\nother.timeout = 5  # mine\n",
        "[tools.a]\ntimeout = 5\n[flows]\n[tools.b]\ntimeout = 5\n",
        "# mine\n[flows]\nx = ['audit']",
        "\ufeff[tools.Weather]\r\ntimeout = 5\r\n",
        "[tools.Weather]  # mine\neffect = 'local'\n[tools.other]\neffect = 'local'\n",
    ],
)
def test_declare_keeps_the_rest_of_the_settings_and_can_be_undone(runtime, before):
    brainstem("'sunny'")
    settings = Path("segue.toml")
    settings.write_bytes(before.encode())
    declaration = runtime.declare("Weather", "none")
    assert runtime.call("Weather").result == "success"
    kept = before.replace("effect = 'local'", "effect = 'none'", 1).splitlines()
    assert set(kept) <= set(settings.read_text().splitlines())
    runtime.undo(declaration.id)
    assert settings.read_bytes() == before.encode()


@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("segue.toml", "tools = {other = {timeout = 5}}"),
        ("segue.toml", "tools = {other.timeout = 5}"),
        ("segue.toml", "tools.other.timeout = 5\nagents = 'agents'\n[flows]"),
        ("segue.toml", "tools.Weather.timeout = 5\ntools.other.timeout = 5"),
        ("pyproject.toml", "[tool.segue]\n[tool.segue.tools.other]\ntimeout = 5\n[tool.x]"),
        ("pyproject.toml", "[tool.x]\n[project]\n[tool.segue]\ntools.other.timeout = 5"),
    ],
)
def test_declare_edits_any_layout_of_the_settings(project, name, before):
    brainstem("'sunny'")
    Path("segue.toml").unlink()
    path = write(name, before)
    with Runtime() as runtime:
        runtime.declare("Weather", "none")
        assert runtime.call("Weather").result == "success"
    assert settings.parse(path, path.read_bytes()).of_tool("other").timeout == 5


@pytest.mark.parametrize("settings", ["", "[tools.send]\neffect = 'external'\n"])
def test_declare_cannot_lift_a_tools_own_gate(runtime, settings):
    write("segue.toml", settings)
    drop_in("@tool(effect='external')\ndef send(): ...")
    assert "declares its own effect" in runtime.declare("send", "none").reason
    assert Path("segue.toml").read_text() == settings
