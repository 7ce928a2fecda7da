"""What `segue init --checks` gives the hosts and pre-commit, and how it upgrades a project."""

import json
import os
import subprocess
import tomllib
from hashlib import sha256
from pathlib import Path

import pytest
import yaml

from segue import Runtime, extras
from segue.api import COMMANDS
from segue.init import permissions, pre_commit, skill
from segue.init.hosts import HOSTS
from tests.support import FIXED, ROOT, SEGUE, commit, git, read, write

CLAUDE, COPILOT = ".claude/settings.json", ".github/hooks/segue.json"
GEMINI, POLICY = ".gemini/settings.json", ".gemini/policies/segue-rules.toml"
SETTINGS = """\
[checks.ruff]
timeout = 10
[checks.ruff-format]
[checks.mypy]
[checks.tests]
command = ["true"]
output = "exit"
scope = "project"
"""
EDIT, STOP = 120 + 2 * 10, 120 + 3 * (10 + 120 + 600 + 120)


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(SEGUE).parent), prepend=os.pathsep)


def init(*hosts, **flags):
    with Runtime() as runtime:
        done = runtime.init(hosts=hosts, **flags)
    assert done.result != "failed", done.reason
    return done


def hooks(name):
    return json.loads(read(name)).get("hooks", {})


def actions(name):
    """The one thing that each event runs."""
    return {event: entry.get("hooks", [entry])[0] for event, (entry,) in hooks(name).items()}


def git_hooks():
    repos = yaml.safe_load(read(pre_commit.NAME))["repos"]
    return [hook["id"] for repo in repos for hook in repo["hooks"]]


@pytest.mark.parametrize(
    ("host", "name", "events", "key", "unit"),
    [
        ("claude", CLAUDE, "UserPromptSubmit PostToolUse Stop", "timeout", 1),
        ("codex", ".codex/hooks.json", "UserPromptSubmit PostToolUse Stop", "timeout", 1),
        ("copilot", COPILOT, "userPromptSubmitted postToolUse agentStop", "timeoutSec", 1),
        ("cursor", ".cursor/hooks.json", "beforeSubmitPrompt postToolUse stop", "timeout", 1),
        ("gemini", GEMINI, "BeforeAgent AfterTool AfterAgent", "timeout", 1000),
    ],
)
def test_each_hook_has_a_limit_that_fits(repository, monkeypatch, host, name, events, key, unit):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    write("segue.toml", SETTINGS)
    init(host, checks=True)
    timed = {event: does for event, does in actions(name).items() if "--checks" in does["command"]}
    assert {event: (does["command"], does[key]) for event, does in timed.items()} == {
        event: (f"segue hook --checks --limit {limit}", (limit + 15) * unit)
        for event, limit in zip(events.split(), (60, EDIT, STOP), strict=True)
    }


def test_the_limits_count_new_tables_and_follow_the_settings(repository):
    write("ruff.toml", "")
    init("claude", checks=True)
    assert actions(CLAUDE)["PostToolUse"]["input"]["limit"] == 120 + 2 * 120
    write("segue.toml", SETTINGS)
    init("claude")
    assert actions(CLAUDE)["PostToolUse"]["input"]["limit"] == EDIT
    assert actions(CLAUDE)["Stop"]["command"].endswith(f" {STOP}")


@pytest.mark.parametrize("warm", [False, True])
def test_hooks_that_have_no_limit_are_upgraded(repository, warm):
    init(*HOSTS, warm=warm)
    for name in (CLAUDE, GEMINI):
        text = read(name).replace('"segue hook"', '"segue hook --checks"')
        write(name, text.replace('"${cwd}"', '"${cwd}", "checks": true'))
    assert init(*HOSTS, checks=True).unverified == []
    assert "--limit" in actions(GEMINI)["AfterTool"]["command"]
    assert actions(CLAUDE)["PostToolUse"]["type"] == "mcp_tool"
    assert "NotebookEdit" in hooks(CLAUDE)["PostToolUse"][0]["matcher"]
    assert init(*HOSTS, checks=True).changed == init(*HOSTS).changed == []


def test_a_hook_that_a_person_changed_stays(repository):
    init("claude", checks=True)
    write(CLAUDE, read(CLAUDE).replace('"timeout": 75', '"timeout": 99'))
    write("segue.toml", SETTINGS)
    assert init("claude", checks=True).unverified == []
    assert actions(CLAUDE)["UserPromptSubmit"]["timeout"] == 99


def test_copilot_has_its_own_hooks_only_if_it_cannot_run_claudes(repository, monkeypatch):
    init("copilot", "claude", checks=True)
    assert len(actions(COPILOT)) == 4
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    init("claude")
    assert (actions(CLAUDE)["PostToolUse"]["type"], [*hooks(COPILOT)]) == (
        "command",
        ["preToolUse"],
    )


def test_check_is_allowed_only_with_checks(repository):
    def allowed():
        claude = json.loads(read(CLAUDE))["permissions"]["allow"]
        gemini = tomllib.loads(read(POLICY))["rule"][0]["commandPrefix"]
        return ["Bash(segue check:*)" in claude, "segue check" in gemini]

    init("claude", "gemini")
    assert allowed() == [False, False]
    init("claude", "gemini", checks=True)
    assert allowed() == [True, True]


def test_each_command_that_is_kept_from_agents_is_forbidden_or_harmless():
    kept = {name for name, command in COMMANDS.items() if not command.agent}
    assert kept - {*permissions.FOR_A_PERSON} <= {"call", "run", "work", "verify"}


@pytest.mark.parametrize("own", [[], ["run_shell_command(make)"]])
def test_geminis_policy_takes_the_place_of_the_allowed_tools(repository, own):
    ours = ["run_shell_command(segue audit)", "run_shell_command(segue decide)"]
    write(GEMINI, json.dumps({"tools": {"allowed": own + ours}}, indent=2))
    init("gemini")
    settings = json.loads(read(GEMINI))
    assert settings.get("tools") == ({"allowed": own} if own else None)
    assert settings["policyPaths"] == ["~/.gemini/policies", POLICY]


def test_a_file_of_rules_that_a_person_wrote_stays(repository):
    write(POLICY, "# Ours.\n")
    assert "of your own" in init("gemini").unverified[0]
    assert read(POLICY) == "# Ours.\n"


def test_only_a_skill_that_nobody_changed_is_updated(repository, monkeypatch):
    monkeypatch.setattr(skill, "_EARLIER", (sha256(b"Old.\n").hexdigest(),))
    old = write(f".claude/skills/{skill.NAME}", "Old.\n")
    own = write(f".agents/skills/{skill.NAME}", "Ours.\n")
    init("claude", "codex")
    assert (read(old), read(own)) == (read(ROOT / "skills" / skill.NAME), "Ours.\n")


def test_the_commit_hooks_follow_the_flags_and_the_audit(repository):
    init("claude")
    assert git_hooks() == ["segue", "segue-commit-msg"]
    assert "commit-msg" not in init("claude", checks=True).instruction
    assert git_hooks() == ["segue-check"]
    init("claude", languages=["es"])
    assert git_hooks() == ["segue-check", "segue-commit-msg"]


def test_a_commit_hook_that_a_person_changed_stays(repository):
    write("post.md", FIXED)
    init("claude")
    own = f"{read(pre_commit.NAME)}        language_version: system\n"
    write(pre_commit.NAME, own)
    assert "of your own" in init("claude", checks=True).unverified[0]
    assert read(pre_commit.NAME) == own


def test_the_advice_for_husky_names_check(repository):
    write(".husky/pre-commit", "")
    assert "`segue check --changed`" in init("claude", checks=True).unverified[0]


def test_hooks_in_a_folder_of_the_project_s_choice_are_another_tool_s(repository):
    git("config", "core.hooksPath", "tools/hooks")
    assert "another tool" in init("claude", checks=True).unverified[0]
    assert not Path(pre_commit.NAME).exists()


def test_the_published_hook_is_the_one_that_init_writes():
    published = yaml.safe_load(read(ROOT / ".pre-commit-hooks.yaml"))
    (own,) = yaml.safe_load(pre_commit.Hooks(checks=True, message=False).text)
    (other,) = (hook for hook in published if hook["id"] == own["id"])
    assert (other["entry"], other["always_run"]) == (own["entry"], True)


def test_a_commit_is_stopped_for_what_it_breaks(repository, tmp_path, monkeypatch):
    def try_commit(*words):
        command = ["git", "commit", "--message=Change", *words]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return done.returncode, done.stdout

    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    needs = 'command = ["test", "-e", "needed.py"]\noutput = "exit"\nscope = "project"'
    write("segue.toml", f'[checks.ruff]\n[checks.needs]\n{needs}\nfiles = ["*.py"]\n')
    write("needed.py", "")
    write("a b.py", "print(there_before)\n")
    init("claude", checks=True)
    commit()
    subprocess.run(["pre-commit", "install"], check=True, capture_output=True)
    write("untracked.py", "print(scratch)\n")
    assert try_commit("--allow-empty")[0] == 0
    write("a b.py", "print(there_before)\nprint(new_name)\n")
    code, said = try_commit("--all")
    assert (code, "`new_name`" in said, "`there_before`" in said) == (1, True, False), said
    write("a b.py", "print(there_before)\n")
    Path("needed.py").unlink()
    code, said = try_commit("--all")
    assert (code, "needs" in said, "scratch" in said) == (1, True, False), said
    write("notes.md", "Gone.\n")
    git("add", "notes.md")
    assert try_commit("--all")[0] == 1
    git("rm", "--force", "notes.md")
    assert git("status", "--porcelain") == " D needed.py\n?? untracked.py\n"
