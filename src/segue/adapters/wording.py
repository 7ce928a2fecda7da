"""A contract as a framework's model reads it, as the agent's user does, and as its program does."""

from typing import Any

from segue import render
from segue.contract import WORK, Contract, ToRun, advice_of, advised
from segue.runtime.queue.take import CORRECTED


def for_the_model(contract: Contract) -> str:
    """The whole of the tool's result, since this model has no way to ask for the rest."""
    if _is_text_of_lines(contract):
        is_usual = contract.reason == f"{contract.tool} finished."
        return contract.summary if is_usual else f"{contract.summary}\n\n{contract.reason}"
    fields = render.for_model(contract).to_dict()
    if fields["summary"] and fields["data"] == {"value": fields["summary"]}:
        fields["data"] = {}
    return render.as_json(fields)


def is_as_asked(told: str) -> bool:
    """Whether a text of `for_the_model` says that its call ran, and with the model's arguments."""
    is_contract = told.startswith('{"version":')
    return CORRECTED not in told and (not is_contract or '"result":"success"' in told[:200])


def _is_text_of_lines(contract: Contract) -> bool:
    """As JSON, `\\n` would join a line's first word, and a filter of card numbers would miss it."""
    is_text = contract.result == "success" and contract.data == {"value": contract.summary}
    return is_text and any(sign in contract.summary for sign in "\n\r\t")


def for_the_user(contract: Contract) -> Any:
    """Where a result ends the run: a recorded one as the tool gave it, or else a sentence."""
    is_whole = contract.result == "success" and contract.output is not None
    return contract.output if is_whole else contract.reason


def for_the_program(contract: Contract) -> dict[str, Any]:
    """The contract with which a run pauses. No worker has the tool: only that run can go on."""
    advice = [
        f"{part.lead} resume the agent's run."
        if isinstance(part, ToRun) and part.command == WORK
        else part
        for part in advice_of(contract)
    ]
    return advised(contract, *advice).to_dict()
