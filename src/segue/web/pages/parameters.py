"""What a turn's tool takes, for the forms that change its arguments."""

from collections.abc import Collection
from typing import Any

from segue.api import Runtime
from segue.contract import SegueError
from segue.ledger.records import Turn
from segue.runtime.tool import arguments


def parameters(
    runtime: Runtime, id: str, missing: Collection[str] = ()
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The schema of a turn's tool, with only `missing` required, and the turn's other arguments."""
    project = runtime.project
    turn = project.ledger.turn(id)
    tool = project.toolbox.find(turn.tool.name, turn.tool.kind)
    schema = arguments.schema(tool) if tool else _recorded_schema(turn)
    properties = dict(schema.get("properties", {}))
    if schema.get("additionalProperties", True):
        properties |= {name: {} for name in (*turn.args, *missing) if name not in properties}
    given = {name: value for name, value in turn.args.items() if name not in missing}
    return {**schema, "properties": properties, "required": missing}, given


def _recorded_schema(turn: Turn) -> Any:
    """A program's own tool is not loaded here, but its request has recorded the schema."""
    return turn.contract.data.get("schema") or turn.recalled.get("schema", {})


def takes(runtime: Runtime, id: str, name: str, value: Any) -> bool:
    """Whether a turn's tool would take this value for an argument."""
    project = runtime.project
    turn = project.ledger.turn(id)
    try:
        if tool := project.toolbox.find(turn.tool.name, turn.tool.kind):
            arguments.check(tool, {name: value})
        else:
            arguments.check_against(turn.tool.name, _recorded_schema(turn), {name: value})
    except SegueError:
        return False
    return True
