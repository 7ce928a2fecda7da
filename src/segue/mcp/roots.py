"""The client's roots: the folders that its user has opened, beyond which no path is taken."""

import logging
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.types.version import is_version_at_least

PATIENCE = 10.0
_KEY = "roots"
QUESTION = types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()})
"""From 2026-07-28 on, a server asks by this result, and the client repeats its request."""

_log = logging.getLogger(__name__)


class Roots:
    """`folders` is None while the client has named none, and then they limit nothing."""

    def __init__(self) -> None:
        self.folders: list[Path] | None = None
        self._changes = 0
        self._asked_at: int | None = None
        self._asking = anyio.Lock()

    async def changed(self, context: object, params: object) -> None:
        self._changes += 1

    async def learn(self, context: ServerRequestContext[Any], params: object) -> bool:
        """Bring `folders` up to date. False if that takes `QUESTION` as this request's result."""
        offers = context.session.client_capabilities
        if not offers or offers.roots is None:
            return True
        if is_version_at_least(context.protocol_version, "2026-07-28"):
            answer = (getattr(params, "input_responses", None) or {}).get(_KEY)
            if isinstance(answer, types.ListRootsResult):
                self.folders = _folders(answer)
            return isinstance(answer, types.ListRootsResult)
        async with self._asking:
            changes = self._changes
            if self._asked_at != changes:
                answered = await self._ask(context)
                # One that announces no changes is asked each time, unless it does not answer.
                self._asked_at = changes if offers.roots.list_changed or not answered else None
        return True

    async def _ask(self, context: ServerRequestContext[Any]) -> bool:
        try:
            with anyio.fail_after(PATIENCE):
                request = types.ListRootsRequest()
                answer = await context.session.send_request(request, types.ListRootsResult)
        except (MCPError, TimeoutError, ValueError) as error:
            _log.warning("The client did not list its roots, so the last ones stand: %r", error)
            return False
        self.folders = _folders(answer)
        return True


def _folders(answer: types.ListRootsResult) -> list[Path] | None:
    """A root on another machine admits no path of this one."""
    addresses = [urlsplit(str(root.uri)) for root in answer.roots]
    local = (url for url in addresses if url.netloc in ("", "localhost"))
    return [Path(url2pathname(url.path)).resolve() for url in local] if addresses else None
