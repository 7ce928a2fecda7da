"""The jobs of the fault run: how each is begun, and what a careful person decides about it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from segue import Contract, Runtime
from segue.ledger.records import Item

WORLD = Path("world.log")
"""What was approved and what was done, in order. It is kept apart from the ledger."""

AGENT = """\
from pathlib import Path
from segue import Contract, Step, tool

def log(line):
    with open("world.log", "a") as world:
        world.write(f"{line}\\n")

@tool(effect="local", idempotent=True)
def bill(n: int) -> dict:
    Path(f"files/{n}.txt").write_text("100")
    return {"invoice": f"files/{n}.txt"}

@tool(effect="external")
def pay(n: int, invoice: Path) -> None:
    log(f"paid {n} {invoice.read_text()}")

@tool(effect="none")
def close(n: int) -> None:
    log(f"closed {n} -")

@tool(effect="none")
def count(n: int, left: int = 2) -> Contract:
    log(f"counted {n} {left}")
    then = [Step("count", {"left": left - 1})] if left else []
    return Contract(result="success", next="continue", reason="Counted.", then=then)

@tool(effect="local")
def append(n: int, path: Path) -> None:
    old = path.read_text()
    path.write_text("")
    path.write_text(old + APPENDED)
"""
SETTINGS = """\
flows.payment = ["bill", "pay", "close"]
flows.join = ["bill", ["count", "pay"], "close"]
"""
ORIGINAL, APPENDED = "first\n", "second\n"

KINDS = {
    "approve": 15,  # A payment flow, approved.
    "join": 12,  # The same, beside a branch that names its own next steps.
    "check": 4,  # Approved, but nobody says how an interrupted payment ended.
    "edit": 15,  # Its invoice is edited after the approval.
    "revoke": 8,  # The approval is taken back at once.
    "deny": 8,  # It is denied, and then the command is repeated.
    "ignore": 2,  # Nobody decides.
    "repeat": 15,  # A direct payment, approved once and repeated by several callers.
    "append": 18,  # A local tool that empties its file before it writes it.
    "decide": 2,  # Four files, whose words are kept by four processes at once.
}

Act = Callable[[Runtime], Contract]


@dataclass
class Job:
    n: int
    kind: str
    run: str = ""
    approved: bool = False
    repeats: int = 0
    """How many more rounds have callers that repeat its command."""

    @property
    def file(self) -> Path:
        return Path(f"files/{self.n}.{'md' if self.kind == 'decide' else 'txt'}")


def log(line: str) -> None:
    with WORLD.open("a") as world:
        world.write(f"{line}\n")


def events() -> list[tuple[str, int, str]]:
    lines = (line.split(" ", 2) for line in WORLD.read_text().splitlines())
    return [(what, int(n), rest) for what, n, rest in lines]


def lay_out() -> None:
    for folder in ("agents", "files"):
        Path(folder).mkdir()
    Path("agents/jobs_agent.py").write_text(AGENT.replace("APPENDED", repr(APPENDED)))
    Path("segue.toml").write_text(SETTINGS)
    WORLD.touch()


@dataclass
class Person:
    """Begins jobs and decides on them by looking at the world. Is never killed."""

    runtime: Runtime
    jobs: list[Job] = field(default_factory=list)
    complaints: list[str] = field(default_factory=list)
    unknown: set[str] = field(default_factory=set)

    def begin(self, kind: str) -> None:
        for _ in range(4 if kind == "decide" else 1):
            self.jobs.append(job := Job(len(self.jobs), kind))
            if kind == "decide":
                name = "".join(chr(ord("a") + int(digit)) for digit in str(job.n))
                job.file.write_text(f"Ela não teve a idéia de ver X{name} hoje.\n", "utf-8")
                job.repeats = 1
                continue
            if kind == "repeat":
                job.file.write_text("100")
                begun = payment_of(job)(self.runtime)
            elif kind == "append":
                job.file.write_text(ORIGINAL)
                begun = self.runtime.call("append", {"n": job.n, "path": job.file}, enqueue=True)
            else:
                flow = "join" if kind == "join" else "payment"
                begun = self.runtime.run(flow, {"n": job.n}, enqueue=True)
            job.run = acknowledged(begun).id

    def other_acts(self) -> list[Act]:
        """What processes other than workers do in the next round."""
        acts: list[Act] = []
        for job in (job for job in self.jobs if job.repeats):
            if job.kind == "repeat":
                job.repeats -= 1
                acts += [payment_of(job)] * 2
            elif (audit := self.audit(job)).next == "continue":
                job.repeats = 0
            else:
                acts.append(_keeping(job, audit.id))
        return acts

    def audit(self, job: Job) -> Contract:
        audit = acknowledged(self.runtime.call("audit", {"paths": [job.file]}))
        if audit.next != "continue" and ("decided", job.n, "success") in events():
            self.complaints.append(f"the word of job {job.n} was kept, and is asked about again")
            job.repeats = 0
        return audit

    def decide(self) -> bool:
        """Whether there was anything to decide."""
        waiting = self.runtime.project.ledger.queue.in_state("waiting")
        items = [item for item in waiting if item.call.tool != "audit"]
        # Read after the queue, so that it holds whatever the dead processes did.
        paid = {n for what, n, _ in events() if what == "paid"}
        decisions = [self._decide(item, paid) for item in items]
        return bool([acknowledged(each) for each in decisions if each])

    def _decide(self, item: Item, paid: set[int]) -> Contract | None:
        runtime = self.runtime
        job = self.jobs[(item.call.flow or item.call).args["n"]]
        if item.decision == "outcome":
            self.unknown.add(item.id)
            if job.kind == "check":
                return None
            if job.n in paid or job.file.read_text() == ORIGINAL + APPENDED:
                return runtime.answer(item.id, {"happened": True})
            if job.kind == "append":
                acknowledged(runtime.undo(item.id))
                return runtime.approve(item.id)
        elif job.n in paid:
            return runtime.deny(item.id, reason="paid already")
        elif job.kind == "ignore" or (job.kind == "repeat" and job.approved):
            return None
        elif job.kind == "deny":
            return self._deny_and_repeat(job, item)
        return self._approve(job, item)

    def _approve(self, job: Job, item: Item) -> Contract:
        ledger = self.runtime.project.ledger
        (invoice,) = ledger.turn(item.id).inputs
        log(f"approved {job.n} {ledger.content(invoice.sha256 or '').decode()}")
        approval = self.runtime.approve(item.id)
        if approval.result != "success" or job.approved:
            return approval
        job.approved = True
        if job.kind == "edit":
            job.file.with_suffix(".new").write_text("900")
            job.file.with_suffix(".new").replace(job.file)
        elif job.kind == "repeat":
            job.repeats = 2
        elif job.kind == "revoke" and acknowledged(self.runtime.deny(item.id)).result == "success":
            log(f"revoked {job.n} -")
        return approval

    def _deny_and_repeat(self, job: Job, item: Item) -> Contract:
        denial = self.runtime.deny(item.id, reason="wrong recipient")
        if denial.result == "success":
            again = acknowledged(self.runtime.run("payment", {"n": job.n}))
            if again.next != "stop" or "wrong recipient" not in again.reason:
                self.complaints.append(f"job {job.n} was denied, and a repeat got: {again.reason}")
                job.kind = "ignore"
        return denial


def payment_of(job: Job) -> Act:
    return lambda runtime: runtime.call("pay", {"n": job.n, "invoice": job.file})


def _keeping(job: Job, audit: str) -> Act:
    def keep(runtime: Runtime) -> Contract:
        decided = runtime.call("decide", {"turn": audit, "choices": {"r1": "idéia"}})
        # The server is crashed on purpose, and a decide that meets that must fail.
        if "The PostgreSQL ledger cannot be used" not in decided.reason:
            outcome = "success" if decided.result == "success" else f"refused: {decided.reason}"
            log(f"decided {job.n} {outcome}")
        return decided

    return keep


def acknowledged(contract: Contract) -> Contract:
    """Note that a caller was told of this turn. Only a recorded turn has an artifact."""
    if contract.artifact:
        log(f"acknowledged 0 {contract.id}")
    return contract
