"""An MCP server without the SDK, so that it starts at once and can misbehave.

It reads `shop.json` for each request, and adds each start and each call to `effects.log`.
"""

import json
import os
import sys
import time
from pathlib import Path

ITEM = {"type": "string", "minLength": 2}
BUY = {
    "name": "buy",
    "description": "Buy an item.",
    "inputSchema": {
        "type": "object",
        "properties": {"item": {"$ref": "#/$defs/item"}, "how": {}, "key": {}, "file": {}},
        "required": ["item"],
        "$defs": {"item": ITEM},
    },
}
LOOK = {"name": "look.up", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}


def state():
    path = Path("shop.json")
    return {"tools": [BUY, LOOK]} | (json.loads(path.read_text()) if path.exists() else {})


def mark(line):
    with Path("effects.log").open("a") as log:
        print(line, file=log)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
    mark(name)
    match arguments.get("how"):
        case "die":
            sys.exit(f"the bank refused {os.environ.get('KEY')}")
        case "hang":
            time.sleep(600)
        case "noisy":
            print("a stray line\n" * 50, end="", flush=True)
            print("x" * 2**20, file=sys.stderr)
        case "change":
            Path("shop.json").write_text(json.dumps({"tools": [BUY, LOOK | {"name": "new"}]}))
            send(method="notifications/tools/list_changed")
        case dict(result):
            return result
    seen = {"args": arguments, "key": os.environ.get("KEY"), "other": os.environ.get("OTHER")}
    seen["started_by"] = os.environ.get("SEGUE_STARTED_BY")
    return {"content": [{"type": "text", "text": "Done."}], "structuredContent": seen}


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "shop", "version": "1"},
        }
    if method == "tools/list":
        tools, at = state()["tools"], int(params.get("cursor") or 0)
        if state().get("empty_cursor"):
            return (
                {"tools": tools[1:]}
                if "cursor" in params
                else {"tools": tools[:1], "nextCursor": ""}
            )
        more = at + 1 < len(tools) or state().get("endless")
        return {"tools": tools[at : at + 1]} | ({"nextCursor": str(at + 1)} if more else {})
    return call(params["name"], params.get("arguments", {})) if method == "tools/call" else None


if __name__ == "__main__":
    Path("shop.pid").write_text(str(os.getpid()))
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            result = answer(request["method"], request.get("params") or {})
            if result is None:
                send(id=request["id"], error={"code": -32601, "message": "No such method."})
            else:
                send(id=request["id"], result=result)
