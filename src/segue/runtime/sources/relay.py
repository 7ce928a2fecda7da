"""The client for whose request another server is asked, as the thread of that request sees it."""

from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Traits:
    """What a server is told of the client, so that it behaves as it would with that client."""

    elicitation: Json | None = None
    """Which questions it may ask, as MCP's capability says it."""
    has_sessions: bool = False
    """Whether the client speaks a version before 2026-07-28."""


@dataclass(frozen=True, eq=False)
class Relay:
    """Its functions may be called from any thread, and do not block."""

    progress: Callable[[float, float | None, str | None], object] = lambda *told: None
    elicit: "Callable[[Json], Future[Json]] | None" = None
    cancelled: "Future[None]" = field(default_factory=Future)


RELAY: ContextVar[Relay | None] = ContextVar("relay", default=None)
