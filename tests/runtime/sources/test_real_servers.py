"""Servers that others wrote: the reference git and filesystem servers, and the SDK's over HTTP."""

import base64
import json
import shutil
import socket
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

import pytest
import uvicorn
from mcp.server import MCPServer

from segue import Runtime
from tests.support import git, output, wait_for, write

FILESYSTEM = "@modelcontextprotocol/server-filesystem"


def serve(name, *command):
    write("segue.toml", f"[servers.{name}]\ncommand = {json.dumps(command)}\nstart_timeout = 120")


def test_the_git_server(project):
    if not find_spec("mcp_server_git"):
        pytest.skip("mcp-server-git is not installed")
    git("init", "--quiet")
    for key, value in (("user.name", "Test"), ("user.email", "test@example.com")):
        git("config", key, value)
    git("add", write("a.txt", "text"))
    serve("git", sys.executable, "-m", "mcp_server_git")
    args = {"repo_path": str(project), "message": "Add a"}
    with Runtime() as runtime:
        runtime.declare("git_git_status", "none")
        assert "a.txt" in runtime.call("git_git_status", {"repo_path": str(project)}).summary
        assert runtime.call("git_git_status", {"repo_path": str(project / "no")}).result == "failed"
        runtime.approve(runtime.call("git_git_commit", args).id)
        assert git("log", "--all", "--format=%s") == ""
        assert runtime.call("git_git_commit", args).result == "success"
        assert runtime.call("git_git_commit", args).decision == "approval"
    assert git("log", "--all", "--format=%s") == "Add a\n"


def test_the_filesystem_server(project, tmp_path):
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("the filesystem server needs node and npm")
    flags = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    install = ["npm", "install", "--prefix", tmp_path, *flags, f"{FILESYSTEM}@2026"]
    if (done := subprocess.run(install, capture_output=True, text=True)).returncode:
        pytest.skip(f"npm could not install the filesystem server: {done.stderr[-300:]}")
    serve("fs", "node", str(tmp_path / "node_modules" / FILESYSTEM / "dist/index.js"), ".")
    picture = Path("a.png")
    picture.write_bytes(b"\x89PNG\r\n")
    args = {"path": str(project / "note.txt"), "content": "olá"}
    with Runtime() as runtime:
        runtime.approve(runtime.call("fs_write_file", args).id)
        assert not Path("note.txt").exists()
        assert runtime.work(drain=True).data["failed"] == 0
        assert Path("note.txt").read_text("utf-8") == "olá"
        runtime.declare("fs_read_media_file", "none")
        [block] = output(runtime.call("fs_read_media_file", {"path": "a.png"}))["content"]
    assert (block["type"], base64.b64decode(block["data"])) == ("image", picture.read_bytes())


def test_a_server_at_a_url(project, monkeypatch):
    bank, paid, keys = MCPServer("bank"), [], set()

    @bank.tool()
    def pay(amount: int) -> int:
        paid.append(amount)
        return amount

    inner = bank.streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] == "http":
            keys.add(dict(scope["headers"]).get(b"authorization"))
        await inner(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        (thread := threading.Thread(target=server.run, args=[[listener]], daemon=True)).start()
        wait_for(lambda: server.started)
        monkeypatch.setenv("KEY", "opensesame")
        entry = '[servers.bank]\nheaders.Authorization = "Bearer env:KEY"\nurl = '
        write("segue.toml", f'{entry}"{url}?account=test"')
        with Runtime() as runtime:
            runtime.approve(runtime.call("bank_pay", {"amount": 5}).id)
            # The same tools at another address: the approval was not for that one.
            write("segue.toml", f'{entry}"{url}?account=live"')
            anew = runtime.call("bank_pay", {"amount": 5})
            assert ("the code of bank_pay changed" in anew.reason, paid) == (True, [])
            runtime.approve(anew.id)
            assert runtime.call("bank_pay", {"amount": 5}).data == {"result": 5}
            server.should_exit = True
            thread.join()
            assert "[servers.bank] is broken" in runtime.call("bank_pay", {"amount": 6}).reason
    assert (paid, keys) == ([5], {b"Bearer opensesame"})
