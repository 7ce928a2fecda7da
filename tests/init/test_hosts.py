"""What `segue init` writes, in the real hosts, with a scripted model and no network."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import DAMAGED, DOUBTFUL, FIXED, SEGUE, git, program, read, write

PACKAGES = {
    "claude": ("@anthropic-ai/claude-code@2.1.328", "@anthropic-ai/claude-code-*/claude"),
    "codex": ("@openai/codex@0.177.3", "@openai/codex-*/vendor/*/bin/codex"),
    "copilot": ("@github/copilot@1.0.102", "@github/copilot-*/copilot"),
    "gemini": ("@google/gemini-cli@0.72.0", ".bin/gemini"),
}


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
    write(home / ".bash_profile", f"PATH={path}\n")  # Codex runs commands in a login shell.
    return str(home)


@pytest.mark.parametrize(
    ("host", "others", "warm"),
    [
        *((host, [], False) for host in PACKAGES),
        ("claude", [], True),
        ("copilot", ["claude"], False),
        ("copilot", ["claude"], True),
    ],
)
def test_the_agent_is_told_of_its_file_and_settles_it(
    project, tmp_path, installed, host, others, warm
):
    git("init", "--quiet")
    with Runtime() as runtime:
        runtime.init(hosts=[host, *others], warm=warm)
    folders = [Path(each).parent for each in (SEGUE, program("ip"), program("node"))]
    path = os.pathsep.join(map(str, [*folders, os.defpath]))
    offline = [program("unshare"), "--map-root-user", "--net"]
    script = Path(__file__).with_name("scripted_model.py")
    moves = [project / "post.md", f"{DAMAGED}\n{DOUBTFUL}", "r1=São"]
    done = subprocess.run(
        [*offline, sys.executable, script, host, installed(host), *moves],
        env={"HOME": trusting(project, tmp_path / "home", path), "PATH": path, "LANG": "C.UTF-8"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "post.md: 2 accents restored" in done.stdout
    assert done.stdout.count("The report quotes the file") == 1
    assert read("post.md") == f"{FIXED}\n{DOUBTFUL.replace('Sao', 'São')}", done.stdout[-2000:]
