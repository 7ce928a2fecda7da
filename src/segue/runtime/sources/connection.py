"""A connection to another MCP server, by the official SDK, for code that is not async.

It has a thread and an event loop of its own, so that a slow or noisy server holds up no other.
"""

import asyncio
import atexit
import json
import logging
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import BaseModel

from segue.runtime.sources.relay import RELAY, Json, Relay, Traits
from segue.runtime.system import loops

T = TypeVar("T")
Listed = Literal["tools", "resources", "resource_templates", "prompts"]
Send = Callable[[Client], Awaitable[BaseModel]]

PAGE_LIMIT = 1000
_TAIL = 2**16
_SIGN_IN = "it answered 401"
_NO_ANSWER = types.PARSE_ERROR, types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT
"""The codes of the errors that stand for a reply which was lost, or cannot be read."""

# Without a handler, Python would print a traceback for each stray line that a server writes.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Address:
    """A `command` with its `env` and `folder`, or a `url` with its `headers`."""

    command: list[str]
    env: dict[str, str]
    folder: Path
    url: str
    headers: dict[str, str]


class Lost(Exception):
    """No answer came that can be read. A request that was sent may have been acted on."""


class Refused(Exception):
    """The server answered with an error of the protocol."""

    def __init__(self, message: str, code: int = types.INTERNAL_ERROR, data: Any = None) -> None:
        super().__init__(message)
        self.code, self.data = code, data


class Unauthorized(Exception):
    """The server wants other credentials, and has not acted on the request."""


class _Status(httpx2.RequestError):
    """Raised for an HTTP response, since the SDK would take it for the server's own error."""


class Connection:
    """It connects at once. `on_change` is called when the server says that its tools changed."""

    def __init__(self, address: Address, on_change: Callable[[], None], traits: Traits) -> None:
        self.id, self.is_used = os.urandom(8).hex(), False
        self._address, self._on_change, self._traits = address, on_change, traits
        self._relays: list[Relay] = []
        self._loop = asyncio.new_event_loop()
        self._client: Future[Client] = Future()
        self._ended: Future[str] = Future()
        self._closing = asyncio.Event()
        self._errors = bytearray()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        atexit.register(self.close)

    @property
    def last_words(self) -> str:
        """The end of what a command wrote to standard error."""
        return self._errors.decode(errors="replace")

    def offers(self, capability: str) -> bool:
        told = self._client.result().server_capabilities if self._client.done() else None
        return not self._ended.done() and getattr(told, capability, None) is not None

    def listed(self, kind: Listed, timeout: float) -> list[Json]:
        async def every_page(client: Client) -> list[Json]:
            found, cursor = list[Json](), None
            if (
                kind == "tools"
                and not self.offers(kind)
                and (self.offers("resources") or self.offers("prompts"))
            ):
                return []
            for _ in range(PAGE_LIMIT):
                page = await getattr(client, f"list_{kind}")(cursor=cursor)
                entries = getattr(page, kind)
                found += map(_plain, entries)
                # An empty cursor is one like any other, unless it leads only to itself.
                if page.next_cursor is None or page.next_cursor == cursor == "":
                    return list({repr(entry): entry for entry in found}.values())
                cursor = page.next_cursor
            raise Refused(f"its list of {kind} goes on for over {PAGE_LIMIT:,} pages")

        return self._request(every_page, timeout, Relay())

    def call(self, name: str, args: Json, timeout: float) -> Json:
        self.is_used, relay = True, RELAY.get() or Relay()

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            relay.progress(progress, total, message)

        return self.ask(lambda client: client.call_tool(name, args, None, progress), timeout)

    def ask(self, send: Send, timeout: float) -> Json:
        """While it waits, the server's questions go to the client of the present request."""
        self._relays.append(relay := RELAY.get() or Relay())
        try:
            return _plain(self._request(send, timeout, relay))
        finally:
            self._relays.remove(relay)

    def close(self) -> None:
        """A command is given a moment to exit, and is then killed with its descendants."""
        atexit.unregister(self.close)
        with suppress(RuntimeError):  # The loop has ended already.
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(15)

    def _request(self, send: Callable[[Client], Awaitable[T]], timeout: float, relay: Relay) -> T:
        """On a TimeoutError, as when the request is cancelled, the server is told to cancel."""

        async def sent() -> T:
            RELAY.set(relay)
            return await send(await asyncio.shield(asyncio.wrap_future(self._client)))

        if self._ended.done():
            raise self._loss(self._ended.result())
        answer = asyncio.run_coroutine_threadsafe(sent(), self._loop)
        cancelled = Future[None]()
        either: list[Future[Any]] = [answer, self._ended, relay.cancelled, cancelled]
        try:
            with loops.on_cancel(lambda: None if cancelled.done() else cancelled.set_result(None)):
                if not wait(either, timeout, FIRST_COMPLETED).done:
                    raise TimeoutError
            if not answer.done() and (relay.cancelled.done() or cancelled.done()):
                raise Lost("it was cancelled")
            if not answer.done() or answer.cancelled():
                raise self._loss(self._ended.result(15))
        finally:
            with suppress(RuntimeError):
                answer.cancel()
        try:
            return answer.result()
        except Refused:
            raise
        except Exception as error:
            if isinstance(error.__cause__, _Status) and str(error.__cause__) == _SIGN_IN:
                raise Unauthorized from None
            if isinstance(error, MCPError) and error.code not in _NO_ANSWER:
                raise Refused(_explain(error), error.code, error.data) from None
            raise Lost(_explain(error)) from None

    def _loss(self, why: str) -> Exception:
        return Unauthorized() if why == _SIGN_IN and not self._client.done() else Lost(why)

    async def _elicit(
        self, context: object, params: types.ElicitRequestParams
    ) -> types.ElicitResult | types.ErrorData:
        """An older server does not say which request it asks for. They all have the one client."""
        own = [relay for relay in (*self._relays, RELAY.get()) if relay and relay.elicit]
        if not (own and (elicit := own[-1].elicit)):
            return types.ErrorData(code=types.INVALID_REQUEST, message="Nobody is there to ask.")
        try:
            answer = await asyncio.wrap_future(elicit(_plain(params)))
        except MCPError as error:
            return error.error
        return types.ElicitResult.model_validate(answer)

    def _run(self) -> None:
        why = "it was closed"
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._live())
        except BaseException as error:
            why = _explain(error)
        self._ended.set_result(why)

    async def _live(self) -> None:
        async def connected() -> None:
            told = self._traits.elicitation
            # No answers are cached, or an approval could outlive the tool that it was for.
            client = Client(
                self._transport(),
                mode="legacy" if self._traits.has_sessions else "auto",
                message_handler=self._notice,
                elicitation_callback=None if told is None else self._elicit,
                elicitation_capabilities=None
                if told is None
                else types.ElicitationCapability(**told),
                cache=None,
                validate_tool_results=False,
            )
            async with client:
                self._client.set_result(client)
                await self._follow_changes(client)
                await anyio.sleep_forever()

        async with anyio.create_task_group() as group:
            group.start_soon(connected)
            await self._closing.wait()
            group.cancel_scope.cancel()

    async def _follow_changes(self, client: Client) -> None:
        """Since 2026-07-28 a client has to ask for notices. An older server just sends them."""
        capability = client.server_capabilities.tools
        if capability and capability.list_changed:
            with suppress(Exception):
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._on_change()

    async def _notice(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_change()

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        address = self._address
        async with AsyncExitStack() as stack:
            if address.url:
                # A call's own time limit applies, and none of the HTTP client's.
                http = httpx2.AsyncClient(
                    headers=address.headers, timeout=None, event_hooks={"response": [_check_status]}
                )
                transport = streamable_http_client(
                    address.url,
                    http_client=await stack.enter_async_context(http),
                    max_sse_event_size=None,
                    keep_open_on_network_error=True,
                )
            else:
                reading, writing = os.pipe()
                threading.Thread(target=self._keep_errors, args=[reading], daemon=True).start()
                program, *args = address.command
                transport = stdio_client(
                    StdioServerParameters(
                        command=program, args=args, env=address.env, cwd=address.folder
                    ),
                    errlog=stack.enter_context(os.fdopen(writing, "w")),
                )
            yield await stack.enter_async_context(transport)

    def _keep_errors(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb", buffering=0) as pipe:
            while chunk := pipe.read(_TAIL):
                self._errors = (self._errors + chunk)[-_TAIL:]


async def _check_status(response: httpx2.Response) -> None:
    """A proxy that gives up on a call says nothing of whether the server made it."""
    status, request = response.status_code, response.request
    if request.method != "POST":
        return
    if status == httpx2.codes.UNAUTHORIZED:
        raise _Status(_SIGN_IN)
    kind = response.headers.get("content-type", "").lower()
    is_readable = status == 200 and kind.startswith(("application/json", "text/event-stream"))
    is_lost = status >= 500 or status == 408 or (response.is_success and not is_readable)
    if is_lost and json.loads(await request.aread()).get("method") == "tools/call":
        raise _Status(f"it answered {status}, with no result")


def _plain(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConnectionClosedError):
        return _explain(error.__cause__) if error.__cause__ else "it closed the connection"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return (
        str(error)
        if isinstance(error, MCPError | Refused | _Status)
        else f"{type(error).__name__}: {error}"
    )
