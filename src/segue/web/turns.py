"""One turn's page: what it did or asks for, where it stands now, and the forms that settle it."""

from urllib.parse import quote

from starlette.responses import Response

from segue.api.pages import evidence
from segue.api.pages.review import review_of
from segue.api.pages.standing import Standing, standing_of
from segue.contract import Contract
from segue.web import forms, text
from segue.web.visit import Visit


def answer_fields(visit: Visit, standing: Standing) -> list[forms.Field]:
    contract = standing.turn.contract
    named = contract.data.get("missing") if contract.decision == "input" else None
    missing = [each for each in named if isinstance(each, str)] if isinstance(named, list) else []
    return forms.fields(*evidence.parameters(visit.runtime, visit.turn, missing))


def show(visit: Visit, refusal: Contract | None = None) -> Response:
    standing = standing_of(visit.runtime, visit.turn)
    turn, waits = standing.turn, standing.phase in ("waiting", "stale")
    if waits and standing.has_findings and turn.contract.data["review"]:
        review = review_of(visit.runtime, turn.id, visit.page_number)
        return visit.page("review.html", refusal, turn=turn, standing=standing, review=review)
    shown = evidence.evidence_of(visit.runtime, turn.id, visit.page_number)
    texts = [text.pretty(turn.args), *(each.text or "" for each in shown.files)]
    answerable = waits and turn.contract.decision in ("input", "review")
    return visit.page(
        "turn.html",
        refusal,
        turn=turn,
        standing=standing,
        evidence=shown,
        hidden=sum(text.count_hidden(each.removeprefix("\ufeff")) for each in texts),
        fields=answer_fields(visit, standing) if answerable else [],
    )


def standing(visit: Visit) -> Response:
    """The parts of `show` that an open page keeps up to date."""
    now = standing_of(visit.runtime, visit.turn)
    return visit.page("standing.html", turn=now.turn, standing=now)


def download(visit: Visit) -> Response:
    """A recorded file or the artifact, as an attachment: a browser must never run it."""
    name, content = evidence.content(visit.runtime, visit.turn, visit.path["hash"])
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, media_type="application/octet-stream", headers=headers)
