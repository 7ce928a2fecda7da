"""Makes a tool of an existing command, named in settings as an argument list. No shell runs."""

import io
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from segue.contract import Contract, Next, Result, SegueError
from segue.ledger.records import digest
from segue.runtime import processes
from segue.runtime.settings import ToolSettings
from segue.runtime.timeouts import TimedOut
from segue.runtime.tool import NAME, TIMEOUT, Broken, Parameter, Secret, Source, Tool

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([A-Za-z_]\w*)\}")
_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "path": Path,
    "secret": Secret,
}
_RESULTS: dict[Next, Result] = {
    "continue": "success",
    "review": "partial",
    "ask": "blocked",
    "retry": "blocked",
    "stop": "blocked",
}
_SCRIPT_LIMIT = 50 * 2**20
_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".rb", ".pl")


class Command(Source):
    """The entry `[tools.NAME]`, when it has a `command`."""

    def __init__(self, name: str, entry: ToolSettings, root: Path) -> None:
        self._name, self._entry, self._root = name, entry, root

    def open(self) -> None:
        if not NAME.fullmatch(self._name):
            raise Broken("a tool's name takes ASCII letters, digits, _ and - only.")

    def list(self) -> Sequence[Tool]:
        return [_tool(self._name, self._entry, self._root)]


def _tool(name: str, entry: ToolSettings, root: Path) -> Tool:
    command = entry.command or []
    named = {found: "string" for part in command for found in _PLACEHOLDER.findall(part) if found}
    # The program and its script are the tool's code; they are found from the project's root.
    scripts = {
        index: root / part
        for index, part in enumerate(command[:2])
        if (index or "/" in part) and _is_script(root / part, root, index)
    }
    parts = [str(scripts.get(index, part)) for index, part in enumerate(command)]
    covered = [command, entry.exit_codes, [digest(file.read_bytes()) for file in scripts.values()]]

    def run(**args: object) -> Contract:
        return _run(name, entry, parts, args)

    return Tool(
        name=name,
        description=entry.description or f"Run the command {command}.",
        function=run,
        parameters={
            key: Parameter(_TYPES[kind]) for key, kind in (named | entry.parameters).items()
        },
        declared=entry.effect,
        sha256=digest(msgspec.json.encode(covered)),
        kind="command",
    )


def _is_script(path: Path, root: Path, index: int) -> bool:
    try:
        if not path.is_file() or path.stat().st_size > _SCRIPT_LIMIT:
            return False
    except OSError:  # Any argument is tried as a file name, and most are not.
        return False
    runnable = os.access(path, os.X_OK) or path.suffix in _SCRIPT_SUFFIXES
    return runnable and bool(index or path.is_relative_to(root))


def _run(name: str, entry: ToolSettings, parts: list[str], args: dict[str, object]) -> Contract:
    # Secrets go by environment, under the parameter's name: any user can read an argument list.
    secret = {key: str(args[key]) for key, kind in entry.parameters.items() if kind == "secret"}
    argv = [_fill(part, args, "--" in parts[:index]) for index, part in enumerate(parts)]
    try:
        done = processes.run(argv, timeout=entry.timeout or TIMEOUT, env={**os.environ, **secret})
    except subprocess.TimeoutExpired as error:
        raise TimedOut(error.timeout) from None
    except OSError as error:
        raise SegueError(
            f"The command {argv[0]} cannot be started: {error.strerror}.",
            f"Install it, or correct `command` under [tools.{name}] in the settings.",
        ) from error
    code, out, err = done.returncode, _text(done.stdout), _text(done.stderr)
    next = {0: "continue", **entry.exit_codes}.get(code)
    return Contract(
        result=_RESULTS[next] if next else "failed",
        next=next or "stop",
        reason=f"{name} exited with {code}.",
        summary=out if code == 0 else out + err,
        data={"exit_code": code, "stdout": out},
        output={"exit_code": code, "stdout": out, "stderr": err},
    )


def _text(output: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(output), "utf-8", "replace").read()


def _fill(part: str, args: dict[str, object], options_ended: bool) -> str:
    filled = _PLACEHOLDER.sub(lambda at: str(args[at[1]]) if at[1] else at[0][0], part)
    lead = _PLACEHOLDER.match(part)
    if lead and lead[1] and filled.startswith("-") and not options_ended:
        if isinstance(args[lead[1]], Path):
            return f"./{filled}"
        if isinstance(args[lead[1]], str):
            raise SegueError(
                f"The argument {lead[1]} starts with a dash, so it would be read as an option.",
                'Give another value, or put "--" before its placeholder in `command`.',
            )
    return filled
