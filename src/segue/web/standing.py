"""Where a turn stands now: waiting, stale, decided or done, and what came of it."""

from segue.checks.lineage import has_findings
from segue.ledger.records import Turn
from segue.runtime.files import freshness
from segue.runtime.project import Project
from segue.runtime.turn.decisions import Withdrawal, decisions_on, read_approval
from segue.runtime.turn.precedents import replaced_key
from segue.web.subjects import subject

_RECENT = 20
"""How many of the last turns are searched for a run's open item, or for a later check."""


class Standing:
    """All that can change about a recorded turn.

    `onward` is another open item of its run, and `latest` the run's last call, if that came later.
    `successor` took its place in the queue. `gone` are its files that were deleted or renamed.
    """

    def __init__(self, project: Project, turn: Turn) -> None:
        ledger = project.ledger
        self.subject = subject(project, turn)
        self.has_findings = has_findings(turn)
        self.item = item = ledger.queue.get(turn.id)
        self.approval = read_approval(ledger, item.approval) if item and item.approval else None
        self.successor = None if item else _successor(project, turn)

        every = decisions_on(ledger, turn.id)
        self.decisions = [decision for decision in every if not isinstance(decision, Withdrawal)]
        self.withdrawal = next((found for found in every if isinstance(found, Withdrawal)), None)

        recent = ledger.latest(_RECENT, run=turn.call.run)
        # Steps that run side by side are queued under their opener's id and a number.
        ids = (f"{opener.id}{branch}" for opener in recent for branch in ("", ".1", ".2"))
        self.onward = None if item else next(filter(None, map(ledger.queue.get, ids)), None)
        last = next((other for other in recent if other.tool.kind != "runtime"), turn)
        self.latest = last if last.id != turn.id and last.time >= turn.time else None

        self.stale = freshness.why_stale(project, turn)
        recorded = turn.basis.files if self.stale else {}
        files = [project.located(path) for path, hash in recorded.items() if hash]
        self.gone = [project.shown(file) for file in files if not file.exists()]

    @property
    def mark(self) -> str:
        """Changes with each decision, so that a form can say what its page was showing."""
        return f"{self.item.state if self.item else 'closed'}.{len(self.decisions)}"

    @property
    def takes_choices(self) -> bool:
        """Whether to offer its findings. A stale item's choices can follow it to a new check."""
        if self.item and self.item.state == "waiting":
            return self.has_findings
        continued = self.successor or (self.latest and has_findings(self.latest))
        return self.has_findings and not (self.stale or self.decisions or continued)

    @property
    def phase(self) -> str:
        if self.item is None:
            return "closed"
        return "stale" if self.stale and self.item.can_lapse else self.item.state


def _successor(project: Project, turn: Turn) -> Turn | None:
    """The last of the turns that took each other's place; or else a recent check of its files."""
    chain = [turn.id]
    while (later := project.ledger.note(replaced_key(chain[-1]))) and later not in chain:
        chain.append(later)
    if chain[1:]:
        return project.ledger.find(chain[-1])
    files = turn.basis.files.keys()
    asked = files and has_findings(turn) and turn.contract.decision
    for check in project.ledger.latest(_RECENT) if asked else ():
        is_new = check.time > turn.time and check.call.run != turn.call.run
        covers = has_findings(check) and files <= check.basis.files.keys()
        if is_new and covers and not check.call.replay:
            return check
    return None
