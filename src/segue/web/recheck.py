"""Repeats a check whose files have changed since it asked."""

from pathlib import Path
from typing import Any

from segue.api import Runtime
from segue.checks.lineage import has_findings
from segue.contract import Contract, SegueError
from segue.runtime.requests import call_builtin
from segue.runtime.system.paths import relative
from segue.runtime.turn.withdrawal import withdraw
from segue.web.visit import Visit


def check_again(visit: Visit) -> Contract:
    """Repeat the command that asked, from its own folder, so that a flow keeps its place.

    Files that are gone are left out, and the form's `renamed` is checked in their stead.
    """
    project, turn, id = visit.project, visit.turn, visit.turn.id
    item, renamed = project.ledger.queue.get(id), visit.form.get("renamed", "").strip()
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
            args = _with_present_paths(turn.args, folder, new)
            again = call_builtin(there.project, turn.tool.name, args, there.caller)
    is_new = again.result != "failed" and again.id != id and project.ledger.find(again.id)
    # A new check closes an old one by itself only if it read all of the same files.
    if is_new and (item := project.ledger.queue.get(id)) and item.state == "waiting":
        withdraw(project, item, f"turn {again.id} took its place", successor=again.id)
    return again


def _with_present_paths(args: dict[str, Any], folder: Path, new: list[str]) -> dict[str, Any]:
    named = [*(args.get("paths") or []), *filter(None, [args.get("path")])]
    present = [path for path in named if (folder / path).exists()]
    if present == named and not new:
        return args
    if not (paths := present + new):
        raise SegueError("None of its files is there now.", "Give the new name, or close it.")
    rest = {name: value for name, value in args.items() if name not in ("path", "paths")}
    return rest | ({"path": paths[0]} if "path" in args and not paths[1:] else {"paths": paths})
