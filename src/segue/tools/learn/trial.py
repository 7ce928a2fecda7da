"""Tries an approved agent before it is installed: in a scratch project, by another process.

That keeps a crash, a hang or a stray file out of the real project. It is no sandbox.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from segue.contract import SegueError
from segue.runtime.system import processes
from segue.runtime.values import quoted

TIMEOUT = 60.0


class Trial(NamedTuple):
    """`example` is the contract of the example call, if one ran."""

    tools: list[str]
    uncalled: list[str]
    example: dict[str, Any] | None = None


def attempt(
    root: Path, path: Path, sources: dict[Path, bytes], example: dict[str, Any] | None
) -> Trial:
    """Load the agent at `path`, and call its first tool with `example` unless that is gated."""
    with tempfile.TemporaryDirectory(prefix="segue-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        for file, content in sources.items():
            beside = file.is_relative_to(path.parent)
            base, copy = (path.parent, folder / "agents") if beside else (root, folder)
            if file.is_relative_to(base):
                (copy := copy / file.relative_to(base)).parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
        (folder / "segue.toml").touch()
        listed, own = _segue(folder, "tools")["data"], f"agents/{path.name}"
        if own in listed["broken"]:
            raise _failed(f"it did not load, as {listed['broken'][own].rstrip('.')}")
        rows = [row for row in listed["tools"] if row["file"] == path.name]
        effects = {row["name"]: row["effect"] for row in rows}
        first, *others = tools = list(effects)
        # The approval was for installing it. An external effect needs one of its own.
        if example is None or effects[first] == "external":
            return Trial(tools, tools)
        called = _segue(folder, "call", first, "--args", quoted(example))
    if called["result"] in ("failed", "blocked"):
        raise _failed(f"the example call gave `{called['result']}`: {called['reason'].rstrip('.')}")
    return Trial(tools, others, called)


def _segue(folder: Path, *words: str) -> dict[str, Any]:
    ledger = ("SEGUE_HOME", "SEGUE_DATABASE_URL")
    command = [sys.executable, "-P", "-m", "segue", *words, "--json", "--full"]
    env = {name: value for name, value in os.environ.items() if name not in ledger}
    try:
        done = processes.run(command, timeout=TIMEOUT, cwd=folder, env=env)
        return msgspec.json.decode(done.stdout, type=dict[str, Any])
    except subprocess.TimeoutExpired:
        raise _failed(f"it was still running after {TIMEOUT:g} seconds") from None
    except msgspec.DecodeError:
        raise _failed(f"it ended its process, with status {done.returncode}") from None


def _failed(why: str) -> SegueError:
    return SegueError(
        f"The agent failed its trial: {why}.",
        "Nothing was installed. Correct the source, then make the call again.",
    )
