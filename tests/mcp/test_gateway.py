"""A client gets from `segue mcp` what it gets from the server, and on the same connection."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types

from segue import Runtime
from tests.mcp.host import connect, in_process
from tests.support import effects, wait_for, write

CART = [sys.executable, str(Path(__file__).with_name("cart.py"))]
EVERYTHING = "@modelcontextprotocol/server-everything"
TEA = {"item": "tea"}


def settings(command=CART, more=""):
    write("segue.toml", f"[servers.it]\ncommand = {json.dumps(command)}\n{more}")


class User:
    """Makes the same requests of the server itself or, with `person` to approve, of the gateway."""

    def __init__(self, person=None):
        self.person, self.prefix, self.heard = person, "it_" if person else "", []

    async def answer(self, context, params):
        self.heard.append(params.message)
        return types.ElicitResult(action="accept", content={"name": "Ana"})

    async def progress(self, done, total, message):
        self.heard.append((done, total, message))

    async def call(self, client, name, **args):
        result = await client.call_tool(self.prefix + name, args, progress_callback=self.progress)
        if not self.person:
            text = "\n".join(block.text for block in result.content if block.type == "text")
            others = [block for block in result.content if block.type != "text"]
            return text, others, result.structured_content or {}, bool(result.is_error)
        self.person.approve(result.structured_content["id"])
        result = await client.call_tool(self.prefix + name, args, progress_callback=self.progress)
        told = result.structured_content
        assert told["unverified"]
        text = re.sub(r"\n?\[(link: |\w+, ).*\]", "", told["summary"])
        texts = [block.text for block in result.content if block.type == "text"]
        assert all(line in "".join(texts) for line in text.split("\n"))
        others = [block for block in result.content[1:-1] if block.type != "text"]
        return text, others, told["data"], bool(result.is_error)

    async def names(self, client):
        tools = [tool.name for tool in (await client.list_tools()).tools]
        return sorted(name.removeprefix(self.prefix) for name in tools)


def both_ways(project, command, session, mode, can_answer=True):
    async def run(transport, user):
        asks = user.answer if can_answer else None
        async with Client(transport, mode=mode, elicitation_callback=asks, cache=None) as client:
            return await session(user, client), user.heard

    settings(command, "[mcp]\nbuiltins = false")
    direct = stdio_client(StdioServerParameters(command=command[0], args=command[1:]))
    with Runtime() as person:
        return asyncio.run(run(direct, User())), asyncio.run(run(in_process(project), User(person)))


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("the reference server needs node and npm")
    folder = tmp_path_factory.mktemp("everything")
    flags = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    install = ["npm", "install", "--prefix", folder, *flags, f"{EVERYTHING}@2026"]
    if (done := subprocess.run(install, capture_output=True, text=True)).returncode:
        pytest.skip(f"npm could not install the reference server: {done.stderr[-300:]}")
    return ["node", str(folder / "node_modules" / EVERYTHING / "dist/index.js"), "stdio"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_reference_server(project, everything, mode):
    async def session(user, client):
        seen = [
            await user.call(client, "echo", message="olá"),
            await user.call(client, "get-tiny-image"),
            await user.call(client, "get-resource-links", count=2),
            await user.call(client, "get-structured-content", location="Chicago"),
            await user.call(client, "trigger-long-running-operation", duration=0.6, steps=3),
            await user.call(client, "trigger-elicitation-request"),
            await user.names(client),
        ]
        resources = [it for it in (await client.list_resources()).resources if "demo" in it.uri]
        templates = (await client.list_resource_templates()).resource_templates
        seen += [resources, [it for it in templates if "demo" in it.uri_template]]
        seen += [(await client.read_resource(it.uri)).contents for it in resources]
        seen += [(await client.read_resource(link.uri)).contents[0].uri for link in seen[2][1]]
        prompts = (await client.list_prompts()).prompts
        seen.append([(it.name.removeprefix(user.prefix), it.arguments) for it in prompts])
        seen.append(
            (await client.get_prompt(f"{user.prefix}args-prompt", {"city": "Lima"})).messages
        )
        reference = types.PromptReference(name=f"{user.prefix}completable-prompt")
        seen.append(
            (await client.complete(reference, {"name": "department", "value": "E"})).completion
        )
        with pytest.raises(MCPError) as missing:
            await client.read_resource("demo://none")
        return [*seen, str(missing.value)]

    direct, gated = both_ways(project, everything, session, mode)
    for through, alone in zip([*gated[0], gated[1]], [*direct[0], direct[1]], strict=True):
        assert through == alone
    assert len(direct[1]) == 4


@pytest.mark.parametrize(("mode", "can_answer"), [("auto", 1), ("legacy", 1), ("auto", 0)])
def test_a_server_that_keeps_a_state(project, mode, can_answer):
    async def session(user, client):
        seen = [await user.call(client, "add", item=item) for item in ("tea", "milk")]
        seen += [
            await user.call(client, name) for name in ("buy", "confirm", "catalogue", "version")
        ]
        return [*seen, (await client.read_resource("cart://items")).contents]

    direct, gated = both_ways(project, CART, session, mode, can_answer)
    assert gated == direct
    assert effects() == ["bought ['tea', 'milk']"] * 2


@pytest.fixture
def person(store, project):
    settings(more='[tools.it_add]\neffect = "local"')
    with Runtime() as runtime:
        yield runtime


def test_an_approved_call_waits_for_its_own_connection(person):
    with Runtime() as asker:
        asker.call("it_add", TEA)
        asked = asker.call("it_buy")
        assert "segue work" not in asked.instruction + person.approve(asked.id).instruction
        assert person.work(drain=True).data["ready"] == 1
        assert "in another process" in person.resume(asked.id).reason
        assert (person.call("it_buy").decision, effects()) == ("approval", [])
        assert asker.work(drain=True).data["turns"] == 1
    assert effects() == ["bought ['tea']"]


@pytest.mark.parametrize("how", ["work", "call"])
def test_once_its_connection_is_gone_it_is_asked_anew(person, how):
    with Runtime() as asker:
        asker.call("it_add", TEA)
        person.approve(asker.call("it_buy").id)
    person.work(drain=True) if how == "work" else person.call("it_buy")
    (item,) = person.queue().data["items"]
    reason = person.show(item["id"]).data["contract"]["reason"]
    assert ("the connection to its server is another" in reason, effects()) == (True, [])
    person.approve(item["id"])
    person.work(drain=True)
    assert effects() == ["bought []"]


def test_a_first_call_may_run_anywhere_until_it_is_asked_again_in_a_state(person):
    with Runtime() as asker:
        first = asker.call("it_buy")
        asker.call("it_add", TEA)
        assert asker.call("it_buy").id != first.id


def test_a_clients_first_call_is_left_to_it_until_it_is_gone(person):
    with connect(in_process(person.project.root)) as host:
        person.approve(host("it_buy")["id"])
        assert (person.work(drain=True).data["turns"], effects()) == (0, [])
    person.work(drain=True)
    assert effects() == ["bought []"]


def test_a_clients_first_call_does_not_run_in_anothers_state(person):
    with connect(in_process(person.project.root)) as host:
        person.approve(host("it_buy")["id"])
    person.call("it_add", TEA)
    assert (person.call("it_buy").decision, effects()) == ("approval", [])


def test_a_question_that_the_client_leaves_open_ends_its_call(project):
    async def leave(person):
        async with Client(in_process(project), elicitation_callback=User().answer) as client:
            person.approve((await client.call_tool("it_confirm")).structured_content["id"])
            await client.session.call_tool("it_confirm", allow_input_required=True)

    settings()
    with Runtime() as person:
        asyncio.run(leave(person))
        assert person.queue().data["decisions"] == {"outcome": 1}


def test_annotations_and_an_address_to_open_reach_the_client(project):
    settings(more='[tools.it_sign_in]\neffect = "none"')
    with connect(in_process(project)) as host:
        told, own = host.result("it_sign_in", known=True).content[:2]
        assert ("Welcome" in told.text, own.annotations.audience) == (False, ["user"])
        with pytest.raises(MCPError) as raised:
            host.result("it_sign_in", known=False)
        assert (raised.value.code, raised.value.data) == (-32042, {"elicitations": []})


def test_a_cancellation_reaches_the_server_and_leaves_the_outcome_unknown(project):
    settings()
    with Runtime() as person, connect(in_process(project)) as host:
        person.approve(host("it_wait", seconds=60)["id"])
        call = host.start("it_wait", seconds=60)
        wait_for(effects)
        call.cancel()
        wait_for(lambda: effects() == ["began", "cancelled"])
        wait_for(lambda: person.queue().data["decisions"] == {"outcome": 1})


def test_two_servers_with_one_address_are_kept_apart(project):
    settings([*CART, "test"], f"[servers.live]\ncommand = {json.dumps([*CART, 'live'])}")
    with connect(in_process(project)) as host:
        uris = [it.uri for it in host.portal.call(host.client.list_resources).resources[1:]]
        texts = [host.portal.call(host.client.read_resource, uri).contents[0].text for uri in uris]
        assert texts == ["['test'] []", "['live'] []"]
        with pytest.raises(MCPError, match="Several servers"):
            host.read("cart://items")


def test_without_the_builtins_no_instruction_names_one(project):
    settings(more="[mcp]\nbuiltins = false")
    with connect(in_process(project)) as host:
        assert all(name.startswith("it_") for name in host.tools())
        instruction = host("it_buy")["instruction"]
        assert "make the same call again" in instruction and "work" not in instruction


def test_the_tools_marked_read_only_are_listed_and_then_declared_at_once(project, cli):
    settings()
    with Runtime() as person:
        listed = person.declare(read_only=True)
        assert (listed.changed, person.call("it_catalogue").decision) == ([], "approval")
        assert person.declare("it_buy", "none", read_only=True).result == "failed"
        command = listed.instruction.partition("run: segue ")[2].split()
        assert command == ["declare", "it_catalogue", "it_confirm", "--effect", "none"]
        cli(*command)
        assert person.call("it_catalogue").result == "success"
        assert person.declare(read_only=True).data["tools"] == []
