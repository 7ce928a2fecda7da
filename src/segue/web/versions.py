"""Time travel: replay a turn with what came later, see two versions side by side, pick one."""

from typing import Any

from starlette.responses import Response

from segue.contract import Contract, SegueError
from segue.ledger.records import Turn
from segue.runtime.history.pick import is_unfinished, last_picked, versions
from segue.runtime.project import Project
from segue.web import forms, parameters
from segue.web.subjects import own_files, subject
from segue.web.visit import Visit, see

_LISTED_FILES = 50
"""A turn's further files get no box, and can be named in the field for added files."""


def offer_replay(visit: Visit, refusal: Contract | None = None) -> Response:
    project, turn, fields = visit.project, visit.turn, parameters.fields(visit)
    return visit.page(
        "replay.html",
        refusal,
        turn=turn,
        subject=subject(project, turn),
        fields=fields,
        files=_listed_files(project, turn),
        tools=[name for name in project.toolbox.names() if name != turn.tool.name],
        offers_tools=any(field.name == "tools" for field in fields),
    )


def _listed_files(project: Project, turn: Turn) -> list[str]:
    return [project.shown_stored(path) for path in own_files(turn)[:_LISTED_FILES]]


def replay(visit: Visit) -> Response:
    turn, form, fields = visit.turn, visit.form, parameters.fields(visit)
    try:
        args = parameters.changes(visit, fields) | _later_data(visit)
    except SegueError as error:
        return offer_replay(visit, error.contract)
    recorded = enumerate(_listed_files(visit.project, turn))
    files = {path: path for number, path in recorded if f"today.{number}" in form}
    for line in filter(None, map(str.strip, form.get("files", "").split("\n"))):
        path, _, source = line.partition("=")
        files[path] = source or path
    contract = visit.runtime.replay(turn.id, args, files=files, agent=form.get("agent") or None)
    if not visit.project.ledger.find(contract.id):  # It was refused before it became a turn.
        return offer_replay(visit, contract)
    if contract.decision == "approval":
        return see(f"/turns/{contract.id}")
    return see(f"/compare/{turn.id}/{contract.id}")


def _later_data(visit: Visit) -> dict[str, Any]:
    name, source = visit.form.get("data.into", ""), visit.form.get("data.from", "").strip()
    if bool(name) != bool(source):
        control = "data.from" if name else "data.into"
        raise forms.Faults({control: "Give both the turn and the argument, or neither."})
    return {name: {"$data": source}} if name else {}


def compare(visit: Visit, refusal: Contract | None = None) -> Response:
    """A side has a `version` only if the two are versions of one turn."""
    project, a, b = visit.project, visit.path["a"], visit.path["b"]
    pair = project.ledger.turn(a), project.ledger.turn(b)
    if (compared := visit.runtime.compare(a, b)).result != "success":
        raise SegueError(compared.reason, compared.instruction)
    numbers = {turn.id: number for number, turn in enumerate(versions(project, pair[0]), 1)}
    are_versions = a != b and b in numbers
    sides = [
        {
            "turn": turn,
            "version": numbers[turn.id] if are_versions else None,
            "picked": are_versions and last_picked(project, turn.first_version) == turn.id,
            "unfinished": is_unfinished(turn),
            "picking": compared.data["picking"].get(turn.id, {}),
        }
        for turn in pair
    ]
    # The two parts that are raw JSON come last.
    diffs = compared.data["diffs"].items()
    parts = sorted(diffs, key=lambda part: part[0] in ("contract", "output"))
    return visit.page("compare.html", refusal, sides=sides, parts=dict(parts))


def pick(visit: Visit) -> Response:
    picked = visit.form.get("turn", "")
    contract = visit.runtime.pick(picked, even_if_failed="even_if_failed" in visit.form)
    if contract.result != "success":
        return compare(visit, contract)
    return see(f"/turns/{picked}/timeline")
