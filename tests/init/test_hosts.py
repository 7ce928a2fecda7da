"""What `segue init` writes, in the real hosts, with a scripted model and no network."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import DAMAGED, DOUBTFUL, FIXED, SEGUE, commit, git, program, read, write

PACKAGES = {
    "claude": ("@anthropic-ai/claude-code@2.1.328", "@anthropic-ai/claude-code-*/claude"),
    "codex": ("@openai/codex@0.177.3", "@openai/codex-*/vendor/*/bin/codex"),
    "copilot": ("@github/copilot@1.0.102", "@github/copilot-*/copilot"),
    "gemini": ("@google/gemini-cli@0.72.0", ".bin/gemini"),
}
GEMINI_POLICY = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = ["cp", "segue approve"]
decision = "allow"
priority = 100
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Gives a host's program. SEGUE_TEST_HOSTS may name a folder in which npm has put them."""
    ready = os.environ.get("SEGUE_TEST_HOSTS")
    if not (ready or os.environ.get("SEGUE_TEST_NO_SKIPS")):
        pytest.skip("The hosts are large downloads, so only CI fetches them")
    folder = Path(ready or tmp_path_factory.mktemp("hosts"))

    def install(host):
        package, pattern = PACKAGES[host]
        if not list(folder.glob(f"node_modules/{pattern}")):
            flags = ["--ignore-scripts", "--no-audit", "--prefix=."]
            command = [program("npm"), "install", *flags, package]
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return min(folder.glob(f"node_modules/{pattern}"))

    return install


def trusting(project, home, path):
    """The home of a user who has told each host to trust the project."""
    settings = {
        ".claude.json": {"projects": {str(project): {"hasTrustDialogAccepted": True}}},
        ".claude/settings.json": {"enabledMcpjsonServers": ["segue"]},
        ".copilot/config.json": {"trustedFolders": [str(project)]},
        ".gemini/settings.json": {"security": {"auth": {"selectedType": "gemini-api-key"}}},
        ".gemini/trustedFolders.json": {str(project): "TRUST_FOLDER"},
    }
    for name, content in settings.items():
        write(home / name, json.dumps(content))
    write(home / ".gemini/policies/own.toml", GEMINI_POLICY)
    write(home / ".bash_profile", f"PATH={path}\n")  # Codex runs commands in a login shell.
    return str(home)


@pytest.fixture
def agent(project, tmp_path, installed):
    """Has a host make `moves`, and gives all that its model had been told after each."""

    def run(host, *moves):
        folders = [Path(each).parent for each in (SEGUE, program("ip"), program("node"))]
        path = os.pathsep.join(map(str, [*folders, os.defpath]))
        home = trusting(project, tmp_path / "home", path)
        offline = [program("unshare"), "--map-root-user", "--net"]
        script = Path(__file__).with_name("scripted_model.py")
        done = subprocess.run(
            [*offline, sys.executable, script, host, installed(host), json.dumps(moves)],
            env={"HOME": home, "PATH": path, "LANG": "C.UTF-8"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split("\n")[1:-1]

    git("init", "--quiet")
    return run


@pytest.mark.parametrize(
    ("host", "others", "warm"),
    [
        *((host, [], False) for host in PACKAGES),
        ("claude", [], True),
        ("copilot", ["claude"], False),
        ("copilot", ["claude"], True),
    ],
)
def test_the_agent_is_told_of_its_file_and_settles_it(agent, host, others, warm):
    with Runtime() as runtime:
        runtime.init(hosts=[host, *others], warm=warm)
    page = f"{DAMAGED}\n{DOUBTFUL}"
    told = agent(host, ["write", "post.md", page], ["shell", "segue decide TURN r1=São"])[-1]
    assert "post.md: 2 accents restored" in told
    assert told.count("The report quotes the file") == 1
    assert read("post.md") == f"{FIXED}\n{DOUBTFUL.replace('Sao', 'São')}", told[-2000:]


@pytest.mark.parametrize(
    ("host", "others"), [*((host, []) for host in PACKAGES), ("copilot", ["claude"])]
)
def test_the_agent_is_told_what_it_broke_and_is_sent_back(agent, host, others):
    write("ruff.toml", 'lint.select = ["F"]\n')
    write("old.py", "print(there_before)\n")
    write("broken.txt", "print(by_the_shell)\n")
    write("mended.txt", "print(1)\n")
    commit()
    with Runtime() as runtime:
        runtime.init(hosts=[host, *others], checks=True)
    edited, _, copied, stopped, _ = agent(
        host,
        ["write", "new.py", "print(by_an_edit)\n"],
        ["shell", "cp mended.txt new.py"],
        ["shell", "cp broken.txt other.py"],
        ["stop"],
        ["shell", "cp mended.txt other.py"],
    )
    assert edited.count("Undefined name `by_an_edit`") == 1, edited[-2000:]
    assert "by_the_shell" not in copied
    times = 2 if host == "claude" else 1  # Claude Code repeats the reason for a refusal.
    assert 1 <= stopped.count("Undefined name `by_the_shell`") <= times, stopped[-2000:]
    assert "there_before" not in stopped


@pytest.mark.parametrize(
    ("host", "refusal"),
    [
        ("claude", "has been denied"),
        *((host, "is for a person") for host in ("codex", "gemini", "copilot")),
    ],
)
def test_the_agent_may_check_and_may_not_approve(agent, host, refusal):
    write("approve/__init__.py", "")
    with Runtime() as runtime:
        runtime.init(hosts=[host], checks=True)
    checked, approved, flagged, wrote = agent(
        host,
        ["shell", "segue check approve/__init__.py"],
        ["shell", "segue approve a1234567"],
        ["shell", "segue --json approve a1234567"],
        ["write", ".segue-decisions/kept.jsonl", "{}\n"],
    )
    assert "success → continue" in checked and refusal not in checked, checked[-2000:]
    assert refusal in approved, approved[-2000:]
    with Runtime() as runtime:
        assert runtime.approve("a1234567").reason not in flagged
    if host not in ("codex", "copilot"):  # Their rules are for commands only.
        assert not Path(".segue-decisions/kept.jsonl").exists(), wrote[-2000:]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
def test_an_agent_that_mends_nothing_is_sent_back_three_times(agent, host):
    write("ruff.toml", 'lint.select = ["F"]\n')
    commit()
    with Runtime() as runtime:
        runtime.init(hosts=[host], checks=True)
    stops = [["stop"]] * 3
    agent(
        host,
        ["write", "a.py", "print(a)\n"],
        *stops,
        ["shell", "cp a.py third"],
        ["stop"],
        ["shell", "cp a.py fourth"],
    )
    assert (Path("third").exists(), Path("fourth").exists()) == (True, False)
