"""Compares the world, the files and the ledger with what was promised."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.faults import plan

_ENDS = {
    "approve": {"paid and closed"},
    "join": {"paid and closed"},
    "check": {"paid and closed", "waiting for outcome"},
    # An edit just after the payment makes the flow ask again, which the person denies.
    "edit": {"paid and closed", "paid"},
    "revoke": {"denied", "paid and closed"},
    "deny": {"denied"},
    "ignore": {"waiting for approval"},
    "repeat": {"paid"},
    "append": {"appended once"},
    "decide": {"kept"},
}


def judge(person: plan.Person, counts: Counter[str]) -> Iterator[str]:
    """Every broken promise."""
    paid = Counter[int]()
    yield from _in_the_world(person, paid, counts)
    yield from _at_the_end(person, paid, counts)


def _in_the_world(person: plan.Person, paid: Counter[int], counts: Counter[str]) -> Iterator[str]:
    ledger = person.runtime.project.ledger
    approved: set[tuple[int, str]] = set()
    counted: set[tuple[int, str]] = set()
    for what, n, detail in plan.events():
        if what == "acknowledged":
            counts["turns acknowledged"] += 1
            if not ledger.find(detail):
                yield f"turn {detail} was acknowledged and lost"
        elif what == "approved":
            approved.add((n, detail))
        elif what == "revoked":
            approved = {each for each in approved if each[0] != n}
        elif what == "decided" and detail != "success":
            yield f"the decide of job {n} was {detail}"
        elif what == "counted":
            counted.add((n, detail))
        elif what == "closed":
            if not paid[n] or (person.jobs[n].kind == "join" and (n, "0") not in counted):
                yield f"job {n} was closed before the steps that it waits for"
        elif what == "paid":
            paid[n] += 1
            if (n, detail) not in approved:
                yield f"job {n} paid {detail} without an approval"
            if paid[n] > 1:
                yield f"job {n} paid twice"


def _at_the_end(person: plan.Person, paid: Counter[int], counts: Counter[str]) -> Iterator[str]:
    waiting = {
        (item.call.flow or item.call).args.get("n"): f"{item.state} for {item.decision}"
        for item in person.runtime.project.ledger.queue.everything()
    }
    for job in person.jobs:
        end = waiting.get(job.n) or _end(person, job, bool(paid[job.n]))
        counts[f"jobs {end}"] += 1
        if end not in _ENDS[job.kind]:
            yield f"job {job.n} ({job.kind}) ended as: {end}"
        elif job.kind == "repeat":
            told = plan.payment_of(job)(person.runtime)
            if not (told.data.get("already_ran") or told.data.get("denied")):
                yield f"job {job.n} was paid, and a repeat got: {told.reason}"

    yield from (f"{path} was left behind" for path in Path().rglob(".segue-*.tmp"))
    verified = person.runtime.verify()
    if verified.result != "success":
        yield f"verify: {verified.reason}"
    counts["unknown outcomes sent to a person"] = len(person.unknown)
    counts["records verified"] = verified.data.get("records", 0)


def _end(person: plan.Person, job: plan.Job, paid: bool) -> str:
    if job.kind == "decide":
        return "kept" if person.audit(job).next == "continue" else "not kept"
    if job.kind == "append":
        text = job.file.read_text()
        return "appended once" if text == plan.ORIGINAL + plan.APPENDED else repr(text)
    turns = person.runtime.project.ledger.latest(1000, run=job.run)
    done = Counter(turn.tool.name for turn in turns if turn.contract.result == "success")
    if job.kind == "join" and done["count"] != 3:
        return f"counted {done['count']} times"
    if done["close"]:
        # An edit after the payment is the one reason to take a finished step again.
        once = done["close"] == 1 or job.kind == "edit"
        return "closed twice" if not once else "paid and closed" if paid else "closed unpaid"
    return "paid" if paid else "denied" if done["deny"] else "lost"
