"""One request as a view sees it, and the pages that it can be answered with."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jinja2
from starlette.responses import HTMLResponse, RedirectResponse, Response

from segue.api import Runtime
from segue.contract import Contract, count
from segue.ledger.records import Turn
from segue.runtime.project import Project
from segue.web import text
from segue.web.diffs import side_by_side

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("segue.web"),
    autoescape=True,
    finalize=text.visible,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    marked=text.marked, pretty=text.pretty, brief=text.brief, count=count, number="{:,}".format
)
_TEMPLATES.filters.update(
    side_by_side=side_by_side, timed=text.timed, worded=text.worded, path=text.path
)


@dataclass(frozen=True)
class Visit:
    """`by` is who decides; `path` holds the route's parameters."""

    runtime: Runtime
    by: str | None
    path: Mapping[str, str]
    query: Mapping[str, str]
    form: Mapping[str, str]

    @property
    def project(self) -> Project:
        return self.runtime.project

    @cached_property
    def turn(self) -> Turn:
        """The one in the address."""
        return self.project.ledger.turn(self.path["turn"])

    @property
    def search(self) -> str:
        """What is searched for, to be found in a `text.folded` text."""
        return text.folded(self.query.get("q", "").strip())

    @property
    def page_number(self) -> int:
        """0 if none is asked for."""
        asked = self.query.get("page", "")[:12]
        return int(asked) if asked.isdecimal() else 0

    def page(self, template: str, refusal: Contract | None = None, **context: Any) -> Response:
        """With `refusal`, the page says first why a request did nothing."""
        status = 200 if refusal is None else 422 if refusal.result == "failed" else 409
        query = {name: value for name, value in self.query.items() if name not in ("page", "token")}
        totals = self.project.ledger.queue.totals().items()
        context["waiting"] = sum(total for (state, _), total in totals if state == "waiting")
        context["refusal"] = refusal
        context["faults"] = refusal.data.get("faults", {}) if refusal else {}
        return rendered(template, status, self.project, form=self.form, query=query, **context)


def rendered(template: str, status: int, project: Project, **context: Any) -> Response:
    page = _TEMPLATES.get_template(template).render(root=project.root, **context)
    return HTMLResponse(page, status)


def see(address: str) -> Response:
    return RedirectResponse(address, 303)
