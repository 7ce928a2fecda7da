"""What a tool is, what a source of tools is, and `@tool`, which makes one of a function."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, TypeVar, cast, get_args

from segue.contract import Contract, Effect
from segue.ledger.records import Code
from segue.runtime.tool import callables, names, pydantic_types

if TYPE_CHECKING:
    from pydantic import TypeAdapter


F = TypeVar("F", bound=Callable[..., Any])

SECRET_MARK = "segue.secret"
Secret = Annotated[str, SECRET_MARK]
"""A parameter that a call gives as `env:NAME`. The tool gets the value; the ledger, the name."""

TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "path": Path,
    "paths": list[Path],
    "secret": Secret,
}
"""The types that settings can give a parameter."""

REQUIRED: Any = inspect.Parameter.empty
TIMEOUT = 600.0
"""Seconds for a tool from a `Source` that has no time limit of its own."""
ATTEMPTS, BACKOFF = 4, 0.5
APPROVED: ContextVar[bool] = ContextVar("approved", default=False)
"""Whether the running code belongs to an external tool that has passed the gate."""
_ATTRIBUTE = "__segue_mark__"
_POSITIONAL = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.VAR_POSITIONAL


@dataclass(frozen=True, eq=False)
class Parameter:
    type: Any
    default: Any = REQUIRED
    description: str = ""
    schema: Mapping[str, Any] | None = None
    """The schema to show, for a tool that brings its own JSON Schema."""
    fill: Callable[[], Any] | None = None
    """Makes the value when none is given, if the function's own default will not do."""

    @cached_property
    def adapter(self) -> "TypeAdapter[Any] | None":
        """What checks it in place of msgspec, if its type is Pydantic's."""
        return pydantic_types.adapter_for(self.type)

    @cached_property
    def secret(self) -> bool:
        return _holds_secret(self.type)


def _holds_secret(kind: Any) -> bool:
    return _is_secret(kind) or any(map(_holds_secret, get_args(kind)))


def _is_secret(kind: Any) -> bool:
    return kind is SECRET_MARK or pydantic_types.is_secret(kind)


@dataclass(frozen=True, kw_only=True, eq=False)
class Tool:
    """`declared` is None for a tool that does not say what it does to the world."""

    name: str
    description: str
    function: Callable[..., Any] = dict
    """Left out by a source that has another way to run it."""
    parameters: Mapping[str, Parameter]
    declared: Effect | None
    suggested: Effect | None = None
    """What a tool's outside author says of its effect. A person is shown it; nothing acts on it."""
    sha256: str
    kind: Literal["builtin", "agent", "command", "server", "program"] = "program"
    source: "Source | None" = None
    connection: str = ""
    """The id of the connection on which a server listed it."""
    file: Path | None = None
    """An agent's file."""
    idempotent: bool = False
    timeout: float | None = None
    retry_on: tuple[type[BaseException], ...] = ()
    attempts: int = ATTEMPTS
    backoff: float = BACKOFF
    reads: tuple[str, ...] = ()
    """Patterns, from the project's root, of more files that its contracts rest on."""
    in_place: bool = False
    """Whether it gets the real paths of its `Path` arguments, also when it is approved."""
    takes_any: bool = False
    """Whether it accepts arguments beyond `parameters`."""
    schema_extras: Mapping[str, Any] = field(default_factory=dict)
    """More keys for the JSON Schema of its arguments, such as the `$defs` that they refer to."""
    prepare: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    """Runs before the gate, to refuse early or to spell out arguments for the approver."""
    grounds: Callable[[dict[str, Any]], str] | None = None
    """Why a call with these arguments needs an approval, whatever its effect; empty if none."""
    requires: tuple[str, ...] = ()
    """The checkers that must have found its files clean."""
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


class Source(Protocol):
    """A file or a settings entry that gives tools. Subclass it to inherit the defaults."""

    prefix: str = ""
    """What its tools' names begin with, for a source that is opened only when one is wanted."""
    changes: int = 0
    """Grows whenever its list has changed though no file has."""

    def open(self) -> None:
        """Get ready to list, taking in any edit. Each request that needs it opens it again.

        Raises `Broken` if it can give no tools.
        """
        return

    def list(self) -> Sequence[Tool]:
        """Its tools, as of the last `open`. It may wait for them, and raise `Broken` too."""

    def list_soon(self) -> Sequence[Tool]:
        """`list`, for a request that is not about to call them, and should not be held up."""
        return self.list()

    def call(self, tool: Tool, args: dict[str, Any]) -> Contract:
        """Run one of them on checked arguments, for at most `tool.timeout` or else `TIMEOUT`.

        `outcomes.py` has the contracts of calls that end badly. Raise `SegueError` only if
        nothing ran.
        """

    def used_connections(self) -> Sequence[str]:
        """The ids of its open connections on which a tool has been called."""
        return ()

    def may_have(self, name: str) -> bool:
        """For one that is broken: whether it seems meant to give a tool of this name."""
        return False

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
    retry_on: type[BaseException] | Iterable[type[BaseException]] = (),
    attempts: int = ATTEMPTS,
    backoff: float = BACKOFF,
    reads: Iterable[str] = (),
    in_place: bool = False,
) -> Callable[[F], F]:
    """Make a tool of a typed function, sync or async, or of any other callable.

    It can still be called directly. That skips the gate, so an external tool then warns.

    `effect` is required: `none` reads, `local` writes reversibly, and `external` publishes, buys,
    sends or destroys, so it waits for an approval. `timeout` is in seconds. An `idempotent` tool
    is run again after a crash, under the same approval. An exception in `retry_on` means `retry`:
    the call is taken `attempts` times in all, `backoff` seconds apart at first. `reads` are
    patterns of more files that its contracts rest on. With `in_place`, an approved call gets the
    real paths of its files, and not copies.
    """
    if misplaced or effect not in get_args(Effect):
        raise TypeError('@tool needs effect="none", effect="local" or effect="external".')
    retried = (retry_on,) if isinstance(retry_on, type) else tuple(retry_on)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in retried):
        raise TypeError("@tool takes exception classes in retry_on.")
    if attempts < 1 or backoff < 0:
        raise ValueError("@tool needs attempts of 1 or more, and a backoff of 0 or more.")
    return define(
        effect,
        name,
        timeout=timeout,
        idempotent=idempotent,
        retry_on=retried,
        attempts=attempts,
        backoff=backoff,
        reads=(reads,) if isinstance(reads, str) else tuple(map(str, reads)),
        in_place=in_place,
    )


def define(
    effect: Effect | None, name: str | None = None, sha256: str = "", **options: Any
) -> Callable[[F], F]:
    """`tool`, with every field of `Tool` open: for the built-in tools."""

    def decorate(function: F) -> F:
        called = name or callables.name_of(function)
        if not names.VALID.fullmatch(called):
            raise ValueError(f"{called!r} cannot name a tool: use ASCII letters, digits, _ and -.")
        made = Tool(
            name=called,
            description=callables.description_of(function),
            declared=effect,
            **_read_from(function, called, sha256),
            **options,
        )
        if inspect.isfunction(function):
            mark(function, made)
            if effect != "external":
                return cast(F, function)
        return mark(_called_directly(function, made), made)

    return decorate


def _read_from(function: Callable[..., Any], name: str, sha256: str = "") -> dict[str, Any]:
    """The fields of a `Tool` that depend on its function."""
    signature = callables.signature_of(function)
    named = [declared for declared in signature if declared.kind is not declared.VAR_KEYWORD]
    if any(declared.kind in _POSITIONAL for declared in named):
        raise TypeError(f"The tool {name} must take its arguments by name.")
    return {
        "function": function,
        "parameters": {declared.name: _parameter(declared, name) for declared in named},
        "takes_any": len(named) < len(signature),
        "sha256": sha256 or callables.code_hash(function),
    }


def _parameter(declared: inspect.Parameter, tool: str) -> Parameter:
    kind, default, fill = declared.annotation, declared.default, None
    if pydantic_types.is_field(info := default):
        kind, fill = Annotated[kind, info], lambda: info.get_default(call_default_factory=True)
        default = REQUIRED if info.is_required() else info.get_default()
    made = Parameter(kind, default, fill=fill)
    if made.adapter and not made.secret and any(map(_is_secret, pydantic_types.types_in(kind))):
        raise TypeError(
            f"The parameter {declared.name} of {tool} has a secret among its fields, which would "
            "be recorded in clear. Make that field a parameter of its own, typed segue.Secret."
        )
    return made


def _called_directly(function: F, made: Tool) -> F:
    """A plain function that calls `function`, and warns if that skips a gate."""

    def warn() -> None:
        if made.declared == "external" and not APPROVED.get():
            warnings.warn(
                f"{made.name} has an external effect, and calling it directly skips Segue's gate. "
                f"To have it approved and recorded, use: Runtime.call({made.name!r}, ...)",
                stacklevel=3,
            )

    def direct(*args: Any, **kwargs: Any) -> Any:
        warn()
        return function(*args, **kwargs)

    async def direct_async(*args: Any, **kwargs: Any) -> Any:
        warn()
        return await function(*args, **kwargs)

    wrapper = direct_async if callables.is_async(function) else direct
    wrapper.__name__ = made.name
    copied = ["__dict__"] if inspect.isfunction(function) else []
    return cast(F, update_wrapper(wrapper, function, updated=copied))


def mark(function: F, value: object) -> F:
    """Attach `value`, such as a tool, by which an agent's file offers the function."""
    setattr(function, _ATTRIBUTE, value)
    return function


def mark_of(function: object) -> object | None:
    return getattr(function, _ATTRIBUTE, None) if inspect.isfunction(function) else None


def tool_of(function: Any) -> Tool | None:
    """The tool of a decorated function, or of a method, partial or object that calls one."""
    if isinstance(found := mark_of(function), Tool):
        return found
    for inner in callables.layers(function):
        if isinstance(found := mark_of(inner), Tool):
            name = callables.name_of(function) if found.name == "__call__" else found.name
            return replace(found, name=name, **_read_from(function, name))
    return None
