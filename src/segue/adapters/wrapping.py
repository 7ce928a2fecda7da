"""What the adapters have in common. Each of their frameworks brings Pydantic."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from segue import render
from segue.contract import WORK, Contract, ToRun, advice_of, advised

C = TypeVar("C")


def plain(value: Any) -> Any:
    """A framework's value as the ledger can hold it."""
    if isinstance(value, Contract):
        return value
    return to_jsonable_python(value, serialize_unknown=True, bytes_mode="base64")


def whose(caller: str | Callable[[C], str] | None, context: C) -> str | None:
    return caller(context) if callable(caller) else caller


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
