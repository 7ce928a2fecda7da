"""Time travel: replay a turn with what came later, see two versions side by side, pick one."""

from typing import Any

from starlette.responses import Response

from segue.contract import Contract, SegueError
from segue.ledger.records import Turn
from segue.runtime.history.pick import versions
from segue.runtime.project import Project
from segue.web import forms
from segue.web.diffs import side_by_side
from segue.web.lists import subject
from segue.web.timeline import is_picked
from segue.web.visit import Visit, see

_LISTED_FILES = 50
"""Any other is named in the field for added files."""


def _recorded_files(project: Project, turn: Turn) -> list[str]:
    paths = [each.path for each in turn.inputs if not (each.consulted or each.path.endswith("/"))]
    return [project.shown(project.located(path)) for path in paths[:_LISTED_FILES]]


def offer_replay(visit: Visit, refusal: Contract | None = None) -> Response:
    project, turn = visit.project, visit.turn()
    fields = forms.fields_of(project, turn)
    return visit.page(
        "replay.html",
        refusal,
        turn=turn,
        subject=subject(project, turn),
        fields=fields,
        files=_recorded_files(project, turn),
        tools=[name for name in project.toolbox.names() if name != turn.tool.name],
        offers_tools=any(each.name == "tools" for each in fields),
    )


def replay(visit: Visit) -> Response:
    project, turn, form = visit.project, visit.turn(), visit.form
    try:
        args = forms.changes(forms.fields_of(project, turn), form) | _later_data(visit)
    except SegueError as error:
        return offer_replay(visit, error.contract)
    recorded = enumerate(_recorded_files(project, turn))
    files = {path: path for number, path in recorded if f"today.{number}" in form}
    for line in filter(None, map(str.strip, form.get("files", "").split("\n"))):
        path, _, source = line.partition("=")
        files[path] = source or path
    contract = visit.runtime.replay(turn.id, args, files=files, agent=form.get("agent") or None)
    if project.ledger.find(contract.id) is None:
        return offer_replay(visit, contract)
    if contract.decision == "approval":
        return see(f"/turns/{contract.id}")
    return see(f"/compare/{turn.id}/{contract.id}")


def _later_data(visit: Visit) -> dict[str, Any]:
    name, source = visit.form.get("data.into", ""), visit.form.get("data.from", "").strip()
    if bool(name) != bool(source):
        raise SegueError(
            "Another turn's data needs both the turn and the argument that takes it.",
            "Give both, or neither.",
        )
    return {name: {"$data": source}} if name else {}


def compare(visit: Visit, refusal: Contract | None = None) -> Response:
    project, pair = visit.project, (visit.turn("a"), visit.turn("b"))
    compared = visit.runtime.compare(*(turn.id for turn in pair))
    if compared.result != "success":
        raise SegueError(compared.reason, compared.instruction)
    numbers = {each.id: n for n, each in enumerate(versions(project, pair[0]), 1)}
    rivals = pair[0].id != pair[1].id and pair[1].id in numbers
    sides = [
        {
            "turn": turn,
            "version": numbers[turn.id] if rivals else None,
            "picked": rivals and is_picked(project, turn),
        }
        for turn in pair
    ]
    diffs = compared.data["diffs"]
    # What a person wrote or will read comes before the records of it.
    order = sorted(diffs, key=lambda part: part in ("contract", "output"))
    parts = {part: side_by_side(diffs[part]) for part in order}
    return visit.page("compare.html", refusal, sides=sides, parts=parts)


def pick(visit: Visit) -> Response:
    picked = visit.form.get("turn", "")
    contract = visit.runtime.pick(picked)
    if contract.result != "success":
        return compare(visit, contract)
    return see(f"/turns/{picked}/timeline")
