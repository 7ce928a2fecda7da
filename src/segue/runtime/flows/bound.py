"""The bound on a run's turns. Only results that name steps can make a run endless."""

from collections import Counter

from segue.contract import Contract, ToRun, advised, count, stamped
from segue.ledger.store import Ledger
from segue.runtime.turn.record import OpenTurn

DECISION = "bound"


def _key(run: str) -> str:
    return f"bound:{run}"


def held_at_bound(turn: OpenTurn, contract: Contract) -> Contract:
    """A result that names steps, as one that waits if its run has used up its turns."""
    ledger, run, bound = turn.ledger, turn.call.run, turn.project.settings.runs.turns
    if ledger.total(run) + 1 - (ledger.note(_key(run)) or 0) < bound:
        return contract
    tools = Counter(past.tool.name for past in ledger.latest(bound - 1, run=run))
    tools[turn.tool.name] += 1
    repeating = ", ".join(f"{name} ({n} times)" for name, n in tools.most_common(8) if n > 1)
    held = stamped(
        contract,
        result="partial",
        next="review",
        decision=DECISION,
        reason=(
            f"The run stopped at its bound of {count(bound, 'turn')}. "
            f"Repeating: {repeating or 'no step'}. {contract.reason}"
        ),
    )
    lead = "To go on for as many turns more, repeat the command, or have a person"
    for_good = "To raise the bound, set `turns` under [runs] in the settings."
    return advised(held, ToRun(lead, f"approve {turn.id}"), for_good)


def renew(ledger: Ledger, run: str) -> None:
    """Count the run's turns from now."""
    ledger.write_notes({_key(run): ledger.total(run)})
