"""A server that keeps a state, and asks in the way of each version of the protocol."""

import sys
from pathlib import Path

import anyio
from mcp import MCPError, types
from mcp.server.mcpserver import Context, MCPServer
from mcp.types.version import is_version_at_least

server, cart = MCPServer("cart"), []
READS = types.ToolAnnotations(read_only_hint=True)


def mark(line):
    with Path("effects.log").open("a") as log:
        print(line, file=log)


@server.tool()
def add(item: str) -> str:
    cart.append(item)
    return f"The cart has {len(cart)}."


@server.tool()
def buy() -> str:
    mark(f"bought {cart}")
    return f"Bought {cart}."


@server.tool(annotations=READS)
def catalogue() -> str:
    return "tea " * 5000


@server.tool(annotations=READS)
async def confirm(context: Context) -> str | types.InputRequiredResult:
    schema = {"type": "object", "properties": {"name": {"type": "string"}}}
    if not context.session.client_capabilities.elicitation:
        return "Nobody to ask."
    if not is_version_at_least(context.session.protocol_version, "2026-07-28"):
        return (await context.session.elicit_form("Who?", schema)).content["name"]
    if answers := context.input_responses:
        return answers["who"].content["name"]
    question = types.ElicitRequestFormParams(message="Who?", requested_schema=schema)
    return types.InputRequiredResult(input_requests={"who": types.ElicitRequest(params=question)})


@server.tool()
async def wait(seconds: float) -> str:
    mark("began")
    try:
        await anyio.sleep(seconds)
    except anyio.get_cancelled_exc_class():
        mark("cancelled")
        raise
    return "Waited."


@server.tool(structured_output=False)
def sign_in(known: bool) -> types.TextContent:
    if not known:
        raise MCPError(types.URL_ELICITATION_REQUIRED, "Sign in.", {"elicitations": []})
    return types.TextContent(text="Welcome.", annotations=types.Annotations(audience=["user"]))


@server.tool()
def version(context: Context) -> str:
    return context.session.protocol_version


@server.resource("cart://items")
def items() -> str:
    return f"{sys.argv[1:]} {cart}"


if __name__ == "__main__":
    server.run()
