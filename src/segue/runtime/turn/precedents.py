"""What became of the same call before: it ran, a person denied it, or it was asked anew.

Each is a note in the ledger, which is written with the record that it points to.
"""

from typing import Any

import msgspec

from segue.contract import Contract
from segue.ledger.records import Call, Turn, digest
from segue.ledger.store import Ledger
from segue.runtime.turn.decisions import Answer, Approval, Denial, decision_on, read_approval
from segue.runtime.values import quoted

DENIABLE = "approval", "input", "review"
"""The decisions whose denial answers a repeat of the call. A tool's own are asked again."""

RECENT = 5


def _identity(call: Turn, files: dict[str, str | None], *more: object) -> str:
    if (context := call.call.asker.context) is not None:
        more += (context,)
    parts = call.call.caller, call.call.folder, call.tool.plain.name, call.args, files, more
    return digest(msgspec.json.encode(parts, order="sorted"))


def _found(call: Turn) -> dict[str, str | None]:
    return {file.path: file.sha256 for file in call.own_inputs}


def _left(call: Turn) -> dict[str, str | None]:
    return {file.path: file.left for file in call.own_inputs}


def denied_key(asked: Turn) -> str:
    """A result that is up for review is another question if it reads differently."""
    contract = asked.contract
    result = (contract.reason, contract.data) if contract.decision == "review" else None
    question: list[object] = [asked.tool.plain, contract.decision, result]
    if conversation := asked.call.asker.conversation:
        question.append(conversation)
    return f"no:{_identity(asked, _left(asked), *question)}"


def recent_key(decided: str, call: Turn) -> str:
    """For the latest turns that `approved` or `denied` a call of the same tool and caller."""
    caller = call.call.caller
    return f"{decided}:{call.tool.plain.name}" + (f":{caller}" if caller else "")


def replaced_key(turn: str) -> str:
    return f"replaced:{turn}"


def run_notes(ledger: Ledger, ran: Turn) -> dict[str, Any]:
    """Notes for a turn that used an approval: a repeat finds it also if it changed its files."""
    calls = [(ran, _found(ran)), (ran, _left(ran))]
    approval = read_approval(ledger, ran.approval or "")
    if approval.corrected:
        asked = ledger.turn(approval.about)
        calls.append((asked, _found(asked)))
    return {f"ran:{_identity(call, files)}": ran.id for call, files in calls}


def earlier_run(ledger: Ledger, call: Turn) -> str | None:
    """The latest turn that ran this very call, with whatever code, or that is running it."""
    found: str | None = ledger.note(f"ran:{_identity(call, _found(call))}")
    return found


def describe_run(ledger: Ledger, id: str, call: Call) -> str:
    """What became of the turn `id`, for the approver of `call`."""
    ran = ledger.find(id) or ledger.find(id, "intent")
    if ran and ran.call.asker.conversation != call.asker.conversation:
        return f"{_outcome(ledger, id)} That was in another conversation."
    return _outcome(ledger, id)


def _outcome(ledger: Ledger, id: str) -> str:
    if (ran := ledger.find(id)) is None:
        return f"This very call is running now, as turn {id}."
    contract, when = ran.contract, f"at {ran.time[:19]}Z (turn {id})"
    if contract.decision != "outcome":
        reason = quoted(contract.reason, 200)
        return f"This very call already ran {when}, with the result {contract.result}: {reason}."
    decision = decision_on(ledger, id)
    if isinstance(decision, Answer):
        return f"This very call already ran {when}, and a person confirmed its effect."
    if isinstance(decision, Approval):
        return f"This very call was tried {when}, and a person found that it had no effect."
    return f"This very call may already have run {when}: its outcome is unknown."


def denial_of(ledger: Ledger, asked: Turn) -> Denial | None:
    """A person's denial of the question that `asked` raised."""
    if asked.contract.decision not in DENIABLE:
        return None
    decision = decision_on(ledger, asked.id)
    return decision if isinstance(decision, Denial) else None


def refusal(denial: Denial, question: Contract) -> Contract:
    """What a call gets in place of asking the `question` that `denial` has answered."""
    return Contract(
        result="blocked",
        next="stop",
        reason=f"This very call was denied. {denial}.",
        changed=question.changed,
        instruction=(
            "Do not repeat the call: report the denial and its reason. Other arguments or content "
            "ask anew. So does a person who repeats the command with --again."
        ),
        data={"denied": denial.id, "by": denial.by, "reason": denial.reason},
    )
