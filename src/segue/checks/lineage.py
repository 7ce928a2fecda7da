"""Which findings a `decide` acts on: those of the check that it names, as later ones left them."""

from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from segue.checks import follow, report
from segue.checks.checker import Checker
from segue.checks.choices import Request
from segue.checks.finding import Output
from segue.contract import SegueError, ToRun
from segue.ledger.records import Turn, digest
from segue.ledger.store import Ledger
from segue.runtime.files import freshness
from segue.runtime.files.confinement import named_turn
from segue.runtime.files.workspace import Workspace

_MOST_REPEATED = 2000
"""SKIP findings, which come to about a megabyte."""


def has_findings(turn: Turn) -> bool:
    """Whether a turn's output is an `Output`: that of a check, or of a `decide`."""
    return turn.tool.kind == "builtin" and "review" in turn.contract.data


def output_of(ledger: Ledger, turn: Turn) -> Output:
    """With every finding, also those that its artifact leaves out."""
    output = _stored(ledger, turn)
    if not output.skips_in:
        return output
    own = {finding.id: finding for finding in output.findings}
    earlier = _stored(ledger, ledger.turn(output.skips_in)).findings
    return replace(output, findings=[own.get(finding.id, finding) for finding in earlier])


def shortened(turn: Workspace, output: Output) -> Output:
    """A `decide`'s output, without the SKIPs that an earlier artifact has, if they are many."""
    whole, parent = replace(output, skips_in=None), turn.parent
    skips = sum(finding.verdict == "SKIP" for finding in output.findings)
    # A hook's turn is pruned unasked, so nothing may rest on its artifact.
    if skips <= _MOST_REPEATED or not parent or parent.call.by_hook:
        return whole
    first = output.skips_in or parent.id
    earlier = _stored(turn.ledger, turn.ledger.turn(first)).findings
    if [finding.id for finding in earlier] != [finding.id for finding in output.findings]:
        return whole
    pairs = zip(earlier, output.findings, strict=True)
    own = [new for old, new in pairs if new.verdict != "SKIP" or new != old]
    return replace(output, findings=own, skips_in=first)


def _stored(ledger: Ledger, turn: Turn) -> Output:
    return msgspec.convert(ledger.output_of(turn), Output)


def standing(turn: Workspace, id: str) -> Output:
    """The findings that a `decide` of that turn would act on, with no look at the files."""
    return output_of(turn.ledger, _latest(turn, _with_findings(turn, id)))


def _with_findings(turn: Workspace, id: str) -> Turn:
    if not has_findings(named := named_turn(turn.project, id)):
        raise SegueError(f"Turn {id} is not an audit with findings.", ToRun("To find one,", "log"))
    return named


def current(
    turn: Workspace, id: str, asked: Request, load: Callable[[Output], Sequence[Checker]]
) -> tuple[Output, Sequence[Checker]]:
    """The findings as they stand in the files, and their checkers. Refuses if they are stale."""
    project, named = turn.project, _with_findings(turn, id)
    base = turn.parent if turn.parent and not turn.access.live else _latest(turn, named)
    output = output_of(turn.ledger, base)
    checkers = load(output)
    codes = {checker.name: checker.code for checker in checkers}
    now = {}
    for source in output.files():
        if source.stored:
            content = turn.read(project.located(source.stored))
            now[source.stored] = None if content is None else digest(content)
    moved = {stored for stored, hash in now.items() if hash != base.basis.files.get(stored)}
    reasons = [
        f"the code or configuration of {name} changed"
        for name, code in output.checkers.items()
        if codes.get(name) != code and turn.access.live
    ]
    reasons += [
        f"{project.shown(project.located(setting))} changed"
        for setting in output.config
        if digest(turn.read(project.located(setting)) or b"") != base.basis.files.get(setting)
    ]
    if turn.access.live and _is_superseded(turn, base):
        reasons = freshness.why_stale(project, base)
    elif moved and not _may_follow(
        turn, named, output, asked, {(path, now[path]) for path in moved}
    ):
        reasons += [
            f"{project.shown(project.located(path))} {'changed' if now[path] else 'is gone'}"
            for path in sorted(moved)
        ]
    if reasons:
        raise freshness.stale(
            named, reasons, "Nothing was written.", ToRun("", report.again(output))
        )
    turn.rest_on(base)
    if not output.checkers:  # The first release recorded neither spans nor checkers.
        return follow.released(turn, output, checkers, asked), checkers
    return follow.follow(turn, output, checkers, moved, asked) if moved else output, checkers


def _is_superseded(turn: Workspace, other: Turn) -> bool:
    return bool(turn.ledger.note(freshness.superseded_key(other.id)))


def _lineage(turn: Workspace, named: Turn) -> list[Turn]:
    """A turn, and every `decide` that followed from it and was not undone; the newest first."""
    found = [named]
    for earlier in found:
        later = turn.ledger.filed_under(f"after:{earlier.id}")
        found += [
            record for record in later if record.tool.is_builtin("decide") and has_findings(record)
        ]
    in_force = (
        other
        for other in sorted(found, key=lambda record: record.time)[::-1]
        if not other.tool.is_builtin("decide") or not turn.ledger.filed_under(f"undo:{other.id}")
    )
    return list(in_force)


def _latest(turn: Workspace, named: Turn) -> Turn:
    """The newest whose files are as it left them, or else the newest that no `pick` took back."""
    lineage = _lineage(turn, named)
    if not lineage:
        remedy = f"Nothing was written. Name the turn before it: {named.call.after}"
        raise freshness.stale(named, ["it was undone"], remedy)
    lineage = [record for record in lineage if not _is_superseded(turn, record)] or lineage
    for record in lineage if lineage[1:] else ():
        hashes = record.basis.files.items()
        if all(freshness.present_hash(turn.project, stored) == hash for stored, hash in hashes):
            return record
    return lineage[0]


def _may_follow(
    turn: Workspace, named: Turn, output: Output, asked: Request, now: set[tuple[str, str | None]]
) -> bool:
    """Whether files that differ from the findings' do so for a reason that is expected.

    That is so when a commit's hook saw only what was staged, when the check was undone and a FIX
    is to be taken back, and when another `decide` on the same check wrote them meanwhile.
    """
    if output.staged:
        return True
    ledger = turn.ledger
    # In this order: a turn that has written is either still running, or recorded by then.
    running = [row for row in ledger.queue.in_state("running") if row.call.run == named.call.run]
    intents = [ledger.find(row.intent, "intent") for row in running if row.intent]
    others = [record for record in intents if record and record.tool.is_builtin("decide")]
    others += [record for record in _lineage(turn, named) if record.tool.is_builtin("decide")]
    if asked.only_takes_back:
        others += ledger.filed_under(f"undo:{named.id}")
    return now <= {(read.path, read.left) for other in others for read in other.inputs}
