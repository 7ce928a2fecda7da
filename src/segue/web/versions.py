"""Time travel: replay a turn with what came later, see two versions side by side, pick one."""

from typing import Any

from starlette.responses import Response

from segue.contract import Contract, SegueError
from segue.web import forms
from segue.web.pages.parameters import parameters
from segue.web.pages.standing import is_recorded, standing_of
from segue.web.pages.versions import comparison, replay_options
from segue.web.visit import Visit, see


def offer_replay(visit: Visit, refusal: Contract | None = None) -> Response:
    standing = standing_of(visit.runtime, visit.turn)
    files, tools = replay_options(visit.runtime, visit.turn)
    fields = forms.fields(*parameters(visit.runtime, visit.turn))
    return visit.page(
        "replay.html",
        refusal,
        turn=standing.turn,
        subject=standing.subject,
        fields=fields,
        files=files,
        tools=tools,
        offers_tools=any(each.name == "tools" for each in fields),
    )


def replay(visit: Visit) -> Response:
    runtime, id, form = visit.runtime, visit.turn, visit.form
    fields = forms.fields(*parameters(runtime, id))
    try:
        args = visit.changes(fields) | _later_data(visit)
    except SegueError as error:
        return offer_replay(visit, error.contract)
    recorded = enumerate(replay_options(runtime, id)[0])
    files = {path: path for number, path in recorded if f"today.{number}" in form}
    for line in filter(None, map(str.strip, form.get("files", "").split("\n"))):
        path, _, source = line.partition("=")
        files[path] = source or path
    contract = runtime.replay(id, args, files=files, agent=form.get("agent") or None)
    if not is_recorded(runtime, contract.id):
        return offer_replay(visit, contract)
    if contract.decision == "approval":
        return see(f"/turns/{contract.id}")
    return see(f"/compare/{id}/{contract.id}")


def _later_data(visit: Visit) -> dict[str, Any]:
    name, source = visit.form.get("data.into", ""), visit.form.get("data.from", "").strip()
    if bool(name) != bool(source):
        control = "data.from" if name else "data.into"
        raise forms.Faults({control: "Give both the turn and the argument, or neither."})
    return {name: {"$data": source}} if name else {}


def compare(visit: Visit, refusal: Contract | None = None) -> Response:
    sides, parts = comparison(visit.runtime, visit.path["a"], visit.path["b"])
    return visit.page("compare.html", refusal, sides=sides, parts=parts)


def pick(visit: Visit) -> Response:
    picked = visit.form.get("turn", "")
    contract = visit.runtime.pick(picked, even_if_failed="even_if_failed" in visit.form)
    if contract.result != "success":
        return compare(visit, contract)
    return see(f"/turns/{picked}/timeline")
