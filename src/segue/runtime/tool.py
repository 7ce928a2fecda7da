"""What a tool is, what a source of tools is, and `@tool`, which makes one of a function."""

import inspect
import marshal
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, TypeVar, get_args, get_type_hints

from segue.contract import Effect
from segue.ledger.records import Code, digest

F = TypeVar("F", bound=Callable[..., Any])

SECRET_MARK = "segue.secret"
Secret = Annotated[str, SECRET_MARK]
"""A parameter that callers give as `env:NAME`. The tool gets the value; the ledger, the name."""

REQUIRED: Any = inspect.Parameter.empty
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
TIMEOUT = 600.0
"""Seconds for a tool from a `Source` that has no time limit of its own."""
_ATTRIBUTE = "__segue_mark__"


@dataclass(frozen=True)
class Parameter:
    type: Any
    default: Any = REQUIRED
    description: str = ""
    schema: Mapping[str, Any] | None = None
    """What callers are shown, for a tool that brings its own JSON Schema."""

    @cached_property
    def secret(self) -> bool:
        return _holds_secret(self.type)


def _holds_secret(kind: Any) -> bool:
    return kind is SECRET_MARK or any(map(_holds_secret, get_args(kind)))


@dataclass(frozen=True, kw_only=True)
class Tool:
    """`declared` is None for a tool that does not say what it does to the world."""

    name: str
    description: str
    function: Callable[..., Any]
    parameters: Mapping[str, Parameter]
    declared: Effect | None
    sha256: str
    kind: Literal["builtin", "agent", "command", "program"] = "program"
    source: "Source | None" = None
    file: Path | None = None
    """An agent's file."""
    idempotent: bool = False
    timeout: float | None = None
    takes_any: bool = False
    """Whether it accepts arguments beyond `parameters`."""
    prepare: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    """Runs before the gate, to refuse early or to spell out arguments for the approver."""
    upstream: str | None = None
    """A parameter that, unless it is given, takes all the `data` of the turn before."""
    reads_own_files: bool = False
    """Whether it records files itself, through the workspace, in place of its `Path` arguments."""

    @property
    def effect(self) -> Effect:
        return self.declared or "external"

    @cached_property
    def code(self) -> Code:
        return Code(self.name, self.sha256, self.effect, self.kind)

    def call(self, args: dict[str, Any]) -> Any:
        return self.source.call(self, args) if self.source else self.function(**args)


class Source(Protocol):
    """A file or a settings entry that gives tools. Subclass it to inherit the defaults."""

    def open(self) -> None:
        """Get ready to list, taking in any edit. Each request that needs it opens it again.

        Raises `Broken` if it can give no tools.
        """
        return

    def list(self) -> Sequence[Tool]:
        """Its tools, as of the last `open`."""

    def call(self, tool: Tool, args: dict[str, Any]) -> Any:
        """Run one of them on checked arguments. Returns a contract, a value or a coroutine."""
        return tool.function(**args)

    def close(self) -> None:
        """Release what it holds, such as a process. It may be opened again."""
        return


class Broken(Exception):
    """Why a source gives no tools, as a sentence that starts in lower case."""


def tool(
    *misplaced: object,
    effect: Effect | None = None,
    name: str | None = None,
    timeout: float | None = None,
    idempotent: bool = False,
) -> Callable[[F], F]:
    """Make a typed function, sync or async, a tool. It can still be called directly.

    `effect` is required: `none` reads, `local` writes reversibly, and `external` publishes, buys,
    sends or destroys, so it waits for an approval. `timeout` is in seconds. An `idempotent` tool
    is run again after a crash, under the same approval.
    """
    if misplaced or effect not in get_args(Effect):
        raise TypeError('@tool needs effect="none", effect="local" or effect="external".')
    return define(effect, name, timeout=timeout, idempotent=idempotent)


def define(
    effect: Effect | None, name: str | None = None, sha256: str = "", **options: Any
) -> Callable[[F], F]:
    """`tool`, with every field of `Tool` open: for the built-in tools."""

    def decorate(function: F) -> F:
        called = name or function.__name__
        if not NAME.fullmatch(called):
            raise ValueError(f"{called!r} cannot name a tool: use ASCII letters, digits, _ and -.")
        hints = get_type_hints(function, include_extras=True)
        signature = inspect.signature(function).parameters.values()
        if any(each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL) for each in signature):
            raise TypeError(f"The tool {called} must take its arguments by name.")
        made = Tool(
            name=called,
            description=inspect.getdoc(function) or "",
            function=function,
            parameters={
                each.name: Parameter(hints.get(each.name, Any), each.default)
                for each in signature
                if each.kind is not each.VAR_KEYWORD
            },
            takes_any=any(each.kind is each.VAR_KEYWORD for each in signature),
            declared=effect,
            sha256=sha256 or _source_hash(function),
            **options,
        )
        return mark(function, made)

    return decorate


def mark(function: F, value: object) -> F:
    """Attach `value`, such as a tool, by which an agent's file offers the function."""
    setattr(function, _ATTRIBUTE, value)
    return function


def mark_of(function: object) -> object | None:
    return getattr(function, _ATTRIBUTE, None) if inspect.isfunction(function) else None


def tool_of(function: object) -> Tool | None:
    return found if isinstance(found := mark_of(function), Tool) else None


def _source_hash(function: Callable[..., Any]) -> str:
    """The whole file counts, since the function may call anything in it."""
    code = inspect.unwrap(function).__code__
    source = Path(code.co_filename)
    return digest(source.read_bytes() if source.is_file() else marshal.dumps(code))
