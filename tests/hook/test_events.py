"""Each host's event after an edit, and the hook as a tool of the MCP server."""

import io
import json
import re
import sys
from pathlib import Path

import pytest

from segue.cli import main
from tests.mcp.host import connect, in_process
from tests.support import DAMAGED, DOUBTFUL, FIXED, drop_in, read, write

PATCH = "*** Begin Patch\n*** Update File: a.md\n@@\n+*** Add File: no.md\n*** End Patch\n"
CURSOR = {"cursor_version": "2", "workspace_roots": ["."]}


@pytest.fixture
def hook(project, capfd, monkeypatch):
    def run(event):
        given = io.BytesIO(json.dumps(event).encode("utf-8-sig"))  # As PowerShell pipes it.
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(given))
        assert main(["hook"]) == 0
        return json.loads(capfd.readouterr().out or "null")

    return run


def after(name, tool, given, **more):
    return {"hook_event_name": name, "tool_name": tool, "tool_input": given, **more}


@pytest.mark.parametrize(
    ("event", "keys"),
    [
        (after("PostToolUse", "apply_patch", {"command": PATCH}), "PostToolUse"),
        (after("AfterTool", "replace", {"file_path": "a.md"}), "AfterTool"),
        (after("postToolUse", "Write", {"file_path": "a.md"}, **CURSOR), "additional_context"),
        ({"hook_event_name": "afterFileEdit", "file_path": "a.md", **CURSOR}, "additional_context"),
        ({"toolName": "edit", "toolArgs": '{"path": "a.md"}'}, "additionalContext"),
        ({"toolName": "apply_patch", "toolArgs": PATCH}, "additionalContext"),
        (after("PostToolUse", "Edit", {"path": "a.md"}, tool_result={}), "additionalContext"),
    ],
)
def test_each_host_is_answered_in_its_own_form(hook, event, keys):
    write("a.md", DAMAGED)
    write("no.md", DAMAGED)
    ((key, told),) = hook(event).items()
    if key == "hookSpecificOutput":
        key, told = told["hookEventName"], told["additionalContext"]
    assert (key, "a.md: 2 accents restored" in told) == (keys, True)
    assert (read("a.md"), read("no.md")) == (FIXED, DAMAGED)


@pytest.mark.parametrize(
    "event",
    [
        after("BeforeTool", "write_file", {"file_path": "a.md"}),
        after("AfterTool", "read_file", {"file_path": "a.md"}),
        after("PostToolUse", "Bash", {"command": PATCH}),
        {"toolName": "view", "toolArgs": {"path": "a.md"}},
        {"toolName": "str_replace_editor", "toolArgs": {"command": "view", "path": "a.md"}},
        {"toolName": "edit", "toolArgs": 7},
    ],
)
def test_an_event_that_wrote_nothing_changes_nothing(hook, event):
    write("a.md", DAMAGED)
    assert (hook(event), read("a.md")) == (None, DAMAGED)


def test_the_files_of_one_patch_get_one_audit(hook):
    for name in ("new name.md", "b.md", "node_modules/c.md"):
        write(name, DAMAGED)
    moves = ["Update File: old.md", "Move to: new name.md", "Add File: b.md", "Delete File: d.md"]
    patch = "".join(f"*** {each}\r\n" for each in (*moves, "Add File: node_modules/c.md"))
    told = str(hook(after("PostToolUse", "apply_patch", {"command": patch})))
    assert (read("new name.md"), read("b.md"), read("node_modules/c.md")) == (FIXED, FIXED, DAMAGED)
    assert (told.count("accents restored"), len(list(Path(".segue/artifacts").iterdir()))) == (2, 1)


def warm(host, **given):
    result = host.result("hook", **given)
    return result.is_error, result.content[0].text


@pytest.mark.parametrize("text", [DAMAGED, DOUBTFUL, FIXED, "Plain English.\n"])
def test_the_server_gives_the_output_of_the_command(hook, project, text):
    write("a.md", text)
    cold = hook({"cwd": str(project), "tool_input": {"file_path": "a.md"}})
    left = read("a.md")
    write("a.md", text)
    with connect(in_process(project)) as host:
        failed, output = warm(host, file_path=str(project / "a.md"), cwd=str(project))
    ids = re.compile(r"(?<=decide )\w{8}|(?<=\[audit )\w{8}")
    assert ids.sub("", str(json.loads(output or "null"))) == ids.sub("", str(cold))
    assert (failed, read("a.md")) == (False, left)


def test_the_server_keeps_its_hook_to_the_served_folder(project):
    write("out.md", DAMAGED)
    write("in/a.md", DAMAGED)
    Path("in/link.md").symlink_to("../out.md")
    with connect(in_process(project / "in")) as host:
        for path in ("../out.md", "link.md", str(project / "out.md")):
            assert warm(host, file_path=path) == (False, "")
        assert warm(host, path="a.md")[0]
        assert "hook" not in host.tools()
        assert "2 accents restored" in warm(host, file_path="a.md")[1]
    assert read("out.md") == DAMAGED


def test_a_projects_own_tool_named_hook_is_still_served(project):
    drop_in('@tool(effect="none")\ndef hook():\n    return 7')
    with connect(in_process(project)) as host:
        assert host("hook")["data"] == {"value": 7}
