"""One turn's page: what it did or asks for, where it stands now, and the forms that settle it."""

from pathlib import PurePath
from urllib.parse import quote

import msgspec
from starlette.responses import Response

from segue.checks.lineage import output_of
from segue.contract import Contract, SegueError
from segue.web import forms, parameters, text
from segue.web.evidence import Evidence
from segue.web.review import Review
from segue.web.standing import Standing
from segue.web.unwritten import Choices, carried
from segue.web.visit import Visit


def fields_of(visit: Visit) -> list[forms.Field]:
    contract, args = visit.turn.contract, visit.turn.args
    named = contract.data.get("missing") if contract.decision == "input" else None
    missing = [name for name in named if isinstance(name, str)] if isinstance(named, list) else []
    fields = parameters.fields(visit, missing)
    if contract.decision != "approval":
        return fields
    # A control cannot spell hidden characters out, so an argument that has any gets none.
    return [field for field in fields if not text.count_hidden(text.pretty(args.get(field.name)))]


def show(visit: Visit, refusal: Contract | None = None) -> Response:
    turn, ledger = visit.turn, visit.project.ledger
    standing, review = Standing(visit.project, turn), None
    if standing.takes_choices and turn.artifact and ledger.find_content(turn.artifact):
        review = Review(visit, output_of(ledger, turn))
    context = {"turn": turn, "standing": standing, "review": review}
    if review and review.questions:
        return visit.page("review.html", refusal, **context)
    evidence = Evidence(visit.project, turn, visit.page_number)
    texts = [text.pretty(turn.args), *(file.text or "" for file in evidence.files)]
    hidden = sum(text.count_hidden(shown.removeprefix("\ufeff")) for shown in texts)
    waits = standing.phase in ("waiting", "stale")
    answerable = waits and turn.contract.decision in ("input", "review", "approval")
    fields = fields_of(visit) if answerable else []
    context |= {"evidence": evidence, "hidden": hidden}
    return visit.page("turn.html", refusal, fields=fields, **context)


def standing(visit: Visit) -> Response:
    """The parts of `show` that an open page keeps up to date."""
    now = Standing(visit.project, visit.turn)
    return visit.page("standing.html", turn=visit.turn, standing=now)


def inherited_choices(visit: Visit) -> Response:
    """Where the browser's unwritten choices belong in this turn. It records nothing."""
    try:
        unwritten = msgspec.json.decode(visit.form.get("unwritten", ""), type=dict[str, Choices])
    except msgspec.DecodeError:
        raise SegueError("Those are not choices.", "Reload the page.") from None
    moved = carried(visit.project, visit.turn, unwritten)
    return Response(msgspec.json.encode(moved), media_type="application/json")


def download(visit: Visit) -> Response:
    """A recorded file or the artifact, as an attachment: a browser must never run it."""
    turn, hash = visit.turn, visit.path["hash"]
    names = {file.left: PurePath(file.path).name for file in turn.inputs}
    names[turn.artifact] = f"{turn.id}.json"
    if hash not in names:
        raise SegueError(f"Turn {turn.id} recorded no such content.")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(names[hash])}"}
    content = visit.project.ledger.content(hash)
    return Response(content, media_type="application/octet-stream", headers=headers)
