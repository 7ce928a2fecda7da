"""A connection to another MCP server, by the official SDK, for code that is not async.

It has a thread and an event loop of its own, so that a slow or noisy server holds up no other.
"""

import asyncio
import atexit
import logging
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

T = TypeVar("T")
Json = dict[str, Any]

PAGE_LIMIT = 1000
_TAIL = 2**16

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
    """The connection ended, or never began. A request that was sent may have been acted on."""


class Refused(Exception):
    """The server answered with an error of the protocol, or with what is no valid answer."""


class Connection:
    """It connects at once. `on_change` is called when the server says that its tools changed."""

    def __init__(self, address: Address, on_change: Callable[[], None]) -> None:
        self._address, self._on_change = address, on_change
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

    def tools(self, timeout: float) -> list[Json]:
        async def every_page(client: Client) -> list[Json]:
            found, cursor = [], None
            for _ in range(PAGE_LIMIT):
                page = await client.list_tools(cursor=cursor)
                found += [_plain(tool) for tool in page.tools]
                if not (cursor := page.next_cursor):
                    return found
            raise Refused(f"its list of tools goes on for over {PAGE_LIMIT:,} pages")

        return self._request(every_page, timeout)

    def call(self, name: str, args: Json, timeout: float) -> Json:
        return _plain(self._request(lambda client: client.call_tool(name, args), timeout))

    def close(self) -> None:
        """A command is given a moment to exit, and is then killed with its descendants."""
        atexit.unregister(self.close)
        with suppress(RuntimeError):  # The loop has ended already.
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(15)

    def _request(self, send: Callable[[Client], Awaitable[T]], timeout: float) -> T:
        """Raises `Lost`, `Refused`, or TimeoutError once the server was told to cancel."""

        async def sent() -> T:
            return await send(await asyncio.shield(asyncio.wrap_future(self._client)))

        if self._ended.done():
            raise Lost(self._ended.result())
        answer = asyncio.run_coroutine_threadsafe(sent(), self._loop)
        either: list[Future[Any]] = [answer, self._ended]
        try:
            if not wait(either, timeout, FIRST_COMPLETED).done:
                raise TimeoutError
            if not answer.done() or answer.cancelled():
                raise Lost(self._ended.result(15))
        finally:
            with suppress(RuntimeError):
                answer.cancel()
        try:
            return answer.result()
        except ConnectionClosedError as error:
            raise Lost(_explain(error.__cause__ or error)) from None
        except Exception as error:
            raise Refused(_explain(error)) from None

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
            # No answers are cached, or an approval could outlive the tool that it was for.
            client = Client(
                self._transport(),
                message_handler=self._notice,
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
                http = httpx2.AsyncClient(headers=address.headers, timeout=None)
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


def _plain(model: types.Tool | types.CallToolResult) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConnectionClosedError):
        return _explain(error.__cause__) if error.__cause__ else "it closed the connection"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return (
        str(error) if isinstance(error, MCPError | Refused) else f"{type(error).__name__}: {error}"
    )
