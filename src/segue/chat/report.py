"""The contract with which `segue chat` ends or pauses."""

from dataclasses import replace

from segue.chat.calls import REFUSE, waiting
from segue.chat.transcript import Transcript
from segue.contract import WORK, Contract, ToRun, advice_of, advised
from segue.runtime.project import Project


def ending(project: Project, reply: Contract, past: Transcript) -> Contract:
    """The model's reply is the summary, but the contracts say how the work stands."""
    if closer := past.limits.closed_by:
        result = "blocked" if past.limits.is_denied else closer.contract.result
        ended = replace(closer.contract, result=result, next="stop")
    elif open := [review for review in past.reviews if waiting(project, review)]:
        ended = open[-1].contract
    elif past.limits.failed:
        ended = past.limits.failed.contract
    else:
        ended = replace(reply, instruction="")
    return replace(ended, summary=reply.data["text"] or ended.summary)


def of_command(last: Contract, taken: list[Contract], past: Transcript) -> Contract:
    """`last`, with all that this command changed, and how to go on."""
    # A review's doubts are left out: it is settled by now, or it is `last`.
    doubts = [fact for turn in taken if turn.next != "review" for fact in turn.unverified]
    for turn in taken:
        if turn.result == "failed" and turn.id != last.id:
            doubts.append(f"{turn.tool} failed: {turn.reason}")
    if last.next != "continue" and not past.limits.closed_by:
        last = _with_resume(last, f"chat --resume {past.run}")
    return replace(
        last,
        tool="chat",
        changed=[fact for turn in taken for fact in turn.changed],
        unverified=list(dict.fromkeys([*doubts, *last.unverified])),
        data={
            "run": past.run,
            "turns": [turn.id for turn in taken],
            "refused": [turn.id for turn in taken if turn.tool == REFUSE],
            "waiting": last.data["waiting"] if last.decision == "approval" else [],
        },
    )


def _with_resume(contract: Contract, resume: str) -> Contract:
    """A worker would take the queued call, but only `resume` goes on with the conversation."""
    advice = advice_of(contract)
    for at, part in enumerate(advice):
        if isinstance(part, ToRun) and part.command == WORK:
            return advised(contract, *advice[:at], ToRun(part.lead, resume), *advice[at + 1 :])
    return advised(contract, *advice, ToRun("To go on,", resume))


def of_requests(requests: list[Contract]) -> Contract:
    """One contract for the requests of one reply. It has the id of the first."""
    first, ids = requests[0], [request.id for request in requests]
    first = replace(first, data={"waiting": ids})
    if len(requests) == 1:
        return first
    tools = ", ".join(request.tool for request in requests)
    reason = f"{len(ids)} calls need an approval: {tools}."
    parts = (f"{request.id}: {request.reason}\n\n{request.summary}" for request in requests)
    approvals = "; segue ".join(f"approve {id}" for id in ids)
    command = f"{approvals} (or, for any of them: segue deny ID)"
    return advised(
        replace(first, reason=reason, summary="\n\n".join(parts)),
        "These did not run.",
        ToRun("Ask a person to check each one and", command),
        ToRun("Once they have,", WORK),
    )
