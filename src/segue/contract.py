"""The vocabulary: what every tool call hands back to whoever acts next."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import msgspec

Result = Literal["success", "partial", "blocked", "failed"]
Next = Literal["continue", "retry", "review", "ask", "stop"]
Effect = Literal["none", "local", "external"]

SENSELESS: frozenset[tuple[Result, Next]] = frozenset(
    {("success", "retry"), ("blocked", "continue"), ("failed", "continue")}
)
STEP_LIMIT = 1000
BUILT_IN = "segue_"
"""A user's tool keeps its name. A built-in tool that has the same one takes this prefix."""
_DENIABLE = [f"effect:{effect}" for effect in get_args(Effect)]


class Allow(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A transition that a result supports, with the arguments that it pins."""

    tool: str
    args: dict[str, Any] = {}


class Scope(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What may follow a result. `denies` holds tool names, or effects as `effect:external`."""

    allows: list[Allow] = []
    denies: list[str] = []

    def __post_init__(self) -> None:
        # A misspelt effect would rule out nothing, and nobody would notice.
        for denied in self.denies:
            if denied.startswith("effect:") and denied not in _DENIABLE:
                raise ValueError(f"{denied!r} is not one of {', '.join(_DENIABLE)}")


class Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A call that a result names as what comes next. Being named lifts no check and no gate."""

    tool: str
    args: dict[str, Any] = {}


class ToRun(msgspec.Struct, frozen=True, array_like=True):
    """A sentence of an instruction that names a command, for each front to word for its reader.

    On a command line, `ToRun("To list the turns,", "log")` is `To list the turns, run: segue log`.
    """

    lead: str
    command: str

    def __str__(self) -> str:
        return (
            f"{self.lead} run: segue {self.command}" if self.lead else f"Run: segue {self.command}"
        )


Advice = str | ToRun
"""A part of an instruction. A reader needs no command line to follow one that is plain text."""

WORK = "work --drain"
"""The command that goes on with queued work. A conversation and an agent's run have their own."""


@dataclass(frozen=True, kw_only=True)
class Contract:
    """A tool's result: what changed, what is unverified, and what may happen next.

    An author sets `result`, `next`, `reason` and what else applies. The runtime sets `id`, `tool`
    and `artifact`. `output` is the full result: it goes to the artifact, not into `to_dict()`.
    `then` names the steps to take once the work may continue; an inner list runs side by side.
    `advice` is the runtime's too: `instruction` in parts, as `advised` sets it.
    """

    version: Literal[1] = 1
    id: str = ""
    tool: str = ""
    result: Result
    next: Next
    reason: str
    decision: str | None = None
    artifact: str | None = None
    changed: list[str] = field(default_factory=list)
    unverified: list[str] = field(default_factory=list)
    scope: Scope = field(default_factory=Scope)
    summary: str = ""
    instruction: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    then: list[Step | list[Step]] = field(default_factory=list)
    output: Any = field(default=None, repr=False, compare=False)
    advice: list[Advice] = field(default_factory=list, repr=False, compare=False)

    def __post_init__(self) -> None:
        fields = vars(self)
        if self.scope != _OPEN:
            # A struct is taken on trust, so its plain form is what gets checked.
            fields["scope"] = msgspec.to_builtins(self.scope, enc_hook=_plain)
        if self.then:
            fields["then"] = msgspec.to_builtins(self.then, enc_hook=_plain)
        try:
            fields.update(msgspec.structs.asdict(msgspec.convert(fields, _Checked)))
        except msgspec.ValidationError as error:
            raise ValueError(f"The contract is malformed: {error}") from None
        if sum(len(step) if isinstance(step, list) else 1 for step in self.then) > STEP_LIMIT:
            raise ValueError(f"The contract is malformed: it names over {STEP_LIMIT:,} steps.")
        if (self.result, self.next) in SENSELESS:
            raise ValueError(f"A `{self.result}` result cannot be followed by `{self.next}`.")

    @property
    def exit_code(self) -> int:
        """2 when the call failed, 0 when the work may continue, else 10."""
        if self.result == "failed":
            return 2
        return 0 if self.next == "continue" else 10

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as `contract.schema.json` describes it."""
        fields = vars(self).copy()
        del fields["output"], fields["advice"]
        return dict(jsonable(fields))


class _Checked(msgspec.Struct):
    """The fields that an author sets."""

    result: Result
    next: Next
    reason: str
    decision: str | None
    changed: list[str]
    unverified: list[str]
    scope: Scope
    summary: str
    instruction: str
    data: dict[str, Any]
    then: list[Step | list[Step]]
    advice: list[Advice]


_OPEN = Scope()


def succeeded(reason: str, **fields: Any) -> Contract:
    """The contract of work that is done, and from which more may continue."""
    return Contract(result="success", next="continue", reason=reason, **fields)


def stamped(contract: Contract, **fields: Any) -> Contract:
    """A copy with the fields that the runtime sets. Unlike `replace`, it checks nothing again."""
    copy = object.__new__(Contract)
    vars(copy).update(vars(contract), **fields)
    return copy


def advised(contract: Contract, *parts: Advice) -> Contract:
    """`contract` with these parts as its instruction. Empty ones are left out."""
    has_command = any(isinstance(part, ToRun) for part in parts)
    advice = [part for part in parts if part] if has_command else []
    return stamped(contract, instruction=worded(parts), advice=advice)


def advice_of(contract: Contract) -> list[Advice]:
    """The parts of its instruction. One that was set as text, as a tool's own is, is one part."""
    if worded(contract.advice) == contract.instruction:
        return contract.advice
    return [contract.instruction] if contract.instruction else []


def worded(parts: Iterable[Advice]) -> str:
    """The parts as one text. A command ends in no full stop unless another sentence follows."""
    text, after_command = "", False
    for part in filter(None, parts):
        sentence = str(part)
        if after_command and not text.endswith("."):
            text += "," if sentence[0].islower() else "."
        text += f" {sentence}" if text else sentence
        after_command = isinstance(part, ToRun)
    return text


def jsonable(value: Any) -> Any:
    """`value` as JSON would return it. Raises TypeError for what JSON cannot hold."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_plain))


def _plain(value: object) -> Any:
    if hasattr(value, "__fspath__"):
        return str(value)
    if hasattr(value, "__pydantic_serializer__") or type(value).__module__.startswith("pydantic"):
        from pydantic_core import PydanticSerializationError, to_jsonable_python

        with suppress(PydanticSerializationError):
            return to_jsonable_python(value, by_alias=True)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


class SegueError(Exception):
    """Ends a request with a contract in place of a traceback; by default, a failed one."""

    def __init__(self, cause: str, *remedy: Advice, **fields: Any) -> None:
        super().__init__(f"{cause} {worded(remedy)}".strip())
        fields = {"result": "failed", "next": "stop", **fields}
        self.contract = advised(Contract(reason=cause, **fields), *remedy)


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 word`, `2 words`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
