"""`segue init`."""

import json
import os
import pty
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from segue import Runtime, extras
from segue.init import jsonc
from segue.init.hosts import HOSTS
from tests.support import DAMAGED, DOUBTFUL, FIXED, ROOT, SEGUE, documented, git, read, write

CLAUDE = ".claude/settings.json"
PRE_COMMIT = ".pre-commit-config.yaml"
OWN = {
    CLAUDE: """\
{
    // Ours.
    "permissions": {"allow": ["Bash(make:*)"], "deny": []},
    "hooks": {
        "PostToolUse": [
            {"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt"}]} /* last */
        ],
    }
}""",
    ".mcp.json": '{"mcpServers": {"db": {"command": "db"}}}\n',
    ".codex/config.toml": '# Ours.\nmodel = "m"\n\n[mcp_servers.db]\ncommand = "db"  # Local.\n',
    PRE_COMMIT: """\
# Ours.
repos:
-   repo: local  # Here.
    hooks:
    -   {id: fmt, name: fmt, entry: "true", language: system}

# For the service.
ci:
    skip: [fmt]
""",
}


@pytest.fixture
def runtime(project, tmp_path, monkeypatch):
    """A repository with no settings, on a machine that has Segue and no host."""
    Path("segue.toml").unlink()
    git("init", "--quiet")
    monkeypatch.setenv("PATH", f"{Path(SEGUE).parent}{os.pathsep}{os.defpath}")
    with Runtime() as opened:
        yield opened


def tree():
    own = (each for each in Path().rglob("*") if each.parts[0] not in (".git", ".segue"))
    return {str(each): each.read_bytes() for each in own if each.is_file()}


def is_within(old, new):
    """Whether `new` only adds to `old`."""
    rest = iter(new)
    return all(each in rest for each in old)


def test_it_sets_up_the_hosts_that_it_finds_and_says_what_an_audit_would_change(runtime):
    write("CLAUDE.md", "Be brief.\n")
    write("post.md", f"{DAMAGED}\n{DOUBTFUL}")
    done = runtime.init()
    written = {"segue.toml", CLAUDE, ".mcp.json", ".claude/skills/segue/SKILL.md", PRE_COMMIT}
    assert (done.result, tree().keys() - {"CLAUDE.md", "post.md"}) == ("success", written)
    assert {fact.partition(":")[0] for fact in done.changed} == written
    assert json.loads(read(CLAUDE))["hooks"] == json.loads(documented(CLAUDE))["hooks"]
    assert read(".claude/skills/segue/SKILL.md") == read(ROOT / "skills/segue/SKILL.md")
    assert "An audit would fix 2 words and ask 1 question" in done.instruction.splitlines()[-1]
    assert read("post.md").startswith(DAMAGED)
    assert runtime.queue().data["waiting"] == 0


def test_it_offers_the_languages_that_it_sees_and_adds_only_those_named(runtime):
    write("segue.toml", "[audit]\n# Ours.\nignore = ['x']\n")
    write("locales/fr.json", '{"a": "Le fichier a déjà été transmis."}')
    write("aviso.md", "El usuario tambien perdio la contrasena de su sesion.\n")
    offered = re.findall(r"segue init --language (\S+)", runtime.init().instruction)
    assert (offered, "languages" in read("segue.toml")) == (["es", "fr"], False)
    done = runtime.init(languages=["es", "es-MX", "pt-BR"])
    assert tomllib.loads(read("segue.toml"))["audit"]["languages"] == ["pt-BR", "es"]
    assert "# Ours." in read("segue.toml")
    assert re.findall(r"--language (\S+)", done.instruction) == ["fr"]
    assert "An audit would fix 4 words" in done.instruction.splitlines()[-1]
    assert runtime.init(languages=["es"]).changed == []
    assert "Choose from" in runtime.init(languages=["klingon"]).reason


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode()]
)
def test_it_merges_changes_nothing_the_second_time_and_is_undone(runtime, saved):
    for name, text in OWN.items():
        write(name, "").write_bytes(saved(text))
    before = tree()
    planned = runtime.init(hosts=list(HOSTS), check=True)
    assert (tree(), planned.changed, '"command": "segue hook"' in planned.summary) == (
        before,
        [],
        1,
    )
    done = runtime.init(hosts=list(HOSTS))
    after = tree()
    assert (done.unverified, done.summary) == ([], planned.summary)
    for name in OWN:
        assert before[name] != after[name] and is_within(before[name], after[name])
        assert after[name].count(b"\r\n") == after[name].count(b"\n") * (saved("") != b"")
    text = {name: after[name].decode("utf-8-sig") for name in OWN}
    assert len(jsonc.get(text[CLAUDE], ["hooks", "PostToolUse"])) == 2
    assert list(tomllib.loads(text[".codex/config.toml"])["mcp_servers"]) == ["db", "segue"]
    assert yaml.safe_load(text[PRE_COMMIT])["repos"][1]["hooks"][0]["id"] == "segue"
    assert (runtime.init().changed, tree()) == ([], after)
    assert (runtime.undo(done.id).result, tree()) == ("success", before)
    assert not any(map(Path.exists, map(Path, (".cursor", ".agents", ".claude/skills"))))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (CLAUDE, b'{"hooks": '),
        (CLAUDE, b"[]"),
        (CLAUDE, b'{"hooks": [], "permissions": {"allow": "all"}}'),
        (CLAUDE, b"{a: run()}"),
        (CLAUDE, b"{}) + ({}"),
        (CLAUDE, b'{"a": ' + b"[" * 5000 + b"]" * 5000 + b"}"),
        (CLAUDE, '{"é": 1}'.encode("cp1252")),
        (".codex/config.toml", b"[broken"),
        (PRE_COMMIT, b"repos: [{repo: meta, hooks: []}]\n"),
        (PRE_COMMIT, b"- a\n"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_merged_is_left_and_named(runtime, name, content):
    write(name, "").write_bytes(content)
    done = runtime.init(hosts=["claude", "codex"])
    assert (done.result, Path(name).read_bytes()) == ("partial", content)
    assert any(fact.startswith(f"{name} did not get") for fact in done.unverified)
    assert Path(".mcp.json").exists()


def test_a_link_is_followed_only_within_the_project(runtime, tmp_path):
    outside = write(tmp_path / "dotfiles" / "settings.json", "{}")
    Path(".gemini").symlink_to(outside.parent)
    write(".agents/skills/other/SKILL.md", "")
    Path(".claude").mkdir()
    Path(".claude/skills").symlink_to("../.agents/skills")
    done = runtime.init()
    assert (read(outside), "leads out of the project" in done.unverified[0]) == ("{}", True)
    assert [fact for fact in done.changed if "SKILL" in fact] == [
        ".agents/skills/segue/SKILL.md: created, with the skill"
    ]


def test_a_hook_of_ones_own_stays_and_one_that_it_wrote_follows_the_flags(runtime):
    runtime.init(hosts=["claude"])
    runtime.init(warm=True)
    runtime.init()
    (entry,) = json.loads(read(CLAUDE))["hooks"]["PostToolUse"]
    assert entry["hooks"][0]["type"] == "mcp_tool"
    own = documented(CLAUDE).replace("segue hook", "uv run segue hook --changed")
    write(CLAUDE, own)
    assert "of your own" in runtime.init(warm=True).unverified[0]
    assert json.loads(read(CLAUDE))["hooks"] == json.loads(own)["hooks"]


@pytest.mark.parametrize("own", ["", "\n[tool.segue]  # Ours.\nversion = 1\n"])
def test_the_projects_checkers_are_added_if_they_are_installed(runtime, own):
    pyproject = write("pyproject.toml", f'[tool.ruff]\nlint.select = ["F"]\n{own}').read_text()
    write("eslint.config.js", "export default [];\n")
    write("app.py", 'name = f"Ana"\n')
    with Runtime() as fresh:
        done = fresh.init(hosts=["claude"], checks=True)
        assert [fact.split()[0] for fact in done.unverified] == ["eslint"]
        assert (read("app.py"), fresh.init().changed) == ('name = f"Ana"\n', [])
        assert fresh.call("check", {"paths": ["app.py"]}).changed == ["app.py: 1 fix applied"]
    assert read("pyproject.toml").startswith(pyproject) and Path("segue.toml").exists() != bool(own)


def test_without_the_extra_no_host_is_given_a_server_that_cannot_start(runtime, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert "pip install" in runtime.init(hosts=["claude"]).unverified[0]
    assert not Path(".mcp.json").exists() and "mcp__" not in read(CLAUDE)
    assert runtime.init(warm=True).result == "failed"


def test_it_writes_nothing_above_the_repository(project, monkeypatch):
    git("init", "--quiet", "inner")
    with Runtime("inner") as inner:
        assert "counts as part of" in inner.init(hosts=["claude"]).reason
    monkeypatch.setenv("HOME", str(project))
    with Runtime() as home:
        assert "home folder" in home.init(hosts=["claude"]).reason
    assert not list(Path().rglob(".claude"))


def test_the_real_pre_commit_runs_what_it_wrote(runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    runtime.init()
    write("post.md", DAMAGED)
    git("add", "--all")
    subprocess.run(["pre-commit", "run"], capture_output=True)
    assert read("post.md") == FIXED


@pytest.mark.parametrize(("typed", "written"), [(b"\n", False), (b"y\n", True)])
def test_at_a_terminal_it_shows_the_edits_and_asks(runtime, typed, written):
    ours, its = pty.openpty()
    os.write(ours, typed)
    with subprocess.Popen([SEGUE, "init"], stdin=its, stdout=its):
        os.close(its)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 65536)
    os.close(ours)
    assert (b"+version = 1" in shown, Path("segue.toml").exists()) == (True, written)


VALUES = st.recursive(
    st.none() | st.integers(-5, 5) | st.text('a"/*é\u2028', max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner),
)


@given(st.dictionaries(st.sampled_from("xy"), VALUES), st.lists(VALUES, max_size=2), st.data())
def test_plain_json_stays_plain_json_and_loses_nothing(rest, items, data):
    indent = data.draw(st.sampled_from([None, 0, 2, "\t"]))
    before = json.dumps({"list": items, **rest}, indent=indent, ensure_ascii=False)
    after = jsonc.with_default(jsonc.with_item(before, ["list"], {"n": [1]}), ["a", "b"], 2)
    assert json.loads(after) == {"list": [*items, {"n": [1]}], **rest, "a": {"b": 2}}
    assert is_within(before, after)
    removed = jsonc.without_items(after, ["list"], [{"n": [1]}])
    assert json.loads(removed) == ({"list": items} if items else {}) | rest | {"a": {"b": 2}}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a": {"b": [1, 2, 1]}}', '{"a": {"b": [ 2]}}'),
        ('{"a": {"b": [1,]}, "c": 3}', '{ "c": 3}'),
        ('{"a": {"b": [2, // Two.\n1]}}', '{"a": {"b": [2 // Two.\n]}}'),
        ('{"a": {"b": [1 /* One. */, 2]}}', '{"a": {"b": [ /* One. */ 2]}}'),
    ],
)
def test_removing_items_keeps_the_comments_and_the_other_members(before, after):
    assert jsonc.without_items(before, ["a", "b"], [1]) == after
