"""Files dropped into agents/: loading, reloading, and what a broken one may harm."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from segue import Runtime
from segue.runtime.sources import loading
from tests.support import HEADER, drop_in, effects, write


@pytest.fixture
def store(project):
    """Loading does not depend on the store, so one will do."""


def answering(value):
    return f"@tool(effect='none')\ndef figure(): return {value}\n"


def value(runtime, tool="figure"):
    contract = runtime.call(tool)
    assert contract.result == "success", contract
    return contract.data["value"]


def test_a_file_added_edited_or_removed_counts_from_the_next_request(runtime):
    assert runtime.call("figure").result == "failed"
    path = drop_in(answering(1))
    assert value(runtime) == 1
    drop_in(answering(2))  # The same size, within the same second.
    assert value(runtime) == 2
    path.unlink()
    assert "There is no tool 'figure'" in runtime.call("figure").reason


def test_an_unchanged_file_is_run_once(runtime):
    drop_in("mark('loaded')\n" + answering(1))
    assert (value(runtime), value(runtime), effects()) == (1, 1, ["loaded"])


@pytest.mark.parametrize(
    ("statement", "helper"),
    [
        ("import figures", "agents/figures.py"),
        ("from agents import figures", "agents/figures.py"),
        ("from . import figures", "agents/figures.py"),
        ("import figures", "figures.py"),
        ("from shared import figures", "shared/figures.py"),
    ],
)
def test_an_edit_to_an_imported_module_reloads_and_makes_turns_stale(runtime, statement, helper):
    write(helper, "N = 1")
    drop_in(f"{statement}\n{answering('figures.N')}")
    first = runtime.call("figure")
    write(helper, "N = 2")
    assert (first.data["value"], value(runtime)) == (1, 2)
    assert runtime.show(first.id).data["stale"] == ["the code of figure changed"]


def test_two_projects_in_one_process_keep_their_own_modules(project):
    for name in "ab":
        write(f"{name}/segue.toml", "")
        write(f"{name}/agents/figures.py", f"N = {ord(name)}")
        write(f"{name}/agents/x_agent.py", f"{HEADER}import figures\n{answering('figures.N')}")
    with Runtime("a") as a, Runtime("b") as b:
        assert [value(a), value(b), value(a)] == [97, 98, 97]


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("def (", "line 9: invalid syntax"),
        ("import not_on_this_machine", "it imports not_on_this_machine, which is not installed"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("raise BaseException('odd')", "BaseException: odd"),
        ("x = 1", "it defines no tool"),
        ("@tool\ndef bare(): ...", "@tool needs effect="),
        ("@tool(effect='none')\ndef approve(): ...", "the name approve is taken"),
        ("@tool(effect='none')\ndef odd(x: set[int] | list[str]): ...", "TypeError"),
    ],
)
def test_a_broken_file_is_reported_and_harms_no_other(runtime, source, why):
    drop_in(source, "broken")
    drop_in(answering(1), "sound")
    assert why in runtime.tools().data["broken"]["agents/broken_agent.py"]
    assert value(runtime) == 1


def test_a_file_that_hangs_is_given_up_once(runtime, monkeypatch):
    drop_in(answering(1), "sound")
    assert value(runtime) == 1
    monkeypatch.setattr(loading, "TIMEOUT", 0.2)
    drop_in("while True: time.sleep(0.01)", "broken")
    assert "seconds to load" in runtime.tools().data["broken"]["agents/broken_agent.py"]
    monkeypatch.setattr(loading, "TIMEOUT", 0.3)
    assert "over 0.2 seconds" in runtime.tools().data["broken"]["agents/broken_agent.py"]
    assert value(runtime) == 1


def test_a_syntax_error_in_an_imported_module_names_that_module(runtime):
    write("agents/figures.py", "\ndef (")
    drop_in(f"import figures\n{answering(1)}")
    why = runtime.tools().data["broken"]["agents/test_agent.py"]
    assert why.startswith("line 2 of ") and "figures.py" in why


def test_a_file_loads_once_its_missing_package_is_there(runtime, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    drop_in(f"import arrives_later\n{answering(1)}")
    assert "arrives_later" in runtime.call("figure").reason
    write(tmp_path / "site/arrives_later.py", "")
    assert value(runtime) == 1


def test_a_file_with_a_byte_order_mark_and_crlf_loads(runtime):
    path = drop_in(answering("len('ação')"))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert value(runtime) == 4


def test_what_a_file_prints_on_loading_stays_out_of_the_contract(cli):
    drop_in(f"print('hello')\n{answering(1)}")
    assert cli("call", "figure", exit=0)["data"] == {"value": 1}


def test_audit_and_hook_never_import_agents(cli):
    drop_in(f"mark('loaded')\n{answering(1)}")
    post = write("post.md", "Voce nao sabe.\n").resolve()
    event = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Write",
        "cwd": str(Path.cwd()),
        "tool_input": {"file_path": str(post)},
    }
    assert cli.raw("hook", input=json.dumps(event).encode()).returncode == 0
    assert post.read_text() == "Você não sabe.\n"
    cli("audit", "post.md", exit=0)
    assert effects() == []
    cli("tools")
    assert effects() == ["loaded"]


def test_a_file_offers_other_marked_objects_with_its_code_hash(runtime):
    def offered(number):
        drop_in(f"import segue.runtime.tool.definition as t\ncheck = t.mark(lambda: 0, {number})")
        assert runtime.tools().data["broken"] == {}
        return runtime.project.toolbox.marked(int)

    [first], [second] = offered(1), offered(2)
    assert (first.value, second.value, second.file.name) == (1, 2, "test_agent.py")
    assert first.sha256 != second.sha256


def test_runtimes_in_threads_each_load_their_own_modules(project, tmp_path):
    source = "import time\ntime.sleep(0.2)\nfrom own import NAME\nfrom segue import tool\n"
    source += '@tool(effect="none")\ndef name() -> dict: return {"name": NAME}\n'

    def name_in(folder):
        write(tmp_path / folder / "segue.toml", "")
        write(tmp_path / folder / "own.py", f"NAME = {folder!r}")
        write(tmp_path / folder / "agents/name_agent.py", source)
        with Runtime(tmp_path / folder) as runtime:
            return runtime.call("name").data

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(name_in, "ab")) == [{"name": "a"}, {"name": "b"}]
