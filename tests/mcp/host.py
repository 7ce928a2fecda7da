"""The SDK's client, driven from plain test code."""

import json
from contextlib import asynccontextmanager, contextmanager
from unittest.mock import patch

import anyio
import jsonschema
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.shared.memory import create_client_server_memory_streams
from mcp.types.version import LATEST_PROTOCOL_VERSION

from segue import Runtime
from segue.mcp.server import Connection
from tests.support import SCHEMA, SEGUE

CURRENT = LATEST_PROTOCOL_VERSION
VERSIONS = [CURRENT, "2025-06-18"]

DAMAGED = "Voce nao sabe onde esta a informacao.\n"
"""Its `esta` is on the list of words that are always asked about."""
FIXED = "Você não sabe onde esta a informação.\n"
CLEAN = "Você não viu a informação.\n"

SEND = """
@tool(effect="external")
def send(to: str) -> str:
    "Send a greeting."
    mark(f"sent to {to}")
    return "Sent."
"""

_VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


class Host:
    def __init__(self, portal, client, announcements):
        self.portal, self.client, self.announcements = portal, client, announcements

    def start(self, tool, /, **args):
        return self.portal.start_task_soon(self.client.call_tool, tool, args)

    def result(self, tool, /, **args):
        return self.start(tool, **args).result()

    def __call__(self, tool, /, **args):
        """The contract, once it is seen to keep the schema, the bound and the error rule."""
        result = self.result(tool, **args)
        contract = result.structured_content
        _VALIDATOR.validate(contract)
        assert result.is_error == (contract["result"] == "failed")
        assert "Segue itself failed" not in contract["reason"]
        size = len(json.dumps(contract, ensure_ascii=False, separators=(",", ":")))
        assert args.get("full") or max(size, len(result.content[0].text)) <= 8000
        return contract

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def read(self, uri):
        (contents,) = self.portal.call(self.client.read_resource, uri).contents
        return json.loads(contents.text)


@asynccontextmanager
async def in_process(folder, follows_roots=False):
    """The server without its process, which takes seconds to start."""
    with Runtime(folder, confined=True) as runtime:
        async with (
            create_client_server_memory_streams() as (ours, theirs),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(Connection(runtime, follows_roots).run, *theirs)
            yield ours
            tasks.cancel_scope.cancel()


def over_stdio(folder, log):
    return stdio_client(StdioServerParameters(command=SEGUE, args=["mcp"], cwd=folder), log)


@contextmanager
def connect(transport, version=CURRENT, roots=None):
    announcements = []

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=each.as_uri()) for each in roots])

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            announcements.append(message)

    @asynccontextmanager
    async def session():
        mode = "auto" if version == CURRENT else "legacy"
        client = Client(
            transport,
            mode=mode,
            message_handler=on_message,
            read_timeout_seconds=120,
            list_roots_callback=None if roots is None else list_roots,
        )
        async with client:
            assert client.protocol_version == version
            if version == CURRENT:
                async with client.listen(tools_list_changed=True):
                    yield client
            else:
                yield client

    with (
        # The client has no option for the version that it offers in a handshake.
        patch("mcp.client.session.LATEST_HANDSHAKE_VERSION", version),
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(session()) as client,
    ):
        yield Host(portal, client, announcements)
