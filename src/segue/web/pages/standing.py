"""Where a turn stands now: waiting, stale, decided or done, and what came of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from segue.api import Runtime
from segue.checks.lineage import has_findings
from segue.contract import Contract, SegueError
from segue.ledger.records import Item, Turn
from segue.runtime.files import freshness
from segue.runtime.project import Project
from segue.runtime.requests import call_builtin
from segue.runtime.system.paths import relative
from segue.runtime.turn.decisions import (
    Approval,
    Decision,
    Withdrawal,
    decisions_on,
    read_approval,
)
from segue.runtime.turn.precedents import replaced_key
from segue.runtime.turn.withdrawal import withdraw
from segue.web.pages.lists import subject

_RECENT = 20
"""How many of the last turns are searched for a run's open item, or for a later check."""


@dataclass(frozen=True)
class Standing:
    """A recorded turn, and all that can change about it.

    `onward` is another open item of its run, and `latest` the run's last call, if that came later.
    `successor` took its place in the queue. `gone` are its files that were deleted or renamed.
    """

    turn: Turn
    subject: str
    has_findings: bool
    item: Item | None
    stale: list[str]
    decisions: list[Decision]
    approval: Approval | None
    onward: Item | None
    latest: Turn | None
    successor: Turn | None
    withdrawal: Withdrawal | None
    gone: list[str]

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
        # What an effect did is a question about the past, whatever has changed since.
        if self.item.state == "waiting" and self.stale and self.item.decision != "outcome":
            return "stale"
        return self.item.state


def standing_of(runtime: Runtime, id: str) -> Standing:
    project = runtime.project
    ledger = project.ledger
    turn, item = ledger.turn(id), ledger.queue.get(id)
    decisions = decisions_on(ledger, id)
    recent = ledger.latest(_RECENT, run=turn.call.run)
    # Steps that run side by side are queued under their opener's id and a number.
    ids = (f"{each.id}{branch}" for each in recent for branch in ("", ".1", ".2"))
    others = (ledger.queue.get(each) for each in ids if item is None)
    last = next((each for each in recent if each.tool.kind != "runtime"), turn)
    stale = freshness.why_stale(project, turn)
    files = [project.located(path) for path, hash in turn.basis.files.items() if hash and stale]
    return Standing(
        turn=turn,
        subject=subject(project, turn),
        has_findings=has_findings(turn),
        item=item,
        stale=stale,
        decisions=[decision for decision in decisions if not isinstance(decision, Withdrawal)],
        approval=read_approval(ledger, item.approval) if item and item.approval else None,
        onward=next(filter(None, others), None),
        latest=last if last.id != id and last.time >= turn.time else None,
        successor=None if item else _successor(project, turn),
        withdrawal=next((found for found in decisions if isinstance(found, Withdrawal)), None),
        gone=[project.shown(path) for path in files if not path.exists()],
    )


def _successor(project: Project, turn: Turn) -> Turn | None:
    """The last of the turns that took each other's place; or else a recent check of its files."""
    chain = [turn.id]
    while (later := project.ledger.note(replaced_key(chain[-1]))) and later not in chain:
        chain.append(later)
    if chain[1:]:
        return project.ledger.find(chain[-1])
    files = turn.basis.files.keys()
    asked = files and has_findings(turn) and turn.contract.decision
    for each in project.ledger.latest(_RECENT) if asked else ():
        is_later = each.time > turn.time and each.call.run != turn.call.run and not each.call.replay
        if is_later and has_findings(each) and files <= each.basis.files.keys():
            return each
    return None


def is_recorded(runtime: Runtime, id: str) -> bool:
    """A request that was refused before it began has an id, but no turn."""
    return runtime.project.ledger.find(id) is not None


def check_again(runtime: Runtime, id: str, renamed: str = "") -> Contract:
    """Repeat the command that asked, from its own folder, so that a flow keeps its place.

    Files that are gone are left out, and `renamed` is checked in their stead.
    """
    project = runtime.project
    turn, item = project.ledger.turn(id), project.ledger.queue.get(id)
    if not has_findings(turn):
        raise SegueError(f"Turn {id} is not an audit.", "Reload the page.")
    while turn.tool.is_builtin("decide") and turn.call.after:
        turn = project.ledger.turn(turn.call.after)
    folder, flow = project.located(turn.call.folder), item and item.call.flow
    if renamed and not (project.folder / renamed).exists():
        raise SegueError(f"There is no {renamed} in {project.folder}.", "Correct the name.")
    new = [relative(project.folder / renamed, folder)] if renamed else []
    with Runtime(folder, caller=turn.call.caller or None) as there:
        if flow:
            again = there.run(flow.name, _with_present_paths(flow.args, folder, new))
        else:
            again = call_builtin(
                there.project,
                turn.tool.name,
                _with_present_paths(turn.args, folder, new),
                there.caller,
            )
    if again.result != "failed" and again.id != id and is_recorded(runtime, again.id):
        _replace(project, id, again.id)
    return again


def _with_present_paths(args: dict[str, Any], folder: Path, new: list[str]) -> dict[str, Any]:
    named = [*(args.get("paths") or []), *filter(None, [args.get("path")])]
    present = [each for each in named if (folder / each).exists()]
    if present == named and not new:
        return args
    if not (paths := present + new):
        raise SegueError("None of its files is there now.", "Give the new name, or close it.")
    rest = {name: value for name, value in args.items() if name not in ("path", "paths")}
    return rest | ({"path": paths[0]} if "path" in args and not paths[1:] else {"paths": paths})


def _replace(project: Project, id: str, by: str) -> None:
    """A new check closes an old one by itself only if it read all of the same files."""
    item = project.ledger.queue.get(id)
    if item and item.state == "waiting":
        withdraw(project, item, f"turn {by} took its place", successor=by)
