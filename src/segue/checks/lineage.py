"""Which turn a `decide` continues: the check that it names, or the last `decide` on that."""

from pathlib import Path

import msgspec

from segue.checks import report
from segue.checks.finding import Output
from segue.contract import SegueError
from segue.ledger import Ledger, artifacts
from segue.ledger.records import Turn, digest
from segue.runtime import freshness
from segue.runtime.confinement import named_turn
from segue.runtime.workspace import Workspace


def has_findings(turn: Turn) -> bool:
    """Whether a turn's output is an `Output`: that of a check, or of a `decide`."""
    return turn.tool.kind == "builtin" and "review" in turn.contract.data


def output_of(ledger: Ledger, turn: Turn) -> Output:
    return msgspec.convert(artifacts.output_of(ledger, turn), Output)


def latest_output(turn: Workspace, id: str) -> Output:
    """The entries as the last `decide` on them left them, provided that they still hold."""
    ledger = turn.ledger
    named = named_turn(turn.project, id)
    if not has_findings(named):
        raise SegueError(f"Turn {id} is not an audit with findings.", "To find one, run: segue log")
    if not turn.access.live and turn.parent:
        return output_of(ledger, turn.parent)
    # The newest one that is fresh: an `undo` or a `pick` may have taken later ones back.
    lineage = [named]
    for earlier in lineage:
        later = ledger.filed_under(f"after:{earlier.id}")
        lineage += [each for each in later if each.tool.name == "decide" and has_findings(each)]
    lineage.sort(key=lambda each: each.time)
    for each in reversed(lineage):
        undone = each.tool.name == "decide" and ledger.filed_under(f"undo:{each.id}")
        if not undone and not freshness.why_stale(turn.project, each):
            turn.rest_on(each)
            return output_of(ledger, each)
    raise stale(named, freshness.why_stale(turn.project, lineage[-1]), output_of(ledger, named))


def as_checked(turn: Workspace, path: Path, output: Output) -> bytes:
    """A file's bytes, provided that the entries describe them: an edit may have come between."""
    content, earlier = turn.read(path) or b"", turn.parent
    if earlier and earlier.basis.files.get(turn.project.stored(path)) != digest(content):
        raise stale(earlier, [f"{turn.shown(path)} changed"], output)
    return content


def stale(turn: Turn, reasons: list[str], output: Output) -> SegueError:
    return freshness.stale(turn, reasons, f"Nothing was written. Run: {report.again(output)}")
