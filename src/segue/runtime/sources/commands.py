"""Makes a tool of an existing command, named in settings as an argument list. No shell runs."""

import io
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from segue.contract import Contract, Next, Result, SegueError
from segue.ledger.records import digest
from segue.runtime.settings import ToolSettings
from segue.runtime.system import processes
from segue.runtime.tool import names, outcomes
from segue.runtime.tool.definition import TIMEOUT, TYPES, Broken, Parameter, Source, Tool

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([A-Za-z_]\w*)\}")
_RESULTS: dict[Next, Result] = {
    "continue": "success",
    "review": "partial",
    "ask": "blocked",
    "retry": "blocked",
    "stop": "blocked",
}
_SCRIPT_LIMIT = 50 * 2**20
_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".rb", ".pl", ".exe", ".bat", ".cmd", ".ps1")


class Command(Source):
    """The entry `[tools.NAME]`, when it has a `command`."""

    def __init__(self, name: str, entry: ToolSettings, root: Path) -> None:
        self._name, self._entry, self._root = name, entry, root

    def open(self) -> None:
        if not names.VALID.fullmatch(self._name):
            raise Broken("a tool's name takes ASCII letters, digits, _ and - only.")

    def list(self) -> Sequence[Tool]:
        entry, command = self._entry, self._entry.command or []
        named = {key: "string" for part in command for key in _PLACEHOLDER.findall(part) if key}
        scripts = [digest(file.read_bytes()) for file in self._scripts().values()]
        tool = Tool(
            name=self._name,
            description=entry.description or f"Run the command {command}.",
            parameters={
                key: Parameter(TYPES[kind]) for key, kind in (named | entry.parameters).items()
            },
            declared=entry.effect,
            sha256=digest(msgspec.json.encode([command, entry.exit_codes, scripts])),
            kind="command",
            source=self,
        )
        return [tool]

    def call(self, tool: Tool, args: dict[str, Any]) -> Contract:
        scripts = self._scripts()
        parts = [str(scripts.get(at, part)) for at, part in enumerate(self._entry.command or [])]
        argv = [
            word for at, part in enumerate(parts) for word in _words(part, args, "--" in parts[:at])
        ]
        # Secrets go by environment, under the parameter's name: any user can read an argument list.
        secrets = {key: args[key] for key in tool.parameters if tool.parameters[key].secret}
        timeout = tool.timeout or TIMEOUT
        try:
            done = processes.run(argv, timeout=timeout, env={**os.environ, **secrets})
        except subprocess.TimeoutExpired:
            return outcomes.timed_out(tool, timeout)
        except (OSError, ValueError) as error:
            raise SegueError(
                f"The command {parts[0]} cannot be started: {getattr(error, 'strerror', error)}.",
                f"Install it, or correct `command` under [tools.{tool.name}] in the settings.",
            ) from error
        return _contract(tool, {0: "continue", **self._entry.exit_codes}, done)

    def _scripts(self) -> dict[int, Path]:
        """The program and its script, by their places in the command: they are the tool's code."""
        return {
            index: self._root / part
            for index, part in enumerate((self._entry.command or [])[:2])
            if (index or "/" in part or os.sep in part)
            and _is_script(self._root / part, self._root, index)
        }


def _is_script(path: Path, root: Path, index: int) -> bool:
    try:
        if not path.is_file() or path.stat().st_size > _SCRIPT_LIMIT:
            return False
    except OSError:  # Any argument is tried as a file name, and most are not.
        return False
    # Windows calls every file executable.
    runnable = path.suffix.lower() in _SCRIPT_SUFFIXES or (
        os.name != "nt" and os.access(path, os.X_OK)
    )
    return runnable and bool(index or path.is_relative_to(root))


def _contract(
    tool: Tool, exit_codes: dict[int, Next], done: subprocess.CompletedProcess[bytes]
) -> Contract:
    code, out, err = done.returncode, _text(done.stdout), _text(done.stderr)
    if next := exit_codes.get(code):
        contract = Contract(
            result=_RESULTS[next], next=next, reason=f"{tool.name} exited with {code}."
        )
        contract = _with_steps(tool, contract, out)
    elif code < 0:
        contract = outcomes.died(tool, f"{tool.name} was killed by signal {-code}.")
    else:
        failed = Contract(result="failed", next="stop", reason=f"{tool.name} exited with {code}.")
        contract = outcomes.with_doubt(tool, failed)
    return replace(
        contract,
        summary=out if code == 0 else out + err,
        data={"exit_code": code, "stdout": out},
        output={"exit_code": code, "stdout": out, "stderr": err},
    )


def _with_steps(tool: Tool, contract: Contract, out: str) -> Contract:
    """A command names steps by printing one JSON object, with a list under `then`."""
    try:
        then = msgspec.json.decode(out.removeprefix("\ufeff"), type=dict[str, Any]).get("then")
    except (msgspec.DecodeError, RecursionError):
        return contract
    try:
        return replace(contract, then=then) if isinstance(then, list) else contract
    except ValueError as error:
        return outcomes.failed(tool, f"{tool.name} named steps that cannot be read. {error}")


def _text(output: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(output), "utf-8", "replace").read()


def _words(part: str, args: dict[str, object], options_ended: bool) -> list[str]:
    """A word of the command, filled in. It is repeated for each path of a list that it names."""
    for name in _PLACEHOLDER.findall(part):
        if isinstance(paths := args.get(name), list):
            return [
                word for path in paths for word in _words(part, args | {name: path}, options_ended)
            ]
    return [_fill(part, args, options_ended)]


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
