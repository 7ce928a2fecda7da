"""One request as a view sees it, and the pages that it can be answered with."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import jinja2
from starlette.responses import HTMLResponse, RedirectResponse, Response

from segue.api import Runtime
from segue.contract import Contract, count
from segue.web import forms, pages, text
from segue.web.diffs import side_by_side
from segue.web.pages.lists import totals
from segue.web.pages.parameters import takes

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
    side_by_side=side_by_side, timed=text.timed, worded=pages.worded, path=text.path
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
    def turn(self) -> str:
        return self.path["turn"]

    @property
    def search(self) -> str:
        return self.query.get("q", "")

    @property
    def page_number(self) -> int:
        """0 if none is asked for."""
        asked = self.query.get("page", "")[:12]
        return int(asked) if asked.isdecimal() else 0

    def changes(self, fields: list[forms.Field]) -> dict[str, Any]:
        """The arguments that the form changes, for the tool of the turn in the address."""
        return forms.changes(fields, self.form, partial(takes, self.runtime, self.turn))

    def page(self, template: str, refusal: Contract | None = None, **context: Any) -> Response:
        """With `refusal`, the page says first why a request did nothing."""
        status = 200 if refusal is None else 422 if refusal.result == "failed" else 409
        query = {name: value for name, value in self.query.items() if name not in ("page", "token")}
        context |= {"waiting": totals(self.runtime)[0]["waiting"], "refusal": refusal}
        context["faults"] = refusal.data.get("faults", {}) if refusal else {}
        return rendered(template, status, self.runtime, form=self.form, query=query, **context)


def rendered(template: str, status: int, runtime: Runtime, **context: Any) -> Response:
    page = _TEMPLATES.get_template(template).render(root=pages.root(runtime), **context)
    return HTMLResponse(page, status)


def see(address: str) -> Response:
    return RedirectResponse(address, 303)
