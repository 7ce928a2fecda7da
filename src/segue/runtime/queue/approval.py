"""An approval's terms: until when, within what bounds, and with what corrections."""

import time
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from segue.contract import SegueError, ToRun
from segue.ledger.records import Call, Turn
from segue.runtime.files.workspace import as_current
from segue.runtime.tool import arguments
from segue.runtime.turn import bounds, gate
from segue.runtime.turn.prepare import prepare
from segue.runtime.turn.record import OpenTurn
from segue.runtime.values import is_number, quoted, same, timestamp

_LONGEST_EXPIRY = 100 * 365 * 86400
_JSON_TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def terms(
    turn: OpenTurn,
    asked: Turn,
    expires_in: float | None,
    limits: Mapping[str, float],
    changes: dict[str, Any],
) -> dict[str, Any]:
    """The `data` of the approval `turn`, by which the gate will judge a call."""
    if expires_in is not None and not 0 < expires_in <= _LONGEST_EXPIRY:
        raise SegueError("An expiry must lie in the future.", "Give one such as 30m, 2h or 7d.")
    found = {
        "expires": None if expires_in is None else timestamp(time.time() + expires_in),
        "max": dict(limits),
        **(_corrected(turn, asked, changes) if changes else {}),
    }
    for name, bound in limits.items():
        value = bounds.value_at(found.get("args", asked.args), name)
        if not is_number(value):
            cause = f"{name!r} is not a numeric argument of turn {asked.id}"
        elif not is_number(bound) or not value <= bound < float("inf"):
            cause = f"Turn {asked.id} asks for {name} = {value}, which {bound} does not bound"
        else:
            continue
        raise SegueError(f"{cause}, so nothing was approved.", ToRun("", f"show {asked.id}"))
    turn.observe(gate.HOME, lambda: gate.home_of(turn.project))
    return found


def describe(terms: Mapping[str, Any]) -> str:
    parts = [*terms.get("corrected", ())]
    parts += [f"{name} at most {bounds.exact(bound)}" for name, bound in terms["max"].items()]
    parts += [f"until {terms['expires']}"] if terms["expires"] else []
    return "".join(f", {part}" for part in parts)


def corrected_call(asked: Turn, call: Call, changes: dict[str, Any]) -> Call:
    return replace(call, args=asked.call.args | changes)


def _corrected(turn: OpenTurn, asked: Turn, changes: dict[str, Any]) -> dict[str, Any]:
    """What the call runs on once it has `changes`: all its arguments, and its files' hashes."""
    args, inputs = asked.args | changes, asked.inputs
    if tool := turn.project.toolbox.find(asked.tool.name, asked.tool.kind):
        arguments.check(tool, changes)
        trial = OpenTurn(turn.project, corrected_call(asked, asked.call, changes))
        with as_current(trial):
            prepare(trial, tool)
        args, inputs = trial.args, list(trial.inputs.values())
    else:
        _check_by_schema(asked, changes)
    corrected = [
        f"{name} changed from {quoted(asked.args.get(name), 80)} to {quoted(value, 80)}"
        for name, value in args.items()
        if name not in asked.args or not same(value, asked.args[name])
    ]
    files = {file.path: file.sha256 for file in inputs}
    return {"corrected": corrected, "args": args, "files": files} if corrected else {}


def _check_by_schema(asked: Turn, changes: dict[str, Any]) -> None:
    """A program's own tool is not loaded here. The program checks the rest before the gate."""
    name, schema = asked.tool.name, asked.recalled.get("schema")
    elsewhere = "Approve it from the program that has the tool, or deny it and say what to change."
    if schema is None:
        raise SegueError(f"The parameters of {name} are not on record.", elsewhere)
    arguments.check_against(name, schema, changes)
    for key, value in changes.items():
        wanted = schema["properties"].get(key, {})
        text = quoted(wanted)
        text += quoted(schema.get("$defs")) if "$ref" in text else ""
        if '"format":"path"' in text and not same(value, asked.args.get(key)):
            raise SegueError(
                f"The argument {key} may name a file, and {name} is not here.", elsewhere
            )
        if (kinds := _JSON_TYPES.get(str(wanted.get("type")))) and type(value) not in kinds:
            cause = f"The argument {key} of {name} is wrong: expected {wanted['type']}."
            raise SegueError(cause, "Correct it, then approve again.")
