"""One turn's page: what it did or asks for, where it stands now, and the forms that settle it."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from segue.contract import Contract, SegueError
from segue.ledger.records import Item, Turn
from segue.runtime import freshness
from segue.runtime.history.pick import versions
from segue.runtime.project import Project
from segue.runtime.workspace import timestamp
from segue.web import accents, evidence, forms
from segue.web.lists import subject
from segue.web.visit import Visit

_RECENT = 20
"""How many of a run's last turns are searched for its open item."""


@dataclass(frozen=True)
class Standing:
    """All that can change about a recorded turn.

    `onward` is another open item of its run, and `latest` the run's last call, if that came later.
    """

    item: Item | None
    stale: list[str]
    decisions: list[Turn]
    terms: dict[str, Any] | None
    expired: bool
    onward: Item | None
    latest: Turn | None

    @property
    def phase(self) -> str:
        if self.item is None:
            return "closed"
        # What an effect did is a question about the past, whatever has changed since.
        if self.item.state == "waiting" and self.stale and self.item.decision != "outcome":
            return "stale"
        return self.item.state


def standing_of(project: Project, turn: Turn) -> Standing:
    ledger = project.ledger
    item = ledger.queue.get(turn.id)
    terms = ledger.turn(item.approval).contract.data if item and item.approval else None
    recent = ledger.latest(_RECENT, run=turn.call.run)
    others = (ledger.queue.get(each.id) for each in recent if item is None)
    last = next((each for each in recent if each.tool.kind != "runtime"), turn)
    return Standing(
        item=item,
        stale=freshness.why_stale(project, turn),
        decisions=ledger.filed_under(f"settles:{turn.id}"),
        terms=terms,
        expired=bool(terms and terms["expires"] and terms["expires"] <= timestamp()),
        onward=next(filter(None, others), None),
        latest=last if last.id != turn.id and last.time >= turn.time else None,
    )


def answer_fields(project: Project, turn: Turn) -> list[forms.Field]:
    named = turn.contract.data.get("missing") if turn.contract.decision == "input" else None
    missing = [each for each in named if isinstance(each, str)] if isinstance(named, list) else []
    return forms.fields_of(project, turn, missing)


def show(visit: Visit, refusal: Contract | None = None) -> Response:
    project, turn = visit.project, visit.turn()
    context = _changing(project, turn)
    waits = context["standing"].phase in ("waiting", "stale")
    if waits and accents.is_audit(turn) and turn.contract.data["review"]:
        return visit.page("accents.html", refusal, review=accents.review(visit, turn), **context)
    tool = project.toolbox.find(turn.tool.name)
    answerable = waits and turn.contract.decision in ("input", "review")
    return visit.page(
        "turn.html",
        refusal,
        evidence=evidence.of(visit, turn),
        description=tool.description if tool and tool.sha256 == turn.tool.sha256 else "",
        folder=project.located(turn.call.folder),
        fields=answer_fields(project, turn) if answerable else [],
        versions=versions(project, turn),
        **context,
    )


def standing(visit: Visit) -> Response:
    """The parts of `show` that an open page keeps up to date."""
    return visit.page("standing.html", **_changing(visit.project, visit.turn()))


def _changing(project: Project, turn: Turn) -> dict[str, Any]:
    return {
        "turn": turn,
        "subject": subject(project, turn),
        "is_audit": accents.is_audit(turn),
        "standing": standing_of(project, turn),
    }


def download(visit: Visit) -> Response:
    """A recorded file or the artifact, as an attachment: a browser must never run it."""
    turn, hash = visit.turn(), visit.path["hash"]
    names = {each.left: PurePath(each.path).name for each in turn.inputs}
    names[turn.artifact] = f"{turn.id}.json"
    if hash not in names:
        raise SegueError(f"Turn {turn.id} recorded no such content.")
    return Response(
        visit.project.ledger.content(hash),
        media_type="application/octet-stream",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(names[hash])}"},
    )
