"""Commit messages, with git itself as the judge of comments and trailers."""

import subprocess
from pathlib import Path

import pytest

from segue import prose
from tests.prose.harness import shown


def git(*words, input=None):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
    return subprocess.run(command, input=input, capture_output=True, text=True, check=True).stdout


def texts(message, path):
    return [
        each.text for each in prose.read(message, "commit", path=Path(path).absolute()).passages
    ]


@pytest.mark.parametrize("folder", [".git", ".git/worktrees/linked"])
@pytest.mark.parametrize("setting", [";", "auto"])
def test_comments_open_with_the_character_that_git_is_set_to(project, folder, setting):
    git("init")
    git("commit", "--allow-empty", "-m", "a")
    git("worktree", "add", "linked")
    message, path = "Um\n\n#123 dois\n; tres\n;\n", f"{folder}/COMMIT_EDITMSG"
    assert texts(message, path) == ["Um", "; tres\n;"]
    git("config", "core.commentChar", setting)
    assert texts(message, path) == ["Um", "#123 dois"]


@pytest.mark.parametrize(
    "end",
    [
        "Motivo: dois",
        "Motivo : dois\n  tres\nRefs: 1\n\n# Comment",
        "Motivo: dois\n\nOutro texto",
        "Motivo: dois\noutro texto",
        "Pre-requisito: dois\n\nOutro texto",
        "BREAKING CHANGE: dois",
        "dois\nb\nc\nSigned-off-by: A",
        "dois\nb\nc\nd\nSigned-off-by: A",
        "dois\nReviewed-by: A",
    ],
)
def test_a_last_paragraph_is_prose_unless_git_takes_it_for_trailers(end):
    message = f"Um\n\n{end}\n"
    trailers = git("interpret-trailers", "--parse", input=message)
    assert ("dois" in " ".join(shown(message, "commit"))) == (not trailers)


def test_a_subject_is_never_a_trailer():
    assert shown("Nota: dois\n", "commit") == ["Nota: dois"]
