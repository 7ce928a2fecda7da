"""The routes. A view is a plain function of a `Visit`, run in a thread."""

from collections.abc import Callable

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from segue.api import Runtime
from segue.contract import SegueError
from segue.ledger.database import LedgerError
from segue.runtime.requests import begin
from segue.web import decisions, lists, timeline, turns, versions
from segue.web.visit import Visit, rendered

View = Callable[[Visit], Response]

ROUTES: list[tuple[str, str, View]] = [
    ("GET", "/", lists.queue),
    ("GET", "/next", lists.next_waiting),
    ("GET", "/history", lists.history),
    ("GET", "/turns/{turn}", turns.show),
    ("POST", "/turns/{turn}", decisions.decide),
    ("POST", "/turns/{turn}/choices", turns.inherited_choices),
    ("GET", "/turns/{turn}/standing", turns.standing),
    ("GET", "/turns/{turn}/contents/{hash}", turns.download),
    ("GET", "/turns/{turn}/timeline", timeline.show),
    ("GET", "/turns/{turn}/replay", versions.offer_replay),
    ("POST", "/turns/{turn}/replay", versions.replay),
    ("GET", "/compare/{a}/{b}", versions.compare),
    ("POST", "/compare/{a}/{b}", versions.pick),
]
_FIELDS, _BYTES = 100_000, 32 * 2**20
"""The most that a form may have, and that each field may hold."""


def application(runtime: Runtime, by: str | None) -> Starlette:
    project = runtime.project

    def problem(status: int, cause: str, remedy: str = "") -> Response:
        return rendered("problem.html", status, project, cause=cause, remedy=remedy)

    def answer(view: View, visit: Visit) -> Response:
        try:
            begin(project)
            return view(visit)
        except SegueError as error:
            # If the ledger cannot be read, what was asked for may well exist.
            status = 503 if isinstance(error, LedgerError) else 404
            return problem(status, error.contract.reason, error.contract.instruction)
        except OSError as error:
            cause = f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
            return problem(503, cause, "Put that right, then reload this page.")

    def route(method: str, path: str, view: View) -> Route:
        async def endpoint(request: Request) -> Response:
            async with request.form(max_files=0, max_fields=_FIELDS, max_part_size=_BYTES) as sent:
                # Browsers send each line break of a field as CRLF.
                form = {name: str(value).replace("\r\n", "\n") for name, value in sent.items()}
            visit = Visit(runtime, by, request.path_params, request.query_params, form)
            return await run_in_threadpool(answer, view, visit)

        return Route(path, endpoint, methods=[method])

    def refused(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        cause = "There is no such page." if error.status_code == 404 else error.detail
        return problem(error.status_code, cause)

    static = Mount("/static", StaticFiles(packages=[("segue.web", "static")]))
    routes = [*(route(method, path, view) for method, path, view in ROUTES), static]
    return Starlette(routes=routes, exception_handlers={HTTPException: refused})
