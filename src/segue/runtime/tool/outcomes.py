"""Runs a tool's function in this process, and makes a contract of whatever becomes of a call.

An external effect that happened, or may have, is never reported as a plain failure, since that
invites a second one.
"""

import signal
import threading
from dataclasses import replace
from opcode import opname
from typing import Any

import msgspec

from segue.contract import Contract, Result, SegueError, jsonable, succeeded
from segue.ledger.database import LedgerError
from segue.runtime.system.loops import Cancelled
from segue.runtime.system.timeouts import TimedOut, awaited, within
from segue.runtime.tool.definition import APPROVED, Tool
from segue.runtime.tool.exits import Exited

RESULT_LIMIT = 32_000_000
_RUNTIME_DECISIONS = ("approval", "outcome", "input")


def run(tool: Tool, args: dict[str, Any], timeout: float | None) -> Contract:
    try:
        return within(timeout, lambda: _run(tool, args))
    except TimedOut:
        return timed_out(tool, timeout or 0, stopped=False)


def _run(tool: Tool, args: dict[str, Any]) -> Contract:
    token = APPROVED.set(tool.effect == "external" or APPROVED.get())
    try:
        returned = awaited(tool.function(**args))
    except (LedgerError, TimedOut):
        raise  # After a LedgerError only the intent says what was done, so recovery takes over.
    except SegueError as error:
        return error.contract
    except Cancelled:
        return died(tool, f"{tool.name} was cancelled before it returned.")
    except BaseException as error:
        if _is_ctrl_c(error):
            raise
        return _raised(tool, error)
    finally:
        APPROVED.reset(token)
    try:
        return _as_contract(tool, returned)
    except Exception as error:
        cause = f"{tool.name} ran to its end, but returned a malformed result: {_said(error)}."
        if tool.effect == "external":
            return unknown(tool.name, f"{cause} Its effect has probably happened.", "partial")
        return failed(tool, cause)


def _is_ctrl_c(error: BaseException) -> bool:
    """Whether a person interrupted this process. A tool can also raise KeyboardInterrupt itself."""
    if not isinstance(error, KeyboardInterrupt):
        return False
    if threading.current_thread() is not threading.main_thread():
        return False  # Signals go to the main thread only.
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not last or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return True
    by_statement = opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return not by_statement or last.tb_frame.f_globals.get("__name__") == "asyncio.runners"


def _as_contract(tool: Tool, returned: Any) -> Contract:
    if not isinstance(returned, Contract):
        value = jsonable(returned)
        # A dictionary that says `failed` must not pass as a plain value, which means success.
        is_mapping = isinstance(returned, dict) or hasattr(returned, "model_dump")
        if is_mapping and isinstance(value, dict) and {"result", "next"} <= value.keys():
            return _as_contract(tool, Contract(**value))
        return succeeded(
            f"{tool.name} finished.",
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


def _raised(tool: Tool, error: BaseException) -> Contract:
    import traceback  # Imported here, which saves an audit 0.6 ms.

    trace = _printable("".join(traceback.format_exception(error)))
    if isinstance(error, Exited):
        contract = died(tool, f"{tool.name} called os._exit before it returned a result.")
    else:
        contract = failed(tool, f"{tool.name} raised {type(error).__name__}: {_said(error)}")
    if isinstance(error, tool.retry_on):
        contract = replace(contract, next="retry", decision=None, instruction="")
    return replace(contract, data={"error": type(error).__name__}, output={"traceback": trace})


def failed(tool: Tool, cause: str) -> Contract:
    remedy = "Correct the tool or its input, then make the call again."
    return with_doubt(
        tool, Contract(result="failed", next="stop", reason=cause, instruction=remedy)
    )


def with_doubt(tool: Tool, contract: Contract) -> Contract:
    """For a contract that Segue inferred: a tool that failed has not said that it did nothing."""
    if contract.result != "failed" or tool.effect != "external":
        return contract
    return replace(
        contract,
        unverified=[*contract.unverified, f"whether {tool.name} had any effect before it failed"],
        instruction=(
            f"{tool.name} ran, so its effect may have happened. Have a person check that before "
            "you ask for the call again."
        ),
    )


def within_limit(tool: Tool, contract: Contract) -> Contract:
    """A result too large to record is dropped, and what the tool said that it changed is kept."""
    if tool.kind == "builtin":
        return contract
    parts = contract.output, contract.data, contract.summary
    if (size := max(len(msgspec.json.encode(part)) for part in parts)) <= RESULT_LIMIT:
        return contract
    external = tool.effect == "external"
    remedy = "Have the tool write its result to a file, and return the path."
    if external:
        remedy = f"Do not repeat the call, which has had its effect. {remedy}"
    return Contract(
        result="partial" if external else "failed",
        next="stop",
        reason=(
            f"{tool.name} ran, with the result {contract.result}, but what it returned was not "
            f"kept: it is {size / 1e6:,.0f} MB, over the limit of {RESULT_LIMIT / 1e6:.0f} MB."
        ),
        changed=contract.changed,
        unverified=contract.unverified,
        instruction=remedy,
    )


def timed_out(tool: Tool, seconds: float, stopped: bool = True) -> Contract:
    """`stopped` says whether it is sure to be running no more."""
    cause = f"{tool.name} timed out after {seconds:g} seconds."
    if tool.effect == "external":
        return unknown(tool.name, cause, "failed")
    remedy = f"If it needs longer, raise `timeout` under [tools.{tool.name}] in the settings."
    may_write = tool.effect == "local" and not stopped
    return Contract(
        result="failed",
        next="stop",
        reason=cause,
        data={"error": "TimedOut"},
        unverified=[f"whether {tool.name} is still changing files"] if may_write else [],
        instruction=remedy,
    )


def died(tool: Tool, cause: str) -> Contract:
    """For a call that began, and whose process ended or whose connection was lost."""
    return unknown(tool.name, cause, "failed") if tool.effect == "external" else failed(tool, cause)


def unknown(tool: str, cause: str, result: Result) -> Contract:
    """The question whether an effect happened. `turn.execute` adds how to settle it."""
    return Contract(
        result=result,
        next="review",
        decision="outcome",
        reason=f"{cause} Its outcome is unknown, so it is not run again unasked.",
        unverified=[f"whether the effect of {tool} happened"],
    )


def _said(error: BaseException) -> str:
    try:
        return _printable(str(error))
    except Exception:
        return "(its message cannot be printed)"


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
