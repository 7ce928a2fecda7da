"""A contract as a framework's model reads it, and as the program that runs the agent does."""

from typing import Any

from segue import render
from segue.contract import WORK, Contract, ToRun, advice_of, advised


def for_the_model(contract: Contract) -> str:
    """The whole of the tool's result, since this model has no way to ask for the rest."""
    fields = render.for_model(contract).to_dict()
    if fields["summary"] and fields["data"] == {"value": fields["summary"]}:
        fields["data"] = {}
    return render.as_json(fields)


def for_the_program(contract: Contract) -> dict[str, Any]:
    """The contract with which a run pauses. No worker has the tool: only that run can go on."""
    advice = [
        f"{part.lead} resume the agent's run."
        if isinstance(part, ToRun) and part.command == WORK
        else part
        for part in advice_of(contract)
    ]
    return advised(contract, *advice).to_dict()
