"""Two turns side by side, with a diff of their arguments, contracts, outputs and files."""

import difflib
import json
import operator
from itertools import takewhile
from typing import Any

from segue.contract import Contract, count, succeeded
from segue.ledger.records import Turn
from segue.runtime.files.confinement import named_turn
from segue.runtime.history.pick import changes_by_picking, is_unfinished
from segue.runtime.project import Project
from segue.runtime.values import quoted

_CONTEXT = 2
_LONGEST_ALIGNED = 5000
"""Lines. Aligning is quadratic at worst, so a longer stretch is shown as removed, then added."""


def compare(project: Project, a: str, b: str) -> Contract:
    turns = named_turn(project, a), named_turn(project, b)
    left, right = (_parts(project, turn) for turn in turns)
    diffs = {
        part: diff(left.get(part, ""), right.get(part, ""))
        for part in left | right
        if left.get(part) != right.get(part)
    }
    rows = [["", a, b], ["---"] * 3, ["tool", *(turn.tool.name for turn in turns)]]
    for field in ("result", "next", "reason", "changed", "unverified"):
        rows.append([field, *(_cell(getattr(turn.contract, field)) for turn in turns)])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    are_versions = turns[0].first_version == turns[1].first_version and a != b
    picking = {turn.id: changes_by_picking(project, turn) for turn in turns if are_versions}
    for id, changes in picking.items():
        # Deletions first, so that they are not cut off with the end of a long summary.
        ordered = sorted(changes.items(), key=lambda change: change[1] != "delete")
        if facts := [f"{how} {quoted(path)}" for path, how in ordered]:
            lines += ["", f"Picking {id} would {', '.join(facts)}."]
    for part, text in diffs.items():
        lines += ["", f"{part}:", "", *(f"    {line}" for line in text.splitlines())]
    replays = [turn.id for turn in turns if turn.call.replay and not is_unfinished(turn)]
    return succeeded(
        f"{a} and {b} differ in {count(len(diffs), 'part')}.",
        summary="\n".join(lines),
        instruction=f"To adopt the replay, run: segue pick {replays[-1]}" if replays else "",
        data={"a": a, "b": b, "differ": list(diffs), "diffs": diffs, "picking": picking},
    )


def _cell(value: Any) -> str:
    text = value if isinstance(value, str) else "; ".join(value)
    cell = " ".join(text[:120].split()).replace("|", "\\|")
    return f"{cell}…" if len(text) > 120 else cell


def _parts(project: Project, turn: Turn) -> dict[str, str]:
    """What is compared, as text. A turn's own id is masked, since it always differs."""
    contract = turn.contract.to_dict()
    summary = contract.pop("summary")
    del contract["artifact"]
    parts = {
        "arguments": _pretty(turn.args),
        "contract": _pretty(contract).replace(turn.id, "ID"),
        "summary": summary.replace(turn.id, "ID"),
        "output": _pretty(project.ledger.output_of(turn)).replace(turn.id, "ID"),
    }
    for file in turn.inputs:
        if file.left and not file.is_folder:
            content = project.ledger.content(file.left)
            is_binary = b"\0" in content
            text = f"binary, sha256 {file.left}" if is_binary else content.decode(errors="replace")
            parts[f"file {quoted(project.shown_stored(file.path))}"] = text
    return parts


def _pretty(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1, sort_keys=True)


def diff(old: str, new: str) -> str:
    """A unified diff's hunks, without file headers."""
    before, after = old.split("\n"), new.split("\n")
    if max(len(before), len(after)) <= _LONGEST_ALIGNED:
        lines = difflib.unified_diff(before, after, n=_CONTEXT, lineterm="")
        return "\n".join(list(lines)[2:])
    start = len(list(takewhile(bool, map(operator.eq, before, after))))
    while min(len(before), len(after)) > start and before[-1] == after[-1]:
        del before[-1], after[-1]
    header = f"@@ -{start + 1},{len(before) - start} +{start + 1},{len(after) - start} @@"
    removed = [f"-{line}" for line in before[start:]]
    return "\n".join([header, *removed, *(f"+{line}" for line in after[start:])])
