"""Answers a request in a thread, and carries progress, questions and cancellation meanwhile.

From 2026-07-28 on, a question is a result, and the client repeats its request with the answer. The
thread waits all that time, so a call is still one turn under one approval.
"""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup
from mcp import MCPError, ServerSession, types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types.version import is_version_at_least

from segue.runtime.sources.relay import RELAY, Json, Relay

T = TypeVar("T")
Repeatable = (
    types.CallToolRequestParams | types.ReadResourceRequestParams | types.GetPromptRequestParams
)
_Question = tuple[types.ElicitRequest, "Future[Json]"]
_KEY = "question"


class Exchanges:
    """Those of one client. `tasks` outlives each request, and waits for every thread at its end."""

    def __init__(self, tasks: TaskGroup, limiter: anyio.CapacityLimiter) -> None:
        self._tasks, self._limiter = tasks, limiter
        self._open: set[_Exchange] = set()
        self._waiting: dict[str, tuple[_Exchange, Future[Json]]] = {}

    async def answer(
        self, context: ServerRequestContext[Any], params: Repeatable, request: Callable[[], T]
    ) -> T | types.InputRequiredResult:
        if params.request_state:
            exchange = self._continued(params.request_state, params)
            exchange.session = context.session
        else:
            self._open.add(exchange := _Exchange(context.session))
            self._tasks.start_soon(self._run, exchange, request)
        exchange.request_id = context.request_id
        while (question := await exchange.questions.get()) is not None:
            asked, answer = question
            if is_version_at_least(context.protocol_version, "2026-07-28"):
                self._waiting[state := secrets.token_urlsafe()] = exchange, answer
                return types.InputRequiredResult(input_requests={_KEY: asked}, request_state=state)
            self._tasks.start_soon(_ask, context.session, asked, answer)
        result: T = exchange.ended.result()
        return result

    async def cancel(self, context: object, params: types.CancelledNotificationParams) -> None:
        """Another server's call is cancelled. Segue's own goes on, so that it is recorded whole."""
        for exchange in self._open:
            if exchange.request_id == params.request_id:
                exchange.cancel()

    def close(self) -> None:
        """The client has left. Each request runs to its end, unless it needs an answer."""
        for exchange in self._open:
            exchange.left.set_result(None)

    async def _run(self, exchange: "_Exchange", request: Callable[[], object]) -> None:
        await anyio.to_thread.run_sync(exchange.serve, request, limiter=self._limiter)
        self._open.remove(exchange)
        exchange.questions.put_nowait(None)

    def _continued(self, state: str, params: Repeatable) -> "_Exchange":
        given = (params.input_responses or {}).get(_KEY)
        if state not in self._waiting or not isinstance(given, types.ElicitResult):
            raise MCPError(types.INVALID_PARAMS, "This answers no open question.")
        exchange, answer = self._waiting.pop(state)
        _settle(answer, given)
        return exchange


class _Exchange:
    def __init__(self, session: ServerSession) -> None:
        self.session, self._loop = session, asyncio.get_running_loop()
        self.questions: asyncio.Queue[_Question | None] = asyncio.Queue()
        """None follows the last."""
        self.ended: Future[Any] = Future()
        self.left: Future[None] = Future()
        self.request_id: types.RequestId | None = None
        self.relay = Relay(self._progress, self._elicit)

    def cancel(self) -> None:
        with suppress(InvalidStateError):
            self.relay.cancelled.set_result(None)

    def serve(self, request: Callable[[], object]) -> None:
        RELAY.set(self.relay)
        try:
            if not self.relay.cancelled.done():
                self.ended.set_result(request())
        except Exception as error:
            self.ended.set_exception(error)

    def _progress(self, done: float, total: float | None, message: str | None) -> None:
        asyncio.run_coroutine_threadsafe(
            self.session.report_progress(done, total, message), self._loop
        )

    def _elicit(self, params: Json) -> "Future[Json]":
        question = types.ElicitRequest.model_validate({"params": params}), Future[Json]()
        self.left.add_done_callback(lambda _: None if question[1].done() else self.cancel())
        self._loop.call_soon_threadsafe(self.questions.put_nowait, question)
        return question[1]


async def _ask(session: ServerSession, asked: types.ElicitRequest, answer: "Future[Json]") -> None:
    try:
        _settle(answer, await session.send_request(asked, types.ElicitResult))
    except Exception as error:
        if isinstance(error, ConnectionClosedError):
            return  # `close` cancels its request.
        refusal = MCPError(types.INTERNAL_ERROR, "The client's answer cannot be read.")
        with suppress(InvalidStateError):
            answer.set_exception(error if isinstance(error, MCPError) else refusal)


def _settle(answer: "Future[Json]", given: types.ElicitResult) -> None:
    with suppress(InvalidStateError):  # The server waits no longer.
        answer.set_result(given.model_dump(mode="json", by_alias=True, exclude_unset=True))
