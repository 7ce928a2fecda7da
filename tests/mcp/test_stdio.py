"""The installed command, in a process of its own."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from tests.mcp.host import DAMAGED, FIXED, SEND, VERSIONS, connect, over_stdio
from tests.support import SCHEMA, SEGUE, drop_in, effects, wait_for, write

NOISY = """
import subprocess, sys
print("at import")

@tool(effect="none")
def noisy() -> dict:
    print("from print")
    os.write(1, b"from the descriptor\\n")
    subprocess.run(["echo", "from a child"])
    return {"read": sys.stdin.read(), "child": subprocess.check_output("cat", text=True)}

@tool(effect="local")
def slow() -> str:
    mark("began")
    while not Path("go").exists():
        time.sleep(0.02)
    return "Done."
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_a_session_from_audit_to_an_approved_effect(project, tmp_path, cli, version):
    post = write("post.md", DAMAGED)
    with (tmp_path / "log").open("w") as log, connect(over_stdio(project, log), version) as host:
        assert host.client.server_capabilities.tools.list_changed
        for tool in host.tools().values():
            assert set() < set(tool.output_schema["required"]) <= set(SCHEMA["required"])

        result = host.result("audit", paths=["post.md"])
        audit, (text, link) = result.structured_content, result.content
        assert (audit["next"], result.is_error, post.read_text()) == ("review", False, FIXED)
        assert text.text.startswith(f"partial → review  [audit {audit['id']}]")
        artifact = host.read(link.uri)
        assert artifact == json.loads(Path(audit["artifact"]).read_bytes())
        (entry,) = (each for each in artifact["output"]["findings"] if each["word"] == "esta")
        choices = {entry["id"]: "está"}
        decided = host("decide", turn=audit["id"], choices=choices, accept_rest=True)
        assert decided["next"] == "continue"
        assert "está" in post.read_text()

        assert not host.announcements
        drop_in(SEND)
        wait_for(lambda: host.announcements)
        assert "send" in host.tools()
        asked = host("send", to="ana")
        assert (asked["decision"], effects()) == ("approval", [])
        cli("approve", asked["id"], exit=0)
        assert host("send", to="ana")["result"] == "success"
        assert effects() == ["sent to ana"]
    assert "Traceback" not in (tmp_path / "log").read_text()


def start(*words, cwd):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    server = subprocess.Popen([SEGUE, "mcp", *words], cwd=cwd, encoding="utf-8", **pipes)
    client = {"name": "test", "version": "1"}
    tell(server, "initialize", 1, protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    assert hear(server)["result"]["serverInfo"]["name"] == "segue"
    tell(server, "notifications/initialized")
    return server


def tell(server, method, id=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
    print(json.dumps(message), file=server.stdin, flush=True)


def hear(server):
    return json.loads(server.stdout.readline())


def test_only_messages_reach_the_wire_and_a_turn_outlives_its_host(project, tmp_path, cli):
    drop_in(NOISY)
    with start(project, cwd=tmp_path) as server:
        tell(server, "tools/call", 2, name="noisy")
        assert hear(server)["result"]["structuredContent"]["data"] == {"read": "", "child": ""}

        print('{"jsonrpc": "2.0", "id": 3, "method": 7}', file=server.stdin, flush=True)
        assert "error" in hear(server)

        try:
            tell(server, "tools/call", 4, name="slow")
            wait_for(effects)
            tell(server, "notifications/cancelled", requestId=4)
            tell(server, "ping", 5)
            assert hear(server) == {"jsonrpc": "2.0", "id": 5, "result": {}}
            server.stdin.close()
        finally:
            write("go", "")
        assert (server.stdout.read(), server.wait()) == ("", 0)
        log = server.stderr.read()
    for line in ("at import", "from print", "from the descriptor", "from a child"):
        assert line in log
    last = cli("log")["data"]["turns"][0]
    assert (last["tool"], last["result"]) == ("slow", "success")


def test_bad_settings_are_logged_and_an_interrupt_ends_the_server(project):
    write("segue.toml", "flows = 3")
    with start(cwd=project) as server:
        assert "Bad settings" in server.stderr.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT
        assert "Traceback" not in server.stderr.read()


def test_a_failure_to_start_goes_to_the_hosts_log(cli):
    done = cli.raw("mcp", "nowhere")
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"There is no folder nowhere" in done.stderr
    assert "There is no folder" in cli("mcp", "nowhere", exit=2)["reason"]

    write("inner/pyproject.toml", "[tool.segue")
    done = cli.raw("mcp", "inner")
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"Bad settings" in done.stderr
