"""One turn's page: what it did or asks for, where it stands now, and the forms that settle it."""

from urllib.parse import quote

import msgspec
from starlette.responses import Response

from segue.contract import Contract, SegueError
from segue.web import forms, text
from segue.web.pages import evidence
from segue.web.pages.choices import Choices, carried
from segue.web.pages.parameters import parameters
from segue.web.pages.review import review_of
from segue.web.pages.standing import Standing, standing_of
from segue.web.visit import Visit


def fields_of(visit: Visit, standing: Standing) -> list[forms.Field]:
    contract, args = standing.turn.contract, standing.turn.args
    named = contract.data.get("missing") if contract.decision == "input" else None
    missing = [each for each in named if isinstance(each, str)] if isinstance(named, list) else []
    fields = forms.fields(*parameters(visit.runtime, visit.turn, missing))
    if contract.decision != "approval":
        return fields
    # A control cannot spell hidden characters out, and an approver must not read past them.
    return [it for it in fields if not text.count_hidden(text.pretty(args.get(it.name)))]


def show(visit: Visit, refusal: Contract | None = None) -> Response:
    standing = standing_of(visit.runtime, visit.turn)
    turn, waits = standing.turn, standing.phase in ("waiting", "stale")
    review, view = None, visit.query.get("show", "")
    if standing.takes_choices:
        review = review_of(visit.runtime, turn.id, view, visit.search, visit.page_number)
    context = {"turn": turn, "standing": standing, "review": review}
    if review and review.questions:
        return visit.page("review.html", refusal, **context)
    shown = evidence.evidence_of(visit.runtime, turn.id, visit.page_number)
    texts = [text.pretty(turn.args), *(each.text or "" for each in shown.files)]
    answerable = waits and turn.contract.decision in ("input", "review", "approval")
    return visit.page(
        "turn.html",
        refusal,
        evidence=shown,
        hidden=sum(text.count_hidden(each.removeprefix("\ufeff")) for each in texts),
        fields=fields_of(visit, standing) if answerable else [],
        **context,
    )


def standing(visit: Visit) -> Response:
    """The parts of `show` that an open page keeps up to date."""
    now = standing_of(visit.runtime, visit.turn)
    return visit.page("standing.html", turn=now.turn, standing=now)


def inherited_choices(visit: Visit) -> Response:
    """Where the browser's unwritten choices belong in this turn. It records nothing."""
    try:
        unwritten = msgspec.json.decode(visit.form.get("unwritten", ""), type=dict[str, Choices])
    except msgspec.DecodeError:
        raise SegueError("Those are not choices.", "Reload the page.") from None
    moved = carried(visit.runtime, visit.turn, unwritten)
    return Response(msgspec.json.encode(moved), media_type="application/json")


def download(visit: Visit) -> Response:
    """A recorded file or the artifact, as an attachment: a browser must never run it."""
    name, content = evidence.content(visit.runtime, visit.turn, visit.path["hash"])
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, media_type="application/octet-stream", headers=headers)
