"""The form for the arguments of the turn in the address, and what a person changed in it."""

from collections.abc import Collection
from typing import Any

from segue.contract import SegueError
from segue.ledger.records import Turn
from segue.runtime.tool import arguments
from segue.web import forms
from segue.web.visit import Visit


def fields(visit: Visit, missing: Collection[str] = ()) -> list[forms.Field]:
    """Only `missing` are required. The others show the turn's own arguments."""
    turn = visit.turn
    tool = visit.project.toolbox.find(turn.tool.name, turn.tool.kind)
    schema = arguments.schema(tool) if tool else _recorded_schema(turn)
    properties = dict(schema.get("properties", {}))
    if schema.get("additionalProperties", True):
        properties |= {name: {} for name in (*turn.args, *missing) if name not in properties}
    given = {name: value for name, value in turn.args.items() if name not in missing}
    return forms.fields({**schema, "properties": properties, "required": missing}, given)


def changes(visit: Visit, fields: list[forms.Field]) -> dict[str, Any]:
    """Raises `forms.Faults` for a value that the turn's tool would not take."""
    turn = visit.turn

    def takes(name: str, value: Any) -> bool:
        try:
            if tool := visit.project.toolbox.find(turn.tool.name, turn.tool.kind):
                arguments.check(tool, {name: value})
            else:
                arguments.check_against(turn.tool.name, _recorded_schema(turn), {name: value})
        except SegueError:
            return False
        return True

    return forms.changes(fields, visit.form, takes)


def _recorded_schema(turn: Turn) -> Any:
    """A program's own tool is not loaded here, but its request has recorded the schema."""
    return turn.contract.data.get("schema") or turn.recalled.get("schema", {})
