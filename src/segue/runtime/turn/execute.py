"""Runs a tool's function, and makes a contract of whatever it returns or raises."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from segue.contract import Contract, SegueError, jsonable
from segue.ledger import LedgerError
from segue.runtime import arguments
from segue.runtime.timeouts import TimedOut, awaited, within
from segue.runtime.tool import Tool
from segue.runtime.turn import snapshot
from segue.runtime.turn.record import OpenTurn

_RUNTIME_DECISIONS = ("approval", "outcome", "input")


def execute(turn: OpenTurn, tool: Tool, secrets: Mapping[str, str]) -> Contract:
    hidden = dict.fromkeys(secrets.values(), arguments.HIDDEN)
    with ExitStack() as stack:
        scratch = None
        folder = turn.folder
        if not tool.reads_own_files and (not turn.access.live or (turn.approval and turn.inputs)):
            import tempfile

            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="segue-")))
            scratch = scratch.resolve()
            snapshot.lay_out(turn, scratch)
            hidden |= {f"{snapshot.mirror(scratch, folder)}{os.sep}": "", str(scratch): ""}
            if not turn.approval:
                folder = snapshot.mirror(scratch, folder)

        def place(text: str) -> Path:
            if scratch and (turn.approval or Path(text).is_absolute()):
                return snapshot.mirror(scratch, turn.locate(text))
            return Path(text)

        values = {**arguments.values(tool, turn.args, place), **secrets}
        # A tool that goes through the workspace has no use for the process's folder.
        with _working_in(None if tool.reads_own_files else folder):
            contract = _outcome(turn, tool, lambda: tool.call(values))
        contract = _scrub(contract, hidden) if hidden else contract
        if tool.reads_own_files:
            return contract
        problems = []
        if scratch:
            problems = snapshot.collect(turn, scratch)
        elif tool.effect != "none":
            problems = snapshot.observe(turn)
    unlisted = [
        f"{path}: {how}"
        for path, how in snapshot.changes(turn).items()
        if not any(Path(path).name in fact for fact in contract.changed)
    ]
    if not unlisted and not problems:
        return contract
    return replace(
        contract, changed=contract.changed + unlisted, unverified=contract.unverified + problems
    )


def _outcome(turn: OpenTurn, tool: Tool, call: Callable[[], Any]) -> Contract:
    external = tool.effect == "external"
    try:
        returned = within(tool.timeout, lambda: awaited(call()))
    except LedgerError:
        raise  # Only the intent says for sure what was done, so this is left to recovery.
    except SegueError as error:
        return error.contract
    except TimedOut as error:
        cause = f"{tool.name} timed out after {error.args[0]:g} seconds."
        if external:
            return unknown_outcome(turn.id, tool.name, cause, "failed")
        remedy = f"If it needs longer, raise `timeout` under [tools.{tool.name}] in the settings."
        return Contract(result="failed", next="stop", reason=cause, instruction=remedy)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        import traceback

        cause = f"{tool.name} raised {type(error).__name__}: {error}"
        trace = "".join(traceback.format_exception(error))
    else:
        try:
            return _as_contract(tool, returned)
        except (TypeError, ValueError, RecursionError) as error:
            cause, trace = f"{tool.name} returned a malformed result: {error}", ""
    return Contract(
        result="failed",
        next="stop",
        reason=_printable(cause),
        unverified=[f"whether {tool.name} had any effect before it failed"] if external else [],
        instruction="Correct the tool or its input, then make the call again.",
        output={"traceback": _printable(trace)},
    )


def unknown_outcome(turn: str, tool: str, cause: str, result: Any = "blocked") -> Contract:
    return Contract(
        result=result,
        next="review",
        decision="outcome",
        reason=f"{cause} Its outcome is unknown, so it is not run again unasked.",
        unverified=[f"whether the effect of {tool} happened"],
        instruction=(
            "A person must check whether the effect happened. If it did, they run: "
            f"""segue answer {turn} --args '{{"happened": true}}'. If it did not, they run: """
            f"segue approve {turn} to try again, or: segue deny {turn}"
        ),
    )


def _as_contract(tool: Tool, returned: Any) -> Contract:
    # A dictionary that says `failed` must not pass as a plain value, which means success.
    if isinstance(returned, dict) and {"result", "next"} <= returned.keys():
        returned = Contract(**returned)
    if not isinstance(returned, Contract):
        value = jsonable(returned)
        return Contract(
            result="success",
            next="continue",
            reason=f"{tool.name} finished.",
            summary=value if isinstance(value, str) else "",
            data=value if isinstance(value, dict) else {} if value is None else {"value": value},
            output=value,
        )
    if tool.kind == "builtin":
        return returned
    fields = returned.to_dict()
    if fields["decision"] in _RUNTIME_DECISIONS:
        fields["decision"] = None
    output = fields["data"] if returned.output is None else jsonable(returned.output)
    return Contract(**fields, output=output)


_folder_changed = threading.Condition()
_running: list[tuple[Path, str]] = []
"""For each running tool, the folder that it works in and the one to go back to."""
_nested: contextvars.ContextVar[bool] = contextvars.ContextVar("nested", default=False)


@contextmanager
def _working_in(folder: Path | None) -> Iterator[None]:
    """A process has one current folder, so tools run together only if they want the same one."""
    if folder is None:
        yield
        return
    nested = _nested.get()
    with _folder_changed:
        _folder_changed.wait_for(lambda: nested or not _running or _running[-1][0] == folder)
        entry = folder, _running[-1][1] if _running and not nested else os.getcwd()  # noqa: PTH109
        os.chdir(folder)
        _running.append(entry)
    token = _nested.set(True)
    try:
        yield
    finally:
        _nested.reset(token)
        with _folder_changed:
            _running.remove(entry)
            if nested or not _running:
                os.chdir(entry[1])
            _folder_changed.notify_all()


def _scrub(contract: Contract, replacements: Mapping[str, str]) -> Contract:
    """Take secrets and scratch paths out of everything that will be shown or stored."""

    def clean(value: Any) -> Any:
        if isinstance(value, str):
            for text, substitute in replacements.items():
                value = value.replace(text, substitute)
        elif isinstance(value, dict):
            return {clean(key): clean(inner) for key, inner in value.items()}
        elif isinstance(value, list):
            return [clean(inner) for inner in value]
        return value

    fields = contract.to_dict() | {"output": jsonable(contract.output)}
    texts = ("reason", "changed", "unverified", "summary", "instruction", "data", "output")
    for allowed in fields["scope"]["allows"]:
        allowed["args"] = clean(allowed["args"])
    return Contract(**fields | {name: clean(fields[name]) for name in texts})


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
