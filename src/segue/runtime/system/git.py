"""Runs one git command."""

import os
import subprocess
from pathlib import Path

from segue.contract import SegueError

_TIMEOUT = 300
_LOCATORS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class GitError(SegueError):
    """Git ran, and refused."""


def git(folder: Path, *args: str, input: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    # Inside a git hook, these variables would turn every command on the user's repository.
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATORS}
    command = next(word for word in args if word[0] != "-" and "=" not in word)
    try:
        done = subprocess.run(
            ["git", *args],
            cwd=folder,
            input=input,
            capture_output=True,
            env={**inherited, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **(env or {})},
            timeout=_TIMEOUT,
        )
    except FileNotFoundError:
        raise SegueError("git is not installed.", "Install git, then try again.") from None
    except subprocess.TimeoutExpired:
        cause = f"git {command} did not finish in {_TIMEOUT} seconds."
        raise GitError(cause, "Check the connection, then try again.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split()).partition(" usage:")[0]
        raise GitError(f"git {command} failed: {said[:400]}", "Put that right, then try again.")
    return done.stdout


def ask(folder: Path, *args: str) -> str:
    """A command's answer as text; empty if git has none."""
    try:
        return os.fsdecode(git(folder, *args)).strip()
    except GitError:
        return ""


def top_level(folder: Path) -> Path:
    """The root of the work tree that `folder` lies in, or else `folder` itself."""
    return Path(ask(folder, "rev-parse", "--show-toplevel") or folder)
